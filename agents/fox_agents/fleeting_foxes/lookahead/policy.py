"""The `lookahead` policy."""

import functools

import numpy as np

from fox_agents.fleeting_foxes.lookahead.calibration import Calibration
from fox_agents.fleeting_foxes.lookahead.search import LEAST_THREAT, write_action_values
from fox_agents.fleeting_foxes.lookahead.threats import TO_END, threat_table
from fox_agents.value_policy import ValuePolicy, best_actions, solved_form
from fox_envs import Decisions, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.records import first_record
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.scripted import BaselinePolicy
from fox_envs.task import Task


class Lookahead(ValuePolicy):
    """Looks two dice ahead, and rates a position by the mover's share of the threats to end it."""

    name = "lookahead"
    manner = (
        "looks two dice ahead, and takes the move that leaves its own foxes the largest share of "
        "all the threats to end the race"
    )
    thread_safe = True
    #: Solved tables are stored under this name, whose number must rise whenever a choice changes.
    identity = "lookahead 1"

    def __init__(self, rules: Rules, opponent: Policy | None = None) -> None:
        """The win chances are against `opponent`, by default `greedy`. The moves ignore it."""
        game = FleetingFoxes.of(rules)
        super().__init__(game.rules)
        self._threats = threat_table(game)
        self._task = Task.of(solved_form(game.rules), opponent or BaselinePolicy(game))

    def action_values(self, decisions: Decisions) -> Floats:
        scores = self._scores(decisions)
        if self._calibration is None:
            return scores
        return self._calibration(scores, self._urgency(decisions))

    def choose(self, decisions: Decisions, action_values: Floats) -> Ints:
        return self.act(decisions)

    def act(self, decisions: Decisions) -> Ints:
        # By the scores, so that playing needs no calibration, and its rounding breaks no tie.
        return best_actions(self._scores(decisions))

    def settle(self) -> None:
        _ = self._calibration

    @functools.cached_property
    def _calibration(self) -> Calibration | None:
        return Calibration.by_play(self._task, self._scores, self._urgency)

    def _urgency(self, decisions: Decisions) -> Floats:
        """The logarithm of all the threats to end the race, were the turn over."""
        records, places = decisions.records, np.arange(len(self._threats))
        foxes = first_record(decisions.game.tables).fox_at_place[decisions.seats][:, places]
        squares, gaps = (np.take_along_axis(records[key], foxes, 1) for key in ("square", "gap"))
        total = self._threats[places, 0, squares, gaps, TO_END].sum(axis=1)
        urgency: Floats = np.log(total + LEAST_THREAT)
        return urgency

    def _scores(self, decisions: Decisions) -> Floats:
        """Shares of the threats. They rank moves well, but are far from win chances."""
        game = decisions.game
        # Compiled code would read past the table of threats on a longer track.
        self.check(game.rules)
        values = np.full((len(decisions), game.action_count), np.nan)
        write_action_values.of(type(game))(game.tables, self._threats, decisions.records, values)
        return values
