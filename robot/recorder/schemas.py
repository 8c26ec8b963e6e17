"""JSON schemas in the narrow dialect that Foxglove's reader takes.

It wants one `type` on every node, `properties` on every object and no array of arrays, and it knows neither
`$ref` nor `anyOf`. It uses the schema only to offer field names, so a null or an unlisted field does no harm.
"""

import functools
from typing import Any

import msgspec

from robot.core.records import Aims

Schema = dict[str, Any]
SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


# Making one leaves cycles behind, which would pile up file after file until Python's rare full collection.
@functools.lru_cache(maxsize=32)
def viewer_schema(message_type: Any, signals: tuple[str, ...] = ()) -> bytes:
    """A tick's schema may name the `signals` of gaits and laws, which no type declares."""
    schema = msgspec.json.schema(message_type)
    definitions = schema.get("$defs", {})
    if fields := {name: {"type": "number"} for name in signals}:
        definitions[Aims.__name__]["properties"]["signals"]["properties"] = fields
    return msgspec.json.encode(_narrow(schema, definitions))


def _narrow(node: Schema, definitions: dict[str, Schema]) -> Schema | None:
    """None if the dialect cannot describe this node."""
    if "$ref" in node:
        return _narrow(definitions[node["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in node:
        return _merge([_narrow(choice, definitions) for choice in node["anyOf"]])
    kind = SCALARS[type(node["enum"][0])] if "enum" in node else node.get("type")
    if kind == "object":
        fields = {name: _narrow(field, definitions) for name, field in node.get("properties", {}).items()}
        return {"type": kind, "properties": {name: field for name, field in fields.items() if field}}
    if kind == "array":
        items = _merge(
            [_narrow(item, definitions) for item in node.get("prefixItems", [node.get("items", {})])]
        )
        return {"type": kind, "items": items} if items and items["type"] != "array" else None
    return {"type": kind} if kind in SCALARS.values() else None


def _merge(choices: list[Schema | None]) -> Schema | None:
    """A union of objects becomes one object with all their fields; any other union, its first member."""
    known = [choice for choice in choices if choice]
    if known and all(choice["type"] == "object" for choice in known):
        fields = {name: field for choice in known for name, field in choice["properties"].items()}
        return {"type": "object", "properties": fields}
    return known[0] if known else None
