"""What the drivers hand to the core on each tick. Logs store these, so fields may only be added."""

import msgspec

from drivers.trouble import Trouble


class BusReport(msgspec.Struct, kw_only=True):
    """One entry a servo, head to tail. None means not measured on this tick."""

    ready: bool  # every servo has been found and set up, so goals may be written
    counts: list[int | None]
    loads: list[float | None]  # duty from -1 to 1, positive when it pushes the count up
    voltages_v: list[float | None]
    temperatures_c: list[float | None]
    currents_a: list[float | None]
    flags: list[int | None]  # the reply's error byte
    troubles: list[Trouble] = []  # all that is wrong now, repeated on every tick while it lasts
    may_pull: list[int] = []  # the ids of those that have not confirmed that their torque is off
    wanting: list[int] | None = None  # if not `ready`: the ids of those not set up, once the others are
    lost_frames: int = 0  # these three count from start-up
    corrupt_frames: int = 0
    late_frames: int = 0


class ImuSample(msgspec.Struct, frozen=True):
    """In the head's frame, with the gyro's bias still in it."""

    time_s: float
    gyro_rad_s: tuple[float, float, float]
    acceleration_m_s2: tuple[float, float, float]  # +9.81 on z when level and at rest


class ImuReport(msgspec.Struct, kw_only=True):
    samples: list[ImuSample] = []  # the good ones since the last tick, oldest first
    troubles: list[Trouble] = []  # why there are none, or a doubt about the chip
    rejected_samples: int = 0  # counts from start-up
    temperature_c: float | None = None  # the chip's own, renewed twice a second
