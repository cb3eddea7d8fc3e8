"""Keeps one call's blocking work from making another wait for a thread."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from anyio.to_thread import current_default_thread_limiter

from .heap import keep_heap_small

_NO_LIMIT = 10_000  # a thread starts only when none is idle


def lift_thread_limits() -> None:
    """For the running event loop, which has to be our own."""
    keep_heap_small()  # or each further thread would cost memory for good
    # Standard input is read in this pool, so 40 busy threads would leave a stop unread.
    current_default_thread_limiter().total_tokens = _NO_LIMIT
    # Names are looked up in this one, of six or so. A switched-off `voron.local` takes seconds.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_NO_LIMIT))
