"""Outfoxed!, as the engine sees it."""

from collections.abc import Callable, Hashable, Iterable, Mapping

import numpy as np

from fox_envs.arrays import Observations, Records
from fox_envs.drawing.scene import Scene
from fox_envs.engine.game import PLAYERS, ActionGroup, Game, Option
from fox_envs.engine.layout import Field
from fox_envs.engine.records import NONE, first_record, in_python
from fox_envs.games.outfoxed import (  # noqa: F401 (importing the dealer registers its hooks)
    dealer,
    detective,
    dice,
    observation,
    story,
    view,
)
from fox_envs.games.outfoxed.board import parse_board
from fox_envs.games.outfoxed.consistency import is_consistent
from fox_envs.games.outfoxed.records import (
    CLOSENESS,
    FIRST_ACCUSATION,
    MAX_ITEMS,
    MAX_PAWS,
    MAX_SUSPECTS,
    MISS,
    REVEAL,
    SEARCH,
    Loss,
    OutfoxedState,
    OutfoxedTables,
    Phase,
)
from fox_envs.games.outfoxed.rules import OutfoxedRules


class Outfoxed(Game[OutfoxedRules]):
    rules_type = OutfoxedRules
    tables_type = OutfoxedTables
    state_type = OutfoxedState
    losses = Loss
    title = "Outfoxed!"
    options = (
        PLAYERS,
        Option(
            "fox_steps",
            "The fox",
            {3: "fox runs 3 (standard)", 4: "fox runs 4 (hard)", 5: "fox runs 5 (expert)"},
        ),
        Option(
            "accuse_unseen",
            "Accusing",
            {False: "accuse face-up suspects only", True: "accuse unseen suspects too"},
        ),
        Option("from_memory", "Clues", {False: "clues stay in view", True: "clues from memory"}),
    )
    lasting_actions = FIRST_ACCUSATION
    cooperative = True
    baseline = detective.detective.__name__
    baseline_manner = story.DETECTIVE
    history_fields = ("marker_on", "thrown_for", "throw", "throw_look")
    optional_fields = ("apart", "found")

    def __init__(self, rules: OutfoxedRules) -> None:
        self.board = parse_board(rules.board)
        self.first_move = FIRST_ACCUSATION + len(rules.suspects)
        self.keep = self.first_move + len(self.board.spaces)
        super().__init__(rules)

    def observation_fields(self) -> list[Field]:
        return observation.fields(self.rules, self.board)

    def rule_fields(self) -> list[Field]:
        return observation.rule_fields(self.rules, self.board)

    def used_shapes(self) -> Mapping[str, tuple[int, ...]]:
        tables, spaces = first_record(self.tables), len(self.board.spaces)
        # Room for any usual die and fox, so that lists of them share their compiled code.
        paws, steps = max(int(tables.most_paws) + 2, 8), max(self.rules.track_length + 1, 64)
        return {
            "paw_at": (spaces,),
            **dict.fromkeys(("share_of_paws", "search_chance", "reach_chance"), (paws,)),
            **dict.fromkeys(("outfit", "share_of_suspects", "one_in"), (int(tables.suspects) + 1,)),
            "wearers": (int(tables.items),),
            "paw_space": (int(tables.paw_spaces),),
            "share_of_track": (steps,),
            "within": (spaces, max(int(tables.fewest_paws + tables.throws), 8)),
            "outlook": (spaces, CLOSENESS + int(tables.paw_spaces)),
            "distance": (spaces, spaces),
            "observed_rules": (max(int(tables.fixed_values), 1),),
        }

    def sharing_key(self) -> Hashable:
        tables = first_record(self.tables)
        return self.rules.board, int(tables.fewest_paws), int(tables.most_paws)

    def action_groups(self) -> list[ActionGroup]:
        judging = int(self.rules.from_memory)
        return [
            ActionGroup("search", 1, "Throw for paws"),
            ActionGroup("reveal", 1, "Throw for eyes"),
            ActionGroup("accuse", len(self.rules.suspects), "Name a suspect, in the deck's order"),
            ActionGroup("move", len(self.board.spaces), "Go to a space, in reading order"),
            ActionGroup("keep", judging, "Leave the revealed card in the game"),
            ActionGroup("remove", judging, "Take the revealed card out of the game"),
        ]

    @property
    def chance_outcome_count(self) -> int:
        return max(MAX_PAWS + 1, MAX_ITEMS, MAX_SUSPECTS)

    def fill_tables(self, tables: OutfoxedTables) -> None:
        rules, board, items = self.rules, self.board, self.rules.items
        tables.fox_steps = rules.fox_steps
        tables.track_length = rules.track_length
        tables.accuse_unseen = rules.accuse_unseen
        tables.from_memory = rules.from_memory
        tables.first_move = self.first_move
        tables.keep = self.keep
        tables.remove = self.keep + 1

        tables.reveal_chance = dice.reveal_chance(rules.die)
        tables.search_chance[:] = dice.search_chances(rules.die)
        tables.most_paws = int(np.flatnonzero(tables.search_chance)[-1])

        tables.suspects = len(rules.suspects)
        tables.items = len(items)
        for number, suspect in enumerate(rules.suspects):
            for item in map(items.index, suspect.wears):
                tables.wearers[item] |= 1 << number
                tables.outfit[number] |= 1 << item

        spaces, paws = len(board.spaces), len(board.paw_spaces)
        tables.spaces = spaces
        tables.paw_spaces = paws
        tables.start = board.start
        tables.paw_space[:paws] = board.paw_spaces
        tables.paw_at[:] = NONE
        tables.paw_at[board.paw_spaces] = range(paws)
        tables.distance[:spaces, :spaces] = board.distances
        self.layout.write_offsets(self.tables["at"])
        observation.fill_tables(board, tables)
        if rules.observe_rules:
            observation.fill_observed_rules(rules, board, tables)

    def recall_fields(self) -> list[Field]:
        meaning = "Each item: its answer, worn (1) or not (−1)"
        answers = Field("all_answers", len(self.rules.items), meaning, low=-1)
        return [answers] if self.rules.from_memory else []

    def recall(self, state: OutfoxedState) -> Observations:
        items = np.arange(len(self.rules.items) if self.rules.from_memory else 0)
        return np.array(2 * (state.worn >> items & 1) - (state.answered >> items & 1), np.float32)

    def seat_players(self, records: Records, apart: bool) -> None:
        if not self.rules.from_memory:
            return
        rows = np.flatnonzero(records["apart"] != apart)
        records["apart"], records["found"][rows] = apart, 0
        if apart:
            # All that a team's state holds is the answer that ended the turn before this one.
            rows = rows[records["phase"][rows] == Phase.CHOOSE.value]
            finders = (records["player"][rows].astype(int) - 1) % self.rules.players
            records["found"][rows, finders] = records["marker"][rows] + 1

    def deductions(self, state: OutfoxedState) -> str:
        names = [self.rules.suspects[suspect].name for suspect in view.members(state.possible)]
        return f"Still possible ({len(names)}): {', '.join(names)}"

    def is_playable(self, state: OutfoxedState) -> bool:
        return is_consistent(first_record(self.tables), state)

    def action_name(self, state: OutfoxedState, action: int) -> str:
        if action in (SEARCH, REVEAL):
            return "search" if action == SEARCH else "reveal"
        if action < self.first_move:
            return f"accuse {self.rules.suspects[action - FIRST_ACCUSATION].name}"
        if action < self.keep:
            return f"move to {self.board.space_name(action - self.first_move)}"
        judged = [self.rules.suspects[card].name for card in view.members(state.just_turned)[:1]]
        return " ".join(["keep" if action == self.keep else "remove", *judged])

    def outcome_name(self, state: OutfoxedState, outcome: int) -> str:
        if state.phase == Phase.SEARCH_THROW:
            return "miss" if outcome == MISS else f"{outcome} paws"
        if state.phase == Phase.REVEAL_THROW:
            return "miss" if outcome == MISS else "eyes"
        if state.phase == Phase.MARKER:
            return f"marker {self.rules.items[outcome]}"
        if state.phase == Phase.ANSWER:
            return f"{self.rules.items[state.marker]} {'yes' if outcome else 'no'}"
        kind = "thief" if state.phase == Phase.THIEF else "card"
        return f"{kind} {self.rules.suspects[outcome].name}"

    def rules_in_words(self) -> Iterable[str]:
        return story.rules_in_words(self.rules)

    def rules_for_people(self) -> Iterable[str]:
        return story.rules_for_people(self.rules)

    def key_to_scene(self) -> Iterable[str]:
        return story.KEY_TO_SCENE

    def notes_for_readers(self) -> Iterable[str]:
        return story.notes_for_readers(self.rules)

    def action_in_words(self, state: OutfoxedState, action: int) -> str:
        if action in (SEARCH, REVEAL):
            return "Search for a clue (paws)" if action == SEARCH else "Reveal suspects (eyes)"
        if self.first_move <= action < self.keep:
            return story.way_to(self.board, state, action - self.first_move)
        name = self.action_name(state, action)
        return name[0].upper() + name[1:]

    def question_before(self, state: OutfoxedState, action: int) -> str:
        if not FIRST_ACCUSATION <= action < self.first_move:
            return ""
        name = self.rules.suspects[action - FIRST_ACCUSATION].name
        return f"Accuse {name}? That ends the game, and everyone loses if you are wrong."

    def known(self, state: OutfoxedState) -> Mapping[str, list[str]]:
        if not (self.rules.accuse_unseen or self.rules.observe_rules):
            return {}
        return self.known_to_readers(state)

    def known_to_readers(self, state: OutfoxedState) -> Mapping[str, list[str]]:
        return {"Who wears what": list(story.outfits(self.rules, state))}

    def tell(
        self, before: OutfoxedState, move: int, after: OutfoxedState, is_chance: bool
    ) -> Iterable[str]:
        return story.Teller(self.rules, self.board, in_python(before), in_python(after)).tell(move)

    def tell_secrets(self, ended: OutfoxedState, deal: Callable[[], int]) -> Iterable[str]:
        if ended.thief != NONE:
            return []
        ended.phase = Phase.THIEF
        ended.thief = deal()
        return [story.thief_was(self.rules, ended.thief)]

    def text(self, state: OutfoxedState) -> str:
        return view.text(self.rules, self.board, state)

    def scene(self, state: OutfoxedState) -> Scene:
        from fox_envs.games.outfoxed.picture import scene

        return scene(self, in_python(state))
