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


class Explained(NamedTuple):
    costliest: list[Mistake]
    log: MistakeLog
    #: A row for each decision, game by game.
    decisions: Columns


class Verdict:
    """The win chance that the agent's decisions lose in each game."""

    def __init__(self, values: ValuePolicy, games: range) -> None:
        self._values, self._games = values, games
        self.lost = np.zeros(len(games))

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        self.lost[rows] += Weighing(self._values, decisions).losses(actions)


class FullVerdict(Verdict):
    """It also keeps every decision, until the batch has ended."""

    def __init__(self, values: ValuePolicy, games: range, game: Game[Any]) -> None:
        super().__init__(values, games)
        self._game, self._may_have_critic = game, True
        self._returns: Floats | None = None
        self._noted: dict[str, list[Any]] = defaultdict(list)
        self._positions: list[Any] = [np.zeros(0, np.uint8)]
        # A game may end before the agent's turn, and so may all of a batch.
        for name in ("game", "legal_moves", "action", "best_action"):
            self._noted[name].append(np.zeros(0, np.int64))
        for name in ("win_chance", "best_win_chance", "loss"):
            self._noted[name].append(np.zeros(0))

    def ask_critic(self, agent: Policy, decisions: Decisions) -> None:
        """Before the agent acts, and without touching what it will be shown."""
        if self._may_have_critic:
            own = decisions.take(np.arange(len(decisions)))
            own.memory = copy.deepcopy(decisions.memory)
            self._returns = checked_returns(agent, own)
            self._may_have_critic = self._returns is not None

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        weighing = Weighing(self._values, decisions)
        self.lost[rows] += (losses := weighing.losses(actions))
        self._positions.append(decisions.records.view(np.uint8))
        columns = {
            "game": rows + self._games.start,
            "legal_moves": np.einsum("ra->r", decisions.masks, dtype=np.int64),
            "action": actions.copy(),
            "best_action": weighing.best,
            "win_chance": weighing.after(actions),
            "best_win_chance": weighing.after(weighing.best),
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
        order = np.argsort(noted["game"], kind="stable")
        records = np.concatenate(self._positions).view(self._game.state_type.dtype()).take(order)
        games, rest = noted.pop("game")[order], {name: each[order] for name, each in noted.items()}
        decisions = {
            "game": games,
            "step": np.arange(len(games)) - np.searchsorted(games, games),
            "turn": records["turns"] + 1,
            "seat": records["player"],
            "kind": self._kinds(records, rest),
            **rest,
            "outcome": outcomes[games - self._games.start],
            **state_columns(records),
        }
        worst = self._costliest(decisions, records, listed)
        return Explained(worst, MistakeLog.of(decisions), decisions)

    def _kinds(self, records: Records, noted: Columns) -> Ints:
        rules, lost = self._game.rules, noted["loss"] > 0
        kinds = np.where(lost, len(kinds_of(rules)) - 1, -1).astype(np.int8)
        if len(rows := np.flatnonzero(lost & (noted["action"] != NO_ACTION))):
            wrong = Decisions.of_records(self._game, records.take(rows))
            moves = noted["action"][rows], noted["best_action"][rows]
            kinds[rows] = game_agents(rules).mistakes.of(wrong, *moves)
        return kinds

    def _costliest(self, decisions: Columns, records: Records, listed: int) -> list[Mistake]:
        def mistake(row: int) -> Mistake:
            return mistake_in(row_of(decisions, row), self._game.rules, self._values.exact)

        losses, rows = decisions["loss"], np.flatnonzero(decisions["loss"])
        if not listed:
            return []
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
                about = {"kind": mistake(row).kind, "step": int(decisions["step"][row])}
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
