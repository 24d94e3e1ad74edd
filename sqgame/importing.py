"""Importing the large libraries, and compiling, without the garbage collector.

Numba and SciPy make some 200,000 objects that last as long as the process. Searching them for
garbage, while they load and again at exit, would take a third of a short command's time.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Run a block that imports or compiles, and then restore the caller's setting."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def start_collecting() -> None:
    """In a process of our own that began with `gc.disable()`, collect all that is made from now."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
