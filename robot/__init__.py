"""The firmware: core, loop, estimation, settings and command socket."""
