"""Running pytest with the ROS wheels, where DDS's multicast can reach nothing: in namespaces with only loopback."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.support.folders import ROOT

PREFIX = Path(sys.prefix, "ros")  # from `bootstrap.py ros-wheels`
UNSHARE = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
OWN_SHARED_MEMORY = ["mount", "-t", "tmpfs", "tmpfs", "/dev/shm"]  # DDS also finds its peers there
SET_FLAGS, UP = 0x8914, 0x1


def obstacle():
    if not any(PREFIX.glob("lib/*/site-packages/rclpy")):
        return "needs `python3 bootstrap.py ros-wheels`"
    if (
        not shutil.which("unshare")
        or subprocess.run([*UNSHARE, *OWN_SHARED_MEMORY], capture_output=True).returncode
    ):
        return "needs a network namespace of its own"
    return None


def run_isolated(folder, *arguments):
    """The environment is what a setup.bash of ROS would give, which opens discovery to the subnet."""
    (packages,) = PREFIX.glob("lib/*/site-packages")
    environment = os.environ | {
        "PYTHONPATH": f"{ROOT}:{packages}",
        "LD_LIBRARY_PATH": ":".join(
            map(str, [PREFIX / "lib", PREFIX / "lib64", *packages.glob("ros_*.libs")])
        ),
        "AMENT_PREFIX_PATH": str(PREFIX),
        "ROS_HOME": str(folder),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    }
    command = [*UNSHARE, sys.executable, "-m", __name__, f"--basetemp={folder}/tests", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def require_only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "ROS must not run on a real network"


if __name__ == "__main__":
    require_only_loopback()
    subprocess.run(OWN_SHARED_MEMORY, check=True)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    os.execv(sys.executable, [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *sys.argv[1:]])
