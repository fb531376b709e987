"""Right answers get full marks, and the others are told what is wrong."""

import inspect
import pickle
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from fox_agents import as_mdp, exact_value, solve
from grader.marking import QUESTIONS, mark, report
from grader.races import UNSEEN, own_race, plain_id, unseen_races
from grader.worker import attempt
from support.homework import HANDOUT, SOLUTION

OTHER = Path(__file__).with_name("other_answers.py").read_text(encoding="utf-8")


def functions(source):
    names = {"__name__": __name__, "__builtins__": __builtins__}
    exec(compile(source, "answers.py", "exec"), names)
    return names


def marked(answers, questions=QUESTIONS, student="ada", secret="spring"):
    """The points, and the report on one line."""
    marks = mark(lambda name, given: attempt(answers[name], given), student, secret, questions)
    return sum(each.points for each in marks), " ".join(report(marks).split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "student", "secret"),
    [
        (SOLUTION, "ada", "spring"),
        (SOLUTION, "0071", "autumn"),
        (SOLUTION, "Zoë", "practice"),
        (OTHER, "s123", "summer"),
    ],
    ids=["ada", "0071", "Zoë", "another solution"],
)
def test_a_right_solution_gets_full_marks(source, student, secret):
    points, said = marked(functions(source), student=student, secret=secret)
    assert points == 30, said


@pytest.mark.slow
@pytest.mark.parametrize("hen", [(12, 1, 0), (8, 5, 2)], ids=["longest games", "rarest wins"])
def test_a_right_learner_passes_on_the_hardest_dice_that_a_secret_can_give(hen, monkeypatch):
    def only(counts, allowed):
        assert counts == tuple(
            each[-1] if count > each[0] else each[0]
            for count, each in zip(counts, allowed, strict=True)
        )
        return tuple(range(count, count + 1) for count in counts)

    hardest = UNSEEN._replace(
        fox_die=only((6, 6), UNSEEN.fox_die), hen_die=only(hen, UNSEEN.hen_die)
    )
    monkeypatch.setattr("grader.races.UNSEEN", hardest)
    points, said = marked(functions(SOLUTION), QUESTIONS[3:])
    assert points == 15, said


#: The question, a change to the solution, the points that are left, and part of the advice.
MISTAKES = {
    "no discount": ("evaluate_policy", "discount * later", "later", 1, "leave out the discount"),
    "a sweep short": (
        "evaluate_policy",
        "range(sweeps)",
        "range(sweeps - 1)",
        4,
        "one sweep fewer",
    ),
    "ignores the policy": (
        "evaluate_policy",
        "(policy * look",
        "(mdp.masks / mdp.masks.sum(1)[:, None] * look",
        0,
        "not evenly",
    ),
    "unmasked": ("value_iteration", "legal(q, mdp.masks).max", "q.max", 1, "illegal actions"),
    "mean for maximum": (
        "value_iteration",
        "legal(q, mdp.masks).max(axis=1)",
        "q.sum(1) / mdp.masks.sum(1)",
        1,
        "not the mean",
    ),
    "stops early": ("policy_iteration", "<= 1e-6", "<= 1e-6 or policies[1:]", 3, "can be improved"),
    "no copy": ("policy_iteration", "actions = q.arg", "actions[:] = q.arg", 0, "put a copy"),
    "past the end": (
        "td_prediction",
        "reward if ended else reward",
        "reward",
        0,
        "another game's",
    ),
    "forgets the old value": ("td_prediction", " - values[state])", ")", 0, "less the old value"),
    "illegal target": ("q_learning", "legal(q, masks).tolist", "q.tolist", 0, "legal actions only"),
    "on-policy": (
        "q_learning",
        "max(table[later])",
        "sum(x for x in table[later] if x > -9) / sum(x > -9 for x in table[later])",
        0,
        "not at the mean",
    ),
    "no baseline": ("policy_gradient", " - baseline[state]", "", 1, "100% of the variance"),
    "reward for return": ("policy_gradient", "to_come += ", "to_come = ", 1, "from there on"),
    "downhill": ("policy_gradient", "/ len(games)", "/ -len(games)", 0, "gradient of a loss"),
    "an error": ("q_learning", "max(table[later])", "table[9999]", 0, "IndexError"),
    "no return": ("td_prediction", "])\n    return values", "])", 0, "`return` missing"),
    "NaN": ("evaluate_policy", "np.zeros(len(policy))", "policy[:, 0] * np.nan", 0, "holds nan"),
}


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_typical_mistake_costs_marks_and_gets_advice(mistake):
    question, right, wrong, most, advice = MISTAKES[mistake]
    assert right in SOLUTION
    points, said = marked(functions(SOLUTION.replace(right, wrong)), [question])
    assert points <= most, said
    assert advice in said
    # What the mistake leaves right still counts.
    assert points == most or question == "policy_gradient", said


