"""The processor time of each stage of a tick: the loop's own process, with its methods wrapped in timers."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from control.estimation.estimator import Estimator
from control.gaits.serpentine import Serpentine
from drivers.imu.sampler import ImuSampler
from drivers.st3035.chain import ServoChain
from robot.core.core import Core
from robot.core.guards import Guards
from robot.core.readings import Readings
from robot.core.shaping import Shaper
from robot.core.timeliness import Timeliness
from robot.service.launch import Launch
from robot.service.loop import Loop
from robot.service.operator import LineOperator
from robot.settings.configuration import Configuration
from tools.lab.bench.lone_loop import measured, serve_measured
from tools.lab.bench.rows import Row

# By name: the title, and the methods. None of these calls another.
STAGES: dict[str, tuple[str, list[tuple[type, str]]]] = {
    "read": ("bus read", [(ServoChain, "read")]),
    "imu": ("IMU, with its thread's polling", [(ImuSampler, "poll"), (ImuSampler, "collect")]),
    "model": ("angles, attitude and model", [(Readings, "update"), (Estimator, "step")]),
    "guards": ("guards", [(Guards, "check"), (Timeliness, "check")]),
    "laws": ("gait and laws", [(Serpentine, "step")]),
    "limits": ("blending and limits", [(Shaper, "blended"), (Shaper, "step")]),
    "write": ("bus write", [(ServoChain, "write")]),
    "telemetry": (
        "commands and telemetry hand-off",
        [(LineOperator, "commands"), (LineOperator, "record"), (LineOperator, "tell"), (Core, "snapshot")],
    ),
}


def stage_rows(configuration: Configuration, mock: bool, seconds: float) -> Iterator[Row]:
    spent_s = measured(__name__, dict[str, float], configuration, mock, seconds)
    ticks, whole_s = spent_s.pop("ticks"), spent_s.pop("whole")
    yield Row("stages", "A tick, with timers on its stages", whole_s / ticks * 1e6, "µs")
    for name, (title, _) in STAGES.items():
        yield Row(f"stage_{name}", f"  {title}", spent_s.get(name, 0.0) / ticks * 1e6, "µs")
    rest_us = (whole_s - sum(spent_s.values())) / ticks * 1e6
    yield Row("stage_rest", "  sleeping, waking, states and the timers", rest_us, "µs")


def wrap_methods(
    stages: dict[str, list[tuple[type, str]]], enter: Callable[[str], None], leave: Callable[[str], None]
) -> None:
    """From now on, in this process, each method is run between those two, which are told its stage."""

    def wrapped(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            enter(name)
            result = method(*arguments, **options)
            leave(name)
            return result

        return run

    for name, methods in stages.items():
        for kind, method in methods:
            setattr(kind, method, wrapped(name, getattr(kind, method)))


def serve(launch: Launch) -> None:
    spent_s: dict[str, float] = defaultdict(float)
    began_s: dict[tuple[str, int], float] = {}
    tick = Loop.tick

    def enter(name: str) -> None:
        began_s[name, threading.get_ident()] = time.thread_time()

    def leave(name: str) -> None:
        spent_s[name] += time.thread_time() - began_s[name, threading.get_ident()]

    def counted(loop: Loop) -> Any:
        spent_s["ticks"] += 1
        return tick(loop)

    def begin() -> None:
        spent_s.clear()
        spent_s["whole"] = time.process_time()

    wrap_methods({name: methods for name, (_, methods) in STAGES.items()}, enter, leave)
    Loop.tick = counted  # type: ignore[method-assign, assignment]
    serve_measured(launch, begin, lambda: spent_s | {"whole": time.process_time() - spent_s["whole"]})
