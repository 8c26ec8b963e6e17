"""The messages of the camera."""

from array import array
from contextlib import suppress

from robot.errors import InputError
from robot.settings.sections import CameraSettings
from tools.ros import topics
from tools.ros.conversion import CAMERA_FRAME
from tools.ros.topics import Fields, Messages, header


def picture_messages(jpeg: bytes, camera: CameraSettings, stamp_ns: int) -> Messages:
    stamped = {"header": header(stamp_ns, CAMERA_FRAME)}
    picture = {"format": "jpeg", "data": array("B", jpeg)}  # rclpy would check bytes one at a time
    return [(topics.PICTURES, stamped | picture), (topics.LENS, stamped | _lens(camera))]


def _lens(camera: CameraSettings) -> Fields:
    """Matrices of zeros are ROS's word for a lens that has not been measured, as at this shape of picture."""
    fields: Fields = dict(zip(("width", "height"), camera.size_px, strict=True))
    with suppress(InputError):
        if lens := camera.lens and camera.lens.scaled_to(*camera.size_px):
            (across, down), (x, y) = lens.focal_px, lens.centre_px
            fields |= {
                "distortion_model": "plumb_bob",
                "d": list(lens.distortion),
                "k": [across, 0.0, x, 0.0, down, y, 0.0, 0.0, 1.0],
                "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
                "p": [across, 0.0, x, 0.0, 0.0, down, y, 0.0, 0.0, 0.0, 1.0, 0.0],
            }
    return fields
