"""Where an exact table exists, it judges a run's points, and plots are in regret."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fox_agents import exact_value, solve
from fox_envs import load_rules
from fox_train import Tracker, evaluate, resume, train
from fox_train.evaluation.references import References
from fox_train.reports import plots
from fox_train.reports.curves import styles_for
from fox_train.runs.curve import Curve
from fox_train.runs.stored import StoredRun, find_runs
from fox_train.training.assessor import MOST_TABLES
from fox_train.training.recorder import Seeds
from support.runs import BRIEF
from support.small_rules import tiny_outfoxed

RACE = "fleeting-foxes-mini"
TABLE = BRIEF["q-learning"] | {"evaluations": 2}
STORED = Path(__file__).parents[1] / "stored" / "1"
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
CASES = [tiny_outfoxed(board=board) for board in ("a...Sb", "aS...b", "a.S..b", "a..S.b", "Sa...b")]


@pytest.fixture(autouse=True)
def panels(monkeypatch):
    """Those of the latest picture, which is not rendered."""
    found = []

    def keep(figure, _):
        found[:] = figure.axes

    monkeypatch.setattr(plots, "save_figure", keep)
    return found


@pytest.fixture
def found(monkeypatch):
    """The rules of each table that is looked for."""
    asked, solution = [], References._solution

    def noted(self, rules, task):
        asked.extend([rules] * self.regret)
        return solution(self, rules, task)

    monkeypatch.setattr(References, "_solution", noted)
    return asked


def track(folder, rules, *agents, name="mine", **more):
    more = {"curve_games": 120, "final_games": 120} | more
    with Tracker(rules, name, out=folder, **more) as run:
        for steps, agent in enumerate(agents):
            run.record(steps, agent)
    return StoredRun.load(run.folder)


def lines(axes):
    return {line.get_label().rpartition(", ")[0]: line for line in axes.lines}


def first_legal(_, mask):
    return mask.argmax()


def test_a_point_has_the_regret_of_its_games_wherever_it_is_shown(tmp_path, found, panels):
    told = []
    run = train(RACE, TABLE, callback=told.append, out=tmp_path)
    assert len(found) == 1
    (axes,), curve = panels, Curve.load(tmp_path / "curve.json")
    regrets = [point.regret for point in told]
    assert [(at.regret, at.regret_ci95) for at in curve.points] == [
        (at.regret, at.regret_ci95) for at in told
    ]
    own, greedy = evaluate(
        RACE, [run.agent, "greedy"], games=100, seed=Seeds.of_run(0).curve
    ).results
    assert (told[-1].regret, told[-1].regret_ci95) == (own.regret, own.regret_ci95)
    assert curve.baseline_regrets["greedy"] == greedy.regret
    assert f", regret {100 * own.regret:.2f} ± " in str(told[-1])
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.value for event in logged.Scalars("eval/regret")] == pytest.approx(regrets)
    assert logged.Scalars("eval/regret_high")[-1].value == pytest.approx(own.regret_ci95[1])
    assert axes.get_yscale() == "log"
    assert lines(axes)["q-learning"].get_ydata() == pytest.approx(100 * np.array(regrets))


def test_the_first_games_are_judged_and_all_count_for_the_win_rate(tmp_path):
    rules, seed = load_rules(RACE, players=3), Seeds.of_run(0).curve
    (point,) = track(tmp_path, rules, "greedy", curve_games=6000).curve.points
    whole, first = (evaluate(rules, "greedy", games=n, seed=seed).results[0] for n in (6000, 4098))
    assert (point.win_rate, point.ci95) == (whole.win_rate, whole.ci95)
    assert point.regret == pytest.approx(first.regret, abs=1e-12)
    low, high = point.regret_ci95
    # Four standard errors.
    true = solve(rules).value - exact_value(rules, "greedy").value
    assert point.regret == pytest.approx(true, abs=high - low)
    assert high - low < (point.ci95[1] - point.ci95[0]) * 0.7


@pytest.mark.parametrize("count", [2, MOST_TABLES, MOST_TABLES + 1])
def test_a_short_list_is_judged_and_no_table_is_loaded_twice(count, tmp_path, found):
    run = track(tmp_path, CASES[:count], "random", "detective")
    assert found == CASES[:count]
    last = run.curve.points[-1]
    if count > MOST_TABLES:
        assert "regret" not in (tmp_path / "curve.json").read_text()
        assert run.results[0].adjusted is not None
    else:
        (own,) = evaluate(CASES[:count], "detective", games=120, seed=Seeds.of_run(0).curve).results
        assert last.regret == own.regret
        assert np.ptp(last.regret_ci95) == pytest.approx(np.ptp(own.adjusted.ci95))


@pytest.mark.parametrize(
    ("rules", "others"),
    [
        ("outfoxed", {}),
        (RACE, {"opponent": "pool:greedy,random"}),
        (RACE, {"opponent": first_legal}),
        (CASES[0], {"partner": first_legal}),
    ],
    ids=["bound", "pool", "opponent in code", "partner in code"],
)
def test_without_a_lasting_table_the_curve_is_in_win_rates(rules, others, tmp_path, panels):
    assert track(tmp_path, rules, "random", **others).curve.points[0].regret is None
    assert (panels[0].get_ylabel(), panels[0].get_yscale()) == ("win rate", "linear")


def test_a_built_in_partner_is_judged_beside(tmp_path):
    (point,) = track(tmp_path, CASES[0], "random", partner="detective").curve.points
    games = {"games": 120, "seed": Seeds.of_run(0).curve}
    assert (
        point.regret == evaluate(CASES[0], "random", partner="detective", **games).results[0].regret
    )
    assert point.regret > 0


def test_games_that_max_turns_cut_short_are_not_judged(tmp_path, panels):
    with pytest.warns(UserWarning, match="reached max_turns"):
        run = track(tmp_path, tiny_outfoxed(max_turns=2), "detective")
    assert (run.curve.points[0].regret, panels[0].get_ylabel()) == (None, "win rate")


def test_a_solve_is_shown_and_ctrl_c_in_it_loses_nothing(tmp_path, monkeypatch):
    start, shown = train(RACE, TABLE, out=tmp_path / "start").agent, []

    def interrupted(self, *_):
        self.report("Solving", 0.5)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(References, "_solution", interrupted)
        patch.setattr("fox_agents.system.terminal.printable", shown.append)
        with pytest.raises(KeyboardInterrupt):
            train(RACE, TABLE, warm_start=start, out=tmp_path / "run")
        with pytest.raises(KeyboardInterrupt):
            track(tmp_path / "tracked", RACE, "random")
    assert shown == ["Solving", "Solving"]
    told = []
    resume(tmp_path / "run", callback=told.append)
    assert told[0].regret == StoredRun.load(tmp_path / "start").curve.points[-1].regret


def test_a_released_run_goes_on_judged_and_its_old_points_are_hollow(tmp_path, panels):
    run = StoredRun.load(
        resume(shutil.copytree(STORED / "stopped/q-learning", tmp_path / "r")).folder
    )
    *old, new = run.curve.points
    assert ([at.regret for at in old], new.regret > 0) == ([None, None], True)
    assert run.curve.baseline_regrets.keys() == run.curve.baselines.keys()
    below = [100 * (run.curve.optimum - at.win_rate) for at in old]
    assert lines(panels[0])["q-learning"].get_ydata() == pytest.approx([*below, 100 * new.regret])
    hollow, key = (line for line in panels[0].lines if line.get_markerfacecolor() == "white")
    assert (list(hollow.get_xdata()), key.get_label()) == ([0, 512], "from a win rate, with luck")


def test_stored_curves_plot_alone_and_beside_new_ones(fox, panels):
    old = STORED / "stopped/q-learning"
    assert fox("plot", old)[0] == 0
    assert list(lines(panels[0])["q-learning"].get_ydata()) == [0.24, 0.34]
    run = track("new", StoredRun.load(old).rule_sets, "random", "greedy")
    assert fox("plot", old, "new")[0] == 0
    below = 100 * (run.curve.optimum - np.array([0.24, 0.34]))
    assert lines(panels[0])["q-learning"].get_ydata() == pytest.approx(below)
    assert fox("plot", old, "new", "--win-rates")[0] == 0
    assert list(lines(panels[0])["mine"].get_ydata()) == [at.win_rate for at in run.curve.points]


@pytest.mark.parametrize("agents", [["optimal"], ["random", "optimal"]])
def test_no_regret_at_all_is_drawn_at_the_foot_of_the_axis(agents, tmp_path, panels):
    run = track(tmp_path, RACE, *agents)
    assert run.curve.points[-1].regret == 0 > run.curve.points[-1].regret_ci95[0]
    (axes,) = panels
    foot, top = axes.get_ylim()
    assert lines(axes)["mine"].get_ydata()[-1] == foot > 0
    assert axes.get_yticklabels()[0].get_text() == f"≤ {foot:g}"
    assert axes.collections[0].get_paths()[0].vertices[:, 1].min() == foot
    assert all(foot < lines(axes)[name].get_ydata()[0] < top for name in run.curve.baselines)


def test_baselines_come_from_all_their_games_and_stay_below_the_bound(tmp_path, panels):
    run = track(tmp_path, "outfoxed", "random", curve_games=4, final_games=396)
    lucky = dataclasses.replace(run.curve, baselines=run.curve.baselines | {"detective": 1.0})
    (closing,) = (each for each in run.results if each.agent == "detective")
    plots.draw_curves([dataclasses.replace(run, curve=lucky)], tmp_path / "plot.png")
    height = lines(panels[0])["detective"].get_ydata()[0]
    assert height == pytest.approx((closing.wins + 4) / 400)
    plots.draw_curves([dataclasses.replace(run, curve=lucky, results=[])], tmp_path / "plot.png")
    assert lines(panels[0])["detective"].get_ydata()[0] == run.reference.value


def test_a_method_keeps_its_colour_across_panels(tmp_path, panels):
    for at, (rules, name) in enumerate([(RACE, "a"), (RACE, "b"), (CASES[0], "b")]):
        track(tmp_path / str(at), rules, "random", name=name)
    plots.draw_curves(find_runs(tmp_path), tmp_path / "plot.png")
    race, case = map(lines, panels)
    assert race["a"].get_color() != race["b"].get_color() == case["b"].get_color()
    assert race["b"].get_marker() == case["b"].get_marker()
    styles = styles_for([[*"abcdefghij"], ["a", "k"]])
    assert styles["k"].colour != styles["a"].colour


def test_an_archive_keeps_the_regrets(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from learning import archived

    run = track(tmp_path / "run", RACE, "random")
    (tmp_path / "runs.json").write_text(json.dumps({"version": 1, "runs": [archived(run.folder)]}))
    (again,) = find_runs(tmp_path / "runs.json")
    assert (again.curve, again.curve.points[0].regret > 0) == (run.curve, True)


def test_the_benchmarks_figures_keep_the_promise():
    rows = json.loads((BENCHMARKS / "results.json").read_bytes())["judged_curves"]["rows"]
    assert len(rows) == 3
    for row in rows:
        share = row["added"]["median"] / row["unjudged_run"]
        assert row["share"] == pytest.approx(share, abs=1e-3)
        assert (share < 0.1, row["regret_margin"] < row["win_rate_margin"] / 2) == (True, True)


@pytest.mark.slow
def test_the_benchmark_measures_a_run(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from judged_curves import measure

    row = measure(RACE, tmp_path, rounds=1, **TABLE)
    low, high = Curve.load(tmp_path / "run/curve.json").points[-1].regret_ci95
    assert row["regret_margin"] == pytest.approx((high - low) / 2, abs=1e-5)
