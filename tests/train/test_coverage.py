"""How often each 95% interval that we print or draw holds the truth.

Coverage is worked out exactly where that can be done. Otherwise it is simulated, and may fall short
of the figure stated by three standard errors.
"""

import math

import numpy as np
import pytest
from scipy import stats

from fox_train.classroom.forecast import FEWEST_GAMES, margin_in_points
from fox_train.evaluation import ratings as rating
from fox_train.evaluation.intervals import margin, paired, wilson
from fox_train.evaluation.judge import less_luck, with_regret
from fox_train.evaluation.references import Finding
from fox_train.evaluation.results import AgentResult, Reference, RuleSetResult
from fox_train.evaluation.tournament import Cell, _standings
from fox_train.reports.report import Method, Seed
from fox_train.reports.standard import aggregates, scoring
from fox_train.runs.protocol import PROTOCOLS
from support.standard import shipped

# Closest together near 0 and 1, where intervals are worst.
_EDGE = np.geomspace(1e-5, 0.5, 300)
RATES = np.concatenate([_EDGE, 1 - _EDGE])


def assert_covers(intervals, truth, least=0.95):
    low, high = np.transpose(intervals)
    covered = np.mean((low <= truth) & (truth <= high))
    assert covered >= least - 3 * math.sqrt(least * (1 - least) / len(low))


def exact_coverage(interval_of, games):
    """At each of `RATES`, of an interval that is made from the wins."""
    wins = np.arange(games + 1)
    low, high = np.transpose([interval_of(each) for each in wins.tolist()])
    holds = (low <= RATES[:, None]) & (RATES[:, None] <= high)
    return (stats.binom.pmf(wins, games, RATES[:, None]) * holds).sum(axis=1)


def reference(value):
    return Reference("optimum", value, [value], True, False)


@pytest.mark.parametrize("games", [1, 2, 4, 5, 10, 20, 100, 1000])
def test_a_win_rate(games):
    """Also a point of a curve. Counts are whole, so no interval covers every rate equally."""
    covered = exact_coverage(lambda wins: wilson(wins, games), games)
    assert covered.min() > 0.91
    assert covered.mean() > 0.95


@pytest.mark.parametrize(("wins", "games", "method"), [(150, 500, "wilson"), (0, 10, "exact")])
def test_a_win_rates_interval_is_no_wider_than_the_textbooks(wins, games, method):
    expected = stats.binomtest(wins, games).proportion_ci(method=method)
    assert wilson(wins, games) == pytest.approx(expected)


def test_a_difference_of_many_games_has_the_usual_width():
    games = np.repeat([1, -1, 0], [1500, 1000, 7500])
    expected = stats.norm.interval(0.95, 0.05, stats.sem(games))
    assert paired(1500, 1000, 10_000) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("games", [2, 10, 200])
def test_a_tournaments_cell_as_it_is_printed(games):
    def printed(wins):
        rate, half = map(float, str(Cell(wins / games, wilson(wins, games))).split("±"))
        return (rate - half - 0.05) / 100, (rate + half + 0.05) / 100

    assert exact_coverage(printed, games).min() > 0.91


@pytest.mark.parametrize("games", [FEWEST_GAMES, 385, 601, 1068])
def test_the_classrooms_forecast(games):
    """These are the games at which its margin has just become a point less."""
    half = margin_in_points(games) / 100
    covered = exact_coverage(lambda wins: (wins / games - half, wins / games + half), games)
    assert covered.min() > 0.94


@pytest.mark.parametrize("games", [1, 4, 20, 100])
def test_a_difference_on_the_same_games(games):
    counts = np.array([(a, b) for a in range(games + 1) for b in range(games + 1 - a)])
    low, high = np.transpose([paired(a, b, games) for a, b in counts.tolist()])
    covered = []
    for differs in np.geomspace(0.002, 1, 40):
        for share in (0, 0.1, 0.5):
            chances = stats.binom.pmf(counts.sum(axis=1), games, differs)
            chances *= stats.binom.pmf(counts[:, 0], counts.sum(axis=1), share)
            truth = differs * (2 * share - 1)
            covered.append(chances[(low <= truth) & (truth <= high)].sum())
    assert min(covered) > 0.93
    assert np.mean(covered) > 0.95


