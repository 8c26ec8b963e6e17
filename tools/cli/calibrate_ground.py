"""`snakebot calibrate ground`."""

import json
import sys
from contextlib import suppress

import click

from robot.errors import InputError
from robot.link.connection import NoServiceError
from robot.settings.calibration import Surface, load_calibration
from robot.settings.configuration import TUNING_FILE, Configuration, load
from robot.settings.yaml_file import parse_assignment
from tools.bringup.saving import save_part
from tools.cli.options import Number, configured, json_option
from tools.cli.printing import print_json, print_table
from tools.client import Robot
from tools.client.guarded import GuardedRobot
from tools.lab.ground.drives import SAMPLE_HZ, GroundDrive, keep_run, kept_run, record
from tools.lab.ground.fit import fit_slalom, fit_tape
from tools.lab.ground.words import surface_facts, surface_rows

DISTANCE = Number(0.05, 100)
LONGEST_NAME = 60
LATER = (
    "Measure from the mark to the tip of the nose, then run `snakebot calibrate ground --distance METRES`."
)


def surface_name(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    name = text.strip()
    # Anything else, such as 2 or `off`, would not be a name in `--set ground.surface=`.
    with suppress(InputError):
        if (
            name.isprintable()
            and len(name) <= LONGEST_NAME
            and parse_assignment(f"surface={name}")[1] == name
        ):
            return name
    raise click.BadParameter(f"give a plain word or two, such as carpet, of up to {LONGEST_NAME} characters.")


@click.command("ground")
@configured
@click.option(
    "--surface",
    "name",
    default="floor",
    show_default=True,
    callback=surface_name,
    metavar="NAME",
    help="Save it under this name.",
)
@click.option("--tape", is_flag=True, help="Drive straight, for you to measure, in place of the slalom.")
@click.option(
    "--distance", type=DISTANCE, metavar="M", help="How far the nose went in the last drive. Nothing moves."
)
@json_option
def command(
    configuration: Configuration, name: str, tape: bool, distance: float | None, as_json: bool
) -> None:
    """Measure this ground, so that speeds and distances are true. It drives the running robot.

    The slalom takes about a minute, and needs clear, level floor: 2 body lengths ahead of the nose and 3
    to the left. The result is saved, and is in use from then on.

    \b
    Examples:
      snakebot calibrate ground --surface carpet
      snakebot calibrate ground --tape                           # mark the floor at the nose first
      snakebot calibrate ground --surface tiles --distance 1.84  # then give what you measured
    """
    if tape and distance is not None:
        raise InputError("Run with --tape first, measure that drive, and then run with --distance.")
    asks = tape and not as_json and sys.stdin.isatty()
    if distance is not None:
        run = kept_run(configuration.paths.state)
    else:
        run = _drive(configuration, slalom=not tape, asks=asks)
        keep_run(configuration.paths.state, run)
    if asks:
        distance = click.prompt("Metres from the mark to the tip of the nose", type=DISTANCE, err=True)
    if tape and distance is None:
        if as_json:
            print_json({"surface": None, "next": LATER})
        else:
            click.echo(LATER)
        return

    surface = fit_slalom(run) if distance is None else fit_tape(run, distance)
    in_use = _put_in_use(configuration, name, surface)
    if as_json:
        print_json({"surface": name, **surface_facts(surface), "in_use": in_use})
    else:
        when = "in use now" if in_use else "for the service's next start"
        print_table([("Surface", f"{name}: saved, and {when}"), *surface_rows(surface)])


def _drive(configuration: Configuration, *, slalom: bool, asks: bool) -> GroundDrive:
    assigned = configuration.calibration.with_surface(configuration.assigned)
    changes = {key: value for key, value in assigned.items() if not key.startswith(("paths.", "sim."))}
    with GuardedRobot(socket=configuration.paths.socket, rate_hz=SAMPLE_HZ) as robot:
        if asks:
            click.confirm(
                "Mark the floor under the tip of the nose. Drive?", default=True, abort=True, err=True
            )
        label = "An arc to the left, then one to the right" if slalom else "Straight on"
        with robot.guarding(), click.progressbar(length=100, label=label, file=sys.stderr) as bar:
            return record(
                robot,
                slalom=slalom,
                changes=changes,
                progress=lambda share: bar.update(int(100 * share) - bar.pos),
            )


def _put_in_use(configuration: Configuration, name: str, surface: Surface) -> bool:
    """Save it, and tell the service. False if none is running."""
    state = configuration.paths.state
    save_part(configuration, surfaces=load_calibration(state).surfaces | {name: surface}, surface=name)
    if load(configuration.name, [f"paths.state={json.dumps(str(state))}"]).settings.ground.surface != name:
        click.echo(
            f"Note: `ground` in your settings or in {TUNING_FILE} will replace this when the service restarts.",
            err=True,
        )
    try:
        with Robot(socket=configuration.paths.socket) as robot:
            robot.tune(surface.changes(name))
    except NoServiceError:
        return False
    return True
