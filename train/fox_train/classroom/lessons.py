"""Learning that is short enough to watch, a point of its curve at a time. It needs no torch."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fox_agents import QTable, ValuePolicy, load_agent
from fox_agents.registry import load_task
from fox_agents.trained.tensors import Tensors
from fox_envs import Decisions, Policy, Rules, load_rules
from fox_envs.arrays import Floats
from fox_envs.catalog import load_game
from fox_train.classroom.match import Match
from fox_train.evaluation.evaluate import evaluate
from fox_train.learners import learner_type
from fox_train.runs.recipe_files import load_recipe

#: After the one before any learning.
POINTS = 40
_POSITIONS = 6
# More lines than this would tangle.
_MOST_MOVES = 4
_SCRIPT_GAMES = 400_000


class Lesson(NamedTuple):
    title: str
    description: str
    preset: str
    #: On top of the algorithm's default. `curve_games` are played for each point.
    recipe: Mapping[str, Any]
    #: The recipe's key for the step size, and the values on offer.
    step_key: str
    step_sizes: tuple[float, ...]

    @property
    def rules(self) -> Rules:
        return load_rules(self.preset)


_TABLE = (
    "It keeps a table with a value for every move in every position, and after each move it "
    "shifts that value towards what came next."
)
_Q_RECIPE = {
    "algorithm": "q-learning",
    "steps": 50_000_000,
    "n_steps": 8,
    "exploration": 0.5,
    "step_size": 0.5,
    "step_decay": 0.6,
    "curve_games": 20_000,
}
_Q_STEPS = (0.01, 0.03, 0.1, 0.2, 0.5, 1.0)
LESSONS = {
    "race-table": Lesson(
        "Q-learning: a mini race",
        f"It plays against greedy. {_TABLE}",
        "fleeting-foxes-mini",
        _Q_RECIPE,
        "step_size",
        _Q_STEPS,
    ),
    "outfoxed-table": Lesson(
        "Q-learning: a mini Outfoxed!",
        f"It plays both seats. {_TABLE}",
        "outfoxed-mini",
        _Q_RECIPE,
        "step_size",
        _Q_STEPS,
    ),
    "race-network": Lesson(
        "Value network: the full duel",
        "It plays against greedy. The positions are too many to visit, so a small neural network "
        "learns to judge those that it has never seen.",
        "fleeting-foxes-duel",
        {
            "algorithm": "quick",
            "steps": 500_000,
            "envs": 256,
            "n_steps": 1,
            "depth": 0,
            "exploration": 0.2,
            "learning_rate": 0.006,
            "curve_games": 6000,
        },
        "learning_rate",
        (0.00003, 0.0003, 0.002, 0.006, 0.03, 0.1),
    ),
}


class LessonSettings(NamedTuple):
    lesson: str
    #: The share of moves that are made at random.
    exploration: float
    step_size: float
    seed: int


class Point(NamedTuple):
    steps: int
    #: Of the agent as it stands, without exploring.
    win_rate: float
    #: What it takes to be the win chance of each legal move, in each of the lesson's positions.
    values: list[list[float]]


class Learning:
    def __init__(
        self, chosen: LessonSettings, points: int = 0, state: Tensors | None = None
    ) -> None:
        """It goes on from the `state` that it had after so many points."""
        self._lesson = lesson = LESSONS[chosen.lesson]
        explores = dict.fromkeys(["exploration", "final_exploration"], chosen.exploration)
        settings = {**lesson.recipe, **explores, lesson.step_key: chosen.step_size}
        task = load_task(lesson.rules)
        self._recipe = load_recipe(task.rule_sets, settings)
        # Not their sum, which would give a lesson that goes on the games of the next seed.
        later = np.random.SeedSequence([chosen.seed, points]).generate_state(1).item()
        seed = later if points else chosen.seed
        self.learner = learner_type(self._recipe)(task, self._recipe, seed)
        self._points = points
        if state is not None:
            self.learner.restore(state)

    def next_point(self) -> Point:
        done, goal = self._rollouts(max(self._points - 1, 0)), self._rollouts(self._points)
        for rollout in range(done, goal):
            self.learner.learn(rollout)
        self._points += 1
        agent, preset = self.learner.agent(), self._lesson.preset
        decisions = Decisions.of(match.state for match in positions(preset))
        values = [
            row[mask == 1].astype(float).round(4).tolist()
            for row, mask in zip(_chances(agent, decisions), decisions.masks, strict=True)
        ]
        win_rate = _win_rate(preset, agent, self._recipe.curve_games)
        return Point(goal * self._recipe.rollout, win_rate, values)

    def _rollouts(self, point: int) -> int:
        """The points lie closest where learning is fastest."""
        return max(self._recipe.rollouts * point**2 // POINTS**2, point)


@functools.cache
def positions(preset: str) -> list[Match]:
    """Some from the first moves of the baseline's games, which a learner meets often."""
    rules, found, seed = load_rules(preset), dict[bytes, Match](), 0
    baseline = load_agent(load_game(rules).baseline, rules)
    while len(found) < _POSITIONS:
        match = Match(rules, seed)
        while len(match.moves) < (seed + 1) % 3 and not match.state.is_over:
            match.play(match.choice_of(baseline))
        if 1 < len(match.state.legal_actions()) <= _MOST_MOVES:
            found.setdefault(match.state.key(), match)
        seed += 1
    return list(found.values())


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
