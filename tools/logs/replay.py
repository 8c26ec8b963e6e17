"""Feeding a log's inputs to the controller again, and comparing the goals."""

import csv
import math
from collections.abc import Callable, Mapping
from typing import IO, Any

import msgspec

from drivers.st3035.registers import STEPS_PER_TURN
from robot.core.core import Core
from robot.core.records import Inputs, Outputs, Snapshot, Tick
from robot.core.tuning import is_tunable
from robot.errors import InputError, RunError
from robot.link.messages import Drive, Tune
from robot.recorder import layout
from robot.recorder.writer import platform_in_use
from robot.settings.configuration import Configuration
from robot.settings.dotted_keys import flatten
from tools.logs.reader import Log


class Difference(msgspec.Struct, kw_only=True):
    """Goals in counts, head to tail. None is torque off."""

    tick: int
    time_s: float
    recorded: list[int] | None
    replayed: list[int] | None


class Replay(msgspec.Struct, kw_only=True):
    changes: dict[str, Any]
    tolerance_counts: int
    ticks: int = 0
    skipped_ticks: int = 0  # after damage, with no snapshot to start from
    differing_ticks: int = 0
    first_difference: Difference | None = None
    largest_difference_counts: int = 0
    rms_difference_counts: float = 0.0
    complete: bool = True

    def lines(self) -> list[str]:
        """The result for people."""
        lines = [f"With {key} = {value}" for key, value in self.changes.items()]
        if self.skipped_ticks:
            lines.append(f"{self.skipped_ticks} ticks have no snapshot before them, and were skipped.")
        by = f" by more than {self.tolerance_counts} in {STEPS_PER_TURN}" if self.tolerance_counts else ""
        first = self.first_difference
        if first is None:
            return [*lines, f"Replayed {self.ticks} ticks: no goal differs{by}."]
        return [
            *lines,
            f"Replayed {self.ticks} ticks: goals differ{by} in {self.differing_ticks}.",
            f"The first is tick {first.tick}, at {first.time_s:.2f} s. In counts, head to tail:",
            f"  recorded  {first.recorded or 'torque off'}",
            f"  replayed  {first.replayed or 'torque off'}",
            f"They differ by {self.rms_difference_counts:.1f} counts RMS, "
            f"and by {self.largest_difference_counts} at most.",
        ]


class GoalTable:
    """The recorded and the replayed goals side by side, as CSV. Cells are empty while torque is off."""

    def __init__(self, file: IO[str]) -> None:
        self._writer = csv.writer(file)
        self._has_header = False

    def add(self, tick: Tick, replayed: Outputs) -> None:
        joints = range(1, len(tick.inputs.bus.counts) + 1)
        if not self._has_header:
            names = [f"{which}_goal_rad.{joint}" for which in ("recorded", "replayed") for joint in joints]
            self._writer.writerow(["time_s", "tick", *names])
            self._has_header = True
        limp = [None] * len(joints)
        goals = [goal for one in (tick.outputs, replayed) for goal in one.goals_rad or limp]
        self._writer.writerow([tick.inputs.time_s, tick.number, *goals])


def changes_for(log: Log, configuration: Configuration, with_file: bool) -> dict[str, Any]:
    """What the user asks to be different: `--set`, and `with_file`, the gains in `--config`."""
    changes = configuration.calibration.with_surface(configuration.assigned)
    if world := [key for key in changes if key.startswith("sim.")]:
        raise InputError(f"{world[0]}: a replay has no world to change, only what the sensors recorded.")
    if with_file:
        recorded, given = flatten(log.context.settings), flatten(configuration.settings)
        stated = {key: given[key] for key in configuration.stated if is_tunable(key) and key in given}
        changes = {key: value for key, value in stated.items() if value != recorded.get(key)} | changes
    return {key: value for key, value in changes.items() if not key.startswith(("paths.", "plugins"))}


