"""Evaluating and training on many rule sets, and beside partners."""

import csv
import json
import statistics

import pytest
from scipy import stats

from fox_agents import exact_value, solve
from fox_envs import FoxError, load_rules
from fox_train import Tracker, evaluate, resume, scores, sweep, train
from support.adapters import first_legal
from support.runs import BRIEF
from support.small_rules import tiny_outfoxed, tiny_race

CASES = [tiny_outfoxed(board=board) for board in ("a...Sb", "aS...b", "a.S..b", "Sa...b")]
RACES = [tiny_race(players=2, track=track) for track in (".E..", "...H", "....")]


@pytest.mark.parametrize(("rule_sets", "agent"), [(CASES, "detective"), (RACES, "greedy")])
def test_the_regret_is_the_mean_over_rule_sets_with_their_interval(rule_sets, agent):
    best = [solve(rules).value for rules in rule_sets]
    true = [
        top - exact_value(rules, agent).value for rules, top in zip(rule_sets, best, strict=True)
    ]
    evaluation = evaluate(rule_sets, [agent, "optimal"], games=24_000)
    script, perfect = evaluation.results
    regrets = [each.regret for each in script.by_rule_set]
    assert evaluation.reference.value == pytest.approx(statistics.mean(best))
    assert [each.rules_hash for each in script.by_rule_set] == [each.hash for each in rule_sets]
    # Over four standard errors of 6,000 judged games.
    assert regrets == pytest.approx(true, abs=0.01)
    assert script.regret == pytest.approx(statistics.mean(regrets))
    expected = stats.t.interval(0.95, len(regrets) - 1, script.regret, stats.sem(regrets))
    assert script.regret_ci95 == pytest.approx(expected, abs=1e-4)
    assert perfect.regret == pytest.approx(0, abs=1e-6)
    assert "over rule sets" in str(evaluation)


def test_each_rule_set_plays_its_share_of_the_same_games(tmp_path):
    def rows(rules):
        evaluate(rules, "random", games=60, csv=tmp_path / "games.csv")
        with (tmp_path / "games.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    together = rows(RACES)
    assert [row.pop("rule_set") for row in together] == ["0"] * 20 + ["1"] * 20 + ["2"] * 20
    for place, rules in enumerate(RACES):
        share = slice(20 * place, 20 * place + 20)
        assert together[share] == rows(rules)[share]


def test_a_folder_goes_on_in_the_middle_of_a_list(tmp_path):
    credit = [600]

    def mine(observation, mask):
        credit[0] -= 1
        if credit[0] < 0:
            raise TimeoutError
        return first_legal(observation, mask)

    with pytest.raises(TimeoutError):
        evaluate(CASES, mine, games=200, out=tmp_path)
    credit[0] = 10**6
    resumed = evaluate(CASES, mine, games=200, out=tmp_path, unchanged=True)
    assert resumed.to_dict() == evaluate(CASES, mine, games=200).to_dict()
    with pytest.raises(FoxError, match="other rules"):
        evaluate(CASES[::-1], mine, games=200, out=tmp_path)


def test_a_function_sees_the_rules_if_asked():
    sizes = set()

    def measuring(observation, mask):
        sizes.add(len(observation))
        return first_legal(observation, mask)

    for observe_rules in (False, True):
        evaluate(CASES, measuring, games=4, observe_rules=observe_rules)
    assert len(sizes) == 2


def test_beside_partners_the_regret_is_against_the_best_response():
    rules = CASES[0]
    evaluation = evaluate(rules, ["detective", "optimal"], partner="cautious", games=20_000)
    best = solve(rules, partner="cautious").value
    true = best - exact_value(rules, "detective", partner="cautious").value
    assert (evaluation.partner, evaluation.opponent) == ("cautious", None)
    assert evaluation.reference.value == best
    assert [each.regret for each in evaluation.results] == pytest.approx([true, 0], abs=0.005)
    assert len(evaluation.results[0].by_seat) == 2


def test_from_memory_an_evaluation_starts_no_long_solve_beside_partners(empty_cache):
    rules = load_rules("outfoxed-mini", from_memory=True)
    assert evaluate(rules, "random", partner="detective", games=2).reference.kind == "upper_bound"


def test_a_mistake_names_its_rule_set():
    evaluation = evaluate(CASES, "random", games=40, explain=5)
    for mistake in evaluation.results[0].costliest:
        assert f"Game {mistake.game}, under rule set {mistake.game // 10}:" in str(evaluation)
    assert evaluation.results[0].costliest


def test_in_the_full_game_any_agents_make_a_team():
    def rate(partner):
        found = evaluate("outfoxed", "detective", partner=partner, games=2000, regret=False)
        return found.results[0].wins

    alone = evaluate("outfoxed", "detective", games=2000, regret=False).results[0].wins
    assert rate("detective") == alone > 2 * rate("random")
    assert 0 < rate("cautious") < alone


def test_a_failing_partner_is_not_the_agents_fault():
    def broken(observation, mask):
        raise TimeoutError

    with pytest.raises(TimeoutError) as caught:
        evaluate("outfoxed-mini", "detective", partner=broken, games=10)
    assert caught.value.evaluation.failures[0].raised_by == "partner"


def test_the_command_takes_a_split_a_file_and_partners(fox, tmp_path):
    status, out, _ = fox("eval", "race-tracks:test:2", "--agent", "greedy", "--json")
    (result,) = json.loads(out)["results"]
    assert (status, len(result["by_rule_set"])) == (0, 2)
    assert 0.05 < result["regret"] < 0.35
    (tmp_path / "two.yaml").write_text(fox("rules", "race-tracks:test:2")[1])
    assert json.loads(fox("eval", "two.yaml", "--agent", "greedy", "--json")[1]) == json.loads(out)
    beside = "outfoxed-mini", "--partner", "cautious"
    assert "beside cautious" in fox("eval", *beside, "--csv", "games.csv")[1]
    with (tmp_path / "games.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    solved = json.loads(fox("solve", *beside, "--json")[1])
    assert [(each["opponent"] or None, each["partner"]) for each in (row, solved)] == [
        (None, "cautious")
    ] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "race-tracks:train"], "has no end"),
        (["eval", "race-tracks"], "race-tracks:test"),
        (["eval", "fleeting-foxes", "--partner", "greedy"], "opponent"),
        (["solve", "race-tracks:test"], "one rule set"),
        (["replay", "race-tracks:test", "--game", "3"], "--rule-set"),
        (["train", "race-tracks:train", "--config", "quick"], "one rule set"),
        (["train", "outfoxed-mini", "--config", "quick", "--partner", "random"], "partner"),
    ],
    ids=" ".join,
)
def test_what_cannot_be_done_is_explained(fox, arguments, message):
    status, _, error = fox(*arguments)
    assert status != 0
    assert message in " ".join(error.split())


