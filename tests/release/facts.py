"""What each release was seen to offer, and the means to look again.

A survey gives a set of facts for each of its subjects. record.py keeps them in data/VERSION, and a test fails
when one of them is no longer so. Only what "What stays compatible" names may be used here, so that the rest of
the source is free to move.
"""

import contextlib
import json
import shlex
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from tests.support.service import Service, run_snakebot

DATA = Path(__file__).with_name("data")
SAMPLES = Path(__file__).parents[1] / "data"
RELEASES = sorted(DATA.glob("[0-9]*"))
# A busy machine can spoil anything that runs in real time, whereas a loss spoils every attempt.
ATTEMPTS = 5
# The recorded experiment's trials are named after these too, so they must stay as they are.
SETTINGS = "{bus.port: no-such-port, loop.rate_hz: 20, imu.rest_s: 0.5, camera.rate_hz: 2}"


def recorded(name):
    """The facts of every release together."""
    facts = defaultdict(set)
    for path in DATA.glob(f"*/{name}.yaml"):
        for subject, listed in yaml.safe_load(path.read_text()).items():
            facts[subject].update(listed)
    assert facts, f"nothing is recorded for {name}"
    return facts


def lost(before, now):
    missing = {subject: sorted(facts - set(now.get(subject, ()))) for subject, facts in before.items()}
    return {subject: facts for subject, facts in missing.items() if facts}


def keys_of(value, prefix=""):
    """Every key at every depth, dotted. N stands for any item of a list."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, f"{prefix}N.")}
    if isinstance(value, dict):
        return {key for name in value for key in {prefix + name} | keys_of(value[name], f"{prefix}{name}.")}
    return set()


def by_dotted_key(tree, prefix=""):
    flat = {}
    for name, value in tree.items():
        flat |= (
            by_dotted_key(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        )
    return flat


def run(line):
    return run_snakebot(*shlex.split(line))


def answer(line):
    done = run(f"{line} --json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@contextlib.contextmanager
def scratch_robot():
    """Work in an empty folder, on a robot with a slow loop and no real port."""
    with tempfile.TemporaryDirectory(prefix="snake") as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
        for name in ("RUNTIME_DIRECTORY", "STATE_DIRECTORY", "LOGS_DIRECTORY"):
            patch.setenv(name, folder)
        Path("settings.yaml").write_text(SETTINGS)
        patch.setenv("SNAKEBOT_CONFIG", f"{folder}/settings.yaml")
        yield


@contextlib.contextmanager
def serving(**parts):
    service = Service(Path("service.txt").absolute(), **parts)
    try:
        service.wait_until_started()
        yield service
    finally:
        service.close()