#: The question, changes to the solution, what it is told, and what it must not be told.
MISLEADING = {
    "one array": (
        "policy_iteration",
        {"= [actions],": "= [actions.copy()],", "actions = q.arg": "actions[:] = q.arg"},
        "one array",
        "until it settles",
    ),
    "unsettled": (
        "policy_iteration",
        {"> 1e-10": "> 0.5", "<= 1e-6": "<= 1e-6 or policies[2:]"},
        "until it settles",
        "one array",
    ),
    "slow ascent": (
        "policy_gradient",
        {"/ len(games)": "/ len(games) / 50"},
        "win chance from",
        "gradient of a loss",
    ),
    "V for Q": (
        "value_iteration",
        {"discount)\n    return q": "discount)\n    return q.max(1)"},
        "for each action",
        "Take the sizes",
    ),
    "fixed size": (
        "value_iteration",
        {"discount)\n    return q": "discount)\n    return q[:9]"},
        "Take the sizes",
        "for each action",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISLEADING)
def test_a_hint_names_only_the_mistake_that_was_made(mistake):
    question, changes, advice, other_advice = MISLEADING[mistake]
    source = SOLUTION
    for right, wrong in changes.items():
        assert right in source
        source = source.replace(right, wrong)
    _, said = marked(functions(source), [question])
    assert advice in said
    assert other_advice not in said
    assert not re.search(r"\bnan\b", said)


@pytest.mark.slow
@pytest.mark.parametrize("constant", [0, -0.7])
def test_a_constant_of_the_right_shape_earns_nothing(constant):
    def like_first(table, *_):
        return np.full(table.shape, constant)

    answers = dict.fromkeys(QUESTIONS, like_first) | {
        "evaluate_policy": lambda mdp, *_: like_first(mdp.masks[:, 0]),
        "value_iteration": lambda mdp, *_: like_first(mdp.masks),
        "policy_iteration": lambda mdp, actions, _: [actions, like_first(actions)],
    }
    points, said = marked(answers)
    assert points == 0, said
    assert "shape" not in said


@pytest.mark.slow
def test_tables_copied_from_a_practice_run_earn_no_marks_on_whole_tables():
    solution, tables = functions(SOLUTION), {}

    def noting(name, given):
        reply = attempt(solution[name], given)
        tables[name, np.shape(reply["value"])[-1 if name == "policy_iteration" else 0]] = reply
        return reply

    def copying(name, given):
        first = pickle.loads(given)[0]
        return tables[name, len(getattr(first, "masks", first))]

    assert all(each.fault is None for each in mark(noting, "ada", "practice", QUESTIONS))
    marks = mark(copying, "ada", "spring", QUESTIONS)
    assert sum(each.points for each in marks) == 0, report(marks)


@pytest.mark.slow
def test_the_solvers_table_for_the_very_rules_earns_nothing():
    exact = {}
    for race in (own_race("ada"), *unseen_races("spring")):
        exact[race.size] = np.nan_to_num(race.worth(race.exact(race.perfect)[0], 1))
    answers = {
        "value_iteration": lambda mdp, *_: exact[len(mdp.masks)],
        "q_learning": lambda q, *_: exact.get(len(q), q),
    }
    assert marked(answers, list(answers))[0] == 0


@pytest.mark.slow
def test_a_race_agrees_with_the_solvers():
    race = own_race("ada")
    assert race.win_chance(race.perfect) == pytest.approx(solve(race.rules).value, abs=1e-5)
    random = exact_value(race.rules, "random").value
    assert race.win_chance(race.uniform) == pytest.approx(random, abs=1e-5)
    games = race.games(race.uniform, 20_000, np.random.default_rng(0))
    # Five standard errors.
    assert np.mean([game[-1][2] > 0 for game in games]) == pytest.approx(random, abs=0.011)
    assert (race.masks != as_mdp(race.rules).masks[:-2]).any()


@pytest.mark.slow
def test_ids_and_secrets_choose_the_races():
    assert repr(own_race(" Teacher")) == (
        "players=3, track='.....', hen_start=3, "
        "fox_die=[1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2], hen_die=[1, 1, 1, 1, 1, 1, 1, 2, 3]"
    )
    races = [own_race("ada"), own_race("0071"), *unseen_races("spring"), *unseen_races("autumn")]
    assert len({race.rules.hash for race in races}) == 6


def test_an_id_survives_typing_and_spreadsheets():
    typed = ["0071", 71, 71.0, " 71\xa0", "'0071", "71,00", "0 071", "\uff17\uff11"]
    assert set(map(plain_id, typed)) == {"71"}
    assert plain_id("ZOË B") == plain_id("zoe\u0308b")
    assert len(set(map(plain_id, ["0", "7", "70", "7.1", "7.000", "a7", "a07"]))) == 7
    assert plain_id("S 001") == plain_id("s001") != plain_id("s1")


def test_the_stubs_match_the_solutions():
    stubs, solution = runpy.run_path(str(HANDOUT / "answers.py")), functions(SOLUTION)
    for name in QUESTIONS:
        assert inspect.signature(stubs[name]) == inspect.signature(solution[name])
        with pytest.raises(NotImplementedError):
            stubs[name](*inspect.signature(stubs[name]).parameters)
