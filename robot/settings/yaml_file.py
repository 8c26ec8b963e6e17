"""Reading YAML as people mean it: `1e-3` is a number, `010` is ten, and a repeated key is an error."""

import re
from pathlib import Path
from typing import Any

import yaml

from robot.errors import InputError

MOST_BYTES = 1_000_000
MOST_DEPTH = 20
MOST_VALUES = 100_000  # counted after aliases are expanded

_WORDS = dict.fromkeys(("", "~", "null")) | dict.fromkeys(("true", "yes", "on"), True)
_WORDS |= dict.fromkeys(("false", "no", "off"), False)


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES:,} bytes.")
    # Text pasted from a web page brings no-break spaces, which look like any other.
    return _parse(content.replace("\xa0".encode(), b" "), str(path))


def parse_assignment(text: str) -> tuple[str, Any]:
    """The key and the value of `key=value`."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"`{text}` is not of the form key=value, such as loop.rate_hz=50.")
    return key.strip(), _parse(value, f"The value of {key}")


class _Loader(yaml.BaseLoader):
    depth = 0
    values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self._check_size(self.depth, self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def build(self, node: yaml.Node, key: str = "", depth: int = 1) -> Any:
        self._check_size(depth, node.start_mark)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, f"{key}[{index}]", depth + 1) for index, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        mapping: dict[str, Any] = {}
        for name, item in node.value:
            if not isinstance(name, yaml.ScalarNode):
                raise _error("a key must be a plain word", name.start_mark)
            inner = f"{key}.{name.value}".lstrip(".")
            if name.value in mapping:
                raise _error(f"{inner}: repeated key; keep one of them", name.start_mark)
            value = self.build(item, inner, depth + 1)
            if name.value == "<<" and isinstance(value, dict):
                merged |= value
            else:
                mapping[name.value] = value
        return merged | mapping

    def _check_size(self, depth: int, mark: Any) -> None:
        self.values += 1
        if depth > MOST_DEPTH:
            raise _error(f"nested over the limit of {MOST_DEPTH} levels", mark)
        if self.values > 2 * MOST_VALUES:  # each is counted when it is read and when it is built
            raise _error(f"over the limit of {MOST_VALUES:,} values", mark)


def _error(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _plain(text: str) -> Any:
    word = text.lower().replace("−", "-")
    if word in _WORDS:
        return _WORDS[word]
    if re.fullmatch(r"[-+]?0x[0-9a-f]{1,16}", word):
        return int(word, 16)
    if re.fullmatch(r"[-+]?\d{1,18}(_\d{3}){0,5}", word):
        return int(word)
    if re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", word):
        return float(word)
    if re.fullmatch(r"[-+]?\.?(nan|inf)", word):
        return float(word.replace(".", ""))
    return text


def _parse(content: bytes | str, source: str) -> Any:
    try:
        loader = _Loader(content)
        node = loader.get_single_node()
        return None if node is None else loader.build(node)
    except yaml.MarkedYAMLError as error:
        problem = ", ".join(filter(None, (error.context, error.problem)))
        if "'\\t'" in problem:
            problem = "a tab is not allowed in YAML; use spaces"
        elif error.context or "not allowed here" in problem:
            problem += "; check the indentation, brackets and colons there"
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {problem}.") from None
    except (ValueError, OverflowError):
        raise InputError(
            f"{source} has a backslash escape that is no character; use single quotes."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(
            f"{source} is not UTF-8 text ({str(error).splitlines()[0]}); save it as UTF-8."
        ) from None
