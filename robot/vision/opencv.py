"""OpenCV, which is optional. Import it from here, so that its absence is an InputError that names the cure."""

import os

from robot.errors import InputError

# It would print its own complaints about a file, ahead of ours.
os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

try:
    import cv2
except ImportError as error:
    raise InputError(
        'Tags and tracking need the `vision` extra: run `pip install -e ".[vision]"` in the checkout, '
        f"or on a Raspberry Pi `sudo apt install python3-opencv` ({error})."
    ) from None

__all__ = ["cv2"]
