"""The real processes, in real time, over a pseudo-terminal."""

import fcntl
import json
import os
import pty
import select
import signal
import socket
import subprocess
import time

import msgspec
import pytest

from robot.link.direct import ask_loop
from robot.link.messages import Ask, Drive, Relax, Stop, Tune
from robot.settings.configuration import load
from tests.support.folders import ROOT
from tests.support.service import SNAKEBOT, wait_for
from tests.support.simulated import STATED_GROUND
from tools.sim.remote import RemoteRobot, is_serving

QUICK = ("--set=imu.model=mpu6050", "--set=log.enabled=false")


@pytest.fixture
def spawn():
    processes = []

    def start(*arguments, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        processes.append(subprocess.Popen([*SNAKEBOT, *arguments], text=True, **streams | options))
        return processes[-1]

    yield start
    for process in processes:
        process.terminate()
        process.communicate(timeout=30)


@pytest.fixture
def robot(spawn):
    """A mock robot that outlives any service, as a real one does."""
    paths = load().paths
    spawn("mockbus", *QUICK)
    wait_for(lambda: is_serving(paths), "mockbus")
    with RemoteRobot(paths) as remote:
        yield remote


def powered(robot):
    return sum(servo.torque_on for servo in robot.truth().servos)


def goal_writes(robot):
    return sum(servo.goal_writes for servo in robot.truth().servos)


def set_moving(service, robot):
    service.wait_for_status(lambda status: status.state == "idle")
    with service.connect() as connection:
        drive = Drive(holder="test", issued_s=time.monotonic(), gait="open-loop", detach=True)
        assert connection.request(drive).refusal is None
    wait_for(lambda: powered(robot) == 9, "torque")


@pytest.mark.slow
def test_drive_holds_a_heading_and_a_speed_in_real_time(start_service, snakebot, spawn):
    service = start_service(f"--set={STATED_GROUND}")  # what is judged is the timing, and not the learning
    drive = spawn("drive", "--heading", "45", "--speed", "0.05", "--for", "36")
    samples = []
    with RemoteRobot(service.paths) as remote, service.connect() as connection:
        while drive.poll() is None:
            if (status := connection.status()).drive and status.drive.elapsed_s > 18:
                samples.append((status.drive.phase_rad, remote.truth()))
            time.sleep(0.05)
        if remote.truth().skipped_s or "loop_" in service.output:
            pytest.skip("this machine is too busy to play the robot in real time")
    assert drive.returncode == 0, drive.stdout.read()
    cycles = int((samples[-1][0] - samples[0][0]) / 6.2832)
    truths = [truth for phase, truth in samples if phase - samples[0][0] <= cycles * 6.2832]
    first, last = truths[0], truths[-1]
    moved_m = abs(complex(*last.centre_m) - complex(*first.centre_m))
    assert sum(truth.heading_deg for truth in truths) / len(truths) == pytest.approx(45, abs=1)
    assert moved_m / (last.time_s - first.time_s) == pytest.approx(0.05, rel=0.02)
    status = json.loads(snakebot("status", "--json").stdout)
    assert (status["state"], status["faults"]) == ("holding", [])
    assert status["heading_deg"] == pytest.approx(45, abs=8)  # it swings within a cycle


@pytest.mark.slow
def test_the_everyday_commands(start_service, snakebot, spawn):
    service = start_service(*QUICK)
    assert snakebot("stop").returncode == 0
    assert service.status().state == "idle"
    assert snakebot("pose", "-20,10,0,0,0,0,0,0,30").returncode == 0
    assert service.status().joints.angles_deg == pytest.approx([-20, 10, 0, 0, 0, 0, 0, 0, 30], abs=1.5)
    assert snakebot("zero").returncode == 0
    assert "holding" in snakebot("status").stdout

    for wrong, words in {
        "--set=loop.rate_hz=50": "loop.rate_hz",
        "--config=orthogonal": "body.",
        "--set=sim.across=2": "sim.across",
        "--gait=gallop": "gallop",
        "--heading=nan": "--heading",
    }.items():
        refused = snakebot("drive", wrong)
        assert (refused.returncode, words in refused.stderr) == (2, True), refused.stderr

    own = ("--set=gaits.open-loop.amplitude_deg=12", "--set=loop.rate_hz=100", "--config=planar")
    drive = spawn("drive", "--gait=open-loop", *own)
    service.wait_for_status(lambda status: status.state == "driving")
    assert snakebot("zero").returncode == 1
    assert snakebot("stop").returncode == 0
    assert drive.wait(30) == 1
    assert "amplitude_deg = 12" in drive.stdout.read()
    assert snakebot("relax").returncode == 0
    assert not service.status().torque


@pytest.mark.parametrize(
    ("part", "number", "status"),
    [
        ("supervisor", signal.SIGTERM, 0),
        ("supervisor", signal.SIGINT, 0),
        ("supervisor", signal.SIGHUP, 0),
        ("supervisor", signal.SIGTSTP, 0),
        ("supervisor", signal.SIGKILL, -signal.SIGKILL),
        ("loop", signal.SIGKILL, 1),
        ("loop", signal.SIGSTOP, 1),
    ],
)
def test_every_way_out_takes_torque_off(robot, start_service, part, number, status):
    service = start_service(*QUICK)
    set_moving(service, robot)
    os.kill(service.process_ids()[part], number)
    assert service.process.wait(30) == status
    wait_for(lambda: not powered(robot), "torque off")


@pytest.mark.slow
def test_an_emergency_stop_outlasts_a_restart(robot, start_service, snakebot):
    service = start_service(*QUICK)
    set_moving(service, robot)
    assert snakebot("estop").returncode == 0
    wait_for(lambda: not powered(robot), "torque off")
    service.close()
    writes = goal_writes(robot)
    service = start_service(*QUICK)
    service.wait_for_status(lambda status: status.loop.ticks > 50)
    refused = snakebot("pose", "straight")
    assert (refused.returncode, "snakebot reset" in refused.stderr) == (1, True)
    assert snakebot("reset").returncode == 0
    service.close()
    assert (start_service(*QUICK).status().state, goal_writes(robot)) == ("idle", writes)


@pytest.mark.slow
@pytest.mark.parametrize("frozen", [["loop"], ["supervisor"], ["supervisor", "loop"]])
@pytest.mark.parametrize("command", ["estop", "relax"])
def test_a_hung_service_is_passed_by_and_never_writes_another_goal(
    robot, start_service, snakebot, frozen, command
):
    service = start_service(*QUICK)
    set_moving(service, robot)
    ids = [service.process_ids()[part] for part in frozen]
    for process_id in ids:
        os.kill(process_id, signal.SIGSTOP)
    try:
        assert snakebot(command).returncode == 0
        assert not powered(robot)
        writes = goal_writes(robot)
    finally:
        subprocess.run(["kill", "-CONT", *map(str, ids)], capture_output=True)
    time.sleep(1)
    assert (powered(robot), goal_writes(robot)) == (0, writes)
    assert (service.paths.state / "estop").exists() == (command == "estop")


@pytest.mark.parametrize(("command", "broken"), [("estop", "{{{ nothing of use"), ("relax", "")])
def test_torque_goes_off_with_no_service_broken_settings_and_sick_servos(
    robot, start_service, snakebot, tmp_path, command, broken
):
    port = tmp_path / "adapter"
    port.symlink_to(load().paths.mock_port.resolve())
    load().paths.mock_port.unlink()  # so that only the settings know where the robot is
    config = tmp_path / "robot.yaml"
    config.write_text(f"bus:\n  port: {port}\nimu: {{model: none}}\n")
    service = start_service("--config", config, mock=False)
    set_moving(service, robot)
    ids = service.process_ids()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for part in ("loop", "supervisor"):
            os.kill(ids[part], number)
    service.process.wait()
    robot.inject("mute:servo=2")
    robot.inject("flags:servo=5")
    assert powered(robot) == 9
    config.write_text(broken)
    done = snakebot(command, "--config", config)
    assert (done.returncode, done.stdout, powered(robot)) == (1, "", 0), done.stderr
    assert "servo 2 did not confirm" in done.stderr


def test_an_emergency_stop_that_misses_the_socket_still_reaches_the_loop(robot, start_service, snakebot):
    service = start_service(*QUICK)
    set_moving(service, robot)
    astray = (f"--set=paths.socket={service.paths.socket}2", f"--set=bus.port={service.paths.mock_port}")
    snakebot("estop", *astray)  # its read-back shares the wire with the loop's reads, and may not be heard
    service.wait_for_status(lambda status: status.state == "estop")
    wait_for(lambda: not powered(robot), "torque off")


@pytest.mark.parametrize("command", ["estop", "relax"])
def test_a_servo_that_keeps_its_torque_on_is_named(robot, start_service, snakebot, command):
    set_moving(start_service(*QUICK), robot)
    robot.inject("stuck-on:servo=4")
    done = snakebot(command)
    assert (done.returncode, done.stdout, powered(robot)) == (1, "", 1)
    assert "servo 4 did not confirm" in done.stderr


def test_the_latch_on_disk_outlasts_a_refused_reset(robot, start_service, snakebot):
    service = start_service(*QUICK)
    assert snakebot("estop").returncode == 0
    robot.inject("power-off")
    service.wait_for_status(lambda status: status.faults)
    assert snakebot("reset").returncode == 1
    robot.inject("clear")
    assert service.wait_for_status(lambda status: not status.faults).state == "estop"
    service.close()
    assert start_service(*QUICK).status().state == "estop"


def test_a_latch_that_cannot_be_saved_is_told_and_saved_as_soon_as_it_can_be(
    start_service, snakebot, tmp_path
):
    state = tmp_path / "disk" / "state"
    service = start_service(*QUICK, f"--set=paths.state={state}")
    state.parent.touch()  # a file in the folder's way stops root too
    done = snakebot("estop")
    assert (done.returncode, "Torque is off. But the emergency stop will not outlive" in done.stderr) == (
        1,
        True,
    )
    assert "latch_unsaved" in [each.name for each in service.status().troubles]
    state.parent.unlink()
    service.wait_for_status(lambda status: "latch_unsaved" not in [each.name for each in status.troubles])
    assert (state / "estop").exists()


def test_stop_reaches_the_loop_past_a_frozen_supervisor(robot, start_service, snakebot):
    service = start_service(*QUICK)
    set_moving(service, robot)
    service.process.send_signal(signal.SIGSTOP)
    done = snakebot("stop")
    assert (done.returncode, done.stdout) == (0, "Stopped. The state is holding.\n"), done.stderr
    assert ask_loop(service.paths.socket, Ask(), 30).drive is None


def test_a_stop_behind_a_flood_of_retuning_comes_first_and_the_flood_is_still_served(start_service):
    service = start_service(*QUICK)
    with service.connect() as connection:
        connection.ask(Drive(holder="test", issued_s=time.monotonic(), detach=True))
    service.wait_for_status(lambda status: status.drive and status.drive.stage == "moving")
    flood = [Tune(id=number, settings={"gaits.serpentine.up1": number}) for number in range(1, 96)]
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(service.paths.socket))
        client.sendall(msgspec.json.Encoder().encode_lines([*flood, Stop(id=96)]))
        with client.makefile("rb") as lines:
            replies = [json.loads(lines.readline()) for _ in range(96)]
    assert [reply["id"] for reply in replies].index(96) <= 1
    assert [reply["refusal"] for reply in replies] == [None] * 96
    assert replies[-1]["data"]["settings"]["gaits.serpentine.up1"] == 95
    assert (service.status().state, service.status().faults) == ("holding", [])


