"""Keeps downloads from crowding a driver's statuses and renewals off the Wi-Fi."""

import asyncio
import math
import time

DRIVING_BYTES_A_SECOND = 100_000  # for all downloads together
DRIVING_FOR_S = 2.0  # after the last sign of it


class DownloadPace:
    def __init__(self) -> None:
        self._driven_s = -math.inf
        self._turn = asyncio.Lock()

    def notice(self, command: bytes) -> None:
        """Take in a line that is on its way to the robot."""
        if command.startswith((b'{"type":"drive"', b'{"type":"steer"')):
            self._driven_s = time.monotonic()

    async def wait(self, size_bytes: int) -> None:
        """Until this much may be sent."""
        if time.monotonic() - self._driven_s < DRIVING_FOR_S:
            async with self._turn:
                await asyncio.sleep(size_bytes / DRIVING_BYTES_A_SECOND)
