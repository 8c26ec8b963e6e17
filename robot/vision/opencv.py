"""OpenCV, which is optional. Import it from here, so that its absence is an InputError that names the cure."""

from robot.errors import InputError

try:
    import cv2
except ImportError as error:
    raise InputError(
        'Tags and tracking need the `vision` extra: run `pip install ".[vision]"` in the checkout, '
        f"or on a Raspberry Pi `sudo apt install python3-opencv` ({error})."
    ) from None

__all__ = ["cv2"]
