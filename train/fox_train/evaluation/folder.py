"""The folder in which an evaluation keeps its games, so that it can go on after a stop."""

import dataclasses
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from fox_agents.registry import script_names
from fox_agents.system.files import LOCK_FILE, check_writable, is_lock_or_draft, locked
from fox_envs import FoxError
from fox_envs.catalog import LIST_KEY, game_type
from fox_envs.engine.words import listed
from fox_envs.identity import digest_of
from fox_train.evaluation.contest import Terms
from fox_train.evaluation.no_regret import SAY_SOLVE
from fox_train.evaluation.stored_agent import StoredAgent
from fox_train.json_files import read_json, write_json

#: Of the settings file and the journals.
FORMAT_VERSION = 1
SETTINGS_FILE = "evaluation.json"
RESULT_FILE = "result.json"
_JOURNAL_FILE, _CALLS_FILE = "agent-{}.games", "agent-{}.jsonl"
SAY_UNCHANGED = "say that your code plays as before with --unchanged (in Python, unchanged=True)"


class AgentFiles(NamedTuple):
    folder: Path
    place: int

    @property
    def games(self) -> Path:
        return self.folder / _JOURNAL_FILE.format(self.place)

    @property
    def calls(self) -> Path:
        return self.folder / _CALLS_FILE.format(self.place)

    def filled(self) -> list[Path]:
        return [each for each in (self.games, self.calls) if each.exists() and each.stat().st_size]


@dataclass(frozen=True)
class Settings:
    rules: dict[str, Any]
    rules_hash: str
    opponent: StoredAgent | None
    seed: int
    games: int
    illegal: str
    explain: int
    judge: StoredAgent | None
    #: All that have played here. Each one's place names its files.
    agents: list[StoredAgent]
    #: Their digest, if the agents are asked puzzles and play no games.
    puzzles: str = ""

    @classmethod
    def of(cls, terms: Terms, agents: list[StoredAgent]) -> Self:
        rules, rival = terms.task.rule_sets, StoredAgent.of_others(terms.task)
        plain = terms.seed, terms.games, terms.illegal, terms.explain
        return cls(rules.to_dict(), rules.hash, rival, *plain, _judge(terms), agents)

    @classmethod
    def of_puzzles(cls, digest: str, count: int, agents: list[StoredAgent]) -> Self:
        return cls({}, "", None, 0, count, "forfeit", 0, None, agents, digest)

    @property
    def role(self) -> str:
        return "partner" if game_type(self.rules.get("game")).cooperative else "opponent"

    def changes(self, folder: Path, now: Self) -> Iterator[str]:
        """Those that keep the folder with these settings from serving the others."""
        if self.puzzles != now.puzzles:
            kinds = "puzzles, not games" if not now.puzzles else "other puzzles"
            yield kinds if self.puzzles else "games, not puzzles"
            return
        if self.rules_hash != now.rules_hash:
            keys = [key for key, value in self.rules.items() if value != now.rules.get(key)]
            named = ["game"] if "game" in keys else keys or ["their order"]
            yield f"other rules ({', '.join(named)})"
        if self.opponent != now.opponent:
            yield _changed(self.role, self.opponent, now.opponent)
        # Under a list, the number of games decides which rule set each has.
        free = {"explain", *["games"] * (LIST_KEY not in self.rules)}
        for key in ("seed", "games", "illegal", "explain"):
            then, wanted = getattr(self, key), getattr(now, key)
            if then != wanted and not (key in free and self._replays_for_nothing(folder)):
                yield f"{key} {then}, not {wanted}"

    def _replays_for_nothing(self, folder: Path) -> bool:
        """Whether its games are all those of stored calls, and of the scripts beside them."""
        filled = [AgentFiles(folder, place).filled() for place in range(len(self.agents))]
        have_calls = [any(each.suffix == ".jsonl" for each in files) for files in filled]
        if not any(have_calls):
            return False
        scripts = script_names(self.rules)
        return all(
            not files or agent.name in scripts or (has_calls and agent.asked)
            for agent, files, has_calls in zip(self.agents, filled, have_calls, strict=True)
        )


def _judge(terms: Terms) -> StoredAgent | None:
    if not terms.task.rule_sets.is_list:
        return None if (judge := terms.judge_of(0)) is None else StoredAgent.of(judge, judge.name)
    findings = [] if terms.references is None else terms.references.findings()
    return _tables_for([found.has_exact_table for found in findings])


def _tables_for(exact: list[bool]) -> StoredAgent:
    return StoredAgent(f"tables for {sum(exact)} rule sets", digest_of(bytes(exact)))


