"""The folder in which an evaluation keeps its games, so that it can go on after a stop."""

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fox_agents.system.files import LOCK_FILE, check_writable, is_lock_or_draft, locked
from fox_envs import FoxError
from fox_envs.catalog import game_type
from fox_envs.engine.words import listed
from fox_envs.identity import digest_of
from fox_train.evaluation.contest import Terms
from fox_train.evaluation.journal import Journal
from fox_train.evaluation.no_regret import SAY_SOLVE
from fox_train.evaluation.stored_agent import StoredAgent
from fox_train.json_files import read_json, write_json

#: Of the settings file and the journals.
FORMAT_VERSION = 1
SETTINGS_FILE = "evaluation.json"
RESULT_FILE = "result.json"
_JOURNAL_FILE = "agent-{}.games"
SAY_UNCHANGED = "say that your code plays as before with --unchanged (in Python, unchanged=True)"


@dataclass(frozen=True)
class _Settings:
    rules: dict[str, Any]
    rules_hash: str
    opponent: StoredAgent | None
    seed: int
    games: int
    illegal: str
    explain: int
    judge: StoredAgent | None
    #: All that have played here. Each one's place names its journal.
    agents: list[StoredAgent]

    @classmethod
    def of(cls, terms: Terms) -> Self:
        rules, rival = terms.task.rule_sets, StoredAgent.of_others(terms.task)
        plain = terms.seed, terms.games, terms.illegal, terms.explain
        return cls(rules.to_dict(), rules.hash, rival, *plain, _judge(terms), [])

    @property
    def _role(self) -> str:
        return "partner" if game_type(self.rules.get("game")).cooperative else "opponent"

    def changes(self, now: Self) -> Iterator[str]:
        if self.rules_hash != now.rules_hash:
            keys = [key for key, value in self.rules.items() if value != now.rules.get(key)]
            named = ["game"] if "game" in keys else keys or ["their order"]
            yield f"other rules ({', '.join(named)})"
        if self.opponent != now.opponent:
            yield _changed(self._role, self.opponent, now.opponent)
        for key in ("seed", "games", "illegal", "explain"):
            if getattr(self, key) != getattr(now, key):
                yield f"{key} {getattr(self, key)}, not {getattr(now, key)}"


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


def stored_agents(folder: Path) -> list[StoredAgent]:
    file = folder / SETTINGS_FILE
    return read_json(file, _Settings, FORMAT_VERSION).agents if file.exists() else []


def is_folders_own(name: str) -> bool:
    own = LOCK_FILE, SETTINGS_FILE, RESULT_FILE, _JOURNAL_FILE.format("*")
    return any(map(Path(name.lower()).match, own))


@contextlib.contextmanager
def journals(
    folder: Path, terms: Terms, agents: Sequence[StoredAgent], doubts: Sequence[Sequence[str]]
) -> Iterator[list[Journal]]:
    """Hold a folder that is new or has these settings, and open each agent's journal.

    `doubts` names, for each agent, the players of its games that may have changed unseen.
    """
    names = [agent.name for agent in agents]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise FoxError(
            f"a folder knows agents by name, and two are called {twice}; "
            "remove one or, in Python, name them with a mapping"
        )
    with locked(folder):
        settings, stored = _Settings.of(terms), None
        if (folder / SETTINGS_FILE).exists():
            stored = read_json(folder / SETTINGS_FILE, _Settings, FORMAT_VERSION)
            _require_same(folder, stored, settings)
            _keep_to_its_judge(folder, stored.judge, terms)
        known = _joined(folder, [] if stored is None else stored.agents, agents)
        paths = [_journal_file(folder, known.index(agent)) for agent in agents]
        reused = (each for each, path in zip(doubts, paths, strict=True) if _has_games(path))
        if doubted := dict.fromkeys(itertools.chain(*reused)):
            raise FoxError(
                f"{folder} holds games of {listed(doubted)}, which may have been other code of "
                f"that name; to go on, {SAY_UNCHANGED}, or else choose a new folder"
            )
        if stored is None or known != stored.agents:
            described = dataclasses.asdict(dataclasses.replace(stored or settings, agents=known))
            write_json(folder / SETTINGS_FILE, described, FORMAT_VERSION)
        yield [Journal(path) for path in paths]


def _journal_file(folder: Path, place: int) -> Path:
    return folder / _JOURNAL_FILE.format(place)


def _has_games(journal: Path) -> bool:
    return journal.exists() and journal.stat().st_size > 0


def _is_unused(folder: Path) -> bool:
    """Whether it holds nothing but what a start leaves when it is cut short."""
    return folder.is_dir() and all(map(is_lock_or_draft, folder.iterdir()))


def _require_same(folder: Path, then: _Settings, now: _Settings) -> None:
    if changes := list(then.changes(now)):
        raise FoxError(
            f"{folder} holds an evaluation with {'; '.join(changes)}; "
            "give its settings again, or choose a new folder"
        )


def _keep_to_its_judge(folder: Path, then: StoredAgent | None, terms: Terms) -> None:
    """Losses by a table and by an estimator must not be added up."""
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
            journal = _journal_file(folder, list(by_name).index(agent.name))
            if _has_games(journal):
                raise FoxError(
                    f"the prompts, weights or settings of {agent.name} have changed since it "
                    f"played in {folder}; choose a new folder or name, or delete {journal} to "
                    "play it afresh"
                )
            by_name[agent.name] = agent
    return list(by_name.values())
