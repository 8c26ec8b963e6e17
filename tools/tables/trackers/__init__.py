"""Trackers' exports and odometry benchmarks' trajectories. docs/reference/motion-capture.md shows the layouts."""
