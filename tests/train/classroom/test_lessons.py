import functools
import subprocess
import sys

import numpy as np
import pytest

from fox_train.classroom import advice
from fox_train.classroom.learning import POINTS, Learning, RunSpec, script_win_rate
from fox_train.classroom.lessons import LESSONS, positions
from fox_train.classroom.web import checkpoints


@functools.cache
def whole_run(plan):
    """As the server trains it: each turn takes up what the last one left."""
    points, state = [], None
    while len(points) <= POINTS:
        learning = Learning(plan, len(points), state)
        points += learning.take_turn()
        state = learning.learner.state()
    assert sum(array.nbytes for array in state.values()) < checkpoints._FILE_BYTES
    return points


def experiment(name):
    return [whole_run(RunSpec(name, settings, seed=0)) for settings in LESSONS[name].experiment]


def win_rates(points):
    return np.array([point.win_rate for point in points])


@functools.cache
def true_values(name):
    """For the duel, whose solve is long, they are the page's first estimates."""
    rules = LESSONS[name].subject.rules
    solution = advice.at_hand(rules, lambda *_: None)
    values = solution.policy if solution else advice.estimates(rules)
    return [
        advice.move_values(match, values)[0][match.state.legal_actions()]
        for match in positions(name)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_an_experiments_curves_end_plainly_apart(name):
    good, *others = (win_rates(points)[-5:].mean() for points in experiment(name))
    # Over three other seeds the least gap was 0.065, and an end varied by at most 0.05.
    assert good > script_win_rate(LESSONS[name].subject.preset) + 0.05
    assert np.diff(sorted([*others, good])).min() > 0.04
    assert good > max(others)


@pytest.mark.slow
def test_the_q_values_do_what_the_lessons_say_to_look_for():
    def error(name, points):
        return np.abs(np.concatenate(points[-1].values) - np.concatenate(true_values(name))).mean()

    bold, timid = experiment("step-size")
    assert np.abs(np.concatenate(timid[-1].values) - 0.5).max() < 0.1
    assert error("step-size", bold) < 0.05 < error("step-size", timid)
    decaying, constant = (
        np.array([point.values[0] for point in points[-10:]]) for points in experiment("decay")
    )
    assert decaying.std(axis=0).max() < 0.05 < 0.2 < constant.std(axis=0).max()
    assert win_rates(experiment("decay")[1]).mean() < script_win_rate("fleeting-foxes-mini") - 0.03


@pytest.mark.parametrize("name", LESSONS)
def test_no_two_moves_of_a_position_are_worth_the_same(name):
    assert len({match.state.key() for match in positions(name)}) == len(positions(name))
    for values in true_values(name):
        assert 2 <= len(values) <= 3
        assert np.diff(np.sort(values)).min() > 0.02


@pytest.mark.parametrize("name", LESSONS)
def test_the_sliders_can_reach_an_experiments_settings(name):
    for exploration, step_size, _ in LESSONS[name].experiment:
        assert round(100 * exploration) % 5 == 0
        assert step_size in LESSONS[name].subject.step_sizes


def test_each_setting_changes_what_is_learnt():
    usual = LESSONS["decay"].experiment[0]
    changes = [{}, {}, {"exploration": 0.1}, {"step_size": 0.1}, {"decays": False}]
    learnt = [
        Learning(RunSpec("decay", usual._replace(**change), 0)).take_turn()[-1].values
        for change in changes
    ]
    assert [values == learnt[0] for values in learnt] == [True, True, False, False, False]


def test_a_run_that_goes_on_does_not_take_the_next_seeds_games():
    plan = RunSpec("decay", LESSONS["decay"].experiment[0], 0)
    assert Learning(plan, points=1).learner.seed != Learning(plan._replace(seed=1)).learner.seed


@pytest.mark.slow
def test_no_lesson_imports_torch():
    code = (
        "import sys; from fox_train.classroom.web import trainings\n"
        "for name in trainings.LESSONS: trainings._prepared(name, None)\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
