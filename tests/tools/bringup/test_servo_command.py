"""`snakebot servo`, on the simulated clock, and as a real process where signals matter."""

import json
import signal
import subprocess

import click
import pytest
from click.testing import CliRunner

from drivers.mock.st3035.figures import STEPS_PER_RAD, Mounting
from drivers.st3035 import registers as reg
from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.service.latch import set_latch
from robot.settings.configuration import load
from tests.support.service import SNAKEBOT, wait_for
from tests.support.servo_bench import Bench
from tools.bringup import bus_access
from tools.cli.servo import command
from tools.sim.remote import RemoteRobot

FOUR_JOINTS = "--set=body.joints=[{id: 1}, {id: 2}, {id: 7, sign: -1, zero: 2000, limit_deg: 45}, {id: 4}]"


@pytest.fixture
def servo(monkeypatch):
    """`servo(bench, "scan --json")` runs the command against that bench, and returns what it printed."""

    def run(bench, words, **options):
        monkeypatch.setattr(bus_access, "open_port", lambda _, baud: bench.open_port(baud))
        monkeypatch.setattr(bus_access, "time", bench.clock)
        result = CliRunner().invoke(
            command, [*words.split(), FOUR_JOINTS], standalone_mode=False, catch_exceptions=False, **options
        )
        return result.stdout

    return run


def from_shop(**options):
    return Bench([Mounting(1, 1, straight) for straight in (100, 2000, 3333, 950)], step_s=0.05, **options)


def saved(bench, register):
    return [register.decode(each.memory.saved) for each in bench.servos]


@pytest.mark.parametrize("echo", [False, True])
def test_scan_finds_every_id_at_every_rate_and_says_what_is_wrong(servo, echo):
    mountings = [
        Mounting(0),
        Mounting(253),
        Mounting(2),
        Mounting(7),
        Mounting(1, 1, 9),
        Mounting(1, 1, 3000),
    ]
    bench = Bench(mountings, "urt1", echo, step_s=0.05)
    bench.servos[1].preset(reg.BAUD, 7)
    bench.servos[2].forced_v = 16
    bench.servos[3].preset(reg.MODE, 1)
    bench.servos[5].preset(reg.FIRMWARE_MINOR, 9)
    found = json.loads(servo(bench, "scan --json").splitlines()[-1])
    assert [(each["id"], each["baud"], (each["trouble"] or {}).get("name")) for each in found["servos"]] == [
        (0, 1_000_000, None),
        (1, 1_000_000, "duplicate_id"),
        (2, 1_000_000, None),
        (7, 1_000_000, "servo_setup"),
        (253, 38400, None),
    ]
    assert (found["missing_ids"], found["servos"][1]["position"]) == ([4], None)
    assert "outside its 4.0 to 14.0 V" in servo(bench, "scan --baud 1000000")
    assert (bench.bank.goal_writes, bench.bank.eeprom_saves) == (0, 0)


def test_scan_of_a_dead_bus_points_at_the_power(servo):
    bench = Bench(echo=True, step_s=0.05)
    bench.bank.powered = False
    with pytest.raises(RunError, match="USB does not power them"):
        servo(bench, "scan --baud 1000000")


def test_set_id_finds_a_servo_at_another_rate_and_changes_that_only_when_asked(servo):
    bench = Bench([Mounting(200)], step_s=0.05)
    bench.servos[0].preset(reg.BAUD, 1)
    assert "at 500000 bit/s" in servo(bench, "set-id 4")
    assert (saved(bench, reg.ID), saved(bench, reg.BAUD)) == ([4], [1])
    assert "at 1000000 bit/s" in servo(bench, "set-id 5 --baud 1000000")
    assert (saved(bench, reg.ID), saved(bench, reg.BAUD)) == ([5], [0])
    servo(bench, "set-id 5 6")
    assert (saved(bench, reg.ID), bench.servos[0].memory[reg.LOCK]) == ([6], 1)


def behind_a_board():
    return Bench(1, "forwarder", step_s=0.05)


@pytest.mark.parametrize("baud", [115200, 1000000])
@pytest.mark.parametrize(
    "words", ["set-id 1 4", "set-id 4 --baud 1000000", "set-id --guided --no-prompt --start 4"]
)
def test_numbering_behind_a_forwarding_board_leaves_the_rate_alone(servo, words, baud):
    bench = behind_a_board()
    assert "115200" not in servo(bench, f"{words} --set=bus.baud={baud}")
    assert (saved(bench, reg.ID), saved(bench, reg.BAUD), bench.servos[0].memory[reg.LOCK]) == ([4], [0], 1)


