"""Trials on a Dask cluster on loopback, whose scheduler has no snakebot."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest

from robot.errors import InputError, RunError
from robot.settings.configuration import load
from tests.support.cluster import Cluster
from tests.support.folders import ROOT
from tools import cli
from tools.lab.cluster import client
from tools.lab.cluster.files import COPIES_PREFIX, copy_of, pack, unpack
from tools.lab.workers import worker_pool
from tools.logs.arrays import load as load_log
from tools.logs.reader import Log
from tools.logs.replay import replay
from tools.sim.simulation import Simulation

SMALL = "{loop.rate_hz: 10, imu.model: mpu6050, body.joints: [{id: 1}, {id: 2}, {id: 3}, {id: 4}]}"
# The first process to take up the law while the file `trap` is there dies on the spot.
LAW = """
import os
from pathlib import Path

from snakebot.plugin import Default, Section

class Gains(Section, frozen=True):
    table: Path = Path("usual.txt")

class Steady(Default):
    name, settings_type = "steady", Gains

    def body(self, crawl, now):
        try:
            os.unlink({trap!r})
        except FileNotFoundError:
            return {sign} * float(self.files["table"])
        os._exit(9)
"""
PLAN = """
drive: {law: steady, for: 2, speed: 0.1}
settings: {plugins: [law.py]}
grid: {laws.steady.table: [usual.txt, other.txt]}
"""


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "cluster").mkdir()
    cluster = Cluster(tmp_path / "cluster")
    yield cluster
    cluster.close()


@pytest.fixture
def impatient():
    with client.dask.config.set({client.PATIENCE: "1s"}):
        yield


def lines(path):
    return sorted(path.read_text().splitlines())


def run_on(address, function, *jobs):
    with worker_pool(None, address) as workers:
        return list(workers.imap(function, jobs))


@pytest.mark.slow
def test_the_rows_equal_a_local_runs_though_a_worker_is_lost(snakebot, cluster, tmp_path):
    trap, workers = tmp_path / "trap", [cluster.add_worker(), cluster.add_worker()]
    files = {"law.py": LAW.format(trap=str(trap), sign=1), "usual.txt": "0.2", "other.txt": "-0.2"}
    for name, text in (files | {"plan.yaml": PLAN, "small.yaml": SMALL}).items():
        (tmp_path / name).write_text(text)
    command = ("experiment", tmp_path / "plan.yaml", "--config", tmp_path / "small.yaml", "--json", "--out")
    here, there = tmp_path / "here", tmp_path / "there"
    assert snakebot(*command, here, "--jobs=1").returncode == 0

    trap.touch()
    done = snakebot(*command, there, "--cluster", cluster.address)
    assert (done.returncode, {worker.poll() for worker in workers}) == (0, {9, None}), done.stderr
    assert cluster.listening_on() == {"127.0.0.1"}
    assert all(lines(here / name) == lines(there / name) for name in ("results.csv", "groups.csv"))
    assert len(list((tmp_path / "cluster").rglob("other.txt"))) >= 1  # the workers used copies
    log, _ = sorted(there.glob("*.mcap"))
    theirs, ours = (load_log(each / log.name).to_pandas().drop(columns="compute_s") for each in (there, here))
    assert theirs.equals(ours)
    assert load_log(log).context.settings["plugins"] == [str(tmp_path / "law.py")]
    assert not any(COPIES_PREFIX.encode() in data for _, _, data in Log(log).messages())
    assert replay(Log(log), plugins=(str(tmp_path / "law.py"),)).largest_difference_counts == 0

    # The worker that is left has loaded the law, and must not go on with it once it is edited.
    (tmp_path / "law.py").write_text(LAW.format(trap=str(trap), sign=-1))
    edited = snakebot(*command, tmp_path / "edited", "--cluster", cluster.address)
    before, after = (
        [group["figures"]["y_m"]["mean"] for group in json.loads(each.stdout)["groups"]]
        for each in (done, edited)
    )
    assert before[0] != before[1] and after == before[::-1]


@pytest.mark.slow
def test_a_cluster_that_cannot_do_the_work_says_why(cluster, monkeypatch, capsys):
    with (
        worker_pool(None, cluster.address) as workers,
        client.dask.config.set({client.PATIENCE: "0.1s"}),
        pytest.raises(RunError, match="has had no worker"),
    ):
        list(workers.imap(abs, [-1]))

    bare = cluster.add_worker(cluster.without_snakebot)
    with pytest.raises(RunError, match="A worker cannot load snakebot"):
        run_on(cluster.address, abs, -1)
    assert bare.poll() is None
    bare.kill()

    cluster.add_worker()
    monkeypatch.setattr(client, "surroundings", lambda: {"numpy": "0.1"})
    assert run_on(cluster.address, abs, -1, -2) == [1, 2]
    assert capsys.readouterr().err.count("not 0.1, so figures may differ") == 1
    with pytest.raises(InputError, match="nowhere is neither a file nor"):
        run_on(cluster.address, load, "nowhere")
    with monkeypatch.context() as edited:
        edited.setattr(client, "firmware", lambda: "another")
        with pytest.raises(RunError, match=r"has snakebot .*source.*, and this computer another"):
            run_on(cluster.address, abs, -1)

    with worker_pool(None, cluster.address) as workers, pytest.raises(RunError, match="has gone"):
        cluster.scheduler.kill()
        list(workers.imap(abs, [-1]))


@pytest.mark.parametrize("listens", [False, True])
def test_a_port_with_no_scheduler_is_given_up(impatient, listens):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        with pytest.raises(RunError, match=r"No Dask scheduler answers at 127\.0\.0\.1"):
            run_on(f"127.0.0.1:{ours.getsockname()[1]}", abs, -1)


@pytest.mark.parametrize("command", ["tune auto --out {}/tuned.yaml", "bench fleet --robots 1"])
def test_the_search_and_the_fleet_take_an_address_and_start_no_cluster_of_their_own(tmp_path, command):
    with pytest.raises(InputError, match="is not a scheduler's address"):
        cli.snakebot.main([*command.format(tmp_path).split(), "--cluster", ""], standalone_mode=False)


def test_dask_is_loaded_only_for_a_cluster_and_is_asked_for_by_name():
    code = """
