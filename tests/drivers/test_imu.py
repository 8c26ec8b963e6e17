"""The IMU drivers and the sampler, against the mock chips."""

import errno
import math
import statistics
import threading
import time

import pytest
import smbus2

from drivers.imu.bno055 import Bno055
from drivers.imu.chip import open_smbus
from drivers.imu.probe import probe
from drivers.imu.sample_filter import SampleFilter
from drivers.imu.sampler import ImuSampler, sampling
from drivers.mock.clock import SimulatedClock
from drivers.mock.i2c import I2cWires, MockSmbus, SteppedSampler
from drivers.mock.imu import Sensor, SensorSetup
from drivers.mock.imu_chips import make_imu

MODELS = ["bno055", "mpu6050", "icm20948"]
RATE, FORCE = (0.3, -0.5, 0.9), (1.0, -2.0, 9.5)


class Bench:
    """A chip that feels a steady motion, read by the sampler while a loop collects at 100 Hz."""

    def __init__(
        self, model, *, fitted=None, identity=0x68, address=None, mounted=(0, 0, 0), told=None, hz=1e5
    ):
        self.clock, own_clock = SimulatedClock(), SimulatedClock()
        self.sensor = Sensor(1, mounted, bias_deg_s=0)
        self.sensor.feel(1, RATE, FORCE)
        self.chip = make_imu(fitted or model, self.sensor, 0, identity)
        self.wires = I2cWires(self.chip, address, hz)
        self.bus = MockSmbus(self.wires, own_clock)
        self.opened = 0
        sampler = ImuSampler(self.open, own_clock, model, None, told or mounted)
        self.imu = SteppedSampler(sampler, own_clock, self.clock, lambda now_s: self.imu.run_until(now_s))

    def open(self):
        self.opened += 1
        return self.bus

    def run(self, seconds):
        self.samples, self.ages_s, self.told = [], [], set()
        for _ in range(round(seconds * 100)):
            self.clock.sleep(0.01)
            self.report = self.imu.collect()
            self.samples += self.report.samples
            self.ages_s += [self.clock.now_s - sample.time_s for sample in self.report.samples]
            self.told |= set(map(str, self.report.troubles))
        return self

    def said(self, *words):
        return any(all(word in text for word in words) for text in self.told)

    def reads(self, rate=RATE, force=FORCE, within=(0.015, 0.25)):
        return self.samples and all(
            math.dist(sample.gyro_rad_s, rate) < within[0]
            and math.dist(sample.acceleration_m_s2, force) < within[1]
            for sample in self.samples
        )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("mounted", [(0, 0, 0), (180, 0, 0), (25, -70, 130)])
def test_each_chip_gives_a_hundred_samples_a_second_in_the_heads_frame(model, mounted):
    bench = Bench(model, mounted=mounted).run(1.3)
    assert not bench.told
    assert len(bench.run(1).samples) == 100
    assert bench.reads()
    assert bench.report.rejected_samples == 0


@pytest.mark.parametrize(
    ("mounted", "seen"),
    [
        ((180, 0, 0), lambda x, y, z: (x, -y, -z)),
        ((0, 0, 90), lambda x, y, z: (y, -x, z)),  # the chip's x points left
        ((0, 90, 0), lambda x, y, z: (-z, y, x)),  # the chip's x points down
        ((90, 0, 90), lambda x, y, z: (y, z, x)),
    ],
)
def test_mounting_angles_mean_what_the_manual_says(mounted, seen):
    assert Bench("mpu6050", mounted=mounted, told=(0, 0, 0)).run(1).reads(seen(*RATE), seen(*FORCE))


@pytest.mark.parametrize(
    ("model", "register", "data", "rate_deg_s"),
    [
        ("bno055", 0x08, "0000 0000 D503 1111 2222 3333 0008 0000 00FC", (125, 0, -62.5)),
        ("mpu6050", 0x3B, "0000 0000 0800 1234 0052 0000 FF5C", (5, 0, -10)),
        ("icm20948", 0x2D, "0000 0000 0800 0052 0000 FF5C 1234", (5, 0, -10)),
    ],
)
def test_bytes_are_read_as_the_datasheets_lay_them_out(model, register, data, rate_deg_s):
    bench = Bench(model).run(1.3)
    bench.chip.frozen = True
    bench.chip.pages[0][register : register + len(bytes.fromhex(data))] = bytes.fromhex(data)
    assert bench.run(0.05).run(0.05).reads(list(map(math.radians, rate_deg_s)), (0, 0, 9.81), (1e-9, 0.005))


