"""The manual matches the product."""

import os
import pkgutil
import re
from pathlib import Path

import pytest

from drivers.trouble import Fault, Response
from tools.cli.manual import DOCS, PAGES, leaf_commands

ROOT = Path(__file__).resolve().parent.parent
TEXTS = {path: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]}


def without_code_blocks(text):
    return re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each link that stays within the repository."""
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', without_code_blocks(TEXTS[page])):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", without_code_blocks(TEXTS[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def troubles_under(heading):
    section = (DOCS / "faults.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_pages_are_current(page):
    assert (DOCS / page).read_text() == PAGES[page](), "run `python -m tools.cli.manual`"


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


def test_the_manual_lists_every_fault_and_warning_with_what_the_robot_does():
    warnings = {name for name in Fault if name.response is Response.WARN}
    assert (troubles_under("Faults"), troubles_under("Warnings")) == (set(Fault) - warnings, warnings)
    rows = re.findall(
        r"^\| `(\w+)` \|[^|]*\|([^|]*)\|[^|]*\|$", (DOCS / "faults.md").read_text(), re.MULTILINE
    )
    limp = {name for name, does in rows if "goes limp" in does.lower()}
    assert limp == {name for name in Fault if name.response >= Response.LIMP}


def test_every_link_leads_to_a_file_and_a_heading():
    for page in TEXTS:
        for target, anchor in links(page):
            assert target.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {target.name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(TEXTS) - {target for target, _ in links(readme)} == {readme}


def test_every_source_and_test_path_that_is_named_exists():
    folders = r"config|control|docs/examples|drivers|robot|snakebot|systemd|tests|tools|\.ci"
    paths = set(re.findall(rf"(?<![\w/.~-])(?:{folders})/[\w/.-]*\w", "".join(TEXTS.values())))
    assert len(paths) > 20
    assert [path for path in sorted(paths) if not (ROOT / path).exists()] == []


def test_every_module_class_and_function_that_is_named_exists():
    names = set(re.findall(r"`((?:control|drivers|tools|robot\.\w+)(?:\.\w+)+)`", "".join(TEXTS.values())))
    assert len(names) > 20
    for name in names:
        pkgutil.resolve_name(name)
