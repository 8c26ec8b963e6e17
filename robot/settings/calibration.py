"""What the `calibrate` commands measured. It is saved apart from the settings, and laid over them."""

from pathlib import Path
from typing import Any

import msgspec

from control.model.ground import Ground
from control.section import Section
from robot.errors import InputError, SettingError
from robot.settings.dotted_keys import flatten
from robot.settings.lens import Lens
from robot.settings.sections import BodySettings, Joint
from robot.storage import save_atomically

CALIBRATION_FORMAT = 3
CALIBRATION_FILE = "calibration.json"
UNKNOWN_GROUND = flatten(Ground(), "ground.")
FRICTION_KEYS = ("ground.along", "ground.across", "ground.friction")
SURFACE_KEYS = (*FRICTION_KEYS, "ground.bearing_share", "ground.stiff", "ground.uncertainty")

Surfaces = dict[str, dict[str, Any]]  # each one's friction by dotted key, by its name


class ImuCalibration(Section, frozen=True):
    mounting_deg: tuple[float, float, float]
    gyro_bias_deg_s: tuple[float, float, float]  # for comparison only: it is measured afresh at every rest
    # Since format 2. None has not been measured, and leaves the setting of that name alone.
    gyro_scale: float | None = None
    gyro_bias_deg_s_per_c: tuple[float, float, float] | None = None
    accelerometer_offset_mg: tuple[float, float, float] | None = None

    def changes(self) -> dict[str, Any]:
        """Its settings by dotted key."""
        return {
            f"imu.{name}": value
            for name, value in msgspec.structs.asdict(self).items()
            if value is not None and name != "gyro_bias_deg_s"
        }


class ServoCalibration(Section, frozen=True):
    """The keys of the `servo` section that can be measured."""

    lag_s: float
    play_deg: float
    top_speed_deg_s: float
    acceleration_deg_s2: float


class Surface(Section, frozen=True):
    ground: Ground
    uncertainty: float  # of the speed, as a share of it
    method: str

    def changes(self, name: str) -> dict[str, Any]:
        """The settings that put it in use, by dotted key."""
        return flatten(self.ground, "ground.") | {
            "ground.surface": name,
            "ground.uncertainty": self.uncertainty,
        }


class Calibration(Section, frozen=True):
    format: int = CALIBRATION_FORMAT
    joints: tuple[Joint, ...] = ()
    imu: ImuCalibration | None = None
    servo: ServoCalibration | None = None
    surfaces: dict[str, Surface] = {}
    surface: str | None = None  # the one in use, unless `ground.surface` names another
    lens: Lens | None = None  # since format 3

    def changes(self, body: BodySettings) -> dict[str, Any]:
        """Its settings by dotted key. Joints count only if they are this body's servos."""
        changes: dict[str, Any] = {}
        measured = {joint.id: joint for joint in self.joints}
        if set(measured) == set(body.ids):
            changes["body.joints"] = [
                msgspec.structs.asdict(measured[joint.id])
                | {"limit_deg": min(joint.limit_deg, measured[joint.id].limit_deg)}
                for joint in body.joints
            ]
        if self.imu:
            changes |= self.imu.changes()
        if self.servo:
            changes |= flatten(self.servo, "servo.")
        if self.lens:
            changes |= flatten(self.lens, "camera.lens.")
        return changes

    @property
    def frictions(self) -> Surfaces:
        return {
            name: {key: one.changes(name)[key] for key in SURFACE_KEYS} for name, one in self.surfaces.items()
        }

    def with_surface(self, changes: dict[str, Any]) -> dict[str, Any]:
        return with_surface(changes, self.frictions)


def with_surface(changes: dict[str, Any], surfaces: Surfaces) -> dict[str, Any]:
    """`changes`, with the friction of the surface that they name, and all else that they imply for the ground."""
    name = changes.get("ground.surface")
    if name is None:
        return by_hand(changes)
    if not isinstance(name, str) or name not in surfaces:
        known = ", ".join(surfaces) or "none"
        raise SettingError(
            "ground.surface",
            f"no surface {name!r} is calibrated (there are: {known}); run `calibrate ground`",
        )
    return changes | surfaces[name]


def by_hand(changes: dict[str, Any]) -> dict[str, Any]:
    """Friction that is given is no surface's, and is not learnt even if it equals the default."""
    if changes.get("ground.learn") is True:
        return UNKNOWN_GROUND | changes
    if changes.keys() & FRICTION_KEYS:
        return {"ground.surface": None, "ground.uncertainty": None, "ground.learn": False} | changes
    return changes


class _Versioned(msgspec.Struct):
    format: int


def load_calibration(state_folder: Path) -> Calibration:
    path = state_folder / CALIBRATION_FILE
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > CALIBRATION_FORMAT:
            raise InputError(f"{path} has format {version}, from a newer snakebot; upgrade this one.")
        return msgspec.json.decode(text, type=Calibration)
    except (FileNotFoundError, NotADirectoryError):
        return Calibration()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(
            f"{path} is damaged ({error}); put {path.name}.bak in its place, or delete it."
        ) from None


def save_calibration(state_folder: Path, calibration: Calibration) -> Path:
    path = state_folder / CALIBRATION_FILE
    current = msgspec.structs.replace(calibration, format=CALIBRATION_FORMAT)  # its file may have been older
    save_atomically(path, msgspec.json.format(msgspec.json.encode(current)).decode() + "\n")
    return path
