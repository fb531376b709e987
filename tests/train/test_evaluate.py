import math
import re
import threading
import tracemalloc

import pytest

from fox_agents import load_agent
from fox_envs import Dealer, Decisions, FoxError, IllegalActionError, Policy, State, load_rules
from fox_envs.playing.play_out import play_out
from fox_envs.scripted import RandomPolicy
from fox_train import evaluate
from fox_train.evaluation import contest
from support.sampling import tolerance

GAMES = 400_000


@pytest.mark.parametrize(
    ("preset", "changes", "reference"),
    [
        ("outfoxed", {}, 0.9205),
        ("outfoxed-hard", {}, 0.7836),
        ("outfoxed-expert", {}, 0.7103),
        ("outfoxed", {"players": 2}, 0.9317),
        ("outfoxed-hard", {"players": 2}, 0.8041),
        ("outfoxed-expert", {"players": 2}, 0.7331),
        ("outfoxed-expert", {"accuse_unseen": True}, 0.861),
        ("outfoxed-memory", {}, 0.9205),
        ("outfoxed-mini", {}, 0.4363),
    ],
)
def test_detective_matches_the_independent_model(preset, changes, reference):
    rules = load_rules(preset, **changes)
    (result,) = evaluate(rules, "detective", games=GAMES, regret=False).results
    assert result.win_rate == pytest.approx(reference, abs=tolerance(reference, GAMES, 2e6))
    assert result.by_seat == [result.win_rate]
    assert result.perfect_recall == (preset == "outfoxed-memory")


@pytest.mark.parametrize(
    ("preset", "by_seat"),
    [("fleeting-foxes-duel", [0.41598, 0.54587]), ("fleeting-foxes-mini", [0.13265, 0.74956])],
)
def test_greedy_matches_the_independent_solver(preset, by_seat):
    (result,) = evaluate(preset, "greedy", games=GAMES, regret=False).results
    assert result.by_seat == pytest.approx(by_seat, abs=tolerance(0.5, GAMES / 2))


def test_counts_equal_the_same_games_played_by_hand():
    rules = load_rules("fleeting-foxes-mini", players=3, neutral_fox=True)
    greedy, outcomes = load_agent("greedy", rules), []
    for number in range(300):
        state, dealer = State(rules), Dealer.of_evaluation(7, number)
        dealer.advance(state)
        while not state.is_over:
            state.apply(greedy.act(Decisions.of([state]))[0])
            dealer.advance(state)
        outcomes.append(state.outcome(number % 3))
    (result,) = evaluate(rules, "greedy", games=298, seed=7).results
    assert result.games == 300
    assert list(result.outcomes) == ["win", "rival", "neutral_fox", "hen", "truncation"]
    assert result.outcomes == {name: outcomes.count(name) / 300 for name in result.outcomes}
    assert result.by_seat == [outcomes[seat::3].count("win") / 100 for seat in range(3)]
    assert {"rival", "neutral_fox", "hen"} <= set(outcomes)


def test_games_that_end_before_a_seat_plays_are_counted():
    rules = load_rules("fleeting-foxes", hen_start=1)
    (result,) = evaluate(rules, "greedy", games=4000, regret=False).results
    assert result.games == 4000
    assert result.by_seat[0] == pytest.approx(0.5, abs=tolerance(0.5, 1000))
    assert result.by_seat[1] == pytest.approx(0.5, abs=tolerance(0.5, 1000))


def test_outfoxed_endings_are_counted_apart():
    random, detective = evaluate("outfoxed-expert", ["random", "detective"], games=2000).results
    assert random.outcomes["wrong_accusation"] > 0.9
    assert detective.outcomes["wrong_accusation"] == 0
    assert detective.outcomes["escape"] == pytest.approx(1 - detective.win_rate)


def test_truncation_is_counted_and_warned_of():
    with pytest.warns(UserWarning, match="100 games reached max_turns"):
        (result,) = evaluate(load_rules("outfoxed", max_turns=1), "detective", games=100).results
    assert (result.outcomes["truncation"], result.win_rate) == (1, 0)


