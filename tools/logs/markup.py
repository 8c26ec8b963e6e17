"""Text as markup for the report."""

import re
from html import escape

_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:m/s|J/m|bit/s|°C|ms|[smJVW%])(?!\w))")


def prose(text: str) -> str:
    """It stays text. No line ends between a number and its unit, and a command in backticks is set as one."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(_BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text)))
