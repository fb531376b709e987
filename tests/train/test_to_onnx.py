"""One call turns a torch module or an SB3 model into an agent that plays as it does."""

import logging
import random
import warnings

import gymnasium as gym
import numpy as np
import onnx
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from torch import nn

from fox_agents import OnnxAgent, load_weights
from fox_envs import Decisions, FoxError, ObserveMask
from fox_envs.catalog import load_game
from fox_train import FoxVecEnv, Tracker, evaluate, to_onnx
from fox_train.classroom.web.menu import Menu
from fox_train.sb3.wrappers import Remembering
from fox_train.training.exportable import exportable

RACE = "fleeting-foxes-mini"
GAME = load_game(RACE)
INPUTS, ACTIONS = GAME.layout.size, GAME.action_count
tracing = pytest.mark.slow


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self, finish=lambda logits: logits):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(INPUTS, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, ACTIONS)
        )
        self.finish = finish

    def forward(self, observations):
        return self.finish(self.layers(observations))


class Lstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.head = nn.LSTMCell(INPUTS, 4), nn.Linear(4, ACTIONS)

    def forward(self, observations, masks, state):
        hidden, cell = self.cell(observations, state.unbind(dim=1))
        logits = self.head(hidden).masked_fill(~masks, -torch.inf)
        return logits, hidden.sum(dim=1), torch.stack([hidden, cell], dim=1)


def games(agent, env, returns=None, count=3):
    """Yields what the environment shows, the masks, the agent's logits, and if the game is new.

    It adds the agent's values to `returns`.
    """
    seen, is_new, blank = env.reset(), True, agent.initial_memory(GAME.rules)
    while count:
        if is_new:
            memory = None if blank is None else blank[None].copy()
        decisions = Decisions.of(env.env_method("get_state"))
        decisions.memory = memory
        if returns is not None:
            returns.append(agent.expected_returns(decisions))
        yield seen, decisions.masks == 1, agent.logits(decisions), is_new
        seen, _, (is_new,), _ = env.step(agent.act(decisions))
        count -= is_new


def assert_plays_as(agent, module):
    module.eval()
    for seen, legal, logits, _ in games(agent, plain()):
        expected = module(torch.tensor(seen)).detach().numpy()
        np.testing.assert_allclose(logits[legal], expected[legal], atol=1e-5)


def plain():
    return FoxVecEnv(RACE, 1)


def masked():
    env = gym.make("fox/FleetingFoxes-v0", rules=RACE)
    return DummyVecEnv([lambda: ObserveMask(env, "seen", "allowed")])


@tracing
def test_a_training_loop_notices_nothing(tmp_path, capfd):
    def drawing(logits):
        return logits, torch.rand(1)

    def generators():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    net = Net(drawing)
    net.layers[2].eval()
    modes, before = [each.training for each in net.modules()], generators()
    weights = {name: each.clone() for name, each in net.state_dict().items()}
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        agent = to_onnx(net, RACE, tmp_path / "net.onnx")

    assert (warned, capfd.readouterr(), logging.root.manager.disable) == ([], ("", ""), 0)
    assert [each.training for each in net.modules()] == modes
    assert generators() == before
    with pytest.raises(ValueError, match="Simplex"):
        torch.distributions.Categorical(torch.tensor([-1.0, 2.0]))
    torch.testing.assert_close(net.state_dict(), weights)
    assert [file.name for file in tmp_path.iterdir()] == ["net.onnx"]
    assert b"test_to_onnx" not in (tmp_path / "net.onnx").read_bytes()
    assert load_weights(tmp_path / "net.onnx").identity == agent.identity
    assert_plays_as(agent, net.layers)


@tracing
def test_it_traces_again_only_when_more_than_the_weights_has_changed(monkeypatch):
    traces, export = [], torch.onnx.export
    monkeypatch.setattr(torch.onnx, "export", lambda *a, **k: traces.append(1) or export(*a, **k))
    net = Net()
    first = to_onnx(net, RACE)
    identity = first.identity
    assert to_onnx(net, RACE).identity == identity

    net(torch.rand(16, INPUTS))  # moves the batch norm's buffers
    nn.init.normal_(net.layers[3].weight)
    assert_plays_as(to_onnx(net, RACE), net)
    assert (len(traces), first.identity) == (1, identity)

    net.finish = torch.neg
    assert_plays_as(to_onnx(net, RACE), net)
    assert len(traces) == 2


@tracing
def test_a_recurrent_module_starts_each_game_from_its_state(tmp_path):
    net, blank = Lstm(), torch.randn(2, 4)
    to_onnx(net, RACE, tmp_path / "net.onnx", state=blank)
    for seen, legal, logits, is_new in games(load_weights(tmp_path / "net.onnx"), plain()):
        if is_new:
            state = blank[None]
        expected, _, state = net(torch.tensor(seen), torch.tensor(legal), state)
        np.testing.assert_allclose(logits, expected.detach(), atol=1e-5)


