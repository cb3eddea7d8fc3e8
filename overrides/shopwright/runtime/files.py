"""Files going out and coming in, streamed."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Self, TypeAlias

import httpx2

from .body import Body
from .drafts import drafting
from .errors import InvalidInput, OutcomeUnknown
from .reply import cause_of
from .sharing import patiently

__all__ = ["AsyncDownload", "Download", "FileInput", "replacing"]

FileContent: TypeAlias = bytes | os.PathLike[str] | IO[bytes]
FileInput: TypeAlias = FileContent | tuple[str, FileContent]
"""Bytes, a path or an open file, alone or as `(name to send, content)`."""

_CHUNK_BYTES = 2**18


def open_input(file: FileInput, cleanup: ExitStack) -> tuple[str, IO[bytes]]:
    """The name to send and a readable file. Raises `InvalidInput`."""
    if isinstance(file, tuple):
        return file[0], open_input(file[1], cleanup)[1]
    if isinstance(file, bytes):
        return "upload", BytesIO(file)
    if isinstance(file, os.PathLike):
        path = Path(file)
        try:
            return path.name, cleanup.enter_context(path.open("rb"))
        except OSError as error:
            raise InvalidInput(f"Cannot read {path}: {error.strerror}") from error
    if not hasattr(file, "seek") or not file.seekable() or not isinstance(file.read(0), bytes):
        raise InvalidInput("A file is given as bytes, a pathlib.Path or a seekable binary file")
    return Path(str(getattr(file, "name", "upload"))).name, file


class FileBody(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """A file as a request's body. It starts over when a rejected token makes us send it again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        while chunk := self._file.read(_CHUNK_BYTES):
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self:
            yield chunk


@contextmanager
def replacing(
    path: str | os.PathLike[str], mode: int | None = None, *, overwrite: bool = True
) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is wholly written.

    Without `mode`, it is open to no more people than the file that it replaces. Without
    `overwrite`, it raises `FileExistsError` if something is there by then.
    """
    target = Path(path).resolve()
    if mode is None:
        mode = target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666
    with drafting(target.parent, mode) as (draft, file):
        yield file
        file.flush()
        os.fsync(file.fileno())
        with suppress(OSError):  # after a slow sync, it would look abandoned once closed
            os.utime(draft)
        file.close()  # Windows moves no open file
        if not overwrite:
            target.touch(mode, exist_ok=False)
        patiently(lambda: draft.replace(target), target)


@contextmanager
def reading_body() -> Iterator[None]:
    try:
        yield
    except httpx2.RequestError as error:
        raise OutcomeUnknown(f"The reply broke off: {cause_of(error)}") from error


class Download:
    """A file that is arriving. Take it once, or close it. Reading raises `OutcomeUnknown`."""

    def __init__(self, response: httpx2.Response) -> None:
        self.response = response

    def chunks(self) -> Iterator[bytes]:
        with self, reading_body():
            yield from self.response.iter_bytes()

    def read(self) -> bytes:
        """The whole file. Raises `BadReply` past 128 MiB."""
        body = Body()
        with self, reading_body():
            for chunk in self.response.iter_bytes():
                body.add(chunk)
        return bytes(body)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file; a download that breaks off leaves `path` as it was."""
        with self, replacing(path) as file:
            file.writelines(self.chunks())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.response.close()


class AsyncDownload:
    """The async twin of `Download`."""

    def __init__(self, response: httpx2.Response) -> None:
        self.response = response

    async def chunks(self) -> AsyncIterator[bytes]:
        async with self:
            with reading_body():
                async for chunk in self.response.aiter_bytes():
                    yield chunk

    async def read(self) -> bytes:
        body = Body()
        async with self:
            with reading_body():
                async for chunk in self.response.aiter_bytes():
                    body.add(chunk)
        return bytes(body)

    async def save(self, path: str | os.PathLike[str]) -> None:
        async with self:
            with replacing(path) as file:
                async for chunk in self.chunks():
                    file.write(chunk)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.response.aclose()
