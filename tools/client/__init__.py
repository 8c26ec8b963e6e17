"""The one client, through which scripts and commands drive a robot. Scripts import it as `snakebot`."""

from robot.errors import InputError, RunError
from tools.client.robot import CutShort, Robot

__all__ = ["CutShort", "InputError", "Robot", "RunError"]
