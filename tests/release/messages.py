"""The messages on the command socket and the WebSocket, as plain JSON, and the HTTP routes."""

import contextlib
import http.client
import itertools
import json
import re
import socket
import time
from collections import defaultdict
from urllib.parse import urlsplit

from websockets.sync.client import connect

from tests.release.facts import ATTEMPTS, keys_of, run, serving
from tests.support.service import wait_for

PATIENCE_S = 30
PARTS = {"web", "camera", "lamp", "recorder"}
BENT = [5] * 9
STREAM = {"gait": "joints", "angles_deg": BENT}
# Between them they have every field. A drive's goals are followed by those that then steer it.
DRIVES = [
    ({"path_m": [[1, 0]], "fresh": True, "label": "a", "settings": {"servo.lag_s": 0.05}}, {}),
    ({"gait": "cosserat", "reach_m": [0.45, 0.3, 0]}, {"reach_m": [0.45, -0.3, 0]}),
    (STREAM, {"angles_deg": BENT}),
    (
        {"law": "default", "heading_deg": 5, "speed_m_s": 0.05, "look_m": [2, 1, 0], "duration_s": 600},
        {"heading_deg": 9, "speed_m_s": 0.04, "look_m": [2, 0, 0]},
    ),
]


class Conversation:
    """Notes the facts of all that is said, over either link."""

    def __init__(self, send, receive):
        self.facts = defaultdict(set)
        self._send, self._receive = send, receive
        self._ids = itertools.count(1)
        self._status, self._events = None, []

    def request(self, kind, **fields):
        number = next(self._ids)
        self._send(json.dumps({"type": kind, "id": number, "version": 1, **fields}) + "\n")
        while True:
            message = json.loads(self._receive())
            if message["type"] == "status":
                self._status = message
            elif message["type"] == "event":
                self._events.append(message)
                self.facts["event"] |= keys_of(message) | {f"{k}={message[k]}" for k in ("kind", "outcome")}
            elif message["type"] == "reply" and message["id"] == number:
                return message

    def command(self, kind, **fields):
        """Whether it was done. An unknown field is refused, so that pins the fields."""
        reply = self.request(kind, **fields)
        assert not reply["bad_input"], reply["refusal"]
        if reply["refusal"] is None:
            data = reply.pop("data")
            # Whole sets of settings are pinned as settings.
            keys = {key for key in keys_of(data) if not re.search(r"(settings|started|stated|sim)\.", key)}
            self.facts[kind] |= {"done", *fields, *(f"reply {key}" for key in keys)}
            self.facts["reply"] |= {"data", *reply}
        return reply["refusal"] is None

    def insist(self, kind, **fields):
        wait_for(lambda: self.command(kind, **fields), f"{kind} to be done", PATIENCE_S)

    def status(self):
        self.request("ask")
        return self._status

    def drive(self, **fields):
        self.command("reset")
        return self.command("drive", holder="me", issued_s=self.status()["time_s"], **fields)

    def bring_about(self, action, condition):
        """Act until `condition(status, outcomes)` holds, and note that status."""
        for _ in range(ATTEMPTS):
            self._events.clear()
            give_up_s = time.monotonic() + PATIENCE_S
            acted = action()
            while acted and time.monotonic() < give_up_s:
                status = self.status()
                if condition(status, [event["outcome"] for event in self._events]):
                    # Which signals it has depends on the stage; `sim --json` pins them.
                    self.facts["status"] |= {key for key in keys_of(status) if "signals." not in key}
                    return
                acted = status["state"] != "fault"
        raise AssertionError(f"it never came about: {self._status}")


def messages():
    with serving(camera=True, light=True, web=True) as service:
        with _on_socket(service.paths.socket) as local:
            wait_for(lambda: local.status()["parts"].keys() >= PARTS, "every part")
            link = urlsplit(wait_for(lambda: local.status()["parts"]["web"].get("link"), "the link"))
            _give_every_command(local)
        with connect(f"ws://{link.netloc}/ws?{link.query}", proxy=None, max_queue=None) as websocket:
            remote = Conversation(websocket.send, lambda: websocket.recv(PATIENCE_S))
            _give_every_command(remote)
            _end_drives_in_every_way(remote)
        facts = {"routes": set(_routes(link))}
    for name, conversation in (("socket", local), ("websocket", remote)):
        facts |= {f"{name} {subject}": seen for subject, seen in conversation.facts.items()}
    # Which kinds of event the socket happened to hear depends on the machine's load.
    return facts | {"socket event": {fact for fact in local.facts["event"] if "=" not in fact}}


@contextlib.contextmanager
def _on_socket(path):
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(str(path))
        line.settimeout(PATIENCE_S)
        with line.makefile() as lines:
            yield Conversation(lambda text: line.sendall(text.encode()), lines.readline)


def _give_every_command(talk):
    talk.insist("subscribe", rate_hz=1)
    for goals, changes in DRIVES:
        talk.bring_about(
            lambda goals=goals, changes=changes: (
                talk.drive(detach=True, **goals) and talk.command("steer", holder="me", **changes)
            ),
            lambda status, _, goals=goals: "law" not in goals or (status["drive"] or {}).get("phase_rad"),
        )
    talk.insist("stop", holder="me")
    talk.insist("tune", settings={"servo.lag_s": 0.05}, reset=True)
    talk.insist("fix", position_m=[0, 0], heading_deg=0, age_s=0.1, link=0, use=False)
    talk.insist("fix", position_m=[0, 0], time_s=talk.status()["time_s"], use=False)
    talk.insist("lamp", level=0.5)
    for action in ("still", "record", "stop"):
        talk.insist("camera", action=action)
    for kind in ("ask", "gaits", "zero", "relax", "estop", "reset"):
        talk.insist(kind)
    for kind, fields in (("no-such-type", {}), ("steer", {"holder": "nobody"})):
        reply = talk.request(kind, **fields)
        talk.facts["reply"].add(f"{kind}: refused={bool(reply['refusal'])} bad_input={reply['bad_input']}")


def _end_drives_in_every_way(talk):
    def detached():
        return talk.drive(detach=True, **STREAM)

    endings = {
        "done": lambda: talk.drive(detach=True, duration_s=0.1, **STREAM),
        "expired": lambda: talk.drive(**STREAM),
        "displaced": lambda: (
            detached() and talk.command("drive", holder="you", issued_s=talk.status()["time_s"], **STREAM)
        ),
        "stopped": lambda: detached() and talk.command("stop"),
        "fault": lambda: detached() and run("mock inject supply:volts=9.5").returncode == 0,
    }
    for outcome, action in endings.items():
        talk.bring_about(action, lambda _, outcomes, outcome=outcome: outcome in outcomes)
    wait_for(lambda: talk.status() and "kind=warning" in talk.facts["event"], "a warning", PATIENCE_S)
    run("mock inject clear")
    wait_for(lambda: talk.status() and "kind=cleared" in talk.facts["event"], "it to clear", PATIENCE_S)


def _routes(link):
    def get(path, **headers):
        with contextlib.closing(http.client.HTTPConnection(link.netloc, timeout=PATIENCE_S)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.headers.get_content_type()

    for path in ("/", "/camera.mjpg"):
        yield "{} gives {} {}".format(path, *get(f"{path}?{link.query}"))
    for path in ("/", "/camera.mjpg", "/ws"):
        yield f"{path} with a wrong token gives {get(f'{path}?token=wrong')[0]}"
        yield f"{path} from another origin gives {get(f'{path}?{link.query}', Origin='null')[0]}"
