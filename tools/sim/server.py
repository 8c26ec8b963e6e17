"""The mock robot in real time, in a process of its own: servos on a terminal, the rest on a socket."""

import contextlib
import gc
import math
import os
import select
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import msgspec

from drivers.mock.st3035.endpoint import Endpoint, SerialEndpoint, TerminalEndpoint
from drivers.st3035 import registers as reg
from robot.errors import InputError, RunError
from robot.service.launch import Launch
from robot.settings.configuration import Configuration
from tools.sim import requests
from tools.sim.remote import is_serving, mock_socket
from tools.sim.requests import Answer, MockServoState, MockState
from tools.sim.rig import Rig

MOST_CLIENTS = 64

_CATCH_UP_BUDGET_S = 0.001  # that a request may wait for the world
_MOST_BEHIND_S = 1.0  # further behind the clock than this, the world leaves time out
_REPLY_MARGIN_S = 0.0003  # no step begins this shortly before a reply is due
_REST_SHARE = 0.25  # of a step's CPU time, slept after it: a world too slow for real time must not spin

_decoder: msgspec.json.Decoder[requests.AnyRequest] = msgspec.json.Decoder(requests.AnyRequest)


def serve(launch: Launch) -> None:
    play_robot(launch.configuration)


def play_robot(
    configuration: Configuration, device: str | None = None, on_ready: Callable[[str], None] | None = None
) -> NoReturn:
    """Serve until a signal raises. `on_ready` is given the port's name once everything answers."""
    paths = configuration.paths
    if is_serving(paths):
        raise RunError(
            f"A mock robot is already at {mock_socket(paths)}. Stop it, or set another `paths.socket`."
        )
    rig = Rig(configuration.settings, configuration.sim, time)
    with contextlib.ExitStack() as stack:
        try:
            paths.socket.parent.mkdir(parents=True, exist_ok=True)
            endpoint = (
                SerialEndpoint(rig.wire, device, configuration.settings.bus.baud)
                if device
                else TerminalEndpoint(rig.wire, paths.mock_port)
            )
            stack.callback(endpoint.close)
            listener = _listen(mock_socket(paths), stack)
        except OSError as error:
            raise RunError(f"The mock robot cannot serve beside {paths.socket}: {error.strerror}.") from None
        # Real servos do not wait for the host's other work, nor do they hold up its loop.
        if priority := configuration.settings.loop.priority:
            with contextlib.suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(max(priority - 1, 1)))
        gc.freeze()
        rig.start_schedule()
        if on_ready:
            on_ready(endpoint.path)
        server = Server(rig, endpoint, listener)
        while True:
            server.attend()


def _listen(path: Path, stack: contextlib.ExitStack) -> socket.socket:
    listener = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
    path.unlink(missing_ok=True)
    listener.bind(str(path))
    stack.callback(path.unlink, missing_ok=True)
    listener.listen()
    listener.setblocking(False)
    return listener


