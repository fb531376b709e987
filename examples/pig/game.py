"""Pig's Python side: its spaces, names and pictures."""

from enum import IntEnum

from fox_envs.drawing import art
from fox_envs.drawing.pen import Pen
from fox_envs.drawing.scene import INK, SEAT_COLOURS, Panel, Scene
from fox_envs.engine.game import ActionGroup, Game
from fox_envs.engine.layout import Field, to_move_field
from fox_envs.engine.records import Ending
from pig import play
from pig.records import FACES, PigRules, PigState, PigTables

_ACTIONS = {"roll": "Roll the die into the pot", "hold": "Bank the pot, and end the turn"}


class Loss(IntEnum):
    """The ways in which everyone loses. Pig has none."""


class Pig(Game[PigRules]):
    rules_type, tables_type, state_type = PigRules, PigTables, PigState
    losses = Loss
    cooperative = False
    baseline = play.steady.__name__
    history_fields = ("rolls",)
    most_moves_a_turn = 100

    def observation_fields(self) -> list[Field]:
        return [
            to_move_field(self.rules.players),
            Field("pot", 1, "The pot, over the goal"),
            Field("scores", self.rules.players, "Each score from this seat on, over the goal"),
        ]

    def action_groups(self) -> list[ActionGroup]:
        return [ActionGroup(name, 1, meaning) for name, meaning in _ACTIONS.items()]

    @property
    def chance_outcome_count(self) -> int:
        return FACES + 1

    def fill_tables(self, pig: PigTables) -> None:
        pig.goal = self.rules.goal
        self.layout.write_offsets(self.tables["at"])

    def is_playable(self, state: PigState) -> bool:
        counts = [int(state.pot), *state.score.tolist()]
        return state.rolls >= 0 and all(0 <= count <= self.rules.goal for count in counts)

    def action_name(self, state: PigState, action: int) -> str:
        return list(_ACTIONS)[action]

    def outcome_name(self, state: PigState, outcome: int) -> str:
        return f"die {outcome}"

    def text(self, state: PigState) -> str:
        return f"{_status(state)}\nScores: {state.score[: self.rules.players].tolist()}"

    def scene(self, state: PigState) -> Scene:
        pen = Pen(panel := Panel(640, 360))
        art.heading(panel, _status(state), INK)
        for seat, score in enumerate(state.score[: self.rules.players]):
            pen.text(20, 100 + 60 * seat, f"Player {seat}: {score}", 24, align="start")
            pen.box((220, 85 + 60 * seat, 400 * score / self.rules.goal, 30), SEAT_COLOURS[seat])
        return Scene(_status(state), [panel])


def _status(state: PigState) -> str:
    if state.ending == Ending.WIN:
        return f"Player {state.player} wins"
    return f"Turn {state.turns + 1}: player {state.player} has {state.pot} in the pot"
