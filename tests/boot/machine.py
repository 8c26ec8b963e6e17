"""An emulated arm64 computer with no network, a USB serial adapter, and a shell on its console."""

import re
import select
import socket
import subprocess
import time

from tests.boot.image import OWNER

ADAPTER = "usb-serial,id=adapter,chardev=bus,always-plugged=true"
PATIENCE_S = 300


class Machine:
    def __init__(self, folder, port):
        """The adapter leads to `port`. All that the console says is added to `console.txt`."""
        self._folder, self._port = folder, port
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
            "chardev": f"serial,id=bus,path={self._port}",
        }
        command = [
            "qemu-system-aarch64",
            *(word for key, value in options.items() for word in (f"-{key}", value)),
        ]
        command += ["-device", "qemu-xhci", "-device", ADAPTER]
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
