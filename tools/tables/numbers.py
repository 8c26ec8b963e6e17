"""Numbers as people and spreadsheets spell them."""

import re
from collections.abc import Iterable

NUMBER = re.compile(
    r"""(?P<sign>[-+−–]?)\ ?
    (?P<digits>\d+(?:[.,]\d+|\.)? | [.,]\d+
        | [1-9]\d{0,2}(?P<group>[.,'’\ \u00a0\u202f])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?)
    (?P<exponent>[eE][-+]?\d{1,3})?
    [\ \u00a0]?(?P<unit>[a-zA-Zµ°]*)""",
    re.VERBOSE | re.ASCII,
)
EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # 1.250 is a little over one, or over a thousand


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells show beyond doubt to be decimal ones."""
    marks: set[str] = set()
    for cell in cells:
        match = NUMBER.fullmatch(cell)
        if match and (match["exponent"] or not EITHER.fullmatch(match["digits"])):
            marks.update(mark for mark in ".," if mark in match["digits"] and mark != match["group"])
    return marks


def parse_number(cell: str, marks: set[str]) -> tuple[float, str]:
    """The value and any unit after it, in a file whose decimal marks are `marks`. Raises ValueError."""
    match = NUMBER.fullmatch(cell)
    if not match:
        raise ValueError("is not a number")
    digits = match["digits"]
    either = EITHER.fullmatch(digits)
    if either and not match["exponent"] and marks != {either[1]}:
        whole = digits.replace(either[1], "")
        raise ValueError(f"may be a decimal or mean {whole}; write {digits}0 or {whole}")
    if match["group"]:
        digits = digits.replace(match["group"], "")
    value = float(digits.replace(",", ".") + (match["exponent"] or ""))
    return (value if match["sign"] in ("", "+") else -value), match["unit"].lower()
