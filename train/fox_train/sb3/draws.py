"""A run's own random generators, so that it neither reads nor moves the caller's."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode


class Draws(TorchFunctionMode):
    """As a context, it also serves this thread's initialisers of weights.

    They give what the global generators would after SB3's seeding, so a model starts as SB3's own.
    """

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.numpy = np.random.RandomState(seed)
        self.torch = torch.Generator().manual_seed(seed)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if kwargs and kwargs.get("generator", self.torch) is None:
            kwargs = kwargs | {"generator": self.torch}
        return func(*args, **(kwargs or {}))