def test_systemd_is_fed_while_a_loop_is_replaced(start_service, snakebot, monkeypatch, tmp_path):
    slow = tmp_path / "slow.py"  # holds each loop's start up for as long as `wait` exists
    slow.write_text(
        f"import os, time\nwhile os.path.exists('{tmp_path}/wait'):\n    time.sleep(0.05)\n"
        + (ROOT / "docs/examples/wiggle.py").read_text()
    )
    address = os.environ["RUNTIME_DIRECTORY"] + "/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address)
        systemd.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", address)
        service = start_service(*QUICK, f"--set=plugins={slow}")
        (tmp_path / "wait").touch()
        with service.connect() as connection:
            os.kill(connection.ask(Ask())["processes"]["loop"], signal.SIGSTOP)
            connection.ask(Relax())
        while select.select([systemd], [], [], 0)[0]:
            systemd.recv(4096)
        assert [systemd.recv(4096) for _ in range(10)] == [b"WATCHDOG=1"] * 10
        assert service.status().state == "starting"


def test_estop_claims_nothing_with_the_adapter_unplugged(robot, start_service, snakebot):
    service = start_service(*QUICK)
    set_moving(service, robot)
    robot.inject("unplug")
    service.wait_for_status(lambda status: status.joints.angles_deg[0] is None)
    done = snakebot("estop")
    assert (done.returncode, done.stdout, "switch it off" in done.stderr) == (1, "", True)
    assert service.status().state == "estop"


