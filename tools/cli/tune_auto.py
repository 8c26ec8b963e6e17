"""`snakebot tune auto`."""

from pathlib import Path

import click
import msgspec

from robot.core.model import build_model
from robot.settings.configuration import Configuration
from robot.settings.writing import write_settings
from tools.analysis.wording import WORDS
from tools.cli.options import FILE, Number, cluster_option, configured, jobs_option, json_option
from tools.cli.printing import print_json, print_table
from tools.common.output import check_folder
from tools.lab.tuning.aim import TURN_DEG, Merit, aim
from tools.lab.tuning.search import PROOF_SEEDS, Search
from tools.lab.workers import worker_pool


@click.command("auto")
@configured
@click.option(
    "--out", "--output", "-o", "out", type=FILE, default="tuned.yaml",
    help="The settings file to write; tuned.yaml.",
)  # fmt: skip
@click.option("--speed", type=Number(0.005, 1), default=0.05, metavar="M_S", help="The cruising speed; 0.05.")
@click.option("--minutes", type=Number(0.1, 600), default=4.0, help="Stop the search in time for this; 4.")
@click.option(
    "--generations", type=click.IntRange(1, 1000), default=12, help="At most this many, of 8 trials; 12."
)
@jobs_option
@cluster_option
@json_option
def command(
    configuration: Configuration,
    out: Path,
    speed: float,
    minutes: float,
    generations: int,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Search the serpentine gait's shape and gains in simulation, and write a settings file.

    It aims for the top speed over the time that a 45° turn takes to settle, within the servos' limits.
    The shortest search is one generation and its checks, at least 24 trials, however few --minutes you give.

    \b
    Examples:
      snakebot tune auto --config robot.yaml --out tuned.yaml
      snakebot sim --config tuned.yaml --heading 45
    """
    check_folder(out)
    own = configuration.stated | configuration.assigned
    if not own.keys() & {"sim.friction", "sim.along", "sim.across", "sim.world"}:
        # "This ground" is the one that the firmware believes in, unless a world is described.
        ground = build_model(configuration.settings).ground
        friction = "viscous" if ground.friction == "viscous" else "coulomb"  # the planar world's one dry law
        configuration = configuration.changed(
            {"sim.friction": friction, "sim.along": ground.along, "sim.across": ground.across}
        )
    with worker_pool(jobs, cluster) as pool:
        found = Search(configuration, speed, pool).run(
            generations, 60 * minutes, lambda text: click.echo(text, err=True)
        )
    write_settings(
        out, own | found.changes, f"Written by `snakebot tune auto`, for a cruise at {speed:g} m/s."
    )
    if as_json:
        merits = {
            name: msgspec.structs.asdict(merit) | {"aim": aim(merit)}
            for name, merit in (("before", found.before), ("after", found.after))
        }
        print_json(
            merits | {"file": out, "settings": found.changes, "trials": found.trials, "seeds": PROOF_SEEDS}
        )
        return
    shown = {"Before": found.before, "After": found.after} if found.changes else {"Yours": found.before}
    columns = [_cells(merit) for merit in shown.values()]
    print_table(
        ((title, *(column[title] for column in columns)) for title in columns[0]), ("On unseen seeds", *shown)
    )
    click.echo(
        f"Wrote {out}, after {found.trials} trials."
        + ("" if found.changes else " Nothing beat your settings.")
    )


def _cells(merit: Merit) -> dict[str, str]:
    """An average with a turn that never settled is no settling time."""
    settling = (
        f"never, on {merit.unsettled_share:.0%} of seeds"
        if merit.unsettled_share
        else f"{merit.settle_s:.1f} s"
    )
    return {
        "Top speed": f"{merit.top_speed_m_s:.3f} m/s" + (", backwards" if merit.top_speed_m_s < 0 else ""),
        f"Settling of a {TURN_DEG:g}° turn": settling,
        **{
            title: form.format(getattr(merit, key))
            for key, (title, form) in WORDS.items()
            if hasattr(merit, key)
        },
        "Torque, flat out": f"{merit.torque_share:.0%} of rated",
    }
