"""What all processes share about one machine: its lock, its stops and a standing permission."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from shopwright.config import Store
from shopwright.config.paths import made
from shopwright.runtime.errors import NotSent
from shopwright.runtime.sharing import patiently

if TYPE_CHECKING:
    from filelock import BaseFileLock

_LOCK_WAIT_S = 60.0
_POLL_S = 0.01


class Interlock:
    def __init__(self, home: Path, key: str) -> None:
        self._folder, self._key = home / "run", key
        self._stops = self._folder / f"{key}.stops"
        self._permission = Store(self._folder / f"{key}.permission.json")

    def stops(self) -> int:
        """How many stops there have been. What began under a lower count is void."""
        try:
            return self._stops.stat().st_size
        except FileNotFoundError:
            return 0

    def note_stop(self) -> None:
        # A byte for each stop: appending takes no lock, so a stop never waits.
        made(self._folder)
        with self._stops.open("ab", 0) as file:
            try:
                file.write(b".")
            except OSError:  # the disk is full, but removing a file or adding a hole takes no room
                self.end_permission()
                file.truncate(self.stops() + 1)

    def _try(self, name: str) -> BaseFileLock | None:
        from filelock import FileLock, Timeout

        lock = FileLock(made(self._folder) / f"{self._key}.{name}", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock

    def is_busy(self) -> bool:
        """Whether `exclusive` would have to wait."""
        if lock := self._try("lock"):
            lock.release()
        return lock is None

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        """Keeps other calls from acting between our checks and our action. Raises `NotSent`."""
        deadline = time.monotonic() + _LOCK_WAIT_S
        while not (lock := self._try("lock")):
            if time.monotonic() > deadline:
                raise NotSent("Another call is still acting on this machine. Try again later.")
            await anyio.sleep(_POLL_S)
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def sending(self) -> Iterator[bool]:
        """Marks an action as on its way. False if another holds the mark."""
        lock = self._try("sending")
        try:
            yield lock is not None
        finally:
            if lock:
                lock.release()

    def is_sending(self) -> bool:
        with self.sending() as was_free:
            return not was_free

    def permit(self, terms: Mapping[str, Any], seconds: float) -> None:
        """Stores what a person allowed ahead. A stop, or an action outside it, ends it."""
        with self._permission.edit() as stored:
            now = time.time()
            stored.update(terms=dict(terms), since=now, until=now + seconds, stops=self.stops())

    def permission(self) -> dict[str, Any] | None:
        """The terms of the standing permission, if there is one."""
        stored = self._permission.read()
        # A clock set back must not prolong it.
        in_time = stored and stored["since"] - 1 <= time.time() < stored["until"]
        return stored["terms"] if in_time and stored["stops"] == self.stops() else None

    def end_permission(self) -> None:
        path = self._permission.path
        patiently(lambda: path.unlink(missing_ok=True), path)
