"""Our agents offer their values, in the game's rewards and with their discount."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import onnx
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecNormalize,
)

from fox_agents import (
    OnnxAgent,
    QTable,
    as_mdp,
    load_agent,
    load_weights,
    save_weights,
)
from fox_agents.trained.move_scorer import MoveScorer
from fox_agents.trained.onnx_file import without_output
from fox_agents.trained.state_ids import keys_of
from fox_agents.weights import Header
from fox_envs import Decisions, FoxError
from fox_envs.catalog import load_game
from fox_envs.task import Task
from fox_train import FoxVecEnv, Tracker, diagnose, to_network, train
from fox_train.evaluation.live_model import ModelPolicy
from fox_train.learners import learner_type
from fox_train.runs import run_folder
from fox_train.runs.recipe_files import load_recipe
from fox_train.runs.stored_critics import as_its_run_knows_it
from support import trained
from support.positions import visited
from support.runs import BRIEF
from support.small_rules import OPEN_RACE as RACE
from support.small_rules import tiny_race

pytestmark = pytest.mark.filterwarnings("ignore")
GAME = load_game(RACE)
STORED = Path(__file__).parents[1] / "stored" / "1"


@pytest.fixture(scope="module")
def decisions():
    return Decisions.of(visited(RACE, load_agent("random", RACE), games=3))


def plain():
    return FoxVecEnv(RACE, 1)


def wrapped(wrapper):
    return DummyVecEnv([lambda: wrapper(gym.make("fox/FleetingFoxes-v0", rules=RACE))])


def made(algorithm, env):
    own = {"learning_starts": 60, "buffer_size": 99} if algorithm is DQN else {"n_steps": 64}
    return algorithm("MlpPolicy", env, gamma=0.9, seed=0, **own)


def with_output(agent, name, constant):
    """An ONNX agent with one more output, which is `constant` in every row."""
    model, constant = onnx.load_from_string(agent.session.content), np.float32(constant)
    weights = {"zeros": np.zeros((GAME.layout.size, *constant.shape), np.float32), "c": constant}
    graph, node = model.graph, onnx.helper.make_node
    graph.initializer.extend(onnx.numpy_helper.from_array(np.array(weights[n]), n) for n in weights)
    graph.node.extend([node("MatMul", ["x", "zeros"], ["z"]), node("Add", ["z", "c"], [name])])
    shape = ["n", *constant.shape]
    graph.output.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    return OnnxAgent(RACE, model.SerializeToString())


@pytest.mark.parametrize("algorithm", ["maskable-ppo", "dqn", "strong-ppo"])
def test_a_learners_agent_has_the_values_of_its_model(algorithm, decisions):
    recipe = load_recipe(RACE, **BRIEF[algorithm], gamma=0.9)
    learner = learner_type(recipe)(Task.of(RACE), recipe, 0)
    policy, seen = learner.model.policy, torch.tensor(decisions.observations)
    for weights in policy.parameters():
        torch.nn.init.normal_(weights, std=0.3, generator=torch.Generator().manual_seed(0))
    if algorithm == "strong-ppo":  # whose weights are NumPy's
        for done in range(10):
            learner.learn(min(done, recipe.rollouts - 1))
    found = (agent := learner.agent()).expected_returns(decisions)
    actions = decisions.masks.argmax(axis=1)
    if algorithm == "dqn":
        expected = policy.q_net(seen)
    elif algorithm == "maskable-ppo":
        expected = policy.evaluate_actions(seen, torch.tensor(actions), decisions.masks)[0].ravel()
    else:
        luck = decisions.random
        actions, values, _ = policy.passes().act(decisions.observations, decisions.masks, luck)
        expected = torch.tensor(values[1])
        found = found[np.arange(len(actions)), actions]
    np.testing.assert_allclose(found, expected.detach(), atol=1e-4)
    assert np.ptp(found) > 0.01
    assert agent.discount == 0.9


def test_a_learnt_table_is_on_the_scale_of_the_rewards(tmp_path):
    settings = BRIEF["q-learning"] | {"envs": 256, "steps": 1_000_000, "evaluations": 1}
    rules = tiny_race(players=2, track="...")
    critic = diagnose(rules, train(rules, out=tmp_path, **settings).agent, games=300).critic
    # Read as win chances, its values would be a quarter too high.
    assert critic.has_q_values
    assert critic.rmse < 0.04


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, A2C, DQN])
def test_a_live_model_has_the_values_of_what_its_wrappers_show_it(algorithm):
    env = VecNormalize(VecFrameStack(plain(), 2))
    model = made(algorithm, env).learn(64)
    env.training, policy, ends = False, ModelPolicy(model, GAME), 0
    seen, memory = env.reset(), policy.initial_memory(RACE)[None]
    pairs = []
    while ends < 2:
        asked = Decisions.of(env.env_method("get_state"))
        asked.memory, given = memory, torch.tensor(seen, dtype=torch.float32)
        theirs = model.q_net(given) if algorithm is DQN else model.policy.predict_values(given)[0]
        pairs.append((policy.expected_returns(asked), theirs.detach().numpy()))
        seen, (reward,), (ended,), _ = env.step(policy.act(asked))
        memory, ends = memory * (not ended), ends + ended
    # The last reward is what a win or a loss paid it.
    assert abs(reward) > 1.1
    ours, theirs = map(np.array, zip(*pairs, strict=True))
    np.testing.assert_allclose(ours * abs(reward), theirs, atol=1e-5)
    assert policy.discount == 0.9


@pytest.mark.parametrize("limit", [10, 0.5], ids=["scaled", "clipped"])
def test_to_network_undoes_scaled_rewards_and_keeps_the_weights(limit, decisions, tmp_path):
    env = VecNormalize(plain(), norm_obs=False, clip_reward=limit)
    model = made(PPO, env).learn(64)
    save_weights(to_network(model, RACE), tmp_path / "agent.safetensors")
    agent, win = load_weights(tmp_path), min(limit, env.ret_rms.var**-0.5)
    theirs = model.policy.predict_values(torch.tensor(decisions.observations)).detach()[:, 0]
    np.testing.assert_allclose(agent.values(decisions.observations), theirs, atol=1e-5)
    np.testing.assert_allclose(agent.expected_returns(decisions) * win, theirs, atol=1e-5)
    assert agent.discount == 0.9


class Bonus(gym.Wrapper):
    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        return seen, reward + 0.1, *rest


class Halving(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        seen, rewards, *rest = self.venv.step_wait()
        return seen, rewards / 2, *rest


def scaled_but(**changes):
    model = made(PPO, VecNormalize(plain(), norm_obs=False)).learn(64)
    vars(model.env).update(changes)
    return model


def reloaded_in(env):
    scaled_but().save("model.zip")
    return PPO.load("model.zip", env=env, force_reset=False)


OTHER_REWARDS = {
    "a RewardWrapper": lambda: made(PPO, wrapped(lambda env: gym.wrappers.ClipReward(env, 0, 1))),
    "a wrapper": lambda: made(PPO, wrapped(Bonus)),
    "a vector wrapper": lambda: made(PPO, Halving(plain())),
    "scaling that is turned off": lambda: scaled_but(norm_reward=False),
    "scaling that is left out": lambda: reloaded_in(plain()),
    "scaling that is new": lambda: reloaded_in(VecNormalize(plain(), norm_obs=False)),
    "scaling that is frozen": lambda: reloaded_in(
        VecNormalize(plain(), norm_obs=False, norm_reward=False, training=False)
    ),
}


@pytest.mark.parametrize("make", OTHER_REWARDS.values(), ids=OTHER_REWARDS)
def test_values_of_unknown_rewards_are_not_offered(make, decisions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_weights(to_network(model := make(), RACE), "agent.safetensors")
    for agent in ModelPolicy(model, GAME), load_weights(tmp_path):
        assert agent.expected_returns(decisions) is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrapped(lambda env: ActionMasker(env, lambda each: each.unwrapped.action_masks())),
        lambda: VecNormalize(plain(), norm_reward=False),
    ],
)
def test_wrappers_that_leave_rewards_alone_leave_values_alone(make, decisions):
    model = made(MaskablePPO, env := make()).learn(64)
    seen = getattr(env, "normalize_obs", np.asarray)(decisions.observations)
    theirs = model.policy.predict_values(torch.tensor(seen)).detach()[:, 0]
    np.testing.assert_allclose(ModelPolicy(model, GAME).expected_returns(decisions), theirs)


def test_a_recurrent_model_offers_none():
    assert diagnose(RACE, RecurrentPPO("MlpLstmPolicy", plain()), games=3).critic is None


@pytest.mark.parametrize(
    ("name", "constant", "shape"),
    [
        ("values", 0.25, ()),
        ("values", [0.25], ()),
        ("q_values", [0.25] * GAME.action_count, (GAME.action_count,)),
        ("values", [0.25] * 3, None),
        ("entropy", 0.25, None),
    ],
)
def test_an_onnx_output_is_a_critic_if_its_name_and_shape_say_so(name, constant, shape, decisions):
    found = with_output(trained.onnx(RACE), name, constant).expected_returns(decisions)
    np.testing.assert_equal(
        found, shape if shape is None else np.full((len(decisions), *shape), 0.25)
    )


def test_playing_does_not_run_the_critic():
    model = onnx.load_from_string(with_output(trained.onnx(RACE), "values", 0).session.content)
    playing = onnx.load_from_string(without_output(model, "values")).graph
    assert [node.op_type for node in playing.node] == ["Gemm"]


def network(shift, q_values=False):
    made = trained.network(RACE, not q_values, q_values=q_values)
    (made.value_layers or made.policy_layers)[-1].bias[:] += shift
    return made


def table(shift):
    """It knows every position in which it will move."""
    blank = QTable(RACE, [0], np.zeros((1, GAME.action_count)))
    found = diagnose(RACE, blank, games=30, critic=False)
    seen = Decisions.of(map(found.state, range(len(found.decisions["game"]))))
    keys = np.unique(keys_of(seen.observations))
    return QTable(RACE, keys, np.full((len(keys), GAME.action_count), shift))


def scorer(shift):
    (first, second, (weight, bias)) = trained.scorer(RACE).layers
    weight[1], bias[1] = 0, np.arctanh(shift)
    return MoveScorer(RACE, [first, second, (weight, bias)])


def live(shift):
    model = PPO("MlpPolicy", plain(), gamma=1, seed=0)
    torch.nn.init.constant_(model.policy.value_net.bias, shift)
    return model


SHIFTED = {
    "network": network,
    "network of q-values": lambda shift: network(shift, q_values=True),
    "table": table,
    "scorer": scorer,
    "onnx": lambda shift: with_output(trained.onnx(RACE), "values", shift),
    "live model": live,
}


@pytest.mark.parametrize("make", SHIFTED.values(), ids=SHIFTED)
def test_a_planted_bias_is_measured(make):
    before, after = (diagnose(RACE, make(shift), games=30).critic for shift in (0.1, 0.5))
    # A return of 0.4 more is a win chance of 0.2 more.
    assert after.bias - before.bias == pytest.approx(0.2, abs=1e-5)


def test_a_table_of_the_mdp_offers_its_q_values():
    mdp = as_mdp(RACE)
    values = np.zeros(len(mdp.masks))
    for _ in range(60):
        q = mdp.rewards + np.stack([each @ values for each in mdp.transitions], axis=1)
        values = np.where(mdp.masks, q, -1).max(axis=1) * (np.arange(len(q)) < mdp.lost)
    critic = diagnose(RACE, mdp.agent(q_values=q + 0.2), games=30).critic
    assert (critic.overestimate, critic.rmse) == pytest.approx((0.1, 0.1), abs=1e-5)
    actions = mdp.masks.argmax(axis=1)
    for agent in mdp.agent(actions), mdp.agent(q_values=np.where(q > 0, np.inf, q)):
        assert diagnose(RACE, agent, games=3).critic is None


def test_an_agent_for_each_rule_set_offers_each_ones_values():
    critic = diagnose([RACE, tiny_race()], "optimal", games=60).critic
    assert critic.has_q_values
    assert critic.rmse == pytest.approx(0, abs=1e-4)


def test_logits_are_no_values(decisions):
    assert trained.network(RACE, critic=False).expected_returns(decisions) is None
    with pytest.raises(FoxError, match="has no value layers"):
        trained.network(RACE, q_values=True)
    with pytest.raises(FoxError, match="from 0 to 1, not 99"):
        trained.network(RACE, discount=99)


@pytest.mark.parametrize("name", ["network.safetensors", "q-table.safetensors", "agent.onnx"])
def test_a_header_gains_no_key_at_its_default(name):
    assert not {"q_values", "discount", "value_scale"} & {
        *Header.of(load_weights(STORED / name)).to_dict()
    }


def test_a_released_dqn_is_told_what_its_recipe_says(tmp_path):
    run = Path(shutil.copytree(STORED / "stopped/dqn", tmp_path / "run"))
    recipe = (run / "recipe.yaml").read_text(encoding="utf-8").replace("gamma: 1.0", "gamma: 0.9")
    (run / "recipe.yaml").write_text(recipe, encoding="utf-8")
    assert past_agents(run) == []
    (run / "past").mkdir()
    for name in "past/step-20", "past/step-3", "other":
        shutil.copy(run / "agent.safetensors", run / f"{name}.safetensors")
    bare = load_weights(run / "other.safetensors")
    assert (as_its_run_knows_it(bare).q_values, bare.has_logits) == (None, False)

    steps, agents = zip(*past_agents(run), strict=True)
    assert steps == (3, 20)
    files = run, run / "agent.safetensors", run / "past/step-3.safetensors"
    for agent in *agents, *(as_its_run_knows_it(load_weights(each)) for each in files):
        assert (agent.q_values, agent.discount, agent.identity) == (True, 0.9, bare.identity)
    critic = diagnose(bare.rules, str(run), games=20).critic
    assert (critic.has_q_values, critic.discount) == (True, 0.9)


def test_a_trackers_gamma_is_its_agents_discount(tmp_path):
    settings = {"settings": {"gamma": 0.9}, "curve_games": 3, "final_games": 3}
    with Tracker(RACE, "mine", out=tmp_path, **settings) as run:
        run.record(0, trained.network(RACE))
        run.record(1, trained.network(RACE, discount=0.5))
    assert [agent.discount for _, agent in past_agents(tmp_path)] == [0.9, 0.5]


def past_agents(folder):
    files = run_folder.past_agents(folder).items()
    return [(steps, as_its_run_knows_it(load_weights(file))) for steps, file in files]
