"""Finding how a tracker's clock lies against the log's, from the motion that both saw.

Both tracks become rates that no frame or origin changes: the marker's turning, and its velocity along and across
its own course. The log's come from the gyro, the joints and the odometry. They are compared at every offset. A
gait repeats itself, so an offset that is a whole cycle out fits almost as well; only starts, stops and turns
tell them apart. The best offset therefore counts only if every rival fits clearly worse.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from control.body import Floats
from control.model.chain import Chain, Points
from robot.errors import InputError
from tools.logs.arrays import Arrays, join, read_blocks
from tools.logs.reader import Log
from tools.logs.truth import fill, marker_offsets, recorded_chain
from tools.tables.trackers.poses import TrackerRow

STEP_S = 0.04
SPAN_STEPS, COURSE_STEPS = 12, 100  # rates are taken over about 0.5 s, and the course over 4 s
BLOCK_STEPS = 25  # misfits are taken to be independent from one second to the next
LONGEST_GAP_S = 0.6  # between two rows of the table, for the motion between them to count
LONGEST_S = 4 * 3600.0
LEAST_MOVING_S, LEAST_RATES = 4.0, (math.radians(2), 0.01, 0.01)
LEAST_EXPLAINED = 0.7  # of the table's motion, by the best offset
APART_S, APART_ON_LINKS_S = 0.25, 0.08  # nearer offsets are the same one
CLEARLY = 4.0  # standard deviations by which a rival must fit worse
MOST_RIVALS = 12  # for each link
# What may shift the whole match unseen: the IMU's filters and the joints' play, or with no headings, slipping.
LAGS_S, SLIP_LAG_S = 0.025, 0.1
MOST_UNCERTAINTY_S = 0.3
BY_HAND = "Give --offset yourself."
SAME_DRIVE = "Check that both are of the same drive, and check --link, --up and --unit; or give --offset."
ADVICE = "Give --offset yourself, or track a stretch that includes the robot's start or stop."


@dataclass(frozen=True)
class ClockMatch:
    offset_s: float  # the robot's clock when the table's reads 0
    uncertainty_s: float  # two standard deviations
    link: int | None
    explained: float  # the share of the motion that both agree on


@dataclass(frozen=True)
class _Trial:
    link: int | None
    shift: int  # the log's step at the table's first
    logged: Floats  # the log's rates at the table's steps; NaN outside it


def find_offset(log: Log, rows: list[TrackerRow], link: int | None) -> ClockMatch:
    """With no `link`, that is found too. Raises InputError if the motion does not tell."""
    times_s, places, headings_deg = map(np.array, zip(*rows, strict=True))
    if times_s[-1] - times_s[0] > LONGEST_S:
        raise _refusal(f"the table is over the limit of {LONGEST_S / 3600:g} hours", BY_HAND)
    seen = _seen_rates(times_s, places, np.radians(headings_deg))
    if _moving(seen).sum() * STEP_S < LEAST_MOVING_S:
        raise _refusal(f"the table shows under {LEAST_MOVING_S:g} s of motion, at two rows a second or more")
    track, chain = _logged_track(log), recorded_chain(log)
    # Each rate counts by its size, unless it is so small that it is noise.
    sizes = np.fmax(np.sqrt(_mean(seen**2)), LEAST_RATES)[:, None]
    sizes[1:] = np.hypot(*sizes[1:])
    seen = seen / sizes
    trials = [
        trial
        for each in (None, *range(len(chain.lengths_m)))
        for trial in _trials(seen, _logged_rates(track, chain, each) / sizes, each)
    ]
    start_s = float(track["time_s"][0] - times_s[0])
    best, explained = _best(seen, trials, link)
    _check_rivals(seen, best, [trial for trial in trials if link in (None, trial.link)], start_s)
    has_headings = np.isfinite(seen[0]).mean() > 0.5
    late_s, spread_s = _refined(
        seen if has_headings else _at_starts_and_stops(seen, best.logged * sizes), best
    )
    offset_s = start_s + best.shift * STEP_S + late_s
    uncertainty_s = 2 * math.hypot(spread_s, LAGS_S if has_headings else SLIP_LAG_S)
    if not uncertainty_s <= MOST_UNCERTAINTY_S:
        raise _refusal(f"the motion gives it only as {offset_s:.2f} ± {uncertainty_s:.2f} s", BY_HAND)
    return ClockMatch(offset_s, uncertainty_s, best.link, explained)


def _best(seen: Floats, trials: list[_Trial], link: int | None) -> tuple[_Trial, float]:
    """The trial that explains the most, and its share of the motion."""
    ranked = sorted(trials, key=lambda trial: -np.nansum(seen**2 - _misses(seen, trial) ** 2))
    best = next((trial for trial in ranked if link in (None, trial.link)), None)
    if best is None:
        raise _refusal("the log shows no motion like the table's", SAME_DRIVE)
    misses = _misses(seen, best)
    explained = 1 - float(np.nansum(misses**2) / np.nansum(seen**2 + 0 * misses))
    if explained < LEAST_EXPLAINED:
        raise _refusal(f"at best, the log explains {max(explained, 0):.0%} of the table's motion", SAME_DRIVE)
    # The next link moves alike but later, so a link that was miscounted would pass for another offset.
    if _are_apart(best, ranked[0]) and _is_ruled_out(seen, ranked[0], best):
        other = "the whole body" if ranked[0].link is None else f"link {ranked[0].link}"
        raise _refusal(
            f"the table moves like {other}, and not like link {link}", "Links count from 0 at the head."
        )
    return best, explained


def _check_rivals(seen: Floats, best: _Trial, trials: list[_Trial], start_s: float) -> None:
    if close := [
        trial for trial in trials if _are_apart(best, trial) and not _is_ruled_out(seen, best, trial)
    ]:
        rival = min(close, key=lambda trial: (trial.link != best.link, abs(trial.shift - best.shift)))
        offsets = " and ".join(f"{start_s + trial.shift * STEP_S:z.2f}" for trial in (best, rival))
        if rival.link != best.link:
            raise _refusal(
                f"the offsets {offsets} s fit alike, with the marker on different links", "Give --link."
            )
        raise _refusal(f"the motion repeats itself, so the offsets {offsets} s fit alike")


def _are_apart(first: _Trial, second: _Trial) -> bool:
    return abs(first.shift - second.shift) * STEP_S > (
        APART_S if first.link == second.link else APART_ON_LINKS_S
    )


def _refusal(reason: str, advice: str = ADVICE) -> InputError:
    return InputError(f"The clocks' offset cannot be found: {reason}. {advice}")


def _seen_rates(times_s: Floats, places: Points, headings_rad: Floats) -> Floats:
    steps_s = np.arange(times_s[0], times_s[-1] + STEP_S, STEP_S)
    places, headings_rad = _without_glitches(places), np.angle(_without_glitches(np.exp(1j * headings_rad)))
    known = np.isfinite(headings_rad)
    headings_rad[known] = np.unwrap(headings_rad[known])
    x_m, y_m, heading_rad = (
        fill(steps_s, times_s, one, LONGEST_GAP_S) for one in (places.real, places.imag, headings_rad)
    )
    return _rates(x_m + 1j * y_m, heading_rad)


def _without_glitches(points: Points) -> Points:
    """NaN in place of each that is far from the median of its neighbours."""
    known = np.flatnonzero(np.isfinite(points))
    kept = np.full(len(points), complex(np.nan, np.nan))
    if len(known) > 1:
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(points[known], 3, "reflect"), 7)
        off = np.abs(points[known] - np.median(windows.real, axis=1) - 1j * np.median(windows.imag, axis=1))
        known = known[off < max(5 * np.percentile(np.abs(np.diff(points[known])), 75), 0.02)]
        kept[known] = points[known]
    return kept


def _logged_track(log: Log) -> Arrays:
    """At even steps, and with no jump where the robot was zeroed. While ticks were left out, it lay still."""
    names, blocks, first_s = ("time_s", "heading_rad", "x_m", "y_m", "angle_rad"), [], math.inf
    for block in read_blocks(log):
        times_s = block.signals["time_s"]
        first_s = min(first_s, times_s[0])
        if times_s[-1] - first_s > LONGEST_S:
            raise _refusal(f"the log is over the limit of {LONGEST_S / 3600:g} hours", BY_HAND)
        rows = np.diff(times_s // STEP_S, prepend=-1) > 0
        blocks.append({name: block.signals[name][rows] for name in names})
    ticks = join(blocks)
    if not ticks or np.ptp(ticks["time_s"]) < LEAST_MOVING_S:
        raise _refusal("the log is too short", SAME_DRIVE)
    # With no IMU, the body is taken to keep its direction.
    turns, moves = np.nan_to_num(np.diff(ticks["heading_rad"])), np.diff(ticks["x_m"] + 1j * ticks["y_m"])
    zeroed = (np.abs(turns) > 0.2) | (np.abs(moves) > 0.05)
    heading = np.cumsum([0, *np.where(zeroed, 0, turns)])
    moves = np.where(zeroed, 0, moves) * np.exp(1j * (heading - np.nan_to_num(ticks["heading_rad"]))[1:])
    centre = np.where(
        np.isfinite(ticks["x_m"]), np.cumsum([0, *np.nan_to_num(moves)]), complex(np.nan, np.nan)
    )
    steps_s = np.arange(ticks["time_s"][0], ticks["time_s"][-1], STEP_S)
    return {
        "time_s": steps_s,
        "heading_rad": np.interp(steps_s, ticks["time_s"], heading),
        "centre": np.interp(steps_s, ticks["time_s"], centre),
        "angle_rad": np.nan_to_num([fill(steps_s, ticks["time_s"], one) for one in ticks["angle_rad"].T]).T,
    }


def _logged_rates(track: Arrays, chain: Chain, link: int | None) -> Floats:
    links = np.full(len(track["time_s"]), np.nan if link is None else link)
    _, bend, arm = marker_offsets(chain, track["angle_rad"], links)
    return _rates(track["centre"] + arm * np.exp(1j * track["heading_rad"]), track["heading_rad"] + bend)


def _rates(places: Points, headings_rad: Floats) -> Floats:
    """Three rows: the rate of turn, and the velocity along the course and across it."""
    half, count = SPAN_STEPS // 2, len(places)
    turn, velocity = np.full(count, np.nan), np.full(count, complex(np.nan, np.nan))
    turn[half:-half] = (headings_rad[SPAN_STEPS:] - headings_rad[:-SPAN_STEPS]) / (SPAN_STEPS * STEP_S)
    velocity[half:-half] = (places[SPAN_STEPS:] - places[:-SPAN_STEPS]) / (SPAN_STEPS * STEP_S)
    course = np.convolve(np.nan_to_num(velocity), np.hanning(2 * COURSE_STEPS + 1))[
        COURSE_STEPS:-COURSE_STEPS
    ]
    velocity = velocity * np.exp(-1j * np.angle(course))
    return np.array([turn, velocity.real, velocity.imag])


def _moving(rates: Floats) -> Floats:
    moving: Floats = (np.abs(rates) > np.array(LEAST_RATES)[:, None]).any(axis=0).astype(float)
    return moving


def _trials(seen: Floats, logged: Floats, link: int | None) -> Iterator[_Trial]:
    """The offsets that explain the most, and those that fit best where the two overlap by less."""
    count, size = seen.shape[1], 1 << (seen.shape[1] + logged.shape[1]).bit_length()

    def slid(ours: Floats, theirs: Floats) -> Floats:
        spectra = np.fft.rfft(np.nan_to_num(ours), size).conj() * np.fft.rfft(np.nan_to_num(theirs), size)
        return np.roll(np.fft.irfft(spectra.sum(axis=0), size), count - 1)[: count + logged.shape[1] - 1]

    explained = 2 * slid(seen, logged) - slid(1 + 0 * seen, logged**2)
    share = explained / np.maximum(slid(seen**2, 1 + 0 * logged), 1e-6)
    inner = explained[1:-1]
    peaks = 1 + np.flatnonzero(
        (inner > explained[:-2]) & (inner >= explained[2:]) & (inner > max(0.4 * explained.max(), 1))
    )
    chosen = {
        *peaks[np.argsort(-explained[peaks])[:MOST_RIVALS]],
        *peaks[np.argsort(-share[peaks])[:MOST_RIVALS]],
    }
    padded = np.pad(logged, ((0, 0), (count - 1, count - 1)), constant_values=np.nan)
    return (_Trial(link, int(peak) - count + 1, padded[:, peak : peak + count]) for peak in chosen)


def _misses(seen: Floats, trial: _Trial) -> Floats:
    """A robot may misjudge its speed, so the velocities are scaled to suit."""
    both = np.nansum(seen[1:] * trial.logged[1:]), np.nansum(trial.logged[1:] ** 2 + 0 * seen[1:])
    scale = float(np.clip(both[0] / (both[1] + 1e-9), 0.5, 2))
    misses: Floats = seen - np.array([[1], [scale], [scale]]) * trial.logged
    return misses


def _is_ruled_out(seen: Floats, best: _Trial, rival: _Trial) -> bool:
    """Judged only where both overlap the log, since to overlap it less is no fault."""
    ours, theirs = _misses(seen, best), _misses(seen, rival)
    weights = _weights(ours)
    ours, theirs = (
        _by_block(weights * (ours + 0 * theirs) ** 2),
        _by_block(weights * (theirs + 0 * ours) ** 2),
    )
    # What the log's model gets wrong repeats with the gait, and so may favour either by a part of itself.
    return bool(
        (theirs - ours).sum() > CLEARLY * math.sqrt((ours**2).sum()) + 0.25 * ours.sum() + BLOCK_STEPS
    )


def _at_starts_and_stops(seen: Floats, logged: Floats) -> Floats:
    """NaN elsewhere. In a steady crawl, slipping shifts the swing of a link's place by tenths of a second."""
    still = (np.abs(logged[1:]) < LEAST_RATES[1] / 3).all(axis=0) & np.isfinite(seen[1])

    def near(marks: NDArray[np.bool_], steps: int) -> Floats:
        return np.convolve(marks, np.ones(2 * steps + 1))[steps:-steps]

    resting = near(still, SPAN_STEPS // 2) > SPAN_STEPS
    chosen = np.where(near(resting, 2 * BLOCK_STEPS) > 0, seen, np.nan)
    if not _moving(np.where(np.isfinite(chosen), logged, np.nan)).any():
        raise _refusal("the table has no headings, and shows no start or stop")
    return chosen


def _refined(seen: Floats, best: _Trial) -> tuple[float, float]:
    """What to add to the offset, and its standard deviation."""
    misses = _misses(seen, best)
    slopes = np.gradient(seen - misses, STEP_S, axis=1)
    weights = _weights(misses)
    # The product of the two slopes, since noise adds to the square of either.
    steepness = max(float(np.nansum(weights * slopes * np.gradient(seen, STEP_S, axis=1))), 1e-9)
    late_s = float(np.nansum(weights * slopes * misses)) / steepness
    pulls = _by_block(weights * slopes * (misses - late_s * slopes))
    return late_s, math.sqrt((pulls**2).sum()) / steepness


def _weights(misses: Floats) -> Floats:
    """Each rate counts by how well it fits, up to a twentieth of its size."""
    weights: Floats = 1 / np.fmax(_mean(misses**2), 0.05**2)[:, None]
    return weights


def _mean(rows: Floats) -> Floats:
    means: Floats = np.nansum(rows, axis=1) / np.maximum(np.isfinite(rows).sum(axis=1), 1)
    return means


def _by_block(rows: Floats) -> Floats:
    return np.add.reduceat(np.nansum(rows, axis=0), np.arange(0, rows.shape[1], BLOCK_STEPS))
