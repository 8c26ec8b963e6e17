"""The built-in gaits, one to a file."""