@pytest.mark.parametrize(
    ("preset", "agents"), [("outfoxed-mini", ["cautious"]), ("fleeting-foxes", ["random"])]
)
def test_results_do_not_depend_on_the_batch_size(preset, agents, monkeypatch):
    whole = evaluate(preset, agents, games=500)
    monkeypatch.setattr(contest, "BATCH_SIZE", 37)
    assert evaluate(preset, agents, games=500) == whole
    assert evaluate(preset, agents, games=500, seed=1).results != whole.results


def test_agents_meet_the_same_games():
    greedy = load_agent("greedy", "fleeting-foxes")

    class Copycat(Policy):
        def act(self, decisions):
            return greedy.act(decisions)

    evaluation = evaluate("fleeting-foxes", {"a": "greedy", "b": Copycat(), "c": "random"})
    a, b, c = evaluation.results
    same, better, _ = evaluation.differences
    assert (same.agent, same.versus, same.difference, a.outcomes) == ("a", "b", 0, b.outcomes)
    assert same.ci95[1] < 0.001
    assert better.difference == pytest.approx(a.win_rate - c.win_rate)
    unpaired = math.hypot(a.ci95[1] - a.ci95[0], c.ci95[1] - c.ci95[0])
    assert 0 < better.ci95[1] - better.ci95[0] < unpaired


@pytest.mark.parametrize(
    ("action", "cause"),
    [(0, "is illegal; legal actions"), (9, "outside the action space"), (-1, "outside")],
)
def test_evaluation_is_strict(action, cause):
    def stubborn(observation, mask):
        return action

    with pytest.raises(IllegalActionError, match=f"stubborn: .*{cause}"):
        evaluate("fleeting-foxes", stubborn, games=8)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"agents": []}, "no agent"),
        ({"agents": "greedy"}, "no file, folder or outfoxed agent named 'greedy'"),
        ({"agents": "random", "games": 0}, "games should be from 1"),
        ({"agents": "random", "seed": -1}, "seed should be at least 0"),
        ({"agents": "random", "opponent": "random"}, "co-operative"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(FoxError, match=re.escape(cause)):
        evaluate("outfoxed", **arguments)


@pytest.mark.parametrize(
    ("preset", "agents"),
    [("outfoxed-mini", ["planner", "cautious"]), ("fleeting-foxes-mini", ["lookahead", "greedy"])],
)
def test_results_do_not_depend_on_the_threads(preset, agents, monkeypatch):
    monkeypatch.setattr(contest, "BATCH_SIZE", 120)
    one, *more = (evaluate(preset, agents, games=1000, explain=3, threads=n) for n in (1, 2, 5))
    assert more == [one, one]


@pytest.mark.parametrize("is_safe", [True, False])
def test_only_a_policy_that_says_so_is_called_from_other_threads(is_safe, monkeypatch):
    monkeypatch.setattr(contest, "BATCH_SIZE", 12)
    callers = set()

    class Watched(RandomPolicy):
        def choices(self, decisions):
            callers.add(threading.get_ident())
            return decisions.masks

    if is_safe:
        Watched.thread_safe = True
    evaluate("fleeting-foxes", Watched(), games=48, threads=2)
    assert (len(callers) > 1) == is_safe


def test_memory_does_not_grow_with_the_games(monkeypatch):
    latest = {}

    def holding(*arguments, **options):
        """Each thread keeps its batch until its next, so that even a short run has both at once."""
        latest.pop(is_main := threading.current_thread() is threading.main_thread(), None)
        latest[is_main] = play_out(*arguments, **options)
        return latest[is_main]

    monkeypatch.setattr("fox_train.evaluation.contest.play_out", holding)

    def peak(games):
        latest.clear()
        tracemalloc.start()
        evaluate("fleeting-foxes-duel", "greedy", games=games, regret=False, threads=2)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10_000)
    # The threads' peaks may or may not coincide. A third of a byte a game would add half.
    assert peak(2_000_000) < 1.4 * peak(40_000)


@pytest.mark.parametrize("name", ["optimal", "Optimal", "OPTIMAL"])
def test_a_name_means_one_agent_in_any_case(name):
    (result,) = evaluate("fleeting-foxes-mini", name, opponent="Random", games=1000).results
    assert (result.agent, result.regret) == ("optimal", pytest.approx(0, abs=1e-5))