def test_relax_says_so_when_it_cannot_reach_the_servos(snakebot, tmp_path):
    done = snakebot("relax", f"--set=bus.port={tmp_path}/absent")
    assert (done.returncode, "switch it off" in done.stderr) == (1, True)


def test_the_robot_stops_when_drive_dies_unless_it_was_detached(start_service, snakebot, spawn):
    service = start_service(*QUICK)
    drive = spawn("drive", "--gait=open-loop")
    assert "Dead man guard" in drive.stdout.readline()
    drive.kill()
    service.wait_for_status(lambda status: status.state == "holding")
    wait_for(lambda: "silent for" in service.output)
    assert snakebot("drive", "--gait=open-loop", "--detach").returncode == 0
    status = service.wait_for_status(lambda status: not status.drive or status.drive.elapsed_s > 1.5)
    assert status.state == "driving"


def test_the_robot_stops_when_drive_is_stuck_on_output_that_nobody_reads(start_service, spawn):
    service = start_service(*QUICK)
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    spawn("drive", "--gait=open-loop", stderr=writing)
    wait_for(lambda: "ended: Its holder was silent" in service.output, "the lease to run out")
    os.close(reading)
    os.close(writing)


def test_the_robot_stops_when_the_far_terminal_stops_answering(start_service, spawn):
    service = start_service(*QUICK)
    near, far = pty.openpty()
    drive = spawn("drive", "--gait=open-loop", stdin=far, stdout=far, stderr=far, start_new_session=True)
    shown = b""

    def answer_until(condition):
        nonlocal shown
        while not condition():
            if select.select([near], [], [], 0.05)[0]:
                shown += (chunk := os.read(near, 4096))
                os.write(near, b"\x1b[1;1R" * chunk.count(b"\x1b[6n"))

    answer_until(
        lambda: drive.poll() is not None or ((now := service.status().drive) and now.elapsed_s > 2.5)
    )
    assert b"this terminal is silent for 2 s" in shown
    assert drive.poll() is None
    assert drive.wait(30) == 1
    assert service.status().state == "holding"
    assert b"did not answer" in os.read(near, 1 << 16)


