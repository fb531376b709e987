"""MaskablePPO's policy and buffer for one network that scores and values each legal move."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from fox_agents.trained.agent import Layer, check_outputs
from fox_agents.trained.move_features import MoveFeatures, Moves
from fox_agents.trained.move_scorer import OUTPUTS
from fox_envs.arrays import Bools, Floats, Ints, Masks
from fox_train.sb3.conversion import layers_of, load_layers
from fox_train.sb3.lean_buffer import LeanBuffer
from fox_train.sb3.legal_scores import as_array
from fox_train.sb3.legal_softmax import Softmax
from fox_train.sb3.passes import Passes

_FIRST_WEIGHTS = 0.1


class ScoringPolicy(MaskableActorCriticPolicy):
    """Its critic values moves. A position is worth their mean, weighted by the policy."""

    def __init__(self, *spaces: Any, features: MoveFeatures, **rest: Any) -> None:
        self._features = features
        super().__init__(*spaces, **rest)

    def _build(self, lr_schedule: Callable[[float], float]) -> None:
        widths = [*self.net_arch, OUTPUTS]
        self.table = nn.Parameter(torch.empty(self._features.size, widths[0]))
        self.bias = nn.Parameter(torch.zeros(widths[0]))
        self.linears: Any = nn.ModuleList(itertools.starmap(nn.Linear, itertools.pairwise(widths)))
        nn.init.normal_(self.table, std=_FIRST_WEIGHTS)
        for linear in self.linears:
            self.init_weights(linear, gain=0.01 if linear is self.linears[-1] else 2**0.5)
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def layers(self) -> list[Layer]:
        return [Layer(as_array(self.table).T, as_array(self.bias)), *layers_of(self.linears)]

    def load_layers(self, layers: Sequence[Layer], name: str) -> None:
        load_layers(self.linears, layers[1:], name)
        first = {"table": torch.tensor(layers[0].weight.T), "bias": torch.tensor(layers[0].bias)}
        self.load_state_dict(first, strict=False)

    def passes(self) -> Passes:
        return _ScoringPasses(self)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        moves, outputs = self._outputs(obs, action_masks)
        apply: Any = _Assessment.apply
        values, log_chances, entropy = apply(outputs, moves, actions)
        return values, log_chances, entropy

    def _weigh(self, obs: Tensor, masks: Any) -> tuple[Softmax, Floats, Floats]:
        moves, outputs = self._outputs(obs, masks)
        logits, worth = as_array(outputs)
        softmax = Softmax(moves, logits + moves.prior)
        worth = np.tanh(worth)
        means = np.add.reduceat(softmax.chances * worth, moves.starts[:-1].astype(np.int64))
        return softmax, worth, means

    def _outputs(self, obs: Tensor, masks: Any) -> tuple[Moves, Tensor]:
        """The logits of all the legal moves, and under them their values."""
        moves, apply = Moves(self._features, as_array(obs), as_array(masks)), _FirstLayer.apply
        hidden = apply(self.table, self.bias, moves)  # type: ignore[no-untyped-call]
        *middle, last = self.linears
        for linear in middle:
            hidden = linear(hidden).relu_()
        outputs = torch.addmm(last.bias[:, None], last.weight, hidden.T)
        check_outputs(as_array(outputs))
        return moves, outputs


class _ScoringPasses(Passes):
    rows_at_once = 1 << 22
    values_truncated_games = False

    def act(self, observations: Any, masks: Masks, luck: Floats) -> tuple[Ints, Floats, Floats]:
        """In place of one value, a row has two for `ScoringBuffer`: its own, and its action's."""
        softmax, worth, means = self.policy._weigh(observations, masks)
        places = softmax.draw(luck)
        actions, values = softmax.legal.actions[places], np.stack([means, worth[places]])
        return actions.astype(np.int64), values, softmax.log_chances[places]

    def values(self, observations: Any, masks: Masks | None) -> Any:
        return self.policy._weigh(observations, masks)[2]

    def forward(self, buffer: LeanBuffer, rows: Ints) -> Any:
        names = "observations", "actions", "action_masks"
        self._ends = self.policy.evaluate_actions(*(buffer.take(name, rows) for name in names))
        return tuple(map(as_array, self._ends))

    def backward(self, *slopes: Floats) -> None:  # type: ignore[override]
        device = self.policy.device
        torch.autograd.backward(self._ends, [torch.as_tensor(by, device=device) for by in slopes])


class _FirstLayer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, bias: Tensor, moves: Moves) -> Tensor:
        ctx.moves, ctx.size = moves, len(table)
        ctx.hidden = moves.first_layer(as_array(table), as_array(bias))
        return torch.from_numpy(ctx.hidden).to(table.device)

    @staticmethod
    def backward(ctx: Any, by_hidden: Tensor) -> tuple[Tensor | None, ...]:
        found = ctx.moves.pass_back(ctx.hidden, as_array(by_hidden), ctx.size)
        return *(torch.from_numpy(each).to(by_hidden.device) for each in found), None


class _Assessment(torch.autograd.Function):
    """The taken moves' values and log-probabilities, and each row's entropy."""

    @staticmethod
    def forward(ctx: Any, outputs: Tensor, moves: Moves, actions: Tensor) -> tuple[Tensor, ...]:
        logits, worth = as_array(outputs)
        ctx.softmax = Softmax(moves, logits + moves.prior)
        ctx.taken = moves.places_of(as_array(actions))
        found = np.tanh(worth[ctx.taken]), ctx.softmax.log_chances[ctx.taken], ctx.softmax.entropy
        return tuple(torch.tensor(each, device=outputs.device) for each in found)

    @staticmethod
    def backward(ctx: Any, by_value: Tensor, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        by_outputs = np.zeros((OUTPUTS, ctx.softmax.legal.count), np.float32)
        by_outputs[0] = ctx.softmax.pass_back(ctx.taken, *map(as_array, slopes))
        # Without the slope of tanh, the squared error learns as a cross-entropy would: it goes on
        # telling moves apart where nearly every game is won.
        by_outputs[1, ctx.taken] = as_array(by_value)
        return torch.from_numpy(by_outputs).to(by_value.device), None, None


class ScoringBuffer(LeanBuffer):
    """Leaves the luck of the dice out of the advantages, as far as `luck_share` says.

    `values` are those of the moves that were taken, and `returns` their Expected SARSA(λ) targets.
    """

    def __init__(self, *arguments: Any, luck_share: float, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._luck_share, self._means = luck_share, np.zeros_like(self.values)

    def add(self, *step: Any, action_masks: Any = None) -> None:  # type: ignore[override]
        *before, (means, taken), log_chances = step
        self._means[self.pos] = as_array(means)
        super().add(*before, taken, log_chances, action_masks=action_masks)

    def compute_returns_and_advantage(self, last_values: Tensor, dones: Bools) -> None:
        later, goes_on = as_array(last_values), ~dones
        for step in reversed(range(self.buffer_size)):
            self.returns[step] = self.rewards[step] + self.gamma * goes_on * later
            surprise = self.returns[step] - self.values[step]
            self.advantages[step] = self.values[step] - self._means[step]
            self.advantages[step] += self._luck_share * surprise
            later = self._means[step] + self.gae_lambda * surprise
            goes_on = self.episode_starts[step] == 0
