import subprocess
import sys
import time

import pytest

from fox_train.classroom import lessons
from fox_train.classroom.lessons import LESSONS, Learning, LessonSettings
from fox_train.classroom.web import trainings
from fox_train.classroom.web.worker import Worker
from support.routes import act, start

USUAL = {"lesson": "race-table", "exploration": 0.5, "step_size": 0.5, "seed": 0}
# Only a test that would otherwise hang waits this long.
PATIENCE = 180


def usual_plan(name):
    lesson = LESSONS[name]
    return LessonSettings(
        name, lesson.recipe["exploration"], lesson.recipe[lesson.step_key], seed=0
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_passes_the_script_within_half_of_its_points(name):
    learning, script = Learning(usual_plan(name)), lessons.script_win_rate(LESSONS[name].preset)
    first, *_, last = (learning.next_point().win_rate for _ in range(lessons.POINTS // 2))
    # A point's standard error is under 0.007.
    assert first < script
    assert last > script + 0.03


def test_both_settings_change_what_is_learnt():
    plan = usual_plan("race-table")
    learnt = []
    for each in (plan, plan, plan._replace(exploration=0.1), plan._replace(step_size=0.1)):
        learning = Learning(each)
        learnt.append([learning.next_point() for _ in range(3)][-1].values)
    assert [values == learnt[0] for values in learnt] == [True, True, False, False]


def test_a_lesson_that_goes_on_does_not_take_the_next_seeds_games():
    plan = usual_plan("race-table")
    going_on, next_seed = Learning(plan, points=1), Learning(plan._replace(seed=1))
    assert going_on.learner.seed != next_seed.learner.seed == 1


@pytest.mark.slow
def test_no_lesson_imports_torch():
    code = (
        "import sys; from fox_train.classroom.web import trainings\n"
        "for name in trainings.LESSONS: trainings._prepared(name, None)\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.fixture
def quick(monkeypatch):
    """Runs of five points, trained in this process."""
    monkeypatch.setattr(Worker, "run", lambda self, job, report=None: job(report))
    monkeypatch.setattr(trainings, "POINTS", 4)


def control(client, run, verb):
    return client.post(f"/api/runs/{run['id']}/{verb}", json={})


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ended(client, run):
    path = f"/api/runs/{run['id']}"
    wait_for(lambda: client.get(path).json["status"] != "training")
    return client.get(path).json


def test_a_paused_run_is_put_away_and_goes_on_with_what_it_had_learnt(client, quick, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(trainings, "POINTS", 10_000)
        run = client.post("/api/runs", json=USUAL).json
        wait_for(lambda: len(client.get(f"/api/runs/{run['id']}").json["points"]) > 4)
        control(client, run, "pause")
        wait_for(lambda: run["id"] not in trainings._loaded)
    before = ended(client, run)["points"]
    control(client, run, "resume")
    *same, new = ended(client, run)["points"]
    assert same == before
    assert new["steps"] > before[-1]["steps"]
    assert new["win_rate"] > before[-1]["win_rate"] - 0.015 > before[0]["win_rate"] + 0.15
    assert client.get(f"/api/runs/{run['id']}?known={len(same)}").json["points"] == [new]


def test_the_agent_as_it_stands_takes_a_seat_and_outlives_its_run(client, quick):
    run = ended(client, client.post("/api/runs", json=USUAL).json)
    view = start(client, run=run["id"], seats=["learner"] * 2).json
    assert f"{run['points'][-1]['steps']:,} moves" in view["about"]["learner"]["description"]
    control(client, run, "reset")
    assert client.get(f"/api/runs/{run['id']}").status_code == 404
    assert act(client, view, "step").json["revision"] == 1
    assert "no agent named" in start(client, seats=["learner"] * 2).json["error"]


def test_only_so_many_runs_train_at_once(client, monkeypatch):
    monkeypatch.setattr(trainings.Trainings, "_take_turn", lambda *_: None)
    runs = [client.post("/api/runs", json=USUAL).json for _ in range(trainings.MOST_TRAINING)]
    assert client.post("/api/runs", json=USUAL).status_code == 429
    control(client, runs[0], "pause")
    assert client.post("/api/runs", json=USUAL).status_code == 201
    assert control(client, runs[0], "resume").status_code == 429


def test_a_run_that_nobody_watches_is_paused(client, quick, monkeypatch):
    monkeypatch.setattr(trainings, "_UNWATCHED_SECONDS", -1)
    run = ended(client, client.post("/api/runs", json=USUAL).json)
    assert (run["status"], run["points"]) == ("paused", [])


@pytest.mark.parametrize(
    ("wish", "problem"),
    [
        ({"lesson": "chess"}, "no lesson named 'chess'"),
        ({"exploration": 1.5}, "exploration"),
        ({"step_size": 0}, "from 0.01 to 1"),
        ({"steps": 10**12}, "steps"),
    ],
)
def test_a_run_takes_only_the_settings_on_offer(client, wish, problem):
    reply = client.post("/api/runs", json=USUAL | wish)
    assert reply.status_code == 400
    assert problem in reply.json["error"]
