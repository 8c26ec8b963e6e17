"""Nothing that a release offered is lost. Additions pass."""

import tomllib
from pathlib import Path

import pytest

from tests.release import answers
from tests.release.facts import lost, recorded
from tests.release.imports import imports, log_tables
from tests.release.messages import messages
from tests.release.options import options

QUICK = [options, log_tables, answers.without_a_service, answers.studies]
SLOW = [
    messages,
    answers.misused,
    answers.logs,
    answers.simulations,
    answers.search,
    answers.with_a_service,
    answers.with_a_mock_bus,
]
IN_THE_SECOND_TIER = [pytest.param(each, marks=pytest.mark.slow) for each in SLOW]


@pytest.mark.parametrize("survey", QUICK + IN_THE_SECOND_TIER)
def test_nothing_is_lost(survey):
    missing = lost(recorded(survey.__name__), survey())
    assert not missing, str(missing)


def test_no_import_is_lost():
    before = recorded("imports")
    missing = lost(before, imports(list(before)))
    assert not missing, str(missing)


def test_the_installed_command_keeps_its_entry_point():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert project["scripts"]["snakebot"] == "tools.cli:main"


def test_every_released_command_with_json_has_an_answer_on_record():
    commands = [name for name, facts in recorded("options").items() if "--json" in facts]
    lines = [
        f"snakebot {line}"
        for survey in QUICK + SLOW
        for line, facts in recorded(survey.__name__).items()
        if "--json" in line and "error" not in facts
    ]
    assert [name for name in commands if not any(line.startswith(f"{name} ") for line in lines)] == []
