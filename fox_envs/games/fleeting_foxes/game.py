"""Fleeting Foxes, as the engine sees it."""

from collections.abc import Iterable, Mapping

import numpy as np

from fox_envs.drawing.scene import Scene
from fox_envs.engine.game import PLAYERS, ActionGroup, Game, Option
from fox_envs.engine.layout import Field
from fox_envs.engine.records import NONE, first_record, in_python
from fox_envs.games.fleeting_foxes import greedy, observation, story, view
from fox_envs.games.fleeting_foxes.consistency import is_consistent
from fox_envs.games.fleeting_foxes.play import gap_after
from fox_envs.games.fleeting_foxes.records import (
    MAX_FOXES,
    MAX_PIPS,
    Loss,
    Phase,
    RaceState,
    RaceTables,
)
from fox_envs.games.fleeting_foxes.rules import SQUARE_BONUS, RaceRules


class FleetingFoxes(Game[RaceRules]):
    rules_type = RaceRules
    tables_type = RaceTables
    state_type = RaceState
    losses = Loss
    title = "Fleeting Foxes"
    options = (
        PLAYERS,
        Option(
            "neutral_fox",
            "Fourth fox",
            {False: "no neutral fox", True: "with a neutral fox"},
            needs={"players": 3},
        ),
    )
    cooperative = False
    baseline = greedy.greedy.__name__
    baseline_manner = story.GREEDY
    baseline_is_branchless = True
    history_fields = ("last_die", "last_hen_die")

    def observation_fields(self) -> list[Field]:
        return observation.fields(self.rules)

    def rule_fields(self) -> list[Field]:
        return observation.rule_fields(self.rules)

    def used_shapes(self) -> Mapping[str, tuple[int, ...]]:
        rules, gaps = self.rules, int(self.tables["gaps"][0])
        length, pips = len(rules.track), max(*rules.fox_die, *rules.hen_die) + 1
        moves = dict.fromkeys(("square_ahead", "landing", "gain", "reach"), (length, pips))
        return {
            **moves,
            **dict.fromkeys(("is_free", "free_mask"), (1, 1, 1)),
            **dict.fromkeys(("cell_after", "has_caught"), (1,)),
            **dict.fromkeys(("face_bit", "is_high"), (pips,)),
            "outlook": (1, 1),
            "outlook_counts": (length * gaps,),
            "squares_ahead": (length, len(rules.fox_faces)),
            "greedy_rank": (rules.players, 2, MAX_FOXES),
            "free_places": (rules.players, 1 << MAX_FOXES),
            "track_twice": (2 * length,),
        }

    def action_groups(self) -> list[ActionGroup]:
        meaning = "Give the die to the fox at this place, counted from the mover's first fox"
        return [ActionGroup("give", self.rules.foxes, meaning)]

    @property
    def chance_outcome_count(self) -> int:
        return max(*self.rules.fox_die, *self.rules.hen_die) + 1

    def fill_tables(self, race: RaceTables) -> None:
        rules, length = self.rules, len(self.rules.track)
        race.foxes = rules.foxes
        race.length = length
        race.hen_start = rules.hen_start
        race.fox_die_size = len(rules.fox_die)
        race.hen_die_size = len(rules.hen_die)
        race.fox_die[: len(rules.fox_die)] = rules.fox_die
        race.hen_die[: len(rules.hen_die)] = rules.hen_die
        race.all_foxes = (1 << rules.foxes) - 1
        for fox in range(rules.foxes):
            owner = rules.owner(fox)
            race.owner[fox] = NONE if owner is None else owner
        for seat in range(rules.players):
            foxes = race.fox_at_place[seat, : rules.foxes] = rules.foxes_from(seat)
            race.free_places[seat] = [
                sum(1 << place for place, fox in enumerate(foxes) if not moved >> fox & 1)
                for moved in range(1 << MAX_FOXES)
            ]

        pips = np.arange(MAX_PIPS + 1)
        ahead = (np.arange(length)[:, None] + pips) % length
        # Without a die nothing happens, though a winner may stand on a special square.
        bonus = np.array([SQUARE_BONUS[kind] for kind in rules.track])[ahead] * (pips > 0)
        race.square_ahead[:length, pips] = ahead
        race.landing[:length, pips] = (ahead + bonus) % length
        race.gain[:length, pips] = pips + bonus
        race.reach[:length, pips] = pips + bonus.clip(min=0)
        self.tables["at"] = observation.shape_of(rules)
        greedy.fill_tables(rules, race)
        observation.fill_tables(rules, race)

    def is_playable(self, state: RaceState) -> bool:
        return is_consistent(self.rules, state)

    def action_name(self, state: RaceState, action: int) -> str:
        fox = self.rules.foxes_from(int(state.player))[action]
        return f"move {view.fox_name(self.rules, fox)}"

    def outcome_name(self, state: RaceState, outcome: int) -> str:
        return f"{'fox' if state.phase == Phase.FOX_ROLL else 'hen'} die {outcome}"

    def rules_in_words(self) -> Iterable[str]:
        return story.rules_in_words(self.rules)

    def notes_for_readers(self) -> Iterable[str]:
        return story.notes_for_readers(self.rules)

    def gap_if_given(self, state: RaceState, fox: int) -> int:
        """How far behind the hen this fox would end, if it got the die."""
        square, gap = int(state.square[fox]), int(state.gap[fox])
        return gap_after(first_record(self.tables), square, gap, int(state.die))

    def action_in_words(self, state: RaceState, action: int) -> str:
        fox, die = self.rules.foxes_from(int(state.player))[action], int(state.die)
        after = self.gap_if_given(state, fox)
        result = f"{state.gap[fox]} → {after} behind" if after else "catches the hen"
        result += story.landing(self.rules, state, fox)
        return f"The {die} to {view.fox_name(self.rules, fox)}: {result}"

    def tell(
        self, before: RaceState, move: int, after: RaceState, is_chance: bool
    ) -> Iterable[str]:
        return story.tell(self.rules, in_python(before), move, in_python(after))

    def text(self, state: RaceState) -> str:
        return view.text(self.rules, state)

    def scene(self, state: RaceState) -> Scene:
        from fox_envs.games.fleeting_foxes.picture import scene

        return scene(self, in_python(state))
