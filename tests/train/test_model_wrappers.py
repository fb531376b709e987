"""Each wrapper that a model learnt under is judged by itself, wherever it is in the stack."""

import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)

from fox_envs import FoxError, ObserveMask
from fox_envs.adapters.gym_env import FoxEnv
from fox_envs.catalog import load_game
from fox_train import FoxVecEnv, Tracker, evaluate, to_network, to_onnx

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action")

RACE = "fleeting-foxes-mini"
TO_MOVE = load_game(RACE).layout.slices["to_move"]


def halved(seen):
    """It stays in the space, and the same player is to move, so it looks raw."""
    changed = seen / 2
    changed[..., TO_MOVE] = seen[..., TO_MOVE]
    return changed


def game():
    return gym.make("fox_envs:fox/FleetingFoxes-v0", rules=RACE)


def transformed():
    return wrappers.TransformObservation(game(), halved, None)


def plain():
    return FoxVecEnv(RACE, 2)


class Halving(gym.Wrapper):
    def step(self, action):
        seen, *rest = self.env.step(action)
        return halved(seen), *rest


class Sticky(gym.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(0 if self.steps % 50 == 0 else action)


class LastLegal(gym.Wrapper):
    def step(self, action):
        legal = np.flatnonzero(self.unwrapped.action_masks())
        return self.env.step(action if action in legal else legal[-1])


class Shaping(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.seats = []

    def step(self, action):
        seen, reward, terminated, truncated, info = self.env.step(action)
        self.seats.append(info["seat"])
        return seen, reward - 0.01, terminated, truncated, info


class HalvingMonitor(Halving, Monitor):
    def __init__(self, env):
        Monitor.__init__(self, env)


class HalvingGame(FoxEnv):
    def step(self, action):
        seen, *rest = super().step(action)
        return halved(seen), *rest


class VecShaping(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        seen, rewards, *rest = self.venv.step_wait()
        return seen, rewards - 0.01, *rest


class VecHalving(VecShaping):
    def step_wait(self):
        seen, *rest = self.venv.step_wait()
        return halved(seen), *rest


class VecMirroring(VecShaping):
    def step_async(self, actions):
        self.venv.step_async(3 - actions)


def learnt(env, algorithm=MaskablePPO):
    policy = (
        "MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else "MlpPolicy"
    )
    sizes = {} if algorithm is DQN else {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
    return algorithm(policy, env, seed=0, device="cpu", **sizes).learn(8)


def wins(agent):
    return evaluate(RACE, agent, games=100, regret=False).results[0].wins


CHANGING = {
    "under ObserveMask": lambda: ObserveMask(transformed()),
    "under FlattenObservation": lambda: wrappers.FlattenObservation(transformed()),
    "a plain wrapper": lambda: Halving(game()),
    "in one game of two": lambda: DummyVecEnv([game, lambda: Halving(game())]),
    "a subclass of Monitor": lambda: HalvingMonitor(game()),
    "a subclass of the game": lambda: DummyVecEnv([lambda: HalvingGame(RACE)]),
    "an action now and then": lambda: Sticky(game()),
    "the masks": lambda: ActionMasker(game(), lambda env: np.arange(4) < 3),
    "a vector's observations": lambda: VecMonitor(VecShaping(VecHalving(plain()))),
    "a vector's actions": lambda: VecMirroring(plain()),
}


@pytest.mark.parametrize("make", CHANGING.values(), ids=CHANGING)
def test_a_change_anywhere_is_refused_on_every_route(make, tmp_path):
    model = learnt(make())
    with Tracker(RACE, "mine", out=tmp_path, curve_games=2, final_games=2) as run:
        for route in (
            evaluate,
            lambda *_: to_network(model, RACE),
            lambda *_: to_onnx(model, RACE),
        ):
            with pytest.raises(FoxError, match="may change the observations, masks or actions"):
                route(RACE, model)
        with pytest.raises(FoxError, match="may change"):
            run.record(0, model)
        run.record(0, "random")


HARMLESS = {
    "shaping": lambda: Shaping(game()),
    "shaping around ObserveMask": lambda: Shaping(ObserveMask(game())),
    "Gymnasium's": lambda: wrappers.NormalizeReward(wrappers.ClipReward(game(), -0.5, 0.5)),
    "flattening": lambda: wrappers.FlattenObservation(wrappers.TimeLimit(game(), 99)),
    "the game's masks": lambda: ActionMasker(game(), lambda env: env.unwrapped.action_masks()),
    "no wrapper": lambda: DummyVecEnv([lambda: FoxEnv(RACE)]),
    "a vector's shaping": lambda: VecShaping(VecShaping(plain())),
    "shaping around others": lambda: VecShaping(VecNormalize(VecFrameStack(plain(), 2))),
    "a vector around ObserveMask": lambda: VecShaping(DummyVecEnv([lambda: ObserveMask(game())])),
}


@pytest.mark.parametrize("make", HARMLESS.values(), ids=HARMLESS)
def test_a_wrapper_that_changes_neither_is_let_be(make):
    assert wins(learnt(make())) > 0


def test_the_trial_leaves_the_users_wrapper_and_game_alone():
    model = learnt(env := Shaping(game()))
    before = env.unwrapped.get_state().save()
    wins(model)
    assert (len(env.seats), env.unwrapped.get_state().save()) == (8, before)


def test_another_substitute_matters_only_without_masks():
    assert wins(learnt(LastLegal(game()))) > 0
    assert wins(learnt(Shaping(game()), PPO)) > 0
    with pytest.raises(FoxError, match="LastLegal"):
        wins(learnt(LastLegal(game()), PPO))


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_saved_model_needs_its_environment(tmp_path, algorithm):
    (model := learnt(game(), algorithm)).save(path := tmp_path / "model")
    with pytest.raises(FoxError, match=r"cannot be seen.*load\(path, env=env, force_reset=False\)"):
        wins(algorithm.load(path))
    for env in (game(), plain()):
        assert wins(algorithm.load(path, env=env, force_reset=False)) == wins(model)


def test_the_advice_for_a_saved_model_of_changed_observations_leads_to_its_own_play(tmp_path):
    (model := learnt(transformed())).save(path := tmp_path / "model")
    with pytest.raises(FoxError, match="with the wrappers that it learnt under"):
        wins(MaskablePPO.load(path))
    with pytest.raises(FoxError, match=r"TransformObservation.* function f\(observation, mask\)"):
        wins(loaded := MaskablePPO.load(path, env=transformed(), force_reset=False))

    def play(observation, mask):
        return loaded.predict(halved(observation), action_masks=mask, deterministic=True)[0]

    # The same change, as weights.
    weights = model.policy.mlp_extractor.policy_net[0].weight.data
    weights *= halved(weights.new_ones(weights.shape[1]))
    model.set_env(FoxVecEnv(RACE, 1))
    assert wins(play) == pytest.approx(wins(model), abs=1)  # a near tie may round either way


def test_the_advice_for_a_harmless_wrapper_that_cannot_be_tried_works(tmp_path):
    (env := Shaping(game())).lock = threading.Lock()
    (model := learnt(env)).save(path := tmp_path / "model")
    with pytest.raises(FoxError, match=r"changes none, .*env=FoxVecEnv\(rules\), force_reset"):
        wins(model)
    assert wins(MaskablePPO.load(path, env=FoxVecEnv(RACE), force_reset=False)) > 0


def test_a_models_policy_shows_no_environment(tmp_path):
    policy = learnt(transformed()).policy
    with pytest.raises(FoxError, match="model that holds it"):
        wins(policy)
    with (
        pytest.raises(FoxError, match="model that holds it"),
        Tracker(RACE, "a", out=tmp_path) as run,
    ):
        run.record(0, policy)


@pytest.mark.slow
def test_wrappers_are_judged_in_their_workers_until_those_have_gone():
    def shaped():
        class Local(gym.Wrapper):
            def step(self, action):
                return self.env.step(action)

        return Local(gym.make("fox_envs:fox/FleetingFoxes-v0", rules="fleeting-foxes-mini"))

    def changed():
        return ObserveMask(wrappers.TransformObservation(shaped(), lambda seen: seen / 2, None))

    for make, is_played in ((shaped, True), (changed, False)):
        model = learnt(env := SubprocVecEnv([make], start_method="spawn"))
        try:
            if is_played:
                assert wins(model) > 0
            else:
                with pytest.raises(FoxError, match="TransformObservation"):
                    wins(model)
            model.learn(8)
        finally:
            env.close()
        with pytest.raises(FoxError, match="closed" if is_played else "changed observations"):
            wins(model)
