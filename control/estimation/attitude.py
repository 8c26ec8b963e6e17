"""The head's attitude from a gyro and an accelerometer. All its state is one struct, to save and restore.

The gyro, less its bias, is integrated by the trapezoid rule over the samples' own times. Twice a second the
result is tipped towards the mean specific force, about a level axis, so that tilt never leaks into yaw.
Plain floats throughout: at this size they are several times faster than numpy.
"""

import math

import msgspec

from control.body import Vector
from control.estimation.rest import WINDOW_S, RestWatch, Spread, could_be_bias
from control.estimation.warm_up import ZERO

Quaternion = tuple[float, float, float, float]  # w, x, y, z

LONGEST_GAP_S = 0.5  # what the head did during a longer one is unknown, and taken as nothing

_SPIKE_RAD_S = math.radians(1.5)
_TILT_SHARE_MOVING, _TILT_SHARE_AT_REST = 0.1, 0.5  # of the error, each window
_UPRIGHT = math.cos(math.radians(80)) ** 2  # a nose steeper than this has no bearing to speak of


class Attitude(msgspec.Struct):
    """Feed it with `update`; read the first four fields and the properties.

    Yaw is the bearing of the head's x axis, so rolling leaves it alone. It starts at 0 and runs on past a
    full turn.
    """

    time_s: float | None = None  # of the newest sample
    quaternion: Quaternion = (1.0, 0.0, 0.0, 0.0)  # head to world
    yaw_rad: float = 0.0
    yaw_rate_rad_s: float = 0.0

    watch: RestWatch = msgspec.field(default_factory=RestWatch)
    at_rest: bool = False
    # The newest three gyro samples and two accelerations, newest first, and the steps between them.
    rates: tuple[Vector, Vector, Vector] = (ZERO, ZERO, ZERO)
    forces: tuple[Vector, Vector] = (ZERO, ZERO)
    steps_s: tuple[float, float] = (1.0, 1.0)
    window_start_s: float = 0.0
    window_yaw_rad: float = 0.0
    window_still: bool = True
    window_gyro: Spread = msgspec.field(default_factory=Spread)
    window_acceleration: Spread = msgspec.field(default_factory=Spread)
    window_world_force: Vector = ZERO
    stretch_yaw_rad: float = 0.0

    @property
    def up(self) -> Vector:
        """The unit vector against gravity, in the head's frame."""
        w, x, y, z = self.quaternion
        return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)

    @property
    def bias_rad_s(self) -> Vector:
        """The gyro's, at the chip's present temperature."""
        (x, y, z), (warm_x, warm_y, warm_z) = self.watch.bias_rad_s, self.watch.warming_rad_s
        return x + warm_x, y + warm_y, z + warm_z

    @property
    def rest_s(self) -> float:
        """Seconds of rest behind the bias. It grows by half a second at a time."""
        return self.watch.rest_s

    def forget_bias(self) -> None:
        """Measure the bias anew from now on. The old one serves until the first rest."""
        self.watch.forget()
        self.at_rest = False
        self._open_window(self.time_s or 0.0)

    def update(
        self, time_s: float, gyro_rad_s: Vector, acceleration_m_s2: Vector, joints_still: bool
    ) -> None:
        """Take in one sample in the head's frame. One no newer than the last is ignored."""
        if self.time_s is None or time_s - self.time_s > LONGEST_GAP_S:
            self._begin(time_s, gyro_rad_s, acceleration_m_s2, joints_still)
            return
        step_s = time_s - self.time_s
        if step_s <= 0:
            return
        self.time_s = time_s
        (x1, y1, z1), (x2, y2, z2), (x3, y3, z3) = self.rates
        x0, y0, z0 = gyro_rad_s
        last_s, before_s = self.steps_s

        # A spike shows only once the next sample is in. Waiting for that would add lag, so the last sample
        # was integrated as it came, and what it added wrongly is taken back now.
        share, reach = last_s / (last_s + step_s), (last_s + step_s) / before_s
        spike_x = _spike(x0, x1, x2, x3, share, reach)
        spike_y = _spike(y0, y1, y2, y3, share, reach)
        spike_z = _spike(z0, z1, z2, z3, share, reach)
        x1, y1, z1 = x1 - spike_x, y1 - spike_y, z1 - spike_z
        self.rates = gyro_rad_s, (x1, y1, z1), (x2, y2, z2)
        self.steps_s = step_s, last_s

        bias_x, bias_y, bias_z = self.bias_rad_s
        self._turn(
            ((x0 + x1) / 2 - bias_x) * step_s - spike_x * last_s / 2,
            ((y0 + y1) / 2 - bias_y) * step_s - spike_y * last_s / 2,
            ((z0 + z1) / 2 - bias_z) * step_s - spike_z * last_s / 2,
        )
        self._follow_yaw(x0 - bias_x, y0 - bias_y, z0 - bias_z, step_s)

        east, north, up = rotate(self.quaternion, acceleration_m_s2)
        sum_east, sum_north, sum_up = self.window_world_force
        self.window_world_force = sum_east + east, sum_north + north, sum_up + up
        if not joints_still:
            self.window_still = self.at_rest = False
        elif self.window_still:
            (a1, b1, c1), (a2, b2, c2) = self.forces
            a0, b0, c0 = acceleration_m_s2
            self.window_gyro.add(x1, y1, z1)
            self.window_acceleration.add(_median(a0, a1, a2), _median(b0, b1, b2), _median(c0, c1, c2))
        self.forces = acceleration_m_s2, self.forces[0]
        if time_s - self.window_start_s >= WINDOW_S:
            self._close_window(time_s)

    def _begin(self, time_s: float, gyro: Vector, force: Vector, joints_still: bool) -> None:
        if self.time_s is None and joints_still and self.watch.bias_rad_s == ZERO and could_be_bias(gyro):
            self.watch.bias_rad_s = gyro  # a first guess, so that yaw stands still from the start
        self.time_s = time_s
        self.rates, self.forces, self.steps_s = (gyro, gyro, gyro), (force, force), (1.0, 1.0)
        self.yaw_rate_rad_s = self.watch.stretch_s = 0.0
        self.at_rest = False
        self._tip_towards(rotate(self.quaternion, force), 1.0)
        self._turn_yaw_to(self.yaw_rad)
        self._open_window(time_s)

    def _turn(self, about_x: float, about_y: float, about_z: float) -> None:
        angle = math.hypot(about_x, about_y, about_z)
        if angle:
            scale = math.sin(angle / 2) / angle
            turn = math.cos(angle / 2), about_x * scale, about_y * scale, about_z * scale
            self.quaternion = multiply(self.quaternion, turn)

    def _follow_yaw(self, rate_x: float, rate_y: float, rate_z: float, step_s: float) -> None:
        up_x, up_y, up_z = self.up
        level = up_y * up_y + up_z * up_z
        if level > _UPRIGHT:
            self.yaw_rate_rad_s = (rate_y * up_y + rate_z * up_z) / level
            self.yaw_rad += math.remainder(_bearing(self.quaternion) - self.yaw_rad, math.tau)
        else:
            self.yaw_rate_rad_s = rate_x * up_x + rate_y * up_y + rate_z * up_z
            self.yaw_rad += self.yaw_rate_rad_s * step_s

    def _open_window(self, time_s: float) -> None:
        self.window_start_s, self.window_yaw_rad, self.window_still = time_s, self.yaw_rad, True
        self.window_gyro, self.window_acceleration, self.window_world_force = Spread(), Spread(), ZERO

    def _close_window(self, time_s: float) -> None:
        if not self.watch.stretch_s:
            self.stretch_yaw_rad = self.window_yaw_rad
        seconds = time_s - self.window_start_s
        verdict = self.watch.judge(
            self.window_gyro, self.window_acceleration, time_s, seconds, self.window_still
        )
        self.at_rest = verdict in ("creep", "rest", "new bias")
        # At rest, whatever yaw has gathered was the gyro's error.
        if verdict == "new bias":
            self._tip_towards(rotate(self.quaternion, self.window_acceleration.mean), 1.0)
            self._turn_yaw_to(self.stretch_yaw_rad)
        elif verdict == "rest":
            self._tip_towards(self.window_world_force, _TILT_SHARE_AT_REST)
            self._turn_yaw_to(self.window_yaw_rad)
        else:
            self._tip_towards(self.window_world_force, _TILT_SHARE_MOVING)
        self._open_window(time_s)

    def _tip_towards(self, world_force: Vector, share: float) -> None:
        east, north, up = world_force
        sideways = math.hypot(east, north)
        half = share * math.atan2(sideways, up) / 2
        axis_x, axis_y = (north / sideways, -east / sideways) if sideways else (1.0, 0.0)
        tip = math.cos(half), axis_x * math.sin(half), axis_y * math.sin(half), 0.0
        w, x, y, z = multiply(tip, self.quaternion)
        norm = math.hypot(w, x, y, z)
        self.quaternion = w / norm, x / norm, y / norm, z / norm

    def _turn_yaw_to(self, yaw_rad: float) -> None:
        has_bearing = 1 - self.up[0] ** 2 > _UPRIGHT
        now_rad = _bearing(self.quaternion) if has_bearing else self.yaw_rad
        self.quaternion = turned_about_up(self.quaternion, math.remainder(yaw_rad - now_rad, math.tau))
        self.yaw_rad = yaw_rad