def prepare_folder(folder: Path) -> None:
    """Make it if it is new, and fail before long work if it cannot take an evaluation."""
    if folder.exists() and not (folder / SETTINGS_FILE).is_file() and not _is_unused(folder):
        raise FoxError(f"{folder} holds something other than an evaluation; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        check_writable(folder / RESULT_FILE)


def stored_settings(folder: Path) -> Settings | None:
    file = folder / SETTINGS_FILE
    return read_json(file, Settings, FORMAT_VERSION) if file.exists() else None


def is_folders_own(name: str) -> bool:
    own = LOCK_FILE, SETTINGS_FILE, RESULT_FILE, _JOURNAL_FILE.format("*"), _CALLS_FILE.format("*")
    return any(map(Path(name.lower()).match, own))


def admit(
    folder: Path,
    asked: Settings,
    doubts: Sequence[Sequence[str]],
    on_going_on: Callable[[Path, Settings], None],
) -> list[AgentFiles]:
    """Give the agents their places in a locked folder that is new, or has these settings.

    `doubts` names, for each agent, the players of its games that may have changed unseen.
    """
    names = [agent.name for agent in asked.agents]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise FoxError(
            f"a folder knows agents by name, and two are called {twice}; "
            "remove one or, in Python, name them with a mapping"
        )
    stored = stored_settings(folder)
    if stored is not None and (changes := [*stored.changes(folder, asked)]):
        raise FoxError(
            f"{folder} holds an evaluation with {'; '.join(changes)}; "
            "give its settings again, or choose a new folder"
        )
    goes_on = stored is not None and (stored.games, stored.explain) == (asked.games, asked.explain)
    if stored is not None and goes_on:
        on_going_on(folder, stored)
    known = _joined(folder, [] if stored is None else stored.agents, asked.agents)
    files = [AgentFiles(folder, known.index(agent)) for agent in asked.agents]
    reused = (each for each, own in zip(doubts, files, strict=True) if own.filled())
    if doubted := dict.fromkeys(itertools.chain(*reused)):
        raise FoxError(
            f"{folder} holds games of {listed(doubted)}, which may have been other code of "
            f"that name; to go on, {SAY_UNCHANGED}, or else choose a new folder"
        )
    if not goes_on:  # any games are played again, from their calls
        for stale in (folder / RESULT_FILE, *folder.glob(_JOURNAL_FILE.format("*"))):
            stale.unlink(missing_ok=True)
    now = dataclasses.replace(stored if stored is not None and goes_on else asked, agents=known)
    if now != stored:
        write_json(folder / SETTINGS_FILE, dataclasses.asdict(now), FORMAT_VERSION)
    return files


def _is_unused(folder: Path) -> bool:
    """Whether it holds nothing but what a start leaves when it is cut short."""
    return folder.is_dir() and all(map(is_lock_or_draft, folder.iterdir()))


def keep_to_its_judge(terms: Terms, folder: Path, stored: Settings) -> None:
    """Losses by a table and by an estimator must not be added up."""
    then = stored.judge
    now, everywhere = _judge(terms), _tables_for([True] * len(terms.task.rule_sets))

    def is_perfect(judge: StoredAgent | None) -> bool:
        """Perfect play is one judge, though its last digits depend on the solver's version."""
        return judge is not None and (judge.name == "optimal" or judge == everywhere)

    if then == now or (is_perfect(then) and is_perfect(now)):
        return
    if is_perfect(then):
        raise FoxError(
            f"{folder} holds an evaluation with {_changed('judge', then, now)}; "
            f"to go on, ask for the regret and {SAY_SOLVE}, or choose a new folder"
        )
    assert terms.references is not None
    terms.references.judge_without_tables()
    # Estimates decide only which mistakes are listed, so no other figure is at stake.
    if terms.explain and (now := _judge(terms)) != then:
        warnings.warn(
            f"the costliest decisions in {folder} were estimated by {_changed('judge', then, now)}"
            ", which estimates those of any new games",
            stacklevel=2,
        )


def _changed(role: str, then: StoredAgent | None, now: StoredAgent | None) -> str:
    before, after = ("none" if each is None else each.name for each in (then, now))
    if before == after:
        return f"the {role} {before} as it was before its prompts, weights or settings changed"
    return f"the {role} {before}, not {after}"


def _joined(
    folder: Path, known: list[StoredAgent], agents: Sequence[StoredAgent]
) -> list[StoredAgent]:
    """New agents come last, and those that are not asked for now keep their games."""
    by_name = {agent.name: agent for agent in known}
    for agent in agents:
        if by_name.setdefault(agent.name, agent) != agent:
            if files := AgentFiles(folder, list(by_name).index(agent.name)).filled():
                raise FoxError(
                    f"the prompts, weights or settings of {agent.name} have changed since it "
                    f"played in {folder}; choose a new folder or name, or delete "
                    f"{listed(map(str, files))} to play it afresh"
                )
            by_name[agent.name] = agent
    return list(by_name.values())
