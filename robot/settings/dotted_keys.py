"""Changing typed settings by dotted key, with errors that name the key and say what to do."""

import copy
import difflib
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from robot.errors import SettingError

SectionT = TypeVar("SectionT", bound=msgspec.Struct)


def as_builtins(value: Any) -> Any:
    """A plugin's section may hold a `Path`."""
    return msgspec.to_builtins(value, enc_hook=os.fspath)


def flatten(settings: msgspec.Struct | Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Every value by its dotted key. Lists stay whole."""
    flat: dict[str, Any] = {}
    _gather(settings if isinstance(settings, Mapping) else as_builtins(settings), prefix, flat)
    return flat


def _gather(tree: Mapping[str, Any], prefix: str, flat: dict[str, Any]) -> None:
    for name, value in tree.items():
        key = f"{prefix}{name}"
        if hasattr(value, "items"):  # any mapping, in a fraction of the time that `isinstance` takes
            _gather(value, f"{key}.", flat)
        elif key in flat:
            raise SettingError(key, "is given twice; keep one")
        else:
            flat[key] = value


def with_changes(section: SectionT, changes: Mapping[str, Any], prefix: str = "") -> SectionT:
    """A checked copy of `section`. `prefix` is where it stands in the settings, for error messages."""
    tree = as_builtins(section)
    for key, value in changes.items():
        _refuse_non_finite(value, prefix + key)
        _assign(tree, _steps(key), copy.deepcopy(value), prefix + key)
    try:
        return msgspec.convert(tree, type(section), strict=False, dec_hook=_as_path)
    except msgspec.ValidationError as error:
        if respelt := _respelling(str(error), tree, type(section)):
            return with_changes(section, {**changes, **respelt}, prefix)
        raise _explain(str(error), tree, type(section), prefix) from None


def describe(annotation: Any) -> tuple[str, str]:
    """What a setting may be, in words, and its description."""
    return _describe(msgspec.inspect.type_info(annotation))


def _as_path(kind: type, value: Any) -> Path:
    if kind is not Path or not (isinstance(value, str) and value and "\0" not in value):
        raise TypeError("Expected a path")
    return Path(value)


def _steps(key: str) -> list[str]:
    return re.sub(r"\[(\d+)\]", r".\1", key).split(".")


def _refuse_non_finite(value: Any, key: str) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise SettingError(key, f"{value} is not a usable number; give a finite one")
    if isinstance(value, Mapping):
        for name, inner in value.items():
            _refuse_non_finite(inner, f"{key}.{name}")
    elif isinstance(value, list | tuple):
        for index, inner in enumerate(value):
            _refuse_non_finite(inner, f"{key}[{index}]")


def _assign(tree: Any, steps: list[str], value: Any, key: str) -> None:
    step, *rest = steps
    place: str | int = step
    if isinstance(tree, list):
        if not (step.isdecimal() and len(step) < 9 and int(step) < len(tree)):
            raise SettingError(key, f"`{step}` is no place in this list; count from 0 to {len(tree) - 1}")
        place = int(step)
    elif not isinstance(tree, dict):
        raise SettingError(
            key, f"`{step}` is put under a setting that takes one value; check the indentation"
        )
    elif rest and tree.get(step) is None:
        tree[step] = {}
    if rest:
        if isinstance(tree[place], tuple):
            tree[place] = list(tree[place])
        _assign(tree[place], rest, value, key)
    elif value is None and isinstance(tree, dict) and isinstance(tree.get(step), dict):
        pass  # a section whose keys are all commented out
    else:
        tree[place] = value


def _path(message: str) -> str:
    return message.partition(" - at `")[2].rpartition("$")[2].strip(".`")


def _look_up(path: str, tree: Any, section_type: type) -> tuple[Any, Any]:
    """The type and the value of the setting at `path`."""
    info: Any = msgspec.inspect.type_info(section_type)
    for step in _steps(path) if path else []:
        info, tree = _child(info, step), tree[int(step) if step.isdecimal() else step]
    return info, tree


def _respelling(message: str, tree: Any, section_type: type) -> dict[str, Any]:
    """A choice as a datasheet spells it, such as MPU-6050, is that choice."""
    if not message.startswith("Invalid enum value '"):
        return {}
    info, value = _look_up(_path(message), tree, section_type)
    choices = getattr(_bare(info), "values", ())
    plain = value.lower().replace("-", "").replace(" ", "")
    return {_path(message): plain} if plain in choices else {}


def _explain(message: str, tree: Any, section_type: type, prefix: str) -> SettingError:
    problem, path = message.partition(" - at `")[0], _path(message)
    if "[...]" in path:  # msgspec does not name the key of a free-form mapping
        return SettingError(
            prefix + path.partition("[")[0], "each entry must be a section of `key: value` lines"
        )
    info, value = _look_up(path, tree, section_type)
    key = (prefix + path).rstrip(".")
    if named := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", problem, re.DOTALL):
        key = f"{key}.{named[2]}".lstrip(".")
        if named[1].startswith("missing"):
            return SettingError(key, "is missing; add it")
        names = [field.name for field in _container(info).fields]
        if close := difflib.get_close_matches(named[2], names, n=1, cutoff=0.5):
            return SettingError(key, f"unknown setting; did you mean `{close[0]}`?")
        return SettingError(key, f"unknown setting; remove it, or use one of {', '.join(names)}")
    if named := re.match(r"`(\w+)` (.*)", problem):  # from a section's own __post_init__
        return SettingError(f"{key}.{named[1]}".lstrip("."), named[2])
    if not problem.startswith(("Expected", "Invalid", "Number", "Integer")):
        return SettingError(key, problem)
    shown = "an empty value" if value is None else repr(value)[:60]
    hint = (
        ", with a point for decimals" if isinstance(value, str) and re.fullmatch(r"-?\d+,\d+", value) else ""
    )
    return SettingError(key, f"{shown} is not allowed; give {_describe(info)[0]}{hint}")


def _bare(info: Any) -> Any:
    while isinstance(info, msgspec.inspect.Metadata):
        info = info.type
    return info


def _container(info: Any) -> Any:
    """The type itself, or of a union the member that holds other settings."""
    info = _bare(info)
    if isinstance(info, msgspec.inspect.UnionType):
        return next(_bare(one) for one in info.types if _holds_others(_bare(one)))
    return info


def _child(info: Any, step: str) -> Any:
    info = _container(info)
    if isinstance(info, msgspec.inspect.StructType):
        return next(field.type for field in info.fields if field.encode_name == step)
    return info.item_types[int(step)] if isinstance(info, msgspec.inspect.TupleType) else info.item_type


def _holds_others(info: Any) -> bool:
    kinds = msgspec.inspect
    return isinstance(info, kinds.StructType | kinds.TupleType | kinds.CollectionType)


def _describe(info: Any) -> tuple[str, str]:
    kinds = msgspec.inspect
    match info:
        case kinds.Metadata():
            return _describe(info.type)[0], (info.extra_json_schema or {}).get("description", "")
        case kinds.UnionType():
            parts = [_describe(one) for one in info.types if not isinstance(one, kinds.NoneType)]
            return ", or ".join(allowed for allowed, _ in parts), parts[0][1]
        case kinds.IntType() | kinds.FloatType():
            words = "a whole number" if isinstance(info, kinds.IntType) else "a number"
            bounds = {"from": info.ge, "above": info.gt, "to" if info.ge is not None else "up to": info.le}
            return " ".join(
                [words, *(f"{word} {at:.10g}" for word, at in bounds.items() if at is not None)]
            ), ""
        case kinds.LiteralType():
            return "one of " + ", ".join(map(str, info.values)), ""
        case kinds.TupleType():
            return f"a list of {len(info.item_types)}, each {_describe(info.item_types[0])[0]}", ""
        case kinds.CollectionType():
            return f"a list, each {_describe(info.item_type)[0]}", ""
        case kinds.BoolType():
            return "true or false", ""
        case kinds.StrType():
            return "text", ""
        case kinds.CustomType():
            return "a file's name", ""
    return "a section of `key: value` pairs", ""
