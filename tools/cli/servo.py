"""`snakebot servo`: find, number, read, write and move single servos."""

import math
from contextlib import ExitStack

import click

from drivers.st3035 import registers as reg
from drivers.st3035.protocol import HIGHEST_ID
from drivers.st3035.registers import STEPS_PER_DEGREE
from robot.core.joints import JointMap
from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.bringup.bus_access import mock_option, open_bus
from tools.bringup.guided_numbering import GuidedNumbering
from tools.bringup.nudge import NudgeLimits, nudge, refuse_if_latched
from tools.bringup.numbering import find_at_any_rate, find_lone_servo, renumber, warn_of_rate
from tools.bringup.register_access import check_write, find_register, write_register
from tools.bringup.scan import ScannedServo, rates_to_try, scan
from tools.cli.options import POSITIVE, Number, configured, json_option
from tools.cli.printing import print_json, print_table
from tools.sim.remote import RemoteRobot

SERVO_ID = click.IntRange(0, HIGHEST_ID)
_RATE = click.Choice([str(rate) for rate in reg.BAUD_RATES])
_GENTLE = NudgeLimits()


@click.group()
def command() -> None:
    """Find, number, read, write and move single servos.

    These need the bus to themselves, so stop the service first.

    \b
    Examples:
      snakebot servo scan
      snakebot servo set-id --guided
      snakebot servo move 3 --by 10
    """


@command.command("scan")
@click.option(
    "--baud",
    "rates",
    type=_RATE,
    multiple=True,
    help="Try only this bit rate; repeatable.",
)
@mock_option
@json_option
@configured
def scan_command(configuration: Configuration, rates: tuple[str, ...], mock: bool, as_json: bool) -> None:
    """List the servos on the bus, trying every id at every bit rate. Exits with 1 if there are none.

    \b
    Examples:
      snakebot servo scan
      snakebot servo scan --baud 1000000 --json
    """
    ids, baud = configuration.settings.body.ids, configuration.settings.bus.baud
    found: list[ScannedServo] = []
    with open_bus(configuration, mock) as bus:
        for rate in list(dict.fromkeys(map(int, rates))) or rates_to_try(baud):
            click.echo(f"Trying {rate} bit/s", err=True)
            found += scan(bus, rate, ids if rate == baud else ())
    if not found:
        raise RunError(
            "No servo answers. USB does not power them: check the servo supply and the first lead."
        )
    missing = [each for each in ids if not any((servo.id, servo.baud) == (each, baud) for servo in found)]
    if as_json:
        print_json({"servos": found, "missing_ids": missing})
        return
    header = ("id", "bit/s", "joint", "model", "firmware", "position", "volts", "°C", "flags")
    print_table((_scan_row(servo, ids) for servo in found), header)
    for servo in found:
        if servo.trouble:
            click.echo(servo.trouble)
        if "voltage" in servo.flags and servo.voltage_limits_v:
            low, high = servo.voltage_limits_v
            click.echo(
                f"Servo {servo.id} has {servo.voltage_v} V, outside its {low} to {high} V. Check the supply."
            )
    if missing:
        click.echo(f"In the settings, but not found at {baud} bit/s: {', '.join(map(str, missing))}.")


def _scan_row(servo: ScannedServo, ids: list[int]) -> list[object]:
    joint = ids.index(servo.id) + 1 if servo.id in ids else None
    cells = [servo.id, servo.baud, joint, servo.model, servo.firmware, servo.position, servo.voltage_v]
    return ["-" if cell is None else cell for cell in (*cells, servo.temperature_c, " ".join(servo.flags))]