def test_systemd_hears_ready_and_is_fed_only_while_the_loop_advances(start_service, monkeypatch, tmp_path):
    address = os.environ["RUNTIME_DIRECTORY"] + "/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address)
        systemd.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", address)
        service = start_service(
            *QUICK, f"--set=bus.port={tmp_path}/absent", "--set=imu.model=none", mock=False
        )
        heard = [systemd.recv(4096).decode() for _ in range(6)]
        assert heard[0] == "READY=1"
        assert any(line.startswith("STATUS=fault adapter_lost") for line in heard)
        assert heard.count("WATCHDOG=1") >= 3
        os.kill(service.process_ids()["loop"], signal.SIGSTOP)
        before = []
        while select.select([systemd], [], [], 0)[0]:
            before.append(systemd.recv(4096))
        after = [] if b"STOPPING=1" in before else list(iter(lambda: systemd.recv(4096), b"STOPPING=1"))
        assert after.count(b"WATCHDOG=1") <= 3  # for statuses still on their way; fed until the end, it is 15


@pytest.mark.slow
def test_a_second_service_is_refused_and_disturbs_nothing(robot, start_service, snakebot, tmp_path):
    service = start_service(*QUICK)
    set_moving(service, robot)
    same_socket = snakebot("run", "--mock")
    assert (same_socket.returncode, "already running" in same_socket.stderr) == (1, True)
    parts = [f"--set={part}.enabled=false" for part in ("web", "camera", "light", "log")]
    elsewhere = (f"--set=paths.socket={service.paths.socket}2", f"--set=bus.port={service.paths.mock_port}")
    same_bus = snakebot("run", *parts, *elsewhere, "--set=imu.model=none")
    assert (same_bus.returncode, "another process holds the port" in same_bus.stderr) == (1, True)
    assert (service.status().state, powered(robot)) == ("driving", 9)


