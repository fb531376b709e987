"""Which rules are played, and who else is at the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, Self, TypeAlias, cast

from fox_envs.engine.game import Game, RulesT
from fox_envs.errors import FoxError, users_code
from fox_envs.identity import Identity
from fox_envs.policy import Policy, PolicyLike
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets, RuleSetsLike
from fox_envs.scripted import unchecked_policy
from fox_envs.settings.rules import Rules

PartnersLike: TypeAlias = PolicyLike | Sequence[PolicyLike]


class Others(tuple[Policy, ...]):
    """Who holds each seat after the agent's, in turn order. Empty if the agent holds them all."""

    @property
    def distinct(self) -> list[Policy]:
        """A user's policy need not be hashable."""
        return list({id(policy): policy for policy in self}.values())

    @property
    def name(self) -> str | None:
        names = [policy.name for policy in self]
        return None if not names else names[0] if len(set(names)) == 1 else ", ".join(names)

    def place_of(self, policy: Policy) -> int:
        """Its number among the distinct ones, from 1. The agent has 0."""
        return 1 + [id(each) for each in self.distinct].index(id(policy))


@dataclass(frozen=True, eq=False)
class Task(Generic[RulesT]):
    """A public function makes one from its arguments, and all below it take that."""

    rule_sets: RuleSets
    others: Others = Others()  # noqa: RUF009 (it is immutable)

    @classmethod
    def of(cls, rules: RulesT, other: Policy | None = None) -> Self:
        """One rule set, with one policy in all the other seats."""
        others = [] if other is None else [other] * (rules.players - 1)
        return cls(RuleSets([rules]), Others(others))

    @property
    def rules(self) -> RulesT:
        """The only rule set or, for what all of a list share, its first."""
        return cast(RulesT, self.rule_sets.first)

    @property
    def game(self) -> Game[Any]:
        return self.rule_sets.first_game

    @property
    def role(self) -> Literal["opponent", "partner"]:
        return "partner" if self.game.cooperative else "opponent"

    @property
    def opponent(self) -> Policy | None:
        """In a race, one policy holds all the other seats."""
        return self.others[0] if self.others and self.role == "opponent" else None

    @property
    def has_partners(self) -> bool:
        return bool(self.others) and self.role == "partner"

    @property
    def seats(self) -> int:
        """Those that the agent takes in turn; one for a whole team."""
        return len(self.others) + 1

    @property
    def identity(self) -> Identity:
        """Of the other seats."""
        if self.has_partners:
            return Identity.together("partners", (each.identify() for each in self.others))
        return self.others[0].identify() if self.others else Identity(b"", True, "nobody")

    def under(self, rules: Rules) -> Self:
        """One of the rule sets, and the others as they play there."""
        narrowed = {id(each): each.under(rules) for each in self.others.distinct}
        return type(self)(RuleSets([rules]), Others(narrowed[id(each)] for each in self.others))

    def against(self, other: Policy | None) -> Self:
        """With this policy in all the other seats, or with nobody."""
        return replace(self, others=Task.of(self.rules, other).others)

    def held_out(self) -> Self:
        return replace(self, rule_sets=self.rule_sets.held_out())


TaskLike: TypeAlias = RuleSetsLike | Task[Any]


def policy_for(policy: PolicyLike, rule_sets: RuleSets) -> Policy:
    """From a policy, a function or a reference baseline's name, once it accepts these rules."""
    made = unchecked_policy(policy, rule_sets.first_game)
    with users_code(made.name):
        return made.ready_for(rule_sets)


def make_task(
    rules: TaskLike | None,
    opponent: Any = None,
    partner: Any = None,
    load: Callable[[Any, RuleSets], Policy] = policy_for,
    /,
    **overrides: Any,
) -> Task[Any]:
    """By default a race's baseline holds the other seats, and nobody those of a team."""
    if isinstance(rules, Task):
        keeps_rules = load_rule_sets(rules.rule_sets, **overrides) is rules.rule_sets
        if not (keeps_rules and opponent is None and partner is None):
            raise FoxError("a Task has its rules and other seats already; give rules to change any")
        return rules
    alone = Task[Any](load_rule_sets(rules, **overrides))
    rule_sets, name, count = alone.rule_sets, alone.rules.game, alone.rules.players - 1
    if isinstance(opponent, Others) and partner is None:  # a `Learner`'s partners
        opponent, partner = None, opponent
    given = (
        list(partner) if isinstance(partner, list | tuple) else [partner] * (partner is not None)
    )
    if not alone.game.cooperative:
        if given:
            raise FoxError(f"{name} is not co-operative, so it takes an opponent, not a partner")
        return alone.against(load(alone.game.baseline if opponent is None else opponent, rule_sets))
    if opponent is not None:
        raise FoxError(f"{name} is co-operative, so it takes no opponent; give it a partner")
    if len(given) not in (0, 1, count):
        raise FoxError(
            f"give one partner, or one for each of the {count} other seats, not {len(given)}"
        )
    partners = [load(each, rule_sets) for each in given]
    return Task(rule_sets, Others(partners * count if len(partners) == 1 else partners))
