"""A sync read and a sync write by our driver, the maker's SDK and rustypot, in turn on one terminal."""

import importlib.util
import statistics
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass

from drivers.st3035 import registers as reg
from drivers.st3035.chain import ServoChain
from drivers.st3035.plan import FEEDBACK, READ_SHARE
from drivers.st3035.port import open_port
from robot.errors import RunError
from tools.lab.bench.meters import beats
from tools.lab.bench.responder import BAUD, reply_wire_s, responding
from tools.lab.bench.rows import Row

ROUNDS = 3
SET_UP_S = 20.0
SPEED_STEPS_S = 3000
SDK, RUSTYPOT = "ftservo-python-sdk", "rustypot"

Cycle = Callable[[list[int]], bool]  # reads, writes these goals, and tells whether every servo answered
Driver = Callable[[str, list[int], float], AbstractContextManager[Cycle]]


@dataclass
class BusTimings:
    costs_us: dict[str, float]  # by driver
    wire_us: float
    waited_us: float


def absent_rivals() -> list[str]:
    return [name for name, (module, _) in _RIVALS.items() if not importlib.util.find_spec(module)]


def time_drivers(servos: int, rate_hz: float, priority: int, seconds: float) -> BusTimings:
    """Each driver gets `seconds`, in rounds, so that a change in the machine's mood meets them all."""
    ids, absent = list(range(1, servos + 1)), absent_rivals()
    drivers = {"ours": _ours} | {name: rival for name, (_, rival) in _RIVALS.items() if name not in absent}
    costs_s: dict[str, list[float]] = {name: [] for name in drivers}
    with responding(ids, priority) as (terminal, waited_s):
        for _ in range(ROUNDS):
            for name, driver in drivers.items():
                with driver(terminal, ids, rate_hz) as cycle:
                    costs_s[name] += _time_cycles(cycle, servos, rate_hz, seconds / ROUNDS)
    if failed := [name for name, costs in costs_s.items() if not costs]:
        raise RunError(f"No bus cycle of {failed[0]} was answered in time. Try again on a quieter machine.")
    medians_us = {name: statistics.median(costs) * 1e6 for name, costs in costs_s.items()}
    return BusTimings(medians_us, reply_wire_s(ids) * 1e6, waited_s * 1e6)


def bus_rows(servos: int, timings: BusTimings) -> Iterator[Row]:
    name, title, costs_us = f"bus_{servos}", f"Bus cycle, {servos} servos", timings.costs_us
    if SDK in costs_us:
        yield Row(f"{name}_sdk", title, costs_us["ours"], "µs").times(costs_us[SDK], "SDK", 0.1, "1/10")
    if RUSTYPOT in costs_us:
        yield Row(f"{name}_rustypot", title, costs_us["ours"], "µs").times(costs_us[RUSTYPOT], RUSTYPOT, 2)
    if len(costs_us) == 1:
        yield Row(name, title, costs_us["ours"], "µs")
    yield Row(f"{name}_delay", "  the replies' delay", timings.waited_us, "µs").times(
        timings.wire_us, "wire time", 1.05
    )


def _time_cycles(cycle: Cycle, servos: int, rate_hz: float, seconds: float) -> list[float]:
    """The mean processor time of each four whole cycles: our driver reads more on every fourth."""
    costs_s = []
    for number, _ in enumerate(beats(rate_hz, max(seconds, 12 / rate_hz))):
        goals = [1900 + (number + 31 * place) % 300 for place in range(servos)]
        began_s = time.process_time()
        if cycle(goals):
            costs_s.append(time.process_time() - began_s)
    return [statistics.fmean(costs_s[start : start + 4]) for start in range(0, len(costs_s) - 3, 4)]


@contextmanager
def _ours(terminal: str, ids: list[int], rate_hz: float) -> Iterator[Cycle]:
    chain = ServoChain(
        lambda: open_port(terminal, BAUD),
        time,
        ids,
        name=terminal,
        baud=BAUD,
        period_s=1 / rate_hz,
        reads="sync",
        speed_steps_s=SPEED_STEPS_S,
        torque_limit=1.0,
    )
    patience_s = READ_SHARE / rate_hz

    def cycle(goals: list[int]) -> bool:
        report = chain.read(time.monotonic() + patience_s)
        chain.write(goals)
        return report.ready and None not in report.flags

    with closing(chain):
        for _ in beats(rate_hz, SET_UP_S):
            if (report := chain.read(time.monotonic() + patience_s)).ready:
                break
            chain.write(None)
        else:
            raise RunError(" ".join(["The mock servos were not set up in time.", *map(str, report.troubles)]))
        for _ in beats(rate_hz, 4 / rate_hz):  # until torque is seen to be on
            cycle([2048] * len(ids))
        yield cycle


# The rivals fetch the same registers and write the same records. They are spared the decoding that ours does.


@contextmanager
def _sdk(terminal: str, ids: list[int], _rate_hz: float) -> Iterator[Cycle]:
    import scservo_sdk

    port = scservo_sdk.PortHandler(terminal)
    port.setBaudRate(BAUD)
    servos = scservo_sdk.sms_sts(port)
    reader = scservo_sdk.GroupSyncRead(servos, *FEEDBACK)
    for servo_id in ids:
        reader.addParam(servo_id)

    def cycle(goals: list[int]) -> bool:
        reader.txRxPacket()
        for servo_id, goal in zip(ids, goals, strict=True):
            servos.SyncWritePosEx(servo_id, goal, SPEED_STEPS_S, reg.TOP_ACCELERATION)
        servos.groupSyncWrite.txPacket()
        servos.groupSyncWrite.clearParam()
        return bool(reader.last_result)

    try:
        yield cycle
    finally:
        port.closePort()


@contextmanager
def _rustypot(terminal: str, ids: list[int], _rate_hz: float) -> Iterator[Cycle]:
    import rustypot

    record = struct.Struct("<BHHH").pack

    def cycle(goals: list[int]) -> bool:
        try:
            servos.sync_read_raw_data(ids, *FEEDBACK)
        except RuntimeError:
            return False
        records = [list(record(reg.TOP_ACCELERATION, goal, 0, SPEED_STEPS_S)) for goal in goals]
        servos.sync_write_raw_data(ids, reg.ACCELERATION.address, records)
        return True

    with closing(rustypot.Sts3215PyController(terminal, BAUD, 0.1)) as servos:
        yield cycle


_RIVALS: dict[str, tuple[str, Driver]] = {SDK: ("scservo_sdk", _sdk), RUSTYPOT: ("rustypot", _rustypot)}
