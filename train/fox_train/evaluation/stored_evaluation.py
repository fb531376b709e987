"""An evaluation's games again, from its folder, with no call to a model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self

from fox_agents.registry import agent_names, names_in
from fox_envs import FoxError, TextPolicy
from fox_envs.catalog import names_a_file
from fox_envs.errors import suggest
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets
from fox_envs.task import Task
from fox_train.evaluation import entrants
from fox_train.evaluation.entrants import Entrant
from fox_train.evaluation.folder import SETTINGS_FILE, AgentFiles, Settings, stored_settings
from fox_train.evaluation.stored_agent import StoredAgent
from fox_train.evaluation.transcript import Transcript


def is_evaluation(rules: object) -> bool:
    """Whether what stands for the rules is an evaluation's folder."""
    if not isinstance(rules, str | os.PathLike) or not names_a_file(str(rules)):
        return False
    return os.path.isfile(Path(rules, SETTINGS_FILE))  # noqa: PTH113 (Path.is_file can raise)


@dataclass(frozen=True)
class StoredEvaluation:
    folder: Path
    settings: Settings
    rule_sets: RuleSets

    @classmethod
    def load(cls, folder: Path) -> Self:
        settings = stored_settings(folder)
        assert settings is not None
        if settings.puzzles:
            raise FoxError(f"{folder} holds puzzles, and no games; use fox eval --explain on them")
        return cls(folder, settings, load_rule_sets(settings.rules))

    def names(self, asked: Sequence[str] = ()) -> list[str]:
        """By default, those that played in words, or else the first."""
        known = [each.name for each in self.settings.agents]
        if unknown := [name for name in asked if name not in known]:
            raise FoxError(
                f"{self.folder} has no agent {unknown[0]!r}; {suggest(unknown[0], known)}"
            )
        return [*asked] or [each.name for each in self.settings.agents if each.asked] or known[:1]

    def task(
        self, opponent: Entrant | None, partner: Entrant | Sequence[Entrant] | None, progress: bool
    ) -> Task[Any]:
        """Unless the other seats are given, they must be built in, or have played in words."""
        others = self.settings.opponent
        if opponent is None and not partner and others is not None:
            role = self.settings.role
            names = [others.name] if others.asked else others.name.split(", ")
            found = [self._player(others, name, f"--{role}") for name in names]
            opponent, partner = (None, found) if role == "partner" else (found[0], None)
        return entrants.task_of(self.rule_sets, opponent, partner or None, progress)

    def agent(self, name: str, is_named_by_user: bool) -> str | TextPolicy:
        stored = self.settings.agents[self._place(name)]
        if is_named_by_user and not stored.asked:
            return name
        return self._player(stored, name, "--agent")

    def transcript(self, name: str) -> Transcript:
        return Transcript(AgentFiles(self.folder, self._place(name)).calls)

    def _place(self, name: str) -> int:
        return [each.name for each in self.settings.agents].index(name)

    def _player(self, stored: StoredAgent, name: str, option: str) -> str | TextPolicy:
        def missing(prompt: str) -> NoReturn:
            raise FoxError(
                f"{self.folder} lacks a reply of {name} in these games; finish the evaluation with "
                "the command that began it, and give the other seats as they were"
            )

        if stored.asked:
            asked = {key: stored.asked.get(key) for key in ("retries", "events")}
            return TextPolicy(missing, name=name, **asked)  # type: ignore[arg-type]
        # A file is data, so a name in it loads nothing but what is built in.
        if set(names_in(name)) <= set(agent_names(self.rule_sets)):
            return name
        raise FoxError(f"{name} in {self.folder} is not built in; give it again with {option}")
