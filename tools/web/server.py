"""The web server's process: opens the port, and tells the service the link, or why there is none."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import AsyncIterator

import msgspec

from robot.errors import InputError
from robot.messages import Report
from tools.configuration import Configuration
from tools.service.launch import Launch
from tools.web.link import load_token, make_link
from tools.web.site import Site

RECHECK_S = 2.0


def serve(launch: Launch) -> None:
    # Whatever reaches the port could otherwise fill the journal, and with the token too.
    library_log = logging.getLogger("websockets.server")
    library_log.setLevel(logging.ERROR)
    library_log.addFilter(lambda record: record.msg != "opening handshake failed")
    with contextlib.suppress(asyncio.CancelledError):
        asyncio.run(_run(launch.configuration))


async def _run(configuration: Configuration) -> None:
    replies, service = await asyncio.open_unix_connection(configuration.paths.socket)
    reporting = asyncio.create_task(_report_changes(configuration, service))
    leaving = asyncio.create_task(_wait_until_closed(replies))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, leaving.cancel)
    finished, _ = await asyncio.wait([reporting, leaving], return_when=asyncio.FIRST_COMPLETED)
    finished.pop().result()


async def _wait_until_closed(replies: asyncio.StreamReader) -> None:
    with contextlib.suppress(ConnectionError):
        while await replies.read(4096):
            pass


async def _report_changes(configuration: Configuration, service: asyncio.StreamWriter) -> None:
    last = None
    async for report in _keep_listening(configuration):
        if report != last:
            service.write(msgspec.json.encode(report) + b"\n")
        last = report
        await asyncio.sleep(RECHECK_S)


async def _keep_listening(configuration: Configuration) -> AsyncIterator[Report]:
    """Try for the port until it is ours. Then follow the address, since Wi-Fi may come up after us."""
    web = configuration.settings.web
    while True:
        try:
            token = load_token(configuration.paths.state)
        except (OSError, InputError) as error:
            yield Report(part="web", warning=f"the web page is off, for want of a token: {error}")
            continue
        try:
            server = await Site(token, configuration.paths.socket).listen(web.host, web.port)
            break
        except (OSError, ValueError) as error:
            problem = f"the web page is off: cannot listen on {web.host} port {web.port} ({error})"
            yield Report(part="web", warning=f"{problem}; free the port, or set `web.host` and `web.port`")
    address, port = min(server.sockets, key=lambda listener: listener.family).getsockname()[:2]
    while True:
        yield Report(part="web", data={"link": make_link(address, port, token)})
