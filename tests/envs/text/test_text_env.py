import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import DeprecatedEnv, ResetNeeded
from gymnasium.utils.env_checker import check_env

from fox_agents import PayAdvantage, solve
from fox_envs import Decisions, FoxError, IllegalActionError
from fox_envs.adapters.text_env import FoxTextEnv
from support.adapters import make_gym

RACE, CASE = "fox/FleetingFoxesText-v1", "fox/OutfoxedText-v1"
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
            before = numbers.unwrapped.get_state()
            assert info["moves"] == tuple(map(before.action_name, before.legal_actions()))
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
    assert "Your last reply did not" in prompt
    assert env.unwrapped.get_state().save() == before
    assert "Your last reply" not in env.step("search")[0]
    env.step("pardon?")
    _, reward, ended, _, info = env.step("pardon?")
    assert (reward, ended, info["outcome"]) == (-1, True, "forfeit")
    with pytest.raises(ResetNeeded):
        env.step("1")
    env.reset()
    assert not env.step("pardon?")[2]


def test_a_forfeit_counts_the_games_that_were_skipped_before_it():
    arguments = {"rules": "outfoxed-mini", "partner": "random", "seat": 1}
    words, numbers, counts = FoxTextEnv(**arguments, retries=0), make_gym(**arguments), set()
    for seed in range(10):
        words.reset(seed=seed)
        accusation = np.flatnonzero(numbers.reset(seed=seed)[1]["action_mask"])[-1]
        forfeit, ending = words.step(None)[4], numbers.step(accusation)[4]
        assert all(forfeit[key] == ending[key] for key in ("skipped_games", "skipped_wins"))
        counts.add(forfeit["skipped_games"])
    assert len(counts) > 1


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


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize("name", [RACE, CASE])
def test_the_earlier_id_names_its_successor(name):
    with pytest.raises(DeprecatedEnv, match=name):
        gym.make(name.replace("-v1", "-v0"))


def test_info_counts_an_episodes_unreadable_and_empty_replies():
    env = FoxTextEnv("outfoxed", retries=2)
    infos = [env.reset(seed=0)[1]]
    infos += [env.step(reply)[4] for reply in (None, "banana", "reveal", "<think>If", " ", "no")]
    assert infos[-1]["outcome"] == "forfeit"
    infos.append(env.reset()[1])
    assert [info["unreadable_replies"] for info in infos] == [0, 1, 2, 2, 3, 4, 5, 0]
    assert [info["empty_replies"] for info in infos] == [0, 1, 1, 1, 2, 3, 3, 0]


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


@every_setting
@pytest.mark.parametrize("retries", [0, 2])
def test_an_unreadable_reply_is_valued_as_a_lost_game(name, arguments, retries):
    env = PayAdvantage(FoxTextEnv(**arguments, retries=retries))
    others = {key: value for key, value in arguments.items() if key != "rules"}
    for seed, reply in enumerate(["banana", "", None]):
        env.reset(seed=seed)
        state = env.unwrapped.get_state()
        (values,) = solve(state.rules, **others).policy.action_values(Decisions.of([state]))
        paid = [env.step(reply)[1] for _ in range(1 + retries)]
        assert paid == pytest.approx([-np.nanmax(values)] * (1 + retries), abs=1e-6)
        assert paid[0] <= np.nanmin(values) - np.nanmax(values) + 1e-6


def test_a_step_that_only_resets_pays_nothing():
    env = PayAdvantage(gym.wrappers.Autoreset(gym.make(CASE, rules="outfoxed-mini", retries=0)))
    env.reset(seed=0)
    assert [np.sign(env.step("banana")[1]) for _ in range(3)] == [-1, 0, -1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PayAdvantage(FoxTextEnv("outfoxed-mini"), progress="no"), "True or False"),
        (lambda: PayAdvantage(FoxTextEnv("outfoxed-memory", events=3)), "leave out events"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(FoxError, match=message):
        make()


def test_only_a_text_environment_is_wrapped():
    with pytest.raises(FoxError, match="AddActionValues"):
        PayAdvantage(make_gym("outfoxed-mini"))