@command.command("set-id")
@click.argument("ids", nargs=-1, type=SERVO_ID, metavar="[[OLD] NEW]")
@click.option("--guided", is_flag=True, help="Number every joint of the settings, one servo at a time.")
@click.option("--no-prompt", is_flag=True, help="With --guided: ask nothing, and watch for each new servo.")
@click.option("--start", type=click.IntRange(1), metavar="JOINT", help="With --guided: begin at this joint.")
@click.option(
    "--wait", "wait_s", type=POSITIVE, default=120, show_default=True, help="Seconds to wait for a servo."
)
@click.option("--baud", "rate", type=_RATE, help="Save this bit rate too. Left out, the servo keeps its own.")
@mock_option
@configured
def set_id(
    configuration: Configuration,
    ids: tuple[int, ...],
    guided: bool,
    no_prompt: bool,
    start: int | None,
    wait_s: float,
    rate: str | None,
    mock: bool,
) -> None:
    """Save a new id in a servo, at whatever bit rate it answers.

    Without OLD, the servo must be alone on the bus. With --guided and --mock, the mock robot's servos are
    plugged in for you.

    \b
    Examples:
      snakebot servo set-id --guided
      snakebot servo set-id --guided --no-prompt --start 4
      snakebot servo set-id 7          # the only servo on the bus becomes 7
      snakebot servo set-id 12 3       # servo 12 becomes 3
      snakebot servo set-id 3 3 --baud 1000000
    """
    if len(ids) not in ((0,) if guided else (1, 2)) or (not guided and (no_prompt or start)):
        raise click.UsageError("Give NEW, or OLD NEW, or else --guided and its options.")
    new_baud = int(rate) if rate else None
    if guided:
        _guide(configuration, start or 1, new_baud, not no_prompt, wait_s, mock)
        return
    baud = configuration.settings.bus.baud
    with open_bus(configuration, mock) as bus:
        servo = find_at_any_rate(bus, ids[0], baud) if len(ids) == 2 else find_lone_servo(bus, baud)
        if servo is None:
            raise RunError("No servo answers. Check its lead and the servo power.")
        renumber(bus, servo, ids[-1], baud, new_baud)
        own_baud = bus.forwarded_baud(ids[-1]) or bus.port.baud
        click.echo(f"Servo {servo.id} is now servo {ids[-1]}, at {own_baud} bit/s. It is saved and locked.")
        warn_of_rate(bus, ids[-1], baud)


def _guide(
    configuration: Configuration, start: int, new_baud: int | None, prompts: bool, wait_s: float, mock: bool
) -> None:
    ids, baud = configuration.settings.body.ids, configuration.settings.bus.baud
    if start > len(ids):
        raise InputError(f"--start is {start}, but the settings list {len(ids)} joints.")
    with open_bus(configuration, mock) as bus, ExitStack() as stack:
        hands = stack.enter_context(RemoteRobot(configuration.paths)) if mock else None
        if hands:
            stack.callback(hands.plug, None)
        GuidedNumbering(bus, ids, baud, new_baud, prompts, wait_s, hands).run(start)
    click.echo("Every servo has its id. Connect them all, and check with `snakebot servo scan`.")


@command.command()
@click.argument("servo_id", type=SERVO_ID, metavar="ID")
@click.argument("names", nargs=-1, metavar="[REGISTER]...")
@mock_option
@json_option
@configured
def read(
    configuration: Configuration, servo_id: int, names: tuple[str, ...], mock: bool, as_json: bool
) -> None:
    """Show a servo's registers, given by name or address, or all of them.

    \b
    Examples:
      snakebot servo read 3
      snakebot servo read 3 position temperature --json
    """
    registers = [find_register(name) for name in names] or list(reg.REGISTERS.values())
    with open_bus(configuration, mock) as bus:
        values = {register: bus.read(servo_id, register) for register in registers}
    if as_json:
        print_json({"id": servo_id, "registers": {each.name: value for each, value in values.items()}})
    else:
        rows = ((each.address, each.name, value, each.meaning) for each, value in values.items())
        print_table(rows, ("address", "register", "value", "meaning"))


