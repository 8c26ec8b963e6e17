"""Mottling with detail at every scale, as on concrete or carpet. It is fixed in the world."""

import numpy as np
from numpy.typing import NDArray

from robot.vision.opencv import cv2

Plane = NDArray[np.float32]
TEXELS, TEXEL_M = 768, 0.001  # it repeats after so many
LEVELS = 7  # each is blurred twice as far as the last
COARSEST_M = 0.08


class Mottling:
    def __init__(self, seed: int) -> None:
        noise = np.fft.rfft2(np.random.default_rng(seed).standard_normal((TEXELS, TEXELS)))
        per_texel = np.hypot(np.fft.fftfreq(TEXELS)[:, None], np.fft.rfftfreq(TEXELS))
        spectrum = noise / np.hypot(per_texel, TEXEL_M / COARSEST_M)
        levels = [
            np.fft.irfft2(spectrum * np.exp(-2 * (np.pi * per_texel * 2**level / 2) ** 2))
            for level in range(LEVELS)
        ]
        wrapped = [np.pad(level / levels[0].std(), (0, 1), mode="wrap") for level in levels]
        self._levels = np.vstack(wrapped).astype(np.float32)

    def at(self, first_m: Plane, second_m: Plane, blur_m: Plane) -> Plane:
        """At these places on a surface. Sharp, it has a mean of 0 and a standard deviation of 1."""
        level = np.log2(np.clip(2 * blur_m / TEXEL_M, 1, 2 ** (LEVELS - 1.001)))
        finer = np.floor(level)
        column, row = (
            TEXELS * (each - np.floor(each))
            for each in (first_m / (TEXELS * TEXEL_M), second_m / (TEXELS * TEXEL_M))
        )
        sharp, soft = (
            cv2.remap(self._levels, column, row + (TEXELS + 1) * each, cv2.INTER_LINEAR)
            for each in (finer, finer + 1)
        )
        mottling: Plane = sharp + (level - finer) * (soft - sharp)
        return mottling