def test_a_servo_lost_behind_a_board_that_did_not_show_is_said_to_be_unlocked(servo):
    bench = behind_a_board()
    bench.wire.adapter = bench.wire.adapter._replace(host_baud=1_000_000)
    with pytest.raises(DeviceError, match=r"unlocked.*unconfirmed.*plain adapter"):
        servo(bench, "write 1 baud 4 --save")


def test_an_id_that_was_written_but_never_saved_is_saved(servo):
    bench = Bench(1)
    bench.servos[0].write(reg.ID.address, b"\5")
    servo(bench, "set-id 5 5")
    assert saved(bench, reg.ID) == [5]


@pytest.mark.parametrize(
    ("make", "words", "error", "message"),
    [
        (from_shop, "set-id 1 2", RunError, "one at a time"),
        (from_shop, "set-id 2", RunError, "one at a time"),
        (from_shop, "write 1 gain_p 9 --save", DeviceError, "duplicate_id"),
        (from_shop, "move 1 --count 2048", DeviceError, "duplicate_id"),
        (behind_a_board, "set-id 1 2 --baud 115200", DeviceError, "out of reach"),
        (behind_a_board, "write 1 baud 4 --save --set=bus.baud=115200", DeviceError, "out of reach"),
        (Bench, "set-id 1 2", RunError, "already has id 2"),
        (Bench, "set-id 9", RunError, "Servos 1, 2, 3, 4 all answer"),
        (Bench, "set-id 8 9", DeviceError, "servo 8: no answer"),
        (Bench, "set-id 1 254", click.UsageError, "range"),
        (Bench, "set-id", click.UsageError, "Give NEW"),
        (Bench, "set-id --guided --start 5", InputError, "4 joints"),
        (Bench, "read 1 temprature", InputError, "Did you mean temperature"),
        (Bench, "write 1 position 5", InputError, "only be read"),
        (Bench, "write 1 offset 2048", InputError, "-2047 to 2047"),
        (Bench, "write 1 torque 1", InputError, "servo move"),
        (Bench, "write 1 42 0", InputError, "servo move"),
        (Bench, "write 1 lock 0", InputError, "never left unlocked"),
        (Bench, "write 1 id 9 --save", InputError, "set-id"),
        (Bench, "write 1 baud 4", InputError, "needs --save"),
        (Bench, "write 1 torque_limit 5 --save", InputError, "in RAM"),
        (Bench, "write 1 phase 13 --save", InputError, "run away"),
        (Bench, "move 1", click.UsageError, "one of"),
        (Bench, "move 1 --by nan", click.UsageError, "finite"),
        (Bench, "move 3 --to 5", InputError, "no zero"),
        (Bench, "move 7 --to 50", InputError, "limit of 45"),
        (Bench, "move 1 --by 180", InputError, "only from 0 to 4095"),
    ],
)
def test_what_could_do_harm_is_refused_with_nothing_changed(servo, make, words, error, message):
    bench = make()
    with pytest.raises(error, match=message):
        servo(bench, words)
    assert (bench.bank.goal_writes, bench.bank.eeprom_saves) == (0, 0)


def test_guided_numbering_asks_again_until_the_right_servo_is_alone(servo, monkeypatch):
    bench = from_shop()
    # All at once, then the first; the second twice over, by mistake; then the rest.
    plugs = [None, 0, 1, 1, 2, 3]

    def press_enter(*_, **__):
        bench.plug_only(plugs.pop(0))
        bench.wait(0.5)

    monkeypatch.setattr(click, "prompt", press_enter)
    monkeypatch.setattr(click, "confirm", lambda *_, **__: False)
    servo(bench, "set-id --guided")
    assert (saved(bench, reg.ID), plugs) == ([1, 2, 7, 4], [])


def test_numbering_without_prompts_watches_the_owner_swap_servos(servo):
    bench = from_shop()
    catch_up = bench.catch_up

    def with_an_owner(time_s):
        turn, within_s = divmod(time_s, 15)
        bench.plug_only(int(turn) if within_s < 13 else -1)
        catch_up(time_s)

    bench.catch_up = with_an_owner
    servo(bench, "set-id --guided --no-prompt")
    assert saved(bench, reg.ID) == [1, 2, 7, 4]


