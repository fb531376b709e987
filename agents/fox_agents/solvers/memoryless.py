"""Asking a policy how it plays in positions that no game led to."""

import numpy as np

from fox_agents.pool import Pool
from fox_envs import Dealer, Decisions, FoxError, IllegalActionError, Policy, Rules, State
from fox_envs.arrays import Bools, Floats
from fox_envs.errors import users_code
from fox_envs.playing.memory import blank_memory
from fox_envs.playing.player import checked_actions

_SAMPLE_GAMES = 20


class HasMemoryError(FoxError):
    """A policy whose play no position decides."""


class PlaysByChanceError(FoxError):
    """A policy that mixes its actions, and does not say how."""


def has_memory(policy: Policy, rules: Rules) -> bool:
    return policy.reads_story or blank_memory(policy, rules) is not None


def refuse_memory(policy: Policy, rules: Rules) -> None:
    if isinstance(policy, Pool):
        raise HasMemoryError(f"{policy.name} keeps to one member for a game, so no table holds it")
    if has_memory(policy, rules):
        raise HasMemoryError(f"{policy.name} has a memory, so its exact value cannot be worked out")


def plays_by_chance(policy: Policy, rules: Rules) -> bool:
    """Whether a policy mixes its actions in some sample games. Refuses one that has a memory."""
    refuse_memory(policy, rules)
    return is_mixed(action_chances(policy, Decisions.of(_sample_states(rules), seed=0)))


def is_mixed(chances: Floats) -> bool:
    return bool(np.count_nonzero(chances) > len(chances))


def action_chances(policy: Policy, decisions: Decisions) -> Floats:
    """The policy's probabilities, checked. One that gives none must not depend on luck."""
    allowed, records = decisions.masks == 1, decisions.records.copy()
    with users_code(policy.name):
        chances = policy.probabilities(decisions)
    if chances is None:
        unlucky = Decisions.of_records(decisions.game, records)
        luck = np.random.default_rng(len(records)).random(len(records))
        actions = checked_actions(policy, Decisions(decisions.game, records.copy(), luck))
        if not np.array_equal(actions, checked_actions(policy, unlucky)):
            raise PlaysByChanceError(
                f"{policy.name} plays by chance; an exact value needs a Policy with probabilities"
            )
        return Policy.certainly(actions, decisions)
    return checked_chances(policy, chances, allowed)


def checked_chances(policy: Policy, chances: Floats, allowed: Bools) -> Floats:
    """What the policy gave as its probabilities, if they are that."""
    chances = np.asarray(chances, np.float64)
    if chances.shape != allowed.shape or not (chances >= 0).all() or chances[~allowed].any():
        raise IllegalActionError(f"{policy.name} gives a probability to an illegal action")
    totals = chances.sum(axis=1, keepdims=True)
    if not np.allclose(totals, 1, atol=1e-4):
        raise FoxError(f"the probabilities of {policy.name} do not add up to 1")
    shares: Floats = chances / totals
    return shares


def _sample_states(rules: Rules) -> list[State]:
    states: list[State] = []
    generator = np.random.default_rng(0)
    for game in range(_SAMPLE_GAMES):
        state, dealer = State(rules), Dealer(0, game)
        dealer.advance(state)
        while not state.is_over and len(states) < 50 * (game + 1):
            states.append(state.clone())
            state.apply(generator.choice(state.legal_actions()))
            dealer.advance(state)
    return states
