"""From joint angles, IMU samples and outside fixes to attitude, heading, speed and position."""
