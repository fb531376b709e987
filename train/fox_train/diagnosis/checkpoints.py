"""What a run's earlier agents lost, by kind of mistake."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fox_agents.registry import agent_names
from fox_envs import FoxError, Policy
from fox_envs.rule_sets import RuleSets
from fox_train.evaluation import entrants
from fox_train.evaluation.contest import Terms
from fox_train.evaluation.entrants import Entrant
from fox_train.evaluation.results import Breakdown
from fox_train.evaluation.trial import Trial
from fox_train.runs.run_folder import past_agents

# They share the games of one diagnosis, so where those are few, fewer are judged.
_FEWEST, _MOST, _GAMES_EACH = 3, 10, 1000


@dataclass(frozen=True)
class Checkpoint:
    steps: int
    breakdown: Breakdown


def judge_checkpoints(
    agent: Entrant, terms: Terms, threads: int, progress: bool
) -> list[Checkpoint]:
    """None unless `agent` is a run folder. Together they play about as many games as `terms`."""
    assert terms.references is not None
    references, past = terms.references, _spread_evenly(agent, terms)
    if not past:
        return []
    # In one trial, so that a list's tables are loaded once for them all.
    trial = Trial(
        references,
        [(f"{agent} at {steps:,} steps", policy) for steps, policy in past.items()],
        progress,
        games=max(terms.games // len(past), 1),
        seed=terms.seed,
        illegal=terms.illegal,
        explain=1,
    )
    entries, activity = trial.entries(), "Judging its checkpoints"
    evaluation = trial.play(entries, threads, outlast_faults=True, activity=activity)
    for failure in evaluation.failures:
        warnings.warn(f"{failure.agent} is left out: {failure.error}", stacklevel=2)
    steps = [[*past][at] for at in trial.finished(entries)]
    judged = zip(steps, (result.breakdown for result in evaluation.results), strict=True)
    return [Checkpoint(at, breakdown) for at, breakdown in judged if breakdown is not None]


def _spread_evenly(agent: Entrant, terms: Terms) -> dict[int, Policy]:
    """By their steps, with the first and the last."""
    rule_sets = terms.task.rule_sets
    files = [*_past_files(agent, rule_sets).items()]
    # Each plays every seat of every rule set.
    least = max(_GAMES_EACH, len(rule_sets) * terms.task.seats)
    count = min(max(terms.games // least, _FEWEST), _MOST, len(files))
    loaded = {}
    for steps, file in (files[round(at)] for at in np.linspace(0, len(files) - 1, count)):
        try:
            loaded[steps] = entrants.loaded(file, rule_sets)
        except (FoxError, OSError) as error:
            warnings.warn(f"{agent} at {steps:,} steps is left out: {error}", stacklevel=2)
    return loaded


def _past_files(agent: Entrant, rule_sets: RuleSets) -> dict[int, Path]:
    is_built_in = entrants.built_in_name(agent, rule_sets) in agent_names(rule_sets)
    if is_built_in or not isinstance(agent, str | os.PathLike):
        return {}
    return past_agents(Path(agent)) if os.path.isdir(agent) else {}  # noqa: PTH112 (Path's can raise)
