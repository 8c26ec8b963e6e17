"""`snakebot bench fleet`."""

import functools
from typing import Any

import click
import yaml

from tools.cli.printing import print_json, print_table
from tools.lab.fleet.drives import DRIVES, score
from tools.lab.fleet.robots import fleet_configuration, fleet_robot
from tools.lab.fleet.table import fleet_rows, not_better_than_published
from tools.lab.workers import worker_pool

FORMAT = 1


def show_robot(seed: int, as_json: bool) -> None:
    """As a settings file."""
    if as_json:
        print_json(fleet_robot(seed))
    else:
        click.echo(yaml.safe_dump(fleet_robot(seed), sort_keys=False, default_flow_style=None), nl=False)


def run_fleet(
    seeds: range, drives: tuple[str, ...], changes: dict[str, Any], cluster: str | None, as_json: bool
) -> None:
    asked = {*drives, "turn"} if "published" in drives else set(drives or DRIVES)
    # The square begins with the drives of `speed`.
    drives = tuple(name for name in DRIVES if name in asked and not (name == "speed" and "square" in asked))
    robots = [(seed, fleet_configuration(seed).changed(changes)) for seed in seeds]
    cards = []
    with worker_pool(None, cluster) as pool:
        for card in pool.imap(functools.partial(score, drives=drives), robots):
            cards.append(card)
            click.echo(
                f"Robot {card.seed}, {len(cards)} of {len(seeds)}. {' '.join(card.problems)}".strip(),
                err=True,
            )
    rows = fleet_rows(cards, drives)
    unbeaten = not_better_than_published(cards) if "published" in drives else None
    if as_json:
        print_json({"format": FORMAT, "rows": rows, "not_better_than_published": unbeaten, "robots": cards})
        return
    print_table(
        [row.cells() for row in rows], ["Measure", "Median", "9 in 10", "Worst", "Its seed", "Targets", ""]
    )
    if unbeaten is not None:
        but = f" but those of seeds {', '.join(map(str, unbeaten))}" if unbeaten else ""
        click.echo(f"The default law beats `published` on all the robots{but}.")
    for card in cards:
        for problem in card.problems:
            click.echo(f"Robot {card.seed}, {problem}")
