"""Trials among posts, in ducts and pipes, and with failed servos. docs/reference/terrain.md has their table."""
