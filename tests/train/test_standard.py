"""The standard benchmark: its protocols, what ships with them, and which runs count."""

import json
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from fox_agents import exact_value, exploitability, solve
from fox_agents.registry import load_task
from fox_agents.solvers.shipped import shipped_solution
from fox_envs import FoxError
from fox_train import Learner, Recipe, Tracker, evaluate, load_recipe, standard_protocol, train
from fox_train.json_files import write_json
from fox_train.reports.standard import scoring
from fox_train.reports.standard.entries import keeping_to, standard_report
from fox_train.reports.standard.scoring import ranked, read_report, shipped_file
from fox_train.runs.protocol import PROTOCOLS
from fox_train.runs.stored import finished_runs
from fox_train.sweeps.plan import plan
from support.runs import BRIEF
from support.standard import CASE, RACE, SELF_PLAY, SMALL, SMALL_TASKS, script, shipped

NEWEST = ["standard", "standard-short"]
VERSIONS = sorted({protocol.name for protocol in PROTOCOLS.values()})
HASHES = {
    "v1": [
        "49601912f469cdc5",
        "cab2a190a17d161c",
        "3d07d5d9c166a931",
        "c2e5c15d4a7540fe",
        "ada1522d88da9280",
        "41ae5c4f2c71df7f",
    ],
    "v2": [
        "49601912f469cdc5",
        "cab2a190a17d161c",
        "ada1522d88da9280",
        "e2bfec543762bf18",
        "b84602c6f4035338",
        "3d07d5d9c166a931",
        "41ae5c4f2c71df7f",
        "de08fa658afea619",
    ],
}


@pytest.fixture
def small(monkeypatch, tmp_path_factory):
    monkeypatch.setitem(PROTOCOLS, SMALL.name, SMALL)
    monkeypatch.setattr(scoring, "CONFIGS", tmp_path_factory.mktemp("configs"))
    scales = [script()["scale_of"](task, 100_000) for task in SMALL_TASKS]
    shipped_file(SMALL).parent.mkdir()
    write_json(shipped_file(SMALL), ranked(SMALL, scales, []).to_dict(), 1)


def test_the_protocols_never_change():
    assert {name: standard_protocol(name).name for name in NEWEST} == {
        "standard": "standard-v2",
        "standard-short": "standard-short-v2",
    }
    for name in VERSIONS:
        protocol = standard_protocol(name)
        budget = (500_000, 3, 5000) if "short" in name else (2_000_000, 5, 20_000)
        assert (protocol.steps, protocol.seeds, protocol.final_games) == budget
        tasks = {task.name: task.rule_sets.hash for task in protocol.tasks}
        assert tasks == {at.task: at.rules_hash for at in shipped(name).tasks}
        assert [*tasks.values()] == HASHES[name[-2:]]


@pytest.mark.parametrize("name", NEWEST)
def test_the_shipped_rows(name):
    report = shipped(name)
    assert {track: {each.name for each in rows} for track, rows in report.tracks.items()} == {
        "observations": {"maskable-ppo", "dqn"},
        "features": {"strong-ppo"},
        "model": {"quick"},
        "scripts": {"best script"},
    }
    for method in report.methods:
        pairs = zip(report.tasks, method.regrets, strict=True)
        missing = {at.task for at, regrets in pairs if None in regrets}
        refused = {"memory", "new tracks", "new boards"} if method.name == "quick" else set()
        assert missing == refused
        assert {*method.mistakes} == {*method.recipes} == {at.task for at in report.tasks} - refused


@pytest.mark.parametrize("name", NEWEST)
def test_the_shipped_rows_are_of_todays_recipes(name):
    protocol, rows = standard_protocol(name), {each.name: each for each in shipped(name).methods}
    with pytest.warns(UserWarning, match="quick scores 0"):
        jobs = plan(name, script()["LEARNERS"])
    for job in jobs:
        kept = rows[job.recipe.algorithm].recipes[protocol.task_of(job.rule_sets).name]
        today = job.recipe.to_dict()
        assert kept == {key: today[key] for key in kept}


