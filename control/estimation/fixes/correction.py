"""A Kalman filter of dead reckoning's errors: of place, heading, gyro drift, scale and sideways slip."""

import cmath
import math
from collections.abc import Sequence

import msgspec
import numpy as np

from control.body import Floats
from control.estimation.fixes import Pair, pair
from control.scalars import clamp

OWN_STATES = 6
X, Y, TURN, DRIFT, SCALE, SLIP, GYRO_SCALE = range(OWN_STATES + 1)
# Variances: at first, and what each gains in a second of motion, a second of rest and a metre of travel.
AT_FIRST = np.array([0.02, 0.02, math.radians(1.5), math.radians(0.2), 0.4, 0.03]) ** 2
BY_MOVING_S = np.array([0.004, 0.004, math.radians(0.1), math.radians(0.005), 0.0, 0.0]) ** 2
BY_RESTING_S = np.array([0.001, 0.001, math.radians(0.01), math.radians(0.01), 0.0, 0.0]) ** 2
BY_METRE = np.array([0.02, 0.02, 0.0, 0.0, 0.08, 0.01]) ** 2
# In a second's root. Tags leave gaps, through which the drift must keep up with a gyro that is warming.
WARMING_RAD_S = math.radians(0.02)
LONGEST_REST_S = 400.0  # by then the drift is as unknown as at first
MOST_LOG_SCALE = math.log(5)

GATE = 3.5  # standard deviations
PERSIST_S, PERSIST_FIXES = 5.0, 3  # outliers that agree for so long are the truth: the robot was moved
NOISE_SHARE = 0.03  # of each miss, in the running estimate of the observer's noise


class OutlierGate(msgspec.Struct):
    """Tells outliers among the fixes of one kind, and learns how noisy the rest are."""

    variance: float  # of one coordinate of a fix
    least_variance: float
    doubted_since_s: float = 0.0
    doubted: int = 0  # outliers in a row that agree
    last_miss: Pair = (0.0, 0.0)

    def admits(self, miss: complex, own_variance: float, coordinates: int) -> bool:
        if abs(miss) ** 2 > GATE**2 * (own_variance + coordinates * self.variance):
            return False
        noise = max(abs(miss) ** 2 - own_variance, 0.0) / coordinates
        self.variance = max(self.variance + NOISE_SHARE * (noise - self.variance), self.least_variance)
        self.doubted = 0
        return True

    def insists(self, miss: complex, seen_s: float) -> bool:
        """Count an outlier, and tell whether those like it have gone on for too long to be wrong."""
        near = 2 * GATE * math.sqrt(self.variance) + abs(miss) / 4
        if not self.doubted or abs(miss - complex(*self.last_miss)) > near:
            self.doubted, self.doubted_since_s = 0, seen_s
        self.doubted, self.last_miss = self.doubted + 1, pair(miss)
        return self.doubted >= PERSIST_FIXES and seen_s - self.doubted_since_s >= PERSIST_S


