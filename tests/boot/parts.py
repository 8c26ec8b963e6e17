"""The mock robot, which runs on the host so that it takes none of the guest's time."""

import socket
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

from drivers.st3035.port import open_port
from robot.settings.configuration import load
from tests.support.service import SNAKEBOT
from tools.sim.remote import RemoteI2c

VIRTUAL_BUS = "/dev/hvc0"
USE_VIRTUAL_I2C = "cp /opt/guest/smbus2.py /opt/snakebot/lib/python3*/site-packages/smbus2/__init__.py"


@contextmanager
def mock_robot(folder, *settings):
    """Gives its paths, and the servos' port."""
    settings = f"paths.socket={folder}/mock.sock", *settings
    command = [*SNAKEBOT, "mockbus", *(f"--set={each}" for each in settings)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield load(None, settings).paths, process.stdout.readline().strip()
        finally:
            process.terminate()


@contextmanager
def virtual_ports(folder):
    """The emulator's arguments for the servos and the IMU: it has no I2C, and its USB adapter no 1 Mbit/s."""
    address = folder / "i2c.sock"
    address.unlink(missing_ok=True)
    with (
        mock_robot(folder) as (paths, port),
        # Only to set the rate, which a pipe leaves alone.
        closing(open_port(port, 1_000_000, exclusive=False)),
        socket.create_server(str(address), family=socket.AF_UNIX) as listener,
    ):
        threading.Thread(target=_relay_i2c, args=(listener, RemoteI2c(paths)), daemon=True).start()
        yield [
            *("-device", "virtio-serial"),
            *("-chardev", f"pipe,id=bus,path={port}", "-device", "virtconsole,chardev=bus"),
            *("-chardev", f"socket,id=i2c,path={address}", "-device", "virtserialport,chardev=i2c,name=i2c"),
        ]


def _relay_i2c(listener, i2c):
    """The other end of `guest/smbus2.py`, for one boot after another."""
    while True:
        with listener.accept()[0] as guest, suppress(ConnectionError):
            while request := guest.recv(4, socket.MSG_WAITALL):
                writes, *arguments = request
                transact = i2c.write_byte_data if writes else i2c.read_i2c_block_data
                try:
                    answer = [0, *(transact(*arguments) or ())]
                except OSError as error:
                    answer = [error.errno]
                guest.sendall(bytes(answer))
