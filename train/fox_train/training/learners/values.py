"""The value learner: a network, fitted to the targets of a game's `Practice`."""

import itertools

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fox_agents.trained.agent import Layer, check_outputs
from fox_agents.trained.sparse_network import SparseNetwork
from fox_agents.trained.tensors import Tensors
from fox_agents.trained.values import LearntValues
from fox_envs import Policy
from fox_envs.arrays import Floats, Ints
from fox_train.runs.recipe import ValueRecipe
from fox_train.training.conversion import layers_of, load_layers
from fox_train.training.learners import torch_state
from fox_train.training.learners.draws import Draws
from fox_train.training.learners.practising import Practising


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


class ValueLearner(Practising[ValueRecipe]):
    def setup(self) -> None:
        self._begin_practice(np.random.default_rng(self.seed))
        recipe, inputs = self.recipe, self._inputs
        self._device = torch_state.checked_device(recipe.device)
        with Draws(self.seed):
            self._network = _Values(inputs.size, recipe.net_arch, inputs.outputs).to(self._device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), fused=True)

    def agent(self) -> LearntValues:
        return self._kind(self.rules, self.layers())

    def learn(self, done: int) -> dict[str, float]:
        rate = self.recipe.learning_rate * self.recipe.share_left(done)
        self._optimiser.param_groups[0]["lr"] = rate
        return self._practise(done)

    def state(self) -> Tensors:
        return torch_state.state_of(self._network, self._optimiser)

    def restore(self, state: Tensors) -> None:
        torch_state.restore(self._network, self._optimiser, state)

    def warm_start(self, agent: Policy) -> None:
        first, *rest = self._own_agent(agent).layers
        self._network.first.load_state_dict({"weight": torch.tensor(first.weight.T)})
        load_layers(self._network.rest, rest, agent.name)

    def layers(self) -> list[Layer]:
        first = self._network.first.weight.detach().cpu().numpy().copy().T
        return [Layer(first, np.zeros(len(first), np.float32)), *layers_of(self._network.rest)]

    def network(self) -> SparseNetwork:
        return SparseNetwork(self.layers())

    def rate(self, inputs: Ints) -> Floats:
        with torch.no_grad():
            return np.asarray(self._network(self._tensor(inputs)).sigmoid().cpu())

    def fit(self, inputs: Ints, targets: Floats) -> float:
        logits = self._network(self._tensor(inputs))
        check_outputs(logits.detach().cpu().numpy())
        wanted = self._tensor(targets.astype(np.float32))
        self._optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, wanted).backward()  # type: ignore[no-untyped-call]
        self._optimiser.step()
        return float((logits.detach().sigmoid() - wanted).abs().mean())

    def _could_have_made(self, agent: LearntValues) -> bool:
        return agent.codes is None and not agent.layers[0].bias.any()

    def _tensor(self, array: Floats | Ints) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)
