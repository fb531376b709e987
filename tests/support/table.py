"""Playing a `State` by the names of its moves, and reading it as a player would."""

import random

from fox_envs import Decisions, State
from fox_envs.scripted import BaselinePolicy


def legal(state):
    """The names of the legal actions."""
    return [state.action_name(action) for action in state.legal_actions()]


def odds(state):
    """The chance of each possible outcome, by name."""
    return {state.outcome_name(outcome): chance for outcome, chance in state.chance_outcomes()}


def moves(state):
    """The possible outcomes or the legal actions, whichever are due."""
    return [outcome for outcome, _ in state.chance_outcomes()] or state.legal_actions()


def move_name(state, move):
    return state.outcome_name(move) if state.is_chance else state.action_name(move)


def make_move(state, move):
    (state.force if state.is_chance else state.apply)(move)
    return state


def play(state, *names):
    """Take actions and force outcomes by name. A name may leave out a final "(...)"."""
    for name in names:
        due = {move_name(state, move): move for move in moves(state)}
        due |= {full.partition(" (")[0]: move for full, move in due.items()}
        assert name in due, f"{name!r} is not among {list(due)} in\n{state}"
        make_move(state, due[name])
    return state


def field(state, name, seat=None):
    """One named field of an observation."""
    return state.observation(seat)[state.game.layout.slices[name]].tolist()


def stored(state, name):
    """One field of the saved state."""
    return state.save()["state"][name]


def outcomes(state):
    return [state.outcome(seat) for seat in range(state.rules.players)]


def baseline_action(state):
    """What `detective` or `greedy` does here."""
    policy = BaselinePolicy(state.game)
    return int(policy.act(Decisions.of([state], seed=0))[0])


def baseline_choice(state):
    return state.action_name(baseline_action(state)).partition(" (")[0]


def patient_action(state, rng):
    """Any legal action, but seldom an accusation, so that games get somewhere."""
    if rng.random() < 0.4:
        return baseline_action(state)
    for _ in range(20):
        action = rng.choice(state.legal_actions())
        if not state.action_name(action).startswith("accuse"):
            break
    return action


def random_walk(state, seed, most_moves=120):
    """Yield a copy of every position of one game, in which all outcomes are equally likely."""
    rng, state = random.Random(seed), state.clone()
    yield state.clone()
    for _ in range(most_moves):
        if state.is_over:
            return
        make_move(
            state, rng.choice(moves(state)) if state.is_chance else patient_action(state, rng)
        )
        yield state.clone()


def opened(*cards, rules="outfoxed", **overrides):
    """A game of Outfoxed! whose first cards are up."""
    return play(State(rules, **overrides), *(f"card {name}" for name in cards))


def clue(letter, item, answer):
    """The moves of a search that ends on a paw space."""
    return "search", "6 paws", f"move to paw space {letter}", f"marker {item}", f"{item} {answer}"


def reveal(*cards):
    """The moves of a matched reveal."""
    return "reveal", "eyes", *(f"card {name}" for name in cards)


def give(pips, fox):
    """The moves that roll a fox die and give it to a fox."""
    return f"fox die {pips}", f"move fox {fox}"


def race_turn(*fox_pips, hen=None):
    """The moves of a turn whose dice go to the foxes in order of their numbers."""
    names = [name for fox, pips in enumerate(fox_pips) for name in give(pips, fox)][:-1]
    return names if hen is None else [*names, f"hen die {hen}"]
