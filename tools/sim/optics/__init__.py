"""Pictures of the simulated world that are good enough to measure by, and as flawed as a camera's."""
