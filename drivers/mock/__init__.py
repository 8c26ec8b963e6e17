"""Stand-ins for the devices, at byte and register level."""
