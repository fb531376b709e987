"""The view that single-agent learners get: one seat beside other agents, or the whole team."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from fox_envs.engine.batch import Batch, IllegalMode
from fox_envs.engine.partners import Partners
from fox_envs.engine.plan import AfterEnd, Seating
from fox_envs.engine.scripted import unchecked_policy
from fox_envs.errors import FoxError
from fox_envs.policy import Policy, PolicyLike
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import AnyRules, RuleSets
from fox_envs.settings.validation import checked_number

PartnersLike: TypeAlias = PolicyLike | Sequence[PolicyLike]


def policy_for(policy: PolicyLike, rules: AnyRules) -> Policy:
    """From a policy, a function or a reference baseline's name, once it accepts these rules."""
    found = unchecked_policy(policy, first_game(rules))
    if isinstance(rules, RuleSets):
        found.check_all(rules.members)
    else:
        found.check(rules)
    return found


def others_for(
    rules: AnyRules,
    opponent: Any,
    partner: Any = None,
    load: Callable[[Any, AnyRules], Policy] = policy_for,
) -> Policy | None:
    """Who holds the other seats: by default a race's baseline, and nobody in a team.

    Once made, partners are passed on as the opponent.
    """
    game, name = first_game(rules), rules.game
    partner = None if isinstance(partner, list | tuple) and not partner else partner
    if not game.cooperative:
        if partner is not None:
            raise FoxError(f"{name} is not co-operative, so it takes an opponent, not a partner")
        return load(game.baseline if opponent is None else opponent, rules)
    if isinstance(opponent, Partners) and partner is None:
        return opponent
    if opponent is not None:
        raise FoxError(f"{name} is co-operative, so it takes no opponent; give it a partner")
    if partner is None or isinstance(partner, Partners):
        return partner
    given = partner if isinstance(partner, list | tuple) else [partner]
    return Partners([load(each, rules) for each in given], game.rules.players)


def one_seat_batch(
    rules: AnyRules,
    size: int,
    others: Policy | None,
    seat: int | None,
    illegal: IllegalMode,
    after_end: AfterEnd,
    threads: int | None = 1,
) -> Batch:
    seating: int
    if seat is None:
        seating = Seating.EVERY if others is None else Seating.DRAWN
    elif others is None:
        raise FoxError(
            f"one agent plays the whole team in {rules.game}, so it takes no seat "
            "unless it has a partner"
        )
    else:
        seating = checked_number("seat", seat, 0, rules.players - 1)
    return Batch(
        rules,
        checked_number("num_envs", size, lowest=1),
        seating=seating,
        opponent=others,
        illegal=illegal,
        after_end=after_end,
        threads=threads,
    )
