"""All that a request may name. It is fixed at the start, so no request can reach a file or code."""

import functools
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fox_agents import load_agent, load_weights
from fox_agents.registry import runs_code
from fox_agents.solvers.resources import OnProgress
from fox_agents.trained.agent import TrainedAgent
from fox_envs import FoxError, Policy, Rules, load_rules, preset_names
from fox_envs.catalog import game_names, load_game, rules_label
from fox_train.classroom.match import Match
from fox_train.classroom.record import GameRecord
from fox_train.classroom.web.offer import Offer, Workshop
from fox_train.classroom.web.shelf import Shelf
from fox_train.classroom.web.worker import Limits, Worker
from fox_train.runs.run_folder import past_agents

PERSON = "person"
# What is kept for all the rules that records bring, and what making one thing for them may take.
_RECORDS_BYTES = 120e6
_RECORDS_LIMITS = Limits(working_bytes=300e6, core_seconds=60, result_bytes=100e6)
# A record with more actions is played through by a worker.
_LONG_RECORD = 300


class Menu:
    def __init__(self, first: Rules | None, agents: Sequence[str]) -> None:
        self._guests: dict[str, Policy] = {}
        for agent in agents:
            self._guests |= _guests(agent, first)
        trained = [each.rules for each in self._guests.values() if isinstance(each, TrainedAgent)]
        listed = [*filter(None, [first]), *trained, load_rules(game_names()[0])]
        # The menu is finite, so all of its agents are kept, and no record can hold them up.
        self._own = Workshop(Shelf(), Worker(), solver=Worker())
        self._records = Workshop(Shelf(_RECORDS_BYTES), Worker(_RECORDS_LIMITS))
        self._replayer, self._replaying = Worker(), threading.Lock()
        self.offers = {
            rules_label(rules): Offer(rules, self._guests, self._own)
            for rules in dict.fromkeys([*listed, *map(load_rules, preset_names())])
        }

    def rules_named(self, name: str) -> Rules:
        if name not in self.offers:
            raise FoxError(f"no rules named {name[:80]!r} are on offer")
        return self.offers[name].rules

    def offer_for(self, rules: Rules) -> Offer:
        listed = (offer for offer in self.offers.values() if offer.rules == rules)
        return next(listed, None) or Offer(rules, self._guests, self._records)

    def match_of(self, record: GameRecord) -> Match:
        if len(record.actions) <= _LONG_RECORD:
            # In turns, so that a burst of records takes only one game's share of the GIL.
            with self._replaying:
                return Match.of_record(record)
        return self._replayer.run(functools.partial(_replayed, record))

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
        for worker in (self._own.worker, self._own.solver, self._records.worker, self._replayer):
            if worker is not None:
                worker.close()


def default_seats(rules: Rules) -> list[str]:
    game = load_game(rules)
    return [PERSON, *[PERSON if game.cooperative else game.baseline] * (rules.players - 1)]


def _replayed(record: GameRecord, _report: OnProgress) -> Match:
    return Match.of_record(record)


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