class Correction(msgspec.Struct):
    """The best estimate. Its covariance is brought up to date only when a fix comes."""

    position_m: Pair
    turn_rad: float = 0.0  # to add to dead reckoning's directions
    drift_rad_s: float = 0.0  # how fast that grows while the robot moves
    log_scale: float = 0.0
    slip_rad: float = 0.0
    # Constants that a kind of fix has had added. The first is the gyro's scale error.
    others: list[float] = []
    covariance: Floats = msgspec.field(default_factory=lambda: np.diag(AT_FIRST))
    places: OutlierGate = msgspec.field(default_factory=lambda: OutlierGate(0.04**2, 0.01**2))
    headings: OutlierGate = msgspec.field(
        default_factory=lambda: OutlierGate(math.radians(3) ** 2, math.radians(1) ** 2)
    )
    # Since the covariance was last brought up to date:
    moved_m: Pair = (0.0, 0.0)
    turned_rad: float = 0.0
    moving_s: float = 0.0
    resting_s: float = 0.0

    def true_step(self, reckoned: complex) -> complex:
        return reckoned * cmath.exp(complex(self.log_scale, self.turn_rad + self.slip_rad))

    def advance(self, reckoned: complex, turned_rad: float, elapsed_s: float, moving: bool) -> None:
        step = self.true_step(reckoned)
        self.position_m = pair(complex(*self.position_m) + step)
        self.moved_m = pair(complex(*self.moved_m) + step)
        if self.others:
            self.turn_rad += self.others[0] * turned_rad
            self.turned_rad += turned_rad
        if moving:  # at rest the gyro's bias is being measured, so it has no drift
            self.turn_rad += self.drift_rad_s * elapsed_s
            self.moving_s += elapsed_s
        else:
            self.resting_s += elapsed_s

    def spread(self) -> None:
        moved, moving_s = complex(*self.moved_m), self.moving_s
        change = np.eye(len(self.covariance))
        change[:2] = self._rows(sensitivity(moved, 0j, moving_s / 2))
        change[TURN, DRIFT] = moving_s
        if self.others:
            change[TURN, GYRO_SCALE] = self.turned_rad
        resting_s = min(self.resting_s, LONGEST_REST_S)
        gained = BY_MOVING_S * moving_s + BY_RESTING_S * resting_s + BY_METRE * abs(moved)
        if self.others:
            gained[DRIFT] += WARMING_RAD_S**2 * moving_s
        self.covariance = change @ self.covariance @ change.T
        self.covariance[:OWN_STATES, :OWN_STATES] += np.diag(gained)
        self.moved_m, self.turned_rad, self.moving_s, self.resting_s = (0.0, 0.0), 0.0, 0.0, 0.0

    def take_place(self, miss: complex, since: complex, arm: complex, seen_s: float) -> bool:
        """Whether it was believed. The marker was at `arm` from the centre, which has moved by `since`."""
        rows = self._rows(sensitivity(-since, arm, 0.0))
        if not self.places.admits(miss, float(np.vdot(rows @ self.covariance, rows)), 2):
            if not self.places.insists(miss, seen_s):
                return False
            self.doubt([X, Y], abs(miss))
        self.update(rows, pair(miss), [self.places.variance] * 2)
        return True

    def take_heading(self, miss_rad: float, moving_s: float, seen_s: float) -> bool:
        """Whether it was believed. The robot has been moving for `moving_s` since."""
        row = np.array([0.0, 0.0, 1.0, -moving_s, 0.0, 0.0, *[0.0] * len(self.others)])
        if not self.headings.admits(miss_rad, float(row @ self.covariance @ row), 1):
            if not self.headings.insists(cmath.rect(1.0, miss_rad) - 1, seen_s):
                return False
            self.doubt([TURN], abs(miss_rad))
        self.update(row[None], [miss_rad], [self.headings.variance])
        return True

    def rebase(self, shift: complex, heading_rad: float) -> None:
        """The robot now counts from this place and this heading, and dead reckoning has been zeroed too."""
        self.spread()
        back = cmath.rect(1.0, -heading_rad)
        change, self.others = np.eye(OWN_STATES, len(self.covariance)), []
        change[:2, :2] = (back.real, -back.imag), (back.imag, back.real)
        self.covariance = change @ self.covariance @ change.T
        self.position_m, self.turn_rad = pair((complex(*self.position_m) - shift) * back), 0.0

    def widen(self, values: list[float], variances: Floats) -> None:
        """Add constants, which last until `rebase`."""
        self.others = values
        self.covariance = np.pad(self.covariance, (0, len(values)))
        self.covariance[OWN_STATES:, OWN_STATES:] = np.diag(variances)

    def doubt(self, states: list[int], miss: float) -> None:
        """The filter was too sure of itself. The jump goes to these states, and the rest are learnt anew."""
        self.covariance[:OWN_STATES] = self.covariance[:, :OWN_STATES] = 0.0
        self.covariance[:OWN_STATES, :OWN_STATES] = np.diag(AT_FIRST)
        self.covariance[states, states] += (10 * miss) ** 2

    def update(self, rows: Floats, misses: Sequence[float], variances: Sequence[float]) -> None:
        errors = np.zeros(len(self.covariance))
        for row, miss, variance in zip(rows, misses, variances, strict=True):
            shared = self.covariance @ row
            total = row @ shared + variance
            errors += shared * ((miss - row @ errors) / total)
            self.covariance = self.covariance - shared * shared[:, None] / total
        x, y, turn, drift, scale, slip, *others = errors.tolist()
        self.position_m = (self.position_m[0] + x, self.position_m[1] + y)
        self.turn_rad += turn
        self.drift_rad_s += drift
        self.log_scale = clamp(self.log_scale + scale, MOST_LOG_SCALE)
        self.slip_rad += slip
        self.others = [value + error for value, error in zip(self.others, others, strict=True)]

    def _rows(self, by_state: tuple[complex, ...]) -> Floats:
        by_state += (0j,) * len(self.others)
        return np.array([[one.real for one in by_state], [one.imag for one in by_state]])


def sensitivity(travel: complex, arm: complex, drifting_s: float) -> tuple[complex, ...]:
    """How each error moves a point that lies `travel`, and then `arm`, from the centre."""
    return 1, 1j, 1j * (travel + arm), 1j * travel * drifting_s, travel, 1j * travel
