"""Keeps an IMU set up and sampled, apart from the servo loop, which only collects what has arrived."""

import contextlib
import math
import statistics
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import NoReturn

from drivers.clock import Clock
from drivers.imu.chip import GRAVITY_M_S2, Chip, I2c, Identity
from drivers.imu.mounting import Triple
from drivers.imu.probe import (
    CHIPS,
    STRETCHING,
    WIRING,
    explain_absent,
    explain_transfer,
    explain_unopened,
    missing,
    recognise,
)
from drivers.imu.sample_filter import SampleFilter
from drivers.imu.thermometer import Thermometer
from drivers.reports import ImuReport, ImuSample
from drivers.trouble import DeviceError, Fault, Trouble

PERIOD_S = 0.01
RETRY_S = 1.0  # the chip is set up at most this often
PATIENCE_S = 0.25  # without a sample for this long, say why

_CHECK_EVERY_S = 0.5
_BOOT_TRIES, _BOOT_POLL_S = 14, 0.05  # a BNO055 is deaf for 0.65 s after power-up or a reset
_ODD_FORCE_M_S2 = 2.5 * GRAVITY_M_S2  # at its default range, a chip seems to feel 8 g
_NOISY_SHARE, _QUIET_SHARE, _SHARE_MEMORY = 0.02, 0.005, 200

_NOT_FOUND = "Check its power, SDA and SCL, and `imu.model`, `imu.bus` and `imu.address`"
_RESET = missing("the chip has lost its settings, as after a dip in its supply", WIRING)
_UNSET = missing("the chip does not keep the settings written to it", "Check `imu.model` and its supply")
_FROZEN = missing("its data is frozen", "If this lasts, switch the robot off and on, or replace the IMU")
_GARBLED = missing("its data is all zeros or impossible", f"{WIRING}; {STRETCHING}")
HANGING = missing("an I2C read hangs", "Look for a short or a missing pull-up on SDA and SCL")
_NOISY = Trouble(
    Fault.IMU_NOISY, "IMU", "over 2 % of its samples are lost or corrupt", f"{WIRING}; {STRETCHING}"
)


