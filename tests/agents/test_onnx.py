"""An ONNX file plays wherever an agent does, or is refused with its reason."""

import copy
import importlib.util
import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

from fox_agents import Network, OnnxAgent, load_agent, load_weights, save_weights
from fox_agents.trained import onnx_session
from fox_agents.weights import Header, weights_file
from fox_envs import Dealer, Decisions, FoxError, State, load_rules
from fox_envs.catalog import load_game
from fox_train import evaluate

RACE = "fleeting-foxes-mini"
RULES, GAME = load_rules(RACE), load_game(RACE)
INPUTS, ACTIONS = GAME.layout.size, GAME.action_count
WEIGHT = np.random.default_rng(0).normal(size=(INPUTS, ACTIONS)).astype(np.float32)
TWIN = Network(RACE, [(WEIGHT.T, np.zeros(ACTIONS))], [], "relu")
OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid("mine", 1)]


def port(name, *shape, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def model(nodes=None, inputs=None, outputs=None, metadata=None, **constants):
    """As another exporter might write it, with names of its own. By default it is `TWIN`."""
    graph = helper.make_graph(
        nodes or [node("MatMul", ["x", "w"], ["y"])],
        "net",
        inputs or [port("x", "n", INPUTS)],
        outputs or [port("y", "n", ACTIONS)],
        [numpy_helper.from_array(each, name) for name, each in ({"w": WEIGHT} | constants).items()],
    )
    made = helper.make_model(graph, ir_version=10, opset_imports=OPSETS)
    helper.set_model_props(made, metadata or {})
    return made


def then(operator, *arguments, domain=None, **constants):
    nodes = [node("MatMul", ["x", "w"], ["z"])]
    return model([*nodes, node(operator, ["z", *arguments], ["y"], domain=domain)], **constants)


def recurrent(initial=None, batch="n", size=ACTIONS):
    """Its logits are the sum of those of `TWIN` so far."""
    return model(
        [
            node("Gemm", ["x", "w", "state"], ["next_state"]),
            node("Identity", ["next_state"], ["logits"]),
        ],
        [port("state", batch, size), port("x", batch, INPUTS)],
        [port("next_state", batch, ACTIONS), port("logits", batch, ACTIONS)],
        initial and {"fox-envs-initial-state": initial},
    )


def agent_of(made, **options):
    return OnnxAgent(RACE, made.SerializeToString(), **options)


def written(folder, made):
    (folder / "model.onnx").write_bytes(made.SerializeToString())
    return folder / "model.onnx"


def openings(count=20):
    states = [State(RULES) for _ in range(count)]
    for game, state in enumerate(states):
        Dealer(0, game).advance(state)
    return Decisions.of(states, seed=0)


def outcomes(agent, **options):
    return evaluate(RACE, agent, games=200, regret=False, **options).results[0].outcomes


@pytest.mark.parametrize("batch", ["n", None, 1])
def test_a_file_from_another_exporter_plays_as_its_network(tmp_path, batch):
    made = model(inputs=[port("x", batch, INPUTS)], outputs=[port("y", batch, ACTIONS)])
    path = written(tmp_path, made)
    assert outcomes(path) == outcomes(str(path)) == outcomes(TWIN)
    assert outcomes("greedy", opponent=path) == outcomes("greedy", opponent=TWIN)
    with pytest.raises(FoxError, match="which rules"):
        load_weights(path)


def test_it_draws_as_a_network_does():
    agent, twin, decisions = agent_of(model(), deterministic=False), copy.copy(TWIN), openings()
    twin.deterministic = False
    chances = agent.probabilities(decisions)
    np.testing.assert_allclose(chances, twin.probabilities(decisions), atol=1e-5)
    assert outcomes(agent) == outcomes(twin) != outcomes(TWIN)


@pytest.mark.parametrize("kind", ["BOOL", "INT8", "INT64", "FLOAT"])
@pytest.mark.parametrize("illegal", [np.inf, np.nan, 3e38])
def test_it_gets_the_masks_and_never_plays_against_them(kind, illegal):
    made = model(
        [
            node("MatMul", ["x", "w"], ["z"]),
            node("Cast", ["masks"], ["legal"], to=TensorProto.BOOL),
            node("Where", ["legal", "z", "other"], ["y"]),
        ],
        [port("masks", "n", ACTIONS, kind=getattr(TensorProto, kind)), port("x", "n", INPUTS)],
        other=np.array(illegal, np.float32),
    )
    assert outcomes(agent_of(made)) == outcomes(TWIN)


@pytest.mark.parametrize("batch", ["n", 1])
@pytest.mark.parametrize("deterministic", [True, False])
def test_acting_moves_the_state_on_and_asking_does_not(batch, deterministic):
    blank, decisions = np.arange(ACTIONS), openings()
    agent = agent_of(recurrent(json.dumps(blank.tolist()), batch), deterministic=deterministic)
    decisions.memory = np.stack([agent.initial_memory(RULES)] * len(decisions))
    for step in (1, 2):
        agent.probabilities(decisions)
        agent.act(decisions)
        expected = blank + step * decisions.observations @ WEIGHT
        np.testing.assert_allclose(decisions.memory, expected, atol=1e-4)
    assert not agent_of(recurrent()).initial_memory(RULES).any()


@pytest.mark.parametrize("name", ["agent.onnx", "agent.safetensors"])
def test_it_is_the_same_agent_after_saving(tmp_path, name):
    agent = agent_of(recurrent(json.dumps([1] * ACTIONS)), deterministic=False)
    save_weights(agent, tmp_path / name)
    assert weights_file(tmp_path) == tmp_path / name
    assert weights_file(tmp_path, agent) == tmp_path / "agent.onnx"
    for found in (load_weights(tmp_path), Header.of(agent).agent(agent.tensors())):
        assert (found.identity, found.rules, found.deterministic) == (agent.identity, RULES, False)
    assert agent.identity != agent_of(recurrent(), deterministic=False).identity


def test_what_it_saves_is_plain_onnx(tmp_path):
    save_weights(agent_of(model()), path := tmp_path / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    header = json.loads(
        {each.key: each.value for each in onnx.load(path).metadata_props}["fox-envs"]
    )
    assert (header["version"], header["observation_version"]) == (1, 0)
    assert header["rules"] == RULES.to_dict()
    onnx.save(onnx.load(path), path)
    assert load_weights(path).rules == RULES
    with pytest.raises(FoxError, match=r"name the file \*.safetensors"):
        save_weights(TWIN, path)


def test_the_stored_file_plays_as_it_did():
    agent, decisions = load_weights(Path(__file__).parents[1] / "stored/1/agent.onnx"), openings()
    assert (agent.rules, agent.deterministic) == (RULES, True)
    decisions.memory = np.stack([agent.initial_memory(RULES)] * len(decisions))
    weight = np.arange(INPUTS * ACTIONS).reshape(INPUTS, ACTIONS) % 7 - 3
    logits = np.arange(ACTIONS) + decisions.observations @ weight
    expected = np.where(decisions.masks, logits, -np.inf)
    np.testing.assert_allclose(agent.logits(decisions), expected, atol=1e-4)


@pytest.mark.parametrize(
    "command",
    [
        f"eval {RACE} --agent model.onnx --games 20",
        f"tournament {RACE} --agent model.onnx --agent greedy --games 20",
        f"replay {RACE} --agent model.onnx --out game.json",
        f"play {RACE} --seat model.onnx --seat greedy",
        f"solve {RACE} --agent model.onnx",
        f"solve {RACE} --opponent model.onnx",
        f"export {RACE} --agent model.onnx --games 3",
    ],
)
@pytest.mark.slow
def test_the_commands_take_it(command, fox, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    written(tmp_path, model())
    status, _, errors = fox(*command.split())
    assert status == 0, errors


def sized(inputs=INPUTS, actions=ACTIONS, batch="n", kind=np.float32):
    number = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
    ports = [port("x", batch, inputs, kind=number)], [port("y", batch, actions, kind=number)]
    return model(None, *ports, w=np.zeros((inputs, actions), kind))


def with_header(**changes):
    header = Header.of(agent_of(model())).to_dict() | changes
    return model(metadata={"fox-envs": json.dumps(header)})


def posing_as_a_function():
    made = then("Gelu", domain="com.microsoft")
    body = [node("Identity", ["a"], ["b"])]
    made.functions.append(helper.make_function("com.microsoft", "Gelu", ["a"], ["b"], body, OPSETS))
    return made


X = port("x", "n", INPUTS)
REFUSED = {
    rf"'x' has shape \['n', 3\], where these rules need \['batch', {INPUTS}\]": lambda: sized(3),
    r"'y' has shape \['n', 77\]": lambda: sized(actions=77),
    r"is a tensor\(double\)": lambda: sized(kind=np.float64),
    "fixed batch size of 8": lambda: sized(batch=8),
    "batch of 3": lambda: then("Reshape", "shape", shape=np.array([1, ACTIONS])),
    "it should take the observations": lambda: model(inputs=[X, port("more", "n", 1)]),
    "'masks' has shape": lambda: model(inputs=[X, port("masks", "n", 77)]),
    "need each other": lambda: model(inputs=[X, port("state", "n", 1)]),
    "fixed sizes after the batch": lambda: recurrent(size="any"),
    "finite numbers of shape": lambda: recurrent("[1]"),
    "initial state should be": lambda: recurrent(json.dumps([1e99] * ACTIONS)),
    "not finite": lambda: then("Div", "zero", zero=np.zeros(1, np.float32)),
    "custom operator 'mine::Secret'": lambda: then("Secret", domain="mine"),
    "custom operator 'com.microsoft::Gelu'": posing_as_a_function,
    "draws random numbers": lambda: then("RandomUniformLike"),
    "cannot load it": lambda: then("Add", "nothing"),
    "upgrade fox-envs": lambda: with_header(version=2),
    "made for observations of -v7": lambda: with_header(observation_version=7),
    "should be a JSON object": lambda: model(metadata={"fox-envs": "{"}),
}


@pytest.mark.parametrize(("words", "make"), REFUSED.items(), ids=REFUSED)
def test_what_does_not_fit_is_refused_by_name(tmp_path, capfd, words, make):
    path = written(tmp_path, make())
    with pytest.raises(FoxError, match=words) as refusal:
        load_agent(path, RACE).act(openings())
    assert str(refusal.value).startswith(f"{path}: ")
    assert capfd.readouterr() == ("", "")


def test_a_function_of_standard_operators_is_not_custom():
    made = then("Same", domain="mine")
    body = [node("Identity", ["a"], ["b"])]
    made.functions.append(helper.make_function("mine", "Same", ["a"], ["b"], body, OPSETS))
    assert outcomes(agent_of(made)) == outcomes(TWIN)


def constant(tensor):
    return node("Constant", [], ["c"], value=tensor)


def sparse(tensor):
    return helper.make_sparse_tensor(tensor, numpy_helper.from_array(np.array([0])), [2])


def subgraph(tensor):
    return helper.make_graph([], "branch", [], [port("far", 1)], [tensor])


PLACES = {
    "initializer": lambda made, far: made.graph.initializer.append(far),
    "constant": lambda made, far: made.graph.node.append(constant(far)),
    "sparse initializer": lambda made, far: made.graph.sparse_initializer.append(sparse(far)),
    "sparse constant": lambda made, far: made.graph.node.append(
        node("Constant", [], ["c"], sparse_value=sparse(far))
    ),
    "subgraph": lambda made, far: made.graph.node.append(
        node("If", ["x"], ["c"], then_branch=subgraph(far), else_branch=subgraph(far))
    ),
    "function": lambda made, far: made.functions.append(
        helper.make_function("mine", "Far", [], ["c"], [constant(far)], OPSETS)
    ),
    "a function's default": lambda made, far: made.functions.add().attribute_proto.add(t=far),
}


@pytest.mark.parametrize("put", PLACES.values(), ids=PLACES)
def test_a_pointer_to_another_file_never_reaches_the_runtime(tmp_path, monkeypatch, put):
    far = TensorProto(name="far", data_type=TensorProto.FLOAT, dims=[1])
    far.data_location = TensorProto.EXTERNAL
    far.external_data.add(key="location", value="weights.bin")
    put(made := model(), far)
    monkeypatch.setattr(onnx_session, "_started", lambda _: pytest.fail("the runtime got it"))
    with pytest.raises(FoxError, match="points to other files"):
        load_agent(written(tmp_path, made), RACE)
    with pytest.raises(FoxError, match="points to other files"):
        agent_of(made)


def test_a_damaged_file_is_refused(tmp_path):
    save_weights(agent_of(model()), path := tmp_path / "model.onnx")
    whole = path.read_bytes()
    # Damage to the checksum's own key makes the file one without a checksum.
    places = [*range(0, whole.index(b"fox-envs-crc32") - 4, 7), len(whole) - 1]
    flipped = [whole[:at] + bytes([whole[at] ^ 0x81]) + whole[at + 1 :] for at in places]
    for content in [b"", b"some text", whole[: len(whole) // 2], whole[:-1], *flipped]:
        path.write_bytes(content)
        with pytest.raises(FoxError):
            load_agent(path, RACE)


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    path = written(tmp_path, model())
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install .*\[onnx\]"):
        load_agent(path, RACE)
