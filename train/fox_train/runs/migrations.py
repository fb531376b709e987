"""What stored recipes and checkpoints may name, and this release has replaced."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from fox_agents.game_agents import game_agents
from fox_agents.registry import REPLACED
from fox_agents.trained.move_scorer import MoveScorer
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_agents.weights import weights_files
from fox_envs import FoxError, Policy
from fox_envs.arrays import Floats
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import lower_case
from fox_train.learners import RECIPE_TYPES
from fox_train.learners.quick import QuickRecipe
from fox_train.learners.recipe import AGENT_KEYS, ExploringRecipe, Kind, Positive, Recipe, Widths
from fox_train.learners.strong_ppo import StrongPPORecipe

#: What a recipe of format 1 trains if it names no algorithm.
UNNAMED_ALGORITHM = "maskable-ppo"
#: The shipped agents of release 0.1.0, whose weights are gone.
LOST_AGENT = "pretrained"
SUCCESSORS = {"values": "quick", **REPLACED}


class ValuesRecipe(ExploringRecipe):
    algorithm: Literal["values"] = "values"
    learning_rate: Positive = 3e-3
    net_arch: Widths = Field((128, 32), min_length=1, max_length=16)


STORED_ALGORITHMS = RECIPE_TYPES | {"values": ValuesRecipe}


def with_successors(values: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's keys, for a new run."""

    def successor(given: Any, old: str) -> Any:
        if isinstance(given, list | tuple):
            return [successor(each, old) for each in given]
        if not isinstance(given, str) or lower_case(given) != old:
            return given
        new = SUCCESSORS[old]
        warnings.warn(f"{new} has replaced {old}, and takes its place in new runs", stacklevel=1)
        return new

    replaced = dict.fromkeys((*AGENT_KEYS, "pool_baselines"), LOST_AGENT)
    replaced["algorithm"] = "values"
    return {
        key: successor(at, replaced[key]) if key in replaced else at for key, at in values.items()
    }


def kind_of_run(recipe: Mapping[str, Any]) -> Kind:
    """For a run whose run file does not say."""
    return "tracked" if "settings" in recipe and "envs" not in recipe else "trained"


def refuse_lost_agent(folder: Path, recipe: Recipe) -> None:
    """Beside its successor it would be another run, with a curve that is half of each."""
    if LOST_AGENT in (recipe.opponent, *recipe.partner, *recipe.pool_baselines * recipe.self_play):
        start = f" --warm-start {folder}" * bool(weights_files(folder))
        raise FoxError(
            f"{folder} was trained with {LOST_AGENT}, which champion has replaced; to go on with "
            f"champion in a new run: fox train {folder / 'rules.yaml'} "
            f"--config {folder / 'recipe.yaml'}{start}"
        )


def to_go_on_with(recipe: Recipe) -> Recipe:
    """Without codes, `quick` has the very network of a `values` run."""
    if not isinstance(recipe, ValuesRecipe):
        return recipe
    own = {"algorithm": "quick", "code_size": 0, "code_learning_rate": recipe.learning_rate}
    return QuickRecipe.from_mapping(recipe.to_dict() | own)


def earlier_agent(rule_sets: RuleSets, recipe: Recipe, state: Tensors) -> Policy | None:
    """The agent in a checkpoint whose optimiser is gone: that of `values`, or strong-ppo's Adam."""

    def stored(name: str) -> Floats:
        return take_tensor(state, f"weights.{name}", np.float32)

    def warn(goes_on: str) -> None:
        warnings.warn(f"{goes_on} from its network with a new optimiser", stacklevel=1)

    if isinstance(recipe, StrongPPORecipe) and "weights.table" in state:
        layers = [(stored("table").T, stored("bias"))]
        for place in range(len(recipe.net_arch)):
            layers.append((stored(f"linears.{place}.weight"), stored(f"linears.{place}.bias")))
        warn("strong-ppo no longer learns by Adam, and goes on")
        return MoveScorer(rule_sets, layers)
    if not isinstance(recipe, ValuesRecipe) or "weights.first.weight" not in state:
        return None
    layers = [(stored("first.weight").T, np.zeros(recipe.net_arch[0], np.float32))]
    for place in range(1, 2 * len(recipe.net_arch), 2):
        layers.append((stored(f"rest.{place}.weight"), stored(f"rest.{place}.bias")))
    kind = game_agents(rule_sets.first).values
    assert kind is not None
    warn("quick has replaced values, and goes on")
    return kind(rule_sets.first, layers)
