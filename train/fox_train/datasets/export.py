"""Writing an agent's games as a Minari dataset."""

import dataclasses
import os
import re
import reprlib
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from fox_agents import ValuePolicy
from fox_agents.kits import Estimator, best_values, kit_for
from fox_agents.labelling import checked_value_policy, is_exact_under
from fox_agents.registry import AgentLike, load_agent, load_opponent
from fox_agents.system.files import draft_of, move_into_place, naming
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy, Rules
from fox_envs.catalog import RulesLike, gymnasium_id, load_game, rules_label
from fox_envs.engine.scripted import unmistakable_name
from fox_envs.extras import require_extra
from fox_envs.settings.validation import checked_flag, checked_number
from fox_train.datasets.episodes import no_probabilities, play_episodes
from fox_train.datasets.reference import REFERENCE_GAMES, can_sample_unasked, reference_scores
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
    rules: RulesLike,
    agent: AgentLike,
    *,
    opponent: AgentLike | None = None,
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
    `reference_games` games; 0 leaves them out, as does the default if the opponent may be slow.
    """
    require_extra("minari", "exporting a dataset", ["minari", "h5py"])
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage
    from minari.storage import get_dataset_path

    game, games = load_game(rules), checked_number("games", games, 1, _MAX_GAMES)
    seed = checked_number("seed", seed, lowest=0)
    if reference_games is not None:
        reference_games = checked_number("reference_games", reference_games, 0, _MAX_GAMES)
        if 0 < reference_games < _FEWEST_REFERENCE_GAMES:
            raise FoxError(f"reference_games should be 0, or {_FEWEST_REFERENCE_GAMES} or more")
    probabilities = checked_flag("probabilities", probabilities)
    progress, judge = checked_flag("progress", progress), None
    if isinstance(action_values, int | np.bool_):
        action_values = checked_flag("action_values", action_values)
    else:
        judge = Estimator(checked_value_policy(action_values, game.rules), None)
    if not isinstance(out, str | os.PathLike | None):
        raise FoxError(f"out should be a folder's path, not {reprlib.repr(out)}")
    # Minari cannot write to a relative path.
    root = Path(get_dataset_path() if out is None else out).absolute()
    if name is not None:
        # Loading an agent may solve the game.
        _free_place(root, name)
    rival = load_opponent(opponent, game.rules, progress=progress)
    policy = load_agent(agent, game.rules, opponent=rival, progress=progress)
    if probabilities and getattr(policy.probabilities, "__func__", None) is Policy.probabilities:
        raise no_probabilities(policy)
    label = re.sub(r"[^a-zA-Z0-9]+", "-", policy.name)[-80:].strip("-") or "agent"
    name = name or f"fox/{rules_label(game.rules)}/{label}-v0"
    folder = _free_place(root, name)
    if reference_games is None:
        reference_games = REFERENCE_GAMES if can_sample_unasked(rival) else 0

    # HDF5 keeps a seed as a signed number.
    seeds = np.random.SeedSequence(seed).generate_state(games, np.uint64) >> np.uint64(1)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(folder) as draft, reporting(progress) as report:
        with naming(folder):
            draft.mkdir()
            spec = _spec(game.rules, rival)
            storage = MinariStorage.new(draft / _DATA, env_spec=spec, **_spaces(game))
        scores = None
        if action_values is True:
            solved = kit_for(game.rules).solver.within_reach(game.rules, rival, report)
            judge = best_values(game.rules, rival, solved)
        for first in range(0, games, _AT_ONCE):
            report("Playing", first / games)
            some, values = seeds[first : first + _AT_ONCE].tolist(), judge and judge.values
            episodes = play_episodes(game, policy, rival, some, values, probabilities)
            with naming(folder):
                add_episodes(storage, [EpisodeBuffer(**each) for each in episodes])
        if reference_games:
            scores = reference_scores(game, rival, reference_games, report)
        with naming(folder):
            storage.update_metadata(_metadata(name, game.rules, policy, seed, judge, scores))
            move_into_place(draft, folder)
    return name


def _free_place(root: Path, name: str) -> Path:
    if not (isinstance(name, str) and _ID.fullmatch(name)):
        raise FoxError(f"a dataset's name looks like fox/my-games-v0, not {name!r}")
    # Windows and macOS ignore a name's case.
    if _DATA in name.lower().split("/"):
        raise FoxError(
            f"{name!r} would break Minari's listing of datasets; call no part of it {_DATA!r}"
        )
    if (folder := root / name).exists():
        raise FoxError(f"{folder} exists, and an export never overwrites; choose another name")
    for outer in folder.parents:
        if _ID.fullmatch(outer.name) and (outer / _DATA / "metadata.json").exists():
            raise FoxError(f"{outer} is a dataset, and cannot hold another; choose another name")
    return folder


def _spec(rules: Rules, opponent: Policy | None) -> Any:
    arguments: dict[str, Any] = {"rules": rules.to_dict()}
    if opponent is not None:
        # Minari would silently recover a baseline for any other agent of the same name.
        arguments["opponent"] = unmistakable_name(opponent)
    spec = gymnasium.spec(gymnasium_id(rules))
    return dataclasses.replace(spec, kwargs=spec.kwargs | arguments)


def _spaces(game: Any) -> dict[str, Any]:
    actions = gymnasium.spaces.Discrete(game.action_count)
    return {"observation_space": game.layout.space(), "action_space": actions}


def _metadata(
    name: str,
    rules: Rules,
    agent: Policy,
    seed: int,
    judge: Estimator | None,
    scores: dict[str, dict[str, Any]] | None,
) -> dict[str, Any]:
    installed = versions("minari")
    values = judge and {
        "exact": is_exact_under(judge.values, rules),
        "agent": judge.values.name,
        "opponent": judge.opponent and judge.opponent.name,
    }
    return {
        "dataset_id": name,
        "algorithm_name": agent.name,
        "description": f"Games of {rules_label(rules)}, played by {agent.name}.",
        "minari_version": installed["minari"],
        **{f"ref_{end}_score": about["score"] for end, about in (scores or {}).items()},
        "fox_envs": {
            "version": FORMAT_VERSION,
            "rules_hash": rules.hash,
            "seed": seed,
            "versions": installed,
            "action_values": values,
            "reference_scores": scores,
        },
    }
