"""What the bus says when something is wrong: which part, what was seen, and what to try."""

from collections.abc import Collection, Sequence

from drivers.st3035.adapters import with_adapters_cause
from drivers.st3035.registers import ACCELERATION_STEPS_S2, STEPS_PER_DEGREE
from drivers.trouble import Fault, Trouble


def _servo(name: Fault, servo_id: int, seen: str, remedy: str) -> Trouble:
    return Trouble(name, f"servo {servo_id}", seen, remedy, (servo_id,))


def no_answer(servo_id: int, baud: int) -> Trouble:
    remedy = "Check its lead and the servo power; `snakebot servo scan` finds its id and bit rate"
    return _servo(Fault.SERVO_SILENT, servo_id, f"no answer at {baud} bit/s", remedy)


def silence(ids: Sequence[int], silent: Collection[int], bus_name: str, baud: int) -> list[Trouble]:
    """Explain which of `ids`, listed from head to tail, are silent by as few causes as will do."""
    places = [place for place, servo_id in enumerate(ids) if servo_id in silent]
    if len(places) == len(ids):
        seen = f"no servo answers at {baud} bit/s, so they are probably unpowered"
        remedy = "Switch the servo power on, and check the lead from the adapter to the first servo"
        return [
            with_adapters_cause(Trouble(Fault.SERVO_SILENT, f"bus {bus_name}", seen, remedy), bus_name, baud)
        ]
    # The adapter may be at either end of the robot.
    for chain in (list(ids), list(reversed(ids))):
        answering = len(ids) - len(places)
        if len(places) > 1 and all(servo_id in silent for servo_id in chain[answering:]):
            last, first = chain[answering - 1 : answering + 1]
            seen = f"it and the {len(places) - 1} beyond it do not answer, but servo {last} does"
            remedy = (
                f"Check the lead between servos {last} and {first}, and their ids with `snakebot servo scan`"
            )
            return [Trouble(Fault.SERVO_SILENT, f"servo {first}", seen, remedy, tuple(chain[answering:]))]
    return [no_answer(ids[place], baud) for place in places]


def duplicate_id(servo_id: int) -> Trouble:
    seen = "its replies are garbled, as when several servos answer at once: possible duplicate id"
    remedy = "Give each servo its own id, one at a time, with `snakebot servo set-id --guided`"
    return _servo(Fault.DUPLICATE_ID, servo_id, seen, remedy)


def brown_out(servo_id: int) -> Trouble:
    seen = "it restarted and lost its settings, so its supply must have dipped"
    remedy = "Charge the battery, check the connectors, and feed power in at more points along the body"
    return _servo(Fault.BROWN_OUT, servo_id, seen, remedy)


def servo_setup(servo_id: int, seen: str, remedy: str) -> Trouble:
    return _servo(Fault.SERVO_SETUP, servo_id, seen, remedy)


def torque_stuck(servo_id: int) -> Trouble:
    seen = "it has not confirmed that its torque is off"
    return _servo(Fault.TORQUE_STUCK, servo_id, seen, "Switch the servo power off before handling the robot")


def acceleration_limited(bus_name: str, limits: dict[int, int]) -> Trouble:
    """`limits` holds register 85 of each servo concerned, by id."""
    lowest_deg_s2 = min(limits.values()) * ACCELERATION_STEPS_S2 / STEPS_PER_DEGREE
    whose = f"servo{'s' * (len(limits) > 1)} {', '.join(map(str, limits))}"
    seen = f"a factory limit of {lowest_deg_s2:.0f}°/s² on acceleration cannot be lifted on {whose}"
    remedy = "Run `snakebot calibrate servos` once, so that the gaits keep within it, and expect them slower"
    return Trouble(Fault.ACCELERATION_LIMITED, f"bus {bus_name}", seen, remedy)


def rate_too_high(bus_name: str, rate_hz: float, cycle_s: float, holdable_hz: int) -> Trouble:
    seen = f"reading and writing every servo takes {cycle_s * 1000:.1f} ms, too long for {rate_hz:g} Hz"
    remedy = f"Set `loop.rate_hz` to {holdable_hz} or less, or use a faster adapter or bit rate"
    return with_adapters_cause(Trouble(Fault.RATE_TOO_HIGH, f"bus {bus_name}", seen, remedy), bus_name)


def firmware_mix(bus_name: str, versions: dict[int, str]) -> Trouble:
    groups = (
        f"{version} on {', '.join(str(each) for each in versions if versions[each] == version)}"
        for version in sorted(set(versions.values()))
    )
    remedy = "If replies are corrupt, bring them all to one version with the maker's tool"
    return Trouble(Fault.FIRMWARE_MIX, f"bus {bus_name}", f"firmware differs: {'; '.join(groups)}", remedy)


def single_reads(bus_name: str) -> Trouble:
    seen = "sync reads fail, so each servo is read by itself, which is slower"
    remedy = "Update the servos' firmware, or set `bus.reads` to single"
    return Trouble(Fault.SINGLE_READS, f"bus {bus_name}", seen, remedy)


def bus_noisy(bus_name: str, share: float, worst_id: int) -> Trouble:
    seen = f"{share:.0%} of replies are lost, late or corrupt, most of all servo {worst_id}'s"
    remedy = "Check the connectors and the common ground, and keep the data lead away from the power leads"
    return with_adapters_cause(Trouble(Fault.BUS_NOISY, f"bus {bus_name}", seen, remedy), bus_name)
