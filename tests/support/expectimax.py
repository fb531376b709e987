"""A slow solver that knows only the public search interface, to check the real ones against."""

import numpy as np

from fox_envs import Decisions, State, load_rules

_SETTLED = 1e-11


def expectimax(rules, seat=0, opponent=None):
    """The best win chance of a seat, or of the team if there is no opponent."""
    return _opening_value(rules, seat, None, opponent)


def played_value(rules, policy, seat=0, opponent=None):
    """The same for a seat or team that follows a policy."""
    return _opening_value(rules, seat, policy, opponent)


def _opening_value(rules, seat, policy, opponent):
    # Positions can repeat, so the tree is folded into a graph and backed up until it settles.
    states = [State(load_rules(rules, max_turns=1_000_000))]
    numbers, edges, chooses = {states[0].key(): 0}, [], []
    for number, state in enumerate(states):
        player = opponent if opponent is not None and state.player != seat else policy
        chooses.append(player is None and not state.is_chance)
        for move, chance in _moves(state, player):
            child = state.clone()
            (child.force if state.is_chance else child.apply)(move)
            if (following := numbers.setdefault(child.key(), len(states))) == len(states):
                states.append(child)
            edges.append((number, following, chance))

    parents, children, chances = map(np.array, zip(*edges, strict=True))
    won = np.array([state.outcome(seat) == "win" for state in states], float)
    values = won
    while True:
        best = np.zeros(len(states))
        np.maximum.at(best, parents, values[children])
        expected = np.bincount(parents, chances * values[children], len(states))
        values, before = won + np.where(chooses, best, expected), values
        if np.abs(values - before).max() < _SETTLED:
            return float(values[0])


def _moves(state, player):
    if state.is_over or state.is_chance:
        return state.chance_outcomes()
    if player is None:
        return [(action, 0.0) for action in state.legal_actions()]
    chances = player.probabilities(Decisions.of([state]))[0]
    return [(action, chances[action]) for action in np.flatnonzero(chances)]
