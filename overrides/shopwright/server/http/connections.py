"""Ends connections whose client has stalled, which uvicorn would keep for ever."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

PATIENCE_S = 60.0
_HEADWAY_BYTES = 2**16


class ImpatientProtocol(H11Protocol):
    """A client has `PATIENCE_S` for a request or 64 KiB of it, and to take more of a reply."""

    _giving_up: asyncio.TimerHandle | None = None
    _received = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._mind_the_clock()

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._received >= _HEADWAY_BYTES:  # a large request on a slow line has not stalled
            self._stop_the_clock()
        super().data_received(data)

    def handle_events(self) -> None:
        super().handle_events()
        self._mind_the_clock()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._mind_the_clock()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._mind_the_clock()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._mind_the_clock()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_the_clock()

    def _mind_the_clock(self) -> None:
        is_unread = self.flow.write_paused or self.transport.is_closing()
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY) and not is_unread:
            self._stop_the_clock()
        elif self._giving_up is None and self in self.connections:
            self._giving_up = self.loop.call_later(PATIENCE_S, self.transport.abort)

    def _stop_the_clock(self) -> None:
        self._received = 0
        if self._giving_up:
            self._giving_up.cancel()
            self._giving_up = None
