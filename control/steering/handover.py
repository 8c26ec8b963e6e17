"""How the steering reaches the joints: all at once, or handed down the body as it travels.

Bending all at once drags the body's ends sideways. That is quickest, but a long, heavy body lacks the torque.
Handed down with the wave, each link follows in the track of the one ahead, and nothing is dragged.
"""

import math

from control.body import GRAVITY_M_S2, Model

USUAL_GRIP = 0.6  # across a link
HANDED_FROM, HANDED_WHOLLY = 0.9, 1.8  # torque to drag the body, as a share of the rated one
HURRY = 0.8  # the goals are handed down in this share of the time, and the servos' give adds the rest


def handed_share(model: Model) -> float:
    """The time that the steering takes from joint to joint, as a share of the wave's."""
    if model.ground.friction == "viscous":
        return 0.0  # a slow drag takes little force
    body = model.body
    weight_n, length_m = GRAVITY_M_S2 * body.link_masses_kg.sum(), body.link_lengths_m.sum()
    # The ends slide one way and the middle half the other, so the middle joint bears this.
    strain = float(USUAL_GRIP * weight_n * length_m / 16 / body.servo.rated_torque_nm)
    return min(max((strain - HANDED_FROM) / (HANDED_WHOLLY - HANDED_FROM), 0.0), 1.0)


def hand_down(offsets_rad: list[float], steer_rad: float, cycled_rad: float, delay_rad: float) -> None:
    """Move each offset towards that of the joint which travels ahead of it, by the phase that has gone by."""
    kept = math.exp(-abs(cycled_rad) / (HURRY * delay_rad)) if delay_rad else 0.0
    first, *others = _in_order_of_travel(len(offsets_rad), cycled_rad)
    ahead = offsets_rad[first] = steer_rad
    for joint in others:
        ahead = offsets_rad[joint] = ahead + kept * (offsets_rad[joint] - ahead)


def owed(offsets_rad: list[float], straight_rad: float, sense: float, delay_rad: float) -> float:
    """The steering that is still on its way: the mean offset, times the signed phase for which it will yet act."""
    count = len(offsets_rad)
    joints = enumerate(_in_order_of_travel(count, sense))
    acting = sum((offsets_rad[joint] - straight_rad) * (count - place) for place, joint in joints if place)
    return math.copysign(delay_rad, sense) * acting / count


def _in_order_of_travel(count: int, sense: float) -> range:
    return range(count) if sense >= 0 else range(count - 1, -1, -1)
