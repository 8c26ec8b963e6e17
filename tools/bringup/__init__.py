"""From loose servos to a working robot: the work behind `servo`, `doctor` and `calibrate`."""
