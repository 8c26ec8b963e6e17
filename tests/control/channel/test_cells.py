"""The cells' geometry on any body, checked by the general forward kinematics."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from control.channel.cells import layouts
from control.channel.zigzag import Zigzag
from control.model.kinematics import link_frames
from robot.core.model import build_model
from robot.settings.sections import BodySettings, Joint, Settings


@st.composite
def bodies(draw):
    yaws = draw(st.integers(5, 24))
    axes = draw(st.permutations(["yaw"] * yaws + ["pitch"] * draw(st.integers(0, min(4, 24 - yaws)))))
    lengths = draw(st.lists(st.floats(0.08, 0.16), min_size=len(axes) + 1, max_size=len(axes) + 1))
    joints = tuple(Joint(id=number, axis=axis) for number, axis in enumerate(axes))
    return build_model(Settings(body=BodySettings(link_length_m=tuple(lengths), joints=joints))).body


@settings(derandomize=True, max_examples=30, deadline=None)
@given(bodies())
def test_cells_stand_on_one_line_and_each_flat_one_adds_a_stroke(body):
    assert layouts(body)
    for layout in layouts(body):
        zigzag, straight = Zigzag(layout, body, 1.5), np.zeros(body.joint_count)
        fit = zigzag.start(straight)
        fit.walls_rad = [0.9] * len(layout.cells)
        zigzag.share_stroke(fit)
        folded_m = sum(cell.chord_m(0.9) for cell in layout.cells)
        for stance in range(layout.stances):
            assert any(
                cell.grips for cell, held in zip(layout.cells, layout.anchors(stance, 1), strict=True) if held
            )
            angles = zigzag.shape(fit, layout.folded(stance), straight)
            frames = link_frames(body.link_lengths_m, body.axes, angles)
            tail = frames.centres_m[-1] - frames.rotations[-1, :, 0] * body.link_lengths_m[-1] / 2
            ends = np.vstack([frames.fronts_m(body.link_lengths_m), tail])
            first, last = (0 if layout.bases[0] is None else layout.bases[0] + 1), layout.bases[-1]
            span = ends[-1 if last is None else last + 1] - ends[first]
            expected = folded_m + layout.folded(stance).count(False) * fit.stroke_m
            assert np.linalg.norm(span) == pytest.approx(expected)