ENDINGS = {
    "softmax": lambda logits: logits.softmax(dim=1),
    "log-softmax": lambda logits: logits.log_softmax(dim=1),
    "a distribution": lambda logits: (torch.distributions.Categorical(logits=logits), logits[:, 0]),
}


def assert_draws_as(agent, layers):
    agent.deterministic, env = False, plain()
    seen = env.reset()
    for _ in range(10):
        decisions = Decisions.of(env.env_method("get_state"))
        logits = layers.eval()(torch.tensor(seen)).detach()
        expected = logits.masked_fill(torch.tensor(decisions.masks == 0), -torch.inf).softmax(dim=1)
        np.testing.assert_allclose(agent.probabilities(decisions), expected, atol=1e-5)
        seen, *_ = env.step(agent.act(decisions))


@tracing
@pytest.mark.parametrize("name", ENDINGS)
def test_an_actor_draws_with_its_own_probabilities(name, tmp_path):
    to_onnx(net := Net(ENDINGS[name]), RACE, tmp_path / "net.onnx")
    assert_draws_as(load_weights(tmp_path / "net.onnx"), net.layers)
    names = [output.name for output in onnx.load(tmp_path / "net.onnx").graph.output]
    assert names == {"softmax": ["probabilities"], "log-softmax": ["logits"]}.get(
        name, ["logits", "values"]
    )