@pytest.mark.parametrize("name", VERSIONS)
def test_the_shipped_scores_follow_from_what_was_measured(name):
    stored = json.loads(shipped_file(standard_protocol(name)).read_bytes())
    lowest = 0 if name.endswith("v2") else -np.inf
    for method in stored["methods"]:
        (again,) = (each for each in shipped(name).methods if each.name == method["name"])
        scores = [
            [1 - gain / at["exploitability"] for gain in method["exploitability"]]
            if at["task"] == "self-play"
            else [
                0 if rate is None else (rate - at["random"]) / (at["perfect"] - at["random"])
                for rate in rates
            ]
            for at, rates in zip(stored["tasks"], method["win_rates"], strict=True)
        ]
        scores = np.maximum(scores, lowest)
        np.testing.assert_allclose(method["scores"], scores, atol=1e-9)
        np.testing.assert_allclose(again.scores, scores, atol=1e-9)
        assert method["iqm"] == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))
        assert (again.mean, again.worst) == pytest.approx((scores.mean(), min(map(fmean, scores))))


def test_the_tasks_leave_room_and_rank_the_learners_differently():
    report = shipped("standard")
    assert report.tracks["observations"][0].mean <= 0.8
    ppo, dqn = (np.mean(each.scores, axis=1) for each in report.tracks["observations"])
    assert {*np.sign(ppo - dqn)} >= {-1, 1}


@pytest.mark.slow
@pytest.mark.parametrize("at", [0, 2, 3, 4, 7])
def test_a_shipped_scale_is_found_again(at):
    task, kept = standard_protocol().tasks[at], shipped("standard").tasks[at]
    assert shipped("standard-short").tasks[at] == kept
    if task.self_play:
        assert exploitability(task.rules, "random") == pytest.approx(kept.exploitability, abs=1e-5)
        return
    played = evaluate(task.rules, "random", games=100_000, seed=1)
    # Four standard errors.
    assert played.results[0].win_rate == pytest.approx(kept.random, abs=0.004)
    if kept.exact:
        assert played.reference.value == pytest.approx(kept.perfect, abs=1e-5)
    else:
        (best,) = evaluate(task.rules, "planner", games=10_000, regret=False).results
        assert best.win_rate == pytest.approx(kept.perfect, abs=0.02)


def test_an_evaluation_measures_from_the_bound_that_scores_the_task():
    for task, kept in zip(standard_protocol().tasks, shipped("standard").tasks, strict=True):
        if not kept.exact:
            best = shipped_solution(load_task(task.rules))
            assert best.value == pytest.approx(kept.perfect, abs=1e-5)


def test_every_learner_gets_every_task_and_seed():
    protocol, jobs = standard_protocol(), plan("Standard-Short", ["dqn", "maskable-ppo"])
    assert len({job.name for job in jobs}) == 2 * 8 * 3
    assert {job.recipe.steps for job in jobs} == {500_000}
    for key, task in ("memory", "memory"), ("self_play", "self-play"):
        having = (job for job in jobs if getattr(job.recipe, key, False))
        assert {protocol.task_of(job.rule_sets).name for job in having} == {task}
    assert {tuple(job.recipe.pool_baselines) for job in jobs if job.recipe.self_play} == {
        ("random",)
    }


def test_version_1_finds_the_runs_that_the_release_trained():
    assert [job.name for job in plan("standard-v1", ["dqn"])][:6] == [
        "fleeting-foxes-duel-dqn-87eb4334-0",
        "fleeting-foxes-dqn-9be80c47-0",
        "race-tracks-train-observed-dqn-24c65c59-0",
        "outfoxed-memory-dqn-9d40967d-0",
        "outfoxed-expert-dqn-e389e795-0",
        "outfoxed-boards-train-observed-dqn-b512fdd3-0",
    ]


def test_tasks_that_a_learner_refuses_are_named():
    with pytest.warns(UserWarning, match="quick scores 0 on") as caught:
        assert len(plan("standard", ["quick"])) == 5 * 5
    assert [str(each.message).split(" on ")[1].split(":")[0] for each in caught] == [
        "memory",
        "new tracks",
        "new boards",
    ]


class Keys(Recipe):
    depth: int = 1


class Idle(Learner[Keys]):
    recipe_type = Keys
    setup = learn = agent = state = restore = None