class ImuSampler:
    """Call `poll` from one thread and `collect` from any one. An `address` of None means the usual one."""

    def __init__(
        self,
        open_i2c: Callable[[], I2c],
        clock: Clock,
        model: str,
        address: int | None,
        mounting_deg: Triple,
        period_s: float = PERIOD_S,
    ) -> None:
        self._open_i2c = open_i2c
        self._clock, self._period_s = clock, period_s
        self._samples: deque[ImuSample] = deque(maxlen=200)
        self._thermometer = Thermometer()
        self._rejected = 0
        self._rejected_share = 0.0
        self._missing: Trouble | None = None
        self._unknown: Trouble | None = None
        self._noisy: Trouble | None = None
        self._polling_since_s = math.inf
        self._steps = _idle() if model == "none" else self._run(CHIPS[model], address, mounting_deg)

    def poll(self) -> float:
        """Do what is due, without sleeping. Returns the seconds until the next call is wanted."""
        self._polling_since_s = self._clock.monotonic()
        wait_s = next(self._steps)
        self._polling_since_s = math.inf
        return wait_s

    def collect(self) -> ImuReport:
        """What has arrived since the last call. Never waits."""
        samples = []
        while self._samples:
            samples.append(self._samples.popleft())
        hangs = self._clock.monotonic() - self._polling_since_s > PATIENCE_S
        troubles = filter(None, (HANGING if hangs else self._missing, self._unknown, self._noisy))
        return ImuReport(
            samples=samples,
            troubles=list(troubles),
            rejected_samples=self._rejected,
            temperature_c=self._thermometer.temperature_c,
        )

    def close(self) -> None:
        """Close the bus. Call it from the thread that polls."""
        self._steps.close()

    def _run(
        self, kind: type[Chip], address: int | None, mounting_deg: Triple
    ) -> Generator[float, None, None]:
        sample_filter = SampleFilter(mounting_deg)
        while True:
            began_s = self._clock.monotonic()
            try:
                with contextlib.closing(self._open_i2c()) as i2c:
                    yield from self._serve(kind(i2c, address or kind.addresses[0]), sample_filter)
            except OSError as error:
                self._missing = explain_unopened(error)
            except DeviceError as error:
                self._missing = error.trouble
            self._noisy, self._rejected_share = None, 0.0
            yield max(0.0, began_s + RETRY_S - self._clock.monotonic())

    def _serve(self, chip: Chip, sample_filter: SampleFilter) -> Iterator[float]:
        """Set the chip up and sample it. Ends only in a DeviceError that says what went wrong."""
        try:
            identity = yield from self._identify(chip)
            yield from chip.set_up()
            if not chip.is_set_up():
                raise DeviceError(_UNSET)
            self._unknown = None if identity.known else (yield from _try_unknown(chip, identity))
        except OSError as error:
            raise DeviceError(explain_absent(chip, explain_transfer(chip, error, _NOT_FOUND))) from error
        yield from self._sample(chip, sample_filter)

    def _identify(self, chip: Chip) -> Generator[float, None, Identity]:
        for _ in range(_BOOT_TRIES):
            with contextlib.suppress(OSError):
                chip.i2c.read_byte_data(chip.address, 0)
                break
            yield _BOOT_POLL_S
        rivals = [kind for kind in CHIPS.values() if kind.addresses == chip.addresses]
        identity = recognise(chip.i2c, chip.address, rivals)
        if identity is None or identity.model != chip.model:
            seen = f"the chip at {chip.address:#04x} is no {chip.model}"
            raise DeviceError(explain_absent(chip, missing(seen, _NOT_FOUND)))
        return identity

    def _sample(self, chip: Chip, sample_filter: SampleFilter) -> Generator[float, None, NoReturn]:
        due_s = good_s = self._clock.monotonic()
        check_s = due_s + _CHECK_EVERY_S
        sample: ImuSample | None = None
        while True:
            if sample:
                self._thermometer.follow(sample.time_s, chip)
            sample, cause = None, _GARBLED
            try:
                if due_s >= check_s:
                    _check(chip)
                    check_s = due_s + _CHECK_EVERY_S
                read_s = self._clock.monotonic()
                sample = sample_filter.admit(read_s, chip.read(), chip)
                if sample is None or math.hypot(*sample.acceleration_m_s2) > _ODD_FORCE_M_S2:
                    _check(chip)
            except OSError as error:
                sample, cause, check_s = None, explain_transfer(chip, error, WIRING), due_s
            now_s = self._clock.monotonic()
            self._count(sample is None)
            if sample:
                self._samples.append(sample)
                self._missing = HANGING if now_s - sample.time_s > PATIENCE_S else None
                good_s = now_s
            elif sample_filter.is_frozen:
                raise DeviceError(_FROZEN)
            elif now_s - good_s > RETRY_S:
                raise DeviceError(cause)
            elif now_s - good_s > PATIENCE_S:
                self._missing = self._missing or cause
            due_s = max(due_s + self._period_s, now_s)
            yield due_s - now_s

    def _count(self, rejected: bool) -> None:
        self._rejected += rejected
        self._rejected_share += (rejected - self._rejected_share) / _SHARE_MEMORY
        if self._rejected_share > _NOISY_SHARE:
            self._noisy = _NOISY
        elif self._rejected_share < _QUIET_SHARE:
            self._noisy = None


@contextlib.contextmanager
def sampling(sampler: ImuSampler) -> Iterator[ImuSampler]:
    """Poll in real time, in a thread that is left behind if it hangs in a read."""
    wanted = threading.Lock()  # waiting on a bare lock costs a fraction of waiting on an Event
    wanted.acquire()

    def keep_polling() -> None:
        with contextlib.closing(sampler):
            while not wanted.acquire(timeout=sampler.poll()):
                pass

    thread = threading.Thread(target=keep_polling, name="imu", daemon=True)
    thread.start()
    try:
        yield sampler
    finally:
        wanted.release()
        thread.join(2 * PERIOD_S)


def _idle() -> Generator[float, None, None]:
    while True:
        yield RETRY_S


def _check(chip: Chip) -> None:
    if not chip.is_set_up():
        raise DeviceError(_RESET)


def _try_unknown(chip: Chip, identity: Identity) -> Generator[float, None, Trouble]:
    """An unknown part is used, with a warning, if it reads 1 g: then its layout and scale are right."""
    forces = []
    for _ in range(15):
        forces.append(math.hypot(*chip.read()[:3]) * chip.m_s2_per_count / GRAVITY_M_S2)
        yield PERIOD_S
    force_g = statistics.median(forces)
    if not 0.8 < force_g < 1.2:
        seen = f"an unknown chip ({identity.part}) reads {force_g:.1f} g instead of 1"
        raise DeviceError(missing(seen, "Keep the robot still; if this lasts, fit a supported IMU"))
    return Trouble(
        Fault.IMU_UNKNOWN,
        "IMU",
        f"an unknown chip ({identity.part}) is read as {chip.model}, and feels 1 g as it should",
        "Turn the robot a quarter turn by hand, and see that `snakebot status` shows 90°",
    )
