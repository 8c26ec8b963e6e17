"""Films a run in the MuJoCo world, as MP4 or as a small GIF."""

import math
from collections.abc import Generator
from pathlib import Path

import numpy as np

from control.body import Floats
from robot.errors import InputError, RunError
from tools.common.extras import missing_extra
from tools.common.output import check_folder, writing
from tools.sim.mujoco_world import MujocoWorld

try:
    import imageio_ffmpeg
    from PIL import Image

    from tools.sim.mujoco_picture import picture
    from tools.sim.scenery.tiles import scene_tiles
except ImportError as error:
    raise missing_extra("Video", "sim", error) from None

FORMATS = {".mp4": ((960, 544), 25), ".gif": ((480, 272), 10)}  # size, and frames a second
MOST_GIF_FRAMES = 150
GIF_COLOURS = 20
CUT_WIDTHS = 0.5  # the height at which walls and posts are drawn cut off
SLACK = 0.08  # of the body's length: how far the robot may stray before the camera follows


class Video:
    """A context manager. Call `capture` on every tick; the file is complete on leaving, even after an error.

    An MP4 plays in real time. A GIF doubles its speed whenever it would pass 150 frames.
    """

    def __init__(self, path: Path, world: MujocoWorld) -> None:
        kind = path.suffix.lower()
        if kind not in FORMATS:
            raise InputError(f"{path}: a video's name must end in {' or '.join(FORMATS)}.")
        check_folder(path)
        self._path, self._world, self._is_gif = path, world, kind == ".gif"
        self._size, self._rate_hz = FORMATS[kind]
        self._every_s = 1 / self._rate_hz
        self._began_s: float | None = None
        self._taken = 0
        self._tiles = scene_tiles(world.solids, cut_m=CUT_WIDTHS * world.body.link_width_m)
        self._aim_m = self._centre_m()
        self._frames: list[Image.Image] = []
        self._encoder: Generator[None, bytes | None, None] | None = None

    def __enter__(self) -> "Video":
        with writing(self._path):
            self._path.open("ab").close()  # better known now than after the run; an old video is kept so far
        return self

    def capture(self, time_s: float) -> None:
        if self._began_s is None:
            self._began_s = time_s
        elapsed_s = time_s - self._began_s
        while elapsed_s >= self._taken * self._every_s - 1e-6:
            self._taken += 1
            self._keep(self._frame(elapsed_s))

    def __exit__(self, *_error: object) -> None:
        if self._encoder:
            self._encoder.close()
        elif self._frames:
            self._save_gif()
        elif self._path.is_file() and not self._path.stat().st_size:
            self._path.unlink()

    def _centre_m(self) -> Floats:
        lowest_m = float(self._world.link_poses()[0][:, 2].min()) - self._world.body.link_width_m
        return np.array([*self._world.truth().centre_m, max(lowest_m, 0.0)])

    def _frame(self, elapsed_s: float) -> Image.Image:
        # A camera on a slack lead does not shake with the gait, and its still ground compresses well.
        world = self._world
        slack, centre = SLACK * world.body.link_lengths_m.sum(), self._centre_m()
        self._aim_m = np.clip(self._aim_m, centre - slack, centre + slack)
        slope = f"   slope {math.degrees(world.slope_rad):.0f}°" if world.sim.slope_deg else ""
        return picture(world, self._size, self._aim_m, f"{elapsed_s:.1f} s{slope}", self._tiles)

    def _keep(self, frame: Image.Image) -> None:
        if self._is_gif:
            self._frames.append(frame)
            if len(self._frames) > MOST_GIF_FRAMES:
                self._frames, self._every_s = self._frames[::2], 2 * self._every_s
                self._taken = len(self._frames)
            return
        try:
            if not self._encoder:
                # Absolute, or ffmpeg would take a name such as "-a.mp4" or "run:1.mp4" for something else.
                name = str(self._path.absolute())
                self._encoder = encoder = imageio_ffmpeg.write_frames(name, self._size, fps=self._rate_hz)
                encoder.send(None)
            self._encoder.send(frame.tobytes())
        except (OSError, RuntimeError) as error:
            raise RunError(f"ffmpeg could not write {self._path}: {str(error).splitlines()[0]}") from None

    def _save_gif(self) -> None:
        """With one palette and no dithering, a frame stores only what moved."""
        samples = self._frames[:: len(self._frames) // 8 + 1]
        strip = Image.fromarray(np.vstack([np.asarray(frame) for frame in samples]))
        palette = strip.quantize(GIF_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self._frames)
        try:
            first.save(self._path, save_all=True, append_images=rest, duration=1000 // self._rate_hz, loop=0)
        except OSError as error:
            raise RunError(f"Cannot write {self._path}: {error.strerror}.") from None
