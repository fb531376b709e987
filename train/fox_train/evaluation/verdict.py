"""What a judge notes of one batch of an agent's games."""

import copy
import dataclasses
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from fox_agents import ValuePolicy
from fox_agents.critics import as_win_chances, checked_returns
from fox_agents.game_agents import game_agents
from fox_agents.trained.agent import TrainedAgent
from fox_envs import Decisions, FoxError, Policy
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.game import Game
from fox_envs.playing.player import NO_ACTION
from fox_envs.saved_state import state_columns
from fox_train.evaluation.breakdown import MistakeLog, kinds_of, mistake_in
from fox_train.evaluation.columns import Columns, row_of
from fox_train.evaluation.judge import DECIMALS, Weighing, costliest
from fox_train.evaluation.results import Mistake

# Far more than the size of a batch can change a network's win chances by.
_ROUNDING = 1e-5
_IN_ORDER = ("kind", "legal_moves", "action", "best_action", "win_chance", "best_win_chance")


class Explained(NamedTuple):
    costliest: list[Mistake]
    log: MistakeLog
    #: A row for each decision, game by game. Until `with_positions`, each position is one cell.
    decisions: Columns


def with_positions(decisions: Columns, game: Game[Any]) -> Columns:
    """With a column for each field. Whole records are joined far faster than those columns."""
    rest = {name: values for name, values in decisions.items() if name != "state"}
    return rest | state_columns(decisions["state"].view(game.state_type.dtype()))


class Verdict:
    """The win chance that the agent's decisions lose in each game."""

    def __init__(self, values: ValuePolicy, games: range) -> None:
        self._values, self._games = values, games
        self.lost = np.zeros(len(games))

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        weighing = Weighing(self._values, decisions)
        self.lost[rows] += weighing.short_of_best(weighing.after(actions))


