"""The notebook's cells run as they stand, with smaller parameters."""

import json

import matplotlib.image
import pytest

from tests.support.folders import ROOT

SMALL = {"loop.rate_hz": 20, "imu.model": "mpu6050", "body.joints": [{"id": id} for id in range(1, 6)]}


@pytest.mark.slow
def test_the_notebook_goes_from_an_experiment_to_a_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names = {}
    for cell in json.loads((ROOT / "docs/examples/compare_laws.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            assert (cell["outputs"], cell["execution_count"]) == ([], None)
            exec("".join(cell["source"]), names)
            if "parameters" in cell["metadata"].get("tags", ()):
                names |= {"duration_s": 4, "repeats": 2, "settings": SMALL}

    *turns, _goal = names["turns"].lines
    assert [turn.get_xdata()[-1] for turn in turns] == pytest.approx([4] * 4, abs=0.2)
    assert all(turn.get_ydata()[-1] > turn.get_ydata()[0] + 1 for turn in turns)
    drawn = [bar.lines[0].get_ydata()[0] for bar in names["errors"].containers]
    assert drawn == pytest.approx(names["trials"].groupby("law").heading_error_deg.mean().tolist())
    assert all(len(bar.lines[2][0].get_segments()[0]) == 2 for bar in names["errors"].containers)
    assert matplotlib.image.imread(tmp_path / "compare-laws/laws.png").std() > 0
    names["plt"].close(names["figure"])
