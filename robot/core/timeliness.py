"""The watch on time: a late loop, a slow gait and an IMU that has gone quiet."""

import msgspec

from drivers.trouble import Fault, Trouble
from robot.core.records import Inputs
from robot.settings.sections import Settings

LOOP_STALLED_S = 0.5
IMU_STALE_S = 0.5
IMU_START_S = 3.0
WINDOW_S = 2.0
LATE_SHARE, OVERLOADED_SHARE = 0.05, 0.5  # of the ticks in a window
OVERRUNS_ALLOWED = 5.0
FORGIVEN_A_TICK = 0.25  # so that a busy machine's odd slow step is not laid at the gait's door


class Timeliness(msgspec.Struct):
    started_s: float
    previous_s: float
    window_began_s: float
    missed_in_window: int = 0
    missed_share: float = 0.0
    overruns: float = 0.0
    imu_heard_s: float | None = None

    def check(self, inputs: Inputs, settings: Settings, gait: str | None, *, torque: bool) -> list[Trouble]:
        troubles = self._imu(inputs) if settings.imu.model != "none" else []
        now_s, rate_hz = inputs.time_s, settings.loop.rate_hz
        gap_s, self.previous_s = now_s - self.previous_s, now_s
        if gap_s > LOOP_STALLED_S and torque:
            seen = f"no tick for {gap_s:.1f} s"
            troubles.append(
                Trouble(Fault.LOOP_STALLED, "loop", seen, "Look for what froze it, then `snakebot reset`")
            )

        self.missed_in_window += inputs.missed_ticks
        if now_s - self.window_began_s >= WINDOW_S:
            self.missed_share = self.missed_in_window / ((now_s - self.window_began_s) * rate_hz)
            self.window_began_s, self.missed_in_window = now_s, 0
        if self.missed_share > LATE_SHARE:
            name = Fault.LOOP_OVERLOADED if self.missed_share > OVERLOADED_SHARE and gait else Fault.LOOP_LATE
            seen = f"missed {self.missed_share:.0%} of its ticks"
            troubles.append(Trouble(name, "loop", seen, "Lower `loop.rate_hz`, or stop what else is running"))

        if gait and inputs.compute_s * rate_hz > 1:
            self.overruns += 1
            if self.overruns >= OVERRUNS_ALLOWED:
                seen = (
                    f"took {inputs.compute_s * 1e3:.0f} ms of a {1e3 / rate_hz:.0f} ms tick, again and again"
                )
                troubles.append(
                    Trouble(Fault.GAIT_OVERRAN, f"gait {gait}", seen, "Speed it up, or lower `loop.rate_hz`")
                )
        elif self.overruns:
            self.overruns = max(0.0, self.overruns - FORGIVEN_A_TICK)
        return troubles

    def _imu(self, inputs: Inputs) -> list[Trouble]:
        if inputs.imu.samples:
            self.imu_heard_s = inputs.time_s
        if not inputs.imu.troubles and inputs.imu.samples:
            return []
        # The driver's word on a missing chip counts only once its samples are too old to ride on.
        troubles = [trouble for trouble in inputs.imu.troubles if trouble.name != Fault.IMU_MISSING]
        cause = next((trouble for trouble in inputs.imu.troubles if trouble.name == Fault.IMU_MISSING), None)
        remedy = cause.remedy if cause else "Check its wires, then run `snakebot doctor`"
        if self.imu_heard_s is None:
            if cause or inputs.time_s - self.started_s > IMU_START_S:
                troubles.append(
                    Trouble(Fault.IMU_MISSING, "IMU", cause.seen if cause else "gives no samples", remedy)
                )
        elif inputs.time_s - self.imu_heard_s > IMU_STALE_S:
            seen = f"no good sample for {IMU_STALE_S} s" + (f" ({cause.seen})" if cause else "")
            troubles.append(Trouble(Fault.IMU_STALE, "IMU", seen, remedy))
        return troubles
