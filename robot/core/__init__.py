"""What the firmware decides on each tick. It has no clock, thread or I/O."""
