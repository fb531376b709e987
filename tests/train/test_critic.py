import functools

import numpy as np
import pytest

from fox_agents import Pool, load_agent, own_values, values_of
from fox_envs import Decisions, FoxError, Policy, load_rules
from fox_train import diagnose
from support.small_rules import OPEN_RACE, tiny_outfoxed


@functools.cache
def true_values():
    return values_of(OPEN_RACE, "random")


class Random(Policy):
    """It knows its own values, but for an error in points that depends on the die."""

    def __init__(self, bias=0.0, spread=0.0, by_action=False):
        self._bias, self._spread, self._by_action = bias, spread, by_action

    def probabilities(self, decisions):
        return decisions.masks / decisions.masks.sum(axis=1, keepdims=True)

    def error(self, dice):
        return self._bias + self._spread * np.where(dice == 1, 1, -1)

    def expected_returns(self, decisions):
        chances = (
            true_values().action_values(decisions) + self.error(decisions.records["die"])[:, None]
        )
        return 2 * (chances if self._by_action else np.nanmean(chances, axis=1)) - 1


class Remembering(Random):
    def initial_memory(self, rules):
        return np.zeros(1)

    def act(self, decisions):
        decisions.memory += 1
        return super().act(decisions)


@pytest.fixture
def unlisted(monkeypatch):
    true_values()
    monkeypatch.setattr(own_values, "_MOST_TO_LIST", -1)


def within(truth, interval, widest):
    """With half as much again as its 95%, which one seed in 300 would miss."""
    middle, half = np.mean(interval), np.ptp(interval) / 2
    return abs(truth - middle) < 1.5 * half < 1.5 * widest


@pytest.mark.parametrize("by_action", [False, True])
def test_a_planted_bias_is_measured_exactly(by_action):
    found = diagnose(OPEN_RACE, agent := Random(0.05, 0.1, by_action), games=600)
    critic, errors = found.critic, agent.error(found.decisions["state_die"])
    assert (critic.exact, critic.has_q_values, critic.discount) == (True, by_action, 1)
    assert critic.bias == pytest.approx(errors.mean(), abs=1e-6)
    assert critic.rmse == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-6)
    assert critic.overestimate == (pytest.approx(critic.bias, abs=1e-6) if by_action else None)
    assert found.decisions["critic"] - found.decisions["true_value"] == pytest.approx(
        errors, abs=1e-6
    )
    assert found.to_dict()["results"][0]["critic"]["bias"] == critic.bias


def test_calibration_shows_the_bias_at_every_value():
    found = diagnose(OPEN_RACE, Random(-0.07), games=600)
    groups = found.critic.calibration
    assert len(groups) > 5
    assert sum(group.decisions for group in groups) == len(found.decisions["game"])
    assert [group.predicted - group.true for group in groups] == pytest.approx(
        [-0.07] * len(groups)
    )
    assert "-7.00" in str(found)


@pytest.mark.parametrize("by_action", [False, True])
@pytest.mark.parametrize("rules", [OPEN_RACE, [OPEN_RACE] * 2], ids=["one", "a list"])
def test_playouts_measure_it_without_their_own_luck(unlisted, rules, by_action):
    critic = diagnose(rules, Random(0.02, by_action=by_action), games=30_000).critic
    assert not critic.exact
    assert within(0.02, critic.bias_ci95, 0.005)
    assert within(0.02, critic.rmse_ci95, 0.005)


@pytest.mark.parametrize("is_listed", [True, False])
def test_noise_in_q_values_makes_the_highest_too_high(is_listed, monkeypatch):
    class Noisy(Random):
        def expected_returns(self, decisions):
            return super().expected_returns(decisions) + np.array([0.6, 0, -0.6])

    true_values()
    monkeypatch.setattr(own_values, "_MOST_TO_LIST", 10**6 if is_listed else -1)
    found = diagnose(OPEN_RACE, Noisy(by_action=True), games=20_000)
    expected = np.array([0.3, 0, -0.3])[found.decisions["critic_action"]].mean()
    assert expected > found.critic.bias + 0.1
    assert within(expected, found.critic.overestimate_ci95, 0.03)


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_discount_counts_the_agents_decisions(is_listed, monkeypatch):
    monkeypatch.setattr(own_values, "_MOST_TO_LIST", 10**6 if is_listed else -1)

    def discounted(state, seat):
        """By search through `State`, for a random agent beside greedy."""
        if (key := (state.key(), seat)) not in known:
            known[key] = 0.0
            if state.is_over:
                known[key] = state.rewards()[seat] / 0.5
            else:
                known[key] = sum(
                    share * discounted(after, seat) for after, share in following(state, seat)
                )
        return known[key]

    def following(state, seat):
        if state.is_chance:
            moves = state.chance_outcomes()
        elif state.player == seat:
            moves = [(action, 0.5 / len(state.legal_actions())) for action in state.legal_actions()]
        else:
            moves = [(greedy.act(Decisions.of([state]))[0], 1)]
        for move, share in moves:
            after = state.clone()
            (after.force if state.is_chance else after.apply)(move)
            yield after, share

    class Discounting(Random):
        discount = 0.5

        def expected_returns(self, decisions):
            states = map(decisions.state, range(len(decisions)))
            return [discounted(state, state.player) + 0.1 for state in states]

    # Every game ends, since the foxes are quicker than the hen.
    rules = load_rules(OPEN_RACE, fox_die=[2, 3], hen_die=[1], hen_start=5)
    known, greedy = {}, load_agent("greedy", rules)
    found = diagnose(rules, Discounting(), games=3000)
    assert found.decisions["step"].max() > 1
    assert found.critic.exact == is_listed
    if is_listed:
        assert (found.critic.bias, found.critic.rmse) == pytest.approx((0.05, 0.05))
    else:
        assert within(0.05, found.critic.bias_ci95, 0.015)
        assert within(0.05, found.critic.rmse_ci95, 0.015)
    assert "discounted by 0.5" in str(found)


