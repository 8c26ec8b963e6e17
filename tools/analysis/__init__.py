"""Judging and drawing a drive, whether it was simulated, live or logged."""
