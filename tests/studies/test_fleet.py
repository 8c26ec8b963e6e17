"""The tables of docs/reference/fleet.md. Each part is long, and takes every core: -k turn, speed or gaits."""

import math

import pytest
from msgspec.structs import replace

from tools.lab.fleet.drives import score
from tools.lab.fleet.robots import fleet_configuration, fleet_robot
from tools.lab.fleet.table import fleet_rows, not_better_than_published
from tools.lab.workers import worker_pool

pytestmark = [pytest.mark.study, pytest.mark.timeout(0)]

SEEDS = range(5000, 5040)
SLOWER = {"loop.rate_hz": 50}
# Those that the README's limits own up to: long bodies settle slowly, and short ones calibrate badly.
MAY_MISS = {"settle_cycles", "speed_percent", "speed_uncertainties", "square_rms_m"}
# The command's titles for these lean on the row above, and a page's row is found by its own.
TITLES = {
    "first_speed_uncertainties": "Speed error, not calibrated, in stated uncertainties",
    "speed_uncertainties": "Speed error, calibrated, in stated uncertainties",
    "square_end_doubts": 'From the square\'s end, times its "give or take"',
}


def scored(job):
    seed, drives, changes = job
    return score((seed, fleet_configuration(seed).changed(changes)), drives)


@pytest.fixture
def driven(capsys):
    """The cards of the whole fleet, and those at 50 Hz of the robots that otherwise run faster."""

    def drive(drives, slower_drives=()):
        jobs = [(seed, drives, {}) for seed in SEEDS]
        if slower_drives:
            jobs += [
                (seed, slower_drives, SLOWER) for seed in SEEDS if fleet_robot(seed)["loop.rate_hz"] == 100
            ]
        cards = [None] * len(jobs)
        with capsys.disabled(), worker_pool(None) as pool:
            for index, card in pool.as_finished(scored, jobs):
                cards[index] = card
                print("\n", *jobs[index][1:], card, flush=True)  # so that a cut run leaves something
        return cards[: len(SEEDS)], cards[len(SEEDS) :]

    return drive


def rows_of(cards, drive):
    return [replace(row, title=TITLES.get(row.name, row.title)) for row in fleet_rows(cards, [drive])]


def publish_figures(publish, rows):
    for row in rows:
        _, median, most, worst, _, targets, _ = row.cells()
        cells = {"Median": median, "Nine in ten": most, "Worst": worst, "Targets": targets}
        publish("fleet.md", row.title, cells, missed=not row.met)


def publish_rates(publish, cards, slower, drive):
    seeds = {card.seed for card in slower}
    for rate_hz, robots in ((100, [card for card in cards if card.seed in seeds]), (50, slower)):
        for row in rows_of(robots, drive):
            _, median, _, worst, *_ = row.cells()
            publish("fleet.md", row.title, {f"Median, {rate_hz} Hz": median, f"Worst, {rate_hz} Hz": worst})


def misses(cards, rows=(), slower=(), unbeaten=()):
    """A row for each robot that had a problem, or is past the first target of a measure that missed."""
    table = []
    for card in cards:
        words = [
            f"{row.title}: {value:.3g}" if math.isfinite(value) else f"{row.title}: none"
            for row in rows
            if not row.met and (value := card.figures.get(row.name, math.inf)) > row.targets[0]
        ]
        words += ["It does not beat `published`"] * (card.seed in unbeaten) + card.problems
        words += [f"At 50 Hz, {text}" for each in slower if each.seed == card.seed for text in each.problems]
        robot = fleet_robot(card.seed)
        axes = [joint["axis"] for joint in robot["body.joints"]]
        belly = "wheels" if robot["sim.belly"] == "wheels" else "scales"
        if words:
            table.append(([card.seed, len(axes), axes.count("yaw"), belly, "; ".join(words)], False))
    return table


def check(cards, rows, slower_rows):
    assert [card for card in cards if card.problems] == []
    assert {row.name for row in rows if not row.met} <= MAY_MISS
    for row in (*rows, *slower_rows):
        assert row.median is not None and row.median <= row.targets[0], row


def test_a_turn_and_the_published_law(driven, publish, publish_table):
    cards, slower = driven(("turn", "published"), ("turn",))
    rows, unbeaten = rows_of(cards, "turn"), not_better_than_published(cards)
    publish_figures(publish, rows)
    publish_rates(publish, cards, slower, "turn")
    publish_table("fleet.md", "Misses in the turn", misses(cards, rows, slower, unbeaten))
    check(cards, rows, rows_of(slower, "turn"))
    assert len(unbeaten) <= len(cards) / 10


def test_calibrated_speed_and_a_square(driven, publish, publish_table):
    cards, slower = driven(("square",), ("speed",))  # the square begins with the drives of `speed`
    rows = rows_of(cards, "square")
    publish_figures(publish, rows)
    publish_rates(publish, cards, slower, "speed")
    publish_table("fleet.md", "Misses in speed and on the square", misses(cards, rows, slower))
    check(cards, rows, rows_of(slower, "speed"))


def test_the_other_gaits_do_their_jobs_or_give_a_caveat(driven, publish, publish_table):
    cards, _ = driven(("gaits",))
    jobs, caveats, missed, unforeseen = (
        sum(card.figures.get(f"gaits_{name}", 0) for card in cards)
        for name in ("tried", "with_caveats", "missed", "missed_unforeseen")
    )
    cells = {"Jobs": jobs, "With a caveat": caveats, "Missed": missed, "Missed with no caveat": unforeseen}
    publish("fleet.md", "`gaits`", cells, missed=unforeseen > 0)
    publish_table("fleet.md", "Misses of the other gaits", misses(cards))
    assert all(card.figures for card in cards)
    assert unforeseen <= jobs / 50
