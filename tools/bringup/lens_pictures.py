"""Pictures of the lens sheet, from the running robot's camera or from files."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path

import numpy as np

from robot.errors import InputError, RunError
from robot.head.frames import frames_path, read_frames
from robot.vision.corners import Grey
from robot.vision.opencv import cv2
from tools.bringup.lens_fit import LensFit, fit_lens
from tools.bringup.lens_views import MOST_VIEWS, SheetViews
from tools.tracking.video import SavedVideo

PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
MOST_PICTURES, MOST_PICTURE_BYTES = 1000, 50_000_000
VIDEO_STEP_S = 0.2
SILENCE_S = 15.0  # a camera at one frame a second takes 8 s to start
MORE_VIEWS = 4  # are asked for when a fit is in doubt


def lens_from_files(paths: Sequence[Path]) -> LensFit:
    """Each is a picture, a folder of them, or a video."""
    files = [file for path in paths for file in (_pictures_in(path) if path.is_dir() else [path])]
    if len(files) > MOST_PICTURES:
        raise InputError(
            f"{len(files)} files are over the limit of {MOST_PICTURES}; some 20 pictures are enough."
        )
    views = SheetViews()
    videos = [file for file in files if file.suffix.lower() not in PICTURE_ENDINGS]
    for file in files:
        if file in videos:
            _offer_video(views, file, only_steady=True)
        else:
            views.offer(_read_picture(file))
    for file in videos if views.with_sheet and views.wanted() else ():
        _offer_video(views, file, only_steady=False)
    if views.wanted():
        raise RunError(views.shortfall())
    return fit_lens(views.kept)


def lens_from_robot(socket: Path, timeout_s: float, tell: Callable[[str], None]) -> LensFit:
    """Guides whoever holds the sheet, through `tell`, until the lens is sure."""
    return asyncio.run(_watch(frames_path(socket), time.monotonic() + timeout_s, tell))


async def _watch(path: Path, deadline_s: float, tell: Callable[[str], None]) -> LensFit:
    views, doubt, fit_at = SheetViews(), "", 0
    async with aclosing(read_frames(path)) as frames:
        while time.monotonic() < deadline_s:
            try:
                jpeg = await asyncio.wait_for(anext(frames), SILENCE_S)
            except (StopAsyncIteration, TimeoutError):
                raise RunError(
                    "The camera gives no pictures. It needs the running service, with `camera.enabled`; "
                    "`snakebot status` shows what is wrong."
                ) from None
            if not views.offered:
                tell(f"The cockpit page shows what the camera sees. {views.wanted()}")
            grey = _decoded(jpeg)
            if grey is None or not views.offer(grey, time.monotonic()):
                continue
            if not views.wanted() and len(views.kept) >= fit_at:
                try:
                    return fit_lens(views.kept)
                except RunError as error:
                    doubt, fit_at = str(error), len(views.kept) + MORE_VIEWS
                    if fit_at > MOST_VIEWS:
                        raise
            tell(f"View {len(views.kept)} taken. {views.wanted() or doubt}")
    raise RunError(f"The time ran out. {views.shortfall() if views.wanted() else doubt}")


def _pictures_in(folder: Path) -> list[Path]:
    try:
        files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    if not (pictures := sorted(file for file in files if file.suffix.lower() in PICTURE_ENDINGS)):
        raise InputError(f"{folder} holds no picture that ends in {', '.join(PICTURE_ENDINGS)}.")
    return pictures


def _offer_video(views: SheetViews, path: Path, *, only_steady: bool) -> None:
    last_s = -math.inf
    for time_s, grey in SavedVideo(path).frames():
        if time_s - last_s > VIDEO_STEP_S - 0.01:
            views.offer(grey, time_s if only_steady else None)
            last_s = time_s


def _read_picture(path: Path) -> Grey:
    try:
        if path.stat().st_size > MOST_PICTURE_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_PICTURE_BYTES // 10**6} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if (grey := _decoded(data)) is None:
        raise InputError(f"{path} is not a picture, or is damaged.")
    return grey


def _decoded(data: bytes) -> Grey | None:
    """As the sensor saw it, however it is meant to be turned for showing."""
    try:
        grey = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION
        )
    except cv2.error:
        return None
    return None if grey is None else np.asarray(grey, np.uint8)
