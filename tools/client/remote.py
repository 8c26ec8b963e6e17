"""The script's end of the WebSocket, with the same three calls as a `Connection` to the command socket."""

import contextlib
from urllib.parse import SplitResult, urlsplit

import msgspec
from websockets import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect

from robot.errors import InputError, RunError
from robot.link.messages import AnyNotice, Command

SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}

_decoder: msgspec.json.Decoder[AnyNotice] = msgspec.json.Decoder(AnyNotice)


class RemoteConnection:
    """No error repeats the link, which holds the token."""

    def __init__(self, link: str) -> None:
        parts = split_link(link)
        self._host, address = parts.netloc, f"{SCHEMES[parts.scheme]}://{parts.netloc}/ws?{parts.query}"
        self._closing = contextlib.ExitStack()
        try:
            self._socket = self._closing.enter_context(
                connect(address, proxy=None, compression=None, open_timeout=5, close_timeout=1)
            )
        except InvalidStatus as error:
            if error.response.status_code == 401:
                raise InputError(
                    f"{self._host} refused the token; use the link that `snakebot status` prints on the robot"
                ) from None
            raise RunError(
                f"{self._host} answered with HTTP {error.response.status_code}; is it a robot?"
            ) from None
        except (OSError, WebSocketException) as error:
            raise RunError(
                f"cannot reach the robot at {self._host} ({error}); check the Wi-Fi and its service"
            ) from None

    def send(self, command: Command) -> None:
        try:
            self._socket.send(msgspec.json.encode(command), text=True)
        except ConnectionClosed as error:
            raise self._lost(error) from None

    def receive(self, timeout_s: float) -> AnyNotice | None:
        try:
            return _decoder.decode(self._socket.recv(timeout_s, decode=False))
        except TimeoutError:
            return None
        except ConnectionClosed as error:
            raise self._lost(error) from None
        except msgspec.DecodeError as error:
            raise RunError(f"cannot read what {self._host} sent ({error}); use the robot's version") from None

    def close(self) -> None:
        self._closing.close()

    def _lost(self, error: ConnectionClosed) -> RunError:
        reason = f": {error.rcvd.reason}" if error.rcvd and error.rcvd.reason else ""
        return RunError(f"lost the link to {self._host}{reason}")


def split_link(link: str) -> SplitResult:
    """Raises InputError unless it is a robot's."""
    try:
        parts = urlsplit(link.strip())
        sound = parts.scheme in SCHEMES and parts.hostname and parts.port != 0 and "token=" in parts.query
    except ValueError:
        sound = False
    if not sound:
        raise InputError(
            "the link must look like http://HOST:8080/?token=TOKEN; `snakebot status` prints it on the robot"
        )
    return parts
