"""The manual matches the product."""

import os
import re
from pathlib import Path

import pytest

from robot.core.faults import RESPONSES
from tools.cli.manual import PAGES, leaf_commands

ROOT = Path(__file__).parent.parent
TEXTS = {path: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_pages_are_current(page):
    assert TEXTS[ROOT / "docs" / page] == PAGES[page](), "run `python -m tools.cli.manual`"


def test_every_setting_has_a_meaning():
    assert re.findall(r"^\| `(.*?)`.*\|  \|$", PAGES["settings.md"](), re.MULTILINE) == []


def test_every_command_has_an_example_and_takes_settings():
    for context in leaf_commands():
        options = {name for parameter in context.command.params for name in parameter.opts}
        assert {"--config", "--set"} <= options, context.command_path
        assert context.command_path in context.command.help.partition("Example")[2], context.command_path


def test_the_shell_completes_commands_and_options(snakebot):
    for typed, expected in {"snakebot es": "estop", "snakebot drive --hea": "--heading"}.items():
        asking = {
            "_SNAKEBOT_COMPLETE": "bash_complete",
            "COMP_WORDS": typed,
            "COMP_CWORD": str(typed.count(" ")),
        }
        assert f"plain,{expected}" in snakebot(env=os.environ | asking).stdout


def test_every_fault_and_warning_is_in_the_manual():
    source = "".join(
        path.read_text() for name in ("robot", "drivers", "tools") for path in (ROOT / name).rglob("*.py")
    )
    names = set(re.findall(r'Trouble\(\s*"(\w+)"', source)) | set(RESPONSES)
    assert len(names) > 30
    assert [name for name in sorted(names) if f"`{name}`" not in "".join(TEXTS.values())] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for path, text in TEXTS.items():
        for target in re.findall(r'(?:\]\(|src=")(?!https?:|#)([^)#"]+)', text):
            assert (path.parent / target).exists(), f"{path.name} links to {target}"
        assert path.name == "README.md" or f"docs/{path.name}" in TEXTS[ROOT / "README.md"]
