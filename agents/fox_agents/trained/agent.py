"""What all trained agents share: they are data alone, and belong to the rules they learnt."""

import hashlib
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.catalog import load_game
from fox_envs.identity import Identity
from fox_envs.settings.rules import observing

_LARGEST_OUTPUT = float(np.sqrt(np.finfo(np.float32).max))


class NotFiniteError(FoxError):
    """Weights, or what they compute, have overflowed."""


def check_outputs(outputs: Floats) -> None:
    """Finite weights can still give outputs whose squares, and so any loss, overflow."""
    if not np.abs(outputs).max(initial=0) < _LARGEST_OUTPUT:
        raise NotFiniteError("the network's outputs overflow; its training has diverged")


def softmax(logits: Floats) -> Floats:
    logits = logits.astype(np.float64)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def evenly(choices: Bools) -> Floats:
    shares: Floats = choices / choices.sum(axis=1, keepdims=True)
    return shares


class TrainedAgent(Policy, ABC):
    """It takes its best action, or draws from its `preferences` if `deterministic` is false.

    No kind changes as it plays, so each says that it is `thread_safe`, which is never inherited.
    """

    #: What a weights file calls this class.
    kind: ClassVar[str]
    #: Of the file that a run folder keeps it in.
    suffix: ClassVar[str] = ".safetensors"
    rules: Rules
    deterministic: bool = True
    #: As against values, which rank the actions but are no chances of taking them.
    has_logits: bool = False
    #: What turns its values into returns in the game's rewards. None if it learnt from others.
    value_scale: float | None = 1.0

    @abstractmethod
    def best_actions(self, decisions: Decisions) -> Ints: ...

    @abstractmethod
    def preferences(self, decisions: Decisions) -> Floats:
        """The probabilities that it learnt. One that learnt values likes its best actions alike."""

    def act(self, decisions: Decisions) -> Ints:
        return self.best_actions(decisions) if self.deterministic else Policy.act(self, decisions)

    def probabilities(self, decisions: Decisions) -> Floats:
        if self.deterministic:
            return self.certainly(self.best_actions(decisions), decisions)
        return self.preferences(decisions)

    def expected_returns(self, decisions: Decisions) -> Floats | None:
        if self.value_scale is None or (values := self._own_values(decisions)) is None:
            return None
        return values * self.value_scale

    def _own_values(self, decisions: Decisions) -> Floats | None:
        """On the scale that it learnt."""
        return None

    @abstractmethod
    def tensors(self) -> Tensors: ...

    def options(self) -> dict[str, Any]:
        """What else a weights file must say, as keys of its header.

        Evaluation folders store an `identity`, so a new key is left out while it has its default.
        """
        return {} if self.deterministic else {"deterministic": False}

    def critic_options(self) -> dict[str, Any]:
        """The header's keys on its values. They change no move, so they are in no `identity`."""
        return {"discount": self.discount, "value_scale": self.value_scale}

    @classmethod
    @abstractmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        """Takes what it uses out of `tensors`, and raises `FoxError` if they do not fit."""

    @property
    def identity(self) -> str:
        weights = b"".join(tensor.tobytes() for tensor in self.tensors().values())
        return f"{self.kind, self.options()} {hashlib.sha256(weights).hexdigest()}"

    def identify(self) -> Identity:
        tensors = (tensor.tobytes() for _, tensor in sorted(self.tensors().items()))
        weights = "".join(hashlib.sha256(each).hexdigest() for each in tensors)
        return super().identify()._replace(weights=weights)

    def reads_alike(self, rules: Rules) -> bool:
        """Whether positions under other rules of its game make sense to it."""
        trained = load_game(self.rules)
        played = load_game(observing(rules, self.rules.observe_rules))
        same_actions = trained.action_count == played.action_count
        return same_actions and trained.layout.slices == played.layout.slices

    def check(self, rules: Rules) -> None:
        # One that is shown the rules is meant to play under others.
        if (changes := self._checked_changes(rules)) and not self.rules.observe_rules:
            warnings.warn(f"{self.name} was trained with {changes}", stacklevel=1)

    def check_all(self, rule_sets: Iterable[Rules]) -> None:
        for rules in rule_sets:
            self._checked_changes(rules)

    def _checked_changes(self, rules: Rules) -> str:
        """Where its own rules differ from these, if it can play them."""
        if rules.game != self.rules.game:
            raise FoxError(f"{self.name} was trained on {self.rules.game}, not {rules.game}")
        if (rules := observing(rules, self.rules.observe_rules)) == self.rules:
            return ""
        then, now = self.rules.to_dict(), rules.to_dict()
        changes = ", ".join(
            f"{key} {value}" if isinstance(value, int) else f"another {key}"
            for key, value in then.items()
            if value != now[key]
        )
        if not self.reads_alike(rules):
            raise FoxError(
                f"{self.name} was trained with {changes}, so it cannot read these observations"
            )
        return changes or "its keys in another order"


class Layer(NamedTuple):
    weight: Floats  # (outputs, inputs), as in torch
    bias: Floats


def checked_layers(role: str, given: Iterable[Any], inputs: int, outputs: int) -> tuple[Layer, ...]:
    """Copies of pairs of any arrays, in the precision that a weights file keeps."""
    try:
        layers = tuple(Layer(*(np.array(part, np.float32) for part in pair)) for pair in given)
    except (TypeError, ValueError):
        raise FoxError(f"the {role} layers should be (weight, bias) pairs of arrays") from None
    for number, (weight, bias) in enumerate(layers):
        if bias.ndim != 1 or weight.shape != (len(bias), inputs):
            raise FoxError(f"{role} layer {number} has shape {weight.shape}, for {inputs} inputs")
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise NotFiniteError(f"{role} layer {number} holds values that are not finite")
        inputs = len(bias)
    if not layers or inputs != outputs:
        raise FoxError(f"the {role} network should end in a layer of {outputs} outputs")
    return layers


def layer_tensors(role: str, layers: Sequence[Layer]) -> Tensors:
    return {
        f"{role}.{number}.{part}": np.ascontiguousarray(values, np.float32)
        for number, layer in enumerate(layers)
        for part, values in layer._asdict().items()
    }


def take_layers(tensors: Tensors, role: str) -> list[Layer]:
    layers: list[Layer] = []
    while (names := [f"{role}.{len(layers)}.{part}" for part in Layer._fields])[0] in tensors:
        layers.append(Layer(*(take_tensor(tensors, name, np.float32) for name in names)))
    return layers
