"""SOAP (Vyas and others, 2024): Adam, along the principal axes of a matrix's gradients."""

import numpy as np

from fox_agents.trained.agent import check_outputs
from fox_agents.trained.tensors import Tensors
from fox_envs.arrays import Floats
from fox_envs.engine.compiler import kernel

_MEAN_DECAY = np.float32(0.9)
_SQUARE_DECAY = np.float32(0.99)
_TINY = np.float32(1e-18)
_STEPS_BETWEEN_SPREADS = 4
_STEPS_BETWEEN_AXES = 32
# The axes of a matrix this wide are costly, so after its first steps they last as many steps.
_WIDE = 128


class Soap:
    """Changes one matrix in place. The rows of a table, which are many, keep their own axes."""

    def __init__(self, weights: Floats, is_table: bool = False) -> None:
        self.weights = weights
        self._mean, self._square = np.zeros((2, *weights.shape), np.float32)
        sides = weights.shape[is_table:]
        self._spreads = [np.zeros((size, size), np.float32) for size in sides]
        self._axes = [np.eye(size, dtype=np.float32) for size in sides]
        self._is_wide = max(sides) >= _WIDE

    def arrays(self) -> Tensors:
        """All that it keeps, to read or to write over."""
        named = {"weights": self.weights, "mean": self._mean, "square": self._square}
        for side, (spread, axes) in enumerate(zip(self._spreads, self._axes, strict=True)):
            named |= {f"spread{side}": spread, f"axes{side}": axes}
        return named

    @np.errstate(over="ignore", invalid="ignore")
    def step(self, gradient: Floats, rate: float, steps: int) -> None:
        """`steps` counts the earlier ones."""
        if steps % _STEPS_BETWEEN_SPREADS == 0:
            sides = (gradient, gradient.T)[-len(self._axes) :]
            for spread, side in zip(self._spreads, sides, strict=True):
                spread += (1 - _SQUARE_DECAY**_STEPS_BETWEEN_SPREADS) * (side @ side.T - spread)
        if steps % (_WIDE if self._is_wide and steps > _WIDE else _STEPS_BETWEEN_AXES) == 0:
            self._turn_axes()
        rate *= np.sqrt(1 - float(_SQUARE_DECAY) ** (steps + 1))
        change = self._along_axes(gradient)
        _adam(self._mean.ravel(), self._square.ravel(), change.ravel(), np.float32(rate))
        self.weights -= self._from_axes(change)

    def _turn_axes(self) -> None:
        mean = self._from_axes(self._mean)
        for axes, spread in zip(self._axes, self._spreads, strict=True):
            check_outputs(spread)
            axes[:] = np.linalg.eigh(spread).eigenvectors
        self._mean[:] = self._along_axes(mean)
        # The squares are those of the old axes, and one far too small would make a huge step.
        np.maximum(self._square, self._mean**2, out=self._square)

    def _along_axes(self, matrix: Floats) -> Floats:
        turned: Floats = matrix @ self._axes[-1]
        return turned if len(self._axes) == 1 else self._axes[0].T @ turned

    def _from_axes(self, matrix: Floats) -> Floats:
        turned: Floats = matrix @ self._axes[-1].T
        return turned if len(self._axes) == 1 else self._axes[0] @ turned


@kernel
def _adam(mean: Floats, square: Floats, change: Floats, rate: np.float32) -> None:
    """`change` comes as the gradient."""
    one = np.float32(1)
    for at in range(len(change)):
        # A little is always added, since numbers that decay to nearly 0 are slow to work with.
        gradient = change[at] + _TINY
        mean[at] += (one - _MEAN_DECAY) * (gradient - mean[at])
        square[at] += (one - _SQUARE_DECAY) * (gradient * gradient + _TINY - square[at])
        change[at] = rate * mean[at] / np.sqrt(square[at])