@pytest.mark.parametrize("games", [10, 1000])
@pytest.mark.parametrize("expected", [0.2, 2.1, 3.9, 5.5])
def test_a_win_rate_less_luck_with_rare_blunders(games, expected):
    rng, rate = np.random.default_rng(0), expected / games
    found = [less_luck(1, 1.0 * (rng.random(games) < rate)).ci95 for _ in range(1000)]
    assert_covers(found, 1 - rate)


def evaluated(rng, bests, regrets, games):
    """With so many games under each rule set. A game loses all its win chance, or none."""
    lost = (rng.random((len(bests), games)) < (regrets / bests)[:, None]) * bests[:, None]
    wins = ((lost == 0) & (rng.random(lost.shape) < bests[:, None])).sum(axis=1)
    total = int(wins.sum()), lost.size
    each = [RuleSetResult("", won / games) for won in wins]
    figures = total[0] / total[1], wilson(*total), [], {"truncation": 0}, False
    result = AgentResult("", total[1], total[0], *figures, by_rule_set=each)
    findings = [Finding(reference(best), True, "") for best in bests]
    return with_regret(result, reference(bests.mean()), findings, lost.ravel())


@pytest.mark.parametrize(("games", "regret"), [(2, 0.2), (20, 0.01), (20, 0.58), (500, 0.005)])
def test_a_regret_from_the_narrower_of_two_estimates(games, regret):
    rng, figures = np.random.default_rng(0), (np.array([0.6]), np.array([regret]))
    assert_covers([evaluated(rng, *figures, games).regret_ci95 for _ in range(500)], regret)


@pytest.mark.parametrize(
    ("rule_sets", "games", "spread", "lost", "least"),
    [
        (3, 2, 0, lambda rng, count: np.full(count, 0.25), 0.95),
        (3, 50, 0.1, lambda rng, count: np.ones(count), 0.95),
        (2, 500, 0.1, lambda rng, count: rng.uniform(0.1, 0.4, count), 0.95),
        # As skewed as greedy's regrets on race-tracks, for which Student's is a little narrow.
        (5, 500, 0.1, lambda rng, count: rng.beta(1.2, 3.6, count), 0.92),
    ],
    ids=["few games", "no game won", "two rule sets", "skewed"],
)
def test_a_regret_over_rule_sets(rule_sets, games, spread, lost, least):
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        bests = rng.normal(0.5, spread, rule_sets)
        found.append(evaluated(rng, bests, bests * lost(rng, rule_sets), games).regret_ci95)
    assert_covers(found, 0.5 * lost(rng, 10**5).mean(), least)


@pytest.mark.parametrize(
    ("seeds", "games", "rate", "spread"),
    [(2, 10, 0.5, 0), (3, 100, 0.005, 0), (5, 200, 0.999, 0), (2, 10**4, 0.5, 0.05)],
)
def test_a_method_over_its_seeds(seeds, games, rate, spread):
    """Also the band of a curve."""
    rng = np.random.default_rng(0)
    wins = rng.binomial(games, rng.normal(rate, spread, (500, seeds)))
    methods = [Method("", 1, [Seed(0, games, won / games, 1) for won in each]) for each in wins]
    assert_covers([each.ci95 for each in methods], rate)
    assert_covers([each.regret(reference(1))[1] for each in methods], 1 - rate)


@pytest.mark.parametrize(("of_seeds", "of_rule_sets"), [(0.03, 0.003), (0.003, 0.03), (0.02, 0.02)])
def test_a_methods_regret_over_seeds_and_rule_sets(of_seeds, of_rule_sets):
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        regrets = rng.normal(0.2, of_seeds, (3, 1)) + rng.normal(0, of_rule_sets, 20)
        seeds = [Seed(0, 10**6, 0.6 - run.mean(), 1, regrets=run.tolist()) for run in regrets]
        found.append(Method("", 1, seeds).regret(reference(0.6))[1])
    assert_covers(found, 0.2)


@pytest.mark.parametrize(
    ("blocks", "leader", "shares_dice"),
    [(1, 3, False), (5, 3, True), (10, 100, False), (50, 100, True), (50, 1.5, False)],
)
def test_a_rating(blocks, leader, shares_dice, monkeypatch):
    monkeypatch.setattr(rating, "_RESAMPLES", 100)
    rng, strengths = np.random.default_rng(0), np.array([leader, 1, 1])
    chances, found = strengths[:, None] / (strengths[:, None] + strengths), []
    for _ in range(100):
        wins = (rng.random((2, blocks, *[1 if shares_dice else 3] * 2)) < chances).sum(axis=0)
        names, replies = ["leader", "b", "c"], [None] * 3
        standings = _standings(names, 1.0 * wins, 2.0 - wins, 2 * blocks, 1, replies)
        found += [each.ci95 for each in standings if each.agent == "leader"]
    assert_covers(found, 400 * math.log10(leader) * 2 / 3)


