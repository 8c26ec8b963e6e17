"""The rules of the tree that the import contracts cannot state."""

import ast
import subprocess
import sys
from collections import defaultdict

from tests.support.folders import ROOT

PACKAGES = ("snakebot", "robot", "control", "drivers", "tools")


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef):
                places[node.name].append(str(path.relative_to(ROOT)))
    del places["Parameters"]  # each paper's study offers its own under this one name
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_tools_has_few_loose_modules():
    assert len(list((ROOT / "tools").glob("*.py"))) <= 3


def test_a_plugin_brings_only_the_maths_into_the_loop():
    code = "import runpy, sys; runpy.run_path('docs/examples/wiggle.py'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, check=True
    )
    assert {name.partition(".")[0] for name in loaded.stdout.split()} & set(PACKAGES) == {
        "snakebot",
        "control",
    }
