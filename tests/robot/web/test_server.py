"""The web server in a running mock robot, as a program on the network meets it."""

import asyncio
import contextlib
import http.client
import io
import json
import os
import re
import signal
import socket
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image
from websockets import ConnectionClosed, InvalidStatus
from websockets.client import ClientProtocol
from websockets.frames import Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri

from robot.head.frames import LENGTH, frames_path
from robot.link.messages import LEASE_S, MOST_MESSAGE_BYTES
from robot.web import relay, site, visitor
from tests.support.service import wait_for
from tests.support.web import WiFi, get, link_of, made_idle, shared_service
from tools.client import Robot

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def running():
    with shared_service(camera=True) as service:
        yield service


class StillLoop(asyncio.SelectorEventLoop):
    """An event loop whose clock moves only when a test moves it."""

    now_s = 0.0

    def time(self):
        return self.now_s


class StillSite:
    """The site in this process, so that no deadline passes because the machine is busy."""

    def __init__(self, loop, command_socket):
        self._loop = loop
        listening = site.Site("the-token", command_socket, command_socket.parent).listen("127.0.0.1", 0)
        self.server = asyncio.run_coroutine_threadsafe(listening, loop).result()
        self.link = f"http://127.0.0.1:{self.server.sockets[0].getsockname()[1]}/?token=the-token"

    def wait(self, seconds):
        """A request before and after each half second shows that the site has caught up."""
        for step_s in [0.5] * round(2 * seconds) + [0]:
            assert get(self.link, "/missing").status == 404
            self._loop.now_s += step_s


