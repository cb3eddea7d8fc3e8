"""Standard input and output on the event loop.

The `mcp` package's own streams hand each read, write and flush to a thread, which is a fifth of
the cost of a call. They remain for Windows, terminals and files.
"""

import asyncio
import os
import re
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

import anyio
import mcp_types as types

MAX_LINE_BYTES = 64 * 2**20
"""Room for 10 MiB of inline content, were JSON to spell each byte with six."""
_STDIN, _STDOUT, _STDERR = 0, 1, 2
_EDGE = 300
# Clients write a request's id before its parameters or after them.
_ID = rb'"id"\s*:\s*(\d{1,18}|"[\w.:-]*")'
_OWN_ID = re.compile(rb"\A\s*\{[^{}\[]*" + _ID + rb"|" + _ID + rb"[^{}\]]*\}\s*\Z")


class _Pipes(anyio.AsyncFile[str]):
    """A client that has gone away in either direction is the end of input."""

    def __init__(self, reader: asyncio.StreamReader, outgoing: int) -> None:
        self._reader, self._outgoing = reader, outgoing
        self._writing = anyio.Lock(fast_acquire=True)

    async def readline(self) -> str:
        with suppress(ConnectionError):
            while True:
                line, is_whole = await self._piece()
                if is_whole:
                    return line.decode(errors="replace")
                line = line[:_EDGE]
                await self._refuse_long_line(line)
        return ""

    async def _piece(self) -> tuple[bytes, bool]:
        """Up to a line's end or the limit, and whether the line ended."""
        try:
            return await self._reader.readuntil(), True
        except asyncio.IncompleteReadError as end:
            return end.partial, True
        except asyncio.LimitOverrunError as overrun:
            return await self._reader.readexactly(overrun.consumed - _EDGE), False

    async def _refuse_long_line(self, head: bytes) -> None:
        is_whole = False
        while not is_whole:
            tail, is_whole = await self._piece()
            tail = tail[-_EDGE:]
        found = _OWN_ID.search(head + tail)
        given = (found[1] or found[2]).decode() if found else ""
        advice = f"A message may have {MAX_LINE_BYTES // 2**20} MiB at most. Use a file."
        reply = types.JSONRPCError(
            jsonrpc="2.0",
            id=int(given) if given.isdigit() else given.strip('"') or None,
            error=types.ErrorData(code=types.INVALID_REQUEST, message=advice),
        )
        await self.write(reply.model_dump_json(exclude_unset=True) + "\n")

    async def write(self, text: str) -> int:
        # Not asyncio's writer, which takes a socket that the client half-closed for a dead one.
        rest = memoryview(text.encode())
        async with self._writing:
            while rest:
                try:
                    rest = rest[os.write(self._outgoing, rest) :]
                except BlockingIOError:
                    await anyio.wait_writable(self._outgoing)
                except ConnectionError as error:
                    self._reader.set_exception(error)
                    break
        return len(text)

    async def flush(self) -> None:
        pass


def _are_two_pipes() -> bool:
    ends = os.fstat(_STDIN), os.fstat(_STDOUT)
    are_pipes = all(stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in ends)
    return are_pipes and not os.path.samestat(*ends)


def _claim(standard: int, stand_in: int, undo: ExitStack) -> int:
    """Takes a stream out of the reach of a stray print or a child process."""
    own = os.dup(standard)
    undo.callback(os.close, own)
    if sys.platform != "win32":
        # The mode belongs to the pipe, which whatever started us may go on using.
        undo.callback(os.set_blocking, own, os.get_blocking(own))
        os.set_blocking(own, False)
    os.dup2(stand_in, standard)
    return own


@asynccontextmanager
async def standard_pipes() -> AsyncIterator[anyio.AsyncFile[str] | None]:
    """Both streams as one file, or None where they are not pipes."""
    if sys.platform == "win32" or not _are_two_pipes():
        yield None
        return
    with ExitStack() as undo:
        undo.callback(os.close, nothing := os.open(os.devnull, os.O_RDONLY))
        incoming = os.fdopen(_claim(_STDIN, nothing, undo), "rb", 0, closefd=False)
        outgoing = _claim(_STDOUT, _STDERR, undo)
        reader = asyncio.StreamReader(limit=MAX_LINE_BYTES)
        protocol = asyncio.StreamReaderProtocol(reader)
        reading, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, incoming)
        undo.callback(reading.close)
        yield _Pipes(reader, outgoing)