def test_a_learners_recipes_go_by_game_then_preset_then_observed_rules():
    class Tuned(Idle):
        track = "features"
        recipes = {  # noqa: RUF012
            "outfoxed": {"depth": 2, "envs": 8},
            "outfoxed-expert": {"depth": 3},
            "fleeting-foxes-observed": {"depth": 4},
        }

    protocol = standard_protocol()
    keys = {protocol.task_of(job.rule_sets).name: job.recipe for job in plan("standard", [Tuned])}
    assert [each.depth for each in keys.values()] == [1, 1, 3, 2, 2, 4, 2, 1]
    assert keys["deduction"].envs == 8
    assert load_recipe("outfoxed-expert", algorithm=Tuned, depth=5).depth == 5


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"track": "observation"}, "did you mean 'observations'"),
        ({"recipes": {"outfoxd": {}}}, "did you mean 'outfoxed'"),
        ({"recipes": {"outfoxed": {"dept": 1}}}, "did you mean 'depth'"),
        ({"recipes": {"depth": 1}}, "should be as"),
    ],
)
def test_a_slip_in_what_a_learner_declares_is_named(declared, message):
    with pytest.raises(FoxError, match=message):
        plan("standard", [type("Mine", (Idle,), declared)])


def test_a_learner_that_declares_no_track_is_told_where_it_is_ranked():
    with pytest.warns(UserWarning, match="idle declares no track, so it is ranked in 'model'"):
        plan("standard", [Idle])


def track(folder, agent, name, tasks=SMALL_TASKS, steps=1000, final_games=20_000, **more):
    for task in tasks:
        for seed in range(2):
            out = folder / f"{name}-{task.name}-{seed}"
            keys = {"curve_games": 10, "final_games": final_games, "track": "model"} | more
            with Tracker(task.rules, name, seed=seed, out=out, **keys) as run:
                run.record(steps, agent)


@pytest.mark.slow
def test_random_play_scores_0_and_perfect_play_1_or_less_against_a_bound(small, fox, tmp_path):
    runs = tmp_path / "tracked"
    track(runs, "optimal", "best", [RACE, CASE])
    track(runs, "random", "worst")
    track(runs, "greedy", "racer", [RACE, SELF_PLAY], track="features", settings={"depth": 1})
    track(runs, "greedy", "overrun", [RACE], steps=400_000)
    _, out, said = fox("report", runs, "--protocol", SMALL.name, "--json")
    assert "overrun-race-0 and 1 more: it took over 300,000 steps" in said
    found = json.loads(out)
    methods = {method["name"]: method for method in found["methods"]}
    assert [task["exact"] for task in found["tasks"]] == [True, False, True]

    race, case = RACE.rules, CASE.rules
    floor = [exact_value(rules, "random").value for rules in (race, case)]
    share = (solve(case).value - floor[1]) / (solve(case, detail=1).value - floor[1])
    greedy = (exact_value(race, "greedy").value - floor[0]) / (solve(race).value - floor[0])
    gains = [
        max(
            np.subtract(
                solve(race, opponent=name).by_seat, exact_value(race, name, opponent=name).by_seat
            )
        )
        for name in ("greedy", "random")
    ]
    expected = {
        "racer": [greedy, 0, 1 - gains[0] / gains[1]],
        "best": [1, share, 0],
        "worst": [0, 0, 0],
    }
    assert list(methods) == list(expected)
    for name, means in expected.items():
        # Four standard errors.
        assert np.mean(methods[name]["scores"], axis=1) == pytest.approx(means, abs=0.03)
    assert [(each["method"], each["over"]) for each in found["improvements"]] == [("best", "worst")]
    assert methods["racer"]["recipes"] == {"race": {"depth": "1"}, "self-play": {"depth": "1"}}
    assert methods["best"]["mistakes"]["race"] == {}
    lost = sum(methods["racer"]["mistakes"]["race"].values())
    assert lost == pytest.approx(fmean(methods["racer"]["regrets"][0]), abs=0.02)

    page = fox("report", runs, "--protocol", SMALL.name, "--out", tmp_path / "paper")[1]
    assert r"0.000+\!" in page
    assert "| case | wins 24." in page
    assert "with 2 of the 6 runs missing and scored 0" in page
    written = read_report(tmp_path / "paper" / "standard.json")
    assert json.loads(json.dumps(written.to_dict())) == found


