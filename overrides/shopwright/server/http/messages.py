"""The little that has to be known of a message before `mcp` reads it."""

from typing import Any

import attrs
import msgspec

from shopwright.runtime.errors import InvalidInput
from shopwright.shop.surface import Surface

from .rejection import Rejection

MAX_BATCH = 20


@attrs.frozen
class Message:
    body: bytes
    id: int | str | None = None
    is_stop: bool = False


def read_message(body: bytes, surface: Surface) -> Message:
    """Never fails: what is wrong with a message is for `mcp` to say."""
    try:
        fields = msgspec.json.decode(body, type=dict[str, Any])
    except (ValueError, RecursionError):
        return Message(body)
    number = fields.get("id")
    return Message(body, number if type(number) in (int, str) else None, _stops(fields, surface))


def read_batch(body: bytes, surface: Surface) -> list[Message] | None:
    """None if this is no batch. Raises `Rejection`."""
    try:
        parts = msgspec.json.decode(body, type=list[msgspec.Raw])
    except (ValueError, RecursionError):
        return None
    if not 1 <= len(parts) <= MAX_BATCH:
        advice = f"A batch holds 1 to {MAX_BATCH} messages, not {len(parts):,}."
        raise Rejection(400, "batch_size", advice)
    return [read_message(bytes(part), surface) for part in parts]


def _stops(fields: dict[str, Any], surface: Surface) -> bool:
    match fields:
        case {"method": "notifications/cancelled"}:  # held back, it would let the call go on
            return True
        case {
            "method": "tools/call",
            "params": {"name": "api_call", "arguments": {"operation": str(operation)}},
        }:
            try:
                return surface.operation(operation)[1].effect == "stop"
            except InvalidInput:
                return False
        case {"method": "tools/call", "params": {"name": str(name)}} if name in surface.tools:
            return surface.tools[name][1].effect == "stop"
    return False
