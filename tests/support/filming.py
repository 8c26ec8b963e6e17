"""A phone's video of a simulated drive, with the truth of every frame.

The lens is unknown to the tracker and not quite its model. There is texture, uneven light, blur from focus and
from motion, a rolling shutter, noise, an uneven frame rate and H.264. The floor's tags are laid with a tape
measure, printed a little off scale, and now and then covered.
"""

import math
import subprocess
from dataclasses import dataclass

import cv2
import imageio_ffmpeg
import numpy as np

from robot.settings.lens import Lens
from robot.vision.tags import tag_picture
from tests.support import pictures
from tests.support.fleet_drive import link_pose

FLOOR = {1: (0, 0), 2: (2, 0), 3: (2, 1.4), 4: (0, 1.4)}
SIZE_M = 0.12
READOUT_S, EXPOSURE_S = 0.02, 1 / 100
TEXELS_A_METRE, FLOOR_FROM_M, FLOOR_SIDE_M = 400, -3.0, 8.0
CLOCK_HZ = 120  # frames come every three to five of its beats


@dataclass
class Filming:
    drive: object
    seed: int
    from_s: float  # on the robot's clock
    length_s: float
    hand_held: bool = False
    slant_deg: float = 30.0
    size_px: tuple[int, int] = (1920, 1080)
    robot_size_m: float = SIZE_M

    def __post_init__(self):
        random = self.random = np.random.default_rng(self.seed)
        width, height = self.size_px
        focal = width * random.uniform(0.65, 0.9)
        centre = np.array(self.size_px) / 2 + random.uniform(-0.008, 0.008, 2) * width
        k1, tangential = random.uniform(-0.12, 0.1), random.uniform(-0.001, 0.001, 2)
        distortion = (k1, -k1 * random.uniform(0, 1), *tangential, random.uniform(-0.02, 0.02))
        self.lens = Lens(width, height, (focal, focal), tuple(centre), distortion)
        self.link = int(random.integers(self.drive.centres_m.shape[1]))
        self.blur_px = random.uniform(0.8, 1.4) * width / 1920
        self._scale = random.uniform(0.99, 1.01)
        self._floor = {
            tag: ([*(place + random.normal(0, 0.001, 2)), 0], random.uniform(0, math.tau))
            for tag, place in FLOOR.items()
        }
        self._lay_drive()
        self._aim_camera()
        # Two tags are covered for a while each, partly at once.
        hidden_s = self.length_s * (random.uniform(0.2, 0.4) + np.array([[0, 0.25], [0.15, 0.4]]))
        self._hidden_s = dict(zip(random.permutation(list(FLOOR)).tolist(), hidden_s, strict=False))
        beats = np.cumsum(random.choice([3, 4, 4, 4, 4, 5], math.ceil(self.length_s * 40)))
        beats += np.arange(len(beats)) // 45 * 4  # and a frame is dropped now and then
        self.beats = [0, *beats[beats < self.length_s * CLOCK_HZ].tolist()]
        self.times_s = np.array(self.beats) / CLOCK_HZ

    def _lay_drive(self):
        """Somewhere among the floor's tags, any way round."""
        self._turn = cv2.Rodrigues(np.array([0, 0, self.random.uniform(0, math.tau)]))[0]
        middle_m = link_pose(self.drive, self.link, self.from_s + self.length_s / 2)[0] * [1, 1, 0]
        self._shift_m = [*self.random.uniform((0.45, 0.4), (1.55, 1.0)), 0] - self._turn @ middle_m
        self._above_m = self.drive.configuration.settings.body.link_width_m / 2 + 0.005
        self.height_m = round(self.drive.centres_m[0, self.link, 2] + self._above_m, 3)

    def _aim_camera(self):
        """From just far enough to have the floor's tags in view."""
        side_deg, roll_deg = (
            self.random.choice([-90, 90]) + self.random.uniform(-12, 12),
            self.random.uniform(-3, 3),
        )
        corners_m = [[x, y, 0] for x in (-0.1, 2.1) for y in (-0.1, 1.5)]
        for distance_m in np.arange(2, 6, 0.05):
            self._pose = pictures.looking([1, 0.7, 0], distance_m, self.slant_deg, side_deg, roll_deg)
            if (np.abs(pictures.project(self.lens, self._pose, corners_m) / self.size_px - 0.5) < 0.47).all():
                break
        # Sway and tremor, of about 1° and 2 cm in all.
        self._shake_hz, self._shake_phases = (
            np.array([0.13, 0.4, 1.3, 7]),
            self.random.uniform(0, math.tau, (6, 4)),
        )
        self._shake = np.outer([0.012] * 3 + [0.02] * 3, [1, 0.5, 0.12, 0.01]) * self.hand_held

    def tags_file(self, path):
        floor = {tag: list(place) for tag, place in FLOOR.items()}
        path.write_text(
            f"size_m: {{floor: {SIZE_M}, robot: {self.robot_size_m}}}\nfloor: {floor}\n"
            f"robot: {{tag: 0, height_m: {self.height_m}, link: {self.link}}}\n"
        )
        return path

    def truth(self, time_s):
        """The tag's x, y and heading in degrees, at a time from the video's start."""
        centre_m, attitude = self._link(self.link, time_s)
        x_m, y_m, _ = centre_m + self._above_m * attitude[:, 2]
        return x_m, y_m, math.degrees(math.atan2(attitude[1, 0], attitude[0, 0]))

    def _link(self, link, time_s):
        centre_m, attitude = link_pose(self.drive, link, self.from_s + time_s)
        return self._turn @ centre_m + self._shift_m, self._turn @ attitude

    def _camera(self, time_s):
        shake = (self._shake * np.sin(math.tau * self._shake_hz * time_s + self._shake_phases)).sum(axis=1)
        turn = cv2.Rodrigues(shake[:3])[0]
        return turn @ self._pose[0], turn @ self._pose[1] + shake[3:]

    def frames(self):
        ground = pictures.mottled((round(FLOOR_SIDE_M * TEXELS_A_METRE),) * 2, self.random)
        shading = np.linspace(0.6, 1.1, self.size_px[0], dtype=np.float32)
        backdrop = None
        for time_s in self.times_s:
            if self.hand_held or backdrop is None:
                rotation, shift = self._camera(time_s)
                from_ground = np.column_stack(
                    [rotation[:, :2] / TEXELS_A_METRE, shift + FLOOR_FROM_M * rotation[:, :2].sum(1)]
                )
                places = cv2.perspectiveTransform(pictures.rays(self.lens), np.linalg.inv(from_ground))
                backdrop = cv2.remap(ground, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            light = backdrop.copy()
            for tag, (centre_m, heading_rad) in self._floor.items():
                corners_m = pictures.square(centre_m, 1.25 * SIZE_M * self._scale, heading_rad)
                self._expose(
                    light, time_s, pictures.printed(tag_picture(tag, 16)), lambda _, at=corners_m: at
                )
                begins_s, ends_s = self._hidden_s.get(tag, (0, 0))
                if begins_s < time_s < ends_s:  # a foot passes over it
                    foot_m = np.add(
                        centre_m, [0.3 * ((time_s - begins_s) / (ends_s - begins_s) - 0.5), 0, 0.03]
                    )
                    pictures.paint(
                        light,
                        self.lens,
                        self._camera(time_s),
                        ground[:64, :64] / 3,
                        pictures.square(foot_m, 0.2, 0.3),
                    )
            self._paint_robot(light, time_s)
            yield pictures.develop(light * shading, self.random, self.blur_px)

    def _paint_robot(self, light, time_s):
        def face(link, length_m, width_m, at_s):
            centre_m, attitude = self._link(link, at_s)
            corners = np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]]) * [
                length_m / 2,
                width_m / 2,
                0,
            ]
            return centre_m + np.add(corners, [0, 0, self._above_m]) @ attitude.T

        body, shell = self.drive.configuration.settings.body, np.full((8, 8), 0.05, np.float32)
        for link, length_m in enumerate(body.link_length_m):
            pictures.paint(
                light, self.lens, self._camera(time_s), shell, face(link, length_m, body.link_width_m, time_s)
            )
        side_m = 1.25 * self.robot_size_m * self._scale
        self._expose(
            light,
            time_s,
            pictures.printed(tag_picture(0, 16)),
            lambda at_s: face(self.link, side_m, side_m, at_s),
        )

    def _expose(self, light, time_s, texture, corners_at):
        """Each corner is seen when the shutter passes its row, and smeared over the exposure."""
        pixels = pictures.project(self.lens, self._camera(time_s), corners_at(time_s))
        rows_s = time_s + READOUT_S * (pixels[:, 1] / self.size_px[1] - 0.5)
        left, top = np.maximum(pixels.min(axis=0) - 12, 0).astype(int)
        window = np.s_[top : int(pixels[:, 1].max()) + 12, left : int(pixels[:, 0].max()) + 12]
        behind, exposures = light[window].copy(), []
        for late_s in np.array([-1, 0, 1]) * EXPOSURE_S / 3:
            seen_m = [
                self._camera(at_s)[0] @ corners_at(at_s)[corner] + self._camera(at_s)[1]
                for corner, at_s in enumerate(rows_s + late_s)
            ]
            light[window] = behind
            pictures.paint(light, self.lens, (np.eye(3), np.zeros(3)), texture, seen_m)
            exposures.append(light[window].copy())
        light[window] = np.mean(exposures, axis=0)

    def save(self, path, rotation_deg=0):
        """At a phone's bit rate. Each frame's beat is the sum of the steps before it."""
        ffmpeg, (width, height) = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y"], self.size_px
        steps = [f"{step}*gt(N,{at})" for at, step in enumerate(np.diff(self.beats) - 4) if step]
        while len(steps) > 1:  # ffmpeg refuses a long flat sum
            steps = [f"({'+'.join(steps[at : at + 8])})" for at in range(0, len(steps), 8)]
        command = [
            *ffmpeg,
            *f"-f rawvideo -pix_fmt gray -s {width}x{height} -r {CLOCK_HZ} -noautorotate".split(),
            *f"-display_rotation {rotation_deg} -i - -vf setpts='4*N+{''.join(steps) or 0}' -fps_mode vfr".split(),
            *f"-c:v libx264 -preset superfast -threads 1 -b:v {width * height * 7} -pix_fmt yuv420p".split(),
            str(path),
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            for frame in self.frames():
                encoder.stdin.write(frame.tobytes())
        assert encoder.returncode == 0
        return path

    def errors(self, table):
        """Millimetres and degrees for each row of a track, NaN where it is empty."""
        true = np.array([self.truth(time_s) for time_s in table[:, 0]])
        turned_deg = (table[:, 3] - true[:, 2] + 180) % 360 - 180
        return 1000 * np.linalg.norm(table[:, 1:3] - true[:, :2], axis=1), np.abs(turned_deg)
