"""Writing an agent's games as a Minari dataset."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from fox_agents import ValuePolicy
from fox_agents.labelling import Labeller, checked_value_policy
from fox_agents.registry import AgentLike, PartnerLike, load_agent, load_task
from fox_agents.system.files import draft_of, move_into_place, naming
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.catalog import gymnasium_id
from fox_envs.extras import require_extra
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.scripted import unmistakable_name
from fox_envs.settings.validation import checked_flag, checked_number, checked_path
from fox_envs.task import Task
from fox_train.datasets.episodes import no_probabilities, play_episodes
from fox_train.datasets.reference import REFERENCE_GAMES, reference_scores
from fox_train.datasets.storage import add_episodes
from fox_train.versions import versions

FORMAT_VERSION = 1
DEFAULT_GAMES = 1000
_MAX_GAMES = 10_000_000
_FEWEST_REFERENCE_GAMES = 100
_AT_ONCE = 256
_ID = re.compile(r"([-\w]{2,80}/){0,4}[-\w]{1,80}-v\d{1,9}", re.ASCII)
# Minari takes any folder that holds one of this name for a dataset, and looks no further.
_DATA = "data"


def export(
    rules: RuleSetsLike,
    agent: AgentLike,
    *,
    opponent: AgentLike | None = None,
    partner: PartnerLike | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    name: str | None = None,
    out: str | os.PathLike[str] | None = None,
    action_values: bool | ValuePolicy = False,
    probabilities: bool = False,
    reference_games: int | None = None,
    progress: bool = False,
) -> str:
    """Write a dataset under `out`, or else where Minari keeps its own, and return its id.

    `action_values` adds to the infos what `fox_agents.AddActionValues` gives, by default or from
    this policy, and `probabilities` adds the agent's. Minari's reference scores are sampled from
    `reference_games` games; 0 leaves them out, as does the default if the others may be slow.
    """
    require_extra("minari", "exporting a dataset", ["minari", "h5py"])
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage
    from minari.storage import get_dataset_path

    rule_sets, games = load_rule_sets(rules), checked_number("games", games, 1, _MAX_GAMES)
    rule_sets.require_an_end()
    seed = checked_number("seed", seed, lowest=0)
    if reference_games is not None:
        reference_games = checked_number("reference_games", reference_games, 0, _MAX_GAMES)
        if 0 < reference_games < _FEWEST_REFERENCE_GAMES:
            raise FoxError(f"reference_games should be 0, or {_FEWEST_REFERENCE_GAMES} or more")
    probabilities = checked_flag("probabilities", probabilities)
    progress, given = checked_flag("progress", progress), None
    if isinstance(action_values, int | np.bool_):
        action_values = checked_flag("action_values", action_values)
    else:
        given = checked_value_policy(action_values, rule_sets.first)
    # Minari cannot write to a relative path.
    root = checked_path("out", get_dataset_path() if out is None else out).absolute()
    if name is not None:
        # Loading an agent may solve the game.
        _free_place(root, name)
    task = load_task(rule_sets, opponent, partner, progress=progress)
    policy = load_agent(agent, task, progress=progress)
    if probabilities and getattr(policy.probabilities, "__func__", None) is Policy.probabilities:
        raise no_probabilities(policy)
    name = name or f"fox/{_in_an_id(rule_sets.label)}/{_in_an_id(policy.name) or 'agent'}-v0"
    folder = _free_place(root, name)
    if reference_games is None:
        # A search or a user's own code may be slow, or cost money.
        reference_games = REFERENCE_GAMES if task.under(task.rules).identity.key else 0
    labeller = Labeller(task, given, progress) if given or action_values else None

    # HDF5 keeps a seed as a signed number.
    seeds = np.random.SeedSequence(seed).generate_state(games, np.uint64) >> np.uint64(1)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(folder) as draft, reporting(progress) as report:
        with naming(folder):
            draft.mkdir()
            spaces = task.game.layout.space(), gymnasium.spaces.Discrete(task.game.action_count)
            storage = MinariStorage.new(draft / _DATA, *spaces, env_spec=_spec(task))
        for first in range(0, games, _AT_ONCE):
            report("Playing", first / games)
            some = seeds[first : first + _AT_ONCE].tolist()
            episodes = play_episodes(task, policy, some, labeller, probabilities)
            with naming(folder):
                add_episodes(storage, [EpisodeBuffer(**each) for each in episodes])
        scores = reference_scores(task, reference_games, report) if reference_games else None
        with naming(folder):
            storage.update_metadata(_metadata(name, task, policy, seed, labeller, scores))
            move_into_place(draft, folder)
    return name


def _in_an_id(text: str) -> str:
    return re.sub(r"[^a-zA-Z0-9]+", "-", text)[-80:].strip("-")


def _free_place(root: Path, name: str) -> Path:
    if not (isinstance(name, str) and _ID.fullmatch(name)):
        raise FoxError(f"a dataset's name looks like fox/my-games-v0, not {name!r}")
    # Windows and macOS ignore a name's case.
    if _DATA in name.lower().split("/"):
        raise FoxError(
            f"{name!r} would break Minari's listing of datasets; call no part of it {_DATA!r}"
        )
    if (folder := root / name).exists():
        raise FoxError(f"{folder} exists, and an export never overwrites; choose another --name")
    for outer in folder.parents:
        if _ID.fullmatch(outer.name) and (outer / _DATA / "metadata.json").exists():
            raise FoxError(f"{outer} is a dataset, and cannot hold another; choose another name")
    return folder


def _spec(task: Task[Any]) -> Any:
    arguments: dict[str, Any] = {"rules": task.rule_sets.to_dict()}
    # Minari would silently recover a baseline for any other agent of the same name.
    if names := [unmistakable_name(each) for each in task.others]:
        arguments[task.role] = names if task.has_partners else names[0]
    spec = gymnasium.spec(gymnasium_id(task.rules))
    return dataclasses.replace(spec, kwargs=spec.kwargs | arguments)


def _metadata(
    name: str,
    task: Task[Any],
    agent: Policy,
    seed: int,
    labeller: Labeller | None,
    scores: dict[str, dict[str, Any]] | None,
) -> dict[str, Any]:
    installed = versions("minari")
    values = labeller and {
        "exact": labeller.was_exact,
        "agent": labeller.first.values.name,
        task.role if task.has_partners else "opponent": labeller.first.others.name,
    }
    return {
        "dataset_id": name,
        "algorithm_name": agent.name,
        "description": f"Games of {task.rule_sets.label}, played by {agent.name}.",
        "minari_version": installed["minari"],
        **{f"ref_{end}_score": about["score"] for end, about in (scores or {}).items()},
        "fox_envs": {
            "version": FORMAT_VERSION,
            "rules_hash": task.rule_sets.hash,
            "seed": seed,
            "versions": installed,
            "action_values": values,
            "reference_scores": scores,
        },
    }
