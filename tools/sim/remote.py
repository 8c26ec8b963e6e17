"""The mock robot of `run --mock` or `mockbus`, from another process. Free of numpy."""

import errno
import os
import socket
import struct
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from robot.errors import InputError, RunError
from robot.settings.paths import Paths
from tools.sim import requests
from tools.sim.requests import Answer, MockState

_PATIENCE_S = 10
_decoder = msgspec.json.Decoder(Answer)


def mock_socket(paths: Paths) -> Path:
    return Path(f"{paths.socket}.mock")


def is_serving(paths: Paths) -> bool:
    try:
        with RemoteRobot(paths):
            return True
    except RunError:
        return False


class RemoteRobot(AbstractContextManager["RemoteRobot"]):
    """Look at the mock robot, inject faults, and handle it as its owner would.

    Raises RunError if it is not there, and InputError for what it refuses. Joints count from 1 at the head.
    """

    def __init__(self, paths: Paths) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        # The kernel's own timeouts: Python's would double the system calls of the IMU's thread.
        for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self._socket.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", _PATIENCE_S, 0))
        try:
            self._socket.connect(str(mock_socket(paths)))
        except OSError:
            self._socket.close()
            raise RunError(
                f"No mock robot is at {mock_socket(paths)}. Start `snakebot run --mock` or `mockbus`."
            ) from None

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def truth(self) -> MockState:
        state = self.ask(requests.AskState()).state
        assert state is not None
        return state

    def inject(self, text: str) -> None:
        """A fault as `--inject` takes it. Its time counts from now."""
        self.ask(requests.Inject(text))

    def plug(self, joints: Sequence[int] | None) -> None:
        """Leave only these joints' servos on the bus, or with None all of them."""
        self.ask(requests.Plug(None if joints is None else list(joints)))

    def handle(
        self, movement: requests.BendJoints | requests.HoldHead | requests.TurnRound | requests.Release
    ) -> None:
        """Returns when the hands have finished."""
        self.ask(movement)
        while self.truth().hands_busy:
            time.sleep(0.03)

    def ask(self, request: requests.AnyRequest, pause_s: float = 0.0) -> Answer:
        """`pause_s` is slept before the answer is looked for."""
        packet = msgspec.json.encode(request)
        if len(packet) > requests.LARGEST_PACKET:
            raise InputError(f"A request to the mock robot may have at most {requests.LARGEST_PACKET} bytes.")
        try:
            self._socket.send(packet)
            if pause_s:
                time.sleep(pause_s)
            answer = _decoder.decode(self._socket.recv(requests.LARGEST_PACKET))
        except (OSError, msgspec.DecodeError):
            self.close()  # a late answer would be taken for the next one
            raise RunError("The mock robot has stopped answering.") from None
        if answer.refusal is not None:
            raise InputError(answer.refusal)
        return answer


class RemoteI2c:
    """`smbus2.SMBus`'s plain methods, on the mock robot's IMU. Each takes as long as it would on wires."""

    def __init__(self, paths: Paths) -> None:
        self._briefest_s: dict[int, float] = {}  # that a transaction has taken, by its length
        try:
            self._robot = RemoteRobot(paths)
        except RunError:
            raise OSError(errno.EIO, "the mock robot is not running") from None

    def read_byte_data(self, address: int, register: int) -> int:
        return self.read_i2c_block_data(address, register, 1)[0]

    def write_byte_data(self, address: int, register: int, value: int) -> None:
        self._transact(requests.I2cWrite(address, register, value), 1)

    def read_i2c_block_data(self, address: int, register: int, length: int) -> list[int]:
        return self._transact(requests.I2cRead(address, register, length), length)

    def close(self) -> None:
        self._robot.close()

    def _transact(self, request: requests.I2cRead | requests.I2cWrite, length: int) -> list[int]:
        """Sleeps while the answer is on its way, and so wakes only once, as a real transaction does."""
        began_s, briefest_s = time.monotonic(), self._briefest_s.get(length, 0.0)
        try:
            answer = self._robot.ask(request, briefest_s)
        except InputError as error:
            raise ValueError(str(error)) from None
        except RunError as error:
            raise OSError(errno.EIO, str(error)) from None
        if answer.busy_s != briefest_s:
            self._briefest_s[length] = min(briefest_s or answer.busy_s, answer.busy_s)
            time.sleep(max(0.0, began_s + answer.busy_s - time.monotonic()))
        if answer.errno:
            raise OSError(answer.errno, os.strerror(answer.errno))
        return answer.data
