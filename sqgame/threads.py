"""Keeping BLAS to one thread.

With more, it rounds differently with the number of cores, and on a busy machine its threads
spin while they wait for each other.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Run a block, or as `@one_thread()` a function, and then restore the caller's setting."""
    with _thread_pools().limit(limits=1):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be found too.

    return ThreadpoolController()
