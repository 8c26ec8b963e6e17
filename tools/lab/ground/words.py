"""A calibrated surface, as the commands print it."""

from typing import Any

from robot.settings.calibration import Surface


def surface_facts(surface: Surface) -> dict[str, Any]:
    ground = surface.ground
    friction = {"friction": ground.friction, "along": ground.along, "across": ground.across}
    return friction | {"uncertainty": surface.uncertainty, "method": surface.method}


def surface_rows(surface: Surface) -> list[tuple[str, str]]:
    ground = surface.ground
    return [
        ("Fitted friction", f"{ground.friction}, {ground.along:g} along and {ground.across:.3g} across"),
        ("Speed known to", f"±{100 * surface.uncertainty:.1f} % (by {surface.method})"),
    ]