@command.command(context_settings={"ignore_unknown_options": True})  # so that VALUE may be negative
@click.argument("servo_id", type=SERVO_ID, metavar="ID")
@click.argument("name", metavar="REGISTER")
@click.argument("value", type=int)
@click.option("--save", "saving", is_flag=True, help="Keep the value after power-off, in the EEPROM.")
@click.option("--force", is_flag=True, help="Allow a change to the hardware bits of `phase`.")
@mock_option
@configured
def write(
    configuration: Configuration, servo_id: int, name: str, value: int, saving: bool, force: bool, mock: bool
) -> None:
    """Write one register, and read it back. A write to the EEPROM's registers takes torque off first.

    \b
    Examples:
      snakebot servo write 3 gain_p 16             # until power-off
      snakebot servo write 3 offset -85 --save
    """
    register = find_register(name)
    check_write(register, value, saving)
    with open_bus(configuration, mock) as bus:
        old = write_register(bus, servo_id, register, value, saving, force)
    lasting = "saved and locked" if saving else "until its power goes off"
    click.echo(f"Servo {servo_id}: {register.name} was {old} and is now {value}, {lasting}.")


@command.command()
@click.argument("servo_id", type=SERVO_ID, metavar="ID")
@click.option("--to", "to_deg", type=Number(-180, 180), help="The joint's angle, with its sign and zero.")
@click.option("--by", "by_deg", type=Number(-180, 180), help="Degrees from here; positive raises the count.")
@click.option(
    "--count", type=click.IntRange(0, reg.STEPS_PER_TURN - 1), help="The position as the servo counts."
)
@click.option(
    "--speed", type=Number(5, 120), default=_GENTLE.speed_deg_s, show_default=True, help="Degrees a second."
)
@click.option(
    "--torque", type=Number(0.05, 1), default=_GENTLE.torque, show_default=True, help="Share of stall torque."
)
@click.option("--hold", type=Number(0, 60), default=_GENTLE.hold_s, help="Seconds to hold before letting go.")
@mock_option
@configured
def move(
    configuration: Configuration,
    servo_id: int,
    to_deg: float | None,
    by_deg: float | None,
    count: int | None,
    speed: float,
    torque: float,
    hold: float,
    mock: bool,
) -> None:
    """Move one servo gently, then take torque off. It gives up if something is in the way.

    Only --to keeps to the joint's `limit_deg`, since the other two are for servos with no known zero.

    \b
    Examples:
      snakebot servo move 3 --by 10
      snakebot servo move 3 --to -30
      snakebot servo move 1 --count 2048 --hold 20     # to fit a horn at the middle
    """
    if [to_deg, by_deg, count].count(None) != 2:
        raise click.UsageError("Give one of --to, --by and --count.")
    refuse_if_latched(configuration.paths.state)
    if to_deg is not None:
        count = _count_at(configuration, servo_id, to_deg)
    with open_bus(configuration, mock) as bus:
        start = bus.read(servo_id, reg.POSITION)
        goal = start + round((by_deg or 0) * STEPS_PER_DEGREE) if count is None else count
        end = nudge(bus, servo_id, goal, NudgeLimits(speed, torque, hold))
    turn_deg = (end - start) / STEPS_PER_DEGREE
    click.echo(f"Servo {servo_id} went from count {start} to {end} ({turn_deg:+.1f}°). Torque is off.")


def _count_at(configuration: Configuration, servo_id: int, angle_deg: float) -> int:

    body = configuration.settings.body
    if servo_id not in body.ids:
        raise InputError(
            f"Servo {servo_id} is no joint of the settings, so it has no zero. Use --by or --count."
        )
    place = body.ids.index(servo_id)
    if abs(angle_deg) > (limit_deg := body.joints[place].limit_deg):
        raise InputError(f"--to {angle_deg:g} is beyond this joint's limit of {limit_deg:g}°.")
    return JointMap(body).counts([math.radians(angle_deg)] * len(body.ids))[place]
