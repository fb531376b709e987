import json

import numpy as np
import pytest

from fox_agents import exact_value, load_agent, solve
from fox_envs import Policy, load_rules
from fox_train import evaluate
from fox_train.evaluation import contest

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
# Too large to solve exactly, yet quick to bound.
WIDE_BOARD = load_rules(CASE, players=4, board="a" + "." * 30 + "S" + "." * 30 + "bc")


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize(
    ("preset", "agent", "opponent"),
    [(RACE, "lookahead", "greedy"), (RACE, "greedy", "random"), (CASE, "detective", None)],
)
def test_adjusted_intervals_cover_the_exact_value(preset, agent, opponent):
    """Of 100 such intervals, fewer than 88 cover it with a chance of 0.15%."""
    exact = exact_value(preset, agent, opponent=opponent).value
    estimates = [
        evaluate(preset, agent, opponent=opponent, games=600, seed=seed).results[0].adjusted
        for seed in range(100)
    ]
    assert sum(each.ci95[0] <= exact <= each.ci95[1] for each in estimates) >= 88
    mean = sum(each.win_rate for each in estimates) / 100
    assert mean == pytest.approx(exact, abs=width(estimates[0].ci95) / 10)


def test_the_control_variate_saves_nine_games_in_ten():
    (result,) = evaluate(RACE, "lookahead").results
    assert (width(result.ci95) / width(result.adjusted.ci95)) ** 2 > 10
    assert result.regret == pytest.approx(solve(RACE).value - result.adjusted.win_rate)


@pytest.mark.parametrize("preset", [RACE, CASE])
def test_optimal_has_no_regret_and_no_mistakes(preset):
    evaluation = evaluate(preset, "optimal", games=2000, explain=5)
    assert evaluation.reference.value == solve(preset).value
    assert evaluation.results[0].regret == pytest.approx(0, abs=1e-6)
    assert evaluation.results[0].costliest == []


def test_judging_changes_no_game(monkeypatch):
    monkeypatch.setattr(contest, "BATCH_SIZE", 120)
    monkeypatch.setattr(contest, "JUDGED_GAMES", 240)
    judged, plain = (evaluate(RACE, "random", games=600, regret=on) for on in (True, False))
    assert judged.results[0].outcomes == plain.results[0].outcomes
    assert judged.results[0].adjusted.games == 240
    assert (plain.reference, plain.results[0].regret) == (None, None)


def test_truncated_games_have_no_regret():
    with pytest.warns(UserWarning, match="max_turns"):
        (result,) = evaluate(load_rules(RACE, max_turns=2), "greedy", games=1000).results
    assert (result.adjusted, result.regret) == (None, None)


def test_optimal_gives_the_regret_against_an_opponent_that_is_never_cached():
    class First(Policy):
        def act(self, decisions):
            return decisions.masks.argmax(axis=1)

    best, greedy = evaluate(RACE, ["optimal", "greedy"], opponent=First(), games=500).results
    assert best.regret == pytest.approx(0, abs=1e-6)
    assert greedy.regret > 0.05


def test_a_regret_lies_within_its_interval_and_perfect_recall_is_labelled(fox):
    rules = load_rules(CASE, from_memory=True)
    evaluation = evaluate(rules, "optimal", games=1000, seed=3)
    (low, high), regret = evaluation.results[0].regret_ci95, evaluation.results[0].regret
    assert low < regret < 0 < high
    assert "perfect play (perfect recall)" in str(evaluation)
    assert "perfect play (perfect recall)" in fox("solve", CASE, "--set", "from_memory=true")[1]


def test_explain_says_when_an_agent_judges_itself(fox, empty_cache):
    _, out, err = fox("eval", "fleeting-foxes-long", "--agent=champion", "--games", 40, "--explain")
    assert "No mistakes of champion" in err
    assert "misses its own" in out
    assert "if it plays on and the others play greedy." in out


def test_explain_says_when_its_estimates_assume_another_opponent(fox, empty_cache):
    arguments = "--agent=random", "--opponent=mcts", "--games=2", "--explain"
    _, out, _ = fox("eval", "fleeting-foxes-duel", *arguments)
    assert "the others play greedy, not mcts." in out


