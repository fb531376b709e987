import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from fox_agents import Network
from fox_agents.trained import blas
from fox_agents.trained.sparse_network import SparseNetwork


@pytest.fixture
def thread_counts():
    """Of the libraries loaded by now: compiling a kernel may load another."""
    blas._libraries.cache_clear()
    loaded = ThreadpoolController().select(user_api="blas")

    def counts():
        return {each["num_threads"] for each in loaded.info()}

    with loaded.limit(limits=2):
        if counts() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        yield counts


def test_the_limit_lasts_until_the_last_user_leaves(thread_counts):
    first, second = blas.one_blas_thread(), blas.one_blas_thread()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert thread_counts() == {1}
    assert thread_counts() == {2}


def test_both_kinds_of_network_multiply_on_one_thread(thread_counts):
    seen = []

    class Watched(np.ndarray):
        def __rmatmul__(self, values):
            seen.append(thread_counts())
            return values @ np.asarray(self)

    plain = (np.ones((2, 2), np.float32), np.zeros(2, np.float32))
    watched = (plain[0].view(Watched), plain[1])
    SparseNetwork([plain, watched])(np.zeros((1, 1), np.int64))
    Network._forward(None, [watched], plain[0])
    assert seen == [{1}, {1}]
    assert thread_counts() == {2}
