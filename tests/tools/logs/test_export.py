"""Logs in pandas and Parquet, one at a time or many together."""

import sys

import numpy as np
import pandas
import pyarrow.parquet
import pytest

import snakebot
from robot.errors import InputError
from robot.link.messages import Fix
from tests.support.logs import ODD_LABEL, eventful, log_command, simulate, ticks_of, write_log


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two logs, the first of a robot with fewer joints, and with a name that a spreadsheet would run."""
    folder = tmp_path_factory.mktemp("export")
    write_log(folder / "long.mcap", eventful())
    simulation, records = simulate(f"body.joints={[{'id': number} for number in range(1, 6)]}")
    simulation.run(4)
    assert not simulation.drive(gait="open-loop", label="short").refusal
    simulation.run(0.5)
    simulation.send(Fix(position_m=(1, 2), use=False))
    simulation.run(0.1)
    write_log(folder / "=few.mcap", simulation, records)
    return folder


@pytest.mark.parametrize(
    ("log", "table", "empty"),
    [("long", "ticks", False), ("long", "events", False), ("long", "fixes", True), ("=few", "fixes", False)],
)
def test_pandas_parquet_and_csv_hold_the_same_table(folder, tmp_path, log, table, empty, monkeypatch):
    monkeypatch.setattr("tools.logs.export.GROUP_BLOCKS", 2)
    frame = snakebot.load_log(folder / f"{log}.mcap").to_pandas(table)
    assert frame.empty == empty
    for name in ("out.csv", "out.parquet"):
        log_command("export", folder / f"{log}.mcap", "--table", table, "-o", tmp_path / name)
    pandas.testing.assert_frame_equal(pandas.read_parquet(tmp_path / "out.parquet"), frame, check_exact=True)
    written = pandas.read_csv(tmp_path / "out.csv")
    assert list(written) == list(frame)
    numbers = frame.select_dtypes("number")
    np.testing.assert_allclose(written[list(numbers)].to_numpy(float), numbers, atol=1e-12)
    if table == "ticks":
        assert len(frame) == len(ticks_of(eventful().records))
        assert ODD_LABEL in set(frame["label"])
        unheard = pyarrow.parquet.read_table(tmp_path / "out.parquet")["angle_rad.3"].null_count
        assert unheard == frame["angle_rad.3"].isna().sum() > 0


@pytest.mark.parametrize("kind", ["csv", "parquet", "npz"])
def test_many_logs_make_one_table_whatever_their_joints_and_signals(folder, tmp_path, kind):
    output = tmp_path / f"all.{kind}"
    assert "from 2 logs" in log_command("export", folder, folder / "long.mcap", "-o", output).stdout
    few, long = (snakebot.load_log(folder / name).ticks for name in ("=few.mcap", "long.mcap"))
    if kind == "npz":
        with np.load(output) as arrays:
            logs, labels, last_joint, steering = (
                arrays[key] for key in ("log", "label", "count", "gait.steer_rad")
            )
        last_joint = last_joint[:, 8]
    else:
        frame = pandas.read_csv(output) if kind == "csv" else pandas.read_parquet(output)
        logs, labels, last_joint, steering = (
            frame[key] for key in ("log", "label", "count.9", "gait.steer_rad")
        )
    guard, count = "'" * (kind == "csv"), len(few["time_s"])
    assert list(logs) == [guard + "=few.mcap"] * count + ["long.mcap"] * len(long["time_s"])
    assert {"short", "wave", guard + ODD_LABEL} < set(labels)
    np.testing.assert_array_equal(last_joint, [*[np.nan] * count, *long["count"][:, 8]])
    np.testing.assert_allclose(steering[count:], long["gait.steer_rad"])


def test_events_and_fixes_carry_their_drives_label_and_can_be_chosen_by_it(folder, tmp_path):
    log_command("export", folder, "--table=fixes", "-o", output := tmp_path / "out.parquet")
    fixes = pandas.read_parquet(output)
    assert fixes[["log", "drive", "label", "x_m"]].to_numpy().tolist() == [["=few.mcap", 1, "short", 1]]
    log_command("export", folder, "--label=wave", "-o", output)
    assert set(pandas.read_parquet(output)["drive"]) == {2, 3}
    log_command("export", folder, "--table=events", "--label=wave", "-o", output)
    events = pandas.read_parquet(output)
    assert set(events["label"]) == {"wave"}
    assert "fault" in set(events["kind"])
    assert events[events["kind"] == "ended"]["drive"].tolist() == [2, 3]
    with pytest.raises(InputError, match=r"No drive has the label 'waev'.*'short', 'wave'"):
        log_command("export", folder, "--label=waev", "-o", output)
    pandas.testing.assert_frame_equal(pandas.read_parquet(output), events)


def test_logs_of_one_name_are_told_apart_by_their_paths(folder, tmp_path):
    paths = [folder / "=few.mcap", tmp_path / "=few.mcap"]
    paths[1].write_bytes(paths[0].read_bytes())
    log_command("export", *reversed(paths))
    assert set(pandas.read_csv(tmp_path / "logs.csv")["log"]) == set(map(str, paths))


def test_without_the_extra_the_message_names_it(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    monkeypatch.delitem(sys.modules, "tools.logs.dataframes", raising=False)
    with pytest.raises(InputError, match="`data` extra"):
        snakebot.load_log(folder / "=few.mcap").to_pandas()
    with pytest.raises(InputError, match="`data` extra"):
        log_command("export", folder, "-o", tmp_path / "out.parquet")
    assert not list(tmp_path.iterdir())
