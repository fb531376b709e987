"""A live model gets the observations that it learnt on, or is refused with advice that works."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecFrameStack, VecNormalize

from fox_envs import Decisions, FoxError, ObserveMask
from fox_envs.catalog import load_game
from fox_train import FoxVecEnv, evaluate, to_network
from fox_train.evaluation.entrants import task_of
from fox_train.sb3.wrappers import Remembering

RACE = "fleeting-foxes-mini"


def plain():
    return FoxVecEnv(RACE, 1)


def through(wrapper):
    return DummyVecEnv([lambda: wrapper(gym.make("fox/FleetingFoxes-v0", rules=RACE))])


def changed(change):
    return through(lambda env: gym.wrappers.TransformObservation(env, change, None))


def plain_for(model):
    return through(ObserveMask) if isinstance(model.observation_space, gym.spaces.Dict) else plain()


def learnt(env, policy="MlpPolicy"):
    policy = "MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else policy
    return MaskablePPO(policy, env, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(32)


def loaded(model, folder, **arguments):
    model.save(folder / "model")
    return MaskablePPO.load(folder / "model", **arguments)


def outcomes(model):
    return evaluate(RACE, model, games=200, regret=False).results[0].outcomes


WRAPPED = {
    "normalised": lambda: VecNormalize(plain()),
    "stacked": lambda: VecFrameStack(plain(), 3),
    "normalised, then stacked": lambda: VecFrameStack(VecNormalize(plain()), 2),
    "stacked, then normalised": lambda: VecNormalize(VecFrameStack(plain(), 2)),
    "remembering": lambda: Remembering(plain()),
    "with masks": lambda: through(lambda env: ObserveMask(env, "seen", "allowed")),
    "with masks, normalised": lambda: VecNormalize(through(ObserveMask)),
}


@pytest.mark.parametrize("make", WRAPPED.values(), ids=WRAPPED)
def test_a_model_gets_what_its_environment_would_give_it(make, monkeypatch):
    model = learnt(env := make())
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False
    policy, given, predict = task_of(RACE, model).opponent, [], model.predict
    monkeypatch.setattr(
        model, "predict", lambda seen, **k: given.append(seen) or predict(seen, **k)
    )
    blank, games = policy.initial_memory(load_game(RACE).rules), 0
    expected, memory = env.reset(), None
    while games < 3:
        decisions = Decisions.of(env.env_method("get_state"))
        if blank is not None:
            decisions.memory = memory = blank[None].copy() if memory is None else memory
        actions = policy.act(decisions)
        np.testing.assert_equal(given[-1], expected)
        expected, _, (done,), _ = env.step(actions)
        memory, games = None if done else memory, games + done


@pytest.mark.parametrize("name", [name for name in WRAPPED if name != "remembering"])
def test_a_network_cannot_stand_for_such_a_model(name):
    with pytest.raises(FoxError, match="pass the model itself to evaluate"):
        to_network(learnt(WRAPPED[name]()), RACE)


def used_once():
    (env := VecNormalize(plain())).reset()
    return env


IN_ITS_PLACE = {
    "none": lambda: None,
    "plain": plain,
    "empty": lambda: VecNormalize(plain()),
    "all but empty": used_once,
    "for rewards alone": lambda: VecNormalize(plain(), norm_obs=False),
}


@pytest.mark.parametrize("env", IN_ITS_PLACE.values(), ids=IN_ITS_PLACE)
def test_a_model_that_lost_its_normaliser_is_refused_until_it_has_it(tmp_path, env):
    model = learnt(VecNormalize(plain()))
    model.env.save(tmp_path / "statistics")
    for use in (outcomes, lambda model: to_network(model, RACE)):
        with pytest.raises(FoxError, match=r"env=VecNormalize\.load"):
            use(loaded(model, tmp_path, env=env()))
    again = loaded(model, tmp_path, env=VecNormalize.load(tmp_path / "statistics", plain()))
    assert outcomes(again) == outcomes(model)


def test_keeping_its_last_observations_does_not_stand_for_its_normaliser(tmp_path):
    model = learnt(VecNormalize(plain()))
    model.env.save(tmp_path / "statistics")
    for env in (plain(), VecNormalize(plain())):
        with pytest.raises(FoxError, match=r"env=VecNormalize\.load"):
            outcomes(loaded(model, tmp_path, env=env, force_reset=False))
    env = VecNormalize.load(tmp_path / "statistics", plain())
    assert outcomes(loaded(model, tmp_path, env=env, force_reset=False)) == outcomes(model)


@pytest.mark.parametrize("name", ["stacked", "remembering"])
def test_a_model_that_lost_its_frames_is_refused_until_it_has_them(tmp_path, name):
    model = learnt(WRAPPED[name]())
    with pytest.raises(FoxError, match="the wrappers that it learnt under"):
        outcomes(loaded(model, tmp_path))
    assert outcomes(loaded(model, tmp_path, env=WRAPPED[name]())) == outcomes(model)


@pytest.mark.parametrize(
    "make",
    [
        plain,
        lambda: VecNormalize(plain(), norm_obs=False),
        lambda: through(ObserveMask),
        lambda: through(lambda env: gym.wrappers.DtypeObservation(env, np.float32)),
    ],
)
def test_a_model_that_saw_raw_observations_plays_once_it_has_an_environment(tmp_path, make):
    model = learnt(make())
    assert outcomes(loaded(model, tmp_path, env=plain_for(model), force_reset=False)) == outcomes(
        model
    )


@pytest.mark.parametrize("change", [lambda seen: 2 * seen - 3, lambda seen: seen / 2])
def test_a_change_that_cannot_be_repeated_is_refused(tmp_path, change):
    model = learnt(changed(change))
    for each in (model, loaded(model, tmp_path)):
        with pytest.raises(FoxError, match="wrap it in a function"):
            outcomes(each)


class Inverted(VecEnvWrapper):
    def reset(self):
        return 1 - self.venv.reset()

    def step_wait(self):
        seen, *rest = self.venv.step_wait()
        return 1 - seen, *rest


def inverted_and_flattened(env):
    inverted = gym.wrappers.TransformObservation(env, lambda seen: 1 - seen, None)
    return gym.wrappers.FlattenObservation(inverted)


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecNormalize(Inverted(plain())),
        lambda: Inverted(VecNormalize(plain())),
        lambda: VecNormalize(through(inverted_and_flattened)),
    ],
)
def test_a_normaliser_does_not_hide_another_change(make):
    with pytest.raises(FoxError, match="wrap it in a function"):
        outcomes(learnt(make()))


def test_a_model_that_also_saw_waiting_players_plays():
    model = learnt(FoxVecEnv(RACE, 2))
    expected = outcomes(model)
    to_move = load_game(RACE).layout.slices["to_move"]
    model._last_obs[1, to_move] = np.roll(model._last_obs[1, to_move], 1)
    assert outcomes(model) == expected


def test_a_model_of_other_rules_is_refused():
    with pytest.raises(FoxError, match="check the rules"):
        evaluate("fleeting-foxes", learnt(plain()))


def test_a_recurrent_state_is_not_dropped():
    class Recurrent:
        env = plain()
        observation_space = env.observation_space

        def predict(self, observation, deterministic, action_masks):
            return action_masks.argmax(axis=1), np.zeros(3)

    with pytest.raises(FoxError, match="initial_memory"):
        outcomes(Recurrent())


@pytest.mark.parametrize(
    ("net", "layer"),
    [
        ("policy_net", lambda: torch.nn.LayerNorm(64)),
        ("policy_net", lambda: torch.nn.Softsign()),
        ("policy_net", lambda: torch.nn.Linear(64, 64, bias=False)),
        ("value_net", lambda: torch.nn.LayerNorm(64)),
    ],
)
def test_a_layer_that_a_network_lacks_is_not_dropped(net, layer):
    class Longer(MaskableActorCriticPolicy):
        def _build_mlp_extractor(self):
            super()._build_mlp_extractor()
            getattr(self.mlp_extractor, net).append(layer())

    with pytest.raises(FoxError, match="only a plain MlpPolicy"):
        to_network(learnt(plain(), Longer), RACE)
