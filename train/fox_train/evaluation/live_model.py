"""A Stable-Baselines3 model in memory, as a policy."""

import inspect
from typing import Any, Protocol, runtime_checkable

from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Ints
from fox_envs.catalog import load_game


@runtime_checkable
class Model(Protocol):
    observation_space: Any

    def predict(self, observation: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]: ...


class ModelPolicy(Policy):
    """Passes the masks, which SB3's own `evaluate_policy` drops."""

    def __init__(self, model: Model) -> None:
        self.name = type(model).__name__
        if "action_masks" not in inspect.signature(model.predict).parameters:
            raise FoxError(
                f"{self.name} takes no action masks; use MaskablePPO, or wrap it in a function "
                "f(observation, mask) that returns a legal action"
            )
        self._model = model
        # A model that learnt under VecNormalize has never seen a raw observation.
        self._normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()

    def check(self, rules: Rules) -> None:
        shape, size = self._model.observation_space.shape, load_game(rules).layout.size
        if shape != (size,):
            fix = "; a model with memory plays through to_network" * (shape == (2 * size,))
            raise FoxError(f"{self.name} reads observations of shape {shape}, not ({size},){fix}")

    def act(self, decisions: Decisions) -> Ints:
        observations = decisions.observations
        if self._normaliser is not None:
            observations = self._normaliser.normalize_obs(observations)
        actions: Ints = self._model.predict(
            observations, deterministic=True, action_masks=decisions.masks
        )[0]
        return actions