def multiply(first: Quaternion, second: Quaternion) -> Quaternion:
    """The Hamilton product: `second` is a turn in the frame that `first` leads to."""
    a, b, c, d = first
    w, x, y, z = second
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


def turned_about_up(quaternion: Quaternion, angle_rad: float) -> Quaternion:
    (w, x, y, z), cosine, sine = quaternion, math.cos(angle_rad / 2), math.sin(angle_rad / 2)
    return cosine * w - sine * z, cosine * x - sine * y, cosine * y + sine * x, cosine * z + sine * w


def rotate(quaternion: Quaternion, vector: Vector) -> Vector:
    """A vector of the head's frame, in the world's."""
    w, x, y, z = quaternion
    a, b, c = vector
    p, q, r = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * p + y * r - z * q, b + w * q + z * p - x * r, c + w * r + x * q - y * p


def _bearing(quaternion: Quaternion) -> float:
    w, x, y, z = quaternion
    return math.atan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z))


def _spike(after: float, sample: float, before: float, earlier: float, share: float, reach: float) -> float:
    """How far `sample` sticks out, if its neighbours lie on one line and it does not; otherwise 0."""
    excess = sample - before - (after - before) * share
    if -_SPIKE_RAD_S < excess < _SPIKE_RAD_S:
        return 0.0
    bend = after - before - (before - earlier) * reach
    return excess if abs(bend) < abs(excess) / 4 else 0.0


def _median(a: float, b: float, c: float) -> float:
    if a > b:
        a, b = b, a
    return a if c < a else b if c > b else c
