"""A trained network as a policy, in NumPy."""

import warnings
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Floats, Ints, Observations
from fox_envs.catalog import load_game

Activation: TypeAlias = Literal["relu", "tanh"]

_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}


class Layer(NamedTuple):
    weight: Floats  # (outputs, inputs), as in torch
    bias: Floats


class Network(Policy):
    """A multilayer perceptron over observations, with a second one for their value.

    It takes its likeliest legal action, or draws one if `deterministic` is false.
    """

    def __init__(
        self,
        rules: Rules,
        policy_layers: Sequence[Layer],
        value_layers: Sequence[Layer],
        activation: Activation,
        *,
        name: str = "network",
        deterministic: bool = True,
    ) -> None:
        game = load_game(rules)
        _check_layers("policy", policy_layers, game.layout.size, game.action_count)
        _check_layers("value", value_layers, game.layout.size, 1)
        self.rules = rules
        self.policy_layers = tuple(policy_layers)
        self.value_layers = tuple(value_layers)
        self.activation = activation
        self.name = name
        self.deterministic = deterministic

    def act(self, decisions: Decisions) -> Ints:
        if not self.deterministic:
            return super().act(decisions)
        actions: Ints = self._legal_logits(decisions).argmax(axis=1)
        return actions

    def probabilities(self, decisions: Decisions) -> Floats:
        if self.deterministic:
            return self.certainly(self.act(decisions), decisions)
        logits = self._legal_logits(decisions).astype(np.float64)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def values(self, observations: Observations) -> Floats:
        """The return that the network expects after each observation."""
        return self._forward(self.value_layers, observations)[:, 0]

    def check(self, rules: Rules) -> None:
        if rules == self.rules:
            return
        if rules.game != self.rules.game:
            raise FoxError(f"{self.name} was trained on {self.rules.game}, not {rules.game}")
        then, now = self.rules.to_dict(), rules.to_dict()
        changes = ", ".join(
            f"{key} {value}" if isinstance(value, int) else f"another {key}"
            for key, value in then.items()
            if value != now[key]
        )
        trained, played = load_game(self.rules), load_game(rules)
        if (trained.layout.slices, trained.action_count) != (
            played.layout.slices,
            played.action_count,
        ):
            raise FoxError(
                f"{self.name} was trained with {changes}, so it cannot read these observations"
            )
        warnings.warn(f"{self.name} was trained with {changes}", stacklevel=1)

    def _legal_logits(self, decisions: Decisions) -> Floats:
        logits = self._forward(self.policy_layers, decisions.observations)
        return np.where(decisions.masks, logits, -np.inf)

    def _forward(self, layers: Sequence[Layer], values: Floats) -> Floats:
        for number, (weight, bias) in enumerate(layers):
            values = (_ACTIVATIONS[self.activation](values) if number else values) @ weight.T
            values += bias
        return values


def _check_layers(role: str, layers: Sequence[Layer], inputs: int, outputs: int) -> None:
    for number, (weight, bias) in enumerate(layers):
        if bias.ndim != 1 or weight.shape != (len(bias), inputs):
            raise FoxError(f"{role} layer {number} has shape {weight.shape}, for {inputs} inputs")
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise FoxError(f"{role} layer {number} holds values that are not finite")
        inputs = len(bias)
    if not layers or inputs != outputs:
        raise FoxError(f"the {role} network should end in a layer of {outputs} outputs")
