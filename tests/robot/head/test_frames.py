import asyncio
import socket
from contextlib import aclosing, closing

import pytest

from drivers.camera import Picture
from robot.head.frame_server import FrameServer
from robot.head.frames import ASK, frames_path, read_frames
from robot.settings.configuration import load
from tests.support.service import wait_for


@pytest.fixture
def path():
    return frames_path(load().paths.socket)


async def first_frame(frames, server, jpeg):
    coming = asyncio.ensure_future(anext(frames))
    while not coming.done():
        if server.watched:
            server.publish(Picture(jpeg, 0.0))
        await asyncio.sleep(0.01)
    return coming.result()


def test_a_slow_reader_gets_the_newest_frame_and_never_one_from_before_it_came(path):
    async def watch(server):
        server.publish(Picture(b"from an hour ago", 0.0))
        async with aclosing(read_frames(path)) as frames:
            assert await first_frame(frames, server, b"first") == b"first"
            for number in range(100):
                server.publish(Picture(b"%d" % number, 0.0))
            assert await anext(frames) == b"99"
            server.close()
            assert [frame async for frame in frames] == []

    asyncio.run(watch(FrameServer(path)))


def test_a_reader_that_never_reads_holds_up_nobody(path):
    async def watch(server):
        async with aclosing(read_frames(path)) as frames:
            assert await first_frame(frames, server, large) == large

    large = bytes(2_000_000)
    with closing(FrameServer(path)) as server, socket.socket(socket.AF_UNIX) as deaf:
        deaf.connect(str(path))
        deaf.send(ASK * 10)
        asyncio.run(watch(server))


def test_a_reader_that_leaves_while_no_frames_come_is_forgotten(path):
    with closing(FrameServer(path)) as server:
        with socket.socket(socket.AF_UNIX) as reader:
            reader.connect(str(path))
            reader.send(ASK)
            wait_for(lambda: server.watched)
        wait_for(lambda: not server.watched)


def test_with_no_camera_process_there_are_no_frames(path):
    async def watch():
        return [frame async for frame in read_frames(path)]

    assert asyncio.run(watch()) == []
