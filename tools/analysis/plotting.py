"""Figures through matplotlib, which is an extra that the robot does not need."""

from pathlib import Path
from typing import TYPE_CHECKING

from robot.errors import InputError
from tools.common.extras import missing_extra
from tools.common.output import check_folder, writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")


def new_figure(width_in: float = 7.0, height_in: float = 4.5) -> "Figure":
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError as error:
        raise missing_extra("Plotting", "plot", error) from None
    matplotlib.rcParams.update(
        {"axes.grid": True, "grid.alpha": 0.3, "font.size": 9, "legend.frameon": False, "pdf.fonttype": 42}
    )
    return Figure(figsize=(width_in, height_in), layout="constrained")


def check_figure_path(path: Path) -> None:
    """Refuse before a long run what `save_figure` would refuse after it."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a figure's name must end in {', '.join(FORMATS)}.")
    check_folder(path)


def save_figure(figure: "Figure", path: Path) -> None:
    check_figure_path(path)
    with writing(path):
        figure.savefig(path, dpi=150)
