"""Taking torque off straight through the port, past a loop that may be dead or hung."""

import time
from collections.abc import Sequence
from contextlib import closing

from drivers.st3035.port import open_port
from drivers.st3035.release import broadcast_torque_off, release


def broadcast_on(port_name: str, baud: int) -> None:
    with closing(open_port(port_name, baud, exclusive=False)) as port:
        broadcast_torque_off(port, time)


def release_on(port_name: str, baud: int, ids: Sequence[int], *, exclusive: bool = False) -> list[int]:
    """Returns the ids that did not confirm."""
    with closing(open_port(port_name, baud, exclusive)) as port:
        return release(port, time, ids)
