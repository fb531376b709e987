"""Clipping a policy's gradients, and its optimiser's step."""

import math
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor

from fox_agents.trained.agent import NotFiniteError
from fox_envs.arrays import Floats
from fox_envs.engine.compiler import kernel
from fox_train.sb3.layers import gradient_of
from fox_train.sb3.legal_scores import dot

_ADAM_VARIANTS = ("weight_decay", "amsgrad", "maximize", "capturable", "differentiable")
# The moments of a weight without gradients would sink to subnormal numbers, which are slow.
_SMALLEST_MOMENT = np.float32(1e-30)


def is_viewable(parameter: Tensor) -> bool:
    """Whether compiled loops can train it where it lies."""
    is_plain = parameter.dtype == torch.float32 and parameter.is_contiguous()
    return is_plain and parameter.is_cpu and parameter.requires_grad


class Optimiser:
    """Whichever the policy has."""

    def __init__(self, policy: BasePolicy) -> None:
        self._policy = policy

    def zero_grad(self) -> None:
        for parameter in self._policy.parameters():
            if not parameter.requires_grad:
                parameter.grad = None
            elif parameter.grad is not None:
                # In place, for the layers' views.
                parameter.grad.zero_()

    def step(self, max_grad_norm: float) -> None:
        torch.nn.utils.clip_grad_norm_(self._policy.parameters(), max_grad_norm)
        self._policy.optimizer.step()


class CompiledAdam(Optimiser):
    """Takes the steps of the policy's Adam, in that optimiser's own state."""

    def __init__(self, policy: BasePolicy) -> None:
        (self._settings,) = policy.optimizer.param_groups
        self._gradients = [gradient_of(each).ravel() for each in self._settings["params"]]
        self._states = []
        for parameter in self._settings["params"]:
            if not (state := policy.optimizer.state[parameter]):
                state["step"] = torch.tensor(0.0)
                state["exp_avg"], state["exp_avg_sq"] = (torch.zeros_like(parameter) for _ in "12")
            moments = state["exp_avg"], state["exp_avg_sq"]
            if any(each.shape != parameter.shape for each in moments):
                raise ValueError("the optimiser's state is that of another network")
            tensors = parameter.detach(), *moments, state["step"]
            self._states.append([each.view(-1).numpy() for each in tensors])

    def zero_grad(self) -> None:
        for gradient in self._gradients:
            gradient.fill(0)

    def step(self, max_grad_norm: float) -> None:
        norm = math.sqrt(sum(map(_squared_length, self._gradients)))
        if not math.isfinite(norm):
            raise NotFiniteError("the gradients overflow; training has diverged")
        settings, scale = self._settings, min(max_grad_norm / (norm + 1e-6), 1)
        numbers = [*map(float, (scale, settings["lr"], *settings["betas"], settings["eps"]))]
        for gradient, state in zip(self._gradients, self._states, strict=True):
            _adam(gradient, *state, *numbers)


def optimiser_of(policy: BasePolicy) -> Optimiser:
    settings, *other_groups = policy.optimizer.param_groups
    parameters = list(policy.parameters())
    is_plain_adam = (
        type(policy.optimizer) is torch.optim.Adam
        and not other_groups
        and not any(map(settings.get, _ADAM_VARIANTS))
        and len(settings["params"]) == len(parameters)
        and all(map(is_viewable, parameters))
    )
    return CompiledAdam(policy) if is_plain_adam else Optimiser(policy)


@kernel
def _squared_length(gradient: Floats) -> Any:
    return dot(gradient, gradient)


@kernel
def _adam(
    gradient: Floats,
    weights: Floats,
    means: Floats,
    squares: Floats,
    steps: Floats,
    scale: float,
    rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> None:
    steps[0] += 1
    stride = np.float32(rate / (1 - beta1 ** steps[0]))
    correction = np.float32(1 / math.sqrt(1 - beta2 ** steps[0]))
    for at in range(len(weights)):
        slope = gradient[at] * np.float32(scale)
        mean = means[at] + np.float32(1 - beta1) * (slope - means[at])
        square = np.float32(beta2) * squares[at] + np.float32(1 - beta2) * slope * slope
        gradient[at] = slope
        means[at] = mean if abs(mean) > _SMALLEST_MOMENT else np.float32(0)
        squares[at] = square if square > _SMALLEST_MOMENT else np.float32(0)
        weights[at] -= stride * mean / (np.sqrt(square) * correction + np.float32(epsilon))
