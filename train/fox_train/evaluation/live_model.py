"""A Stable-Baselines3 model in memory, as a policy."""

import copy
import functools
import math
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from fox_agents import with_substitutes
from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.game import Game
from fox_envs.identity import Identity
from fox_train.evaluation.model_rewards import discount_of, value_scale_of
from fox_train.evaluation.model_view import ModelView, game_seen_by, takes_masks


@runtime_checkable
class Model(Protocol):
    observation_space: Any

    def predict(self, observation: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]: ...


class ModelPolicy(Policy):
    """Plays as it learnt: with masks, or with the environment's substitute for an illegal action.

    A row of its memory is the view's, and then the two states of a RecurrentPPO's LSTM.
    """

    def __init__(self, model: Model, game: Game[Any]) -> None:
        self.name = type(model).__name__
        game = game_seen_by(model, game)
        self._model, self._view, self._rules = model, ModelView(model, game), game.rules
        self._takes_masks, self.discount = takes_masks(model), discount_of(model)
        lstm = getattr(getattr(model, "policy", None), "lstm_hidden_state_shape", None)
        self._lstm_shape = (2, lstm[0], lstm[2]) if lstm else (0,)
        self._memory_size = self._view.memory_size + math.prod(self._lstm_shape)

    def initial_memory(self, rules: Rules) -> Floats | None:
        return np.zeros(self._memory_size, np.float32) if self._memory_size else None

    def identify(self) -> Identity:
        if not hasattr(network := getattr(self._model, "policy", None), "state_dict"):
            return super().identify()
        tensors = cast(Any, network).state_dict().values()
        weights = b"".join(tensor.cpu().numpy().tobytes() for tensor in tensors)
        return Identity(weights + b" unmasked" * (not self._view.masked), is_sure=True)

    def expected_returns(self, decisions: Decisions) -> Floats | None:
        network: Any = getattr(self._model, "policy", None)
        critic = getattr(network, "q_net", None) or getattr(network, "predict_values", None)
        # A recurrent critic has a state of its own, which playing does not keep.
        if critic is None or any(self._lstm_shape) or self._value_scale is None:
            return None
        seen, _ = self._seen(decisions, copy.copy(decisions.memory))
        network.set_training_mode(False)
        values: Floats = critic(network.obs_to_tensor(seen)[0]).numpy(force=True)
        return (values if hasattr(network, "q_net") else values[:, 0]) * self._value_scale

    @functools.cached_property
    def _value_scale(self) -> float | None:
        return value_scale_of(self._model)

    def _seen(self, decisions: Decisions, memory: Any) -> tuple[Any, Floats]:
        """What the model is shown, and the LSTM's part of the memory. It moves the rest on."""
        if memory is None:
            memory = np.zeros((len(decisions), self._memory_size), np.float32)
        kept, lstm = np.split(memory, [self._view.memory_size], axis=1)
        return self._view(decisions.observations_for(self._rules), decisions.masks, kept), lstm

    def act(self, decisions: Decisions) -> Ints:
        (seen, lstm), view = self._seen(decisions, decisions.memory), self._view
        given: dict[str, Any] = {}
        if self._takes_masks:
            given["action_masks"] = decisions.masks if view.masked else None
        if lstm.size:
            by_row = lstm.reshape(len(lstm), *self._lstm_shape)
            given["state"] = tuple(np.moveaxis(by_row, 0, 2).copy())
        actions, state = self._model.predict(seen, deterministic=True, **given)
        if lstm.size:
            lstm[:] = np.moveaxis(np.stack(state), 2, 0).reshape(lstm.shape)
        elif state is not None:
            raise FoxError(
                f"{self.name} has a recurrent state; wrap it in a Policy with an initial_memory"
            )
        return np.asarray(actions) if view.masked else with_substitutes(actions, decisions)