@pytest.mark.slow
def test_explain_estimates_against_the_opponent_that_is_played(empty_cache):
    rules, values = load_rules("fleeting-foxes-long"), []
    for opponent in ("greedy", "random"):
        results = evaluate(rules, "lookahead", opponent=opponent, games=200, explain=10).results
        values.append(results[0].costliest)
    assert values[0]
    # The judge against random is lookahead, which finds no fault with itself.
    assert not values[1]


def test_explain_calls_a_sure_accusation_best_where_playing_on_is_as_good():
    rules = load_rules(CASE, track_length=600, accuse_unseen=True)

    class AccusesAnother(Policy):
        def act(self, decisions):
            actions = load_agent("detective", rules).act(decisions)
            others = decisions.masks.copy()
            others[np.arange(len(actions)), actions] = 0
            is_accusing = (actions >= 2) & (actions < 6) & others[:, 2:6].any(axis=1)
            return np.where(is_accusing, 2 + others[:, 2:6].argmax(axis=1), actions)

    (worst,) = evaluate(rules, AccusesAnother(), games=50, explain=1).results[0].costliest
    assert (worst.loss, worst.best.split()[0]) == (pytest.approx(1), "accuse")


def test_the_costliest_decisions_are_ranked_and_do_not_depend_on_the_batch(monkeypatch):
    mistakes = evaluate(CASE, "random", games=600, explain=4).results[0].costliest
    losses = [mistake.loss for mistake in mistakes]
    assert losses == sorted(set(losses), reverse=True)
    assert all(each.exact and each.chosen != each.best for each in mistakes)
    monkeypatch.setattr(contest, "BATCH_SIZE", 48)
    assert evaluate(CASE, "random", games=600, explain=4).results[0].costliest == mistakes


def test_not_accusing_a_known_thief_on_the_last_life_costs_one_miss():
    rules = load_rules(CASE, track_length=3, board="abSc")

    class KeepsSearching(Policy):
        def act(self, decisions):
            return np.where(decisions.masks[:, 0], 0, load_agent("detective", rules).act(decisions))

    losses = evaluate(rules, KeepsSearching(), games=2000, explain=50).results[0].costliest
    sure = [each for each in losses if each.best_win_chance == 1 and each.chosen == "search"]
    assert [each.loss for each in sure] == [pytest.approx(169 / 512)]
    assert sure[0].best.startswith("accuse")


def test_explain_prints_the_position_and_both_moves(fox):
    _, out, _ = fox("eval", RACE, "--agent", "greedy", "--games", 500, "--explain")
    worst = evaluate(RACE, "greedy", games=500, explain=1).results[0].costliest[0]
    assert f"lost {100 * worst.loss:.2f} points with '{worst.chosen}'; '{worst.best}'" in out
    assert worst.position.splitlines()[0] in out
    assert "(exact)" in out


@pytest.mark.parametrize("preset", ["outfoxed", "fleeting-foxes-long"])
def test_eval_starts_no_long_solve_and_labels_estimates(preset, fox, empty_cache):
    _, out, _ = fox("eval", preset, "--agent", "random", "--games", 40, "--explain")
    assert "(estimated)" in out
    assert not empty_cache.exists()


def test_a_bound_is_never_shown_as_exact(fox, empty_cache, tmp_path):
    (tmp_path / "wide.yaml").write_text(WIDE_BOARD.to_yaml())
    _, out, _ = fox("solve", "wide.yaml")
    assert "at most" in out
    assert "Exact" not in out
    solved = json.loads(fox("solve", "wide.yaml", "--json")[1])
    assert (solved["exact"], solved["kind"]) == (False, "upper_bound")

    assert "regret at most" in fox("eval", "wide.yaml", "--games", 100)[1]
    evaluation = evaluate(WIDE_BOARD, "detective", games=100)
    assert not evaluation.reference.exact
    assert evaluation.results[0].regret == solved["value"] - evaluation.results[0].win_rate