def seeds_like(name, learner):
    """Normal, with the means and deviations of a shipped learner's."""
    by_name = {method.name: np.array(method.scores) for method in shipped(name).methods}
    scores = by_name[learner or "dqn"]
    means, spreads = scores.mean(axis=1, keepdims=True), scores.std(axis=1, ddof=1, keepdims=True)
    if learner is None:
        means, spreads = 0.5, 0.1
    drawn = np.random.default_rng(len(learner or "")).normal(
        means, spreads, (20_000, *scores.shape)
    )
    return np.maximum(drawn, 0)


LEARNERS = pytest.mark.parametrize("learner", ["strong-ppo", "maskable-ppo", "dqn", "quick", None])
FORMS = pytest.mark.parametrize("name", ["standard", "standard-short"])


@LEARNERS
@FORMS
def test_the_benchmarks_mean_and_interquartile_mean(name, learner, monkeypatch):
    monkeypatch.setattr(aggregates, "_RESAMPLES", 300)
    many = seeds_like(name, learner)
    assert_covers([*map(aggregates.mean_interval, many[:2000])], many.mean())
    found = [*map(aggregates.iqm_interval, many[:400])]
    # What endless seeds would score, and what the protocol's few do on average.
    assert_covers(found, stats.trim_mean(many.ravel(), 0.25))
    assert_covers(found, stats.trim_mean(many.reshape(len(many), -1), 0.25, axis=1).mean())


@pytest.mark.parametrize("seeds", [3, 5])
def test_the_benchmarks_mean_when_half_of_a_tasks_runs_fail(seeds):
    rng = np.random.default_rng(0)
    many = rng.normal(0.7, 0.03, (2000, 8, seeds))
    many[:, :3] *= rng.random((2000, 3, seeds)) < 0.5
    assert_covers([*map(aggregates.mean_interval, many)], many.mean())


@LEARNERS
@FORMS
def test_the_benchmarks_probability_of_improvement_and_profile(name, learner):
    one, other = seeds_like(name, learner), seeds_like(name, "maskable-ppo")[::-1]
    truth = np.mean((one > other) + 0.5 * (one == other))
    found = map(aggregates.chance_of_improvement, one[:500], other)
    assert_covers([interval for _, interval in found], truth)
    thresholds = np.array([0.25, 0.5, 0.75, 0.95])
    bands = np.array([aggregates.profile(each, thresholds)[1] for each in one[:500]])
    for at, threshold in enumerate(thresholds):
        assert_covers(bands[:, at], np.mean(one > threshold))


def test_the_benchmark_when_hardly_a_game_is_won(monkeypatch):
    monkeypatch.setattr(aggregates, "_RESAMPLES", 100)
    protocol, scales = PROTOCOLS["standard-short-v1"], shipped("standard-short-v1").tasks
    rng, rate, games = np.random.default_rng(0), 2e-5, protocol.final_games

    def scored(rates):
        return scoring.scored(protocol, scales, scoring.Method(name="", win_rates=rates))

    truth = scored([[rate] * 3] * 6)
    found = [*map(scored, rng.binomial(games, rate, (200, 6, 3)) / games)]
    assert_covers([each.ci95 for each in found], truth.iqm)
    assert_covers([each.mean_ci95 for each in found], truth.mean)


@pytest.mark.parametrize("seats", [(), (4,)])
def test_the_strength_scripts_margin(seats):
    """Their games' figures have long tails, and differ by seat."""
    rng, means = np.random.default_rng(0), np.arange(math.prod(seats)).reshape(seats)
    trials = [means + rng.laplace(size=(300, *seats)) for _ in range(500)]
    found = [(each.mean() - margin(each), each.mean() + margin(each)) for each in trials]
    assert_covers(found, means.mean())
    assert np.ptp(found[0]) == pytest.approx(3.92 * math.sqrt(2 / trials[0].size), rel=0.2)
