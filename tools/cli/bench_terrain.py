"""`snakebot bench terrain`."""

import itertools
from pathlib import Path
from typing import Any

import click

from robot.errors import InputError
from tools.cli.printing import print_json, print_table
from tools.lab.terrain.attempts import AttemptResult, attempt, row, seeds_for
from tools.lab.terrain.places import PLACES
from tools.lab.workers import worker_pool

FORMAT = 1


def run_terrain(
    places: tuple[str, ...],
    seeds: range,
    profile: str | None,
    changes: dict[str, Any],
    video: Path | None,
    *,
    as_json: bool,
) -> None:
    if unknown := [place for place in places if place not in PLACES]:
        raise InputError(f"There is no place {unknown[0]!r}; use one of {', '.join(PLACES)}.")
    jobs = [
        (place, seed, profile, changes, video)
        for place in dict.fromkeys(places or PLACES)
        for seed in seeds_for(place, seeds, profile)
    ]
    if video and len(jobs) > 1:
        raise InputError("--video films one attempt; give one --place, and --robots 1.")
    attempts = []
    with worker_pool(None) as pool:
        for each in pool.imap(_attempt, jobs):
            attempts.append(each)
            click.echo(f"{each.place}, seed {each.seed}: {each.miss or 'through'}", err=True)
    if as_json:
        print_json({"format": FORMAT, "attempts": attempts})
        return
    rows = [row(list(group)) for _, group in itertools.groupby(attempts, lambda each: each.place)]
    print_table(rows, ["Place", "Through", "Their median (and range)", "Busiest, N·m", ""])


def _attempt(job: tuple[Any, ...]) -> AttemptResult:
    return attempt(*job)
