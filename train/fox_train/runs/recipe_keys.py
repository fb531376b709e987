"""Keys that belong to another algorithm, to the rules, or to another library's recipes."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

from fox_envs.catalog import game_names, game_type, preset_names
from fox_envs.errors import SettingError
from fox_envs.rule_sets import RuleSets
from fox_train.learners import RECIPE_TYPES
from fox_train.learners.recipe import AGENT_KEYS, Recipe

# The names of SB3, RL Zoo and CleanRL. The nearest spelling of ours is often another setting.
_OUR_KEYS = {
    "steps": "n_timesteps total_timesteps timesteps",
    "envs": "n_envs num_envs",
    "n_steps": "num_steps",
    "n_epochs": "update_epochs",
    "batch_size": "minibatch_size",
    "learning_rate": "lr",
    "clip_range": "clip_coef",
    "exploration": "exploration_initial_eps start_e",
    "final_exploration": "exploration_final_eps end_e",
    "target_update_interval": "target_network_frequency",
    "net_arch": "policy_kwargs",
    "activation": "activation_fn",
    "curve_games": "n_eval_episodes eval_episodes",
    "algorithm": "algo",
}
_WITHOUT_A_KEY = {
    "learning starts at the first step": "learning_starts",
    "exploration changes evenly over the whole run": "exploration_fraction",
    "DQN updates once after each step of all games": "train_freq train_frequency gradient_steps",
    "the target network is copied whole": "tau",
    "the learning rate always falls evenly to 0": "anneal_lr",
    "advantages are always normalised": "normalize_advantage norm_adv",
    "the value loss is not clipped": "clip_range_vf clip_vloss",
    "observations and rewards lie from −1 to 1 already": "normalize normalize_kwargs",
    "maskable-ppo has 'memory' instead": "frame_stack",
    "'batch_size' sets the size of each": "num_minibatches",
    "'evaluations' sets the number of points on the curve": "eval_freq",
    "use FoxVecEnv in a training loop of your own": (
        "policy target_kl use_sde sde_sample_freq ortho_init env_wrapper vec_env_wrapper "
        "env_kwargs monitor_kwargs callback optimize_memory_usage replay_buffer_class "
        "replay_buffer_kwargs rollout_buffer_class rollout_buffer_kwargs stats_window_size "
        "tensorboard_log verbose"
    ),
}
_OURS = {name: key for key, names in _OUR_KEYS.items() for name in names.split()}
_REASONS = {name: reason for reason, names in _WITHOUT_A_KEY.items() for name in names.split()}


def check_keys(values: Mapping[str, Any], algorithm: str, kind: type[Recipe]) -> None:
    for key, value in values.items():
        if key not in kind.model_fields and _OURS.get(key) in kind.model_fields:
            raise SettingError(f"unknown key {key!r}; here it is called {_OURS[key]!r}", key)
        if algorithm not in RECIPE_TYPES or key in AGENT_KEYS:
            continue
        if key not in kind.model_fields:
            _explain_key(key, algorithm)
        elif isinstance(value, str) and value.lower().startswith("lin_"):
            falls = "falls evenly to 0" in (kind.model_fields[key].description or "")
            schedule = "it falls evenly to 0 already" if falls else "it stays fixed here"
            raise SettingError(
                f"{key}: {value!r} is RL Zoo's linear schedule; {schedule}, so write {value[4:]}",
                key,
            )


def explain_as_a_rule(error: SettingError, rule_sets: RuleSets, either: Collection[str]) -> None:
    """For keys that may be of `either` kind. A recipe offers only the nearest of its own."""
    key = str(error.where[0]) if error.where else ""
    if key not in either or not str(error).startswith(f"unknown key {key!r}"):
        return
    built_in = (game_type(game).rules_type for game in {*game_names()} & {*preset_names()})
    if any(key in kind.model_fields for kind in built_in):
        raise SettingError(f"{key!r} is not a rule of {rule_sets.first.game} that may vary", key)
    rule_keys = game_type(rule_sets.first.game).rules_type.model_fields.keys() - {"version", "game"}
    if nearest := difflib.get_close_matches(key, rule_keys, n=1, cutoff=0.8):
        raise SettingError(f"unknown key {key!r}; did you mean {nearest[0]!r}?", key)


def _explain_key(key: str, algorithm: str) -> None:
    """Any other is left to the recipe, which suggests the nearest spelling."""
    if key in _REASONS:
        raise SettingError(f"unknown key {key!r}; there is none for it: {_REASONS[key]}", key)
    ours = _OURS.get(key, key)
    takers = [name for name, kind in RECIPE_TYPES.items() if ours in kind.model_fields]
    if takers:
        renamed = f", where it is called {ours!r}" * (ours != key)
        fix = f"remove it, or set the algorithm to {' or '.join(takers)}{renamed}"
        raise SettingError(f"unknown key {key!r} for {algorithm}; {fix}", key)
