"""The core's state as people read it."""

import math

import numpy as np

from drivers.reports import BusReport
from drivers.trouble import Fault
from robot.core.core import Core
from robot.core.leaving_out import offer
from robot.core.records import Inputs, Outputs
from robot.link.messages import DriveStatus, JointStatus, LoopStatus, Status, TroubleStatus


def build_status(core: Core, inputs: Inputs, outputs: Outputs, loop: LoopStatus) -> Status:
    motion, settings, estimates, aims = core.motion.state, core.settings, outputs.estimates, outputs.aims
    readings, goals, body = core.state.readings, motion.shape.goals_rad, core.motion.setup.model.body
    tracker, troubles, drive = core.state.estimator.tracker, core.state.book.listed(inputs.time_s), None
    if lease := motion.lease:
        moving = aims if lease.stage == "moving" else None
        drive = DriveStatus(
            holder=lease.command.holder,
            gait=lease.command.gait,
            law=lease.command.law or "default",
            label=lease.command.label,
            stage=lease.stage,
            elapsed_s=inputs.time_s - lease.stage_began_s if moving else 0.0,
            heading_deg=_compass(moving.heading_rad) if moving else lease.command.heading_deg,
            speed_m_s=lease.command.speed_m_s,
            phase_rad=moving.phase_rad if moving else None,
            without=motion.left_out,
            retrace_m=motion.whereabouts.trail.length_m if lease.retracing else None,
        )
    return Status(
        time_s=inputs.time_s,
        state=outputs.state,
        faults=[str(each) for each in troubles if each.severity == "fault"],
        warnings=[str(each) for each in troubles if each.severity == "warning"],
        troubles=troubles,
        torque=goals is not None or any(map(_keeps_torque_on, troubles)),
        may_pull=inputs.bus.may_pull if goals is None or motion.left_out else settings.body.ids,
        can_drive_without=offer(core.state.book, settings.body.ids) if outputs.state == "fault" else [],
        anchored=motion.anchored,
        heading_deg=_compass(estimates.heading_rad),
        head_yaw_deg=_compass(estimates.head_yaw_rad),
        speed_m_s=estimates.speed_m_s,
        speed_source="assumed" if settings.ground.surface is None else "calibrated",
        speed_uncertainty=core.motion.setup.estimator.speed_uncertainty(core.state.estimator),
        position_m=estimates.position_m,
        no_position=None if estimates.position_m else motion.whereabouts.no_position,
        fixes=tracker.health if tracker else "none",
        battery_v=readings.battery_v(),
        power_w=_power_w(inputs.bus),
        drive=drive,
        joints=JointStatus(
            ids=settings.body.ids,
            axes=list(body.axes),
            angles_deg=readings.shown(np.degrees(readings.angles_rad)),
            goals_deg=None if goals is None else np.degrees(goals).tolist(),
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
