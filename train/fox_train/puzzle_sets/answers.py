"""What an agent chooses in puzzles: its chance of each move, by the puzzle's place."""

import copy
import functools
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from fox_agents.registry import agent_names, load_agent, names_in
from fox_agents.solvers.memoryless import checked_chances
from fox_envs import Decisions, FoxError, Policy, Rules, State, TextPolicy
from fox_envs.arrays import Floats
from fox_envs.calls import Call, Question
from fox_envs.errors import users_code
from fox_envs.playing.memory import blank_memory
from fox_envs.playing.player import NO_ACTION, checked_actions
from fox_envs.rule_sets import RuleSets
from fox_envs.text.move_names import listed_moves
from fox_envs.text.scoring import moves_of
from fox_train.evaluation import entrants
from fox_train.evaluation.entrants import Entrant
from fox_train.evaluation.results import Replies
from fox_train.evaluation.transcript import Judged, KeptCalls, Transcript
from fox_train.puzzle_sets.files import Puzzle
from fox_train.puzzle_sets.results import evenly, losses_in

Answers: TypeAlias = dict[int, Floats]


def asked_in_words(
    reader: TextPolicy, puzzles: Sequence[Puzzle], transcript: Transcript
) -> tuple[Answers, Replies | None]:
    """No readable reply is a random move, as a blank is in any test of multiple choice."""

    def chances(at: int, move: int | None) -> Floats:
        count = len(puzzles[at]["moves"])
        return evenly(count) if move in (None, NO_ACTION) else np.eye(count)[move]

    def judge(call: Call) -> Judged:
        if not call.is_last:
            return Judged(0)
        losses = losses_in(puzzle := puzzles[at := call.question.game])
        best = puzzle["moves"][losses.argmin()]["name"]
        return Judged(0, best, float(chances(at, call.action) @ losses), True)

    questions = [Question(at, each["prompt"], moves_of(each)) for at, each in enumerate(puzzles)]
    with users_code(reader.name):
        moves = reader.answer(questions, calls := KeptCalls(transcript, judge)).tolist()
    return {at: chances(at, move) for at, move in enumerate(moves)}, Replies.of(calls.counts)


class Positions:
    """The puzzles' states, for agents that do not read."""

    def __init__(self, puzzles: Sequence[Puzzle]) -> None:
        self._puzzles = puzzles
        self.are_whole = all(puzzle["state"] for puzzle in puzzles)

    def state(self, at: int) -> State:
        puzzle = self._puzzles[at]
        try:
            if not puzzle["state"]:
                raise FoxError("it has no state, so only a player in words can answer it")
            state = State.restore(json.loads(puzzle["state"]))
            legal = {number: name for number, (_, name) in listed_moves(state).items()}
            if legal != {move["number"]: move["name"] for move in puzzle["moves"]}:
                raise FoxError("its moves are not those of its state")
        except (ValueError, RecursionError) as error:
            raise FoxError(f"puzzle {at}: {error}") from None
        return state

    @functools.cached_property
    def by_game(self) -> dict[tuple[str, str], dict[Rules, dict[int, State]]]:
        """By the game and who holds its other seats, then by rules, and then by place."""
        found: dict[tuple[str, str], dict[Rules, dict[int, State]]] = {}
        for at, puzzle in enumerate(self._puzzles):
            state = self.state(at)
            key = state.rules.game, puzzle["others"] or ""
            found.setdefault(key, defaultdict(dict))[state.rules][at] = state
        return found

    def players(self, agent: Callable[[Rules], Entrant]) -> dict[tuple[str, str], Policy]:
        """For each game that it plays."""
        policies, refusals = {}, []
        for (game, others), by_rules in self.by_game.items():
            rule_sets = RuleSets([*by_rules])
            try:
                policies[game, others] = _loaded(agent(rule_sets.first), rule_sets, others)
            except FoxError as error:
                refusals.append(error)
        if not policies:
            raise refusals[0]
        return policies

    def answers(
        self, players: Mapping[tuple[str, str], Policy], seed: int, report: Callable[[int], None]
    ) -> Answers:
        """`report` is told how many are done."""
        found, luck = Answers(), np.random.default_rng(seed).random(len(self._puzzles))
        for key, policy in players.items():
            for states in self.by_game[key].values():
                decisions = Decisions.of(states.values())
                decisions.random, decisions.games = luck[[*states]], np.array([*states])
                for (at, state), row in zip(
                    states.items(), _chances(policy, decisions), strict=True
                ):
                    legal = listed_moves(state)
                    found[at] = row[
                        [legal[move["number"]][0] for move in self._puzzles[at]["moves"]]
                    ]
                report(len(found))
        return dict(sorted(found.items()))


def _loaded(agent: Entrant, rule_sets: RuleSets, others: str) -> Policy:
    if entrants.built_in_name(agent, rule_sets) != "optimal" or not others:
        return entrants.loaded(agent, rule_sets)
    # A file is data, so a name in it loads nothing but what is built in.
    names = others.split(", ")
    if not {member for name in names for member in names_in(name)} <= {*agent_names(rule_sets)}:
        raise FoxError(f"optimal needs the other seats, and {others} is not built in")
    seats = (None, names) if rule_sets.first_game.cooperative else (others, None)
    return load_agent("optimal", entrants.task_of(rule_sets, *seats))


def _chances(policy: Policy, decisions: Decisions) -> Floats:
    """Its probabilities if it gives them, which leaves out the luck of its own draws."""
    blank, is_legal = blank_memory(policy, decisions.rules), decisions.masks == 1

    def fresh() -> Decisions:
        copied = decisions.take(np.arange(len(decisions)))
        if blank is not None:
            copied.memory = np.concatenate([copy.deepcopy(blank) for _ in range(len(copied))])
        return copied

    with users_code(policy.name):
        given = policy.probabilities(fresh())
    if given is not None:
        return checked_chances(policy, given, is_legal)
    return Policy.certainly(checked_actions(policy, fresh()), decisions)
