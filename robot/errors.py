"""The two ways in which a command fails. Each is printed as it stands, with no traceback."""


class InputError(Exception):
    """Bad usage or input: exit status 2. The text names the file, the key or line, and what to do."""


class RunError(Exception):
    """The robot or the run failed: exit status 1."""


class SettingError(InputError):
    """One setting is wrong. Whoever knows which file it came from puts that in front."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key = key
