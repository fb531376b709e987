"""The record that Fleeting Foxes registers."""

from pathlib import Path
from typing import Any

from fox_agents.fleeting_foxes.lookahead.policy import Lookahead
from fox_agents.fleeting_foxes.mistakes import MISTAKES
from fox_agents.fleeting_foxes.move_features import RaceFeatures
from fox_agents.fleeting_foxes.solver.solve import RaceSolver
from fox_agents.fleeting_foxes.track_features import TrackFeatures
from fox_agents.fleeting_foxes.values.agent import RaceValues
from fox_agents.fleeting_foxes.values.practice import RacePractice
from fox_agents.game_agents import Estimator, GameAgents
from fox_agents.shipped import has_champion, load_champion
from fox_envs.scripted import BaselinePolicy, RandomPolicy
from fox_envs.task import Task


def _estimator(task: Task[Any]) -> Estimator:
    # Fitting lookahead's chances takes many games, so it is done only against the quick scripts.
    if type(task.opponent) not in (BaselinePolicy, RandomPolicy, Lookahead):
        task = task.against(BaselinePolicy(task.game))
    # The champion estimates far better than a script, but knows only the baseline.
    if type(task.opponent) is BaselinePolicy and has_champion(task.rules):
        champion = load_champion(task.rules)
        assert isinstance(champion, RaceValues)
        return Estimator(champion, task.others)
    return Estimator(Lookahead(task.rules, task.opponent), task.others)


AGENTS = GameAgents(
    agents={"lookahead": Lookahead},
    descriptions={
        "greedy": "A simple script: high dice to its own foxes, low dice to the others.",
        "lookahead": "Strong: it looks two dice ahead before it gives one away.",
    },
    baselines=lambda rules: ["lookahead"],
    champions=Path(__file__).with_name("champion"),
    solver=RaceSolver,
    estimator=_estimator,
    mistakes=MISTAKES,
    move_features=lambda rules: (TrackFeatures if rules.observe_rules else RaceFeatures)(rules),
    values=RaceValues,
    practice=RacePractice,
)
