"""The IMU drivers, and the sampler that keeps their I2C reads out of the servo loop."""
