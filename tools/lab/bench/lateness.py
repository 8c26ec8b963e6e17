"""How late the loop wakes, beside a loop that does nothing."""

import multiprocessing
from collections.abc import Iterator, Sequence

import numpy as np

from robot.service.loop_process import become_real_time
from robot.settings.sections import LoopSettings
from tools.lab.bench.meters import beats
from tools.lab.bench.rows import Row

ALLOWED_US = 500.0


def empty_latenesses_s(loop: LoopSettings, seconds: float) -> list[float]:
    """In a process of its own, which asks for the loop's priority."""
    with multiprocessing.get_context("fork").Pool(1, become_real_time, [loop.priority]) as pool:
        return pool.apply(_wake, (loop.rate_hz, seconds))


def lateness_rows(
    name: str, title: str, measured_s: Sequence[float], reference_s: Sequence[float], reference_title: str
) -> Iterator[Row]:
    for key, words, share in (
        ("median", "median", 50),
        ("p99", "99th percentile", 99),
        ("worst", "worst", 100),
    ):
        value_us, reference_us = (
            float(np.percentile(each, share)) * 1e6 for each in (measured_s, reference_s)
        )
        row = Row(f"{name}_{key}", f"{title}, {words}", value_us, "µs").beside(reference_us, reference_title)
        yield row.within(ALLOWED_US, reference_us, reference_title) if key == "p99" else row


def _wake(rate_hz: float, seconds: float) -> list[float]:
    return list(beats(rate_hz, seconds))
