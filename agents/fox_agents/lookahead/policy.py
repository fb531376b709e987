"""The `lookahead` policy."""

import numpy as np

from fox_agents.lookahead.search import write_action_values
from fox_agents.lookahead.threats import threat_table
from fox_agents.value_policy import ValuePolicy
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Floats
from fox_envs.catalog import load_game
from fox_envs.games.fleeting_foxes.game import FleetingFoxes


class Lookahead(ValuePolicy):
    """Looks two dice ahead, and rates a position by the mover's share of the threats to end it."""

    name = "lookahead"
    thread_safe = True
    #: Solved tables are stored under this number, so it must rise whenever a choice changes.
    version = 1

    def __init__(self, rules: Rules) -> None:
        game = load_game(rules)
        if not isinstance(game, FleetingFoxes):
            raise FoxError(f"{self.name} plays fleeting-foxes, not {game.rules.game}")
        super().__init__(game.rules)
        self._threats = threat_table(game)

    def action_values(self, decisions: Decisions) -> Floats:
        game = decisions.game
        # Compiled code would read past the table of threats on a longer track.
        self.check(game.rules)
        values = np.full((len(decisions), game.action_count), np.nan)
        write_action_values.of(type(game))(game.tables, self._threats, decisions.records, values)
        return values
