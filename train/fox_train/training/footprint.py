"""The memory that a recipe will take, worked out before anything is allocated."""

import itertools
from collections import Counter

from fox_agents.game_agents import game_agents
from fox_agents.solvers.resources import require_memory
from fox_agents.trained.move_scorer import OUTPUTS, move_features
from fox_envs.rule_sets import RuleSets
from fox_train.runs.recipe import (
    BasePPORecipe,
    DQNRecipe,
    PPORecipe,
    QuickRecipe,
    Recipe,
    StrongPPORecipe,
)

_FLOAT = 4
# Weights, gradients and Adam's two moments, and the copies that go into a checkpoint.
_COPIES_OF_A_WEIGHT = 10
# A game's state, its report and the info that SB3 gets.
_BYTES_A_GAME = 600
# Of a game with hundreds of actions, few are legal at once.
_LEGAL_MOVES = 32


def require_room(rule_sets: RuleSets, recipe: Recipe) -> None:
    """Raises `TooLargeError`, naming the keys that take the most."""
    parts = _bytes_by_keys(rule_sets, recipe)
    ((keys, _),) = parts.most_common(1)
    require_memory(parts.total(), f"{keys} is too large: training")


def _bytes_by_keys(rule_sets: RuleSets, recipe: Recipe) -> Counter[str]:
    game = rule_sets.first_game
    inputs, actions = game.layout.size, game.action_count
    if isinstance(recipe, PPORecipe | DQNRecipe):
        inputs += inputs * getattr(recipe, "memory", False)
    if isinstance(recipe, StrongPPORecipe):
        inputs += inputs * move_features(rule_sets).needs_memory
    step = _FLOAT * inputs + actions
    parts = Counter({"envs": recipe.envs * (_BYTES_A_GAME + 3 * step)})
    if not isinstance(recipe, BasePPORecipe | DQNRecipe | QuickRecipe):
        # A table takes memory only as it fills, and another's learner knows its own needs.
        return parts

    outputs, passes = actions, 1
    if isinstance(recipe, StrongPPORecipe):
        inputs, outputs, passes = move_features(rule_sets).size, OUTPUTS, min(actions, _LEGAL_MOVES)
        parts["envs"] += recipe.envs * passes * _FLOAT * sum(recipe.net_arch)
    weights = sum(a * b for a, b in itertools.pairwise((inputs, *recipe.net_arch, outputs)))
    # A row's values in every layer, and their gradients.
    row = step + 2 * passes * _FLOAT * sum(recipe.net_arch)
    networks = 2 if isinstance(recipe, PPORecipe | DQNRecipe) else 1
    copies = _COPIES_OF_A_WEIGHT + 3 * recipe.pool_size * recipe.self_play
    parts["net_arch"] = networks * copies * _FLOAT * weights
    if isinstance(recipe, QuickRecipe) and (values := game_agents(game.rules).values):
        seen = values.inputs_for(game.rules)
        # The optimiser keeps square matrices for each layer, and the agent a row for each input.
        squares = sum(4 * width**2 for width in recipe.net_arch)
        parts["net_arch"] += copies * _FLOAT * (squares + seen.size * recipe.net_arch[0])
        coded = seen.groups * recipe.code_size or recipe.net_arch[0]
        parts["code_size"] = copies * _FLOAT * (seen.size * recipe.code_size + 2 * coded**2)
    if isinstance(recipe, BasePPORecipe):
        # SB3 copies a rollout to reorder it.
        parts["envs × n_steps"] = 2 * recipe.rollout * (step + 8 * _FLOAT)
        parts["batch_size"] = recipe.batch_size * networks * row
    elif isinstance(recipe, DQNRecipe):
        both_ends = 2 * _FLOAT * (inputs + actions)
        parts["buffer_size"] = max(recipe.buffer_size, recipe.envs) * both_ends
        parts["batch_size"] = recipe.batch_size * (both_ends + row + 2 * _FLOAT * actions)
    else:
        # Every outcome and move of each game is rated at once.
        parts["envs"] += recipe.envs * (game.chance_outcome_count * row + 8 * _FLOAT * actions)
    return parts
