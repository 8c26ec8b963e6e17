"""The serpentine gait's wave and gains, worked out for a body."""

import math

import msgspec

from control.body import GRAVITY_M_S2, Body, Model
from control.crawl import LINK_SWING_DEG, USUAL_LAG_DEG, SerpentineSettings
from control.model.chain import Chain
from control.model.stride import Stride
from control.steering.handover import likely_share

MOST_LAG_DEG, MOST_SWING_DEG = 72.0, 45.0
# A turn takes up to a cycle for each wave to reach the tail, and all of that where the steering is handed down.
MOST_WAVES, HANDED_WAVES = 1.7, 1.4
WAVE_TORQUE = 0.038  # on a floor that drags, for each N/m of weight and m² of wavelength
CLOSING = 1.1  # the share of a heading error that is steered out in a radian of phase
LAG_SHARE = 0.3  # of the offset's bandwidth: the most that a quick wave may ask for
LEAST_TURNING, MOST_STEER_GAIN = 0.05, 3.0
SPEED_GAIN, SPEED_INTEGRAL_RAD_S = 0.5, 0.7  # round the loop, for a body that travels as the model says


def suited_wave_settings(settings: SerpentineSettings, model: Model) -> dict[str, float]:
    """The wave's shape, by the keys that would state it."""
    amplitude_rad, lag_rad = suited_wave_rad(settings, model)
    return {"amplitude_deg": math.degrees(amplitude_rad), "phase_lag_deg": math.degrees(lag_rad)}


def suited_wave_rad(settings: SerpentineSettings, model: Model) -> tuple[float, float]:
    """α and δ. On a dry floor a body shorter than one wave stalls, and a wave that is too long takes torque."""
    chain = Chain.of(model.body)
    if model.ground.friction == "viscous":
        return settings.wave_shape_rad(chain.segment_count)
    segments = chain.segment_count
    waves = min(USUAL_LAG_DEG / 360 * segments, MOST_WAVES)
    waves -= min(2 * likely_share(model), 1.0) * max(waves - HANDED_WAVES, 0.0)
    waves = max(waves, _fewest_waves(model.body))
    lag_deg = settings.phase_lag_deg or min(max(360 / (segments - 1), 360 * waves / segments), MOST_LAG_DEG)
    # The steady head is dragged sideways, so a heavier one needs more thrust.
    head_share = float(chain.masses_kg @ chain.membership[:, 0]) / chain.mass_kg
    swing_deg = max(LINK_SWING_DEG, 25 + 100 * head_share, LINK_SWING_DEG * USUAL_LAG_DEG / lag_deg)
    amplitude_deg = 2 * min(swing_deg, MOST_SWING_DEG) * math.sin(math.radians(lag_deg) / 2)
    return math.radians(settings.amplitude_deg or amplitude_deg), math.radians(lag_deg)


def wave_too_long(model: Model) -> bool:
    """Whether even the shortest wave that its joints can make may take more than the rated torque."""
    most_waves = MOST_LAG_DEG / 360 * (len(model.body.yaw_joints) + 1)
    return model.ground.friction != "viscous" and _fewest_waves(model.body) > most_waves


def _fewest_waves(body: Body) -> float:
    length_m = float(body.link_lengths_m.sum())
    weight_n_m = GRAVITY_M_S2 * float(body.link_masses_kg.sum()) / length_m
    return length_m / math.sqrt(body.servo.rated_torque_nm / (WAVE_TORQUE * weight_n_m))


def unhurried_pace_rad_s(settings: SerpentineSettings) -> float:
    """The greatest λ̇ at which the steering keeps up with the wave."""
    return LAG_SHARE * settings.steer_filter_rad_s / CLOSING


def steer_gain(turning: float, following: float, haste: float = 1.0) -> float:
    """The gain at which an error dies away at a fixed rate in phase. `haste` is λ̇ over the unhurried pace."""
    closing = CLOSING / max(haste, 1.0)
    left_to_do = max(closing - following, closing / 2)  # the head, aimed at the goal, does the rest
    return min(left_to_do / max(turning, LEAST_TURNING), MOST_STEER_GAIN)


def with_suited_gains(settings: SerpentineSettings, stride: Stride) -> SerpentineSettings:
    """With a number for each gain that was left out. A body with a longer stride gets lower gains on speed."""
    near = steer_gain(stride.turning, stride.following)
    suited = {
        "steer_gain": near,
        "steer_far_gain": near if settings.steer_gain is None else settings.steer_gain,
        "kl1": SPEED_GAIN / stride.travel_m_rad,
        "ki": SPEED_INTEGRAL_RAD_S / stride.travel_m_rad,
    }
    left_out = {name: round(gain, 3) for name, gain in suited.items() if getattr(settings, name) is None}
    return msgspec.structs.replace(settings, **left_out)
