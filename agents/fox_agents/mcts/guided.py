"""Searching many positions in step, so that a user's function judges their leaves together."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fox_agents.mcts.tree import Branch, Node, back_up, conclude, descend, open_node, write_winners
from fox_envs import Decisions, FoxError
from fox_envs.arrays import Floats, Ints, Masks, Records
from fox_envs.engine import hooks
from fox_envs.engine.compiler import kernel
from fox_envs.engine.records import NONE, Ending

#: From positions to their priors, by [row, action], and their win chances.
Guide: TypeAlias = Callable[[Decisions], tuple[Any, Any]]

# How far a win chance may lie outside 0 to 1, by a network's rounding.
_ROUNDING = 1e-4


class _Trees(NamedTuple):
    """A row for each root."""

    nodes: Records
    branches: Records
    sizes: Ints
    lasts: Ints
    leaves: Records


def guided_search(
    guide: Guide,
    roots: Decisions,
    seeds: Ints,
    simulations: int,
    explore: float,
    visits: Ints,
    totals: Floats,
    actions: Ints,
) -> None:
    game, count, kind = roots.game, len(roots), type(roots.game)
    nodes = Node.zeros(count * (simulations + 1)).reshape(count, -1)
    branches = np.empty((count, (simulations + 1) * game.action_count), Branch.dtype())
    sizes, lasts = np.zeros((2, count), np.int64)
    leaves, mask = game.state_type.zeros(count), np.empty(game.action_count, np.int8)
    priors, chances = np.zeros((count, game.action_count)), np.zeros((count, game.rules.players))
    odds = np.empty(game.chance_outcome_count)
    trees = _Trees(nodes, branches, sizes, lasts, leaves)
    # The first round only opens the roots.
    for simulation in range(simulations + 1):
        _reach_leaves.of(kind)(game.tables, roots.records, seeds, trees, mask, odds)
        if len(rows := np.flatnonzero(leaves["ending"] == Ending.NOT_YET.value)):
            asked = Decisions(game, leaves.take(rows), roots.random[rows], roots.games[rows])
            priors[rows], chances[rows] = judged(guide, asked)
        if simulation == 0:
            priors += explore * (roots.masks / roots.masks.sum(axis=1, keepdims=True) - priors)
        _learn_from_leaves.of(kind)(trees, priors, chances, totals)
    _conclude_each.of(kind)(nodes, branches, visits, actions)


def judged(guide: Guide, decisions: Decisions) -> tuple[Floats, Floats]:
    """The guide's answer, checked: shares of the legal actions, and win chances by seat."""
    legal, seats, players = decisions.masks == 1, decisions.seats, decisions.rules.players
    answer = guide(decisions)
    try:
        priors, values = (np.asarray(part, np.float64) for part in answer)
    except (TypeError, ValueError, RuntimeError) as error:
        raise FoxError(f"a guide returns two arrays, priors and win chances: {error}") from None
    if priors.shape != legal.shape or values.shape not in (seats.shape, (len(seats), players)):
        raise FoxError(
            f"a guide's priors have shape {legal.shape}, and its win chances {seats.shape} or "
            f"{(len(seats), players)}, not {priors.shape} and {values.shape}"
        )
    priors = np.where(legal, priors, 0)
    if np.isnan(priors).any() or np.isnan(values).any():
        raise FoxError("a guide gave NaN for a win chance, or for the prior of a legal action")
    if not (np.isfinite(priors) & (priors >= 0)).all():
        raise FoxError("a guide's priors are probabilities, not logits")
    if not (np.abs(values - 0.5) <= 0.5 + _ROUNDING).all():
        raise FoxError("a guide's values are win chances, from 0 to 1")

    priors = np.where(priors.any(axis=1, keepdims=True), priors, legal)
    if values.ndim == 1:
        others = values if decisions.game.cooperative else (1 - values) / (players - 1)
        values = np.column_stack([values, *[others] * (players - 1)])
    places = (np.arange(players) - seats[:, None]) % players
    return priors / priors.sum(axis=1, keepdims=True), np.take_along_axis(values, places, axis=1)


@kernel
def _reach_leaves(
    tables_array: Records, roots: Records, seeds: Ints, trees: _Trees, mask: Masks, odds: Floats
) -> None:
    tables, (nodes, branches, sizes, lasts, leaves) = tables_array[0], trees
    for row in range(len(roots)):
        leaves[row] = roots[row]
        if sizes[row] == 0:
            open_node(tables, leaves[row], seeds[row], nodes[row][0], NONE, branches[row], 0, mask)
            lasts[row], sizes[row] = NONE, 1
        else:
            lasts[row], sizes[row], _ = descend(
                tables, leaves[row], seeds[row], nodes[row], sizes[row], branches[row], mask, odds
            )


@kernel
def _learn_from_leaves(trees: _Trees, priors: Floats, chances: Floats, totals: Floats) -> None:
    nodes, branches, sizes, lasts, leaves = trees
    for row in range(len(leaves)):
        if hooks.is_over(leaves[row]):
            write_winners(leaves[row], chances[row])
        else:
            new = nodes[row][sizes[row] - 1]
            new.visits, new.wins = 1, chances[row, new.player]
            for branch in branches[row][new.first_branch : new.end_branch]:
                branch.prior = priors[row, branch.action]
        back_up(nodes[row], branches[row], lasts[row], chances[row], totals[row])


@kernel
def _conclude_each(nodes: Records, branches: Records, visits: Ints, actions: Ints) -> None:
    for row in range(len(nodes)):
        actions[row] = conclude(nodes[row][0], branches[row], visits[row])
