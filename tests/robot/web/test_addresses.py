"""Which addresses the site answers on. It listens in a network of its own, which has only a loopback."""

import shutil
import socket
import subprocess
import sys

import pytest

VISIT_BOTH = """
import asyncio, pathlib, sys
from robot.web.site import Site

async def visit():
    server = await Site("token", *[pathlib.Path("unused")] * 2).listen(sys.argv[1], 0)
    for address in ("127.0.0.1", "::1"):
        try:
            reader, writer = await asyncio.open_connection(address, server.sockets[0].getsockname()[1])
        except ConnectionRefusedError:
            print("refused")
        else:
            writer.write(b"GET /?token=token HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n")
            print((await reader.read()).split()[1].decode())

asyncio.run(visit())
"""


def in_own_network(*command):
    start = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return subprocess.run([*start, *command], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("host", "answers"), [("::", ["200", "200"]), ("0.0.0.0", ["200", "refused"])])
def test_every_address_means_both_families_for_ipv6_and_one_for_ipv4(host, answers):
    if not (shutil.which("unshare") and socket.has_dualstack_ipv6()) or in_own_network("true").returncode:
        pytest.skip("no network namespace with IPv6 can be made here")
    done = in_own_network(sys.executable, "-c", VISIT_BOTH, host)
    assert done.stdout.split() == answers, done.stderr
