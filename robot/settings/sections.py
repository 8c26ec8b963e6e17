"""Every setting of the firmware, with its type, range and default. Free of numpy, for a quick start."""

from typing import Annotated, Any, Literal

import msgspec

from control.model.ground import Ground
from control.section import Section, about, within
from drivers.st3035.protocol import HIGHEST_ID
from drivers.st3035.registers import STEPS_PER_TURN
from robot.settings.lens import Lens

SETTINGS_FORMAT = 1
FEWEST_JOINTS, MOST_JOINTS = 4, 24

Length = Annotated[float, msgspec.Meta(ge=0.01, le=1.0)]
Mass = Annotated[float, msgspec.Meta(ge=0.005, le=10.0)]
Turn = Annotated[float, msgspec.Meta(ge=-360, le=360)]
Offset = Annotated[float, msgspec.Meta(ge=-500, le=500)]
Slope = Annotated[float, msgspec.Meta(ge=-2, le=2)]


class Joint(Section, frozen=True):
    id: Annotated[int, within(0, HIGHEST_ID, "The servo's id on the bus")]
    axis: Annotated[Literal["yaw", "pitch"], about("Which way the joint bends")] = "yaw"
    sign: Annotated[Literal[1, -1], about("-1 if a rising count makes the angle fall")] = 1
    zero: Annotated[int, within(0, STEPS_PER_TURN - 1, "The count at which the joint is straight")] = 2048
    limit_deg: Annotated[float, within(1, 175, "Travel to either side of straight")] = 100.0
    offset: (
        Annotated[int, within(-2047, 2047, "The servo's saved offset, without which `zero` is wrong")] | None
    ) = None


class BodySettings(Section, frozen=True):
    link_length_m: Annotated[Length | tuple[Length, ...], about("One value, or a list from head to tail")] = (
        0.14
    )
    link_mass_kg: Annotated[Mass | tuple[Mass, ...], about("One value, or a list from head to tail")] = 0.2
    link_width_m: Annotated[float, within(0.005, 0.5, "The body's width")] = 0.06
    joints: Annotated[tuple[Joint, ...], about("4 to 24 joints, head to tail; only `id` is required")] = (
        tuple(Joint(id=number) for number in range(1, 10))
    )

    def __post_init__(self) -> None:
        count = len(self.joints)
        if not FEWEST_JOINTS <= count <= MOST_JOINTS:
            raise ValueError(f"`joints` lists {count} joints; list from {FEWEST_JOINTS} to {MOST_JOINTS}")
        for servo_id in self.ids:
            if self.ids.count(servo_id) > 1:
                raise ValueError(f"`joints` repeats servo id {servo_id}; give each servo an id of its own")
        for key, value in (("link_length_m", self.link_length_m), ("link_mass_kg", self.link_mass_kg)):
            if isinstance(value, tuple) and len(value) != count + 1:
                raise ValueError(
                    f"`{key}` lists {len(value)} values, but {count} joints make {count + 1} links; "
                    "give one value, or one for each link"
                )

    @property
    def ids(self) -> list[int]:
        return [joint.id for joint in self.joints]


class ServoSettings(Section, frozen=True):
    speed_limit_deg_s: Annotated[float, within(5, 720, "No joint's goal moves faster than this")] = 240.0
    torque_limit: Annotated[float, within(0.05, 1, "The share of stall torque that a servo may use")] = 1.0
    top_speed_deg_s: Annotated[
        float, within(5, 2000, "Speed with no load; `calibrate servos` measures it")
    ] = 270.0
    acceleration_deg_s2: Annotated[float, within(10, 1e5, "Top acceleration; measured likewise")] = 2230.0
    lag_s: Annotated[float, within(0.005, 0.5, "How far a joint trails its goal; measured likewise")] = 0.04
    play_deg: Annotated[float, within(0, 10, "Free play from side to side; measured likewise")] = 1.0
    stiffness_nm_rad: Annotated[float, within(1, 200, "Torque for each radian of error")] = 18.0
    rated_torque_nm: Annotated[float, within(0.05, 50, "Torque that a servo can give all day")] = 1.14
    stall_torque_nm: Annotated[float, within(0.1, 100, "Torque at standstill and 12 V")] = 3.43


