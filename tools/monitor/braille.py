"""Line drawing in a terminal, with the two by four dots of each Braille character."""

from collections.abc import Iterable
from itertools import pairwise

from rich.text import Text

Dot = tuple[float, float]

BLANK = 0x2800
BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))  # by column, then by row from the top


class Canvas:
    """Dots are counted from the bottom left, and are about square."""

    def __init__(self, columns: int, rows: int) -> None:
        self.width, self.height = 2 * columns, 4 * rows
        self._cells: dict[tuple[int, int], tuple[int, str]] = {}

    def line(self, dots: Iterable[Dot | None], style: str) -> None:
        """Join the dots. None leaves a gap."""
        for start, end in pairwise(dots):
            if start is None or end is None:
                continue
            across, up = end[0] - start[0], end[1] - start[1]
            steps = min(int(max(abs(across), abs(up))) + 1, self.width + self.height)
            for step in range(steps + 1):
                self.dot((start[0] + across * step / steps, start[1] + up * step / steps), style)

    def dot(self, dot: Dot, style: str) -> None:
        x, y = round(dot[0]), self.height - 1 - round(dot[1])
        if 0 <= x < self.width and 0 <= y < self.height:
            bits, _ = self._cells.get((x // 2, y // 4), (0, ""))
            self._cells[x // 2, y // 4] = (bits | BITS[x % 2][y % 4], style)

    def rows(self) -> list[Text]:
        rows = [Text(no_wrap=True) for _ in range(self.height // 4)]
        for number, row in enumerate(rows):
            for column in range(self.width // 2):
                bits, style = self._cells.get((column, number), (0, ""))
                row.append(chr(BLANK + bits) if bits else " ", style)
        return rows
