"""The agents that hold the other seats of a co-operative game."""

from collections.abc import Sequence

from fox_envs.errors import FoxError
from fox_envs.policy import Policy
from fox_envs.settings.rules import Rules


class Partners(Policy):
    """They go wherever an opponent goes. Only the members are asked, each for its own seat."""

    def __init__(self, members: Sequence[Policy], players: int) -> None:
        if len(members) not in (1, players - 1):
            raise FoxError(
                f"give one partner, or one for each of the {players - 1} other seats, "
                f"not {len(members)}"
            )
        #: In turn order, from the seat after the agent's.
        self.members = tuple(members) * ((players - 1) // len(members))
        names = [member.name for member in members]
        self.name = names[0] if len(set(names)) == 1 else ", ".join(names)
        self.thread_safe = all(member.thread_safe for member in members)

    def check(self, rules: Rules) -> None:
        if rules.players != len(self.members) + 1:
            raise FoxError(f"these partners are for {len(self.members) + 1} players")
        for member in self.members:
            member.check(rules)


def in_turn(others: Policy | None, players: int) -> tuple[Policy, ...]:
    """Who holds each seat after the agent's."""
    if isinstance(others, Partners):
        return others.members
    return () if others is None else (others,) * (players - 1)


def taken_apart(*policies: Policy | None) -> list[Policy]:
    """With each of the partners in the place of the whole."""
    teams = (each.members if isinstance(each, Partners) else [each] for each in policies)
    return [member for team in teams for member in team if member is not None]
