"""A number in [0, 1) picks among the legal actions in equal shares."""

import os
import subprocess
import sys

import numpy as np
import pytest

from fox_envs.engine.position_kernels import pick_each_evenly


def picks(mask, luck):
    actions = np.empty(len(luck), np.int64)
    pick_each_evenly(np.tile(mask.astype(np.int8), (len(luck), 1)), luck, actions)
    return actions.tolist()


def test_each_legal_action_gets_one_equal_slice_of_the_range():
    rng = np.random.default_rng(0)
    for size in [*range(1, 100), 303, 1060]:
        masks = [rng.random(size) < share for share in (0.05, 0.5, 1)]
        masks += [np.arange(size) == action for action in (0, size - 1)]
        for mask in filter(np.any, masks):
            legal = np.flatnonzero(mask).tolist()
            for within in (1e-6, 1 - 1e-6):
                assert picks(mask, (np.arange(len(legal)) + within) / len(legal)) == legal
            assert picks(mask, np.array([0, np.nextafter(1, 0)])) == [legal[0], legal[-1]]


@pytest.mark.slow
def test_a_processor_without_bit_deposit_picks_alike(tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": tmp_path}
    test = test_each_legal_action_gets_one_equal_slice_of_the_range.__name__
    program = f"import runpy; runpy.run_path({__file__!r})[{test!r}]()"
    subprocess.run([sys.executable, "-c", program], env=os.environ | settings, check=True)