@pytest.mark.parametrize("model", MODELS)
def test_the_mock_has_a_real_chips_bias_and_noise(model):
    bench = Bench(model)
    bench.sensor.bias_deg_s = Sensor(7).bias_deg_s
    errors = [math.degrees(s.gyro_rad_s[2] - RATE[2]) for s in bench.run(4).samples]
    assert 1 <= abs(statistics.mean(errors)) <= 5
    assert 0.035 < statistics.stdev(errors) < 0.12


def test_the_accelerometers_offset_leaves_a_seeded_gyro_as_it_was():
    setup = SensorSetup(16.4, 1000, 42, 100)
    plain, offset = (Sensor(3, offset_mg=mg).measure(setup, 0.01, 3e-4) for mg in (0, 80))
    assert plain[3:] == offset[3:]
    assert all(15 <= abs(a - b) <= 81 for a, b in zip(plain[:3], offset[:3], strict=True))


def test_the_mock_gyro_misreads_a_turn_by_its_scale_and_feels_it_on_the_other_axes():
    sensor = Sensor(3, bias_deg_s=0, noise_scale=0, scale_percent=3, cross_axis_percent=1)
    sensor.feel(1, (0, 0, math.radians(100)), FORCE)
    x, y, z = (counts / 100 for counts in sensor.measure(SensorSetup(100, 1000, 42, 100), 0, 0)[3:])
    assert 0.6 <= abs(z - 100) <= 3
    assert all(0.2 <= abs(leak) <= 1 for leak in (x, y))


def test_the_mock_gyros_bias_follows_a_warm_up_of_minutes():
    sensor = Sensor(3, bias_deg_s=0, noise_scale=0, bias_deg_s_per_c=0.1, warm_up_c=10)
    cold_c = sensor.measure_temperature_c()
    sensor.feel(60, (0, 0, 0), FORCE)
    assert 1.8 < sensor.measure_temperature_c() - cold_c < 4
    sensor.feel(3600, (0, 0, 0), FORCE)
    assert sensor.measure_temperature_c() - cold_c == pytest.approx(10, abs=0.01)
    assert all(20 <= abs(each) <= 100 for each in sensor.measure(SensorSetup(100, 1000, 42, 100), 0, 0)[3:])


