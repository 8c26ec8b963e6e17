"""Stands in for the I2C library in the guest, and passes each transaction to the mock IMU on the host."""

import os


class SMBus:
    def __init__(self, _number):
        self._port = os.open("/dev/virtio-ports/i2c", os.O_RDWR)

    def read_byte_data(self, address, register):
        return self.read_i2c_block_data(address, register, 1)[0]

    def read_i2c_block_data(self, address, register, length):
        return self._transact(False, address, register, length)

    def write_byte_data(self, address, register, value):
        self._transact(True, address, register, value)

    def close(self):
        os.close(self._port)

    def _transact(self, *request):
        os.write(self._port, bytes(request))
        error, *data = os.read(self._port, 256)
        if error:
            raise OSError(error, os.strerror(error))
        return data
