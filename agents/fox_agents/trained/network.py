"""A trained network as a policy, in NumPy."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from fox_agents.trained.agent import (
    Layer,
    check_outputs,
    checked_layers,
    layer_tensors,
    take_layers,
)
from fox_agents.trained.blas import one_blas_thread
from fox_agents.trained.logit_agent import LogitAgent
from fox_agents.trained.tensors import Tensors
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Floats, Observations
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.settings.validation import checked_flag

Activation: TypeAlias = Literal["relu", "tanh"]

_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}


def remember(memory: Floats, observations: Observations) -> None:
    """A network's memory is the highest that each value of its observation has been this game."""
    np.maximum(memory, observations, out=memory)


def with_memory(observations: Observations, decisions: Decisions) -> Observations:
    """Each followed by its row's memory, which this brings up to date."""
    memory = np.zeros_like(observations) if decisions.memory is None else decisions.memory
    remember(memory, observations)
    return np.concatenate([observations, memory], axis=1)


class Network(LogitAgent):
    """A multilayer perceptron over observations, perhaps with a second one for their value.

    With `memory`, its input is the observation followed by what it remembers. With `q_values`, its
    outputs are the actions' expected returns, and no logits. `discount` is that of its values.
    """

    kind = "network"
    thread_safe = True

    def __init__(
        self,
        rules: RuleSetsLike,
        policy_layers: Sequence[tuple[Floats, Floats]],
        value_layers: Sequence[tuple[Floats, Floats]],
        activation: Activation,
        *,
        name: str = "network",
        deterministic: bool = True,
        masked: bool = True,
        memory: bool = False,
        q_values: bool | None = False,
        discount: float = 1.0,
    ) -> None:
        super().__init__(name, deterministic, masked, discount)
        game, self.memory = first_game(rules), checked_flag("memory", memory)
        inputs = game.layout.size * (1 + self.memory)
        if activation not in list(_ACTIVATIONS):
            raise FoxError(f"activation should be 'relu' or 'tanh', not {activation!r}")
        self.rules = game.rules
        self.policy_layers = checked_layers("policy", policy_layers, inputs, game.action_count)
        self.value_layers = checked_layers("value", value_layers, inputs, 1) if value_layers else ()
        self.activation = activation
        #: None if its file does not say.
        self.q_values = None if q_values is None else checked_flag("q_values", q_values)
        if self.q_values and self.value_layers:
            raise FoxError("a network of Q-values has no value layers")
        self.has_logits = bool(self.value_layers) or self.q_values is False

    def logits(self, inputs: Observations) -> Floats:
        """Of every action, legal or not."""
        return self._forward(self.policy_layers, inputs)

    def values(self, observations: Observations) -> Floats:
        """The return that the network expects after each input."""
        if not self.value_layers:
            raise FoxError(f"{self.name} has no value network")
        return self._forward(self.value_layers, observations)[:, 0]

    def initial_memory(self, rules: Rules) -> Floats | None:
        return np.zeros(first_game(self.rules).layout.size, np.float32) if self.memory else None

    def tensors(self) -> Tensors:
        policy = layer_tensors("policy", self.policy_layers)
        return policy | layer_tensors("value", self.value_layers)

    def options(self) -> dict[str, Any]:
        return {"activation": self.activation, "memory": self.memory, **super().options()}

    def critic_options(self) -> dict[str, Any]:
        return super().critic_options() | ({} if self.value_layers else {"q_values": self.q_values})

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        policy, value = take_layers(tensors, "policy"), take_layers(tensors, "value")
        flags = {key: options[key] for key in ("memory", "masked", "q_values")}
        return cls(rules, policy, value, options["activation"], **flags)

    def _logits_of_choices(self, decisions: Decisions) -> Floats:
        inputs = self._inputs(decisions)
        return np.where(self.choices(decisions.masks), self.logits(inputs), -np.inf)

    def _own_values(self, decisions: Decisions) -> Floats | None:
        if self.value_layers:
            return self.values(self._inputs(decisions))
        return self.logits(self._inputs(decisions)) if self.q_values else None

    def _inputs(self, decisions: Decisions) -> Observations:
        observations = decisions.observations_for(self.rules)
        return with_memory(observations, decisions) if self.memory else observations

    @one_blas_thread()
    @np.errstate(over="ignore", invalid="ignore")
    def _forward(self, layers: Sequence[Layer], values: Floats) -> Floats:
        for number, (weight, bias) in enumerate(layers):
            values = (_ACTIVATIONS[self.activation](values) if number else values) @ weight.T
            values += bias
        check_outputs(values)
        return values
