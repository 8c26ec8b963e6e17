"""Simulated worlds, and the mock robot that moves in them."""
