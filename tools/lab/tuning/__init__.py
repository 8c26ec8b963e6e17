"""Tuning the gains: by hand on the running robot, by a step test, or by a search in simulation."""
