"""Getting each joint's servo onto the bus alone, in turn: by prompt, by watching, or by the mock's hands."""

from dataclasses import dataclass

import click

from drivers.st3035.bus import Bus
from drivers.trouble import Fault
from robot.errors import RunError
from tools.bringup.numbering import FACTORY_ID, find_lone_servo, wait_for_next_servo, wait_until_unplugged
from tools.bringup.scan import ScannedServo
from tools.sim.remote import RemoteRobot


@dataclass
class Swapper:
    bus: Bus
    ids: list[int]
    baud: int
    prompts: bool
    wait_s: float
    hands: RemoteRobot | None
    _last_id: int | None = None

    def next_servo(self, joint: int) -> ScannedServo:
        place = {1: " (at the head)", len(self.ids): " (at the tail)"}.get(joint, "")
        request = f"Connect the servo of joint {joint}{place}, and no other"
        servo = self._ask(joint, request) if self.prompts else self._watch(joint, request)
        self._last_id = self.ids[joint - 1]
        return servo

    def _watch(self, joint: int, request: str) -> ScannedServo:
        click.echo(f"{request}.", err=True)
        if self.hands:
            self.hands.plug([joint])
            return wait_for_next_servo(self.bus, self.baud, self.ids, [], self.wait_s)
        if self._last_id is not None:
            wait_until_unplugged(self.bus, self._last_id, self.wait_s)
        # A loose lead must not make a numbered servo pass for the next one.
        return wait_for_next_servo(self.bus, self.baud, self.ids, self.ids[: joint - 1], self.wait_s)

    def _ask(self, joint: int, request: str) -> ScannedServo:
        while True:
            click.prompt(f"{request}, then press Enter", default="", show_default=False, err=True)
            if self.hands:
                self.hands.plug([joint])
                return wait_for_next_servo(self.bus, self.baud, self.ids, [], self.wait_s)
            try:
                servo = find_lone_servo(self.bus, self.baud)
            except RunError as error:
                click.echo(error, err=True)
                continue
            if servo is None:
                click.echo("No servo answers. Check its lead and the servo power.", err=True)
            elif servo.trouble and servo.trouble.name == Fault.DUPLICATE_ID:
                click.echo(f"Several servos seem to answer to id {servo.id}.", err=True)
            elif (
                servo.id == FACTORY_ID
                or servo.id not in self.ids[: joint - 1]
                or click.confirm(f"It has id {servo.id}, like one already numbered. Is it another?", err=True)
            ):
                return servo
