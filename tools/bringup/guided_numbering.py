"""Numbering every joint's servo in turn, each alone on the bus: by prompt, by watching, or by the mock's hands."""

from collections.abc import Sequence
from dataclasses import dataclass

import click

from drivers.st3035.bus import Bus
from drivers.trouble import Fault
from robot.errors import RunError
from tools.bringup.numbering import FACTORY_ID, find_lone_servo, renumber, warn_of_rate
from tools.bringup.scan import ScannedServo, sweep
from tools.sim.remote import RemoteRobot

_POLL_S = 0.1


@dataclass
class GuidedNumbering:
    bus: Bus
    ids: list[int]
    baud: int
    new_baud: int | None
    prompts: bool
    wait_s: float
    hands: RemoteRobot | None

    def run(self, first_joint: int) -> None:
        """Joints count from 1."""
        last_id = None
        for joint, new_id in enumerate(self.ids[first_joint - 1 :], first_joint):
            place = {1: " (at the head)", len(self.ids): " (at the tail)"}.get(joint, "")
            request = f"Connect the servo of joint {joint}{place}, and no other"
            try:
                servo = self._ask(joint, request) if self.prompts else self._watch(joint, request, last_id)
                renumber(self.bus, servo, new_id, self.baud, self.new_baud)
            except BaseException:
                click.echo(f"To go on from here, run the same command with `--start {joint}`.")
                raise
            click.echo(f"Joint {joint}: id {servo.id} is now id {new_id}. Label the servo.")
            warn_of_rate(self.bus, new_id, self.baud)
            last_id = new_id

    def _watch(self, joint: int, request: str, last_id: int | None) -> ScannedServo:
        click.echo(f"{request}.", err=True)
        if self.hands:
            self.hands.plug([joint])
            return self._wait_for_servo([])
        if last_id is not None:
            self._wait_until_unplugged(last_id)
        # A loose lead must not make a numbered servo pass for the next one.
        return self._wait_for_servo(self.ids[: joint - 1])

    def _ask(self, joint: int, request: str) -> ScannedServo:
        while True:
            click.prompt(f"{request}, then press Enter", default="", show_default=False, err=True)
            if self.hands:
                self.hands.plug([joint])
                return self._wait_for_servo([])
            try:
                servo = find_lone_servo(self.bus, self.baud)
            except RunError as error:
                click.echo(error, err=True)
                continue
            if servo is None:
                click.echo("No servo answers. Check its lead and the servo power.", err=True)
            elif servo.trouble and servo.trouble.name == Fault.DUPLICATE_ID:
                click.echo(f"Several servos seem to answer to id {servo.id}.", err=True)
            elif _is_new(servo, self.ids[: joint - 1]) or click.confirm(
                f"It has id {servo.id}, like one already numbered. Is it another?", err=True
            ):
                return servo

    def _wait_for_servo(self, done: Sequence[int]) -> ScannedServo:
        bus = self.bus
        give_up_s = bus.clock.monotonic() + self.wait_s
        while bus.clock.monotonic() < give_up_s:
            # A full search takes seconds, so first allow a moment for the usual case.
            bus.port.set_baud(self.baud)
            for _ in range(10):
                if sweep(bus, dict.fromkeys((FACTORY_ID, *self.ids))):
                    break
                bus.clock.sleep(_POLL_S)
            if (servo := find_lone_servo(bus, self.baud)) and _is_new(servo, done):
                return servo
        raise RunError(f"No new servo answered within {self.wait_s:g} s. Check its lead and the servo power.")

    def _wait_until_unplugged(self, servo_id: int) -> None:
        give_up_s = self.bus.clock.monotonic() + self.wait_s
        while self.bus.ping(servo_id) is not None:
            if self.bus.clock.monotonic() > give_up_s:
                raise RunError(f"Servo {servo_id} was not unplugged within {self.wait_s:g} s.")
            self.bus.clock.sleep(_POLL_S)


def _is_new(servo: ScannedServo, done: Sequence[int]) -> bool:
    return servo.id == FACTORY_ID or servo.id not in done
