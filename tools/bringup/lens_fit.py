"""From views of the lens sheet to a lens, and to how sure it is."""

import math
from dataclasses import dataclass

import msgspec
import numpy as np

from control.body import Floats
from robot.errors import RunError
from robot.settings.lens import Lens
from robot.vision.corners import fit_corners
from robot.vision.opencv import cv2
from robot.vision.projection import to_pixels, to_rays
from robot.vision.tags import tag_cells
from tools.bringup.lens_views import FEWEST_VIEWS, SheetView

GROUPS = 12  # of views, which are left out in turn to see how much the lens depends on each
MOST_MISFIT = 1 / 1000  # RMS, as a share of the picture's diagonal
MOST_FOCAL_UNCERTAINTY, MOST_BEARING_UNCERTAINTY_DEG = 0.015, 0.6


@dataclass(frozen=True)
class LensFit:
    """Each uncertainty is two standard deviations."""

    lens: Lens
    views: int
    misfit_px: float  # RMS
    focal_uncertainty: float  # as a share of it
    bearing_uncertainty_deg: float  # of the direction in which a pixel looks: RMS over the picture

    @property
    def field_deg(self) -> Floats:
        """Across and down."""
        lens = self.lens
        sides = [
            [(0, lens.centre_px[1]), (lens.centre_px[0], 0)],
            [(lens.width_px, lens.centre_px[1]), (lens.centre_px[0], lens.height_px)],
        ]
        first, last = np.degrees(np.arctan(to_rays(lens, np.array(sides))))
        field: Floats = np.diagonal(last - first)
        return field


def fit_lens(views: list[SheetView]) -> LensFit:
    """Raises RunError if the views disagree, or leave the lens in doubt."""
    try:
        return _checked(_fitted(views))
    except (cv2.error, msgspec.ValidationError):
        raise RunError("No lens fits these views. Keep the sheet flat, and the zoom as it is.") from None


def _fitted(views: list[SheetView]) -> LensFit:
    lens, _ = _solve(views, None, cv2.CALIB_FIX_K3)
    views = [_straightened(view, lens) for view in views]
    lens, misfits_px = _solve(views, lens, cv2.CALIB_FIX_K3)
    # A view that was caught moving, or with the sheet bent, stands out.
    worst_px = max(2.5 * np.median(misfits_px), np.sort(misfits_px)[:FEWEST_VIEWS][-1])
    views = [view for view, misfit_px in zip(views, misfits_px, strict=True) if misfit_px <= worst_px]
    # Only a wide lens needs k3, and on others it runs wild beyond the furthest corner that was seen.
    fits = {flags: _solve(views, lens, flags) for flags in (cv2.CALIB_FIX_K3, 0)}
    flags = 0 if _rms(fits[0][1]) < 0.9 * _rms(fits[cv2.CALIB_FIX_K3][1]) else cv2.CALIB_FIX_K3
    lens, misfits_px = fits[flags]
    others = [
        _solve([view for at, view in enumerate(views) if at % GROUPS != group], lens, flags)[0]
        for group in range(GROUPS)
    ]
    shares = np.linspace(0.05, 0.95, 7)
    pixels = np.stack(np.meshgrid(shares * lens.width_px, shares * lens.height_px), axis=-1).reshape(-1, 2)
    rays = np.array([np.column_stack([to_rays(other, pixels), np.ones(len(pixels))]) for other in others])
    directions = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    if not np.abs(to_pixels(lens, to_rays(lens, pixels)) - pixels).max() < 0.1:
        raise RunError(
            "The lens that fits folds the picture's corners over. Show the sheet further into them."
        )
    jackknife = 2 * math.sqrt(GROUPS - 1)
    return LensFit(
        lens=lens,
        views=len(views),
        misfit_px=_rms(misfits_px),
        focal_uncertainty=jackknife * float(np.log([other.focal_px for other in others]).std(axis=0).max()),
        bearing_uncertainty_deg=jackknife
        * math.degrees(math.sqrt(directions.var(axis=0).sum(axis=-1).mean())),
    )


def _checked(fit: LensFit) -> LensFit:
    if not fit.misfit_px < MOST_MISFIT * math.hypot(fit.lens.width_px, fit.lens.height_px):
        raise RunError(
            f"The best lens misses the sheet's corners by {fit.misfit_px:.1f} pixels. Glue the sheet to something "
            "flat, hold it still for each view, and keep the zoom as it is. A fisheye lens cannot be measured."
        )
    if not (
        fit.focal_uncertainty < MOST_FOCAL_UNCERTAINTY
        and fit.bearing_uncertainty_deg < MOST_BEARING_UNCERTAINTY_DEG
    ):
        raise RunError(
            f"These views give the focal length only to ±{fit.focal_uncertainty:.1%}, and directions to "
            f"±{fit.bearing_uncertainty_deg:.1f}°. Keep the sheet flat, hold it nearer, and tilt it further."
        )
    return fit


def _straightened(view: SheetView, lens: Lens) -> SheetView:
    """With its corners found again, now that it is known how the lens bends each tag's edges."""
    again = {tag: fit_corners(view.grey, tag_cells(tag), rough, lens) for tag, rough in view.corners.items()}
    return SheetView(
        view.grey, {tag: view.corners[tag] if one is None else one for tag, one in again.items()}
    )


def _solve(views: list[SheetView], start: Lens | None, flags: int) -> tuple[Lens, Floats]:
    """The lens, and each view's RMS misfit."""
    height, width = views[0].grey.shape
    on_sheet, in_picture = (
        [points.astype(np.float32) for points in each]
        for each in zip(*(view.pairs() for view in views), strict=True)
    )
    matrix, distortion = np.eye(3), np.zeros(5)
    if start:
        matrix[[0, 1], [0, 1]], matrix[:2, 2], distortion[:] = (
            start.focal_px,
            start.centre_px,
            start.distortion,
        )
        flags |= cv2.CALIB_USE_INTRINSIC_GUESS
    solved = cv2.calibrateCameraExtended(
        on_sheet, in_picture, (width, height), matrix, distortion, flags=flags | cv2.CALIB_USE_LU
    )
    found = {
        "width_px": width,
        "height_px": height,
        "focal_px": solved[1].diagonal()[:2].round(3).tolist(),
        "centre_px": solved[1][:2, 2].round(3).tolist(),
        "distortion": solved[2].ravel().round(6).tolist(),
    }
    return msgspec.convert(found, Lens), solved[-1].ravel().astype(float)


def _rms(values: Floats) -> float:
    return math.sqrt(np.mean(values**2))
