import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from fox_agents import PayAdvantage, solve
from fox_envs import Decisions, FoxError, IllegalActionError
from support.adapters import make_gym

RACE, CASE = "fox/FleetingFoxesText-v0", "fox/OutfoxedText-v0"
SETTINGS = [
    (RACE, {"rules": "fleeting-foxes-mini"}),
    (RACE, {"rules": "race-tracks:test:5", "opponent": "random"}),
    (CASE, {"rules": "outfoxed-mini"}),
    (CASE, {"rules": "outfoxed-mini", "partner": "detective"}),
]
every_setting = pytest.mark.parametrize(("name", "arguments"), SETTINGS, ids=str)


@pytest.mark.parametrize("name", [RACE, CASE])
def test_gymnasium_accepts_it(name):
    check_env(gym.make(name).unwrapped)


@every_setting
def test_it_plays_the_games_of_the_numeric_environment(name, arguments):
    words, numbers, rng = (
        gym.make(name, **arguments),
        make_gym(**arguments),
        np.random.default_rng(0),
    )
    for seed in range(8):
        (prompt, info), _, ended = words.reset(seed=seed), numbers.reset(seed=seed), False
        while not ended:
            assert words.observation_space.contains(prompt)
            assert all(f". {move}\n" in prompt for move in info["moves"])
            prompt, reward, ended, _, info = words.step(str(rng.choice(info["moves"])))
            assert numbers.step(info["action"])[1:3] == (reward, ended)
            state = numbers.unwrapped.get_state()
            assert words.unwrapped.get_state().save() == state.save()
            assert str(state) in prompt
        assert "Legal moves" not in prompt


def test_the_story_holds_the_opponents_turns_and_starts_afresh():
    env = gym.make(RACE, rules="fleeting-foxes-duel", seat=1)
    opening, _ = env.reset(seed=0)
    assert opening.count("Player 0 rolls") == 4
    assert opening.count("Player 1 rolls") == 1
    twin = copy.deepcopy(env)
    assert env.step("1")[0] == twin.step("1")[0]
    assert env.reset(seed=0)[0] == opening


def test_an_unreadable_reply_plays_nothing_and_the_next_forfeits():
    env = gym.make(CASE)
    env.reset(seed=0)
    before = env.unwrapped.get_state().save()
    prompt, reward, ended, _, info = env.step("pardon?")
    assert (reward, ended, info["action"]) == (0, False, -1)
    assert "did not name exactly one legal move" in prompt
    assert env.unwrapped.get_state().save() == before
    assert "did not name" not in env.step("search")[0]
    env.step("pardon?")
    _, reward, ended, _, info = env.step("pardon?")
    assert (reward, ended, info["outcome"]) == (-1, True, "forfeit")
    with pytest.raises(ResetNeeded):
        env.step("1")
    env.reset()
    assert not env.step("pardon?")[2]


def test_a_number_is_no_reply():
    env = gym.make(CASE)
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="a reply is text"):
        env.step(0)


def test_workers_give_the_same_prompts_and_share_no_memory():
    with pytest.raises(ValueError, match="shared_memory=False"):
        gym.make_vec(CASE, 2, "async")
    envs = gym.make_vec(f"fox_envs:{CASE}", 2, "async", {"shared_memory": False})
    assert envs.reset(seed=0)[0] == gym.make_vec(CASE, 2).reset(seed=0)[0]
    envs.close()


def test_with_the_rules_observed_the_reader_knows_the_deck():
    for observe_rules in (False, True):
        prompt, _ = gym.make(CASE, rules="outfoxed-mini", observe_rules=observe_rules).reset(seed=0)
        assert all(name in prompt for name in ("Ash", "Birch", "Cedar", "Damson")) == observe_rules


def test_several_run_as_a_vector():
    envs = gym.make_vec(CASE, 3, rules="outfoxed-mini")
    envs.reset(seed=0)
    prompts, *_, info = envs.step(("search", "reveal", "what?"))
    assert (len(prompts), info["action"].tolist()) == (3, [0, 1, -1])


@every_setting
def test_a_move_is_paid_its_exact_advantage(name, arguments):
    env, rng = PayAdvantage(gym.make(name, **arguments)), np.random.default_rng(1)
    others = {key: value for key, value in arguments.items() if key != "rules"}
    paid = []
    for seed in range(12):
        (_, info), ended = env.reset(seed=seed), False
        while not ended:
            state = env.unwrapped.get_state()
            (values,) = solve(state.rules, **others).policy.action_values(Decisions.of([state]))
            _, reward, ended, _, info = env.step(str(rng.choice(info["moves"])))
            assert reward == pytest.approx(values[info["action"]] - np.nanmax(values), abs=1e-6)
            assert info["exact_values"]
            paid.append(reward)
    assert min(paid) < -0.01
    assert max(paid) == 0


def test_a_forfeit_loses_the_whole_chance():
    env = PayAdvantage(gym.make(CASE, rules="outfoxed-mini"))
    env.reset(seed=0)
    decisions = Decisions.of([env.unwrapped.get_state()])
    best = np.nanmax(solve("outfoxed-mini").policy.action_values(decisions))
    assert [env.step("?")[1] for _ in range(2)] == [0, pytest.approx(-best)]


def test_only_a_text_environment_is_wrapped():
    with pytest.raises(FoxError, match="AddActionValues"):
        PayAdvantage(make_gym("outfoxed-mini"))
