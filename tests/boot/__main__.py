"""Boot the service under systemd on emulated arm64, and judge it by the mock servos: `python -m tests.boot FOLDER`."""

import json
import sys
import time
from pathlib import Path

from tests.boot import image
from tests.boot.machine import PATIENCE_S, Machine, usb_adapter
from tests.boot.parts import mock_robot
from tests.support.service import wait_for
from tools.sim.remote import RemoteRobot

# The emulator passes the guest's bit rate on to the mock servos, but would round 1 Mbit/s to another.
BIT_RATE = "bus.baud=115200"
SETTINGS = (
    BIT_RATE,
    "bus.port=/dev/ttyUSB0",
    "imu.model=none",
    "loop.rate_hz=10",
    "camera.enabled=false",
    "light.enabled=false",
)
GOALS_A_SECOND = 9 * 10
TORQUE_OFF_WITHIN_S, MOST_LOST_S = 5, 2


class Trial:
    def __init__(self, machine, robot):
        self.machine, self._robot = machine, robot
        self._began_s = time.monotonic()

    def shown(self, what):
        print(f"{time.monotonic() - self._began_s:5.0f} s  {what}", flush=True)

    def torques(self):
        return {servo.torque_on for servo in self._robot.truth().servos}

    def goal_writes(self):
        return sum(servo.goal_writes for servo in self._robot.truth().servos)

    def wait_for_state(self, state):
        def reached():
            return f'"state":"{state}"' in "".join(self.machine.as_owner("status --json", None).split())

        wait_for(reached, f"the state {state}", PATIENCE_S)

    def drive(self):
        self.machine.as_owner("drive --gait open-loop --detach --for 600")
        before = self.goal_writes()
        wait_for(lambda: self.goal_writes() > before + 300, "the robot to drive")
        assert self.torques() == {True}

    def torque_goes_off_after(self, what, line):
        self.drive()
        began_s = time.monotonic()
        self.machine.as_root(line)
        wait_for(lambda: self.torques() == {False}, "torque off")
        took_s = time.monotonic() - began_s
        assert took_s < TORQUE_OFF_WITHIN_S, f"torque stayed on for {took_s:.1f} s after {what}"
        self.shown(f"the owner drives; torque is off {took_s:.1f} s after {what}")
        self.wait_for_state("idle")

    def boot_again(self, state):
        self.machine.cut_off()
        before = self.goal_writes()
        self.machine.boot()
        self.wait_for_state(state)
        assert (self.torques(), self.goal_writes()) == ({False}, before)


def show_all(trial):
    machine = trial.machine
    machine.boot()
    trial.shown("booted")
    machine.install(SETTINGS)
    trial.wait_for_state("idle")
    trial.shown("installed")

    trial.torque_goes_off_after("a kill", "systemctl kill --signal KILL snakebot")
    trial.torque_goes_off_after("its loop froze", "pkill -STOP -f robot.service.loop_process")

    trial.drive()
    machine.unplug()
    trial.wait_for_state("fault")
    machine.plug()
    wait_for(lambda: trial.torques() == {False}, "torque off")
    machine.as_owner("reset")
    trial.drive()
    trial.shown("the adapter is unplugged and back: limp, and drives after a reset")

    machine.as_owner("estop")
    assert trial.torques() == {False}
    trial.boot_again("estop")
    machine.as_owner("drive --gait open-loop --detach --for 600", status=1)
    trial.shown("the owner's emergency stop outlives a power cut")

    machine.as_owner("reset")
    # Or systemd would end a frozen supervisor before the owner's command has started.
    machine.change_unit("WatchdogSec=0")
    machine.as_root("systemctl restart snakebot")
    trial.wait_for_state("idle")
    trial.drive()
    machine.as_root("systemctl kill --kill-whom main --signal STOP snakebot")
    assert trial.torques() == {True}
    machine.as_owner("estop")
    assert trial.torques() == {False}
    machine.as_root("systemctl kill --signal KILL snakebot")
    trial.wait_for_state("estop")
    machine.as_owner("reset")
    trial.shown("the owner's emergency stop gets past a frozen supervisor, and latches")

    machine.as_root("systemctl stop snakebot")
    machine.as_owner("estop")
    machine.as_root("systemctl start snakebot")
    trial.wait_for_state("estop")
    machine.as_owner("reset")
    trial.shown("and latches with the service stopped")

    before = trial.goal_writes()
    trial.drive()
    time.sleep(10)
    log = machine.as_root("ls -1 /var/log/snakebot/*.mcap").split()[-1]
    trial.boot_again("idle")
    trial.shown("cut off in mid-drive, it starts at boot and takes torque off")
    summary = json.loads(machine.as_owner(f"log summary {log} --json 2>/dev/null"))
    driven_s, logged_s = (trial.goal_writes() - before) / GOALS_A_SECOND, summary["drives"][-1]["duration_s"]
    assert abs(driven_s - logged_s) < MOST_LOST_S, summary
    trial.shown(f"the log holds {logged_s:.1f} s of that drive's {driven_s:.1f} s")


def main(folder):
    image.build(folder)
    with mock_robot(folder, BIT_RATE) as (paths, port), RemoteRobot(paths) as robot:
        machine = Machine(folder, usb_adapter(port))
        try:
            show_all(Trial(machine, robot))
        finally:
            machine.cut_off()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