class FullVerdict(Verdict):
    """It also keeps every decision, until the batch has ended."""

    def __init__(self, values: ValuePolicy, games: range, game: Game[Any]) -> None:
        super().__init__(values, games)
        self._game, self._may_have_critic = game, True
        self._returns: Floats | None = None
        self._noted: dict[str, list[Any]] = defaultdict(list)
        self._positions: list[Any] = [np.zeros(0, np.uint8)]
        #: The judge's values in the positions where the agent lost something.
        self._chances: list[Floats] = []
        # A game may end before the agent's turn, and so may all of a batch.
        for name in ("game", "legal_moves", "action"):
            self._noted[name].append(np.zeros(0, np.int64))
        for name in ("win_chance", "loss"):
            self._noted[name].append(np.zeros(0))

    def ask_critic(self, agent: Policy, decisions: Decisions) -> None:
        """Before the agent acts, and without touching what it will be shown."""
        if self._may_have_critic:
            own = decisions.take(np.arange(len(decisions)))
            own.memory = copy.deepcopy(decisions.memory)
            try:
                self._returns = checked_returns(agent, own)
            except Exception as error:
                error.add_note("--no-critic (in Python, critic=False) leaves its values out")
                raise
            self._may_have_critic = self._returns is not None

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        weighing = Weighing(self._values, decisions)
        left = weighing.after(actions)
        self.lost[rows] += (losses := weighing.short_of_best(left))
        self._positions.append(decisions.records.view(np.uint8))
        self._chances.append(weighing.chances.compress(losses > 0, axis=0))
        columns = {
            "game": rows + self._games.start,
            "legal_moves": np.einsum("ra->r", decisions.masks, dtype=np.int64),
            "action": actions.copy(),
            "win_chance": left,
            "loss": losses,
            **({} if self._returns is None else _critics_columns(self._returns, actions)),
        }
        for name, values in columns.items():
            self._noted[name].append(values)

    def explained(self, outcomes: Ints, listed: int) -> Explained:
        """`listed` is how many of the costliest decisions to give."""
        noted = {name: np.concatenate(values) for name, values in self._noted.items()}
        if any(len(values) != len(noted["game"]) for values in noted.values()):
            raise FoxError("expected_returns should give values of one kind in every position")
        places = noted["game"] - self._games.start
        # Numbers this small are sorted by radix.
        order = np.argsort(places.astype(np.min_scalar_type(len(self._games))), kind="stable")
        counts = np.bincount(places, minlength=len(self._games))
        records = np.concatenate(self._positions).view(self._game.state_type.dtype())
        noted |= self._verdicts(records, noted)
        records = records.take(order)
        games, rest = noted.pop("game")[order], {name: each[order] for name, each in noted.items()}
        decisions = {
            "game": games,
            "step": np.arange(len(games)) - np.repeat(counts.cumsum() - counts, counts),
            "turn": records["turns"] + 1,
            "seat": records["player"],
            **{name: rest[name] for name in _IN_ORDER},
            **rest,
            "outcome": np.repeat(outcomes, counts),
            "state": records.view(f"V{records.itemsize}"),
        }
        whole = with_positions(decisions, self._game)
        return Explained(self._costliest(whole, records, listed), MistakeLog.of(whole), decisions)

    def _verdicts(self, records: Records, noted: Columns) -> Columns:
        """A move that lost nothing is its own best move, so only mistakes need another look."""
        rules, actions, rows = self._game.rules, noted["action"], np.flatnonzero(noted["loss"] > 0)
        best, chance = actions.copy(), noted["win_chance"].copy()
        kinds = np.full(len(actions), -1, np.int8)
        wrong = Decisions.of_records(self._game, records.take(rows))
        if len(rows):
            chances = np.concatenate(self._chances)
            best[rows] = self._values.choose(wrong, chances)
            chance[rows] = chances[np.arange(len(rows)), best[rows]]
            kinds[rows] = len(kinds_of(rules)) - 1
        if not (moved := actions[rows] != NO_ACTION).all():
            rows, wrong = rows[moved], Decisions.of_records(self._game, records.take(rows[moved]))
        if len(rows):
            kinds[rows] = game_agents(rules).mistakes.of(wrong, actions[rows], best[rows])
        return {"kind": kinds, "best_action": best, "best_win_chance": chance}

    def _costliest(self, decisions: Columns, records: Records, listed: int) -> list[Mistake]:
        def mistake(row: int) -> Mistake:
            return mistake_in(row_of(decisions, row), self._game.rules, self._values.exact)

        if not listed:
            return []
        losses, rows = decisions["loss"], np.flatnonzero(decisions["loss"] > 0)
        if not isinstance(self._values, TrainedAgent):
            _, firsts = np.unique(losses[rows].round(DECIMALS), return_index=True)
            return costliest(map(mistake, rows[firsts[-listed:]]), listed)
        # A network's last digits depend on its batch, so what may be listed is weighed alone.
        worst: list[Mistake] = []
        seen: dict[tuple[bytes, int], int] = {}
        for row in rows[np.argsort(-losses[rows], kind="stable")].tolist():
            if len(worst) == listed and losses[row] <= worst[-1].loss - _ROUNDING:
                break
            action = decisions["action"][[row]]
            if seen.get(key := (records[row].tobytes(), int(action[0])), len(losses)) > row:
                seen[key] = row
                alone = Decisions.of_records(self._game, records.take([row]))
                found = Weighing(self._values, alone).mistakes(
                    action, [0], decisions["game"][[row]]
                )
                about: dict[str, Any] = {
                    "kind": mistake(row).kind,
                    "step": int(decisions["step"][row]),
                }
                named = (dataclasses.replace(each, **about) for each in found)
                worst = costliest([*worst, *named], listed)
        return worst


def _critics_columns(returns: Floats, actions: Ints) -> Columns:
    values = as_win_chances(returns)
    if values.ndim == 1:
        return {"critic": values}
    rows, highest = np.arange(len(values)), np.nanargmax(values, axis=1)
    return {
        "critic": np.where(actions == NO_ACTION, 0, values[rows, actions]),
        "critic_action": highest,
        "critic_highest": values[rows, highest],
    }
