"""The core's state as people read it."""

import math
from operator import sub
from typing import Any

from control.estimation.attitude import Attitude
from control.estimation.chassis import Chassis
from control.path import waypoints_ahead
from control.senses import Senses
from drivers.reports import BusReport
from drivers.trouble import Fault
from robot.core.core import Core
from robot.core.leaving_out import offer
from robot.core.records import Aims, Inputs, Outputs
from robot.core.state import Lease, MotionState
from robot.core.tipping import has_roll, lying
from robot.link.messages import (
    MOST_SHOWN_WAYPOINTS,
    DriveStatus,
    JointStatus,
    LoopStatus,
    Status,
    TroubleStatus,
)

RESET_WILL_WORK = "`snakebot reset` will now work."


def build_status(core: Core, inputs: Inputs, outputs: Outputs, loop: LoopStatus) -> Status:
    motion, settings, estimates, aims = core.motion.state, core.settings, outputs.estimates, outputs.aims
    readings, goals, body = core.state.readings, motion.shape.goals_rad, core.motion.setup.model.body
    book, tracker, trail = core.state.book, core.state.estimator.tracker, motion.whereabouts.trail
    troubles = book.listed(inputs.time_s)
    can_reset = bool(motion.estopped or book.latched) and not book.causes_left()
    passed = f" {RESET_WILL_WORK}" if can_reset else ""
    return Status(
        time_s=inputs.time_s,
        state=outputs.state,
        started_s=core.state.timeliness.started_s,
        zeroed_s=motion.zeroed_s,
        halted_s=motion.halted_s,
        faults=[f"{each}{passed}" for each in troubles if each.severity == "fault"],
        warnings=[str(each) for each in troubles if each.severity == "warning"],
        troubles=troubles,
        torque=goals is not None or any(map(_keeps_torque_on, troubles)),
        may_pull=inputs.bus.may_pull if goals is None or motion.left_out else settings.body.ids,
        can_drive_without=offer(core.state.book, settings.body.ids) if outputs.state == "fault" else [],
        can_reset=can_reset,
        anchored=motion.anchored,
        heading_deg=_compass(estimates.heading_rad),
        **_attitude(core.motion.setup.chassis, core.senses, core.state.estimator.attitude),
        progress=motion.whereabouts.progress.verdict,
        speed_m_s=estimates.speed_m_s,
        speed_source="assumed" if settings.ground.surface is None else "calibrated",
        speed_uncertainty=core.motion.setup.estimator.speed_uncertainty(core.state.estimator),
        position_m=estimates.position_m,
        no_position=None if estimates.position_m else motion.whereabouts.no_position,
        way_m=None if trail.broken else trail.length_m,
        fixes=tracker.health if tracker else "none",
        battery_v=readings.battery_v(),
        power_w=_power_w(inputs.bus),
        drive=_drive(motion, motion.lease, aims, inputs.time_s, core.motion.is_crawling())
        if motion.lease
        else None,
        joints=JointStatus(
            ids=settings.body.ids,
            axes=list(body.axes),
            angles_deg=readings.shown(map(math.degrees, readings.angles_rad)),
            goals_deg=None if goals is None else list(map(math.degrees, goals)),
            loads=readings.shown(readings.loads),
            temperatures_c=readings.temperatures_c,
        ),
        link_lengths_m=body.link_lengths_m.tolist(),
        signals=aims.signals if aims else {},
        counters={
            "lost_frames": inputs.bus.lost_frames,
            "corrupt_frames": inputs.bus.corrupt_frames,
            "late_frames": inputs.bus.late_frames,
            "rejected_imu_samples": inputs.imu.rejected_samples,
            "rejected_fixes": tracker.rejected if tracker else 0,
        },
        loop=loop,
    )


def _drive(motion: MotionState, lease: Lease, aims: Aims | None, now_s: float, watched: bool) -> DriveStatus:
    command, moving = lease.command, aims if lease.stage == "moving" else None
    path_m = waypoints_ahead(lease.path, MOST_SHOWN_WAYPOINTS) if lease.path else command.path_m
    return DriveStatus(
        holder=command.holder,
        gait=command.gait,
        law=command.law or "default",
        label=command.label,
        stage=lease.stage,
        elapsed_s=now_s - lease.stage_began_s if moving else 0.0,
        heading_deg=_compass(moving.heading_rad) if moving else command.heading_deg,
        speed_m_s=command.speed_m_s,
        phase_rad=moving.phase_rad if moving else None,
        without=motion.left_out,
        retrace_m=motion.whereabouts.trail.length_m if lease.retracing else None,
        turn_deg_s=command.turn_deg_s,
        path_m=path_m and path_m[:MOST_SHOWN_WAYPOINTS],
        reach_m=command.reach_m,
        look_m=command.look_m,
        watched=watched,
    )


def _attitude(chassis: Chassis, senses: Senses | None, attitude: Attitude) -> dict[str, Any]:
    """The IMU tells it even when a joint is silent, which is then taken to be where it last was."""
    if not (senses and senses.oriented):
        return {}
    posed = chassis.posed(senses.angles_rad)
    roll_rad = posed.roll_rad(senses.up) if has_roll(senses) else None
    return {
        "head_yaw_deg": _compass(float(senses.head_yaw_rad)),
        "attitude": tuple(map(float, senses.attitude)),
        "gyro_deg_s": tuple(map(math.degrees, map(sub, attitude.rates[0], attitude.bias_rad_s))),
        "acceleration_m_s2": tuple(map(float, attitude.forces[0])),
        "roll_deg": _compass(roll_rad),
        "pitch_deg": math.degrees(posed.slope_rad(senses.up)),
        "lying": None if roll_rad is None else lying(roll_rad),
    }


def _power_w(bus: BusReport) -> float | None:
    total_w = 0.0
    for volts, amperes in zip(bus.voltages_v, bus.currents_a, strict=True):
        if volts is None or amperes is None:
            return None
        total_w += abs(volts * amperes)
    return total_w


def _keeps_torque_on(trouble: TroubleStatus) -> bool:
    """An adapter that was lost under a limp robot does not latch."""
    stuck = trouble.name == Fault.TORQUE_STUCK or (trouble.name == Fault.ADAPTER_LOST and trouble.latched)
    return stuck and trouble.present


def _compass(direction_rad: float | None) -> float | None:
    return None if direction_rad is None else math.degrees(math.remainder(direction_rad, math.tau))
