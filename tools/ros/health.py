"""The messages of the battery and of diagnostics."""

import math

from robot.link.messages import Status
from robot.settings.sections import SafetySettings
from tools.ros.topics import Fields, header
from tools.sim.mujoco_scene import joint_name

OK, WARN, ERROR, STALE = (bytes([level]) for level in range(4))
DISCHARGING = 2


def battery(status: Status, safety: SafetySettings, stamp_ns: int) -> Fields:
    """NaN is ROS's word for what is not measured, and a current that drains is negative."""
    volts, cells = status.battery_v or math.nan, safety.battery_cells
    return dict.fromkeys(("temperature", "charge", "capacity", "design_capacity", "percentage"), math.nan) | {
        "header": header(stamp_ns),
        "voltage": volts,
        "current": math.nan if status.power_w is None else -status.power_w / volts,
        "present": bool(cells and status.battery_v),
        "power_supply_status": DISCHARGING if cells else 0,
        "cell_voltage": [math.nan] * cells,
    }


def diagnostics(status: Status, hindrance: str | None, stamp_ns: int) -> Fields:
    """`hindrance` is why `cmd_vel` is not being obeyed. `Status.parts` stays out, since it holds the token."""
    stopped = status.faults or status.state == "estop"
    level = ERROR if stopped else WARN if status.warnings else OK
    facts = {"state": status.state, "progress": status.progress, "lying": status.lying, **status.counters}
    no_position = (
        None if status.position_m else f"No position: {status.no_position or 'it is not being reckoned'}"
    )
    entries = [
        _entry("robot", level, " ".join(status.faults + status.warnings) or status.state, facts),
        _entry("cmd_vel", WARN if hindrance else OK, hindrance or "Obeyed", {}),
        _entry("odometry", WARN if no_position else OK, no_position or "It holds", {"fixes": status.fixes}),
        *(_joint(status, joint) for joint in range(len(status.joints.ids))),
    ]
    return {"header": header(stamp_ns), "status": entries}


def _joint(status: Status, joint: int) -> Fields:
    joints, name = status.joints, joint_name(joint + 1)
    facts = {
        "id": joints.ids[joint],
        "load": joints.loads[joint],
        "temperature_c": joints.temperatures_c[joint],
    }
    part = f"joint {joint + 1} (servo {joints.ids[joint]})"
    if troubles := [
        each for each in status.troubles if joints.ids[joint] in each.servos or each.part == part
    ]:
        level = ERROR if any(each.severity == "fault" for each in troubles) else WARN
        return _entry(name, level, " ".join(map(str, troubles)), facts)
    silent = joints.angles_deg[joint] is None
    return _entry(name, STALE if silent else OK, "Silent" if silent else "Answering", facts)


def _entry(name: str, level: bytes, message: str, facts: Fields) -> Fields:
    return {
        "name": f"snakebot: {name}",
        "hardware_id": "snakebot",
        "level": level,
        "message": message,
        "values": [{"key": key, "value": str(value)} for key, value in facts.items() if value is not None],
    }