class Server:
    """Replies come first. The world takes one step at a time in the gaps between them."""

    def __init__(self, rig: Rig, endpoint: Endpoint, listener: socket.socket) -> None:
        self._rig, self._endpoint, self._listener = rig, endpoint, listener
        self._clients: list[socket.socket] = []
        self._started_s = self._rested_s = rig.time_s
        self._skipped_s = 0.0

    def attend(self) -> None:
        """Wait for one thing to do, and do it."""
        rig, endpoint = self._rig, self._endpoint
        reply_s, step_s = endpoint.due_s(), max(rig.time_s + rig.world.step_s, self._rested_s)
        now_s = time.monotonic()
        may_step = reply_s > max(step_s, now_s) + _REPLY_MARGIN_S
        waited_on: list[socket.socket | int] = [self._listener, *self._clients, *endpoint.descriptors()]
        # Unlike poll and epoll, select takes a timeout finer than a millisecond.
        ready = select.select(waited_on, (), (), max(0.0, (step_s if may_step else reply_s) - now_s))[0]

        now_s = time.monotonic()
        if (behind_s := now_s - rig.time_s) > _MOST_BEHIND_S:
            self._skipped_s += behind_s
            rig.time_s = now_s
        endpoint.serve(now_s, self._hurry)
        for source in ready:
            if source is self._listener:
                self._accept()
            elif isinstance(source, socket.socket):
                self._answer(source)
        if may_step and step_s <= now_s and endpoint.due_s() > now_s + _REPLY_MARGIN_S:
            began_s = time.thread_time()
            rig.catch_up(min(rig.time_s + rig.world.step_s, now_s))
            self._rested_s = time.monotonic() + _REST_SHARE * (time.thread_time() - began_s)

    def _hurry(self, time_s: float) -> None:
        """Catch up as far as a reply can wait. On a loaded machine, an old reading beats a late one."""
        rig, deadline_s = self._rig, time.monotonic() + _CATCH_UP_BUDGET_S
        while (next_s := rig.time_s + rig.world.step_s) <= time_s and time.monotonic() < deadline_s:
            rig.catch_up(next_s)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            client = self._listener.accept()[0]
            client.setblocking(False)
            if len(self._clients) < MOST_CLIENTS:
                self._clients.append(client)
            else:
                client.close()

    def _answer(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError):  # one that has left, or does not read its answers, is dropped
            if packet := client.recv(requests.LARGEST_PACKET):
                try:
                    answer = self._obey(_decoder.decode(packet))
                except (InputError, ValueError, RecursionError, msgspec.DecodeError) as error:
                    answer = Answer(refusal=str(error)[:2000])
                client.send(msgspec.json.encode(answer))
                return
        self._clients.remove(client)
        client.close()

    def _obey(self, request: requests.AnyRequest) -> Answer:
        rig = self._rig
        match request:
            case requests.I2cRead() | requests.I2cWrite():
                return self._transact(request)
            case requests.AskState():
                return Answer(state=self._look())
            case requests.Inject(text):
                rig.inject(text)
            case requests.Plug(joints):
                rig.plug(joints)
            case requests.BendJoints(angles_deg) if angles_deg is not None:
                rig.bend(angles_deg)
            case requests.BendJoints():
                rig.straighten()
            case requests.HoldHead(attitude_deg):
                rig.hold_head(*attitude_deg)
            case requests.TurnRound(turns):
                rig.turn_round(turns)
            case requests.Release():
                rig.release()
        return Answer()

    def _transact(self, request: requests.I2cRead | requests.I2cWrite) -> Answer:
        """The answer goes at once, and the client waits out the time on the wires."""
        wires, now_s = self._rig.i2c, time.monotonic()
        self._hurry(now_s)
        answer = Answer()
        try:
            if isinstance(request, requests.I2cRead):
                answer.busy_s = wires.duration_s(request.length)
                answer.data = wires.read(now_s, request.address, request.register, request.length)
            else:
                answer.busy_s = wires.duration_s(1)
                wires.write(now_s, request.address, request.register, request.value)
        except OSError as error:
            answer.errno = error.errno or 0
        return answer

    def _look(self) -> MockState:
        rig, truth = self._rig, self._rig.truth()
        servos = [
            MockServoState(
                id=servo.id,
                plugged=servo.plugged,
                torque_on=servo.torque_on,
                goal_writes=servo.goal_writes,
                angle_deg=math.degrees(angle_rad),
                temperature_c=servo.temperature_c,
                axis=axis,
                sign=servo.mounting.sign,
                zero=(servo.mounting.straight - servo.memory[reg.OFFSET]) % reg.STEPS_PER_TURN,
            )
            for servo, axis, angle_rad in zip(rig.servos.servos, rig.axes, truth.angles_rad, strict=True)
        ]
        return MockState(
            time_s=rig.time_s - self._started_s,
            centre_m=truth.centre_m,
            heading_deg=math.degrees(truth.heading_rad),
            head_deg=rig.head_attitude_deg(),
            servos=servos,
            imu_mounting_deg=rig.imu_mounting_deg,
            faults=rig.faults.in_force,
            hands_busy=rig.hands_busy,
            skipped_s=self._skipped_s,
            nose_m=rig.world.nose_m(),
        )
