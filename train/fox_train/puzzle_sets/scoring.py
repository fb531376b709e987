"""Scoring language models and any other agents on puzzles."""

import dataclasses
import functools
import itertools
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from fox_agents.game_agents import game_agents
from fox_agents.registry import users_policy
from fox_agents.solvers.resources import OnProgress
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Rules, TextPolicy, preset_names
from fox_envs.catalog import load_game
from fox_envs.identity import digest_of
from fox_envs.settings.validation import checked_flag, checked_number
from fox_train.evaluation import entrants
from fox_train.evaluation.entrants import Entrant, Entrants
from fox_train.evaluation.folder import RESULT_FILE, Settings
from fox_train.evaluation.keeping import InNewFolder, announce, kept
from fox_train.evaluation.outputs import checked_outputs
from fox_train.evaluation.results import Mistake, Replies
from fox_train.evaluation.stored_agent import StoredAgent
from fox_train.evaluation.transcript import Transcript
from fox_train.json_files import write_json
from fox_train.puzzle_sets.answers import Answers, Positions, asked_in_words
from fox_train.puzzle_sets.files import Puzzle, PuzzlesLike, load_puzzles
from fox_train.puzzle_sets.results import FORMAT_VERSION, PuzzleResult, PuzzleScores, losses_in

# Each game's reference script, its strongest, and chance.
_SCRIPTS: list[Callable[[Rules], str]] = [
    lambda rules: [
        load_game(rules).baseline,
        *game_agents(rules).baselines(rules),
        *game_agents(rules).strong,
    ][-1],
    lambda rules: load_game(rules).baseline,
    lambda rules: "random",
]


def score_puzzles(
    puzzles: PuzzlesLike,
    agents: Entrants = (),
    *,
    scripts: bool = True,
    seed: int = 0,
    explain: int = 0,
    out: str | os.PathLike[str] | InNewFolder | None = None,
    unchanged: bool = False,
    progress: bool = False,
) -> PuzzleScores:
    """Score each agent from 0, for a random move, to 1, for a best one.

    `puzzles` is a list of them, a file or "standard". A `TextPolicy` is asked their prompts, and
    any other agent is shown their positions, in the games that it plays. `scripts` adds those
    beside them. The other arguments are those of `evaluate`.
    """
    seed, explain = checked_number("seed", seed, 0), checked_number("explain", explain, 0)
    progress, unchanged = checked_flag("progress", progress), checked_flag("unchanged", unchanged)
    label, loaded = load_puzzles(puzzles)
    scorer, has_agents = _Scorer(loaded, seed, explain), bool(entrants.as_list(agents))
    listed = entrants.listed(agents) if has_agents else []
    given = {at: (name, _imported(agent)) for at, (name, agent) in enumerate(listed)}
    readers = {
        at: (name or agent.name, agent)
        for at, (name, agent) in given.items()
        if isinstance(agent, TextPolicy)
    }
    _, folder = checked_outputs(None, out)
    results: dict[int, PuzzleResult] = {}
    # These cost nothing, so any fault in them is told before the first call.
    with reporting(progress) as report:
        for at in sorted(given.keys() - readers.keys()):
            name, agent = given[at]
            results[at] = scorer.of_player(name, agent, report)
        beside = scorer.of_scripts(report) if checked_flag("scripts", scripts) else []
    if not (has_agents or beside):
        raise FoxError("there is no agent to score")

    digest = digest_of(json.dumps([(each["prompt"], each["moves"]) for each in loaded]).encode())
    known = [StoredAgent.of(reader, name) for name, reader in readers.values()]
    doubts = [
        [name] * (listed[at][0] is None and not reader.identify().is_sure)
        for at, (name, reader) in readers.items()
    ]
    settings = functools.partial(Settings.of_puzzles, digest, len(loaded), known)
    with kept(folder, settings, Path(label).stem, doubts, unchanged, bool(readers)) as held:
        transcripts = [Transcript(files.calls) for files in held.files if files is not None]
        if readers and progress:
            stored, calls = sum(map(len, transcripts)), len(loaded) * len(readers)
            announce(f"{len(loaded):,} puzzles", calls, stored, held.folder)
        try:
            for (at, (name, reader)), transcript in zip(readers.items(), transcripts, strict=True):
                with reporting(progress) as report:
                    results[at] = scorer.of_reader(name, reader, transcript, report)
        except BaseException as stop:
            for note in held.advice:
                stop.add_note(note)
            raise
        named = [results[at] for at in sorted(results)]
        named += [each for each in beside if each.agent not in {own.agent for own in named}]
        scores = PuzzleScores(label, digest, len(loaded), named, held.folder)
        if held.folder is not None:
            write_json(held.folder / RESULT_FILE, scores.to_dict(), FORMAT_VERSION)
    return scores