import sys, tools.cli.experiment, tools.cli.tune_auto, tools.cli.bench_fleet
from tools.lab.workers import worker_pool
with worker_pool(1) as workers:
    print(*workers.imap(abs, [-1]), {"dask", "distributed", "tornado"} & sys.modules.keys())
sys.modules["dask"] = None
worker_pool(None, "").__enter__()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert (done.stdout, "--cluster needs the `cluster` extra" in done.stderr) == ("1 set()\n", True)


def test_a_scene_travels_with_all_that_it_includes(tmp_path):
    home, away = tmp_path / "home", tmp_path / "away"
    for name, text in {
        "scenes/room.xml": '<mujoco><compiler meshdir="../meshes"/><include file="parts/rock.xml"/></mujoco>',
        "scenes/parts/rock.xml": '<mujoco><asset><mesh name="rock" file="rock.obj"/></asset>'
        '<worldbody><geom type="mesh" mesh="rock" pos="2 0 0"/></worldbody></mujoco>',
        "meshes/rock.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    sets = {"sim.scene": str(home / "scenes/room.xml"), "sim.world": "mujoco", "sim.camera.enabled": False}
    packed, paths = pack([load(None, sets)])
    for path in paths:
        copy_of(str(path), away).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy_of(str(path), away))
    shutil.rmtree(home)
    assert [solid.shape for solid in Simulation(*unpack(packed, away)).rig.world.solids] == ["mesh"]


def test_a_local_process_that_dies_ends_the_run_with_its_cause():
    with worker_pool(1) as workers, pytest.raises(RunError, match="process died"):
        list(workers.imap(os._exit, [9, 9]))
