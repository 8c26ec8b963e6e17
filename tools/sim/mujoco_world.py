"""Contact physics in three dimensions: open ground, slopes, channels and scenes."""

import math

import numpy as np

from control.body import GRAVITY_M_S2, Body, Floats, Vector
from drivers.mock.mechanics import Motors
from drivers.mock.st3035.figures import ServoRatings
from robot.errors import InputError, RunError
from robot.settings.sim_section import SimSettings
from tools.common.extras import missing_extra
from tools.sim.floors import Floors
from tools.sim.hands import from_angles
from tools.sim.mujoco_scene import STEP_S, WALLS, WHEEL_RADIUS, bearers, height_m, scene_xml
from tools.sim.scenery.loading import scene_solids
from tools.sim.scenery.solids import Solid
from tools.sim.world import Truth

try:
    import mujoco
except ImportError as error:
    raise missing_extra("The MuJoCo world", "sim", error) from None

LOOK_EVERY_STEPS = 40
# The owner tilts a channel once the robot has pressed on each wall with this share of its weight for a while.
BRACED_WEIGHTS, BRACED_S = 0.1, 2.0
TILT_RATE_RAD_S = math.radians(6)  # on average; it starts and ends gently
SETTLE_STEPS, FALL_STEPS = 80, 600
MOST_LIFT_WIDTHS, LIFT_STEP_M = 1.2, 0.001
GEARS_NM = ServoRatings().friction_nm
HAND_NM = 100.0  # friction that keeps the joints still while the robot is laid down