@pytest.mark.parametrize(
    ("agent", "opponent"), [(Remembering(0.1), "greedy"), (Random(0.1), Pool(["greedy"] * 2))]
)
def test_with_a_memory_or_a_pool_the_games_themselves_give_the_bias(agent, opponent):
    found = diagnose(OPEN_RACE, agent, opponent=opponent, games=6000)
    assert within(0.1, found.critic.bias_ci95, 0.02)
    assert found.critic.rmse is None
    assert "no root mean square error" in str(found)


def test_a_critic_sees_the_memory_before_the_move_and_cannot_change_the_game():
    class Meddling(Remembering):
        def expected_returns(self, decisions):
            steps = decisions.memory[:, 0].copy()
            decisions.memory += 10
            decisions.masks[:] = 0
            return 2 * steps[:, None] - 1

    found, plain = (diagnose(OPEN_RACE, Meddling(), games=60, critic=on) for on in (True, False))
    assert found.decisions["critic"].tolist() == found.decisions["step"].tolist()
    assert found.decisions["action"].tolist() == plain.decisions["action"].tolist()
    assert plain.critic is None
    assert diagnose(OPEN_RACE, "greedy", games=3).critic is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda rows: np.zeros(rows + 1), "should have the shape"),
        (lambda rows: np.full(rows, np.nan), "finite"),
        (lambda rows: ["high"] * rows, "numbers"),
    ],
)
def test_values_that_are_none_are_refused(given, message):
    class Odd(Random):
        def expected_returns(self, decisions):
            return given(len(decisions))

    with pytest.raises(FoxError, match=f"Odd: .*{message}"):
        diagnose(OPEN_RACE, Odd(), games=9)


@pytest.mark.slow
def test_the_estimated_errors_interval_covers_the_truth(monkeypatch):
    """Of 100 seeds, 95 should. Fewer than 88 would happen once in 700 tries."""

    class Flat(Random):
        def expected_returns(self, decisions):
            return np.zeros(len(decisions))

    truth = diagnose(OPEN_RACE, Flat(), games=60_000).critic.rmse
    monkeypatch.setattr(own_values, "_MOST_TO_LIST", -1)
    found = [diagnose(OPEN_RACE, Flat(), games=300, seed=seed).critic for seed in range(100)]
    assert sum(each.rmse_ci95[0] < truth < each.rmse_ci95[1] for each in found) >= 88


def test_values_on_another_scale_are_pointed_out():
    assert "check their scale" in str(diagnose(OPEN_RACE, Random(3), games=9))
    assert "check their scale" not in str(diagnose(OPEN_RACE, Random(0.1), games=9))


def test_a_discount_is_a_share():
    agent = Random()
    agent.discount = 99
    with pytest.raises(FoxError, match="from 0 to 1"):
        diagnose(OPEN_RACE, agent, games=9)


@pytest.mark.parametrize("others", [{}, {"partner": "detective"}])
@pytest.mark.parametrize("from_memory", [False, True])
def test_the_truth_is_that_of_values_of(others, from_memory):
    rules = tiny_outfoxed(from_memory=from_memory)
    found = diagnose(rules, "planner", games=40, **others)
    rows = np.arange(len(found.decisions["game"]))
    values = values_of(rules, "planner", **others).action_values(
        Decisions.of(map(found.state, rows))
    )
    assert found.critic.exact
    assert found.decisions["true_value"] == pytest.approx(
        values[rows, found.decisions["action"]], abs=1e-6
    )
