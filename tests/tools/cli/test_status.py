from msgspec.structs import replace

from tests.support.simulated import ready
from tools.cli.status import _rows


def test_a_robot_at_rest_shows_no_minus_before_a_zero():
    noise = {"heading_deg": -0.01, "head_yaw_deg": -0.01, "speed_m_s": -1e-5, "position_m": (-1e-4, -0.5)}
    rows = dict(_rows(replace(ready().status(), **noise)))
    assert (rows["Heading"], rows["Position"]) == ("0.0° (head 0.0°)", "0.00, -0.50 m")
    assert rows["Speed"].startswith("0.000 m/s")
