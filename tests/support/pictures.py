"""Pictures of printed things through a known lens. They use OpenCV's own geometry, and none of the product's."""

import functools

import cv2
import numpy as np

GAMMA = 2.2
PAPER, INK = 0.8, 0.04  # shares of the light that they give back


def camera_matrix(lens):
    (focal_x, focal_y), (centre_x, centre_y) = lens.focal_px, lens.centre_px
    return np.array([[focal_x, 0, centre_x], [0, focal_y, centre_y], [0, 0, 1]], float)


def project(lens, pose, points_m):
    """`pose` is the rotation and the shift that take the world to the camera."""
    turn, shift = cv2.Rodrigues(pose[0])[0], pose[1]
    points_m = np.array(points_m, float)
    return cv2.projectPoints(points_m, turn, shift, camera_matrix(lens), np.array(lens.distortion))[0][:, 0]


def looking(at_m, distance_m, slant_deg, from_deg=-90.0, roll_deg=0.0):
    """The pose of a camera that is `slant_deg` off the vertical above a point."""
    slant, side = np.radians([slant_deg, from_deg])
    back = np.array([np.sin(slant) * np.cos(side), np.sin(slant) * np.sin(side), np.cos(slant)])
    right = np.array([-np.sin(side), np.cos(side), 0])
    roll = cv2.Rodrigues(np.array([0, 0, np.radians(roll_deg)]))[0]
    rotation = roll @ np.array([right, np.cross(-back, right), -back])
    return rotation, -rotation @ (np.array(at_m) + distance_m * back)


@functools.lru_cache(maxsize=2)
def rays(lens):
    """The ray of each pixel, as x/z and y/z."""
    pixels = np.indices((lens.height_px, lens.width_px), np.float32)[::-1].reshape(2, -1).T[:, None].copy()
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    exact = (cv2.TERM_CRITERIA_COUNT, 25, 0)
    found = undistort(pixels, camera_matrix(lens), np.array(lens.distortion), R=None, P=None, criteria=exact)
    return found.reshape(lens.height_px, lens.width_px, 2)


def paint(light, lens, pose, texture, corners_m):
    """Lay a flat `texture` over `light`. Its top left, top right, bottom right and bottom left are given."""
    corners_m = np.array(corners_m, float)
    seen = corners_m @ pose[0].T + pose[1]
    outline = np.linspace(corners_m, np.roll(corners_m, 1, axis=0), 8).reshape(-1, 3)
    pixels = project(lens, pose, outline)
    left, top = np.clip(pixels.min(axis=0) - 3, 0, light.shape[::-1]).astype(int)
    right, bottom = np.clip(pixels.max(axis=0) + 4, 0, light.shape[::-1]).astype(int)
    if left == right or top == bottom:
        return
    height, width = texture.shape
    edges = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) - 0.5
    scale = lens.focal_px[0]
    to_texture = cv2.getPerspectiveTransform((scale * seen[:, :2] / seen[:, 2:]).astype(np.float32), edges)
    places = cv2.perspectiveTransform(scale * rays(lens)[top:bottom, left:right], to_texture)
    # A pixel gathers the light of its whole area.
    texels_per_pixel = width / np.linalg.norm(pixels[0] - pixels[1])
    layers = cv2.GaussianBlur(
        np.pad(np.dstack([texture, np.ones_like(texture)]), ((8, 8), (8, 8), (0, 0))),
        (0, 0),
        max(0.45 * texels_per_pixel, 0.3),
    )
    shade, cover = cv2.split(cv2.remap(layers, places + 8, None, cv2.INTER_LINEAR))
    light[top:bottom, left:right] = light[top:bottom, left:right] * (1 - cover) + shade


def printed(picture):
    """A picture from 0 to 255 as ink on paper."""
    return (INK + (PAPER - INK) * (picture / 255)).astype(np.float32)


def square(centre_m, side_m, heading_rad):
    """The corners of a square that lies flat, with its top edge towards the heading."""
    up = np.array([np.cos(heading_rad), np.sin(heading_rad), 0])
    right = np.array([up[1], -up[0], 0])
    return np.array(centre_m) + side_m / 2 * np.array([up - right, up + right, right - up, -right - up])


def mottled(shape, random):
    """A surface with detail at every scale."""
    layers = [
        cv2.resize(random.random((shape[0] // size + 2, shape[1] // size + 2), np.float32), shape[::-1])
        for size in (2, 7, 25, 90)
    ]
    return 0.03 + 0.6 * np.mean(layers, axis=0) ** 1.7


def develop(light, random, blur_px=1.0, noise=3.0):
    """What a camera makes of the light: it is blurred before the sensor's curve, so white eats into black."""
    levels = 255 * cv2.pow(cv2.GaussianBlur(light, (0, 0), blur_px), 1 / GAMMA)
    levels += noise * random.standard_normal(light.shape, np.float32)
    return np.clip(levels + 0.5, 0, 255).astype(np.uint8)
