"""All that a request may name. It is fixed at the start, so no request can reach a file or code."""

import contextlib
import functools
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fox_agents import load_agent, load_weights
from fox_agents.kits import kit_for
from fox_agents.registry import runs_code, standard_names
from fox_agents.trained.agent import TrainedAgent
from fox_envs import FoxError, Policy, Rules, load_rules, preset_names
from fox_envs.catalog import game_names, load_game, rules_label
from fox_train.classroom.advice import Advisor
from fox_train.runs.run_folder import past_agents

PERSON = "person"
# Agents and advisors for other rules, which come from records, are kept for only so many.
_OTHER_RULES_KEPT = 4


class Offer:
    """The agents and the advice for one rule set."""

    def __init__(self, rules: Rules, guests: dict[str, Policy], may_solve: bool) -> None:
        self.rules, self._may_solve = rules, may_solve
        self._agents = {name: agent for name, agent in guests.items() if _plays(agent, rules)}
        solved = ["optimal"] * (may_solve and kit_for(rules).solver.is_within_reach(rules))
        self.names = [*standard_names(rules), "mcts", *solved, *self._agents]
        self._advisor: Advisor | None = None

    def advisor(self) -> Advisor:
        self._advisor = self._advisor or Advisor(self.rules)
        if self._may_solve:
            self._advisor.start_solving()
        return self._advisor

    def check(self, name: str) -> None:
        if name not in self.names:
            raise FoxError(f"no agent named {name[:80]!r} is on offer for these rules")

    def agent(self, name: str) -> Policy | None:
        """None while `optimal` is still being solved for."""
        self.check(name)
        if name == "optimal":
            advisor = self.advisor()
            if advisor.progress is None and advisor.optimal is None:
                raise FoxError("there is too little memory to solve this game")
            return advisor.optimal
        if name not in self._agents:
            self._agents[name] = load_agent(name, self.rules)
        return self._agents[name]

    def close(self) -> None:
        if self._advisor is not None:
            self._advisor.stop()


class Menu:
    def __init__(self, first: Rules | None, agents: Sequence[str]) -> None:
        self._guests: dict[str, Policy] = {}
        for agent in agents:
            self._guests |= _guests(agent, first)
        trained = [each.rules for each in self._guests.values() if isinstance(each, TrainedAgent)]
        listed = [*filter(None, [first]), *trained, load_rules(game_names()[0])]
        self.offers = {
            rules_label(rules): Offer(rules, self._guests, may_solve=True)
            for rules in dict.fromkeys([*listed, *map(load_rules, preset_names())])
        }
        self._other = functools.lru_cache(_OTHER_RULES_KEPT)(
            lambda rules: Offer(rules, self._guests, may_solve=False)
        )

    def rules_named(self, name: str) -> Rules:
        if name not in self.offers:
            raise FoxError(f"no rules named {name[:80]!r} are on offer")
        return self.offers[name].rules

    def offer_for(self, rules: Rules) -> Offer:
        listed = (offer for offer in self.offers.values() if offer.rules == rules)
        return next(listed, None) or self._other(rules)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": [
                {
                    "name": name,
                    "game": offer.rules.game,
                    "title": load_game(offer.rules).title or offer.rules.game,
                    "seats": default_seats(offer.rules),
                    "agents": offer.names,
                }
                for name, offer in self.offers.items()
            ]
        }

    def close(self) -> None:
        for offer in self.offers.values():
            offer.close()


def default_seats(rules: Rules) -> list[str]:
    game = load_game(rules)
    return [PERSON, *[PERSON if game.cooperative else game.baseline] * (rules.players - 1)]


def _guests(name: str, rules: Rules | None) -> dict[str, Policy]:
    """An agent from the command line, and a run's past agents, by their names on the page."""
    if runs_code(name) and not os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
        if rules is None:
            raise FoxError(f"give the RULES that {name} plays")
        return {
            f"{name.partition(':')[2]} (from {name.partition(':')[0]})": load_agent(name, rules)
        }
    agent, path = load_weights(name, rules), Path(name)
    past = past_agents(path).items()
    return {
        f"{path} (latest)" if past else f"{path} (weights)": agent,
        **{f"{path} (step {steps:,})": load_weights(file, rules) for steps, file in past},
    }


def _plays(agent: Policy, rules: Rules) -> bool:
    with contextlib.suppress(FoxError), warnings.catch_warnings(action="ignore"):
        agent.check(rules)
        return True
    return False