@contextlib.contextmanager
def still_site(command_socket):
    loop = StillLoop()

    def serve():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.get_loop().run_forever()

    thread = threading.Thread(target=serve)
    thread.start()
    still = StillSite(loop, command_socket)
    try:
        yield still
    finally:
        loop.call_soon_threadsafe(still.server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


@pytest.fixture
def still(service, caplog):
    with still_site(service.paths.socket) as still:
        yield still
    assert caplog.get_records("call") == []


def socket_address(link):
    return link.replace("http:", "ws:").replace("/?", "/ws?")


def open_socket(link, **options):
    patient = {"open_timeout": 60, "ping_interval": None, "close_timeout": 1, "max_queue": None}
    return connect(socket_address(link), proxy=None, **patient, **options)


def dial(link, request=""):
    """A bare connection, with little room for what it does not read."""
    line = socket.socket()
    line.settimeout(60)
    line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    line.connect(("127.0.0.1", urlsplit(link).port))
    line.sendall(request.encode("latin-1"))
    return line


def read_to_end(line):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while chunk := line.recv(1 << 16):
            received += chunk
    return received


def is_open(line):
    return line.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == b"\x01"  # Linux's ESTABLISHED


def closing_of(client):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            client.recv(60)
    return closed.value.rcvd.code, closed.value.rcvd.reason


def memory_kb(service):
    status = Path(f"/proc/{service.process_ids()['web']}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1])


def next_of(client, kind):
    while (notice := json.loads(client.recv(60)))["type"] != kind:
        pass
    return notice


def ask(client, **command):
    client.send(json.dumps(command))
    return next_of(client, "reply")


def wait_for_estop(service):
    service.wait_for_status(lambda status: status.state == "estop", "the emergency stop")


class Deaf:
    """A client that writes and, after the handshake, never reads."""

    def __init__(self, link):
        self._protocol = ClientProtocol(parse_uri(socket_address(link)))
        self.socket = dial(link)
        self._protocol.send_request(self._protocol.connect())
        self.socket.sendall(b"".join(self._protocol.data_to_send()))
        while not self._protocol.events_received():
            self._protocol.receive_data(self.socket.recv(1))

    def send(self, *commands):
        for command in commands:
            self._protocol.send_text(json.dumps(command).encode())
        self.socket.sendall(b"".join(self._protocol.data_to_send()))

    def send_frames(self, opcode, payload=b"", count=1):
        self.socket.sendall((bytes([0x80 | opcode, 0x80 | len(payload), 0, 0, 0, 0]) + payload) * count)

    def frames(self):
        """Starts to read at last."""
        while chunk := self.socket.recv(1 << 16):
            self._protocol.receive_data(chunk)
            self._protocol.data_to_send()  # the answers to pings, thrown away
            yield from self._protocol.events_received()


def test_status_prints_the_link_and_the_service_never_does(service, link, snakebot):
    assert link in snakebot("status", "--set", f"paths.socket={service.paths.socket}").stdout
    assert get(link, "/missing").status == 404
    assert link.partition("token=")[2] not in service.output


@pytest.mark.parametrize("path", site.GUARDED)
@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9%FF"])
def test_nothing_is_shown_without_the_token(link, path, query):
    response = get(link, path + query, token=False)
    assert response.status == 401
    assert b"snakebot status" in response.read()


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_pages_of_other_origins_are_refused_even_with_the_token(link, origin):
    with pytest.raises(InvalidStatus, match="403"), open_socket(link, origin=origin):
        pass
    assert get(link, "/camera.mjpg", Origin=origin).status == 403


def test_the_page_is_served_with_all_it_needs_and_nothing_else(link):
    page = get(link, "/")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    needed = re.findall(r'(?:src|href)="([^"]+)"', page.read().decode())
    assert {get(link, f"/{name}").status for name in needed} == {200}
    for path in ("/../server.py", "/vendor/../../link.py", "/%2e%2e/link.py", "/vendor"):
        assert get(link, path).status == 404


def test_the_camera_streams_whole_pictures(link):
    with contextlib.closing(get(link, "/camera.mjpg")) as stream:
        assert stream.headers["Content-Type"] == "multipart/x-mixed-replace; boundary=frame"
        for _ in range(3):
            assert stream.readline() == b"--frame\r\n"
            length = int(http.client.parse_headers(stream)["Content-Length"])
            assert Image.open(io.BytesIO(stream.read(length))).convert("L").size == (640, 480)
            assert stream.readline() == b"\r\n"


def test_camera_viewers_are_limited_and_one_that_leaves_frees_its_place(link):
    with contextlib.ExitStack() as viewers:

        def admitted():
            return viewers.enter_context(get(link, "/camera.mjpg")).status == 200

        for _ in range(site.MOST_VIEWERS):
            wait_for(admitted)
        assert get(link, "/camera.mjpg").status == 503
    wait_for(lambda: get(link, "/camera.mjpg").status == 200)


def test_bad_messages_are_refused_and_the_connection_goes_on(link):
    with open_socket(link) as client:
        client.send("{")
        assert next_of(client, "reply")["bad_input"]
        assert "report" in ask(client, type="report", part="web", data={"link": "elsewhere"})["refusal"]
        assert "larger than" in ask(client, type="tune", settings={"a": "x" * MOST_MESSAGE_BYTES})["refusal"]
        assert ask(client, type="tune", id=9, settings={"bus.baud": "\x01" * 160_000})["bad_input"]
        client.send('{"type": "ask", "id": 4}')
        assert json.loads(client.recv(60))["parts"]["web"]["link"] == link
        assert json.loads(client.recv(60))["id"] == 4


@pytest.mark.parametrize("excess", [1, 20_000_000])  # the second is still being sent when it is refused
def test_a_huge_message_closes_its_connection(still, excess):
    with open_socket(still.link) as client:
        client.send("x" * relay.MOST_FRAME_BYTES)
        assert next_of(client, "reply")["bad_input"]
        client.send("x" * (relay.MOST_FRAME_BYTES + excess))
        assert closing_of(client)[0] == 1009


def test_an_emergency_stop_counts_though_its_sender_leaves_at_once(service, link):
    with open_socket(link) as client:
        ask(client, type="subscribe", rate_hz=100)
        client.send('{"type": "estop"}')
    wait_for_estop(service)


def test_a_client_that_floods_and_never_reads_costs_little_and_can_still_stop_the_robot(service, link):
    deaf = Deaf(link)
    with deaf.socket, open_socket(link) as other:
        before_kb = memory_kb(service)
        deaf.send({"type": "subscribe", "rate_hz": 1000}, *[{"type": "ask"}] * 3000)
        deaf.send(*[{"type": "x" * 300}] * 30_000)  # 12 MB of refusals
        assert ask(other, type="ask")["refusal"] is None
        deaf.send({"type": "estop"})
        wait_for_estop(service)
        assert memory_kb(service) - before_kb < 5000


def test_a_client_too_many_is_told_so_and_can_still_stop_the_robot(service, still):
    link = still.link
    with contextlib.ExitStack() as crowd:

        def admitted():
            return ask(crowd.enter_context(open_socket(link)), type="ask")["refusal"] is None

        for _ in range(site.MOST_CLIENTS):
            wait_for(admitted)
        for _ in range(2 * visitor.MOST_WAITING):
            crowd.enter_context(socket.create_connection(("127.0.0.1", urlsplit(link).port)))
        with open_socket(link) as client:
            assert f"{site.MOST_CLIENTS} web clients" in ask(client, type="subscribe")["refusal"]
            assert ask(client, type="estop")["refusal"] is None
            wait_for_estop(service)
            still.wait(relay.STOPS_ONLY_S - 0.5)
            assert ask(client, type="stop")["refusal"] is None
            still.wait(0.5)
            assert closing_of(client) == (1013, "the robot already has 32 web clients; close one")
        made_idle(service)
        with Robot(link) as script:
            script.estop()
        wait_for_estop(service)


def test_a_stop_behind_a_backlog_counts_though_the_connection_is_gone(service, still):
    deaf = Deaf(still.link)
    with deaf.socket:
        deaf.send(*[{"type": "x"}] * 200, {"type": "estop"})
        deaf.socket.shutdown(socket.SHUT_WR)
        wait_for_estop(service)


def test_a_stop_that_crosses_the_servers_goodbye_counts(service, still, monkeypatch):
    monkeypatch.setattr(site, "MOST_CLIENTS", 0)
    deaf = Deaf(still.link)
    with deaf.socket:
        deaf.send({"type": "ask"})
        next(deaf.frames())
        still.wait(relay.STOPS_ONLY_S)
        assert read_to_end(deaf.socket).startswith(b"\x88")  # the closing frame
        deaf.send({"type": "estop"})
        wait_for_estop(service)


def test_a_flood_of_pings_costs_little_and_holds_up_no_stop(service, link):
    deaf = Deaf(link)
    with deaf.socket:
        before_kb = memory_kb(service)
        deaf.send_frames(Opcode.PING, b"x" * 125, 80_000)  # 10 MB of answers
        deaf.send({"type": "estop"})
        wait_for_estop(service)
        assert memory_kb(service) - before_kb < 5000


def test_the_latest_ping_is_answered(still):
    with open_socket(still.link) as client:
        assert all(answer.wait(60) for answer in [client.ping(b"%d" % number) for number in range(100)])


def test_a_client_that_answers_no_ping_is_cut_off_however_much_it_says(still):
    deaf = Deaf(still.link)
    with deaf.socket, open_socket(still.link) as quiet:
        for _ in range(round(relay.DEAF_S / relay.PING_S)):
            deaf.send({"type": "ask"})
            assert any(frame.data.startswith(b'{"type":"reply"') for frame in deaf.frames())
            assert quiet.ping().wait(60) and quiet.ping().wait(60)  # so its own answers have arrived
            still.wait(relay.PING_S)
        assert list(deaf.frames())[-1].data.startswith((1011).to_bytes(2))
        assert ask(quiet, type="ask")["refusal"] is None


def test_a_client_that_reads_nothing_is_cut_off_though_it_feigns_answers(service, still):
    deaf = Deaf(still.link)
    with deaf.socket:
        deaf.send(*[{"type": "x" * 300}] * 1000, {"type": "estop"})
        wait_for_estop(service)
        for _ in range(round(relay.DEAF_S) - 1):
            deaf.send_frames(Opcode.PONG)
            still.wait(1)
        assert is_open(deaf.socket)
        still.wait(1 + relay.FAREWELL_S)

        def is_cut_off():
            with contextlib.suppress(ConnectionError):
                return deaf.send_frames(Opcode.PONG)
            return True

        wait_for(is_cut_off)


def test_a_slow_reader_gets_the_newest_status_and_no_backlog(service, still):
    deaf = Deaf(still.link)
    with deaf.socket:
        deaf.send({"type": "subscribe", "rate_hz": 1000})
        ticks = service.status().loop.ticks + 150
        resumed_s = service.wait_for_status(lambda status: status.loop.ticks > ticks).time_s
        notices = (json.loads(frame.data) for frame in deaf.frames())
        assert next(count for count, notice in enumerate(notices) if notice["time_s"] >= resumed_s) < 50


def test_a_slow_viewer_is_sent_no_pictures_to_pile_up():
    command_socket = Path(os.environ["RUNTIME_DIRECTORY"]) / "robot"
    picture = b"x" * 50_000
    with (
        socket.create_server(str(frames_path(command_socket)), family=socket.AF_UNIX) as listener,
        still_site(command_socket) as still,
        dial(still.link, "GET /camera.mjpg?token=the-token HTTP/1.1\r\nHost: a\r\n\r\n") as viewer,
        listener.accept()[0] as camera,
    ):
        taken = 0
        for _ in range(30):
            still.wait(1)
            with contextlib.suppress(BlockingIOError):
                taken += len(camera.recv(1, socket.MSG_DONTWAIT))
                camera.sendall(LENGTH.pack(len(picture)) + picture)
        assert 1 <= taken <= 3
        assert b"\r\n\r\n--frame\r\nContent-Type" in viewer.recv(1000, socket.MSG_WAITALL)  # not in chunks
        viewer.close()
        read_to_end(camera)  # or it would go on encoding


def test_without_the_service_a_client_is_told_to_come_back():
    with (
        still_site(Path(os.environ["RUNTIME_DIRECTORY"]) / "robot") as still,
        open_socket(still.link) as client,
    ):
        assert closing_of(client) == (1012, "the robot's service is not answering")


def test_connections_that_say_nothing_are_few_and_brief(still):
    with contextlib.ExitStack() as crowd, open_socket(still.link) as client:
        ask(client, type="ask")
        lines = [crowd.enter_context(dial(still.link, "GET /")) for _ in range(visitor.MOST_WAITING + 1)]
        assert read_to_end(lines[0]) == b""
        still.wait(visitor.WAITING_S - 0.5)
        assert all(map(is_open, lines[3:]))  # the requests of `wait` have displaced the first few
        still.wait(0.5)
        assert {read_to_end(line) for line in lines} == {b""}
        assert ask(client, type="ask")["refusal"] is None


@pytest.mark.parametrize("path", ["/main.js", "/", "/ws", "/missing"])
def test_a_connection_gets_one_answer_with_the_guarding_headers(still, path):
    with dial(still.link, f"GET {path} HTTP/1.1\r\nHost: a\r\n\r\n" * 2) as line:
        answer = read_to_end(line).decode()
    assert answer.count("HTTP/1.1 ") == 1
    assert all(f"{name}: {value}\r\n" in answer for name, value in visitor.COMMON_HEADERS.items())
    assert "aiohttp" not in answer


def test_requests_sent_behind_an_unread_answer_are_not_kept(service, link):
    request = f"GET /camera.mjpg?{urlsplit(link).query} HTTP/1.1\r\nHost: a\r\n"
    before_kb = memory_kb(service)
    with dial(link, request + "\r\n") as viewer:
        assert viewer.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
        viewer.sendall((request + f"Padding: {'x' * 8000}\r\n" * 100 + "\r\n").encode() * 30)
        assert memory_kb(service) - before_kb < 5000


def test_bad_requests_are_refused_and_stay_out_of_the_journal(service, link):
    query = urlsplit(link).query
    upgrade = (
        f"GET /ws?{query} HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13"
    )
    for request, status in [
        (f"GET /?{query} and more HTTP/1.1", b"400"),
        (f"GET /?{query}{'x' * 9000} HTTP/1.1", b"400"),
        (f"GET http://[/?{query} HTTP/1.1", b"400"),
        ("\x16\x03\x01 as if by https", b"400"),
        (f"GET /ws?{query} HTTP/1.1", b"426"),
        (upgrade, b"400"),
        (f"{upgrade}\r\nSec-WebSocket-Key: é", b"400"),
    ]:
        with dial(link, f"{request}\r\nHost: a\r\n\r\n") as line:
            assert read_to_end(line).split()[1] == status
        dial(link, f"{request}\r\nHost: a\r\n\r\n").close()
    with open_socket(link, subprotocols=["visitors-words"]) as client:
        assert ask(client, type="ask")["refusal"] is None
    assert not re.search(f"{query[6:]}|visitors-words|127.0.0.1|Traceback", service.output)


def test_a_drive_held_up_by_the_wifi_moves_nothing(service, link):
    with WiFi(link) as wifi, open_socket(wifi.link) as client:
        now_s = ask(client, type="ask")["time_s"]
        wifi.stall()
        client.send(json.dumps({"type": "drive", "holder": "a", "issued_s": now_s, "gait": "open-loop"}))
        time.sleep(LEASE_S + 0.1)
        wifi.clear()
        assert "s ago" in next_of(client, "reply")["refusal"]
    assert not service.status().torque


def test_a_killed_server_comes_back_with_the_same_token(service, link):
    os.kill(service.process_ids()["web"], signal.SIGKILL)

    def answers():
        with contextlib.suppress(OSError):
            return get(link_of(service), "/").status == 200

    wait_for(lambda: link_of(service) != link)  # the port is any free one
    wait_for(answers)
    assert urlsplit(link_of(service)).query == urlsplit(link).query


def test_no_visitor_keeps_the_server_from_ending(service, link):
    server, deaf = service.process_ids()["web"], Deaf(link)
    camera = f"GET /camera.mjpg?{urlsplit(link).query} HTTP/1.1\r\nHost: a\r\n\r\n"
    with deaf.socket, dial(link), dial(link, camera), open_socket(link):
        deaf.send(*[{"type": "x" * 300}] * 1000, {"type": "estop"})
        wait_for_estop(service)
        os.kill(server, signal.SIGTERM)
        wait_for(lambda: not Path(f"/proc/{server}").exists(), "the server to end")
    wait_for(lambda: link_of(service) != link)
    assert "Traceback" not in service.output


def test_a_port_in_use_is_a_warning_until_it_is_free(start_service):
    with socket.create_server(("127.0.0.1", 0)) as occupier:
        port = occupier.getsockname()[1]
        service = start_service(f"--set=web.port={port}", web=True)
        status = service.wait_for_status(lambda status: f"port {port}" in "".join(status.warnings))
        assert status.state == "idle"
        server = service.process_ids()["web"]
    assert get(link_of(service), "/").status == 200
    assert f"port {port}" not in "".join(service.status().warnings)
    assert service.process_ids()["web"] == server
    with open_socket(link_of(service)), get(link_of(service), "/camera.mjpg"):
        assert service.close() == 0
    assert "Traceback" not in service.output
