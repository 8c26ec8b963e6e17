import numpy as np
import pytest

from control.model.bearing import stiff_shares


def test_a_stiff_body_is_in_balance_on_the_floor_however_it_is_turned():
    arc = 0.3 * np.exp(1j * np.linspace(-1, 1, 9))
    points = arc - np.average(arc, weights=[3, *[1] * 8])
    shares, turned = stiff_shares(np.array([points, points * np.exp(0.7j)]))
    assert turned == pytest.approx(shares)
    assert shares.sum() == pytest.approx(1)
    assert abs(shares @ points) < 0.001
    assert shares[0] < 3 / 11  # its neighbours carry part of the heavy head


def test_a_tail_that_would_have_to_pull_lifts_off():
    line = np.linspace(0.4, -0.4, 5) + 0j
    shares = stiff_shares(line - 0.25)
    assert shares[-1] == 0 and shares.min() >= 0
    assert shares @ line == pytest.approx(0.25, abs=0.01)
