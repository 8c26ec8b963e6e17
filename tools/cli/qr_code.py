"""A link as a QR code in the terminal."""

import shutil
import sys

# The 256-colour palette's own black and white, which no theme changes: a phone needs dark on light.
BLACK_ON_WHITE, PLAIN = "\x1b[38;5;16;48;5;231m", "\x1b[0m"
HALVES = " ▄▀█"  # by whether the upper and the lower module are dark
BORDER = 4


def qr_code(link: str) -> str | None:
    """Two rows of modules a line. None if the terminal is too narrow for it, or cannot show the blocks."""
    import segno  # late: piped output needs none

    rows = [list(row) for row in segno.make_qr(link, error="L").matrix_iter(border=BORDER)]
    can_show = HALVES.encode(sys.stdout.encoding or "ascii", "replace").count(b"?") == 0
    if not can_show or len(rows) > shutil.get_terminal_size().columns:
        return None
    rows.append([0] * len(rows))
    lines = (
        "".join(HALVES[2 * bool(upper) + bool(lower)] for upper, lower in zip(*pair, strict=True))
        for pair in zip(rows[::2], rows[1::2], strict=True)
    )
    return "\n".join(BLACK_ON_WHITE + line + PLAIN for line in lines)
