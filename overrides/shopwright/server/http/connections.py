"""Ends connections whose client has stalled, which uvicorn would keep for ever."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

PATIENCE_S = 60.0


class ImpatientProtocol(H11Protocol):
    """A client has `PATIENCE_S` to send a whole request, and to make room for more of a reply."""

    _giving_up: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._mind_the_clock()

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
        if self._giving_up:
            self._giving_up.cancel()
            self._giving_up = None
