"""The web server in a running mock robot, as a program on the network meets it."""

import contextlib
import http.client
import io
import json
import os
import re
import signal
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image
from websockets import ConnectionClosed, InvalidStatus
from websockets.client import ClientProtocol
from websockets.sync.client import connect
from websockets.uri import parse_uri

from robot.link.messages import LEASE_S, MOST_MESSAGE_BYTES
from robot.web import site
from tests.support.service import wait_for
from tests.support.web import WiFi, link_of, made_idle, shared_service
from tools.client import Robot


@pytest.fixture(scope="module")
def running():
    with shared_service(camera=True) as service:
        yield service


@pytest.fixture
def service(running):
    return made_idle(running)


@pytest.fixture
def link(service):
    return link_of(service)


def socket_address(link):
    return link.replace("http:", "ws:").replace("/?", "/ws?")


def open_socket(link, **options):
    return connect(socket_address(link), proxy=None, max_queue=None, close_timeout=1, **options)


def next_of(client, kind):
    while (notice := json.loads(client.recv(60)))["type"] != kind:
        pass
    return notice


def ask(client, **command):
    client.send(json.dumps(command))
    return next_of(client, "reply")


def get(link, path, token=True, **headers):
    parts = urlsplit(link)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    connection.request("GET", f"{path}?{parts.query}" if token else path, headers=headers)
    return connection.getresponse()


def wait_for_estop(service):
    service.wait_for_status(lambda status: status.state == "estop", "the emergency stop")


class Deaf:
    """A client that writes and, after the handshake, never reads."""

    def __init__(self, link):
        self._protocol = ClientProtocol(parse_uri(socket_address(link)))
        self.socket = socket.socket()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        self.socket.connect(("127.0.0.1", urlsplit(link).port))
        self._protocol.send_request(self._protocol.connect())
        self.socket.sendall(b"".join(self._protocol.data_to_send()))
        while not self._protocol.events_received():
            self._protocol.receive_data(self.socket.recv(1))

    def send(self, *commands):
        for command in commands:
            self._protocol.send_text(json.dumps(command).encode())
        self.socket.sendall(b"".join(self._protocol.data_to_send()))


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


def test_a_huge_message_closes_its_connection(link):
    with open_socket(link) as client, pytest.raises(ConnectionClosed):
        client.send("x" * (site.MOST_FRAME_BYTES + 1))
        client.recv(60)


def test_an_emergency_stop_counts_though_its_sender_leaves_at_once(service, link):
    with open_socket(link) as client:
        ask(client, type="subscribe", rate_hz=100)
        client.send('{"type": "estop"}')
    wait_for_estop(service)


def test_a_client_that_floods_and_never_reads_costs_little_and_can_still_stop_the_robot(service, link):
    def memory_kb():
        return int(
            re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{service.process_ids()['web']}/status").read_text())[1]
        )

    deaf = Deaf(link)
    with deaf.socket, open_socket(link) as other:
        before_kb = memory_kb()
        deaf.send({"type": "subscribe", "rate_hz": 1000}, *[{"type": "ask"}] * 3000)
        deaf.send(*[{"type": "x" * 300}] * 30_000)  # 12 MB of refusals
        assert ask(other, type="ask")["refusal"] is None
        deaf.send({"type": "estop"})
        wait_for_estop(service)
        assert memory_kb() - before_kb < 5000


def test_a_client_too_many_is_told_so_and_can_still_stop_the_robot(service, link):
    with contextlib.ExitStack() as crowd:

        def admitted():
            return ask(crowd.enter_context(open_socket(link)), type="ask")["refusal"] is None

        for _ in range(site.MOST_CLIENTS):
            wait_for(admitted)
        for _ in range(2 * site.MOST_WAITING):
            crowd.enter_context(socket.create_connection(("127.0.0.1", urlsplit(link).port)))
        with open_socket(link) as client:
            assert f"{site.MOST_CLIENTS} web clients" in ask(client, type="subscribe")["refusal"]
            assert ask(client, type="estop")["refusal"] is None
            wait_for_estop(service)
        made_idle(service)
        with Robot(link) as script:
            script.estop()
        wait_for_estop(service)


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