@pytest.mark.slow
def test_a_dead_side_process_is_restarted_holds_no_port_and_the_robot_drives_on(robot, start_service):
    service = start_service("--set=imu.model=mpu6050")
    set_moving(service, robot)
    first = wait_for(lambda: service.process_ids().get("recorder"))
    os.kill(first, signal.SIGKILL)
    second = wait_for(lambda: (now := service.process_ids()["recorder"]) != first and now)
    service.wait_for_status(lambda status: status.parts["recorder"].get("file"))
    held = [os.path.realpath(entry) for entry in os.scandir(f"/proc/{second}/fd")]
    assert str(service.paths.mock_port.resolve()) not in held
    assert os.sched_getscheduler(second) == os.SCHED_OTHER
    assert service.status().state == "driving"


def test_bad_messages_are_refused_and_a_stop_still_gets_through(start_service):
    service = start_service(*QUICK)
    deep = '{"type":"tune","settings":{"gaits":' + "[" * 5000 + "]" * 5000 + "}}"
    wrong = [
        "hello",
        "[]",
        '{"type":"fly"}',
        '{"type":"stop","version":2}',
        '{"type":"steer","holder":1}',
        deep,
    ]
    wrong += ['{"type":"drive","holder":"a","issued_s":1,"speed_m_s":1e999}', "\udcff"]
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(service.paths.socket))
        replies = client.makefile("rb")
        wrong.append(json.dumps({"type": "tune", "settings": {"gaits.serpentine.up1": [0] * 5000}}))
        for line in wrong:
            client.sendall(line.encode(errors="surrogateescape") + b"\n")
            assert json.loads(replies.readline())["bad_input"]
        client.sendall(b'{"type":"steer","holder":"a"}\n' * 500 + b'{"type":"estop","id":7}\n')
        answers = [json.loads(replies.readline()) for _ in range(501)]
        assert [answer["refusal"] for answer in answers if answer["id"] == 7] == [None]
        assert any("Too fast" in answer["refusal"] for answer in answers[:400])
        client.sendall(b"x" * 1_000_001)
        assert "at most 1,000,000 bytes" in json.loads(replies.readline())["refusal"]
    assert service.status().state == "estop"
