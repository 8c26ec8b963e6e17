"""The dearest ticks of a drive that is steered and retuned all the while."""

import itertools
import time
from collections.abc import Iterator

import numpy as np

from robot.link.messages import Command, Status, Steer, Tune
from robot.service.launch import Launch
from robot.service.loop import Loop
from robot.settings.configuration import Configuration
from tools.lab.bench.lone_loop import HOLDER, measured, serve_measured
from tools.lab.bench.rows import Row
from tools.lab.bench.stages import wrap_methods

MOST_RATIO = 3.0
STATUSES_A_TUNING = 40  # two seconds


def tail_rows(configuration: Configuration, seconds: float) -> Iterator[Row]:
    """`configuration` must be a private one."""
    statuses = itertools.count(1)

    def orders(_status: Status) -> Iterator[Command]:
        number = next(statuses)
        yield Steer(holder=HOLDER, heading_deg=45.0 + number % 7)
        if number % STATUSES_A_TUNING == 0:
            yield Tune(settings={"gaits.serpentine.head_lead_deg": 10.0 + number % 3})

    began_s, ended_s = measured(
        __name__, tuple[list[float], list[float]], configuration, True, seconds, orders
    )
    # Measuring may have begun or ended within a tick.
    ended_s = [each for each in ended_s if each > began_s[0]][: len(began_s) - 1]
    for name, title, costs_s in (
        ("tail", "A tick's processor time, 99.9th percentile", np.diff(began_s)),
        ("tail_goals", "  until its goals are written", np.subtract(ended_s, began_s[:-1])),
    ):
        median_us, dearest_us = (1e6 * np.percentile(costs_s, (50, 99.9))).tolist()
        yield Row(name, title, dearest_us, "µs").times(median_us, "median", MOST_RATIO)


def serve(launch: Launch) -> None:
    began_s: list[float] = []
    ended_s: list[float] = []
    wrap_methods(
        {"tick": [(Loop, "tick")]},
        lambda _: began_s.append(time.process_time()),
        lambda _: ended_s.append(time.process_time()),
    )
    serve_measured(launch, began_s.clear, lambda: (began_s, ended_s))
