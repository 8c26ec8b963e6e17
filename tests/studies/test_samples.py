"""The output that the manual shows its commands to print."""

import re

import pytest

from tests.support.folders import ROOT

pytestmark = pytest.mark.study


def test_the_first_crawl(snakebot, publish_block):
    command = "sim --heading 45 --speed 0.05 --for 60"
    done = snakebot(*command.split())
    shown = [f"$ python3 bootstrap.py {command}", *done.stdout.splitlines()[:4], "…"]
    publish_block("../guide/try-it.md", "Simulate a crawl", shown)
    assert done.returncode == 0 and re.match(r"Settled to 3 % +[\d.]+ s", shown[-2])


def test_the_example_experiment(snakebot, tmp_path, publish_block):
    done = snakebot("experiment", ROOT / "docs/examples/amplitudes.yaml", "--out", tmp_path / "results")
    table = done.stdout[done.stdout.index("Group  ") :].splitlines()[:5]
    width = re.search(r"Heading error, ° +", table[0]).end()
    publish_block("experiments.md", "The table by group", [line[:width].rstrip() for line in table])
    assert ["3 of 3" in line for line in table[1:]] == ["law=default" in line for line in table[1:]]
