"""Gives a whole reply a limit in time.

httpx2 bounds only each wait, so a machine that trickles headers, interim replies or a body could
hold a call for good. Only the connection sees every one of those bytes, so the clock runs there.
"""

import math
import time
from contextlib import suppress
from typing import Any

import httpx2


class _Wrapper:
    def __init__(self, inner: Any, seconds: float) -> None:
        self._inner, self._seconds = inner, seconds
        self.deadline: float | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def _in_time(self, received: bytes, timeout: float) -> bytes:
        if self.deadline is None:
            self.deadline = time.monotonic() + max(self._seconds, timeout)
        elif time.monotonic() > self.deadline:
            raise httpx2.ReadTimeout("The reply does not end")
        return received


class _Network(_Wrapper):
    """Stands for httpcore2's network backend, and for each stream that comes of it."""

    def connect_tcp(self, host: str, **kwargs: Any) -> "_Network":
        from httpcore2 import ConnectError, ConnectTimeout

        # Windows would try ::1 first, and takes two seconds to find that nothing listens there.
        try:
            stream = self._inner.connect_tcp("127.0.0.1" if host == "localhost" else host, **kwargs)
        except (ConnectError, ConnectTimeout):
            if host == "localhost":
                with suppress(ConnectError):
                    return _Network(self._inner.connect_tcp("::1", **kwargs), self._seconds)
            raise
        return _Network(stream, self._seconds)

    def start_tls(self, *args: Any, **kwargs: Any) -> "_Network":
        return _Network(self._inner.start_tls(*args, **kwargs), self._seconds)

    def write(self, buffer: bytes, timeout: float) -> None:
        self.deadline = None
        self._inner.write(buffer, timeout)

    def read(self, max_bytes: int, timeout: float) -> bytes:
        return self._in_time(self._inner.read(max_bytes, timeout), timeout)


class _AsyncNetwork(_Wrapper):
    async def connect_tcp(self, *args: Any, **kwargs: Any) -> "_AsyncNetwork":
        return _AsyncNetwork(await self._inner.connect_tcp(*args, **kwargs), self._seconds)

    async def start_tls(self, *args: Any, **kwargs: Any) -> "_AsyncNetwork":
        return _AsyncNetwork(await self._inner.start_tls(*args, **kwargs), self._seconds)

    async def write(self, buffer: bytes, timeout: float) -> None:
        self.deadline = None
        await self._inner.write(buffer, timeout)

    async def read(self, max_bytes: int, timeout: float) -> bytes:
        return self._in_time(await self._inner.read(max_bytes, timeout), timeout)


def limit_replies(
    transport: httpx2.HTTPTransport | httpx2.AsyncHTTPTransport, seconds: float
) -> None:
    """From its first byte, a reply has `seconds`, or its read timeout if that is longer."""
    pool: Any = transport._pool  # httpx2 does not pass httpcore2's `network_backend` on
    network = _Network if isinstance(transport, httpx2.HTTPTransport) else _AsyncNetwork
    pool._network_backend = network(pool._network_backend, seconds)


def lift_limit(response: httpx2.Response) -> None:
    """For a download or an event stream, which takes as long as it takes."""
    response.extensions["network_stream"].deadline = math.inf
