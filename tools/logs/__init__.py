"""Recording, reading and replaying logs. `tools.logs.arrays.load` is the way in for scripts."""
