"""Each game's solver behind one set of questions. `opponent` is None for a team."""

from fox_agents.lookahead import Lookahead
from fox_agents.planner import Planner
from fox_agents.pretrained import load_pretrained, pretrained_preset
from fox_agents.solvers.outfoxed import solve as outfoxed
from fox_agents.solvers.race import solve as race
from fox_agents.solvers.resources import Report
from fox_agents.solvers.solution import Solution
from fox_agents.value_policy import ValuePolicy
from fox_envs import FoxError, Policy, Rules
from fox_envs.catalog import load_game
from fox_envs.engine.scripted import BaselinePolicy, RandomPolicy
from fox_envs.games.fleeting_foxes.rules import RaceRules
from fox_envs.games.outfoxed.rules import OutfoxedRules


def optimum(rules: Rules, opponent: Policy | None, report: Report) -> Solution:
    if isinstance(rules, OutfoxedRules):
        return outfoxed.optimum(rules, report)
    assert opponent is not None
    return race.best_response(_race(rules), opponent, report)


def best_known(rules: Rules, opponent: Policy | None, report: Report) -> Solution:
    """The optimum, or a bound on it where it is out of reach."""
    if isinstance(rules, OutfoxedRules):
        return outfoxed.best_known(rules, report)
    return optimum(rules, opponent, report)


def at_hand(rules: Rules, opponent: Policy | None, report: Report) -> Solution | None:
    """The optimum or a bound, if one is cached or quick to find."""
    if isinstance(rules, OutfoxedRules):
        return outfoxed.at_hand(rules, report)
    if isinstance(rules, RaceRules) and opponent is not None:
        return race.best_response_at_hand(rules, opponent, report)
    return None


def is_within_reach(rules: Rules) -> bool:
    """Whether the optimum against the reference baseline takes a few minutes at most."""
    if isinstance(rules, OutfoxedRules):
        return outfoxed.is_within_reach(rules)
    return isinstance(rules, RaceRules) and race.is_within_reach(rules)


def policy_value(rules: Rules, policy: Policy, opponent: Policy | None, report: Report) -> Solution:
    if isinstance(rules, OutfoxedRules):
        return outfoxed.policy_value(rules, policy, report)
    assert opponent is not None
    return race.policy_value(_race(rules), policy, opponent, report)


def self_play(rules: Rules, policy: Policy, report: Report) -> Solution:
    return race.self_play(_race(rules), policy, report)


def equilibrium(rules: Rules, report: Report) -> Solution:
    return race.equilibrium(_race(rules), report)


def has_solver(rules: Rules) -> bool:
    return isinstance(rules, OutfoxedRules | RaceRules)


def estimator(rules: Rules, opponent: Policy | None = None) -> ValuePolicy:
    """The best source of action values that needs no solve, against `assumed_opponent`."""
    if isinstance(rules, OutfoxedRules):
        return Planner(rules)
    rival = assumed_opponent(_race(rules), opponent)
    # The shipped race agents estimate far better than a script, but know only the baseline.
    if type(rival) is BaselinePolicy and pretrained_preset(rules) is not None:
        shipped = load_pretrained(rules)
        assert isinstance(shipped, ValuePolicy)
        return shipped
    return Lookahead(rules, rival)


def assumed_opponent(rules: Rules, opponent: Policy | None) -> Policy:
    """Whom a race's estimates are against: this opponent if they can be, or else the baseline.

    Fitting them takes many games, so it is done only against the quick scripts.
    """
    if opponent is not None and type(opponent) in (BaselinePolicy, RandomPolicy, Lookahead):
        return opponent
    return BaselinePolicy(load_game(rules))


def _race(rules: Rules) -> RaceRules:
    if isinstance(rules, OutfoxedRules):
        raise FoxError("outfoxed is co-operative, so it has no equilibrium or exploitability")
    if not isinstance(rules, RaceRules):
        raise FoxError(f"there is no solver for {rules.game}")
    return rules
