"""A user's module or SB3 model, as a module with the inputs and outputs of an ONNX agent."""

import inspect
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import Tensor, nn
from torch.distributions import Categorical, OneHotCategorical

from fox_agents.trained.onnx_session import LOGITS, MASKS, Q_VALUES
from fox_envs import FoxError
from fox_envs.engine.game import Game
from fox_train.evaluation.model_rewards import discount_of, value_scale_of
from fox_train.evaluation.model_view import ModelView, memory_of

_AS_A_MODULE = "pass a torch module that computes its logits from the game's own observations"


class Exportable(nn.Module):
    """`forward(observations, masks, state)` gives the scores, any next state and any values."""

    name: str
    scores = LOGITS
    masked = True
    initial_state: Tensor | None = None
    has_values = False
    discount = 1.0
    value_scale: float | None = 1.0

    @property
    def device(self) -> torch.device:
        tensors = itertools.chain(self.parameters(), self.buffers())
        return next((tensor.device for tensor in tensors), torch.device("cpu"))

    def expected(
        self, observations: Tensor, masks: Tensor, state: Tensor | None = None
    ) -> list[Tensor]:
        """What `forward` should give, by the user's own code. Raises `FoxError` if it cannot."""
        raise NotImplementedError

    def find_values(self, observations: Tensor, masks: Tensor, state: Tensor | None = None) -> None:
        """Settle `has_values`, with inputs that `expected` has taken."""


def exportable(model: Any, game: Game[Any], state: Any) -> Exportable:
    if isinstance(model, BaseModel):
        raise FoxError(f"pass the SB3 model that holds this {type(model).__name__}")
    if isinstance(model, nn.Module):
        return _Module(model, state)
    if not isinstance(model, BaseAlgorithm):
        raise FoxError(f"expected a torch module or an SB3 model, not a {type(model).__name__}")
    if state is not None:
        raise FoxError("state is for a torch module; an SB3 model's comes from its wrappers")
    return _Sb3Model(model, game)


class _Module(Exportable):
    def __init__(self, module: nn.Module, state: Any) -> None:
        super().__init__()
        self.module, self.name = module, type(module).__name__
        self._arguments = list(inspect.signature(module.forward).parameters)
        self._values_at = 0
        if state is not None:
            self.initial_state = _as_state(state)

    def forward(
        self, observations: Tensor, masks: Tensor, state: Tensor | None = None
    ) -> list[Tensor]:
        outputs = self._outputs(observations, masks, state)
        kept = [outputs[0]] if state is None else [outputs[0], *outputs[1:][-1:]]
        return [*kept, outputs[self._values_at].reshape(-1).float()] if self.has_values else kept

    def find_values(self, observations: Tensor, masks: Tensor, state: Tensor | None = None) -> None:
        """They are the only output with one number for each game that is not drawn by chance."""
        first, second = (self._outputs(observations, masks, state) for _ in range(2))
        found = [
            at
            for at, each in enumerate(first if state is None else first[:-1])
            if isinstance(each, Tensor)
            and each.is_floating_point()
            and each.shape in ((len(masks),), (len(masks), 1))
            and each.equal(second[at])
        ]
        if len(found) == 1 and self.scores != Q_VALUES:
            self.has_values, self._values_at = True, found[0]

    def _outputs(self, observations: Tensor, masks: Tensor, state: Tensor | None) -> Sequence[Any]:
        # Copies, because a module may write to its arguments, or give one back.
        given = [each.clone() for each in (observations, state) if each is not None]
        if MASKS in self._arguments[: len(given)]:
            given.insert(self._arguments.index(MASKS), masks)
            outputs = self.module(*given)
        else:
            outputs = self.module(*given, **({MASKS: masks} if MASKS in self._arguments else {}))
        outputs = outputs if isinstance(outputs, tuple | list) else [outputs]
        if outputs and isinstance(outputs[0], Categorical | OneHotCategorical):
            outputs = [outputs[0].logits, *outputs[1:]]
        if state is None and {*self._arguments[1:]} - {MASKS} and _ends_in_a_state(outputs):
            raise FoxError(
                f"{self.name} seems to return a recurrent state; give the first one, as "
                "fox_train.to_onnx(module, rules, state=...), and use the agent that this returns"
            )
        return list(outputs)

    def expected(
        self, observations: Tensor, masks: Tensor, state: Tensor | None = None
    ) -> list[Tensor]:
        try:
            outputs = self.forward(observations, masks, state)
        except FoxError:
            raise
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            given = "" if state is None else f" and a state of shape {list(state.shape)}"
            raise FoxError(
                f"{self.name} fails on observations of shape {list(observations.shape)}{given}: "
                f"{error}"
            ) from error
        wanted = [f"float32 {list(each.shape)}" for each in (masks, state) if each is not None]
        if (found := list(map(_described, outputs[: len(wanted)]))) != wanted:
            roles = "logits" if state is None else "logits first and the next state last"
            raise FoxError(
                f"{self.name} should return {roles}: {' and '.join(wanted)}, "
                f"not {' and '.join(found)}"
            )
        return outputs


def _ends_in_a_state(outputs: Sequence[Any]) -> bool:
    """A value has one number for each game, and a state has more."""
    _, *rest = outputs
    last = rest[-1] if rest else None
    is_wide = isinstance(last, Tensor) and last.ndim > 1 and last.shape[-1] > 1
    return is_wide or isinstance(last, tuple | list)


