"""A network and its Adam optimiser, as plain arrays."""

import numpy as np
import torch
from torch import nn

from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs import FoxError

_MOMENTS = ("exp_avg", "exp_avg_sq")


def checked_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FoxError(f"cannot train on device {name!r}: {str(error).splitlines()[0]}") from None
    return device


def state_of(module: nn.Module, optimiser: torch.optim.Optimizer) -> Tensors:
    tensors = {f"weights.{name}": value for name, value in module.state_dict().items()}
    for number, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"adam.{number}.{name}": value for name, value in moments.items()}
    return {name: np.atleast_1d(value.cpu().numpy()).copy() for name, value in tensors.items()}


def restore(module: nn.Module, optimiser: torch.optim.Optimizer, state: Tensors) -> None:
    def stored(name: str, like: torch.Tensor) -> torch.Tensor:
        return torch.tensor(take_tensor(state, name, np.float32, tuple(like.shape)))

    weights = module.state_dict().items()
    module.load_state_dict({name: stored(f"weights.{name}", like) for name, like in weights})
    moments = {
        number: {
            "step": stored(f"adam.{number}.step", torch.zeros(1))[0],
            **{name: stored(f"adam.{number}.{name}", like) for name in _MOMENTS},
        }
        for number, like in enumerate(optimiser.param_groups[0]["params"])
        if f"adam.{number}.step" in state
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
