"""A seeded generator of robots. The settings say what a builder would measure, and `sim` how it really is."""

import math
from random import Random
from typing import Any

from robot.core.model import build_model
from robot.settings.calibration import Calibration
from robot.settings.configuration import PROFILES, Configuration, read_layers
from robot.settings.paths import find_paths
from robot.settings.sections import MOST_JOINTS, PathSettings, Settings
from robot.settings.sim_section import SimSettings

LONGEST_M = 2.5
SHORTEST_LINK_M, LONGEST_LINK_M = 0.06, 0.16
FEWEST_YAW_JOINTS = 4
MOST_JOINTS_AT_FULL_RATE = 12  # a longer bus needs more than a hundredth of a second
LAYOUTS = (("yaw",), ("yaw", "pitch"), ("pitch", "yaw"))
# The most that each datasheet allows: gyro scale and cross-axis in percent, °/s of bias a kelvin, and mg.
IMU_ERRORS = {"bno055": (3, 3, 0.015, 80), "mpu6050": (3, 2, 0.16, 80), "icm20948": (1.5, 2, 0.05, 50)}


def fleet_robot(seed: int) -> dict[str, Any]:
    """Settings by dotted key. Changing the order of the draws would change every robot."""
    draws = Random(f"fleet {seed}")
    return (
        {"sim.world": "mujoco", "sim.seed": seed}
        | _body(draws)
        | _ground(draws, "wheels" if draws.random() < 0.5 else "flat")
        | _servos(draws)
        | _imu(draws)
    )


def fleet_configuration(seed: int) -> Configuration:
    return _bare().changed(fleet_robot(seed), f"the fleet's robot {seed}")


def with_fleet_errors(profile: str, belly: str, seed: int) -> Configuration:
    """A shipped body, built as carelessly as the fleet's. Only wheels grip sideways."""
    draws = Random(f"errors {seed}")
    (shipped,) = read_layers(PROFILES / f"{profile}.yaml")
    configuration = _bare().changed(shipped.values, shipped.source)
    errors = _mismeasured(draws, configuration)
    ground = _ground(draws, belly)
    if belly != "wheels":
        ground["sim.along"] = ground["sim.across"]
    errors |= {"sim.world": "mujoco", "sim.seed": seed} | ground | _servos(draws) | _imu(draws)
    return configuration.changed(errors, f"the errors of seed {seed}")


def errors_of_own_robot(configuration: Configuration, seed: int) -> dict[str, Any]:
    """The fleet's errors for the user's body, belly and IMU, less those that the `sim` section states."""
    draws, belly = Random(f"own {seed}"), configuration.sim.belly
    errors = _mismeasured(draws, configuration)
    errors |= _ground(draws, belly) | _servos(draws) | _imu_errors(draws, configuration.settings.imu.model)
    if belly == "round":
        errors["sim.along"] = errors["sim.across"]
    stated = {"sim.belly", *(key for layer in configuration.layers for key in layer.values)}
    if stated & (ground := {"sim.along", "sim.across"}):
        stated |= ground  # their ratio is what counts
    return {key: value for key, value in errors.items() if key not in stated}


def _bare() -> Configuration:
    """Nothing of this computer's own robot, such as its calibration or tuning, is part of it."""
    paths = find_paths(PathSettings())
    return Configuration(Settings(), SimSettings(), paths, Calibration(), None, {}, {}, ())


def _body(draws: Random) -> dict[str, Any]:
    layout = draws.choice(LAYOUTS)
    while True:
        axes = [layout[index % len(layout)] for index in range(draws.randint(FEWEST_YAW_JOINTS, MOST_JOINTS))]
        lengths_m = [draws.uniform(SHORTEST_LINK_M, LONGEST_LINK_M)] * (len(axes) + 1)
        masses_kg = [draws.uniform(0.08, 0.14) + draws.uniform(0.3, 0.9) * lengths_m[0]] * len(lengths_m)
        for end in (0, -1):
            lengths_m[end] = min(lengths_m[end] * draws.uniform(1, 1.7), LONGEST_LINK_M)
            masses_kg[end] *= draws.uniform(1, 3)
        if axes.count("yaw") >= FEWEST_YAW_JOINTS and sum(lengths_m) <= LONGEST_M:
            break
    limit_deg = round(draws.uniform(60, 100))
    shared = _shared_errors(draws)
    return {
        "body.joints": [{"id": id, "axis": axis, "limit_deg": limit_deg} for id, axis in enumerate(axes, 1)],
        "body.link_length_m": [round(length, 3) for length in lengths_m],
        "body.link_mass_kg": [round(mass, 2) for mass in masses_kg],
        "body.link_width_m": round(draws.uniform(0.05, 0.07), 3),
        **_true_body(draws, lengths_m, masses_kg, *shared),
        "loop.rate_hz": 100 if len(axes) <= MOST_JOINTS_AT_FULL_RATE else 50,
    }


def _mismeasured(draws: Random, configuration: Configuration) -> dict[str, Any]:
    """How the body that these settings describe really is."""
    body = build_model(configuration.settings).body
    lengths_m, masses_kg = body.link_lengths_m.tolist(), body.link_masses_kg.tolist()
    return _true_body(draws, lengths_m, masses_kg, *_shared_errors(draws))


def _shared_errors(draws: Random) -> tuple[float, float]:
    """The ruler's and the scales', which are the same for every link."""
    return draws.uniform(0.99, 1.01), draws.uniform(0.9, 1.1)


def _true_body(
    draws: Random, lengths_m: list[float], masses_kg: list[float], ruler: float, scales: float
) -> dict[str, Any]:
    return {
        "sim.body.link_length_m": [round(each * ruler * draws.uniform(0.98, 1.02), 4) for each in lengths_m],
        "sim.body.link_mass_kg": [round(each * scales * draws.uniform(0.85, 1.15), 3) for each in masses_kg],
    }


def _ground(draws: Random, belly: str) -> dict[str, Any]:
    if belly == "wheels":
        across, ratio = draws.uniform(0.4, 0.9), _by_ratio(draws, 5, 50)
    else:
        across, ratio = draws.uniform(0.3, 0.8), _by_ratio(draws, 3, 10)
    return {"sim.belly": belly, "sim.along": round(across / ratio, 4), "sim.across": round(across, 3)}


def _servos(draws: Random) -> dict[str, Any]:
    """The builder has not measured them, so the firmware believes the defaults."""
    ranges = {
        "play_deg": (0.4, 2.27),  # with the spread, up to 2.5°
        "lag_s": (0.03, 0.06),
        "top_speed_deg_s": (230, 290),
        "stiffness_nm_rad": (13, 23),
        "stall_torque_nm": (2.9, 3.6),
    }
    return {f"sim.servo.{key}": round(draws.uniform(*span), 3) for key, span in ranges.items()} | {
        "sim.servo.spread_percent": 10,
        "sim.adapter": draws.choice(("waveshare", "urt1")),
    }


def _imu(draws: Random) -> dict[str, Any]:
    model = draws.choice(list(IMU_ERRORS))
    return _imu_errors(draws, model) | {"imu.model": model}


def _imu_errors(draws: Random, model: str) -> dict[str, Any]:
    keys = "scale_percent", "cross_axis_percent", "bias_deg_s_per_c", "offset_mg"
    errors = {f"sim.imu.{key}": most for key, most in zip(keys, IMU_ERRORS[model], strict=True)}
    return errors | {"sim.imu.warm_up_c": round(draws.uniform(3, 12), 1)}


def _by_ratio(draws: Random, lowest: float, highest: float) -> float:
    return math.exp(draws.uniform(math.log(lowest), math.log(highest)))
