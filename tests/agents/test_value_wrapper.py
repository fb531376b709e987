import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics, TransformAction

from fox_agents import AddActionValues, ValuePolicy, exact_value, load_agent, solve
from fox_envs import Decisions, FoxError, IllegalActionError, load_rules
from fox_envs.catalog import gymnasium_id
from fox_train import evaluate
from support.adapters import Restless, random_legal
from support.small_rules import tiny_outfoxed

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
minis = pytest.mark.parametrize("rules", [RACE, CASE])
modes = pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])


def make(rules, games=32, **arguments):
    return gymnasium.make_vec(gymnasium_id(load_rules(rules)), games, rules=rules, **arguments)


def values_now(policy, envs):
    states = envs.unwrapped.get_states()
    values = np.full(states.action_masks().shape, np.nan)
    values[~states.is_over] = policy.action_values(Decisions.of(states[~states.is_over]))
    return values


def advantages(values, actions):
    return values[np.arange(len(values)), actions] - np.fmax.reduce(values, axis=1)


@minis
@modes
@pytest.mark.parametrize("limit", [None, 3])
@pytest.mark.parametrize("pays", [False, True])
def test_it_adds_values_and_pays_advantages_in_the_same_games(rules, mode, limit, pays):
    plain, inner = (make(rules, autoreset_mode=mode, max_episode_steps=limit) for _ in range(2))
    envs = AddActionValues(inner, pay_advantage=pays)
    optimal, rng = solve(rules).policy, np.random.default_rng(0)
    plain.reset(seed=0)
    infos, done, endings = envs.reset(seed=0)[1], np.zeros(32, bool), 0
    np.testing.assert_array_equal(infos["action_values"], values_now(optimal, plain))
    for _ in range(30):
        actions = random_legal(plain.action_masks(), rng)
        owed = advantages(values_now(optimal, plain), actions)
        owed[done & (mode == "NextStep")] = 0
        infos["action_values"][:] = 7  # which is the caller's to change
        seen, rewards, terminated, truncated, infos = envs.step(actions)
        expected = plain.step(actions)
        np.testing.assert_array_equal(seen, expected[0])
        np.testing.assert_array_equal(rewards, owed if pays else expected[1])
        np.testing.assert_array_equal(infos["action_values"], values_now(optimal, plain))
        assert infos["exact_values"].all()
        done = terminated | truncated
        endings += done.sum()
        if mode == "Disabled" and done.any():
            plain.reset(options={"reset_mask": done})
            infos = envs.reset(options={"reset_mask": done})[1]
            assert np.array_equal(infos["_action_values"], done)
            shown = np.where(done[:, None], values_now(optimal, plain), np.nan)
            np.testing.assert_array_equal(infos["action_values"], shown)
    assert endings


@modes
@pytest.mark.parametrize(
    ("rules", "seating"),
    [(tiny_outfoxed(), {}), (RACE, {"seat": 0}), (RACE, {"seat": 0, "opponent": "random"})],
)
def test_an_episodes_mean_sum_is_minus_the_regret(rules, seating, mode):
    games, rng, opponent = 20_000, np.random.default_rng(0), seating.get("opponent")
    envs = AddActionValues(make(rules, games, autoreset_mode=mode, **seating), pay_advantage=True)
    envs.reset(seed=0)
    # Each slot's second episode, so that the step which only resets is counted too.
    sums, episodes = np.zeros(games), np.zeros(games, int)
    while episodes.min() < 2:
        actions = random_legal(envs.unwrapped.action_masks(), rng)
        _, rewards, terminated, truncated, _ = envs.step(actions)
        sums += rewards * (episodes == 1)
        episodes += (done := terminated | truncated)
        if mode == "Disabled" and done.any():
            envs.reset(options={"reset_mask": done})

    best, random = solve(rules, opponent=opponent), exact_value(rules, "random", opponent=opponent)
    regret, four_errors = best.by_seat[0] - random.by_seat[0], 4 * sums.std() / games**0.5
    assert sums.mean() == pytest.approx(-regret, abs=four_errors)
    assert four_errors < regret / 20


@minis
def test_an_illegal_action_pays_no_more_than_the_worst_legal_one(rules):
    envs, rng = AddActionValues(make(rules, 200), pay_advantage=True), np.random.default_rng(0)
    infos = envs.reset(seed=0)[1]
    for _ in range(2):
        infos = envs.step(random_legal(infos["action_mask"], rng))[4]
    masks, values = infos["action_mask"], infos["action_values"]
    with pytest.warns(UserWarning, match="illegal action"):
        _, rewards, _, _, infos = envs.step(masks.argmin(axis=1))
    rows = infos["illegal_action"]
    assert rows.any()
    assert np.array_equal(rewards[rows], -np.nanmax(values[rows], axis=1))
    assert not np.isnan(rewards).any()


@pytest.mark.parametrize("action", [-1, 10**9])
def test_a_refused_step_changes_nothing(action):
    envs = AddActionValues(make(CASE), pay_advantage=True)
    with pytest.raises(ResetNeeded):
        envs.step(np.zeros(32, int))
    values = envs.reset(seed=0)[1]["action_values"]
    with pytest.raises(IllegalActionError, match="outside the action space"):
        envs.step(np.full(32, action))
    assert np.array_equal(envs.step(np.ones(32, int))[1], advantages(values, 1))


