import numpy as np

from fox_train.learners.soap import Soap


def test_turning_the_axes_makes_no_huge_step():
    """The steady gradient ends up on an axis that has so far seen almost none."""
    optimiser = Soap(weights := np.zeros((1, 2), np.float32), is_table=True)
    for step, gradient in enumerate([[1e-6, 0], *[[0, 1]] * 31, [0, 0]]):
        before = weights.copy()
        optimiser.step(np.array([gradient], np.float32), 0.01, step)
        assert np.abs(weights - before).max() < 0.02
    assert weights[0, 1] < -0.1
