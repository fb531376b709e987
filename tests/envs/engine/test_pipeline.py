"""Helpers have no machine code of their own, and still do all that Numba's functions do."""

import gc

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError

from fox_envs.engine.compiler import _OPTIONS, compiled, separate
from fox_envs.engine.compiler.pipeline import KernelCompiler

# As `kernel`, but never from the disk cache.
afresh = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)


@compiled
def scaled(number, factor=2):
    return factor * max(number, 0)


@separate
def total(numbers):
    def term(index):
        return scaled(numbers[index]) + scaled(index, factor=10)

    result = 0
    for index in range(len(numbers)):
        result += term(index)
    return result


@compiled
def checked(number):
    print("checking", number)
    if number < 0:
        raise ValueError("negative")
    return number


@pytest.mark.parametrize("jit", [afresh, numba.njit], ids=["kernel", "njit"])
def test_helpers_call_helpers(jit):
    assert jit(lambda numbers: total(numbers) + scaled(100))(np.array([1, -2, 3])) == 238


def test_a_helper_can_print_and_raise(capsys):
    check = afresh(lambda number: checked(number) + 1)
    assert check(3) == 4
    with pytest.raises(ValueError, match="negative"):
        check(-1)
    assert capsys.readouterr().out == "checking 3\nchecking -1\n"


@pytest.mark.parametrize("collecting", [True, False])
def test_a_failed_compile_leaves_garbage_collection_as_it_was(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(TypingError):
            afresh(lambda number: number.nothing)(1)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
