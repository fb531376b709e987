"""Many games stepped by one compiled call. Every environment is a view of a batch."""

import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NoReturn, Self, TypeAlias

import numpy as np
from gymnasium.error import ResetNeeded

from fox_envs.arrays import Ints, Masks, Observations, Records
from fox_envs.engine import position_kernels
from fox_envs.engine.chance import game_key, seed_word
from fox_envs.engine.drive import MAX_DEALS_WITHOUT_A_TURN, Pass, drive, observe_rows
from fox_envs.engine.plan import AfterEnd, Plan, Script, Seating, Slot, Stage, StepResult
from fox_envs.engine.records import first_record
from fox_envs.errors import FoxError, IllegalActionError
from fox_envs.playing.player import Player
from fox_envs.playing.row_rules import RowRules
from fox_envs.playing.seats import OtherSeats
from fox_envs.playing.stories import Stories, Story
from fox_envs.policy import Policy, checked_manner
from fox_envs.scripted import script_of
from fox_envs.settings.validation import checked_number
from fox_envs.state import State
from fox_envs.states import States
from fox_envs.task import Task
from fox_envs.threads import checked_threads, in_pieces

IllegalMode: TypeAlias = Literal["substitute", "raise"]

# With fewer games than this for each thread, handing them over costs about as much as it saves.
_GAMES_A_THREAD = 4096
_RESULTS_A_THREAD = 32_768
_BOTH = Pass.CHECK | Pass.PLAY


