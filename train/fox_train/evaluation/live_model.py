"""A Stable-Baselines3 model in memory, as a policy."""

import inspect
from typing import Any, Protocol, runtime_checkable

import numpy as np

from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.game import Game
from fox_train.evaluation.model_view import ModelView, game_seen_by


@runtime_checkable
class Model(Protocol):
    observation_space: Any

    def predict(self, observation: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]: ...


class ModelPolicy(Policy):
    """Passes the masks, which SB3's own `evaluate_policy` drops."""

    def __init__(self, model: Model, game: Game[Any]) -> None:
        self.name = type(model).__name__
        if "action_masks" not in inspect.signature(model.predict).parameters:
            raise FoxError(
                f"{self.name} takes no action masks; use MaskablePPO, or wrap it in a function "
                "f(observation, mask) that returns a legal action"
            )
        game = game_seen_by(model, game)
        self._model, self._view, self._rules = model, ModelView(model, game), game.rules

    def initial_memory(self, rules: Rules) -> Floats | None:
        size = self._view.memory_size
        return np.zeros(size, np.float32) if size else None

    def act(self, decisions: Decisions) -> Ints:
        memory = decisions.memory
        if memory is None:
            memory = np.zeros((len(decisions), self._view.memory_size), np.float32)
        seen = self._view(decisions.observations_for(self._rules), decisions.masks, memory)
        actions, state = self._model.predict(seen, deterministic=True, action_masks=decisions.masks)
        if state is not None:
            raise FoxError(
                f"{self.name} has a recurrent state; wrap it in a Policy with an initial_memory"
            )
        return np.asarray(actions)