@pytest.mark.parametrize("ending", ["", "* masks"])
def test_so_does_a_softmax_from_any_exporter_whatever_its_name(ending):
    last = "Mul(chances, masks)" if ending else "Identity(chances)"
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 18]>
        net (float[n, {INPUTS}] seen, float[n, {ACTIONS}] masks) => (float[n, {ACTIONS}] logits) {{
            scores = MatMul(seen, weights)
            chances = Softmax(scores)
            logits = {last}
        }}""")
    layer = nn.Linear(INPUTS, ACTIONS, bias=False)
    weights = onnx.numpy_helper.from_array(layer.weight.detach().numpy().T.copy(), "weights")
    model.graph.initializer.append(weights)
    assert_draws_as(OnnxAgent(RACE, model.SerializeToString()), layer)


@tracing
def test_a_subgraph_holds_nothing_of_the_users_source(tmp_path):
    def branching(logits):
        return torch.cond(logits.sum() > 1e9, torch.neg, lambda x: x + 1, [2 * logits]), logits[
            :, 0
        ]

    net = Net(branching)
    to_onnx(net, RACE, tmp_path / "net.onnx")
    assert "If" in [node.op_type for node in onnx.load(tmp_path / "net.onnx").graph.node]
    content = (tmp_path / "net.onnx").read_bytes()
    assert [word for word in (b"test_to_onnx", b".py", b"stack_trace") if word in content] == []


MODELS = {
    "MaskablePPO": (MaskablePPO, lambda: VecNormalize(VecFrameStack(plain(), 2))),
    "PPO": (PPO, lambda: VecFrameStack(VecNormalize(Remembering(plain())), 3)),
    "A2C": (A2C, lambda: VecNormalize(masked())),
    "DQN": (DQN, lambda: VecNormalize(masked(), norm_obs_keys=["seen"])),
}


@tracing
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("algorithm", "make"), MODELS.values(), ids=MODELS)
def test_an_sb3_model_gets_what_its_environment_would_give_it(algorithm, make):
    env = make()
    kind = "MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else "MlpPolicy"
    model = algorithm(kind, env, seed=0, **({} if algorithm is DQN else {"n_steps": 64}))
    to_onnx(model.learn(64), RACE)
    agent = to_onnx(model.learn(64), RACE)
    assert (agent.has_logits, agent.discount) == (algorithm is not DQN, 0.99)
    (normaliser := model.get_vec_normalize_env()).training = False
    win = normaliser.normalize_reward(np.ones(1))
    for seen, legal, logits, _ in games(agent, env, returns := []):
        given, _ = model.policy.obs_to_tensor(seen)
        values = model.q_net(given) if algorithm is DQN else model.policy.predict_values(given)[0]
        np.testing.assert_allclose(returns[-1] * win, values.detach(), atol=1e-5)
        if algorithm is DQN:
            expected = values
        else:
            expected = model.policy.get_distribution(given).distribution.logits
        choices = legal | (algorithm is not MaskablePPO)
        assert np.ptp(logits[choices] - expected.detach().numpy()[choices]) < 1e-5


@tracing
def test_a_recurrent_module_keeps_its_value_head(tmp_path):
    net = Lstm()
    to_onnx(net, RACE, tmp_path / "net.onnx", state=torch.zeros(2, 4), discount=0.9)
    agent = load_weights(tmp_path / "net.onnx")
    assert agent.discount == 0.9
    for seen, legal, _, is_new in games(agent, plain(), returns := []):
        if is_new:
            state = torch.zeros(1, 2, 4)
        _, values, state = net(torch.tensor(seen), torch.tensor(legal), state)
        np.testing.assert_allclose(returns[-1], values.detach(), atol=1e-5)


@tracing
def test_a_module_of_q_values_offers_them_though_it_was_traced_for_logits():
    net = nn.Linear(INPUTS, ACTIONS)
    assert to_onnx(net, RACE).session.critic is None
    agent = to_onnx(net, RACE, q_values=True)
    for seen, *_ in games(agent, plain(), returns := []):
        np.testing.assert_allclose(returns[-1], net(torch.tensor(seen)).detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("others", "is_kept"),
    [
        (lambda logits: [logits[:, 0]], True),
        (lambda logits: [logits.argmax(dim=1), logits[:, :1].double(), None], True),
        (lambda logits: [torch.rand(len(logits))], False),
        (lambda logits: [logits[:, 0], logits[:, 1]], False),
        (lambda logits: [logits[:, :2]], False),
        (lambda logits: [logits[:, 0] * torch.nan], False),
    ],
    ids=["one", "among others", "drawn", "two", "one for each seat", "not finite"],
)
def test_only_what_must_be_a_value_is_taken_for_one(others, is_kept):
    network = exportable(Net(lambda logits: (logits, *others(logits))).eval(), GAME, None)
    inputs = torch.rand(7, INPUTS), torch.ones(7, ACTIONS, dtype=bool)
    network.find_values(*inputs)
    logits, *values = network.expected(*inputs)
    assert [each.tolist() for each in values] == [logits[:, 0].tolist()] * is_kept


def stacked_but_loaded_bare():
    model = PPO("MlpPolicy", VecFrameStack(plain(), 2))
    model.env = None
    return model


@pytest.mark.parametrize(
    ("make", "state", "words"),
    [
        (lambda: "greedy", None, "a torch module or an SB3 model"),
        (lambda: nn.Linear(3, ACTIONS), None, "fails on observations of shape"),
        (lambda: nn.Linear(INPUTS, 77), None, r"should return logits: .* not float32 \[7, 77\]"),
        (lambda: Net(lambda logits: logits.argmax(dim=1)), None, "not int64"),
        (lambda: Net(lambda logits: {"logits": logits}), None, "not a dict"),
        (lambda: Net(lambda logits: logits * torch.nan), None, "not finite"),
        (Net, torch.zeros(4), "and a state of shape"),
        (Lstm, None, "missing 1 required positional argument: 'state'"),
        (Lstm, (torch.zeros(4), torch.zeros(4)), "torch.stack"),
        (lambda: RecurrentPPO("MlpLstmPolicy", plain()), None, "pass a torch module"),
        (lambda: PPO("MlpPolicy", plain()), [0.0], "state is for a torch module"),
        (stacked_but_loaded_bare, None, "with the wrappers that it learnt under"),
        (lambda: PPO("MultiInputPolicy", VecFrameStack(masked(), 2)), None, "ObserveMask"),
        pytest.param(
            lambda: Net(lambda logits: logits if logits.sum() > 0 else -logits),
            None,
            "torch cannot export Net",
            marks=tracing,
        ),
        pytest.param(
            lambda: Net(lambda logits: -logits if torch.compiler.is_exporting() else logits),
            None,
            "other outputs as ONNX than in torch",
            marks=tracing,
        ),
    ],
)
def test_what_cannot_be_converted_is_refused(make, state, words, tmp_path, capfd):
    model = make()
    with pytest.raises(FoxError, match=words):
        to_onnx(model, RACE, tmp_path / "net.onnx", state=state)
    assert (list(tmp_path.iterdir()), capfd.readouterr()) == ([], ("", ""))
    assert getattr(model, "training", True)


@tracing
def test_a_tracker_stores_a_module_and_the_page_offers_its_past(tmp_path):
    net = Net()
    with Tracker(RACE, "mine", out=tmp_path, curve_games=20, final_games=20) as run:
        run.record(0, net)
        nn.init.normal_(net.layers[3].weight)
        run.record(5, net)
    assert_plays_as(load_weights(tmp_path), net)
    offered = Menu(None, [str(tmp_path)]).rosters[RACE]
    first, last = (offered.agent(f"{tmp_path} (step {steps})").identity for steps in (0, 5))
    assert first != last == load_weights(tmp_path).identity


def test_a_state_that_was_left_out_is_not_taken_for_zeros(tmp_path):
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.cell = nn.GRUCell(INPUTS, ACTIONS)

        def forward(self, observations, state=None):
            return (state := self.cell(observations, state)), state

    with pytest.raises(FoxError, match="state="), Tracker(RACE, "mine", out=tmp_path) as run:
        run.record(0, Recurrent())


def test_a_bare_module_is_sent_here():
    with pytest.raises(FoxError, match="to_onnx"):
        evaluate(RACE, nn.Linear(INPUTS, ACTIONS))
