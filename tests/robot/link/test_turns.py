"""The order in which waiting commands reach the loop."""

import itertools

import pytest

from robot.link.messages import Drive, Estop, Relax, Reset, Steer, Stop, Tune, is_slow
from robot.link.turns import MOST_AT_THE_LOOP, Turns


class Loop:
    """It answers all that it has been sent, a tick at a time."""

    def __init__(self):
        self.mail, self.ticks, self.refused = [], [], []
        self.turns = Turns(self.mail.append, lambda number, _reason: self.refused.append(number))
        self._ids = itertools.count(1)

    def add(self, client, kind, **fields):
        self.turns.add(client, command := kind(id=next(self._ids), **fields))
        return command

    def run(self):
        while self.mail:
            self.ticks.append(self.mail.copy())
            self.mail.clear()
            for command in self.ticks[-1]:
                self.turns.answered(command.id)
        return [command for tick in self.ticks for command in tick]


def test_a_stop_and_another_client_go_ahead_of_a_flood_that_is_still_served_in_order():
    loop = Loop()
    flood = [loop.add("a", Tune) for _ in range(95)] + [loop.add("a", Steer, holder="a") for _ in range(50)]
    others = [loop.add("b", Steer, holder="b"), loop.add("a", Stop)]
    served = loop.run()
    assert loop.ticks[0] == [flood[0], *others]
    assert [command for command in served if command not in others] == flood
    assert max(sum(map(is_slow, tick)) for tick in loop.ticks) == 1
    assert max(map(len, loop.ticks)) == MOST_AT_THE_LOOP


@pytest.mark.parametrize(
    ("halt", "fields", "cancelled"),
    [
        (Stop, {}, {"mine", "theirs"}),
        (Stop, {"holder": "mine"}, {"mine"}),
        (Relax, {}, {"mine", "theirs"}),
        (Estop, {}, {"mine", "theirs", "reset"}),
    ],
)
def test_what_a_stop_overtakes_cannot_undo_it(halt, fields, cancelled):
    loop = Loop()
    loop.add("a", Tune)
    waiting = {holder: loop.add("a", Drive, holder=holder, issued_s=0) for holder in ("mine", "theirs")}
    waiting["reset"] = loop.add("a", Reset)
    loop.add("b", halt, **fields)
    served = loop.run()
    assert {name for name, command in waiting.items() if command.id in loop.refused} == cancelled
    assert {name for name, command in waiting.items() if command not in served} == cancelled
