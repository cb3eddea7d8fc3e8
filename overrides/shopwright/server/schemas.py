"""Input schemas in the part of JSON Schema that all clients and their models take.

One keyword that a model's API rejects fails every request of the chat. What is listed may allow
more than the spec does: a call is still checked against the spec's own schema.
"""

import json
from typing import Any

_RANGE = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_OF_TYPE = {
    "integer": _RANGE,
    "number": _RANGE,
    "string": ("pattern", "minLength", "maxLength"),
    "array": ("items", "minItems", "maxItems"),
    "object": ("properties", "required", "additionalProperties", "minProperties", "maxProperties"),
}
_NESTED = {"items", "properties", "additionalProperties"}
_KEPT = {"type", "description", "default", "enum"}.union(*_OF_TYPE.values()) - _NESTED
_OF_THE_WHOLE = ("description", "default", "allOf", "anyOf", "oneOf")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def portable(schema: Any) -> dict[str, Any]:
    if not isinstance(schema, dict):  # `true`
        return {}
    schema = _merged(schema)
    plain = {key: value for key, value in schema.items() if key in _KEPT}
    if "const" in schema:
        plain["enum"] = [schema["const"]]
    if "properties" in schema:
        plain["properties"] = {key: portable(item) for key, item in schema["properties"].items()}
    if "required" in plain:
        plain["required"] = [key for key in plain["required"] if key in plain.get("properties", ())]
    more = schema.get("additionalProperties")
    if more is not None and "patternProperties" not in schema:
        plain["additionalProperties"] = more if isinstance(more, bool) else portable(more)
    kinds = plain.pop("type", None) or _types_of(plain.get("enum", ()))
    kinds = [kinds] if isinstance(kinds, str) else kinds
    options = schema.get("anyOf") or schema.get("oneOf")
    if options and "properties" not in plain:
        shared = {key: value for key, value in schema.items() if key not in _OF_THE_WHOLE}
        each = (shared | option if isinstance(option, dict) else shared for option in options)
        return {**_notes(plain), "anyOf": list(map(portable, each))}
    if "array" in kinds:
        plain["items"] = {} if "prefixItems" in schema else portable(schema.get("items"))
    # Gemini's enums are of strings alone.
    if "enum" in plain and not kinds == _types_of(plain["enum"]) == ["string"]:
        choices = f"One of {', '.join(map(json.dumps, plain.pop('enum')))}."
        plain["description"] = f"{plain.get('description', '')} {choices}".lstrip()
    if len(kinds) == 1:
        return {"type": kinds[0], **plain}
    if kinds:  # Cursor takes a list of types for the name of one type
        return {**_notes(plain), "anyOf": [_only(kind, plain) for kind in kinds]}
    return plain


def _notes(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: schema[key] for key in ("description", "default") if key in schema}


def _merged(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with each part of its `allOf` folded in."""
    for part in schema.get("allOf", ()):
        part = _merged(part) if isinstance(part, dict) else {}
        both = {
            "properties": {**part.get("properties", {}), **schema.get("properties", {})},
            "required": sorted({*part.get("required", ()), *schema.get("required", ())}),
            "description": _described(schema, part),  # the part's may be what gives the unit
        }
        schema = part | schema | {key: value for key, value in both.items() if value}
    return schema


def _described(*schemas: dict[str, Any]) -> str:
    return " ".join(dict.fromkeys(s["description"] for s in schemas if s.get("description")))


def _types_of(values: Any) -> list[str]:
    return list(dict.fromkeys(_TYPES[type(value)] for value in values if type(value) in _TYPES))


def _only(kind: str, limits: dict[str, Any]) -> dict[str, Any]:
    """One type of several, with the keywords that say what such a value holds."""
    return {"type": kind, **{key: limits[key] for key in _OF_TYPE.get(kind, ()) if key in limits}}
