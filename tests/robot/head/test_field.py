"""How wide the camera is taken to see."""

import pytest

from robot.head.field import field_deg
from robot.settings.lens import Lens


def test_a_measured_lens_counts_at_any_size_of_its_own_shape():
    lens = Lens(1280, 960, (640.0, 640.0), (639.5, 479.5))
    assert field_deg(lens, 640, 480) == 90
    assert field_deg(lens, 640, 360) == field_deg(None, 640, 360) == 66
    assert field_deg(None, 640, 480) == pytest.approx(52, abs=0.5)