class Batch:
    """Games in numbered rows, each waiting for the caller's next action.

    `reset` and `step` write into the arrays that they are given, and into `results`. A caller
    who holds every seat is one team, unless it plays them as `seats_apart`.
    """

    def __init__(
        self,
        task: Task[Any],
        size: int,
        *,
        seating: int = Seating.EVERY,
        after_end: AfterEnd = AfterEnd.WAIT,
        illegal: IllegalMode = "substitute",
        skip_unplayed: bool = True,
        seats_apart: bool = False,
        threads: int | None = 1,
    ) -> None:
        if illegal not in ("substitute", "raise"):
            raise FoxError(f"illegal should be 'substitute' or 'raise', not {illegal!r}")
        if after_end == AfterEnd.DEAL_AT_ONCE and not skip_unplayed:
            raise FoxError("dealing at once needs skip_unplayed: a step reports only one ending")
        #: Of a list, the first rule set.
        self.game = game = task.game
        self.size = size
        self._threads = checked_threads(threads)
        self.states = game.state_type.zeros(size)
        self._seats_apart = seats_apart or seating != Seating.EVERY
        game.seat_players(self.states, self._seats_apart)
        self.slots = Slot.zeros(size)
        self.results = StepResult.zeros(size)
        self.all_rows: Ints = np.arange(size, dtype=np.int64)
        self.final_observations = np.zeros(
            (size if after_end == AfterEnd.DEAL_AT_ONCE else 0, game.layout.size), np.float32
        )
        self.has_warned = False
        self._seeded = np.zeros(size, np.bool_)
        self._dealt = np.zeros(size, np.bool_)
        self._waiting = np.zeros(size, np.int64)
        self.seats = OtherSeats(task, size)
        self.row_rules = RowRules(task.rule_sets, size, self.seats.check)
        self.stories = Stories(self.seats.manners) if self.seats.read_stories else None
        self._plan = Plan.zeros()
        plan = first_record(self._plan)
        plan.seating = seating
        plan.after_end = after_end
        plan.strict = illegal == "raise"
        plan.skip_unplayed = skip_unplayed
        self.play_for_caller(None)

    @classmethod
    def of_environment(cls, task: Task[Any], size: int, seat: int | None, **options: Any) -> Self:
        """For a single agent: one seat, drawn for each game unless it is given, or a whole team."""
        seating: int = Seating.DRAWN if task.others else Seating.EVERY
        if seat is not None:
            if not task.others:
                raise FoxError(
                    f"one agent plays the whole team in {task.rules.game}, so it takes no seat "
                    "unless it has a partner"
                )
            seating = checked_number("seat", seat, 0, task.rules.players - 1)
        return cls(task, checked_number("num_envs", size, lowest=1), seating=seating, **options)

    def play_for_caller(self, policy: Policy | None) -> None:
        """Let the engine decide for the caller too, if it has a script for this policy."""
        scripts = self.seats.scripts(script_of(policy)) * (self.stories is None)
        plan, seats = first_record(self._plan), self.game.rules.players
        plan.script[:], plan.has_scripts = scripts, scripts.any()
        plan.chooses_ahead = self.game.baseline_is_branchless and Script.RANDOM.value not in scripts
        plan.asks_rivals = plan.seating != Seating.EVERY and not scripts[1, 1:seats].all()

    def keep_stories(self) -> None:
        """From the next reset on."""
        self.stories = self.stories or Stories(self.seats.manners)
        self.play_for_caller(None)

    def seat(self, policy: Policy, lenient: bool = False) -> Player:
        """A player of the caller's seat. Make it before the first reset."""
        if policy.reads_story:
            self.keep_stories()
        if self.stories is not None:
            self.stories.manners[0] = checked_manner(policy)
        return Player(policy, self.game, self.size, lenient)

    def _decide(self, player: Player, rows: Ints) -> Ints:
        """A policy's actions in rows where it is to move. It is asked once for each rule set."""
        actions = np.empty(len(rows), np.int64)
        for game, among in self.row_rules.by_game(rows):
            actions[among] = player.decide(self.states, self.slots, rows[among], game, self.stories)
        return actions

    def new_outputs(self, observing: bool = True) -> tuple[Observations, Masks]:
        """Where policies observe for themselves, the batch needs only its masks, as scratch."""
        return (
            np.empty((self.size * observing, self.game.layout.size), np.float32),
            np.empty((self.size, self.game.action_count), np.int8),
        )

    def seed(self, rows: Ints, seeds: Sequence[int | None]) -> None:
        """Start these rows on game 0 of their seeds. None lets a row that has a seed go on."""
        chosen = [
            (row, seed_word(seed))
            for row, seed in zip(rows.tolist(), seeds, strict=True)
            if seed is not None or not self._seeded[row]
        ]
        reseeded = np.array([row for row, _ in chosen], np.int64)
        self.slots["seed"][reseeded] = np.array([word for _, word in chosen], np.uint64)
        self.slots["next_game"][reseeded] = 0
        self._seeded[reseeded] = True
        if self.row_rules.endless is not None and 0 in reseeded:
            self.row_rules.start_pages()

    def change_luck(self, seeds: Sequence[int]) -> None:
        """Give every row another dealer, for the rest of its game and for the games to come."""
        self.slots["seed"] = self.slots["key"] = np.array(seeds, np.uint64)

    def give_up(self, rows: Ints) -> None:
        """Treat these rows' games as ended. Their next step deals, unless the batch waits."""
        waits = self._plan["after_end"].item() == AfterEnd.WAIT
        self._leave_games(rows, Stage.FINISHED if waits else Stage.TO_DEAL)

    def reset(self, rows: Ints, observations: Observations, masks: Masks) -> None:
        """Deal the next game in these rows."""
        self._leave_games(rows, Stage.TO_DEAL)
        self.seats.forget(rows)
        self.step(rows, rows, observations, masks)  # a row that is to be dealt ignores its action
        self._dealt[rows] = True

    def start_from(self, positions: Records) -> None:
        """In place of a first reset: each row's next game goes on from its player's decision."""
        slots, movers = self.slots, positions["player"]
        self.states[:], self.results["seat"], self._dealt[:] = positions, movers, True
        seeds: Any = slots["seed"]
        games: Any = slots["next_game"]
        slots["key"], slots["stage"] = game_key(seeds, games), Stage.PLAYING
        slots["seat"] = Seating.EVERY if self._plan["seating"].item() == Seating.EVERY else movers
        slots["next_game"] += 1
        if self.stories is not None:
            self.stories.by_row = {row: Story(self.state(row)) for row in range(self.size)}

    def step(self, rows: Ints, actions: Ints, observations: Observations, masks: Masks) -> None:
        """Play the caller's int64 actions, then chance and the opponents."""
        if self.row_rules.endless is not None:
            self.row_rules.turn_pages(self.slots)
        waiting = self._drive(rows, actions, False, observations, masks)
        if waiting:
            self._play_rivals(waiting, observations, masks)

    def on_threads(self, kernel: Callable[..., bool]) -> Callable[..., bool]:
        """Shares out a quick kernel, whose arrays have a row a game and whose result means any."""
        if self._threads == 1 or self.size < 2 * _RESULTS_A_THREAD:
            return kernel

        def run(*arrays: Any) -> bool:
            def work(part: slice) -> bool:
                return kernel(*(array[part] for array in arrays))

            results = in_pieces(work, self.size, self._threads, _RESULTS_A_THREAD)
            return any(result for _, result in results)

        return run

    def observe(self, rows: Ints, observations: Observations, masks: Masks) -> None:
        """Write again what the last step wrote for these rows."""
        if not self._dealt[rows].all():
            raise ResetNeeded("call reset() on all the games first")
        if len(rows):
            tables, form = self.row_rules.tables()
            write = observe_rows.of(type(self.game), form)
            write(tables, self.states, self.results, rows, observations, masks)

    def legal_masks(self) -> Masks:
        if not self._dealt.all():
            raise ResetNeeded("call reset() first")
        masks = np.empty((self.size, self.game.action_count), np.int8)
        tables, form = self.row_rules.tables()
        position_kernels.legal_masks.of(type(self.game), form)(tables, self.states, masks)
        return masks

    def state(self, row: int) -> State:
        if not self._dealt[row]:
            raise ResetNeeded("call reset() first")
        return State.of_record(self.row_rules.game_of(row), self.states, row)

    def all_states(self) -> States:
        (_, states), *others = self.states_by_rules()
        if others:
            raise FoxError("States are under one rule set, and these games are under several")
        return states

    def states_by_rules(self) -> Iterator[tuple[Ints | slice, States]]:
        if not self._dealt.all():
            raise ResetNeeded("call reset() first")
        for game, among in self.row_rules.by_game(self.all_rows):
            yield among, States.of_records(game, self.states.take(self.all_rows[among]))

    def put_state(self, row: int, state: State) -> None:
        """Go on from another position, whose player the caller now is, under the same dealer."""
        if not self._dealt[row]:
            raise ResetNeeded("call reset() first")
        if not isinstance(state, State):
            raise FoxError(f"expected a State, not {type(state).__name__}")
        if state.is_over or state.is_chance:
            raise FoxError("an environment can only go on from a state where a player is to move")
        self.row_rules.hold(row, state.rules)
        self.states[row] = state.record[0]
        self.row_rules.game_of(row).seat_players(self.states[row : row + 1], self._seats_apart)
        self._leave_games(self.all_rows[row : row + 1], Stage.PLAYING)
        self.results["seat"][row] = state.player
        if self.slots["seat"][row] != Seating.EVERY:
            self.slots["seat"][row] = state.player
        self.seats.forget(self.all_rows[row : row + 1])
        if self.stories is not None:
            self.stories.by_row[row] = Story(state.clone())

    def warn_of_substitute(self, where: str = "info['illegal_action']") -> None:
        if not self.has_warned:
            self.has_warned = True
            warnings.warn(
                f"An illegal action was replaced by a legal one (see {where}). "
                "Choose from the action mask, or pass illegal='raise'. This is said only once.",
                stacklevel=3,
            )

    def _leave_games(self, rows: Ints, stage: Stage) -> None:
        """A game that is left unfinished takes those that were skipped before it along."""
        self.slots["stage"][rows] = stage
        self.slots["skipped_games"][rows] = self.slots["skipped_wins"][rows] = 0

    def _drive(
        self, rows: Ints, actions: Ints, for_rivals: bool, observations: Observations, masks: Masks
    ) -> int:
        before = self.slots if self.stories is None else self.slots.take(rows)
        if self._threads > 1 and len(rows) >= 2 * _GAMES_A_THREAD:
            waiting = self._drive_on_threads(rows, actions, for_rivals, observations, masks)
        else:
            waiting = self._call(
                _BOTH, rows, actions, for_rivals, observations, masks, self._waiting
            )
        if waiting < 0:
            self._refuse(int(rows[-1 - waiting]), int(actions[-1 - waiting]), for_rivals)
        if self.stories is not None:
            self.stories.follow(rows, actions, before, self.slots, self.row_rules.game_of)
        return waiting

    def _drive_on_threads(
        self, rows: Ints, actions: Ints, for_rivals: bool, observations: Observations, masks: Masks
    ) -> int:
        def run(passes: Pass, part: slice) -> int:
            arguments = rows[part], actions[part], for_rivals, observations, masks
            return self._call(passes.value, *arguments, self._waiting[part])

        # All actions are checked before any is played, so that a refusal changes nothing.
        for passes in (Pass.CHECK, Pass.PLAY):
            work = functools.partial(run, passes)
            results = in_pieces(work, len(rows), self._threads, _GAMES_A_THREAD)
            for part, result in results:
                if result < 0:
                    return int(result - part.start)
        waiting = np.concatenate([self._waiting[part][:count] for part, count in results])
        self._waiting[: len(waiting)] = waiting
        return len(waiting)

    def _call(
        self,
        passes: int,
        rows: Ints,
        actions: Ints,
        for_rivals: bool,
        observations: Observations,
        masks: Masks,
        waiting: Ints,
    ) -> int:
        tables, form = self.row_rules.tables()
        return drive.direct(type(self.game), form)(
            tables,
            self._plan,
            self.states,
            self.slots,
            self.results,
            passes,
            rows,
            actions,
            for_rivals,
            observations,
            masks,
            self.final_observations,
            waiting,
        )

    def _play_rivals(self, waiting: int, observations: Observations, masks: Masks) -> None:
        try:
            while waiting:
                rows = self._waiting[:waiting].copy()
                actions = np.empty(waiting, np.int64)
                for player, among in self.seats.to_move(self.states, self.slots, rows):
                    actions[among] = self._decide(player, rows[among])
                waiting = self._drive(rows, actions, True, observations, masks)
        except BaseException:
            self._abandon()
            raise

    def _abandon(self) -> None:
        """After a step that broke off, any row may be undealt or at an opponent's turn."""
        self.slots["stage"] = Stage.FINISHED
        self._dealt[:] = False

    def _refuse(self, row: int, action: int, for_rivals: bool) -> NoReturn:
        where = f"game {row} of the batch: " if self.size > 1 else ""
        stage = self.slots["stage"][row]
        if stage == Stage.FINISHED:
            raise ResetNeeded(f"{where}no game is in progress; call reset()")
        if stage == Stage.TO_DEAL:
            self._abandon()
            raise FoxError(
                f"seat {self.slots['seat'][row]} got no turn in {MAX_DEALS_WITHOUT_A_TURN} games "
                "in a row: under these rules the game ends before it; choose an earlier seat"
            )
        if for_rivals:
            where = f"{self.seats.named(self.states, self.slots, row)}: "
        state = State.of_record(self.row_rules.game_of(row), self.states, row)
        raise IllegalActionError(where + state.why_illegal(action))
