"""How the steering reaches the joints: all at once, or handed down the body as it travels.

Bending all at once drags the body's ends sideways. That is quickest, but a long, heavy body lacks the torque.
Handed down with the wave, each link follows in the track of the one ahead, and nothing is dragged. Even a body
that is dragged keeps to its track as far as the joints' play and give allow, and so answers late.
"""

import math

import msgspec

from control.body import GRAVITY_M_S2, Model
from control.scalars import approach, clamp, ramp, smoothed
from control.senses import Senses

USUAL_GRIP = 0.6  # across a link
HANDED_FROM, HANDED_WHOLLY = 0.9, 1.8  # torque to drag the body, as a share of the rated one
MOST_STRAIN = 2.0  # of the rated torque: under this load all is handed down
# Of that: under less, nothing is. A light body meets such loads only for a moment.
LIGHT_EASY_SHARE, HEAVY_EASY_SHARE = 0.75, 0.45
STRAIN_FILTER_RAD_S = 10.0
STRAIN_MEMORY_RAD = 200.0  # of phase
GIVE_RAD = math.radians(2)  # with `HELD_JOINTS`, and twice that with twice as many
LOOSE_JOINTS, HELD_JOINTS = 5, 11  # each further link is one more that holds the others to the track
# Of the turn that a body would make with no slip. One that slips is not held to its track.
SLIPPING, GRIPPING = 0.55, 0.9
CAUTION = 1.1  # on a body that answers late, an overshoot takes longer to mend than falling short


def likely_share(model: Model) -> float:
    """What `Curl.share` should come to in a turn, on a usual floor."""
    if model.ground.friction == "viscous":
        return 0.0  # a slow drag takes little force
    body = model.body
    weight_n, length_m = GRAVITY_M_S2 * body.link_masses_kg.sum(), body.link_lengths_m.sum()
    # The ends slide one way and the middle half the other, so the middle joint bears this.
    strain = float(USUAL_GRIP * weight_n * length_m / 16 / body.servo.rated_torque_nm)
    return ramp(strain, HANDED_FROM, HANDED_WHOLLY)


class Curl(msgspec.Struct):
    """The steering on its way down the body. The lists have an entry for each yaw joint but the head's."""

    offsets_rad: list[float]  # how much of it has reached the joint's goal
    track_rad: list[float]  # and how much of that the joint should have taken up
    share: float = 0.0  # the time that it takes from joint to joint, as a share of the wave's
    strain_nm: float = 0.0  # on the busiest joint


class Handover:
    def __init__(self, model: Model, lag_rad: float) -> None:
        self._joints: list[int] = model.body.yaw_joints[1:].tolist()
        self._servo, self._lag_rad = model.body.servo, lag_rad
        self._dry = model.ground.friction != "viscous"
        count = len(self._joints)
        holding = ramp(count, LOOSE_JOINTS, HELD_JOINTS) + ramp(count, HELD_JOINTS, 2 * HELD_JOINTS)
        self._give_rad = self._dry * GIVE_RAD * holding
        self._most_nm = min(MOST_STRAIN * self._servo.rated_torque_nm, self._servo.usable_torque_nm)
        easy_share = LIGHT_EASY_SHARE + likely_share(model) * (HEAVY_EASY_SHARE - LIGHT_EASY_SHARE)
        self._easy_nm = easy_share * self._most_nm

    def start(self, steer_rad: float) -> Curl:
        return Curl([steer_rad] * len(self._joints), [steer_rad] * len(self._joints))

    def step(self, curl: Curl, steer_rad: float, cycled_rad: float) -> None:
        """Move each joint's goal towards the one which travels ahead of it, by the phase that has gone by."""
        offsets = curl.offsets_rad
        if not curl.share:
            curl.offsets_rad = [steer_rad] * len(offsets)
            return
        kept = math.exp(-abs(cycled_rad) / self._lag_rad / curl.share)
        first, *others = _in_order_of_travel(len(offsets), cycled_rad)
        goal = offsets[first] = steer_rad
        for joint in others:
            goal = offsets[joint] = goal + kept * (offsets[joint] - goal)

    def follow(self, curl: Curl, senses: Senses, pace_rad_s: float, step_s: float) -> None:
        """A chore: how the joints bear the steering, and how much of it they have taken up."""
        offsets, track, cycled_rad = curl.offsets_rad, curl.track_rad, pace_rad_s * step_s
        curl.share = self._share(curl, senses, cycled_rad, step_s) if self._dry else 0.0
        tracked = math.exp(-abs(cycled_rad) / self._lag_rad)
        first, *others = _in_order_of_travel(len(offsets), cycled_rad)
        ahead = track[first] = offsets[first]
        for joint in others:
            behind = ahead + tracked * (track[joint] - ahead)
            ahead = track[joint] = approach(offsets[joint], behind, self._give_rad)

    def owed_rad(self, curl: Curl, straight_rad: float, sense: float, on_arc: float) -> float:
        """The turn that the body would still make if the steering went straight now. `on_arc` is as in `Stride`."""
        grip = on_arc * self._lag_rad  # with no slip it is 1, and each link comes to point as the first does
        held = (1 - curl.share) * ramp(grip, SLIPPING, GRIPPING)
        if not curl.share and not held * self._give_rad:
            return 0.0
        count, owed_rad = len(curl.offsets_rad), 0.0
        for place, joint in enumerate(_in_order_of_travel(count, sense)[1:], 1):
            handed_rad = curl.offsets_rad[joint] - straight_rad
            held_rad = clamp(curl.track_rad[joint] - straight_rad, self._give_rad)
            owed_rad += (curl.share * handed_rad + held * held_rad) * (count - place)
        return CAUTION * math.copysign(grip, sense) * owed_rad / count

    def _share(self, curl: Curl, senses: Senses, cycled_rad: float, step_s: float) -> float:
        """It rises as soon as a joint strains. Part of each duty only keeps up the joint's speed."""
        loads, rates = senses.loads.tolist(), senses.rates_rad_s.tolist()
        unloaded = self._servo.unloaded_rad_s
        duty = max(abs(loads[joint]) - abs(rates[joint]) / unloaded for joint in self._joints)
        torque_nm = duty * self._servo.stall_torque_nm
        curl.strain_nm = smoothed(curl.strain_nm, torque_nm, STRAIN_FILTER_RAD_S, step_s)
        remembered = curl.share * math.exp(-abs(cycled_rad) / STRAIN_MEMORY_RAD)
        return max(remembered, ramp(curl.strain_nm, self._easy_nm, self._most_nm))


def _in_order_of_travel(count: int, sense: float) -> range:
    return range(count) if sense >= 0 else range(count - 1, -1, -1)
