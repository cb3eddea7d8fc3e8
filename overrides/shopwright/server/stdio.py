"""The server on standard input and output."""

import asyncio
import signal
import sys
from collections.abc import Callable

import anyio
from mcp.server.stdio import stdio_server

from .app import ShopServer
from .pipes import standard_pipes

_LAST_WORDS_S = 2.0


async def serve_stdio(server: ShopServer, tidy_up: Callable[[], None] = lambda: None) -> None:
    """Returns when the client closes standard input.

    Some clients end their server with a signal instead. The shop is closed first even so, which
    saves unsaved work, and `tidy_up` is called before the signal ends the process.
    """
    async with standard_pipes() as pipes:
        with anyio.CancelScope() as streams:
            async with stdio_server(pipes, pipes) as (incoming, outgoing):
                async with anyio.create_task_group() as tasks:
                    ending: list[signal.Signals] = []
                    tasks.start_soon(_until_signalled, ending, tasks.cancel_scope)
                    options = server.mcp.create_initialization_options()
                    await server.mcp.run(incoming, outgoing, options)
                    tasks.cancel_scope.cancel()
                if ending and pipes is None:  # a thread still waits for a line, and cannot be ended
                    _die_of(ending[0], tidy_up)
                # A client that no longer reads must not keep us alive.
                streams.deadline = anyio.current_time() + _LAST_WORDS_S * (not ending)
    if ending:
        _die_of(ending[0], tidy_up)


async def _until_signalled(ending: list[signal.Signals], serving: anyio.CancelScope) -> None:
    if sys.platform == "win32":  # its event loop takes no signals
        loop = asyncio.get_running_loop()

        def end(number: int, _: object) -> None:
            ending.append(signal.Signals(number))
            loop.call_soon_threadsafe(serving.cancel)

        for each in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(each, end)
    else:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as received:
            ending.append(await anext(received))
        serving.cancel()


def _die_of(ending: signal.Signals, tidy_up: Callable[[], None]) -> None:
    tidy_up()
    signal.signal(ending, signal.SIG_DFL)
    signal.raise_signal(ending)
