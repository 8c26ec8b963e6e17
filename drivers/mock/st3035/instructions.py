"""How the mock servos that hear a request act on it, and what they answer."""

from functools import reduce
from itertools import zip_longest
from operator import and_

from drivers.mock.st3035.figures import Quirks
from drivers.mock.st3035.servo import MockServo
from drivers.st3035 import registers as reg
from drivers.st3035.protocol import BROADCAST, Frame, Instruction, encode

Answer = tuple[float, bytes]  # the silence before it in seconds, and its bytes
Listeners = dict[int, list[MockServo]]  # by id; twins share one

_RESTORE_S = 0.025
_LONGEST_READ = 244
_FIRST_WITH_CALIBRATE = (3, 10)


def obey(request: Frame, listeners: Listeners, quirks: Quirks) -> list[Answer]:
    servo_id, code, data = request
    everyone = servo_id == BROADCAST
    if everyone and code == Instruction.SYNC_WRITE:
        _sync_write(data, listeners)
        return []
    if everyone and code == Instruction.SYNC_READ:
        return _sync_read(data, listeners, quirks)

    addressed = (
        [s for twins in listeners.values() for s in twins] if everyone else listeners.get(servo_id, [])
    )
    answers = []
    for servo in addressed:
        old_id = servo.id
        result = _execute(servo, code, data, quirks)
        if result is None or servo.mute or (everyone and code != Instruction.PING):
            continue
        if code in (Instruction.PING, Instruction.READ) or servo.memory[reg.RESPONSE_LEVEL]:
            delay_s = servo.return_delay_s + _RESTORE_S * (code == Instruction.RESTORE)
            sender = servo.id if quirks.new_id_acknowledges else old_id
            answers.append((delay_s, encode(sender, servo.flags, result)))
    return [_collide(answers)] if answers else []


def _execute(servo: MockServo, code: int, data: bytes, quirks: Quirks) -> bytes | None:
    """The reply's parameters, or None for the silence that meets anything a servo does not understand."""
    memory = servo.memory
    match code:
        case Instruction.PING:
            pass
        case Instruction.READ if len(data) == 2 and data[1] <= _LONGEST_READ:
            return bytes(servo.read(data[0], data[1]))
        case Instruction.WRITE if len(data) > 1:
            servo.write(data[0], data[1:])
        case Instruction.HELD_WRITE if len(data) > 1:
            servo.held_write = data[0], data[1:]
        case Instruction.ACTION:
            if servo.held_write:
                servo.write(*servo.held_write)
            servo.held_write = None
        case Instruction.RESTORE:
            servo.restore()
        case Instruction.REBOOT if quirks.can_reboot:
            servo.restart(quirks.reboot_s)
            return None
        case Instruction.BACK_UP:
            memory.back_up()
        case Instruction.CLEAR_TURNS:
            servo.clear_turns()
        case Instruction.CALIBRATE if tuple(memory.live[:2]) >= _FIRST_WITH_CALIBRATE:
            servo.calibrate(*([int.from_bytes(data, "little")] if data else []))
        case _:
            return None
    return b""


def _sync_write(data: bytes, listeners: Listeners) -> None:
    if len(data) < 2:
        return
    address, length = data[:2]
    for start in range(2, len(data) - length, length + 1):
        for servo in listeners.get(data[start], ()):
            servo.write(address, data[start + 1 : start + 1 + length])


def _sync_read(data: bytes, listeners: Listeners, quirks: Quirks) -> list[Answer]:
    if len(data) < 2 or data[1] > _LONGEST_READ:
        return []
    address, length = data[:2]
    answers: list[Answer] = []
    for servo_id in data[2:]:
        answer = None
        for servo in listeners.get(servo_id, ()):
            if not servo.mute:
                reply = encode(servo_id, servo.flags, servo.read(address, length))
                if servo.sync_read_broken:
                    reply = reply[:-1] + bytes((reply[-1] ^ 1,))
                own = servo.return_delay_s, reply
                answer = _collide([answer, own]) if answer else own
        if answer:
            answers.append(answer)
        elif quirks.silent_after_gap:
            break
    return answers


def _collide(answers: list[Answer]) -> Answer:
    """Servos that speak at once: a low bit wins, so identical replies overlap cleanly."""
    columns = zip_longest(*(reply for _, reply in answers), fillvalue=0xFF)
    return answers[0][0], bytes(reduce(and_, column) for column in columns)