def _as_state(state: Any) -> Tensor:
    try:
        tensor = torch.as_tensor(state, dtype=torch.float32, device="cpu").detach()
    except (TypeError, ValueError, RuntimeError):
        tensor = torch.zeros(0)
    if not (tensor.ndim and tensor.numel() and tensor.isfinite().all()):
        raise FoxError(
            "state should be one array of finite numbers, for one game; "
            "for an LSTM, use torch.stack([hidden, cell])"
        )
    return tensor


def _described(output: object) -> str:
    if not isinstance(output, Tensor):
        return f"a {type(output).__name__}"
    return f"{str(output.dtype).removeprefix('torch.')} {list(output.shape)}"


class _Sb3Model(Exportable):
    """Does in torch what `ModelView` does in NumPy, and is checked against that."""

    def __init__(self, model: BaseAlgorithm, game: Game[Any]) -> None:
        super().__init__()
        self.name = type(model).__name__
        self.policy: Any = model.policy
        if hasattr(self.policy, "q_net"):
            self.scores = Q_VALUES
        elif hasattr(self.policy, "lstm_actor") or not hasattr(self.policy, "mlp_extractor"):
            raise FoxError(f"only MaskablePPO, PPO, A2C and DQN are converted; {_AS_A_MODULE}")
        self._view = view = ModelView(model, game)
        self.discount, self.value_scale = discount_of(model), value_scale_of(model)
        self.has_values = self.scores != Q_VALUES
        self.masked, self.stages = view.masked, nn.ModuleDict()
        for place, (wrapper, _) in enumerate(view.stages):
            if isinstance(wrapper, VecNormalize):
                self.stages[str(place)] = _Normalising(wrapper, view.keys)
            elif view.keys:
                raise FoxError(
                    f"{self.name} learnt under {type(wrapper).__name__} around ObserveMask; "
                    f"train it with one of them, or {_AS_A_MODULE}"
                )
        self.stages.to(model.device)
        if view.memory_size:
            self.initial_state = torch.zeros(view.memory_size)

    def forward(
        self, observations: Tensor, masks: Tensor, state: Tensor | None = None
    ) -> list[Tensor]:
        seen: Any = observations
        if self._view.keys:
            seen = dict(zip(self._view.keys, (observations, masks.float()), strict=True))
        kept, start = [], 0
        for place, (wrapper, width) in enumerate(self._view.stages):
            if isinstance(wrapper, VecNormalize):
                seen = self.stages[str(place)](seen)
                continue
            assert state is not None
            size = memory_of(wrapper, width)
            memory, start = state[:, start : start + size], start + size
            if isinstance(wrapper, VecFrameStack):
                seen = memory = torch.cat([memory, seen], dim=1)[:, -size:]
            else:
                memory = torch.maximum(memory, seen)
                seen = torch.cat([seen, memory], dim=1)
            kept.append(memory)
        return [
            self._scores(seen),
            *([torch.cat(kept, dim=1)] if kept else []),
            *self._values(seen),
        ]

    def expected(
        self, observations: Tensor, masks: Tensor, state: Tensor | None = None
    ) -> list[Tensor]:
        memory = (observations[:, :0] if state is None else state).numpy(force=True).copy()
        legal = masks.numpy(force=True).astype(np.int8)
        seen, _ = self.policy.obs_to_tensor(
            self._view(observations.numpy(force=True), legal, memory)
        )
        if self.scores == Q_VALUES:
            scores = self._scores(seen)
        else:
            scores = self.policy.get_distribution(seen).distribution.logits
        following = [] if state is None else [torch.tensor(memory, device=self.device)]
        return [scores, *following, *self._values(seen)]

    def _values(self, seen: Any) -> list[Tensor]:
        return [self.policy.predict_values(seen)[:, 0]] if self.has_values else []

    def _scores(self, seen: Any) -> Any:
        if self.scores == Q_VALUES:
            return self.policy.q_net(seen)
        features = BaseModel.extract_features(self.policy, seen, self.policy.pi_features_extractor)
        logits = self.policy.action_net(self.policy.mlp_extractor.forward_actor(features))
        # SB3 takes these for logits even if they look like probabilities.
        return logits.log_softmax(dim=1)


class _Normalising(nn.Module):
    """In float64, as VecNormalize: a value that never varies is divided by nearly 0."""

    def __init__(self, wrapper: VecNormalize, keys: list[str]) -> None:
        super().__init__()
        statistics: Any = wrapper.obs_rms
        self._keys = list(statistics) if keys else []
        self._limit = float(wrapper.clip_obs)
        for number, part in enumerate(statistics.values() if keys else [statistics]):
            scale = np.stack([part.mean, np.sqrt(part.var + wrapper.epsilon)])
            self.register_buffer(f"scale_{number}", torch.tensor(scale))

    def forward(self, seen: Any) -> Any:
        if not self._keys:
            return self._scaled(seen, 0)
        return seen | {key: self._scaled(seen[key], n) for n, key in enumerate(self._keys)}

    def _scaled(self, values: Tensor, number: int) -> Tensor:
        scale = self.get_buffer(f"scale_{number}")
        return ((values.double() - scale[0]) / scale[1]).float().clamp(-self._limit, self._limit)