def replay(
    log: Log,
    changes: Mapping[str, Any] | None = None,
    *,
    plugins: tuple[str, ...] = (),
    tolerance_counts: int | None = None,
    each_tick: Callable[[Tick, Outputs], None] | None = None,
) -> Replay:
    """`changes` hold throughout, whatever retuning the log has. Only the `plugins` given here are run."""
    named = log.context.settings.get("plugins")
    if named and not plugins:
        raise InputError(
            f"{log.path} was recorded with the plugins {named!r}. A replay runs no code that a log names: "
            "if you trust those files, name your copies with --set plugins=[FILE,...] or --config."
        )
    if tolerance_counts is None:
        tolerance_counts = 0 if platform_in_use().items() <= log.context.software.items() else 1
    result = Replay(changes=dict(changes or {}), tolerance_counts=tolerance_counts)
    laid_over = {**result.changes, "plugins": list(plugins)}
    core, next_number = None, None
    squares = compared = 0
    for _, record in log.read(layout.SNAPSHOT, layout.TICK):
        if isinstance(record, Snapshot):
            core, next_number = _restore(log, record, laid_over), record.number
        elif core is None or record.number != next_number:
            result.skipped_ticks += 1
        else:
            next_number = record.number + 1
            outputs = _step(core, record, laid_over)
            errors = _compare(result, record, outputs)
            squares, compared = squares + sum(error**2 for error in errors), compared + len(errors)
            if each_tick:
                each_tick(record, outputs)
    if not result.ticks:
        raise InputError(f"{log.path} holds no tick that can be replayed.")
    result.rms_difference_counts = math.sqrt(squares / max(compared, 1))
    result.complete = log.complete
    return result


def _restore(log: Log, snapshot: Snapshot, changes: dict[str, Any]) -> Core:
    try:
        return Core.restore(snapshot.core, changes)
    except (msgspec.DecodeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{log.path}: this version cannot restore the core before tick {snapshot.number} ({error}). "
            f"It was recorded by snakebot {log.context.software.get('snakebot')}; replay it with that."
        ) from error


def _step(core: Core, tick: Tick, changes: dict[str, Any]) -> Outputs:
    try:
        return core.step(_without(tick, changes) if tick.inputs.commands else tick.inputs)
    except (ArithmeticError, LookupError, ValueError) as error:
        raise RunError(
            f"The controller failed at tick {tick.number} ({error}). Do the settings fit the recorded robot?"
        ) from error


def _without(tick: Tick, changes: dict[str, Any]) -> Inputs:
    """The tick's inputs, with no retuning of what the user has set. A refused command stays as it was."""
    commands = list(tick.inputs.commands)
    for index, (command, reply) in enumerate(zip(commands, tick.outputs.replies, strict=False)):
        if isinstance(command, Drive | Tune) and reply.refusal is None:
            given = flatten(command.settings)
            if given.keys() & changes.keys():
                # Setting it to what it already is keeps the command's other effects.
                settings = {key: changes.get(key, value) for key, value in given.items()}
                commands[index] = msgspec.structs.replace(command, settings=settings)
    return msgspec.structs.replace(tick.inputs, commands=commands)


def _compare(result: Replay, tick: Tick, outputs: Outputs) -> list[int]:
    """Count the tick in, and return how far each goal is from the recorded one."""
    recorded, replayed = tick.outputs.goal_counts, outputs.goal_counts
    errors = [abs(old - new) for old, new in zip(recorded or (), replayed or (), strict=False)]
    largest = max(errors, default=0)
    result.ticks += 1
    result.largest_difference_counts = max(result.largest_difference_counts, largest)
    if largest > result.tolerance_counts or len(recorded or ()) != len(replayed or ()):
        result.differing_ticks += 1
        result.first_difference = result.first_difference or Difference(
            tick=tick.number, time_s=tick.inputs.time_s, recorded=recorded, replayed=replayed
        )
    return errors
