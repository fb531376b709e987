"""One network that scores each legal move from its features, as a policy."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fox_agents.kits import kit_for
from fox_agents.trained.agent import (
    TrainedAgent,
    check_outputs,
    checked_layers,
    layer_tensors,
    take_layers,
)
from fox_agents.trained.blas import one_blas_thread
from fox_agents.trained.move_features import MoveFeatures, Moves
from fox_agents.trained.tensors import Tensors
from fox_envs import Decisions, FoxError, Rules, load_rules
from fox_envs.arrays import Floats, Ints
from fox_envs.catalog import RulesLike

#: A move's logit, and the return that the critic expects after it.
OUTPUTS = 2
# A row can have hundreds of moves, and their hidden values should stay in the processor's cache.
_ROWS_AT_ONCE = 256


def move_features(rules: Rules) -> MoveFeatures:
    if (kind := kit_for(rules).move_features) is None:
        raise FoxError(f"{rules.game} describes no features of its moves; use maskable-ppo")
    return kind(rules)


class MoveScorer(TrainedAgent):
    """Takes the legal move with the highest logit."""

    kind = name = "move-scorer"

    def __init__(self, rules: RulesLike, layers: Sequence[tuple[Floats, Floats]]) -> None:
        self.rules = load_rules(rules)
        self._features = move_features(self.rules)
        self.layers = checked_layers("scorer", layers, self._features.size, OUTPUTS)
        if len(self.layers) < 2:
            raise FoxError("the scorer network should have a hidden layer")
        self._table = np.ascontiguousarray(self.layers[0].weight.T)

    def act(self, decisions: Decisions) -> Ints:
        features = self._features
        if decisions.rules != self.rules:
            if not self.reads_alike(decisions.rules):
                self.check(decisions.rules)
            features = move_features(decisions.rules)
        observations, masks = decisions.observations, decisions.masks
        actions = np.empty(len(decisions), np.int64)
        with one_blas_thread():
            for start in range(0, len(actions), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                moves = Moves(features, observations[rows], masks[rows])
                actions[rows], _ = moves.best(self.logits(moves))
        return actions

    @np.errstate(over="ignore", invalid="ignore")
    def logits(self, moves: Moves) -> Floats:
        values = moves.first_layer(self._table, self.layers[0].bias)
        for weight, bias in self.layers[1:-1]:
            values = values @ weight.T
            values += bias
            np.maximum(values, 0, out=values)
        logits: Floats = values @ self.layers[-1].weight[0] + self.layers[-1].bias[0]
        logits += moves.prior
        check_outputs(logits)
        return logits

    def reads_alike(self, rules: Rules) -> bool:
        if not super().reads_alike(rules):
            return False
        ours, theirs = self._features, move_features(rules)
        return (ours.size, ours.numbering) == (theirs.size, theirs.numbering)

    def tensors(self) -> Tensors:
        return layer_tensors("scorer", self.layers)

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        return cls(rules, take_layers(tensors, "scorer"))
