"""A forked process leaves as a spawned one does."""

import subprocess
import sys

from tests.support.folders import ROOT

PROGRAM = """
import atexit, sys, time
from concurrent.futures import ThreadPoolExecutor

from robot.service.forking import Forked
from robot.service.launch import Launch

def serve(launch):
    atexit.register(print, "let go of the device")
    ThreadPoolExecutor(1).submit(lambda: time.sleep(0.1) or print("saved the last frames"))
    sys.exit(3)

try:
    print("status", Forked("camera", "__main__", Launch(None, None)).wait())
finally:
    print("the parent cleans up")
"""


def test_it_finishes_its_writing_and_leaves_the_parents_clean_up_alone():
    ended = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=ROOT, capture_output=True, text=True, timeout=60, check=True
    )
    assert ended.stdout.splitlines() == [
        "saved the last frames",
        "let go of the device",
        "status 3",
        "the parent cleans up",
    ]
