"""The vector writers against NumPy, for every run length, with guard values on both sides."""

import numba
import numpy as np
import pytest

from fox_envs.engine import lanes

GUARD = 7
STARTS = (0, 1, 5)


@numba.njit
def put_members(out, start, size, members):
    lanes.put_members(out, start, size, members)


@numba.njit
def put_values(out, start, size, values):
    lanes.put_values(out, start, size, values)


@numba.njit
def put_chosen(out, start, size, values, members):
    lanes.put_chosen(out, start, size, values, members)


@numba.njit
def put_at_most(out, start, size, values, limit):
    lanes.put_at_most(out, start, size, values, limit)


@numba.njit
def allowed_from(mask, start, size):
    return lanes.allowed_from(mask, start, size)


@numba.njit
def least_of_four(first, second, values, weight):
    return lanes.least_of_four(first, second, values, weight)


@numba.njit
def disjoint_of_four(sets, start, members):
    return lanes.disjoint_of_four(sets, start, members)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_writes(writer, expected, *arguments):
    for start in STARTS:
        whole = np.full(40 + start + len(expected) + 40, GUARD, expected.dtype)
        wanted = whole.copy()
        wanted[40 + start : -40] = expected
        writer(whole[40:-40], start, len(expected), *arguments)
        assert whole.tolist() == wanted.tolist(), (start, len(expected))


def bit_sets(rng):
    return [0, -1, *rng.integers(-(1 << 63), 1 << 63, 3).tolist()]


def flags(members, size):
    return np.array([members >> member & 1 for member in range(size)], np.bool_)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_put_members(dtype, rng):
    for size in range(65):
        for members in bit_sets(rng):
            assert_writes(put_members, flags(members, size).astype(dtype), members)


def test_put_values(rng):
    for size in range(130):
        values = rng.standard_normal(size + 3, np.float32)
        assert_writes(put_values, values[:size], values)


def test_put_chosen(rng):
    for size in range(65):
        values = rng.standard_normal(size, np.float32)
        for members in bit_sets(rng):
            assert_writes(put_chosen, values * flags(members, size), values, members)


def test_put_at_most(rng):
    for size in [*range(130), 285, 1024]:
        values = rng.choice(np.array([-128, -1, 0, 1, 29, 30, 31, 127], np.int8), size)
        for limit in (-1, 0, 30, 127):
            assert_writes(put_at_most, (values <= limit).astype(np.int8), values, limit)


def test_allowed_from(rng):
    mask = rng.choice(np.array([0, 0, 1, -1], np.int8), 100)
    for size in range(lanes.MASK_CHUNK + 1):
        for start in STARTS:
            allowed = allowed_from(mask, start, size)
            assert flags(allowed, 64).tolist() == [*(mask[start:][:size] != 0), *[0] * (64 - size)]


def test_least_of_four(rng):
    for _ in range(200):
        first, second = rng.integers(0, 30_000, (2, 5), np.uint16)
        values = rng.integers(0, 256, 5, np.uint8)
        sums = first.astype(int) + second + 9 * values.astype(int)
        assert least_of_four(first, second, values, 9) == sums[:4].min()


def test_disjoint_of_four(rng):
    for _ in range(200):
        sets = rng.integers(-16, 16, 10, np.int32) << 22
        members = int(rng.integers(16)) << 22
        for start in STARTS:
            expected = np.count_nonzero(sets[start : start + 4] & members == 0)
            assert disjoint_of_four(sets, start, members) == expected
