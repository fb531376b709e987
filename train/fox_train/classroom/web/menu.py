"""All that a request may name. It is fixed at the start, so no request can reach a file or code."""

import functools
import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fox_agents import load_agent, load_weights
from fox_agents.registry import runs_code
from fox_agents.solvers.resources import OnProgress
from fox_agents.trained.agent import TrainedAgent
from fox_envs import FoxError, Policy, Rules, load_rules, preset_names
from fox_envs.catalog import equal_preset, game_names, load_game, preset_description, rules_label
from fox_envs.engine.game import Option
from fox_envs.engine.words import briefly
from fox_train.classroom.match import Match
from fox_train.classroom.record import GameRecord
from fox_train.classroom.web.cache import Cache
from fox_train.classroom.web.roster import Guest, Resources, Roster
from fox_train.classroom.web.trainings import Trainings
from fox_train.classroom.web.worker import Limits, Worker
from fox_train.runs.run_folder import past_agents

# What is kept for all the rules that the options make.
_VARIANTS_BYTES = 150e6
# What is kept for all the rules that records bring, and what making one thing for them may take.
_RECORDS_BYTES = 80e6
_RECORDS_LIMITS = Limits(working_bytes=300e6, core_seconds=60, result_bytes=100e6)
# A record with more actions is played through by a worker.
_LONG_RECORD = 300


class Menu:
    def __init__(self, first: Rules | None, agents: Sequence[str]) -> None:
        self._guests: dict[str, Guest] = {}
        for agent in agents:
            self._guests |= _guests(agent, first)
        policies = [guest.get() for guest in self._guests.values()]
        trained = [each.rules for each in policies if isinstance(each, TrainedAgent)]
        listed = [*filter(None, [first]), *trained, load_rules(game_names()[0])]
        # The menu is finite, so all of its agents are kept, and no record can hold them up.
        self._own = Resources(Cache(), Worker(), solver=Worker())
        self._variants = Resources(Cache(_VARIANTS_BYTES), self._own.worker)
        self._records = Resources(Cache(_RECORDS_BYTES), Worker(_RECORDS_LIMITS))
        self._replayer, self._replaying = Worker(), threading.Lock()
        self.trainings = Trainings()
        self.rosters = {
            rules_label(rules): Roster(rules, self._guests, self._own)
            for rules in dict.fromkeys([*listed, *map(load_rules, preset_names())])
        }

    def rules_named(self, name: str, options: Mapping[str, int]) -> Rules:
        if name not in self.rosters:
            raise FoxError(f"no rules named {name[:80]!r} are on offer")
        rules = self.rosters[name].rules
        offered = {option.key: _choices(option, rules) for option in load_game(rules).options}
        for key, value in options.items():
            if value not in offered.get(key, ()):
                raise FoxError(f"{key[:80]}: {value} is not on offer for these rules")
        return load_rules(rules, **options)

    def roster_for(self, rules: Rules) -> Roster:
        listed = [roster for roster in self.rosters.values() if roster.rules.game == rules.game]
        if same := next((roster for roster in listed if roster.rules == rules), None):
            return same
        is_variant = any(_differ_by_options(rules, roster.rules) for roster in listed)
        return Roster(rules, self._guests, self._variants if is_variant else self._records)

    def match_of(self, record: GameRecord) -> Match:
        if len(record.actions) <= _LONG_RECORD:
            # In turns, so that a burst of records takes only one game's share of the GIL.
            with self._replaying:
                return Match.of_record(record)
        return self._replayer.run(functools.partial(_replayed, record))

    def to_dict(self) -> dict[str, Any]:
        return {"rules": [_listing(name, roster) for name, roster in self.rosters.items()]}

    def close(self) -> None:
        self.trainings.close()
        for worker in (self._own.worker, self._own.solver, self._records.worker, self._replayer):
            if worker is not None:
                worker.close()


def _listing(name: str, roster: Roster) -> dict[str, Any]:
    rules, game, preset = roster.rules, load_game(roster.rules), equal_preset(roster.rules)
    own_name = name.removeprefix(rules.game).strip("-").replace("-", " ") or "standard"
    return {
        "name": name,
        "game": rules.game,
        "title": game.title or rules.game,
        "label": own_name.capitalize() if preset else f"Your rules {own_name}",
        "description": preset_description(preset) if preset else "From the command line.",
        "options": [
            {
                "key": option.key,
                "label": option.label,
                "value": getattr(rules, option.key),
                "choices": list(_choices(option, rules).items()),
                "needs": dict(option.needs),
            }
            for option in game.options
        ],
    }


def _choices(option: Option, rules: Rules) -> dict[int, str]:
    """Rules of one's own may have a value that the rulebook has not."""
    value = getattr(rules, option.key)
    return {**option.choices, value: option.name_of(value)}


def _differ_by_options(rules: Rules, listed: Rules) -> bool:
    options = {option.key: _choices(option, listed) for option in load_game(listed).options}
    return all(
        value == getattr(listed, key) or (key in options and value in options[key])
        for key, value in vars(rules).items()
    )


def _replayed(record: GameRecord, _report: OnProgress) -> Match:
    return Match.of_record(record)


def _guests(name: str, rules: Rules | None) -> dict[str, Guest]:
    """An agent from the command line, and a run's past agents, by their names in requests."""

    def guest(short_name: str, description: str, agent: Policy) -> Guest:
        return Guest(short_name, description, lambda: agent)

    if runs_code(name) and not os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
        if rules is None:
            raise FoxError(f"give the RULES that {name} plays")
        module, _, function = name.partition(":")
        agent = load_agent(name, rules)
        return {f"{function} (from {module})": guest(function, f"The code at {name}.", agent)}
    latest, path = load_weights(name, rules), Path(name)
    past, short = past_agents(path), path.resolve().name.removesuffix(".safetensors")
    guests = {f"{path} ({'latest' if past else 'weights'})": guest(short, f"From {path}.", latest)}
    for steps, file in past.items():
        about = f"{path} after {steps:,} steps of training."
        agent = load_weights(file, rules)
        guests[f"{path} (step {steps:,})"] = guest(f"{short} @{briefly(steps)}", about, agent)
    return guests
