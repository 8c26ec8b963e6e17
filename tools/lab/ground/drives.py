"""The calibration's drives and their recordings. They run alike on the service and on a simulation."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from control.model.ground import Ground
from robot.errors import InputError, RunError
from robot.link.messages import Status
from robot.settings.dotted_keys import with_changes
from robot.settings.sections import BodySettings, Settings
from robot.storage import save_atomically
from tools.client import Robot

RUN_FORMAT = 1
RUN_FILE = "ground_drive.json"  # in the state folder, for a tape measure to be given later
SAMPLE_HZ = 50.0
LEG_CYCLES = 3  # to each side; the first of them is the change of direction, and is not judged
STRAIGHT_CYCLES = 4
# On each yaw joint, and on all together. A gentler turn tells too little, and a tighter one slips more than a
# straight drive does.
LEAST_OFFSET_DEG, CURL_DEG = 6.0, 60.0
PULL_DEG = 90.0  # a goal kept this far to one side holds the steering at its limit
STEER_EVERY_S = 0.5
COAST_S = 2.5
LONGEST_S = 400.0
LONGEST_GAP_S = 0.5


class GroundDrive(msgspec.Struct, kw_only=True):
    """One drive, from rest to rest. The lists have an entry a sample."""

    format: int = RUN_FORMAT
    body: BodySettings
    ground: Ground  # as believed during it
    times_s: list[float] = []
    cycles: list[float] = []  # of the gait, so far
    head_yaws_deg: list[float] = []
    angles_deg: list[list[float]] = []

    def is_whole(self) -> bool:
        return (
            len(self.times_s) == len(self.cycles) == len(self.head_yaws_deg) == len(self.angles_deg) > 1
            and {len(angles) for angles in self.angles_deg} == {len(self.body.joints)}
            and 0 < self.times_s[-1] - self.times_s[0] < 2 * LONGEST_S
            and STRAIGHT_CYCLES <= self.cycles[-1] <= 3 * LEG_CYCLES
        )

    def add(self, status: Status, cycles: float) -> None:
        angles = [angle for angle in status.joints.angles_deg if angle is not None]
        if status.head_yaw_deg is None or len(angles) < len(status.joints.ids):
            return
        if self.times_s and status.time_s - self.times_s[-1] > LONGEST_GAP_S:
            raise RunError(
                f"No measurement came for {status.time_s - self.times_s[-1]:.1f} s, so the drive cannot be "
                "fitted. Look at `snakebot status`, and try again."
            )
        self.times_s.append(status.time_s)
        self.cycles.append(cycles)
        self.head_yaws_deg.append(round(status.head_yaw_deg, 4))
        self.angles_deg.append([round(angle, 4) for angle in angles])


def record(
    robot: Robot,
    *,
    slalom: bool,
    changes: dict[str, Any] | None = None,
    progress: Callable[[float], None] = lambda _share: None,
) -> GroundDrive:
    """Drive an arc to the left and one to the right, or else straight on.

    `changes` are settings for this drive alone. `progress` is told the share done.
    """
    changes = changes or {}
    in_force = robot.tune() | {key: value for key, value in changes.items() if key.startswith("ground.")}
    settings = with_changes(
        Settings(), {key: in_force[key] for key in in_force if key.startswith(("body.", "ground."))}
    )
    run = GroundDrive(body=settings.body, ground=settings.ground)
    steering = _on_an_arc(settings.body) if slalom else {}
    robot.drive(label="calibrate ground", duration_s=LONGEST_S, settings=changes | steering)

    total = 2 * LEG_CYCLES if slalom else STRAIGHT_CYCLES
    statuses = robot.telemetry(backlog=round(10 * SAMPLE_HZ))
    first_rad, cycles, side, steered_s = None, 0.0, 0, -math.inf
    for status in statuses:
        if not robot.driving:
            robot.wait()  # raises, with the reason, unless the time ran out
            raise RunError(
                f"{total} gait cycles took over {LONGEST_S:g} s; raise `gaits.serpentine.speed_m_s`."
            )
        if status.drive and status.drive.phase_rad is not None:
            first_rad = status.drive.phase_rad if first_rad is None else first_rad
            cycles = (status.drive.phase_rad - first_rad) / math.tau
        if first_rad is not None:
            run.add(status, cycles)
        progress(min(cycles / total, 1.0))
        if cycles >= total:
            break
        wanted = 1 if cycles < LEG_CYCLES else -1
        due = wanted != side or status.time_s - steered_s >= STEER_EVERY_S
        if slalom and due and status.heading_deg is not None:
            side, steered_s = wanted, status.time_s
            robot.steer(heading_deg=status.heading_deg + side * PULL_DEG)
    robot.stop()
    stopped_s = status.time_s
    while status.time_s < stopped_s + COAST_S:
        status = next(statuses)
        run.add(status, cycles)
    return run


def _on_an_arc(body: BodySettings) -> dict[str, Any]:
    """The head must point along the arc too. Aimed further round, it is a rudder whose effect hangs on the friction."""
    yaw_joints = sum(joint.axis == "yaw" for joint in body.joints)
    # A body with too few to crawl must get as far as the gait's own refusal.
    offset_deg = max(LEAST_OFFSET_DEG, CURL_DEG / max(yaw_joints, 2))
    return {
        "gaits.serpentine.steer_limit_deg": offset_deg,
        "gaits.serpentine.head_lead_deg": offset_deg * yaw_joints / 2,
        # The gyro and the joints are not read at one instant, so the damping's quick moves would pass for wobble.
        "gaits.serpentine.head_damping": 0.0,
    }


def keep_run(state_folder: Path, run: GroundDrive) -> None:
    save_atomically(state_folder / RUN_FILE, msgspec.json.encode(run).decode(), backup=False)


def kept_run(state_folder: Path) -> GroundDrive:
    path = state_folder / RUN_FILE
    advice = (
        "mark the floor at the robot's nose, run `snakebot calibrate ground --tape`, and measure that drive"
    )
    try:
        run = msgspec.json.decode(path.read_bytes(), type=GroundDrive)
    except FileNotFoundError:
        raise InputError(
            f"--distance is the length of the last calibration drive, and there is none; {advice}."
        ) from None
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"Cannot read {path} ({error}); {advice}.") from None
    if run.format != RUN_FORMAT or not run.is_whole():
        raise InputError(f"{path} is damaged, or from another snakebot; {advice}.")
    return run
