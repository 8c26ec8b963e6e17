import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robot.errors import InputError
from robot.settings.configuration import load
from tests.support.folders import ROOT
from tools.sim.injection import KINDS, parse_injection
from tools.sim.world_choice import with_world


@pytest.mark.parametrize("text", ["5:mute:servo=3,for=2", " 5.0 : MUTE : for = 2e0 , servo = 0x03 ,"])
def test_a_fault_reads_the_same_however_it_is_typed(text):
    assert parse_injection(text)[1:] == (5, "mute", {"servo": 3, "for": 2})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "KIND"),
        ("5", "KIND"),
        ("5:moot", "no fault 'moot'"),
        ("-1:mute", "time must be"),
        ("5s:mute", "time must be"),
        ("mute:3", "takes servo=, for="),
        ("mute:servo=2.5", "whole number"),
        ("mute:servo=1,servo=2", "twice"),
        ("mute:for=nan", "for must be"),
        ("drop:rate=5", "from 0 to 1"),
        ("brownout:for=2", "takes servo=, silent="),
        ("supply", "needs volts="),
        ("mute:" + "x" * 10**6, "at most 200"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_fault_is_refused_with_the_cause(text, words):
    with pytest.raises(InputError, match=words):
        parse_injection(text)


@pytest.mark.slow
@settings(derandomize=True, database=None, max_examples=200)
@given(
    st.lists(
        st.sampled_from([*KINDS, ":", ",", "=", "servo", "for", "start", "1", "inf"]) | st.text(max_size=2)
    )
)
def test_any_text_is_a_known_fault_or_an_input_error(words):
    with contextlib.suppress(InputError):
        assert parse_injection("".join(words)).kind in KINDS


def test_a_bad_fault_in_a_settings_file_names_the_file(tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text("sim:\n  faults:\n    - 5:moot\n")
    with pytest.raises(InputError, match=r"robot\.yaml.*faults.*moot"):
        with_world(load(str(path)))


def test_the_manual_lists_every_fault():
    manual = (ROOT / "docs/reference/simulation.md").read_text()
    assert [kind for kind in KINDS if f"`{kind}`" not in manual] == []
