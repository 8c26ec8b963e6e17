"""The status of a service whose loop has not spoken yet."""

from robot.link.messages import JointStatus, LoopStatus, Status
from robot.settings.sections import Settings


def starting_status(settings: Settings, now_s: float, *, estopped: bool) -> Status:
    body = settings.body
    unknown: list[float | None] = [None] * len(body.joints)
    lengths = body.link_length_m
    return Status(
        time_s=now_s,
        state="estop" if estopped else "starting",
        faults=[],
        warnings=[],
        torque=False,
        anchored=False,
        heading_deg=None,
        head_yaw_deg=None,
        speed_m_s=None,
        speed_source="assumed" if settings.ground.surface is None else "calibrated",
        position_m=None,
        fixes="none",
        battery_v=None,
        drive=None,
        joints=JointStatus(
            ids=body.ids,
            axes=[joint.axis for joint in body.joints],
            angles_deg=unknown,
            goals_deg=None,
            loads=unknown,
            temperatures_c=unknown,
        ),
        link_lengths_m=list(lengths) if isinstance(lengths, tuple) else [lengths] * (len(unknown) + 1),
        signals={},
        counters={},
        loop=LoopStatus(rate_hz=settings.loop.rate_hz, ticks=0, missed_ticks=0, lateness_s=0.0, busy_s=0.0),
    )
