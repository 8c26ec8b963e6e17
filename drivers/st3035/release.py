"""Taking torque off when nothing else can be relied on. Keep the imports light: `estop` waits for them."""

from collections.abc import Sequence
from contextlib import suppress

from drivers.clock import Clock
from drivers.st3035.bus import Bus
from drivers.st3035.port import Port
from drivers.st3035.protocol import BROADCAST, wire_time_s, write_request
from drivers.st3035.registers import TORQUE
from drivers.trouble import DeviceError

TORQUE_OFF = write_request(BROADCAST, TORQUE.address, b"\0")

_LONGEST_FRAME = 259
_REPEATS = 3
_GAP_S = 0.002
_ROUNDS = 5
_SINGLE_PATIENCE_S = 0.008


def broadcast_torque_off(port: Port, clock: Clock) -> None:
    """The first frame leaves at once, and all have left after about 10 ms at 1 Mbit/s. Raises DeviceError."""
    # A servo that heard half a frame from a dying host takes what follows for the rest. Outlast any frame.
    flood = TORQUE_OFF * (_LONGEST_FRAME // len(TORQUE_OFF) + 2)
    for data in (flood, *[TORQUE_OFF] * _REPEATS):
        port.write(data)
        clock.sleep(wire_time_s(len(data), port.baud) + _GAP_S)


def release(port: Port, clock: Clock, ids: Sequence[int]) -> list[int]:
    """Broadcast torque-off and ask each servo. Returns the ids that did not confirm, and never raises."""
    unconfirmed = list(ids)
    with suppress(DeviceError):
        broadcast_torque_off(port, clock)
        bus = Bus(port, clock)
        for attempt in range(_ROUNDS):
            if not unconfirmed:
                break
            if attempt:
                port.write(TORQUE_OFF)
            # Sync reads are quick when many are silent, and single reads work where sync reads do not.
            if attempt % 2:
                reads = (bus.try_read(each, TORQUE.address, 1, _SINGLE_PATIENCE_S) for each in unconfirmed)
                replies = [reply for read in reads for reply in read.replies.values()]
            else:
                replies = list(bus.sync_read(unconfirmed, TORQUE.address, 1).values())
            off = {reply.servo_id for reply in replies if reply.data == b"\0"}
            unconfirmed = [each for each in unconfirmed if each not in off]
    return unconfirmed
