"""msgspec tells where and why a value is wrong only in words, which dotted_keys.py reads. These pin each form."""

from typing import Annotated, Literal

import msgspec
import pytest

from control.section import Section, within
from robot.errors import SettingError
from robot.settings.dotted_keys import with_changes


class Part(Section, frozen=True):
    id: int


class Inner(Section, frozen=True):
    count: Annotated[int, within(0, 9, "")] = 0
    size_m: float = 1.0
    chip: Literal["mpu6050", "none"] = "none"
    parts: tuple[Part, ...] = ()
    free: dict[str, dict[str, int]] = {}

    def __post_init__(self):
        if self.count == 7:
            raise ValueError("`count` may not be 7")


class Outer(Section, frozen=True):
    inner: Inner = Inner()


@pytest.mark.parametrize(
    ("changes", "theirs", "ours"),
    [
        ({"count": 10}, "Expected `int` <= 9 - at `$.inner.count`", "inner.count: 10 is not allowed; give a whole"),
        ({"size_m": "big"}, "Expected `float`, got `str` - at `$.inner.size_m`", "inner.size_m: 'big' is not"),
        ({"size_m": 10**400}, "Number out of range - at `$.inner.size_m`", "inner.size_m: 1000"),
        ({"chip": "x"}, "Invalid enum value 'x' - at `$.inner.chip`", "inner.chip: 'x' is not allowed; give one of"),
        ({"cont": 1}, "Object contains unknown field `cont` - at `$.inner`", "inner.cont: unknown setting; did you"),
        ({"parts": [{}]}, "Object missing required field `id` - at `$.inner.parts[0]`", "inner.parts[0].id: is"),
        ({"free": {"a": 1}}, "Expected `object`, got `int` - at `$.inner.free[...]`", "inner.free: each entry must"),
        ({"count": 7}, "`count` may not be 7 - at `$.inner`", "inner.count: may not be 7"),
    ],
)  # fmt: skip
def test_each_of_the_library_s_complaints_becomes_one_that_names_the_key(changes, theirs, ours):
    with pytest.raises(msgspec.ValidationError) as complaint:
        msgspec.convert({"inner": changes}, Outer, strict=False)
    assert str(complaint.value) == theirs
    with pytest.raises(SettingError) as refusal:
        with_changes(Outer(), {f"inner.{key}": value for key, value in changes.items()})
    assert str(refusal.value).startswith(ours)
