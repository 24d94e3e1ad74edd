import numpy as np
import pytest
import scipy.linalg  # noqa: F401  Its BLAS is loaded before the threads are raised.
from threadpoolctl import ThreadpoolController

import sqgame

POOLS = ThreadpoolController().select(user_api="blas")


def threads():
    return {pool["num_threads"] for pool in POOLS.info()}


@pytest.mark.skipif(not POOLS.info(), reason="this BLAS has no setting for its threads")
@pytest.mark.parametrize(
    "command", [sqgame.inspect, sqgame.bound, lambda shape: sqgame.play(shape, budget=9).plot()]
)
def test_every_use_of_a_shape_is_on_one_blas_thread(command):
    seen = set()

    class Watched(sqgame.Formula):
        def at(self, *arguments, **keywords):
            seen.update(threads())
            return super().at(*arguments, **keywords)

    with POOLS.limit(limits=2):
        command(lambda: Watched(lambda t: np.c_[np.cos(t), np.sin(t)], periods=2 * np.pi))
        assert (seen, threads()) == ({1}, {2})
