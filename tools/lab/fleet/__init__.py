"""Robots that someone might build, and how well the firmware drives them."""
