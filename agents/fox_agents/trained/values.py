"""Agents that rate positions with a sparse network, and what their learners need of a game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from fox_agents.trained.agent import (
    NotFiniteError,
    TrainedAgent,
    checked_layers,
    evenly,
    layer_tensors,
    take_layers,
)
from fox_agents.trained.sparse_network import Reordering, SparseNetwork
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_agents.value_policy import TIE, ValuePolicy
from fox_envs import Decisions, FoxError, Rules, load_rules
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import RulesLike
from fox_envs.settings.validation import checked_flag, checked_number


class Inputs(Protocol):
    size: int
    outputs: int
    #: How many are on at once.
    width: int
    #: The inputs are so many equal runs, which say the same things of different pieces.
    groups: int

    def __call__(self, records: Records) -> Ints:
        """The inputs that are on, by record. No game may be over."""

    def traits(self) -> Ints:
        """For each input of a group, some numbers: its own, then any that it shares with others."""


class Lesson(NamedTuple):
    """One step of each practice game."""

    #: Of the position before the step.
    inputs: Ints
    #: By [game, output]: the mean over all that chance might have brought.
    targets: Floats
    #: By [game, output]: the output for the same seat in the game's next position. It is NONE if
    #: the game ended, or took another move than the target counted on.
    onward: Ints


class Practice(Protocol):
    """Games in progress, which give a network its targets."""

    def step(self, network: SparseNetwork, exploration: float) -> Lesson:
        """Rate every game's position by looking one step ahead, and play that step."""


class LearntValues(TrainedAgent, ValuePolicy, ABC):
    #: The most that `depth` may be.
    deepest: ClassVar[int] = 0
    #: The keys of the rules that its inputs depend on.
    fixed_keys: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        rules: RulesLike,
        layers: Sequence[tuple[Floats, Floats]],
        *,
        codes: Floats | None = None,
        depth: int = 0,
        symmetric: bool = False,
    ) -> None:
        super().__init__(load_rules(rules))
        inputs = self.inputs_for(self.rules)
        self.codes = None if codes is None else _checked_codes(codes, inputs.size // inputs.groups)
        size = inputs.size if self.codes is None else inputs.groups * self.codes.shape[1]
        self.layers = checked_layers("value", layers, size, inputs.outputs)
        if self.codes is not None and not len(self.layers[0].bias):
            raise FoxError("value layer 0 has no units")
        self.depth = checked_number("depth", depth, 0, self.deepest)
        #: Whether its inputs pass through the rules' `symmetry`.
        self.symmetric = checked_flag("symmetric", symmetric)
        reordering = self.symmetry(self.rules) if symmetric else None
        if symmetric and reordering is None:
            raise FoxError("a symmetric network needs rules that give a player like pieces")
        self._network = SparseNetwork(self.layers, self.codes, reordering)

    @staticmethod
    @abstractmethod
    def inputs_for(rules: Rules) -> Inputs: ...

    @classmethod
    def symmetry(cls, rules: Rules) -> Reordering | None:
        """What puts a player's like pieces in one order, if the baseline treats them alike."""
        return None

    @abstractmethod
    def _values(self, decisions: Decisions) -> Floats: ...

    def reads_alike(self, rules: Rules) -> bool:
        then, now = self.rules.to_dict(), rules.to_dict()
        return all(then[key] == now.get(key) for key in self.fixed_keys)

    def action_values(self, decisions: Decisions) -> Floats:
        if decisions.rules != self.rules and not self.reads_alike(decisions.rules):
            self.check(decisions.rules)
        return self._values(decisions)

    def expected_returns(self, decisions: Decisions) -> Floats:
        return ValuePolicy.expected_returns(self, decisions)

    def best_actions(self, decisions: Decisions) -> Ints:
        return ValuePolicy.act(self, decisions)

    def preferences(self, decisions: Decisions) -> Floats:
        values = self.action_values(decisions)
        chosen = np.arange(len(values)), self.choose(decisions, values)
        # Beside a sure win, moves that only put it off are not as good.
        as_good = (values >= values[chosen][:, None] - TIE) & (values[chosen] < 1 - TIE)[:, None]
        as_good[chosen] = True
        return evenly(as_good)

    def tensors(self) -> Tensors:
        codes = {} if self.codes is None else {"codes": self.codes}
        return layer_tensors("value", self.layers) | codes

    def options(self) -> dict[str, Any]:
        own = {"depth": self.depth, "symmetric": self.symmetric}
        return {key: value for key, value in own.items() if value} | super().options()

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        codes = take_tensor(tensors, "codes", np.float32) if "codes" in tensors else None
        own = {key: options[key] for key in ("depth", "symmetric") if key in options}
        return cls(rules, take_layers(tensors, "value"), codes=codes, **own)


def _checked_codes(given: Floats, count: int) -> Floats:
    try:
        codes = np.array(given, np.float32)
    except (TypeError, ValueError):
        raise FoxError("the codes should be an array of numbers") from None
    if codes.ndim != 2 or len(codes) != count or not codes.size:
        raise FoxError(f"the codes have shape {codes.shape}, for {count} inputs")
    if not np.isfinite(codes).all():
        raise NotFiniteError("the codes hold values that are not finite")
    return codes
