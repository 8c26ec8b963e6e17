"""The two ways in which a command fails. Each is printed as it stands, with no traceback."""


class InputError(Exception):
    """Bad usage or input: exit status 2. The text names the file, the key or line, and what to do."""


class RunError(Exception):
    """The robot or the run failed: exit status 1."""