class MujocoWorld:
    """A `World` in MuJoCo. Positions are in the ground's frame, which tilts with the slope."""

    step_s = STEP_S

    def __init__(self, body: Body, sim: SimSettings) -> None:
        self.body = body
        self.sim = sim
        self.solids = scene_solids(sim, body)
        self._model = mujoco.MjModel.from_xml_string(scene_xml(body, sim, self.solids))
        self._data = mujoco.MjData(self._model)
        # Views of MuJoCo's own arrays. The head's free joint comes first, and any wheels last.
        joints = slice(6, 6 + body.joint_count)
        self.angles_rad: Floats = self._data.qpos[1:][joints]
        self.rates_rad_s: Floats = self._data.qvel[joints]
        self._drive_nm: Floats = self._data.qfrc_applied[joints]
        self._damping: Floats = self._model.dof_damping[joints]
        self._friction: Floats = self._model.dof_frictionloss[joints]
        self._inertia: Floats = self._model.dof_armature[joints]
        self._centres_m: Floats = self._data.xpos[1 : body.joint_count + 2]
        self._attitudes: Floats = self._data.xmat[1 : body.joint_count + 2]
        self._head_attitude: Floats = self._attitudes[0].reshape(3, 3)
        self._head_turning_rad_s: Floats = self._data.qvel[3:6]
        self._head_acceleration_m_s2: Floats = self._data.qacc[:3]
        self._gravity: Floats = self._model.opt.gravity
        self._mass_shares = body.link_masses_kg / body.link_masses_kg.sum()
        self._walls = [self._model.geom(name).id for name in WALLS] if sim.channel_width_m else []
        self._floors = Floors(sim)
        parts = [bearers(link, sim) for link in range(body.joint_count + 1)]
        self._contacts = np.array([[self._model.pair(part).id for part in each] for each in parts])
        wheels = parts if sim.belly == "wheels" else []
        self._axles = np.array([[self._model.joint(part).dofadr[0] for part in each] for each in wheels])

        self.slope_rad = 0.0  # at present
        self._slope_rate_rad_s = 0.0
        self._tilt_due = bool(self._walls and sim.slope_deg)
        self._tilting_s: float | None = None
        self._braced_s = 0.0
        self._steps = 0
        self._heading_rad = self._head_yaw_rad = 0.0
        self.place(np.zeros(body.joint_count), math.radians(sim.roll_deg), must_fit=True)
        if not self._walls:
            self._set_slope(math.radians(sim.slope_deg))
            mujoco.mj_forward(self._model, self._data)

    def advance(self, motors: Motors) -> None:
        self._drive_nm[:] = motors.drive_nm(self.angles_rad)
        self._damping[:] = motors.damping_nm_s
        self._friction[:] = motors.friction_nm
        self._inertia[:] = motors.inertia_kg_m2
        if self._tilting_s is not None:
            self._tilt(self._tilting_s + STEP_S)
        mujoco.mj_step1(self._model, self._data)
        self._cancel_lift()
        mujoco.mj_step2(self._model, self._data)
        self._steps += 1
        if self._steps % LOOK_EVERY_STEPS == 0:
            self._look()

    def head_motion(self) -> tuple[Vector, Vector]:
        attitude, turning = self._head_attitude, self._head_turning_rad_s
        if self._slope_rate_rad_s:  # the ground's frame turns about -y, and a gyro feels that too
            turning = turning - self._slope_rate_rad_s * attitude[1]
        force = (self._head_acceleration_m_s2 - self._gravity).dot(attitude)
        return tuple(turning.tolist()), tuple(force.tolist())

    def place(self, angles_rad: Floats, roll_rad: float = 0.0, *, must_fit: bool = False) -> None:
        """Lay the robot down in this shape, keeping its centre and its mean direction."""
        model, data = self._model, self._data
        centre = self._mass_shares @ self.link_poses()[0]
        self.angles_rad[:] = angles_rad
        data.qpos[3:7] = (1, 0, 0, 0)
        self._head_yaw_rad = self._heading_rad - self._directions()[0]
        data.qpos[3:7] = from_angles((roll_rad, 0.0, self._head_yaw_rad))
        centres, attitudes = self.link_poses()
        lowest = np.min(centres[:, 2] - np.abs(attitudes[:, 2, 0]) * self.body.link_lengths_m / 2)
        data.qpos[:2] += (centre - self._mass_shares @ centres)[:2]
        data.qpos[2] += (
            height_m(self.body, self.sim) * (abs(math.cos(roll_rad)) + abs(math.sin(roll_rad))) - lowest
        )
        if (solid := self._lift_clear()) and must_fit:
            raise InputError(
                f"{solid.name} is in the robot's way as it starts. It lies along x with its centre of mass at "
                f"[0, 0], and is {self.body.link_lengths_m.sum():.2f} m long and {self.body.link_width_m:g} m wide."
            )
        self._feel_floor()
        data.qvel[:] = self._drive_nm[:] = 0
        self._friction[:] = HAND_NM
        slope = self.slope_rad
        self._set_slope(0.0)
        mujoco.mj_step(model, data, FALL_STEPS if roll_rad or self.solids else SETTLE_STEPS)
        self._set_slope(slope)
        data.qvel[:] = 0
        self.angles_rad[:] = angles_rad
        mujoco.mj_forward(model, data)

    def truth(self) -> Truth:
        self._follow_turns()
        x, y, _ = (self._mass_shares @ self._centres_m).tolist()
        # What the servo gives its shaft: the drive, less the damping and the gears' friction, but not a jam's.
        rates, friction_nm = self.rates_rad_s, np.minimum(self._friction, GEARS_NM)
        torques = self._drive_nm - self._damping * rates - friction_nm * np.tanh(rates / 1e-2)
        forward_z, left_z, up_z = self._data.xmat[1, 6:].tolist()
        roll, pitch = math.atan2(left_z, up_z), math.atan2(-forward_z, math.hypot(left_z, up_z))
        angles = self.angles_rad.copy()
        return Truth(
            (x, y), self._heading_rad, self._head_yaw_rad, angles, torques, roll, pitch, self.nose_m()
        )

    def nose_m(self) -> Vector:
        x, y, z = (self._centres_m[0] + self._attitudes[0, ::3] * (self.body.link_lengths_m[0] / 2)).tolist()
        return x, y, z

    def link_poses(self) -> tuple[Floats, Floats]:
        """Each link's centre (n × 3) and attitude (n × 3 × 3, columns forward, left and up), head first."""
        mujoco.mj_kinematics(self._model, self._data)
        return self._centres_m.copy(), self._attitudes.reshape(-1, 3, 3).copy()

    def wall_forces_n(self) -> tuple[float, float]:
        """How hard the robot presses on the left wall and on the right."""
        if not self._walls:
            return 0.0, 0.0
        contacts = self._data.contact
        rows = contacts.efc_address
        normal = np.where(rows >= 0, self._data.efc_force[rows], 0.0)
        left, right = (float(normal[contacts.geom[:, 0] == wall].sum()) for wall in self._walls)
        return left, right

    def _lift_clear(self) -> Solid | None:
        """Raise the robot onto any solids under it. Returns one that it cannot be raised out of."""
        if not self.solids:
            return None
        model, data = self._model, self._data
        first, floor_m, met = model.geom("solid0").id, data.qpos[2], []
        for lift_m in np.arange(0, MOST_LIFT_WIDTHS * self.body.link_width_m, LIFT_STEP_M):
            data.qpos[2] = floor_m + lift_m
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            touched = data.contact.geom[data.contact.dist < -LIFT_STEP_M / 2].ravel() - first
            if not (inside := [index for index in touched.tolist() if 0 <= index < len(self.solids)]):
                return None
            met += inside
        data.qpos[2] = floor_m
        return self.solids[int(met[0])]

    def _cancel_lift(self) -> None:
        """MuJoCo pushes a sliding contact apart, by friction times speed, and the robot would hop and chatter.

        Taking that push out of each contact's aim (de Saxcé's correction) leaves Coulomb's law. It depends on
        the accelerations that are yet to be found, so the last step's stand in.
        """
        data = self._data
        first, accelerations = data.ne + data.nf + data.nl, np.empty(data.nefc)
        mujoco.mj_mulJacVec(self._model, data, accelerations, data.qacc)
        aims = data.efc_aref[first:].reshape(-1, 3)  # the normal, and two tangents
        frictions = data.contact.friction
        if len(frictions) != len(aims):
            frictions = frictions[data.contact.efc_address >= 0]
        slips = (accelerations[first:].reshape(-1, 3) - aims)[:, 1:] * frictions[:, :2]
        aims[:, 0] -= np.hypot(slips[:, 0], slips[:, 1])

    def _look(self) -> None:
        """What needs doing only now and then."""
        if self._data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:
            raise RunError("MuJoCo's physics diverged; check the body's masses and the `sim` friction values")
        self._follow_turns()
        if self._floors.vary:
            self._feel_floor()
        if self._tilt_due:
            weight = GRAVITY_M_S2 * self.body.link_masses_kg.sum()
            if min(self.wall_forces_n()) > BRACED_WEIGHTS * weight:
                self._braced_s += LOOK_EVERY_STEPS * STEP_S
            if self._braced_s >= BRACED_S:
                self._tilt_due, self._tilting_s = False, 0.0

    def _feel_floor(self) -> None:
        """A tyre grips alike in every direction. Its rolling resistance is a torque, for the link's own weight."""
        frictions = self._floors.under(self._centres_m[:, 0])
        if len(self._axles):
            loads_n = GRAVITY_M_S2 * self.body.link_masses_kg / 2
            torques_nm = frictions[:, 0] * loads_n * WHEEL_RADIUS * self.body.link_width_m
            self._model.dof_frictionloss[self._axles] = torques_nm[:, None]
            frictions[:, 0] = frictions[:, 1]
        self._model.pair_friction[self._contacts, :2] = np.maximum(frictions, mujoco.mjMINMU)[:, None]

    def _tilt(self, elapsed_s: float) -> None:
        slope = math.radians(self.sim.slope_deg)
        duration = max(abs(slope) / TILT_RATE_RAD_S, 1.0)
        share = min(elapsed_s / duration, 1.0)
        self._set_slope(slope * share**2 * (3 - 2 * share))
        self._slope_rate_rad_s = slope * 6 * share * (1 - share) / duration
        self._tilting_s = elapsed_s if share < 1 else None

    def _set_slope(self, slope_rad: float) -> None:
        self.slope_rad = slope_rad
        self._gravity[:] = (-GRAVITY_M_S2 * math.sin(slope_rad), 0, -GRAVITY_M_S2 * math.cos(slope_rad))

    def _follow_turns(self) -> None:
        heading, head_yaw = self._directions()
        self._heading_rad += math.remainder(heading - self._heading_rad, math.tau)
        self._head_yaw_rad += math.remainder(head_yaw - self._head_yaw_rad, math.tau)

    def _directions(self) -> tuple[float, float]:
        """The mean link direction and the head's, seen from above. A link counts less as it points up."""
        mujoco.mj_kinematics(self._model, self._data)
        forward = self._attitudes[:, 0:4:3].tolist()
        yaw = head_yaw = math.atan2(forward[0][1], forward[0][0])
        total = weights = 0.0
        for x, y in forward:
            yaw += math.remainder(math.atan2(y, x) - yaw, math.tau)
            weight = math.hypot(x, y)
            total += weight * yaw
            weights += weight
        return total / weights, head_yaw