def test_numbering_gives_up_on_a_servo_that_is_never_swapped(servo):
    bench = from_shop()
    bench.plug_only(1)
    with pytest.raises(RunError, match="not unplugged within 2 s"):
        servo(bench, "set-id --guided --no-prompt --start 2 --wait 2")
    assert saved(bench, reg.ID) == [1, 2, 1, 1]


def test_read_and_write(servo):
    bench = Bench()
    assert "until its power goes off" in servo(bench, "write 2 gain_p 16")
    assert "saved" in servo(bench, "write 2 offset -85 --save")
    values = json.loads(servo(bench, "read 2 --json"))["registers"]
    assert (values["gain_p"], values["offset"], values["position"], values["lock"]) == (16, -85, 2133, 1)
    assert (saved(bench, reg.GAIN_P)[1], saved(bench, reg.OFFSET)[1]) == (32, -85)
    assert "2133" in servo(bench, "read 2 0x38")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_waits_until_the_servo_is_locked_again(servo, number):
    bench = Bench()
    hear = bench.bank.hear

    def signalling(request, baud):
        if not bench.servos[0].memory[reg.LOCK]:
            signal.raise_signal(number)
        return hear(request, baud)

    bench.bank.hear = signalling
    with pytest.raises(click.Abort):
        servo(bench, "set-id 1 9")
    assert (saved(bench, reg.ID)[0], bench.servos[0].memory[reg.LOCK]) == (9, 1)


@pytest.mark.parametrize("goal_turns_torque_on", [False, True])
@pytest.mark.parametrize(("words", "count"), [("--to 20", 1772), ("--by 10", 2114), ("--count 1900", 1900)])
def test_move_is_slow_and_ends_limp(servo, goal_turns_torque_on, words, count):
    bench = Bench([Mounting(7, -1, 2000)], goal_turns_torque_on=goal_turns_torque_on)
    servo(bench, f"move 7 {words}")
    assert 2000 - bench.angles[0] * STEPS_PER_RAD == pytest.approx(count, abs=12)
    assert bench.clock.now_s > abs(count - 2000) / 342
    assert (bench.bank.any_torque_on, bench.servos[0].memory[reg.TORQUE_LIMIT]) == (False, 1000)


def test_move_gives_up_on_an_obstacle_without_pushing_hard(servo):
    bench = Bench(1)
    bench.servos[0].jammed = True
    with pytest.raises(RunError, match="in its way"):
        servo(bench, "move 1 --by 40")
    assert (bench.bank.any_torque_on, bench.clock.now_s < 1.5, bench.bank.current_a < 1) == (
        False,
        True,
        True,
    )


def test_move_is_refused_after_an_emergency_stop(servo):
    set_latch(load().paths.state, True)
    with pytest.raises(RunError, match="emergency stop"):
        servo(Bench(), "move 1 --by 5")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGTSTP])
def test_a_real_move_lets_go_when_it_is_ended_or_suspended_and_holds_the_bus_meanwhile(
    tmp_path, snakebot, number
):
    bench = Bench()
    with bench.on_terminal(tmp_path / "tty") as name:
        words = ["servo", "move", "2", "--by", "5", "--hold", "60", f"--set=bus.port={name}"]
        with subprocess.Popen([*SNAKEBOT, *words], stderr=subprocess.PIPE, text=True) as process:
            wait_for(lambda: bench.angles[1] > 0.05, "the servo to move")
            second = snakebot("servo", "read", 1, f"--set=bus.port={name}")
            process.send_signal(number)
            assert (process.wait(30), "Traceback" in process.stderr.read()) == (1, False)
        wait_for(lambda: not bench.bank.any_torque_on, "torque to go off")
    assert (second.returncode, "systemctl stop snakebot" in second.stderr) == (1, True)


def test_the_mock_robot_from_the_shop_is_numbered(snakebot):
    assert "mockbus" in snakebot("servo", "scan", "--mock").stderr
    words = ["mockbus", "--set=sim.from_shop=true", FOUR_JOINTS]
    with subprocess.Popen([*SNAKEBOT, *words], stdout=subprocess.PIPE) as mockbus:
        try:
            mockbus.stdout.readline()
            done = snakebot("servo", "set-id", "--guided", "--no-prompt", "--mock", FOUR_JOINTS)
            assert done.returncode == 0, done.stderr
            with RemoteRobot(load().paths) as robot:
                assert [each.id for each in robot.truth().servos] == [1, 2, 7, 4]
        finally:
            mockbus.terminate()
