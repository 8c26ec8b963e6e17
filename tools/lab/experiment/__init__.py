"""A grid of trials with repeats, in simulation or on the robot."""