class BusSettings(Section, frozen=True):
    port: Annotated[str, about("The adapter's serial port, or a pseudo-terminal")] = "/dev/ttyUSB0"
    baud: Annotated[
        Literal[1000000, 500000, 250000, 128000, 115200, 76800, 57600, 38400], about("The servos' bit rate")
    ] = 1000000
    reads: Annotated[Literal["auto", "sync", "single"], about("`auto` reads singly if sync reads fail")] = (
        "auto"
    )


LOWEST_IMU_HZ = 50  # fewer samples alias a slow loop's jerks into degrees of heading


class ImuSettings(Section, frozen=True):
    model: Annotated[Literal["bno055", "mpu6050", "icm20948", "none"], about("The chip in the head")] = (
        "bno055"
    )
    bus: Annotated[int, within(0, 255, "The N of /dev/i2c-N")] = 1
    address: Annotated[int, within(3, 0x77, "Left out: 0x28 for a BNO055, 0x68 for the others")] | None = None
    mounting_deg: Annotated[
        tuple[Turn, Turn, Turn],
        about("Roll, pitch and yaw of the chip in the head; `calibrate imu` finds it"),
    ] = (0.0, 0.0, 0.0)
    gyro_scale: Annotated[
        float,
        within(0.9, 1.1, "Multiplies the turn rate about the head's z; `calibrate imu --turns` finds it"),
    ] = 1.0
    gyro_bias_deg_s_per_c: Annotated[
        tuple[Slope, Slope, Slope],
        about("How the bias follows heat, on the chip's axes; `calibrate imu --warm-up` finds it"),
    ] = (0.0, 0.0, 0.0)
    accelerometer_offset_mg: Annotated[
        tuple[Offset, Offset, Offset], about("On the chip's axes; `calibrate imu` finds it")
    ] = (0.0, 0.0, 0.0)
    rest_s: Annotated[
        float, within(0.5, 60, "Least rest in which to measure the gyro's bias before moving")
    ] = 3.0
    fresh_rest_s: Annotated[float, within(0.5, 120, "The same for `drive --fresh`")] = 10.0
    rate_hz: Annotated[
        float, within(LOWEST_IMU_HZ, 100, "Samples a second; lower it only for a slow computer")
    ] = 100.0


class LoopSettings(Section, frozen=True):
    rate_hz: Annotated[float, within(10, 1000, "Ticks a second")] = 100.0
    priority: Annotated[int, within(0, 99, "Real-time priority, where allowed; 0 asks for none")] = 50


class MotionSettings(Section, frozen=True):
    blend_s: Annotated[
        float, within(0.1, 10, "Least time in which one shape or gait gives way to the next")
    ] = 1.0
    ease_deg_s: Annotated[float, within(5, 240, "Peak joint speed while easing to a shape")] = 60.0
    lookahead_m: (
        Annotated[float, within(0.05, 5, "How far along a path the robot aims. Left out: to suit the body")]
        | None
    ) = None


class SafetySettings(Section, frozen=True):
    hold_s: Annotated[float, within(1, 86400, "A robot left holding relaxes after this, unless anchored")] = (
        60.0
    )
    stall_load: Annotated[float, within(0.1, 1, "A joint that stands still above this duty is stalled")] = 0.6
    stall_s: Annotated[float, within(0.1, 10, "How long a stall may last")] = 1.0
    tracking_deg: Annotated[float, within(2, 180, "How far a joint may be from its goal")] = 30.0
    tracking_s: Annotated[float, within(0.1, 10, "How long it may be further off")] = 1.5
    warm_c: Annotated[float, within(20, 100, "A servo this warm brings a warning")] = 55.0
    hot_c: Annotated[float, within(20, 100, "A servo this hot makes the robot go limp")] = 65.0
    battery_cells: Annotated[int, within(0, 4, "Lithium cells in series; 0 for a bench supply")] = 3
    cell_low_v: Annotated[float, within(2, 4.2, "Volts a cell that bring a warning")] = 3.5
    cell_empty_v: Annotated[float, within(2, 4.2, "Volts a cell at which the robot goes limp")] = 3.3

    def __post_init__(self) -> None:
        if self.warm_c >= self.hot_c:
            raise ValueError("`warm_c` must be below `hot_c`, so that a warning comes first")
        if self.cell_low_v <= self.cell_empty_v:
            raise ValueError("`cell_low_v` must be above `cell_empty_v`, so that a warning comes first")


