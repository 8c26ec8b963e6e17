"""Builds the mock robot's world and servos as they really are, from the settings and the seed."""

import dataclasses
import math
from random import Random

import numpy as np

from control.body import Body, Floats
from drivers.mock.st3035.bank import ServoBank
from drivers.mock.st3035.figures import Battery, Mounting, Quirks, ServoRatings
from drivers.mock.st3035.wire import ADAPTERS
from drivers.st3035 import registers as reg
from drivers.st3035.registers import RATED_V
from robot.core.model import build_model
from robot.errors import InputError
from robot.settings.sections import Joint, Settings
from robot.settings.sim_section import SimSettings
from tools.sim.planar import PlanarWorld
from tools.sim.world import World

_CHARGED_CELL_V = 4.0


def build_world(settings: Settings, sim: SimSettings) -> World:
    body = _true_body(settings, sim)
    if sim.world == "mujoco":
        from tools.sim.mujoco_world import MujocoWorld  # raises an InputError that names the `sim` extra

        return MujocoWorld(body, sim)
    if sim.channel_width_m is not None:
        raise InputError(
            "The planar world has no walls. Add `--world mujoco`, or leave `sim.channel_width_m` out."
        )
    for key in ("belly", "roll_deg", "scene"):
        if getattr(sim, key) != getattr(SimSettings(), key):
            raise InputError(f"The planar world has no `sim.{key}`. Add `--world mujoco`, or leave it out.")
    return PlanarWorld(body, sim)


def _true_body(settings: Settings, sim: SimSettings) -> Body:
    body = build_model(settings).body

    def true(key: str, believed: Floats) -> Floats:
        value = getattr(sim.body, key)
        if isinstance(value, tuple) and len(value) != len(believed):
            raise InputError(
                f"`sim.body.{key}` lists {len(value)} values, but the body has {len(believed)} links; "
                "give one value, or one for each link."
            )
        return believed if value is None else np.full(len(believed), value, dtype=float)

    return dataclasses.replace(
        body,
        link_lengths_m=true("link_length_m", body.link_lengths_m),
        link_masses_kg=true("link_mass_kg", body.link_masses_kg),
    )


def build_servos(settings: Settings, sim: SimSettings) -> ServoBank:
    random, spread = Random(f"servos {sim.seed}"), sim.servo.spread_percent / 100

    def true(key: str) -> float:
        value = getattr(sim.servo, key)
        return float(getattr(settings.servo, key) if value is None else value) * (
            1 + random.uniform(-spread, spread)
        )

    ratings = [
        ServoRatings(
            lag_s=true("lag_s"),
            play_rad=math.radians(true("play_deg")),
            stiffness_nm_rad=true("stiffness_nm_rad"),
            top_speed_rad_s=math.radians(true("top_speed_deg_s")),
            acceleration_rad_s2=math.radians(true("acceleration_deg_s2")),
            stall_torque_nm=true("stall_torque_nm"),
        )
        for _ in settings.body.joints
    ]
    quirks = Quirks(**{field.name: getattr(sim.servo, field.name) for field in dataclasses.fields(Quirks)})
    bank = ServoBank(_mountings(settings, sim), ratings, quirks, sim.seed)
    if not sim.from_shop:
        for servo, joint in zip(bank.servos, settings.body.joints, strict=True):
            servo.preset(reg.OFFSET, _offset(joint, sim))
            servo.preset(
                reg.BAUD, reg.BAUD_RATES.index(ADAPTERS[sim.adapter].servo_baud or settings.bus.baud)
            )
    cells = settings.safety.battery_cells
    bank.supply_v = (cells * _CHARGED_CELL_V or RATED_V) if sim.battery_v is None else sim.battery_v
    if sim.battery_ah is not None:
        bank.battery = Battery(cells or Battery().cells, sim.battery_ah)
    return bank


def _mountings(settings: Settings, sim: SimSettings) -> list[Mounting]:
    random, joints = Random(f"joints {sim.seed}"), settings.body.joints
    if sim.from_shop:
        reversed_places = random.sample(range(len(joints)), random.randint(1, len(joints) - 1))
        return [
            Mounting(1, -1 if place in reversed_places else 1, random.uniform(0, reg.STEPS_PER_TURN))
            for place in range(len(joints))
        ]
    error = sim.zero_error_deg * reg.STEPS_PER_TURN / 360
    return [
        Mounting(joint.id, joint.sign, joint.zero + _offset(joint, sim) + random.uniform(-error, error))
        for joint in joints
    ]


def _offset(joint: Joint, sim: SimSettings) -> int:
    return sim.servo.factory_offset if joint.offset is None else joint.offset
