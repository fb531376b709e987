"""Tabular Q-learning, on many games at once."""

import numpy as np

from fox_agents import QTable, StateIds, TooLargeError
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs import FoxError, Policy
from fox_envs.arrays import Bools, Floats, Ints, Masks
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.position_kernels import pick_evenly
from fox_train.learners.learner import Learner
from fox_train.learners.q_learning import QLearningAlgorithm, QLearningRecipe

# What a warm start's values count as. With none, the first step would replace them whole.
_TRUSTED_VISITS = 1000


@compiled
def best_action(values: Floats, mask: Masks) -> int:
    best = 0
    for action in range(len(mask)):
        if mask[action] and (not mask[best] or values[action] > values[best]):
            best = action
    return best


@kernel
def choose(
    q: Floats, states: Ints, masks: Masks, luck: Floats, exploration: float, actions: Ints
) -> None:
    """The best legal action, or now and then any legal one."""
    for game in range(len(states)):
        mask = masks[game]
        actions[game] = best_action(q[states[game]], mask)
        if luck[game] < exploration:
            actions[game] = pick_evenly(mask, luck[game] / exploration)


@kernel
def update(
    q: Floats,
    visits: Floats,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    ended: Bools,
    following: Ints,
    masks: Masks,
    step_size: float,
    step_decay: float,
) -> None:
    for game in range(len(states)):
        state, action = states[game], actions[game]
        if ended[game]:
            target = rewards[game]
        else:
            target = q[following[game], best_action(q[following[game]], masks[game])]
        visits[state, action] += 1
        step = step_size * visits[state, action] ** -step_decay
        q[state, action] += step * (target - q[state, action])


class QLearner(QLearningAlgorithm, Learner[QLearningRecipe]):
    def setup(self) -> None:
        recipe = self.recipe
        self.rng = np.random.default_rng(self.seed)
        self.games = self.make_envs(copy=False, threads=1)
        seeds = self.rng.integers(1 << 62, size=recipe.envs).tolist()
        self.observations, info = self.games.reset(seed=seeds)
        self.masks, actions = info["action_mask"], self._task.game.action_count
        try:
            self.ids = StateIds(recipe.max_states)
            self.q, self.visits = np.zeros((2, recipe.max_states, actions), np.float32)
        except MemoryError:
            raise TooLargeError("max_states is too large: its table cannot be allocated") from None

    def learn(self, done: int) -> dict[str, float]:
        exploration, actions = self.recipe.exploration_after(done), np.zeros(self.recipe.envs, int)
        states = self.ids(self.observations)
        for _ in range(self.recipe.n_steps):
            choose(self.q, states, self.masks, self.rng.random(len(states)), exploration, actions)
            self.observations, rewards, terminated, truncated, info = self.games.step(actions)
            following, self.masks = self.ids(self.observations), info["action_mask"]
            step = states, actions, rewards, terminated | truncated, following, self.masks
            update(self.q, self.visits, *step, self.recipe.step_size, self.recipe.step_decay)
            states = following
        return {"train/states": len(self.ids)}

    def agent(self) -> QTable:
        self.ids(self.observations)
        return QTable(self.rules, self.ids.keys, self.q[: len(self.ids)])

    def state(self) -> Tensors:
        known = len(self.ids)
        return {"keys": self.ids.keys, "q": self.q[:known], "visits": self.visits[:known]}

    def restore(self, state: Tensors) -> None:
        ids = self.ids.of_keys(take_tensor(state, "keys", np.uint64).ravel())
        for name, table in (("q", self.q), ("visits", self.visits)):
            table[ids] = take_tensor(state, name, np.float32, (len(ids), table.shape[1]))

    def warm_start(self, agent: Policy) -> None:
        if not isinstance(agent, QTable):
            raise FoxError(f"q-learning starts from a QTable, not from {agent.name}")
        visits = np.float32(_TRUSTED_VISITS) * (agent.values != 0)
        self.restore({"keys": agent.keys, "q": agent.values, "visits": visits})
