"""Reads a reply's body into memory, within a limit."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from typing import Any

import msgspec.json

from .errors import BadReply

MAX_BYTES = 128 * 2**20


class Body:
    """Gathers chunks. Raises `BadReply` past `MAX_BYTES`."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size > MAX_BYTES:
            limit = f"{MAX_BYTES // 2**20} MiB, the limit for one that is held in memory"
            raise BadReply(f"The reply is over {limit}. A download has `save` and `chunks`.")
        self._chunks.append(chunk)

    def __bytes__(self) -> bytes:
        return b"".join(self._chunks)


def parse_json(content: bytes | str, *, allow_nan: bool = False) -> Any:
    """Raises `ValueError`, also for nesting that is too deep to follow."""
    content = content.removeprefix(BOM_UTF8) if isinstance(content, bytes) else content
    try:
        return json.loads(content) if allow_nan else msgspec.json.decode(content)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
