"""Taking torque off straight through the port, past a loop that may be dead or hung."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from drivers.st3035.port import open_port
from drivers.st3035.release import broadcast_torque_off, release
from drivers.trouble import DeviceError, Fault
from robot.link.messages import Estop, Relax
from robot.service.port_holders import port_holders

LOOP_MODULE = "robot.service.loop_process"
# A running loop would undo a torque-off with its next goal. These reach it when its socket does not.
LOOP_SIGNALS: dict[type[Relax | Estop], signal.Signals] = {Relax: signal.SIGUSR1, Estop: signal.SIGUSR2}


def signal_loop(port_name: str, command: Relax | Estop) -> bool:
    """Give the command to the loop that holds the port. False if there is none that may be signalled."""
    for folder in port_holders(port_name):
        with suppress(OSError):
            if (folder / "cmdline").read_bytes().endswith(f"\0{LOOP_MODULE}\0".encode()):
                os.kill(int(folder.name), LOOP_SIGNALS[type(command)])
                return True
    return False


def is_locked(port_name: str, baud: int) -> bool:
    try:
        open_port(port_name, baud).close()
    except DeviceError as error:
        return error.trouble.name == Fault.BUS_IN_USE
    return False


def broadcast_on(port_name: str, baud: int) -> None:
    with closing(open_port(port_name, baud, exclusive=False)) as port:
        broadcast_torque_off(port, time)


def release_on(port_name: str, baud: int, ids: Sequence[int], *, exclusive: bool = False) -> list[int]:
    """Returns the ids that did not confirm."""
    with closing(open_port(port_name, baud, exclusive)) as port:
        return release(port, time, ids)