def test_a_position_that_was_put_in_place_is_paid_by_its_own_values():
    envs = AddActionValues(make(CASE, max_episode_steps=1), pay_advantage=True)
    values = envs.reset(seed=0)[1]["action_values"]
    row = advantages(values, 1).argmin()
    opening = envs.unwrapped.get_state(row)
    assert envs.step(np.ones(32, int))[3].all()
    envs.unwrapped.set_state(5, opening)
    rewards = envs.step(np.ones(32, int))[1]
    assert rewards[5] == advantages(values, 1)[row] < 0
    assert np.count_nonzero(rewards) == 1


def test_the_environment_says_which_steps_only_reset():
    inner = make(CASE, max_episode_steps=1)
    inner.reset(seed=0)
    assert inner.step(np.ones(32, int))[3].all()
    envs = AddActionValues(inner, pay_advantage=True)
    owed = advantages(values_now(envs.policy, envs), 1)
    row = np.nanargmin(owed)
    inner.set_state(row, inner.get_state(row))  # this game alone goes on where it was cut
    rewards = envs.step(np.ones(32, int))[1]
    assert rewards[row] == owed[row] < 0
    assert np.count_nonzero(rewards) == 1


@pytest.mark.parametrize("takes_ended", [False, True])
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (lambda masks: masks * np.nan, "should be finite"),
        (lambda masks: masks + np.inf, "should be finite"),
        (lambda masks: masks[:1], "expected action values of shape"),
        (lambda masks: None, "expected action values of shape"),
        (lambda masks: "good", "should be numbers"),
    ],
)
def test_a_users_values_are_checked(values, cause, takes_ended):
    class Mine(ValuePolicy):
        takes_ended_games = takes_ended

        def action_values(self, decisions):
            return values(decisions.masks)

    mine = Mine(load_rules(CASE))
    with pytest.raises(FoxError, match=cause):
        AddActionValues(make(CASE), mine).reset(seed=0)
    with pytest.raises(FoxError, match=cause):
        evaluate(CASE, mine, games=10, regret=False)


@pytest.mark.parametrize("takes_ended", [False, True])
def test_a_users_values_for_illegal_actions_do_not_count(takes_ended):
    class Unmasked(ValuePolicy):
        takes_ended_games = takes_ended

        def action_values(self, decisions):
            return np.where(decisions.masks, 0.5, 1.0)

    envs = AddActionValues(make(CASE), Unmasked(load_rules(CASE)), pay_advantage=True)
    infos = envs.reset(seed=0)[1]
    assert np.array_equal(np.isnan(infos["action_values"]), infos["action_mask"] == 0)
    assert not envs.step(np.zeros(32, int))[1].any()
    played, first = evaluate(
        CASE, [envs.policy, lambda observation, mask: mask.argmax()], games=200, regret=False
    ).results
    assert played.wins == first.wins


@minis
def test_values_that_ignore_a_tight_turn_limit_are_not_called_exact(rules):
    assert not AddActionValues(make(rules, max_turns=1)).reset(seed=0)[1]["exact_values"].any()


def test_a_policy_that_suits_only_part_of_a_list_is_refused_at_once():
    rules = [load_rules(RACE), load_rules(RACE, hen_die=[1, 2])]
    envs = gymnasium.make_vec(gymnasium_id(rules[0]), 1, rules=rules)
    with pytest.raises(FoxError, match="other rules"):
        AddActionValues(envs, solve(RACE).policy)


def test_estimates_are_labelled():
    envs = AddActionValues(make("outfoxed"))
    infos = envs.reset(seed=0)[1]
    assert not infos["exact_values"].any()
    planned = values_now(load_agent("planner", "outfoxed"), envs)
    np.testing.assert_array_equal(infos["action_values"], planned)


def test_an_opponent_that_cannot_be_solved_for_gets_the_values_that_are_given():
    envs = AddActionValues(make(RACE, opponent=Restless()), policy := solve(RACE).policy)
    np.testing.assert_array_equal(envs.reset(seed=0)[1]["action_values"], values_now(policy, envs))
    assert not AddActionValues(make(RACE, opponent=Restless())).policy.exact


def test_it_stacks_with_gymnasiums_wrappers():
    inner = RecordEpisodeStatistics(make(CASE, 2))
    envs = DictInfoToList(AddActionValues(inner, pay_advantage=True))
    first = envs.reset(seed=0)[1][0]
    accusation = np.flatnonzero(first["action_mask"])[-1]
    _, rewards, _, _, (last, _) = envs.step([accusation, 0])
    assert abs(last["episode"]["r"]) == 1
    assert rewards[0] == first["action_values"][accusation] - np.nanmax(first["action_values"])
    assert np.isnan(last["action_values"]).all()


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (lambda: AddActionValues(make(CASE, vectorization_mode="sync")), "not SyncVectorEnv"),
        (lambda: AddActionValues(make(CASE), "optimal"), "come from a ValuePolicy"),
        (lambda: AddActionValues(make(CASE), solve(RACE).policy), "other rules"),
        (lambda: AddActionValues(make(CASE), pay_advantage="false"), "True or False"),
        (lambda: AddActionValues(make(CASE), progress="no"), "True or False"),
        (lambda: AddActionValues(TransformAction(make(CASE), abs)), "TransformAction outside"),
        (lambda: AddActionValues(DictInfoToList(make(CASE))).reset(), "DictInfoToList outside"),
    ],
)
def test_bad_arguments_are_refused(wrap, cause):
    with pytest.raises(FoxError, match=cause):
        wrap()
