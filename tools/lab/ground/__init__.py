"""Measuring the ground: the drives of `calibrate ground`, and the fit of the embedded model to them."""
