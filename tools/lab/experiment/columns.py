"""The columns of results.csv. New ones come last, so that the others keep their places."""

from typing import Any

RESULTS_FORMAT = 1

Row = dict[str, Any]  # by column, with None for an empty cell

_FIRST_FIGURES = ("settle_3pct_s", "heading_error_deg", "speed_m_s", "head_sway_deg", "x_m", "y_m")
_FURTHER_FIGURES = (
    "heading_ripple_deg",
    "steering_effort_deg",
    "overshoot_deg",
    "course_error_deg",
    "forward_speed_m_s",
    "energy_j_m",
    "settle_3pct_cycles",
)
FIGURES = (*_FIRST_FIGURES, *_FURTHER_FIGURES)
SETTLING = ("settle_3pct_s", "settle_3pct_cycles")  # empty can mean never

# By whether fixes measure the heading, and the travel.
MEASURED = {(True, True): "measured", (False, True): "measured travel", (True, False): "measured heading"}
SOURCES = ("truth", "estimated", *MEASURED.values())

# The grid's keys stand between these two.
COLUMNS_BEFORE = ("trial", "label", "repeat")
REQUIRED_AFTER = ("failed", "reason", *_FIRST_FIGURES, "source", "log", "format")
COLUMNS_AFTER = (*REQUIRED_AFTER, *_FURTHER_FIGURES, "settled", "robot", "began_s")
