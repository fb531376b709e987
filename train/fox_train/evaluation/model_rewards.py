"""The discount and the scale of the rewards that a Stable-Baselines3 model learnt from."""

from typing import Any

import gymnasium
import numpy as np

from fox_train.evaluation.model_view import steps_seen
from fox_train.evaluation.model_wrappers import KNOWN, is_a, vec_layers

_PAYING_ALIKE = tuple(name for name in KNOWN if name != "RewardWrapper")
# A subclass that keeps one of these cannot touch a reward.
_PLAIN_STEPS = (
    gymnasium.Wrapper.step,
    gymnasium.ObservationWrapper.step,
    gymnasium.ActionWrapper.step,
)


def discount_of(model: Any) -> float:
    return float(getattr(model, "gamma", 1))


def value_scale_of(model: Any) -> float | None:
    """What turns its values into returns in the game's rewards, or None if that is not known.

    The model is one that a `ModelView` has accepted.
    """
    *outer, base = vec_layers(model.env)
    if not all(is_a(wrapper, *_PAYING_ALIKE) for wrapper in outer):
        return None
    if not is_a(base, "FoxVecEnv") and any(base.env_is_wrapped(_MayChangeRewards)):
        return None
    normalisers = [wrapper for wrapper in outer if is_a(wrapper, "VecNormalize")]
    if not all(_is_as_it_learnt(wrapper, model) for wrapper in normalisers):
        return None
    # Only a model that learnt under a VecNormalize keeps these, unless it has a replay buffer.
    originals = getattr(model, "_last_original_obs", None)
    if originals is not None and not normalisers and not hasattr(model, "replay_buffer"):
        return None
    # A game pays only +1 and -1, so scaling and clipping them is one factor.
    win = np.ones(1)
    for wrapper in reversed(normalisers):
        win = wrapper.normalize_reward(win)
    if not any(wrapper.norm_reward for wrapper in normalisers) and _was_paid_otherwise(model):
        return None
    return 1 / float(win[0])


def _is_as_it_learnt(normaliser: Any, model: Any) -> bool:
    if normaliser.norm_reward:
        return bool(steps_seen(normaliser) >= model.num_timesteps / 2)
    # SB3's manual turns both off for evaluation, which hides whether rewards were scaled.
    return bool(normaliser.training)


def _was_paid_otherwise(model: Any) -> bool:
    """By its last rollout, whose truncated games are also paid the value of their position."""
    rewards = np.abs(getattr(getattr(model, "rollout_buffer", None), "rewards", np.zeros(0)))
    return bool(rewards.any() and not (rewards == 1).any())


class _ByStep(type):
    def __instancecheck__(cls, wrapper: Any) -> bool:
        return not (is_a(wrapper, *_PAYING_ALIKE) or type(wrapper).step in _PLAIN_STEPS)


class _MayChangeRewards(metaclass=_ByStep):
    """`env_is_wrapped` asks each wrapper whether it is one, also in a worker."""
