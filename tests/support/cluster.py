"""A Dask scheduler and its workers, each a process that listens on loopback alone."""

import json
import os
import subprocess
import sys

import psutil

from tests.support.folders import ROOT
from tests.support.service import wait_for

LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self._folder, self._processes = folder, []
        announcement = folder / "scheduler.json"
        self.without_snakebot = folder / "bare"
        for package in ("tools", "robot"):  # empty ones, which hide any that are installed
            (self.without_snakebot / package).mkdir(parents=True)
            (self.without_snakebot / package / "__init__.py").touch()
        options = ("--port=0", f"--scheduler-file={announcement}")
        self.scheduler = self._start("scheduler", *options, source=self.without_snakebot)
        wait_for(lambda: announcement.exists() and announcement.read_text().rstrip().endswith("}"))
        self.address = json.loads(announcement.read_text())["address"]

    def add_worker(self, source=ROOT):
        """`source` holds the snakebot that it is to run."""
        options = ("--no-nanny", "--nthreads=1", f"--local-directory={self._folder}")
        return self._start("worker", self.address, *options, source=source)

    def listening_on(self):
        living = (psutil.Process(each.pid) for each in self._processes if each.poll() is None)
        return {one.laddr.ip for each in living for one in each.net_connections() if one.status == "LISTEN"}

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, role, *arguments, source):
        with (self._folder / f"{role}{len(self._processes)}.txt").open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments],
                cwd=self._folder,
                env=os.environ | {"PYTHONPATH": str(source)},
                stdout=output,
                stderr=output,
            )
        self._processes.append(process)
        return process
