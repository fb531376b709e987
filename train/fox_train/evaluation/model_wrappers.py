"""The wrappers that a Stable-Baselines3 model learnt under, each judged by itself.

They are known by their names, so that evaluation need not import torch.
"""

import re
import weakref
from collections.abc import Iterator
from typing import Any

import gymnasium

from fox_train.evaluation.wrapper_trial import passes_on

# Either they leave observations and actions alone, or a `ModelView` does as they do.
KNOWN = (
    "Monitor",
    "ObserveMask",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "HumanRendering",
    "RenderCollection",
    "RewardWrapper",
    "TimeLimit",
    "Remembering",
    "VecCheckNan",
    "VecFrameStack",
    "VecMonitor",
    "VecNormalize",
    "VecVideoRecorder",
)
_PACKAGES = ("gymnasium.", "stable_baselines3.", "fox_envs.", "fox_train.")
_PLAYING = {"reset", "step", "step_async", "step_wait", "observation", "action_masks", "env_method"}
_OUR_GAME = re.compile(r"<FoxEnv[ <]")

# By wrapper, and then by whether the model has masks. A Tracker asks again at each record.
_verdicts: "weakref.WeakKeyDictionary[Any, dict[bool, bool]]" = weakref.WeakKeyDictionary()


def vec_layers(env: Any) -> Iterator[Any]:
    """From the outermost wrapper to the `VecEnv` itself."""
    yield env
    if hasattr(env, "venv"):
        yield from vec_layers(env.venv)


def is_a(layer: Any, *names: str) -> bool:
    """Whether it is one of these classes, or of a subclass that plays as they do."""
    for kind in type(layer).__mro__:
        if kind.__name__ in names and kind.__module__.startswith(_PACKAGES):
            return True
        if _PLAYING & vars(kind).keys():
            return False
    return False


def is_visible(env: Any) -> bool:
    """Whether all that lies between a model and the games can be looked at."""
    *_, base = vec_layers(env)
    if is_a(base, "DummyVecEnv", "SubprocVecEnv"):
        return not getattr(base, "closed", False)
    return is_a(base, "FoxVecEnv")


def changing_layer(env: Any, masked: bool) -> str | None:
    """The name of a part of a visible environment that may change observations or actions."""
    *outer, base = vec_layers(env)
    if not is_a(base, "FoxVecEnv"):
        # The one call that reaches each wrapper, also in a worker, and sends none of them back.
        changes = base.env_is_wrapped(_ChangesLegalPlay if masked else _ChangesAnyPlay)
        if any(changes):
            return f"a wrapper in {base.env_method('__str__', indices=changes.index(True))[0]}"
        for text in base.env_method("__str__"):
            if not _OUR_GAME.search(text):
                return str(text)
    for wrapper in outer:
        if not _is_harmless(wrapper, base.get_attr("rules", 0)[0], masked):
            return type(wrapper).__name__
    return None


def _is_harmless(wrapper: Any, rules: Any, masked: bool) -> bool:
    if is_a(wrapper, *KNOWN):
        return True
    # Such a wrapper is there to change something, perhaps too seldom for a trial to show.
    if isinstance(wrapper, gymnasium.ObservationWrapper | gymnasium.ActionWrapper) and not is_a(
        wrapper, "FlattenObservation", "DtypeObservation"
    ):
        return False
    verdicts = _verdicts.setdefault(wrapper, {})
    if masked not in verdicts:
        verdicts[masked] = passes_on(wrapper, rules, masked)
    return verdicts[masked]


class _ByBehaviour(type):
    """A wrapper counts as an instance of such a class if it may change observations or actions."""

    def __instancecheck__(cls, wrapper: Any) -> bool:
        game, masked = wrapper.unwrapped, cls is _ChangesLegalPlay
        return not (is_a(game, "FoxEnv") and _is_harmless(wrapper, game.rules, masked))


class _ChangesLegalPlay(metaclass=_ByBehaviour):
    pass


class _ChangesAnyPlay(metaclass=_ByBehaviour):
    pass