def _imported(agent: Entrant) -> Entrant:
    """Once for all the games, and under any rules, since a player in words needs none."""
    policy = users_policy(agent, preset_names()[0]) if isinstance(agent, str) else None
    return agent if policy is None else policy


class _Scorer:
    def __init__(self, puzzles: Sequence[Puzzle], seed: int, explain: int) -> None:
        self._puzzles, self._positions = puzzles, Positions(puzzles)
        self._seed, self._explain = seed, explain

    def of_player(self, name: str | None, agent: Entrant, report: OnProgress) -> PuzzleResult:
        return self._played(name, lambda rules: agent, report, self._explain)

    def _played(
        self, name: str | None, agent: Callable[[Rules], Entrant], report: OnProgress, listed: int
    ) -> PuzzleResult:
        players = self._positions.players(agent)
        name = name or " + ".join(dict.fromkeys(each.name for _, each in sorted(players.items())))

        def note(done: int) -> None:
            report(f"Asking {name}", done / len(self._puzzles))

        answers = self._positions.answers(players, self._seed, note)
        return self._result(name, answers, listed)

    def of_scripts(self, report: OnProgress) -> list[PuzzleResult]:
        if not self._positions.are_whole:
            return []
        found = (self._played(None, script, report, 0) for script in _SCRIPTS)
        return [*{each.agent: each for each in found}.values()]

    def of_reader(
        self, name: str, reader: TextPolicy, transcript: Transcript, report: OnProgress
    ) -> PuzzleResult:
        calls, count = itertools.count(1), len(self._puzzles)
        # Second tries come on top, so the end is not known.
        transcript.on_call = lambda: report(f"Asking {name}", min(next(calls) / count, 0.99))
        answers, replies = asked_in_words(reader, self._puzzles, transcript)
        result = self._result(name, answers, self._explain, replies)
        quoted = [*map(transcript.quoting, result.costliest)]
        unanswered = sum(bool(chances.max() < 1) for chances in answers.values())
        return dataclasses.replace(result, costliest=quoted, unanswered=unanswered)

    def _result(
        self, name: str, answers: Answers, listed: int, replies: Replies | None = None
    ) -> PuzzleResult:
        result = PuzzleResult.of(name, [self._puzzles[at] for at in answers], [*answers.values()])
        # Only a move that it surely took is a mistake to show.
        taken = {at: int(each.argmax()) for at, each in answers.items() if each.max() == 1}
        lost = {at: float(losses_in(self._puzzles[at])[move]) for at, move in taken.items()}
        worst = sorted((at for at in lost if lost[at]), key=lambda at: -lost[at])[:listed]
        mistakes = [self._mistake(at, taken[at], lost[at]) for at in worst]
        return dataclasses.replace(result, replies=replies, costliest=mistakes)

    def _mistake(self, at: int, move: int, loss: float) -> Mistake:
        moves = (puzzle := self._puzzles[at])["moves"]
        best = max(moves, key=lambda each: each["value"])
        position = str(self._positions.state(at)) if puzzle["state"] else ""
        names = moves[move]["name"], best["name"]
        return Mistake(at, position, *names, best["value"], loss, True, puzzle["kind"] or "", 0)
