"""One measured figure, beside its target."""

from typing import Self

import msgspec


class Row(msgspec.Struct):
    """The reference and the limits are in the value's unit."""

    name: str
    title: str
    value: float
    unit: str
    reference: float | None = None
    reference_title: str | None = None
    ratio: float | None = None
    target: str | None = None
    least: float | None = None
    most: float | None = None
    met: bool | None = None

    def beside(self, reference: float, title: str) -> Self:
        self.reference, self.reference_title = reference, title
        return self

    def times(self, reference: float, title: str, most: float | None = None, said: str | None = None) -> Self:
        """As a multiple of `reference`, of which `most` is the target."""
        self.beside(reference, title).ratio = self.value / reference
        return self if most is None else self.at_most(most * reference, f"{said or f'{most:g}'} ×")

    def within(self, margin: float, reference: float, title: str) -> Self:
        return self.beside(reference, title).at_most(reference + margin, f"+ {margin:g}")

    def at_most(self, limit: float, said: str | None = None) -> Self:
        self.most, self.met = limit, self.value <= limit
        self.target = f"≤ {self._amount(limit)}" + (f" ({said})" if said else "")
        return self

    def at_least(self, limit: float) -> Self:
        self.least, self.met, self.target = limit, self.value >= limit, f"≥ {self._amount(limit)}"
        return self

    def cells(self) -> list[str]:
        compared = ""
        if self.reference is not None:
            compared = f"{self.reference_title} {self._amount(self.reference)}"
            compared = compared if self.ratio is None else f"{self.ratio:.2g} × {compared}"
        verdict = {None: "", True: "met", False: "MISSED"}[self.met]
        return [self.title, self._amount(self.value), compared, self.target or "", verdict]

    def _amount(self, value: float) -> str:
        number = f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 2):.3g}"
        return f"{number} {self.unit}".rstrip()
