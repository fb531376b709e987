"""The value learner: a network, fitted to the targets of a game's `Practice`."""

import numpy as np

from fox_agents.game_agents import game_agents
from fox_agents.trained.blas import one_blas_thread
from fox_agents.trained.sparse_network import SparseNetwork
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_agents.trained.values import LearntValues
from fox_envs import FoxError, Policy
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.plan import Script
from fox_envs.scripted import script_of
from fox_train.learners.learner import Learner
from fox_train.learners.quick import QuickAlgorithm, QuickRecipe
from fox_train.learners.quick.coded_network import CodedNetwork
from fox_train.learners.quick.returns import lambda_returns
from fox_train.learners.soap import Soap

_WARM_UP_STEPS = 50


class QuickLearner(QuickAlgorithm, Learner[QuickRecipe]):
    def setup(self) -> None:
        recipe, self._rng = self.recipe, np.random.default_rng(self.seed)
        rules, opponent, agents = self.rules, self._task.opponent, game_agents(self.rules)
        if opponent is not None and opponent.initial_memory(rules) is not None:
            raise FoxError(f"quick cannot foresee {opponent.name}, which has a memory")
        assert agents.values is not None
        assert agents.practice is not None
        self._kind, inputs = agents.values, agents.values.inputs_for(rules)
        self._practice = agents.practice(self._task, recipe.envs, self._rng)
        self._network = CodedNetwork(inputs, recipe.code_size, recipe.net_arch, self._rng)
        self._optimisers = [
            Soap(self._network.table, is_table=True),
            *map(Soap, self._network.matrices),
        ]
        self._updates = np.zeros(1, np.int64)
        # Any opponent but a script may tell like pieces apart, and then so must the network.
        is_script = script_of(opponent) != Script.PYTHON
        self._symmetric = is_script and self._kind.symmetry(rules) is not None

    @one_blas_thread()
    def learn(self, done: int) -> dict[str, float]:
        recipe, network = self.recipe, self._network
        reordering = self._kind.symmetry(self.rules) if self._symmetric else None
        # Working the codes into one table takes as long as an update, so a rollout shares it.
        teacher = SparseNetwork(network.layers(), network.codes(), reordering)
        exploration = recipe.exploration_after(done)
        lessons = [self._practice.step(teacher, exploration) for _ in range(recipe.n_steps)]
        inputs, targets = lambda_returns(lessons, teacher, recipe.td_lambda or 0.0)
        inputs, share = teacher.reordered(inputs), recipe.share_left(done)
        errors = [
            self._fit(inputs.take(rows, axis=0), targets.take(rows, axis=0), share)
            for _ in range(recipe.n_epochs or 1)
            for rows in self._rng.permutation(recipe.rollout).reshape(-1, recipe.envs)
        ]
        return {"train/error": float(np.mean(errors))}

    def agent(self) -> LearntValues:
        layers, codes, depth = self._network.layers(), self._network.codes(), self.recipe.depth
        return self._kind(self.rules, layers, codes=codes, depth=depth, symmetric=self._symmetric)

    def state(self) -> Tensors:
        state = {name: array.copy() for name, array in self._arrays().items()}
        return state | ({"symmetric": np.ones(1, np.bool_)} if self._symmetric else {})

    def restore(self, state: Tensors) -> None:
        for name, array in self._arrays().items():
            array[:] = take_tensor(state, name, array.dtype.type, array.shape)
        self._symmetric = "symmetric" in state

    def warm_start(self, agent: Policy) -> None:
        if not isinstance(agent, self._kind):
            raise FoxError(f"quick starts from one of its own agents, not from {agent.name}")
        if (widths := [len(layer.bias) for layer in agent.layers[:-1]]) != [*self.recipe.net_arch]:
            raise FoxError(f"to start from {agent.name}, set net_arch: {widths}")
        if (size := 0 if agent.codes is None else agent.codes.shape[1]) != self.recipe.code_size:
            raise FoxError(f"to start from {agent.name}, set code_size: {size}")
        self._network.load(agent.codes, agent.layers)
        self._symmetric = agent.symmetric

    def _fit(self, inputs: Ints, targets: Floats, share: float) -> float:
        """One update, at this share of the learning rates. It returns the mean error."""
        gradients, error = self._network.gradients(inputs, targets)
        updates = self._updates.item()
        share *= min((updates + 1) / _WARM_UP_STEPS, 1)
        rates = [self.recipe.code_learning_rate] + [self.recipe.learning_rate] * len(gradients[1:])
        for optimiser, gradient, rate in zip(self._optimisers, gradients, rates, strict=True):
            optimiser.step(gradient, rate * share, updates)
        self._updates += 1
        return error

    def _arrays(self) -> Tensors:
        return {"updates": self._updates} | {
            f"{number}.{name}": array
            for number, optimiser in enumerate(self._optimisers)
            for name, array in optimiser.arrays().items()
        }
