"""Studies of a robot: trials, experiments, tuning, ground calibration, benchmarks and the papers."""