@pytest.mark.parametrize(
    ("model", "identity", "register", "data", "celsius"),
    [
        ("bno055", 0, 0x34, "FB", -5),
        ("mpu6050", 0x68, 0x41, "F2B8", 26.53),
        ("mpu6050", 0x70, 0x41, "0D0B", 31),
        ("icm20948", 0, 0x39, "F2F5", 11),
    ],
)
def test_the_temperature_is_read_as_the_datasheets_say(model, identity, register, data, celsius):
    bench = Bench(model, identity=identity).run(2)
    assert bench.report.temperature_c == pytest.approx(bench.sensor.cold_c, abs=0.7)
    bench.chip._show_temperature = lambda _: None
    bench.chip.pages[0][register : register + len(data) // 2] = bytes.fromhex(data)
    assert bench.run(1.6).report.temperature_c == pytest.approx(celsius, abs=0.01)


@pytest.mark.parametrize(("model", "transfers"), [("bno055", 104), ("mpu6050", 110), ("icm20948", 106)])
def test_the_temperature_costs_no_read_with_each_sample(model, transfers):
    bench, reads = Bench(model).run(1.3), []
    read = bench.wires.read
    bench.wires.read = lambda *asked: reads.append(asked) or read(*asked)
    bench.run(1)
    assert 100 <= len(reads) <= transfers


@pytest.mark.parametrize("model", ["bno055", "icm20948"])
def test_neither_flipped_bits_nor_flicker_move_the_temperature(model):
    bench = Bench(model)
    bench.sensor.cold_c, bench.wires.glitch_rate = 25.5, 0.05
    seen = [bench.run(0.5).report.temperature_c for _ in range(20)][6:]
    assert seen in (sorted(seen), sorted(seen, reverse=True))
    assert seen == pytest.approx([25.5] * 14, abs=0.5)


@pytest.mark.parametrize(("hz", "wire_s", "count"), [(1e5, 0.00189, 100), (1e4, 0.0189, 52)])
def test_a_sample_is_as_old_as_its_read_and_costs_the_loop_nothing(hz, wire_s, count):
    bench = Bench("bno055", hz=hz).run(2).run(1)
    assert wire_s - 1e-9 <= min(bench.ages_s) <= max(bench.ages_s) <= wire_s + 0.0101
    assert len(bench.samples) == pytest.approx(count, abs=1)
    assert bench.clock.now_s == pytest.approx(3)


@pytest.mark.parametrize("identity", [0x70, 0x71, 0x72, 0x98])
def test_clones_are_accepted(identity):
    bench = Bench("mpu6050", identity=identity).run(1)
    assert bench.reads()
    assert not bench.told


def test_an_unknown_chip_is_used_with_a_warning_only_if_it_feels_gravity():
    bench = Bench("mpu6050", identity=0x5A).run(1)
    assert bench.reads()
    assert bench.said("imu_unknown", "0x5a")
    bench = Bench("mpu6050", identity=0x5A)
    bench.sensor.feel(1, RATE, (0, 0, 19.6))
    assert not bench.run(3).samples
    assert bench.said("imu_missing", "2.0 g")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("fitted", MODELS)
def test_the_wrong_chip_or_address_is_refused_with_the_right_settings(model, fitted):
    address = (0x28 if fitted == "bno055" else 0x68) + (model == fitted)
    bench = Bench(model, fitted=fitted, address=address).run(3)
    assert not bench.samples
    assert bench.said("imu_missing", f"imu.model: {fitted}", f"imu.address: {address:#x}")


@pytest.mark.parametrize(("model", "register", "value"), [("bno055", 0x07, 1), ("icm20948", 0x7F, 0x20)])
def test_a_chip_left_on_another_page_is_found(model, register, value):
    bench = Bench(model)
    bench.chip.write(0, register, value)
    assert [found.model for found in probe(MockSmbus(bench.wires, SimulatedClock(1)))] == [model]
    bench.chip.write(0, register, value)
    assert bench.run(2).reads()


@pytest.mark.parametrize("model", MODELS)
def test_bit_7_glitches_are_rejected_counted_and_explained(model):
    bench = Bench(model)
    bench.wires.glitch_rate = 0.02
    bench.run(1.5).run(10)
    assert bench.reads(within=(math.radians(15), 2.4))  # flips in low bytes are the attitude filter's
    assert bench.report.rejected_samples > 40
    assert len(bench.samples) > 880
    assert bench.said("imu_noisy", "software I2C", "SDA to GPIO 23", "SCL to GPIO 24")
    assert not bench.said("imu_missing")
    bench.wires.glitch_rate = 0
    assert not bench.run(8).report.troubles


@pytest.mark.parametrize("model", MODELS)
def test_a_short_burst_of_errors_is_ridden_through(model):
    bench = Bench(model).run(2)
    bench.wires.error_rate = 1
    bench.run(0.2)
    bench.wires.error_rate = 0.1
    assert len(bench.run(5).samples) > 300
    assert bench.reads()
    assert bench.opened == 1


@pytest.mark.parametrize(("model", "identity"), [*((model, 0x68) for model in MODELS), ("mpu6050", 0x70)])
@pytest.mark.parametrize("unnoticed", [False, True])
def test_a_reset_chip_is_set_up_again_and_no_wrong_sample_gets_out(model, identity, unnoticed):
    bench = Bench(model, identity=identity).run(2)
    bench.sensor.feel(1, (0, 0, 0.01), (0, 0, 9))
    bench.run(0.1).chip.power_up(0 if unnoticed else bench.clock.now_s)
    assert bench.run(2).said("imu_missing")
    assert bench.reads((0, 0, 0.01), (0, 0, 9))
    assert len(bench.run(1).samples) == 100
    assert not bench.told


@pytest.mark.parametrize("model", MODELS)
def test_an_unplugged_chip_is_named_in_time_tried_at_a_bounded_rate_and_comes_back(model):
    bench = Bench(model).run(2)
    bench.wires.plug(False, 2)
    assert bench.run(0.4).said("imu_missing", "no acknowledge", "errno 121")
    assert not bench.run(10).samples
    assert bench.opened <= 12
    bench.wires.plug(True, bench.clock.now_s)
    assert len(bench.run(2.5).run(1).samples) == 100
    assert not bench.told


@pytest.mark.parametrize("model", MODELS)
def test_frozen_data_is_not_passed_off_as_measurement(model):
    bench = Bench(model).run(2)
    bench.chip.frozen = True
    assert bench.run(0.3).said("imu_missing", "frozen")
    assert not bench.run(5).samples
    bench.chip.frozen = False
    assert bench.run(2).reads()


@pytest.mark.parametrize(
    ("bus", "code", "advice"),
    [
        (1, errno.ENOENT, "raspi-config"),
        (3, errno.ENOENT, "dtoverlay=i2c-gpio"),
        (1, errno.EACCES, "usermod"),
        (1, errno.EPERM, "container"),
        (1, errno.ENODEV, "modprobe"),
        (1, errno.EMFILE, "Restart"),
        (1, errno.EIO, "imu.bus"),
    ],
)
def test_a_bus_that_will_not_open_comes_with_its_remedy(monkeypatch, bus, code, advice):
    def refuse(number):
        raise OSError(code, "refused", f"/dev/i2c-{number}")

    monkeypatch.setattr(smbus2, "SMBus", refuse)
    sampler = ImuSampler(lambda: open_smbus(bus), SimulatedClock(), "bno055", None, (0, 0, 0))
    assert sampler.poll() == 1
    (trouble,) = sampler.collect().troubles
    assert f"/dev/i2c-{bus}" in trouble.seen
    assert advice in trouble.remedy


@pytest.mark.parametrize("from_s", [0, 1])
@pytest.mark.parametrize(
    ("code", "words"),
    [
        (errno.ENXIO, ["no acknowledge"]),
        (errno.EBUSY, ["driver in the kernel", "dtoverlay"]),
        (errno.ETIMEDOUT, ["timed out", "SCL"]),
        (errno.EAGAIN, ["SDA is held low"]),
        (errno.EIO, ["broke off", "Shorten its leads"]),
        (errno.EOPNOTSUPP, ["cannot make the transfers", "imu.bus"]),
        (errno.ENODEV, ["has gone"]),
        (errno.ENOMEM, ["failed: in the kernel's words", "dmesg"]),
    ],
)
def test_each_error_of_a_transfer_has_its_own_cause(monkeypatch, from_s, code, words):
    def fail(*_):
        raise OSError(code, "in the kernel's words")

    bench = Bench("mpu6050").run(from_s)
    monkeypatch.setattr(bench.wires, "_reach", fail)
    assert bench.run(3).told
    assert all(word in text for text in bench.told if "imu_missing" in text for word in words)
    assert bench.said("imu_missing", f"errno {code}")


def test_a_hung_read_holds_up_neither_collecting_nor_the_exit(monkeypatch):
    hang, release = threading.Event(), threading.Event()

    class Hanging(MockSmbus):
        def read_i2c_block_data(self, *arguments):
            if hang.is_set():
                release.wait()
            return super().read_i2c_block_data(*arguments)

    wires = I2cWires(make_imu("mpu6050", Sensor(1), 0))
    monkeypatch.setattr(smbus2, "SMBus", lambda number: Hanging(wires, time))
    with sampling(ImuSampler(lambda: open_smbus(1), time, "mpu6050", None, (0, 0, 0))) as sampler:
        while not sampler.collect().samples:
            time.sleep(0.01)
        hang.set()
        while not any("hangs" in trouble.seen for trouble in sampler.collect().troubles):
            time.sleep(0.01)
    assert any(thread.name == "imu" for thread in threading.enumerate())
    release.set()


def test_a_source_without_noise_may_stand_still():
    screen, chip = SampleFilter((0, 0, 0)), Bno055(None, 0x28)
    turning = [(0, 0, 981, 16, -16, 32 + 10 * step) for step in range(50)]
    assert all(
        screen.admit(number / 100, counts, chip) for number, counts in enumerate(turning + turning[-1:] * 100)
    )


def test_a_bno055_that_gives_nothing_in_raw_mode_is_run_in_fusion_mode(monkeypatch):
    bench = Bench("bno055")
    tuned = bench.chip._tuned
    monkeypatch.setattr(bench.chip, "_tuned", lambda: tuned() if bench.chip.pages[0][0x3D] & 8 else None)
    assert bench.run(2).run(1).reads()
    bench.chip.frozen = True
    bench.chip.pages[0][0x14:0x1A] = bytes.fromhex("1000 0000 60FF")  # fusion gives 16 counts for each °/s
    assert bench.run(0.05).run(0.05).reads([math.radians(1), 0, math.radians(-10)], within=(1e-9, 0.25))