class CameraSettings(Section, frozen=True):
    enabled: Annotated[bool, about("Run the camera")] = True
    width_px: Annotated[int, within(64, 4096, "Width of the picture")] = 640
    height_px: Annotated[int, within(64, 4096, "Height of the picture")] = 480
    rate_hz: Annotated[float, within(1, 120, "Frames a second")] = 15.0
    upside_down: Annotated[bool, about("Turn the picture by half a turn")] = False
    lens: Annotated[Lens | None, about("The lens; `calibrate camera` measures it")] = None
    tags: Annotated[str | None, about("The tags file, whose `walls` the camera takes fixes from")] = None
    vision: Annotated[bool, about("[Measure](vision.md) by the camera, if OpenCV is installed")] = True
    vision_share: Annotated[float, within(0.02, 1, "The most of one core that this may take")] = 0.25

    @property
    def size_px(self) -> tuple[int, int]:
        """The camera takes only even sizes."""
        return self.width_px // 2 * 2, self.height_px // 2 * 2


class LightSettings(Section, frozen=True):
    enabled: Annotated[bool, about("Drive the lamp")] = True
    pin: Annotated[int, within(0, 27, "The GPIO, in BCM numbering, that switches the lamp")] = 18
    pwm_hz: Annotated[int, within(50, 10000, "Dimming frequency; a low one bands the picture")] = 2000


class WebSettings(Section, frozen=True):
    enabled: Annotated[bool, about("Serve the cockpit page and the telemetry stream")] = True
    host: Annotated[str, about("Where to listen; 0.0.0.0 opens it to the Wi-Fi, and :: adds IPv6")] = (
        "127.0.0.1"
    )
    port: Annotated[int, within(0, 65535, "The port; 0 takes a free one")] = 8080


class LogSettings(Section, frozen=True):
    enabled: Annotated[bool, about("Record logs")] = True
    budget_mb: Annotated[float, within(0.01, 1e7, "The oldest logs go when all together pass this size")] = (
        2000.0
    )
    file_mb: Annotated[float, within(0.01, 1e5, "A new file begins at this size")] = 100.0


class PathSettings(Section, frozen=True):
    state: Annotated[str | None, about("Folder for calibration, saved tuning, the token and the latch")] = (
        None
    )
    logs: Annotated[str | None, about("Folder for logs, stills and video")] = None
    socket: Annotated[str | None, about("The command socket")] = None


class Settings(Section, frozen=True):
    format: Annotated[int, within(1, SETTINGS_FORMAT, "The version of the settings format")] = SETTINGS_FORMAT
    body: BodySettings = BodySettings()
    servo: ServoSettings = ServoSettings()
    ground: Ground = Ground()
    bus: BusSettings = BusSettings()
    imu: ImuSettings = ImuSettings()
    loop: LoopSettings = LoopSettings()
    motion: MotionSettings = MotionSettings()
    safety: SafetySettings = SafetySettings()
    camera: CameraSettings = CameraSettings()
    light: LightSettings = LightSettings()
    web: WebSettings = WebSettings()
    log: LogSettings = LogSettings()
    paths: PathSettings = PathSettings()
    plugins: Annotated[tuple[str, ...], about("Python files that add gaits or laws")] = ()
    # Each one's own type checks its section, in robot/core/catalogue.py, since gaits and laws need numpy.
    gaits: Annotated[dict[str, dict[str, Any]], about("A section for each gait, by name")] = {}
    laws: Annotated[
        dict[str, dict[str, Any]], about("A section for each plugin's law that has settings")
    ] = {}
