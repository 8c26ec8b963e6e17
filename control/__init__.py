"""Maths only, with no I/O and no clock: models, laws and gaits."""
