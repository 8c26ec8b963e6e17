"""`snakebot bench`."""

import sys
from pathlib import Path
from typing import Any

import click

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.cli.options import Number, cluster_option, configured, json_option
from tools.cli.printing import print_json, print_table
from tools.lab.bench.rows import Row

FORMAT = 1
USUAL_PARTS = ("bus", "loop", "stages", "gaits", "start", "sim")
ROBOT_PARTS = ("loop", "stages", "start")
LONG_PARTS = ("instructions", "tail", "stress", "soak", "vision", "learning")
BODIES = ("planar", "orthogonal", "paper")
FLEET_DRIVES = ("turn", "published", "speed", "square", "gaits")


@click.command("bench")
@configured
@click.argument(
    "parts", nargs=-1, type=click.Choice((*USUAL_PARTS, *LONG_PARTS, "fleet", "terrain")), metavar="[PART]..."
)
@click.option("--robot", is_flag=True, help="Use the real robot, which stays limp. Stop its service first.")
@click.option("--scale", type=Number(0.05, 100), default=1.0, help="Measure for this many times as long.")
@click.option("--hours", type=Number(0.001, 1000), default=10.0, help="Simulated hours of `soak`: 10.")
@click.option(
    "--robots",
    type=click.IntRange(1, 1000),
    help="How many robots to drive: 40 for `fleet`, 10 for `terrain`.",
)
@click.option(
    "--first-seed", type=click.IntRange(0, 10**9), default=5000, help="The seed of the first: 5000."
)
@click.option(
    "--drive", "drives", type=click.Choice(FLEET_DRIVES), multiple=True, help="Only these of their drives."
)
@click.option("--show", is_flag=True, help="Print the first robot as a settings file, and drive none.")
@cluster_option
@click.option("--place", "places", metavar="NAME", multiple=True, help="Only these places of `terrain`.")
@click.option("--body", type=click.Choice(BODIES), help="Take this profile to each place.")
@click.option(
    "--video", type=click.Path(path_type=Path), help="Film one attempt at a place, as .mp4 or .gif."
)
@json_option
def command(
    configuration: Configuration,
    parts: tuple[str, ...],
    robot: bool,
    scale: float,
    hours: float,
    robots: int | None,
    first_seed: int,
    drives: tuple[str, ...],
    show: bool,
    cluster: str | None,
    places: tuple[str, ...],
    body: str | None,
    video: Path | None,
    as_json: bool,
) -> None:
    """Measure the firmware's cost and steadiness on this machine, beside its targets.

    With no PART it runs the first six, against the mock, in about a minute. With --robot it runs loop, stages
    and start; the other parts always use the mock. A missed target is marked, and is no error.

    \b
    bus           a sync read and write, beside the maker's SDK and rustypot
    loop          the whole tick, lateness and memory, with recorder, page and camera on
    stages        where a tick's time goes
    gaits         the tick under each other gait, and with 24 joints
    start         how long the service, `status` and `estop` take to start
    sim           the simulator's speed
    instructions  where a tick's instructions go, counted by valgrind (minutes)
    tail          the dearest ticks, among commands, retuning and snapshots (a minute)
    stress        ten web clients, and a recorder that stalls and is killed (a minute)
    soak          memory over simulated hours; Ctrl-C ends it early
    vision        the loop's lateness with vision and without, and what vision takes
    learning      the steps a second of Snake-v0, beside a bare MuJoCo loop
    fleet         how well it drives many different robots in MuJoCo, on all cores (hours; give it alone)
    terrain       posts, ducts, pipes, steps and failed servos, likewise (half an hour on two cores)

    \b
    Examples:
      snakebot bench
      snakebot bench bus loop --scale 5 --json
      snakebot bench --robot
      snakebot bench soak --hours 1
      snakebot bench fleet --robots 4 --drive turn
      snakebot bench fleet --first-seed 2001 --show > robot.yaml
      snakebot bench terrain --place errand --robots 1 --video errand.gif
    """
    for alone in {"fleet", "terrain"} & set(parts):
        if set(parts) != {alone} or robot:
            raise InputError(
                f"`{alone}` drives simulated robots on every core; give it no other part and no --robot."
            )
    if (drives or show or cluster is not None) and "fleet" not in parts:
        raise InputError("--drive, --show and --cluster belong to `snakebot bench fleet`.")
    if (places or body or video) and "terrain" not in parts:
        raise InputError("--place, --body and --video belong to `snakebot bench terrain`.")
    if "terrain" in parts:
        from tools.cli.bench_terrain import run_terrain

        seeds = range(first_seed, first_seed + (robots or 10))
        return run_terrain(places, seeds, body, configuration.assigned, video, as_json=as_json)
    if "fleet" in parts:
        from tools.cli.bench_fleet import run_fleet, show_robot

        seeds = range(first_seed, first_seed + (robots or 40))
        return (
            show_robot(first_seed, as_json)
            if show
            else run_fleet(seeds, drives, configuration.assigned, cluster, as_json)
        )
    from tools.lab.bench.bus import absent_rivals
    from tools.lab.bench.suite import Suite, describe_machine

    parts = tuple(dict.fromkeys(parts)) or (ROBOT_PARTS if robot else USUAL_PARTS)
    machine, notes = describe_machine(), []
    if (absent := absent_rivals()) and {"bus", "loop"} & set(parts):
        notes.append(f"Not compared with {' or '.join(absent)}: install the extra `snakebot[bench]`.")
    if machine["load"] > 0.75 * machine["cores"]:
        notes.append(f"Other programs were busy (load {machine['load']:g}), which makes every figure worse.")

    suite, rows = Suite(configuration, mock=not robot, scale=scale, hours=hours), []
    failed = False
    for part in parts:
        click.echo(f"Measuring: {part}", err=True)
        try:
            rows += getattr(suite, part)()
        except RunError as error:  # the other parts' figures are still worth having
            notes.append(f"The part `{part}` failed. {error}")
            failed = True
    if as_json:
        print_json({"format": FORMAT, "machine": machine, "robot": robot, "rows": rows, "notes": notes})
    else:
        _print_report(machine, rows, notes)
    sys.exit(int(failed))


def _print_report(machine: dict[str, Any], rows: list[Row], notes: list[str]) -> None:
    software = ", ".join(f"{name} {release}" for name, release in machine["software"].items())
    click.echo(f"{machine['processor']}, {machine['cores']} cores; {software}\n")
    print_table([row.cells() for row in rows], ["Measure", "Here", "Beside", "Target", ""])
    for note in notes:
        click.echo(f"Note: {note}")
