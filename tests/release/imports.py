"""The documented imports: their names, fields, methods and parameters, and what the log loader returns."""

import ast
import importlib
import inspect
import pkgutil
import typing
from inspect import Parameter
from pathlib import Path

import numpy as np

from tests.release.facts import SAMPLES, keys_of, run
from tools.logs.arrays import load

MODULES = [f"control.{name}" for name in ("gait", "senses", "section", "body", "laws", "crawl")]
OTHERS = ["tools.cli:main", "tools.logs.arrays:load"]
# Plugins are handed these and never make them, so they may gain fields anywhere.
HANDED = {"Body", "Crawl", "Goal", "Model", "Senses", "SerpentineSettings", "Servo", "Situation"}


def promised_names():
    """For a release. Later on, a name need only be importable from there."""
    names = OTHERS + [f"tools.client:{name}" for name in importlib.import_module("tools.client").__all__]
    for module in MODULES:
        for node in ast.parse(inspect.getsource(importlib.import_module(module))).body:
            targets = getattr(node, "targets", [getattr(node, "target", node)])
            defined = [getattr(target, "id", getattr(target, "name", "_")) for target in targets]
            names += [f"{module}:{name}" for name in defined if not name.startswith("_")]
    return names


def imports(names=None):
    things = {name: pkgutil.resolve_name(name) for name in names or promised_names()}
    classes = {name: thing for name, thing in things.items() if inspect.isclass(thing)}
    facts = {name: {"exists"} for name in things}
    for name, thing in things.items():
        if inspect.isfunction(thing):
            facts[name].update(_calls("", thing))
        elif name in classes:
            facts[name].update(_members(thing, classes.values()))
            bases = (base for base in classes if base != name and issubclass(thing, classes[base]))
            facts[name].update(f"is a {base}" for base in bases)
            if name.partition(":")[2] not in HANDED and not issubclass(thing, Exception):
                facts[name].update(_calls("new", thing))
    return facts


def _members(kind, named):
    hints = typing.get_type_hints(kind)
    foreign = {*dir(tuple), *dir(Exception)}
    for name in {*dir(kind), *hints} - foreign | {"__enter__", "__exit__"} & {*dir(kind)}:
        if name.startswith("_") and name not in ("__enter__", "__exit__"):
            continue
        yield name
        member = getattr(kind, name, None)
        if (inspect.isfunction(member) or inspect.ismethod(member)) and not name.startswith("_"):
            yield from _calls(name, member)
        elif _has_fields(inner := hints.get(name)) and inner not in named:  # such as `crawl.wave`
            yield from (f"{name}.{each}" for each in _members(inner, named))


def _has_fields(kind):
    return inspect.isclass(kind) and bool(typing.get_type_hints(kind))


def _calls(name, function):
    """How it can be called. A new parameter with a default, after the others, leaves all of this true."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    for place, each in enumerate(parameters, start=1):
        if each.kind is each.VAR_KEYWORD:
            yield f"{name}(**)"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"{name}({each.name}=)"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.POSITIONAL_ONLY):
            yield f"{name}({each.name} at {place})"
    needed = sum(each.default is Parameter.empty for each in named)
    yield from (f"{name}({count} given)" for count in range(needed, len(named) + 1))


def log_tables():
    """Of the kept log, and of one that is written now."""
    run("sim --for 1 --log new.mcap")
    facts = {}
    for name, path in (("kept", SAMPLES / "format1.mcap"), ("new", "new.mcap")):
        log = load(path)
        for table in ("ticks", "events", "fixes"):
            columns = getattr(log, table).items()
            facts[f"{name} {table}"] = {" x".join([key, *map(str, rows.shape[1:])]) for key, rows in columns}
        context = [key for key in dir(log.context) if not key.startswith("_")]
        facts[f"{name} context"] = {*context, *keys_of(log.context.software, "software.")}
    for ending in ("csv", "npz"):
        run(f"log export {SAMPLES}/format1.mcap -o export.{ending}")
    with np.load("export.npz") as arrays:
        facts["exported npz"] = set(arrays)
    facts["exported csv"] = set(Path("export.csv").read_text().partition("\n")[0].split(","))
    return {subject: seen for subject, seen in facts.items() if seen}
