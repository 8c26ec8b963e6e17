"""What the serpentine gait steers by, and how the steering reaches its joints."""
