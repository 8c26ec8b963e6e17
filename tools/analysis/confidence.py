"""The confidence interval of a mean, by Student's t. SciPy is an extra that an experiment does not need."""

import functools
import math
import statistics
from collections.abc import Sequence

import numpy as np

CONFIDENCE = 0.95


def half_width(values: Sequence[float]) -> float | None:
    """None for one value, or for copies of one, which say nothing of how far another might lie."""
    if len(set(values)) < 2:
        return None
    return _student_t(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))


@functools.cache
def _student_t(freedom: int) -> float:
    """With t = √ν tan θ, the density of θ is proportional to cos θ to the power ν − 1, on a finite range."""
    edges_rad = np.linspace(0, math.pi / 2, 100_001)
    shares = np.cumsum(np.cos((edges_rad[:-1] + edges_rad[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * shares[-1], shares, edges_rad[1:]))
