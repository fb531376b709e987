"""One network that scores each legal move from its features, as a policy."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from fox_agents.game_agents import game_agents
from fox_agents.trained.agent import (
    TrainedAgent,
    check_outputs,
    checked_layers,
    layer_tensors,
    softmax,
    take_layers,
)
from fox_agents.trained.blas import one_blas_thread
from fox_agents.trained.move_features import MoveFeatures, Moves
from fox_agents.trained.network import with_memory
from fox_agents.trained.tensors import Tensors
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.rule_lists import first_game, load_rule_sets
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.settings.rules import observing

#: A move's logit, and what a tanh turns into the return that the critic expects after it.
OUTPUTS = 2
# A row can have hundreds of moves, and their hidden values should stay in the processor's cache.
_ROWS_AT_ONCE = 256


def move_features(rules: RuleSetsLike) -> MoveFeatures:
    """Those of a list serve all its rule sets, by reading the rules from the observations."""
    first = (rule_sets := load_rule_sets(rules)).first
    if (kind := game_agents(first).move_features) is None:
        raise FoxError(f"{first.game} describes no features of its moves; use maskable-ppo")
    if rule_sets.is_list and not first.observe_rules:
        raise FoxError("to score moves under many rule sets, set observe_rules to true")
    return kind(first)


def _has_inputs(layers: Any, count: int) -> bool:
    try:
        return bool(np.shape(layers[0][0])[1:] == (count,))
    except (TypeError, ValueError, LookupError):
        return False


class MoveScorer(TrainedAgent):
    """Gives each legal move a logit."""

    kind = name = "move-scorer"
    thread_safe = True
    has_logits = True

    def __init__(self, rules: RuleSetsLike, layers: Sequence[tuple[Floats, Floats]]) -> None:
        self.rules = first_game(rules).rules
        self._features = move_features(self.rules)
        size, earlier = self._features.size, self._features.earlier_size
        try:
            self.layers = checked_layers("scorer", layers, size, OUTPUTS)
        except FoxError:
            if not (earlier and _has_inputs(layers, earlier)):
                raise
            self.layers = checked_layers("scorer", layers, earlier, OUTPUTS)
        if len(self.layers) < 2:
            raise FoxError("the scorer network should have a hidden layer")
        self._table = np.zeros((size, len(self.layers[0].bias)), np.float32)
        self._table[: self.layers[0].weight.shape[1]] = self.layers[0].weight.T

    @one_blas_thread()
    def best_actions(self, decisions: Decisions) -> Ints:
        actions = np.empty(len(decisions), np.int64)
        for rows, moves in self._moves(decisions):
            actions[rows], _ = moves.best(self.logits(moves))
        return actions

    @one_blas_thread()
    def preferences(self, decisions: Decisions) -> Floats:
        logits = np.full(decisions.masks.shape, -np.inf)
        for rows, moves in self._moves(decisions):
            logits[rows][decisions.masks[rows] != 0] = self.logits(moves)
        return softmax(logits)

    @one_blas_thread()
    def _own_values(self, decisions: Decisions) -> Floats:
        returns = np.full(decisions.masks.shape, np.nan)
        for rows, moves in self._moves(decisions):
            worth = self._hidden(moves) @ self.layers[-1].weight[1] + self.layers[-1].bias[1]
            returns[rows][decisions.masks[rows] != 0] = np.tanh(worth)
        return returns

    def _moves(self, decisions: Decisions) -> Iterator[tuple[slice, Moves]]:
        features = self._features
        if decisions.rules != self.rules:
            if not self.reads_alike(decisions.rules):
                self.check(decisions.rules)
            if not self.rules.observe_rules:
                features = move_features(observing(decisions.rules, False))
        observations, masks = decisions.observations_for(self.rules), decisions.masks
        if features.needs_memory:
            observations = with_memory(observations, decisions)
        for start in range(0, len(decisions), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            yield rows, Moves(features, observations[rows], masks[rows])

    @np.errstate(over="ignore", invalid="ignore")
    def _hidden(self, moves: Moves) -> Floats:
        values = moves.first_layer(self._table, self.layers[0].bias)
        for weight, bias in self.layers[1:-1]:
            values = values @ weight.T
            values += bias
            np.maximum(values, 0, out=values)
        return values

    @np.errstate(over="ignore", invalid="ignore")
    def logits(self, moves: Moves) -> Floats:
        values = self._hidden(moves)
        logits: Floats = values @ self.layers[-1].weight[0] + self.layers[-1].bias[0]
        logits += moves.prior
        check_outputs(logits)
        return logits

    def initial_memory(self, rules: Rules) -> Floats | None:
        size = first_game(self.rules).layout.size
        return np.zeros(size, np.float32) if self._features.needs_memory else None

    def reads_alike(self, rules: Rules) -> bool:
        if not (fits := super().reads_alike(rules)) or self.rules.observe_rules:
            return fits
        ours, theirs = self._features, move_features(observing(rules, False))
        return (ours.size, ours.numbering) == (theirs.size, theirs.numbering)

    def tensors(self) -> Tensors:
        return layer_tensors("scorer", self.layers)

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        return cls(rules, take_layers(tensors, "scorer"))
