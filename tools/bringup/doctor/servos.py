"""The bus and every servo on it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from drivers.st3035 import registers as reg
from drivers.st3035 import troubles
from drivers.st3035.bus import Bus
from drivers.st3035.commissioning import Commissioner
from drivers.st3035.exchange import Exchange
from drivers.st3035.inspection import IDENTITY, PARAMETERS, Oddity, inspect, oddities
from drivers.st3035.plan import PLANS, Block, Timing
from drivers.trouble import DeviceError, Fault, Trouble
from robot.settings.sections import Joint, SafetySettings, Settings
from tools.bringup.doctor.check import Check, from_trouble
from tools.bringup.numbering import FACTORY_ID, rate_remedy
from tools.bringup.scan import ScannedServo, rates_to_try, scan, sweep

LOWEST_V, HIGHEST_V = 9.0, 12.6  # the maker's range for the ST3035

_CONTROLS = Block.spanning(reg.TORQUE, reg.LOCK)
_SHOWN_STEP_V = 0.1
_TIMINGS = 3  # as often as the service tries, since a busy host spoils one


def check_bus(bus: Bus, settings: Settings, joints: Sequence[Joint]) -> Iterator[Check]:
    """With no `joints`, whichever servos answer are checked."""
    echo = "the adapter hands back what it is sent, which the driver removes" if bus.echoes() else "none"
    yield Check("echo", "ok", echo)
    ids, baud = [joint.id for joint in joints], settings.bus.baud
    found = {servo.id: servo for servo in scan(bus, baud, ids)}
    joints = joints or [Joint(servo_id) for servo_id in found]
    yield from _check_chain(bus, [joint.id for joint in joints], found)
    for joint in joints:
        if joint.id in found:
            yield from _check_servo(bus, found[joint.id], joint, settings.safety)
    versions = {servo.id: servo.firmware for servo in found.values() if servo.firmware}
    if len(set(versions.values())) > 1:
        yield from_trouble("firmware", "warning", troubles.firmware_mix(bus.port.name, versions))
    if volts := sorted(servo.voltage_v for servo in found.values() if servo.voltage_v is not None):
        yield _check_supply(volts, settings.safety)
    readable = [joint.id for joint in joints if joint.id in found and found[joint.id].position is not None]
    yield from _check_rate(bus, settings, readable, len(joints))
    yield from _check_saved(bus, readable)


def _check_chain(bus: Bus, ids: list[int], found: dict[int, ScannedServo]) -> Iterator[Check]:
    baud = bus.port.baud
    absent = [servo_id for servo_id in ids if servo_id not in found]
    strangers = [servo_id for servo_id in found if servo_id not in ids]
    if ids and not absent:
        yield Check("chain", "ok", f"all {len(ids)} servos answer at {baud} bit/s")
    elsewhere = _at_other_rates(bus, absent or [FACTORY_ID]) if absent or not ids else {}
    for servo_id, (rate, remedy) in elsewhere.items():
        yield Check("chain", "failed", f"servo {servo_id} answers at {rate} bit/s, not at {baud}", remedy)
    silent = [servo_id for servo_id in absent if servo_id not in elsewhere]
    twins = any(servo.trouble and servo.trouble.name == Fault.DUPLICATE_ID for servo in found.values())
    if silent and (twins or strangers):
        seen = f"no servo has id {_listed(silent)}, and some have a shared or unlisted id"
        yield Check("chain", "failed", seen, "Run `snakebot servo set-id --guided`, or correct `body.joints`")
    elif silent or not (ids or elsewhere):
        for trouble in troubles.silence(ids, silent, bus.port.name, baud):
            yield from_trouble("chain", "failed", trouble)
    if strangers:
        seen = f"id {_listed(strangers)} answers, but is not in the settings"
        yield Check(
            "chain", "warning", seen, "List it in `body.joints`, or use `snakebot servo set-id OLD NEW`"
        )


def _at_other_rates(bus: Bus, ids: list[int]) -> dict[int, tuple[int, str]]:
    """The rate at which each answers, and the remedy."""
    baud = bus.port.baud
    rates = {}
    for rate in rates_to_try(baud)[1:]:
        try:
            bus.port.set_baud(rate)
        except DeviceError:
            continue  # not every adapter has every rate
        for servo_id in sweep(bus, ids):
            try:
                rates[servo_id] = rate, rate_remedy(bus, servo_id, baud)
            except DeviceError as error:
                rates[servo_id] = rate, error.trouble.remedy
    bus.port.set_baud(baud)
    return rates


def _check_servo(bus: Bus, servo: ScannedServo, joint: Joint, safety: SafetySettings) -> Iterator[Check]:
    name = f"servo {servo.id}"
    try:
        trouble = servo.trouble or inspect(servo.id, bus.read_block(servo.id, *IDENTITY).data, joint.offset)
        controls = b"" if trouble else bus.read_block(servo.id, *_CONTROLS).data
    except DeviceError as error:
        trouble = error.trouble
    if trouble:
        yield Check(name, "failed", trouble.seen, trouble.remedy)
        return
    checks = list(_check_condition(name, servo, safety))
    if reg.TORQUE.decode(controls, _CONTROLS.address):
        checks.append(
            Check(name, "warning", "its torque is on, with no service running", "Run `snakebot relax`")
        )
    if not reg.LOCK.decode(controls, _CONTROLS.address):
        remedy = (
            f"Run `snakebot servo write {servo.id} lock 1`. Some firmware starts so, and the service locks it"
        )
        checks.append(Check(name, "warning", "its EEPROM is unlocked, so a stray write would last", remedy))
    seen = f"model {servo.model}, firmware {servo.firmware}, position mode, {servo.voltage_v} V"
    yield from checks or [Check(name, "ok", f"{seen}, {servo.temperature_c} °C")]


def _check_condition(name: str, servo: ScannedServo, safety: SafetySettings) -> Iterator[Check]:
    heat_c = servo.temperature_c or 0
    if heat_c >= safety.hot_c or "heat" in servo.flags:
        yield Check(
            name, "failed", f"it is overheated, at {heat_c} °C", f"Let it cool below {safety.warm_c:g} °C"
        )
    elif heat_c >= safety.warm_c:
        yield Check(name, "warning", f"it is warm, at {heat_c} °C", "Let it cool")
    if "voltage" in servo.flags and servo.voltage_limits_v:
        seen = "it has {} V, outside its own limits of {} to {} V".format(
            servo.voltage_v, *servo.voltage_limits_v
        )
        yield Check(name, "failed", seen, "Measure the supply, and check that this is a 12 V servo")
    if others := [flag for flag in servo.flags if flag not in ("heat", "voltage")]:
        remedy = "Free the joint, and switch the servos off and on. If the flag stays, replace it"
        yield Check(name, "failed", f"it flags {', '.join(others)}", remedy)


def _check_saved(bus: Bus, ids: list[int]) -> Iterator[Check]:
    """One line for each odd value, since servos that were bought together share theirs."""
    holders: dict[Oddity, list[int]] = {}
    for servo_id in ids:
        with suppress(DeviceError):  # the servo's own line tells of that
            table = bus.read_block(servo_id, *PARAMETERS).data
            for oddity in [] if reg.BYTE_ORDER.decode(table) else oddities(table):
                holders.setdefault(oddity, []).append(servo_id)
    for oddity, (first, *others) in holders.items():
        seen = f"servo{'s' * bool(others)} {_listed([first, *others])}: {oddity.seen}"
        likewise = f", and likewise for {_listed(others)}" if others else ""
        yield Check("saved settings", "warning", seen, oddity.remedy(first) + likewise)


def _check_supply(volts: list[float], safety: SafetySettings) -> Check:
    lowest, highest, cells = volts[0], volts[-1], safety.battery_cells
    seen = f"the servos have {lowest:.1f} to {highest:.1f} V"
    charge = "Charge the battery, or correct `safety.battery_cells` (0 for a bench supply)"
    if highest > HIGHEST_V + 2 * _SHOWN_STEP_V:
        return Check("voltage", "failed", seen, f"Switch off: an ST3035 takes at most {HIGHEST_V} V")
    if highest - lowest > 1.0:
        return Check(
            "voltage", "failed", f"{seen} at rest", "Look for a bad connector before the lowest ones"
        )
    if lowest < cells * safety.cell_empty_v:
        return Check("voltage", "failed", f"{seen}, which is empty for {cells} cells", charge)
    if lowest < cells * safety.cell_low_v:
        return Check("voltage", "warning", f"{seen}, which is low for {cells} cells", charge)
    if lowest < LOWEST_V:
        return Check("voltage", "warning", seen, f"Give an ST3035 {LOWEST_V:g} V or more")
    return Check("voltage", "ok", seen)


def _check_rate(bus: Bus, settings: Settings, ids: list[int], joint_count: int) -> Iterator[Check]:
    if not ids:
        yield Check("loop rate", "skipped", "there is no servo to time")
        return
    rate_hz = settings.loop.rate_hz
    for _ in range(_TIMINGS):
        measured = _time(bus, settings, ids)
        if isinstance(measured, Timing) and measured.extended_to(joint_count).plan_for(1 / rate_hz):
            break
    if not isinstance(measured, Timing):
        lost = troubles.bus_noisy(bus.port.name, 0.5, ids[0]).remedy
        seen, remedy = (measured.seen, measured.remedy) if measured else ("too many replies are lost", lost)
        yield Check("loop rate", "failed", f"the bus cannot be timed: {seen}", remedy)
        return
    timing = measured.extended_to(joint_count)
    if timing.single and settings.bus.reads == "auto":
        yield from_trouble("loop rate", "warning", troubles.single_reads(bus.port.name))
    if timing.plan_for(1 / rate_hz):
        most_hz = max(timing.holdable_hz(), rate_hz)
        yield Check(
            "loop rate",
            "ok",
            f"{rate_hz:g} Hz is set; with {joint_count} servos this bus holds {most_hz:g} Hz",
        )
    else:
        trouble = troubles.rate_too_high(
            bus.port.name, rate_hz, timing.cycle_s(PLANS[-1]), timing.holdable_hz()
        )
        yield from_trouble("loop rate", "failed", trouble)


def _time(bus: Bus, settings: Settings, ids: list[int]) -> Timing | Trouble | None:
    """By the service's own procedure, which only reads."""
    steps = Commissioner(bus.clock, bus.port.baud, settings.bus.reads, 1.0).time_bus(ids)
    try:
        while True:
            step = next(steps)
            assert isinstance(step, Exchange)
            bus.run(step)
    except StopIteration as end:
        timing: Timing | Trouble | None = end.value
        return timing


def _listed(ids: Sequence[int]) -> str:
    return ", ".join(map(str, ids))
