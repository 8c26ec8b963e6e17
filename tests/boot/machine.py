"""An emulated arm64 computer with no network, and a shell on its console."""

import re
import select
import socket
import subprocess
import time

from tests.boot.image import OWNER

ADAPTER = "usb-serial,id=adapter,chardev=bus,always-plugged=true"
PATIENCE_S = 300


def usb_adapter(port):
    return ["-chardev", f"serial,id=bus,path={port}", "-device", "qemu-xhci", "-device", ADAPTER]


class Machine:
    def __init__(self, folder, devices):
        """`devices` are the emulator's arguments. All that the console says is added to `console.txt`."""
        self._folder, self._devices = folder, devices
        self._process = None

    def boot(self):
        folder = self._folder
        options = {
            "M": "virt",
            "cpu": "cortex-a53",
            "smp": "2",
            "m": "1024",
            "nic": "none",
            "display": "none",
            "serial": "stdio",
            "monitor": f"unix:{folder}/monitor,server,nowait",
            "kernel": f"{folder}/kernel",
            "initrd": f"{folder}/initrd",
            "append": "console=ttyAMA0 quiet loglevel=2 systemd.show_status=0",
            "drive": f"file={folder}/disk,format=raw,if=virtio",
        }
        command = [
            "qemu-system-aarch64",
            *(word for key, value in options.items() for word in (f"-{key}", value)),
            *self._devices,
        ]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._read_until("console is up")

    def cut_off(self):
        """Whatever the guest has not written to its disk is lost."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def unplug(self):
        self._tell_emulator("device_del adapter")

    def plug(self):
        self._tell_emulator(f"device_add {ADAPTER}")

    def as_root(self, line, status=0):
        """What the line prints. It must end with `status`, unless that is None."""
        self._process.stdin.write(f"{{ {line}; }} </dev/null; echo ended with $?.\n".encode())
        said, ended = self._read_until(r"(?s)(.*)ended with (\d+)\.").groups()
        assert status in (None, int(ended)), f"`{line}` ended with {ended}:\n{said}"
        return said.strip()

    def change_unit(self, *lines):
        """Until the next boot."""
        folder, text = "/run/systemd/system/snakebot.service.d", "\\n".join(("[Service]", *lines, ""))
        self.as_root(f"mkdir {folder} && printf '{text}' >{folder}/changes.conf && systemctl daemon-reload")

    def install(self, settings, status=0):
        sets = " ".join(f"--set {each}" for each in settings)
        self.as_root(f"/opt/snakebot/bin/snakebot install --user {OWNER} {sets} && sync", status)

    def as_owner(self, arguments, status=0):
        become = f"setpriv --reuid {OWNER} --regid {OWNER} --init-groups --reset-env"
        return self.as_root(f"{become} snakebot {arguments}", status)

    def _tell_emulator(self, line):
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self._folder / "monitor"))
            monitor.sendall(f"{line}\n".encode())
            time.sleep(0.5)

    def _read_until(self, pattern):
        heard, give_up_s = b"", time.monotonic() + PATIENCE_S
        while not (found := re.search(pattern, heard.decode(errors="replace"))):
            readable, _, _ = select.select(
                [self._process.stdout], [], [], max(0, give_up_s - time.monotonic())
            )
            more = self._process.stdout.read(65536) if readable else b""
            assert more, f"The machine fell silent after:\n{heard.decode(errors='replace')}"
            heard += more
            with (self._folder / "console.txt").open("ab") as transcript:
                transcript.write(more)
        return found
