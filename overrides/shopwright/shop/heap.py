"""Keeps glibc from hoarding the memory that pictures and G-code needed for a moment.

Left alone it gives each thread a heap, each heap keeps the most that it ever held, and so a
server with no leak still grows for hours.
"""

import asyncio
import sys

_M_ARENA_MAX = -8  # from malloc.h
_TRIM_EVERY_S = 2.0


def keep_heap_small() -> None:
    """For the whole process, and as long as the running event loop lasts."""
    if sys.platform == "linux":
        import ctypes

        libc, loop = ctypes.CDLL(None), asyncio.get_running_loop()

        def trim() -> None:
            libc.malloc_trim(ctypes.c_size_t(0))
            loop.call_later(_TRIM_EVERY_S, trim)

        if hasattr(libc, "malloc_trim"):  # musl has no need of it
            libc.mallopt(_M_ARENA_MAX, 1)  # a trim spares the free end of all heaps but the first
            trim()
