"""Which way the load register counts. That is unconfirmed for the ST3035, so it is measured at every start."""

from collections.abc import Sequence

from drivers.reports import BusReport

_LEAST_LOAD, _LEAST_ERROR_STEPS = 0.03, 8  # below these, play and friction could decide the sign
_SURE_AFTER = 50  # more readings one way than the other


class LoadSign:
    """A servo always drives towards its goal, so its load and its error have the same sign or opposite ones."""

    def __init__(self) -> None:
        self._agreements = 0  # less disagreements

    def correct(self, report: BusReport, goal_counts: Sequence[int] | None) -> None:
        """Make each load positive when it pushes the count up. `goal_counts` are the last ones written."""
        if goal_counts and abs(self._agreements) < _SURE_AFTER:
            for goal, count, load in zip(goal_counts, report.counts, report.loads, strict=True):
                if (
                    count is not None
                    and abs(load or 0) > _LEAST_LOAD
                    and abs(goal - count) > _LEAST_ERROR_STEPS
                ):
                    self._agreements += 1 if (goal > count) == ((load or 0) > 0) else -1
        # Until it is known, it is as on its siblings, which set the sign's bit while they drive the count up.
        if self._agreements <= 0:
            report.loads = [load and -load for load in report.loads]
