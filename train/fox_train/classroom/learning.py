"""Learning that is short enough to watch, a few points at a time. It needs no torch."""

from typing import NamedTuple

import numpy as np

from fox_agents import QTable, ValuePolicy
from fox_agents.registry import load_task
from fox_agents.trained.tensors import Tensors
from fox_envs import Decisions, Policy
from fox_envs.arrays import Floats
from fox_envs.catalog import load_game
from fox_train.classroom.lessons import LESSONS, RunSettings, positions
from fox_train.evaluation.evaluate import evaluate
from fox_train.learners import learner_type
from fox_train.runs.recipe_files import load_recipe

#: After the one before any learning.
POINTS = 35
# A fixed number, so that a seed gives one curve, whatever pauses or other runs come between.
_POINTS_A_TURN = 3
_SCRIPT_GAMES = 400_000


class RunSpec(NamedTuple):
    lesson: str
    settings: RunSettings
    seed: int


class Point(NamedTuple):
    steps: int
    #: Of the agent as it stands, without exploring.
    win_rate: float
    #: The Q-value of each legal move as a win chance, in each of the lesson's positions.
    values: list[list[float]]


class Learning:
    def __init__(self, plan: RunSpec, points: int = 0, state: Tensors | None = None) -> None:
        """It goes on from the `state` that it had after so many points."""
        self._lesson, self._points = plan.lesson, points
        self._subject = subject = LESSONS[plan.lesson].subject
        exploration, step_size, decays = plan.settings
        keys = {**subject.recipe, subject.step_key: step_size}
        keys |= dict.fromkeys(["exploration", "final_exploration"], exploration)
        if not decays:
            keys |= subject.without_decay or {}
        task = load_task(subject.rules)
        self._recipe = load_recipe(task.rule_sets, keys)
        # Not their sum, which would give a run that goes on the games of the next seed.
        seed = np.random.SeedSequence([plan.seed, points]).generate_state(1).item()
        self.learner = learner_type(self._recipe)(task, self._recipe, seed)
        if state is not None:
            self.learner.restore(state)

    def take_turn(self) -> list[Point]:
        return [self._next_point() for _ in range(min(_POINTS_A_TURN, POINTS + 1 - self._points))]

    def _next_point(self) -> Point:
        done, goal = self._rollouts(max(self._points - 1, 0)), self._rollouts(self._points)
        for rollout in range(done, goal):
            self.learner.learn(rollout)
        self._points += 1
        agent = self.learner.agent()
        decisions = Decisions.of(match.state for match in positions(self._lesson))
        values = [
            row[mask == 1].astype(float).round(4).tolist()
            for row, mask in zip(_chances(agent, decisions), decisions.masks, strict=True)
        ]
        win_rate = _win_rate(self._subject.preset, agent, self._recipe.curve_games)
        return Point(goal * self._recipe.rollout, win_rate, values)

    def _rollouts(self, point: int) -> int:
        """The points lie closest where learning is fastest."""
        return max(self._recipe.rollouts * point**2 // POINTS**2, point)


def script_win_rate(preset: str) -> float:
    return _win_rate(preset, load_game(preset).baseline, _SCRIPT_GAMES)


def _win_rate(preset: str, agent: Policy | str, games: int) -> float:
    return evaluate(preset, agent, games=games, regret=False, threads=1).results[0].win_rate


def _chances(agent: Policy, decisions: Decisions) -> Floats:
    if isinstance(agent, QTable):
        # It learns the return, which is +1 for a win and otherwise −1.
        return (agent.returns(decisions) + 1) / 2
    assert isinstance(agent, ValuePolicy)
    return agent.action_values(decisions)
