"""MaskablePPO's policy and buffer for one network that scores and values each legal move."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor

from fox_agents.trained.move_features import Moves
from fox_envs.arrays import Bools, Floats, Ints, Masks
from fox_train.learners.strong_ppo.scoring_network import ScoringNetwork
from fox_train.sb3.lean_buffer import LeanBuffer
from fox_train.sb3.legal_softmax import Softmax
from fox_train.sb3.optimisers import Optimiser
from fox_train.sb3.passes import Passes

# So many of the first layer's values stay in the processor's cache.
_VALUES_AT_ONCE = 1 << 17
# The entropy of a choice among more moves counts for less. At the weight that keeps a few moves
# tried, that choice would be made so carelessly that the critic would shun what leads to it.
_FEW_MOVES = 4


class ScoringPolicy(MaskableActorCriticPolicy):
    """Its critic values moves. A position is worth their mean, weighted by the policy."""

    def __init__(self, *spaces: Any, network: ScoringNetwork, **rest: Any) -> None:
        self.network = network
        super().__init__(*spaces, **rest)

    def _build(self, lr_schedule: Callable[[float], float]) -> None:
        self.optimizer: Any = _Optimiser(self.network, lr_schedule(1))
        self._passes = _ScoringPasses(self)

    def passes(self) -> "_ScoringPasses":
        return self._passes


class _Optimiser(Optimiser):
    def __init__(self, network: ScoringNetwork, rate: float) -> None:
        #: Where SB3 sets the learning rate.
        self.param_groups, self._network = [{"lr": rate}], network

    def zero_grad(self) -> None:
        self._network.zero_grad()

    def step(self, max_grad_norm: float) -> None:
        self._network.step(self.param_groups[0]["lr"], max_grad_norm)


class _ScoringPasses(Passes):
    # A truncated game has no legal moves to value, so its reward of 0 is final.
    values_truncated_games = False

    def __init__(self, policy: ScoringPolicy) -> None:
        super().__init__(policy)
        self._network, self.optimiser = policy.network, policy.optimizer
        # Those of a rollout are kept, so that the update need not work their features out again.
        self._steps: list[Moves] = []

    def act(self, observations: Any, masks: Masks, luck: Floats) -> tuple[Ints, Floats, Floats]:
        """In place of one value, a row has two for `ScoringBuffer`: its own, and its action's."""
        moves, softmax, worth, means = self._weigh(observations, masks)
        self._steps.append(moves)
        places = softmax.draw(luck)
        actions, values = moves.actions[places], np.stack([means, worth[places]])
        return actions.astype(np.int64), values, softmax.log_chances[places]

    def values(self, observations: Any, masks: Masks | None) -> Floats:
        """This ends a rollout."""
        self.rollout, self._steps = self._steps, []
        return self._weigh(observations, masks)[-1]

    def forward(self, buffer: LeanBuffer, rows: Ints) -> tuple[Floats, Floats, Floats]:
        (first, start), last = divmod(rows[0], buffer.n_envs), rows[-1] // buffer.n_envs
        moves = Moves.joined(self.rollout[first : last + 1]).part(start, len(rows))
        logits, worth = self._network.forward(moves)
        softmax = self._softmax = Softmax(moves, logits)
        taken = self._taken = moves.places_of(buffer.take("actions", rows))
        self._shares = np.minimum(_FEW_MOVES / np.diff(moves.starts).astype(np.float32), 1)
        return np.tanh(worth[taken]), softmax.log_chances[taken], self._shares * softmax.entropy

    def backward(self, by_value: Floats, by_log_prob: Floats, by_entropy: Floats) -> None:
        # Without the slope of tanh, the squared error learns as a cross-entropy would: it goes on
        # telling moves apart where nearly every game is won.
        by_logit = self._softmax.pass_back(self._taken, by_log_prob, self._shares * by_entropy)
        self._network.backward(by_logit, self._taken, by_value)

    def _weigh(self, observations: Any, masks: Any) -> tuple[Moves, Softmax, Floats, Floats]:
        first = self._network.first
        moves = Moves(first.features, observations, masks)
        if first.features.has_alike_moves:
            moves.merge_alike(first.features)
        values_a_row = first.table.shape[1] * moves.count // moves.rows
        size = self.rows_at_once = 1 << (_VALUES_AT_ONCE // values_a_row).bit_length()
        parts = (moves.part(start, size) for start in range(0, moves.rows, size))
        logits, worth = np.hstack([*map(self._network.forward, parts)])
        softmax, worth = Softmax(moves, logits), np.tanh(worth)
        means = np.add.reduceat(softmax.chances * worth, moves.starts[:-1].astype(np.int64))
        return moves, softmax, worth, means


class ScoringBuffer(LeanBuffer):
    """Leaves the luck of the dice out of the advantages, as far as `luck_share` says.

    `values` are those of the moves that were taken, and `returns` their Expected SARSA(λ) targets.
    It holds no observations, since the policy keeps their features.
    """

    def __init__(self, *arguments: Any, luck_share: float, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._luck_share, self._means = luck_share, np.zeros_like(self.values)

    def add(self, *step: Any, action_masks: Any = None) -> None:  # type: ignore[override]
        at, (_, actions, rewards, starts, values, log_probs) = self.pos, step
        self.actions[at, :, 0], self.rewards[at], self.episode_starts[at] = actions, rewards, starts
        self._means[at], self.values[at] = values.numpy()
        self.log_probs[at] = log_probs.numpy()
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def minibatches(self, size: int | None) -> list[Ints]:
        """Runs of rows, in a random order. Those of one step are all from different games."""
        runs = np.arange(self.values.size).reshape(-1, size or self.values.size)
        return list(self.generator.permutation(runs))

    def compute_returns_and_advantage(self, last_values: Tensor, dones: Bools) -> None:
        later, goes_on = last_values.numpy(), ~dones
        for step in reversed(range(self.buffer_size)):
            self.returns[step] = self.rewards[step] + self.gamma * goes_on * later
            surprise = self.returns[step] - self.values[step]
            self.advantages[step] = self.values[step] - self._means[step]
            self.advantages[step] += self._luck_share * surprise
            later = self._means[step] + self.gae_lambda * surprise
            goes_on = self.episode_starts[step] == 0