def test_runs_that_do_not_keep_to_it_are_explained(small, fox, tmp_path):
    track(tmp_path, "greedy", "overrun", [RACE], steps=400_000, final_games=10)
    assert "no run keeps to small-v1" in fox("report", tmp_path, "--protocol", SMALL.name)[2]
    assert "did you mean 'standard'" in fox("report", tmp_path, "--protocol", "standart")[2]
    assert "--out is for --protocol" in fox("report", tmp_path, "--out", "paper")[2]
    with pytest.raises(FoxError, match="unknown algorithm"):
        plan("standard", ["ppo3"])
    with pytest.raises(FoxError, match="did you mean 'features'"):
        Tracker(RACE.rules, "mine", track="feature")


def test_a_run_that_was_scored_on_too_few_games_does_not_count(small, tmp_path):
    for games in (1, 1998, 2000):
        track(tmp_path, "greedy", f"on-{games}", [RACE], final_games=games)
    with pytest.warns(UserWarning, match="and 3 more: it was scored on under 2,000 games"):
        kept = keeping_to(SMALL, finished_runs(tmp_path))
    assert [run.results[0].games for run in kept] == [2000, 2000]


def test_a_run_that_crashed_is_named(small, fox, tmp_path):
    track(tmp_path, "greedy", "whole", [RACE], final_games=2000)
    with pytest.raises(KeyError), Tracker(RACE.rules, "cut", out=tmp_path / "cut") as run:  # noqa: PT012
        run.record(10, "greedy")
        raise KeyError
    said = fox("report", tmp_path, "--protocol", SMALL.name)[2]
    assert "cut: it has not finished" in said


def test_self_play_counts_only_without_scripts_and_with_an_agent_to_exploit(small, tmp_path):
    keys = BRIEF["q-learning"] | {"final_games": 2000, "self_play": True}
    fair = train(SELF_PLAY.rules, keys | {"pool_baselines": ["random"]}, out=tmp_path / "fair")
    train(SELF_PLAY.rules, keys | {"pool_baselines": ["greedy"]}, out=tmp_path / "helped")
    track(tmp_path, "greedy", "unentered", [SELF_PLAY], final_games=2000, track=None)
    with pytest.warns(UserWarning, match="small-v1 leaves out") as caught:
        (method,) = standard_report(SMALL, finished_runs(tmp_path)).methods
    helped, unentered = (str(each.message) for each in caught)
    assert "helped: it trained against a script" in helped
    assert "it has no stored agent; give its Tracker a track" in unentered
    assert method.track == "observations"
    gain = exploitability(SELF_PLAY.rules, fair.agent)
    assert method.exploitability == [pytest.approx(gain), None]


def test_a_method_takes_the_widest_track_of_its_runs(small, tmp_path):
    track(tmp_path, "random", "mixed", [RACE], final_games=2000, track="observations")
    track(tmp_path, "random", "mixed", [CASE], final_games=2000, track="features")
    track(tmp_path, "random", "silent", [RACE], final_games=2000, track=None)
    report = standard_report(SMALL, finished_runs(tmp_path))
    assert [(each.name, each.track) for each in report.methods] == [
        ("mixed", "features"),
        ("silent", "model"),
    ]


@pytest.mark.slow
def test_the_sweep_writes_its_report_beside_the_shipped_one(small, fox, tmp_path):
    status, out, _ = fox("sweep", SMALL.name, "--algorithm", "q-learning")
    folder = tmp_path / "runs" / SMALL.name
    (method,) = read_report(folder / "standard.json").methods
    assert status == 0
    assert f"{method.mean:.3f}" in out
    assert method.worst > 0.05
    (run,) = folder.glob("outfoxed-mini-*-1")
    played = evaluate("outfoxed-mini", run, games=40_000).results[0].win_rate
    assert method.win_rates[1][1] == pytest.approx(played, abs=0.04)

    (folder / "standard.json").replace(shipped_file(SMALL))
    out = fox("sweep", SMALL.name, "--algorithm", "q-learning")[1]
    assert "q-learning (baseline)" in out
    assert "6 had finished before" in out
    assert "q-learning (baseline)" in (folder / "standard.md").read_text()
