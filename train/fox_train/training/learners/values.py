"""What the value learners of both games share: the network, and fitting it to targets."""

import itertools
from abc import abstractmethod

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fox_agents.trained import Layer, Tensors, check_outputs
from fox_agents.values.network import Inputs
from fox_envs.arrays import Floats, Ints, Records
from fox_train.training.conversion import layers_of
from fox_train.training.learners import torch_state
from fox_train.training.learners.draws import Draws
from fox_train.training.learners.learner import Learner, Setting
from fox_train.training.recipe import ValueRecipe


class _Values(nn.Module):
    """The network of `LearntValues`. It returns logits."""

    def __init__(self, inputs: int, hidden: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.first = nn.EmbeddingBag(inputs, hidden[0], mode="sum")
        nn.init.normal_(self.first.weight, std=0.05)
        linears = [nn.Linear(*sizes) for sizes in itertools.pairwise((*hidden, outputs))]
        self.rest = nn.Sequential(*(part for each in linears for part in (nn.ReLU(True), each)))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.rest(self.first(inputs))
        return logits


class ValueLearner(Learner[ValueRecipe]):
    def __init__(self, recipe: ValueRecipe, setting: Setting, inputs: Inputs) -> None:
        super().__init__(recipe, setting)
        self._inputs, self._rng = inputs, np.random.default_rng(setting.seed)
        self._device = torch_state.checked_device(recipe.device)
        with Draws(setting.seed):
            self._network = _Values(inputs.size, recipe.net_arch, inputs.outputs).to(self._device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), fused=True)

    @abstractmethod
    def _step(self, exploration: float) -> float:
        """Learn from every game's position, play on by one step, and return the mean error."""

    def learn(self, done: int) -> None:
        rate = self.recipe.learning_rate * self.recipe.share_left(done)
        self._optimiser.param_groups[0]["lr"] = rate
        errors = [
            self._step(self.recipe.exploration_after(done)) for _ in range(self.recipe.n_steps)
        ]
        self.logger.record("train/error", float(np.mean(errors)))

    def state(self) -> Tensors:
        return torch_state.state_of(self._network, self._optimiser)

    def restore(self, state: Tensors) -> None:
        torch_state.restore(self._network, self._optimiser, state)

    def _layers(self) -> list[Layer]:
        first = self._network.first.weight.detach().cpu().numpy().copy().T
        return [Layer(first, np.zeros(len(first), np.float32)), *layers_of(self._network.rest)]

    def _fit(self, positions: Records, targets: Floats) -> float:
        logits = self._network(self._tensor(self._inputs(positions)))
        check_outputs(logits.detach().cpu().numpy())
        wanted = self._tensor(targets.astype(np.float32))
        self._optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, wanted).backward()  # type: ignore[no-untyped-call]
        self._optimiser.step()
        return float((logits.detach().sigmoid() - wanted).abs().mean())

    def _tensor(self, array: Floats | Ints) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)