@pytest.mark.parametrize("algorithm", ["maskable-ppo", "strong-ppo", "dqn"])
@pytest.mark.parametrize("rule_sets", [CASES, RACES], ids=["cases", "races"])
def test_a_run_on_a_list_resumes_and_its_agent_plays_any_member(algorithm, rule_sets, tmp_path):
    def stop(point):
        if point.steps:
            raise KeyboardInterrupt

    recipe = BRIEF[algorithm] | {"evaluations": 2}
    with pytest.raises(KeyboardInterrupt):
        train(rule_sets, recipe, observe_rules=True, out=tmp_path, callback=stop)
    run = resume(tmp_path)
    assert len(run.evaluation.results[0].by_rule_set) == len(rule_sets)
    wins = [
        evaluate(rule_sets[1], tmp_path, games=200, observe_rules=observes).results[0].wins
        for observes in (False, True)
    ]
    assert wins[0] == wins[1] > 0


def test_a_run_keeps_its_partners(tmp_path):
    rules = load_rules(CASES[0], players=3)
    run = train(rules, BRIEF["maskable-ppo"], partner=["cautious", "random"], out=tmp_path / "a")
    alone = train(rules, BRIEF["maskable-ppo"], out=tmp_path / "b")
    assert (run.evaluation.partner, alone.evaluation.partner) == ("cautious, random", None)
    assert "cautious" in (run.folder / "recipe.yaml").read_text()
    assert len(scores(tmp_path).tasks) == 2


def test_a_tracker_takes_a_list_and_partners(tmp_path):
    with Tracker(CASES, "mine", partner="cautious", out=tmp_path, final_games=800) as run:
        run.record(10, first_legal)
    expected = evaluate(CASES, first_legal, partner="cautious", games=8000).results[0].win_rate
    # Four standard errors.
    assert scores(tmp_path).by_method["mine"].item() == pytest.approx(expected, abs=0.07)


@pytest.mark.slow
def test_a_sweep_has_lists_as_tasks_and_partners_in_its_grid(fox, tmp_path):
    settings = {
        "rules": [CASES[:2], CASES[2]],
        "recipe": BRIEF["q-learning"],
        "grid": {"partner": ["random", "cautious"]},
    }
    ended = sweep(settings, tmp_path / "runs")
    assert (len(ended.finished), ended.failed) == (4, {})
    assert len(scores(tmp_path / "runs").tasks) == 4
    assert fox("report", tmp_path / "runs", "--games", 100)[1].count("beside cautious") == 2
    assert fox("plot", tmp_path / "runs")[0] == 0
