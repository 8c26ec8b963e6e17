"""The web server's process: opens the port, and tells the service the link, or why there is none."""

# ruff: noqa: E402
import sys

# This process speaks no TLS. Given `ssl`, aiohttp would load every certificate on the machine, twice.
sys.modules.setdefault("ssl", None)  # type: ignore[arg-type]

import asyncio
import contextlib
import errno
import logging
import signal
from collections.abc import Awaitable, Callable

import msgspec

from drivers.trouble import Fault, Trouble
from robot.errors import InputError
from robot.link.messages import Report
from robot.service.launch import Launch
from robot.settings.configuration import Configuration
from robot.web.link import load_token, make_link
from robot.web.site import Site

RECHECK_S = 2.0

_PORT_REMEDIES = {
    errno.EADDRINUSE: "Free the port, or set `web.port`",
    errno.EACCES: "A port below 1024 needs privileges, so set `web.port` to a higher one",
}
_NO_HOST = "Set `web.host` to an address that this computer has, or to 0.0.0.0 for all of them"


def serve(launch: Launch) -> None:
    logging.getLogger("aiohttp").setLevel(logging.ERROR)  # below that it tells of visitors, and their tokens
    with contextlib.suppress(asyncio.CancelledError):
        asyncio.run(_run(launch.configuration))


async def _run(configuration: Configuration) -> None:
    replies, service = await asyncio.open_unix_connection(configuration.paths.socket)
    last: Report | None = None

    async def tell(report: Report) -> None:
        """Report a change, and pause before the next look."""
        nonlocal last
        if report != last:
            service.write(msgspec.json.encode(report) + b"\n")
        last = report
        await asyncio.sleep(RECHECK_S)

    hosting = asyncio.create_task(_host(configuration, tell))
    watching = asyncio.create_task(_wait_until_closed(replies))
    watching.add_done_callback(lambda _: hosting.cancel())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, watching.cancel)
    await hosting


async def _wait_until_closed(replies: asyncio.StreamReader) -> None:
    with contextlib.suppress(ConnectionError):
        while await replies.read(4096):
            pass


async def _host(configuration: Configuration, tell: Callable[[Report], Awaitable[None]]) -> None:
    """Try for the port until it is ours. Then follow the address, since Wi-Fi may come up after us."""
    web, paths = configuration.settings.web, configuration.paths
    while True:
        try:
            token = load_token(paths.state)
        except (OSError, InputError) as error:
            await tell(_warning(Fault.WEB_TOKEN, str(error), "The page is off until that is mended"))
            continue
        try:
            server = await Site(token, paths.socket, paths.logs).listen(web.host, web.port)
            break
        except (OSError, ValueError) as error:
            seen = f"cannot listen on {web.host} port {web.port} ({error})"
            await tell(
                _warning(Fault.WEB_PORT, seen, _PORT_REMEDIES.get(getattr(error, "errno", 0), _NO_HOST))
            )
    address, port = min(server.sockets, key=lambda listener: listener.family).getsockname()[:2]
    while True:
        await tell(Report(part="web", data={"link": make_link(address, port, token)}))


def _warning(name: Fault, seen: str, remedy: str) -> Report:
    return Report(part="web", trouble=Trouble(name, "web server", seen, remedy))
