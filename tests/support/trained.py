"""An agent of every kind that a learner or a user can make, with untrained weights."""

import itertools

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from fox_agents import Network, OnnxAgent, QTable, load_agent
from fox_agents.game_agents import game_agents
from fox_agents.trained.move_scorer import MoveScorer, move_features
from fox_agents.trained.state_ids import keys_of
from fox_envs import Decisions, load_rules
from fox_envs.catalog import load_game
from support.positions import visited

RACE, TEAM = load_rules("fleeting-foxes-mini"), load_rules("outfoxed-mini")
MEMORY = load_rules(TEAM, from_memory=True)


def layers(*widths):
    draw = np.random.default_rng(0).normal
    shapes = [(outputs, inputs) for inputs, outputs in itertools.pairwise(widths)]
    return [(draw(0, 0.3, shape), draw(0.2, 0.3, shape[0])) for shape in shapes]


def network(rules, critic=True, **options):
    game = load_game(rules)
    inputs = game.layout.size * (1 + options.get("memory", False))
    values = layers(inputs, 8, 1) if critic else []
    return Network(rules, layers(inputs, 8, game.action_count), values, "tanh", **options)


def scorer(rules):
    return MoveScorer(rules, layers(move_features(load_rules(rules)).size, 8, 4, 2))


def table(rules):
    """It knows the positions of a few games."""
    seen = Decisions.of(visited(rules, load_agent("random", rules), games=2))
    keys = np.unique(keys_of(seen.observations))
    shape = len(keys), seen.game.action_count
    return QTable(rules, keys, np.random.default_rng(0).normal(size=shape))


def values(rules, code_size=None, **options):
    """`quick` makes them with codes, and runs of `values` stored them without."""
    kind = game_agents(rules).values
    inputs = kind.inputs_for(rules)
    if code_size is None:
        return kind(rules, layers(inputs.size, 8, inputs.outputs))
    codes = np.random.default_rng(0).normal(size=(inputs.size // inputs.groups, code_size))
    weights = layers(inputs.groups * code_size, 8, inputs.outputs)
    return kind(rules, weights, codes=codes, **options)


def onnx(rules, scores="logits", recurrent=False, **options):
    """A recurrent one adds up its scores over the game."""
    game, node = load_game(rules), helper.make_node
    ((weight, _),) = layers(game.layout.size, game.action_count)

    def port(name, size=game.action_count):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", size])

    nodes = [node("Gemm", ["x", "w", *["state"] * recurrent], [scores], transB=1)]
    inputs, outputs = [port("x", game.layout.size)], [port(scores)]
    if recurrent:
        nodes.append(node("Identity", [scores], ["next_state"]))
        inputs.append(port("state"))
        outputs.append(port("next_state"))
    constants = [numpy_helper.from_array(weight.astype(np.float32), "w")]
    graph = helper.make_graph(nodes, "net", inputs, outputs, constants)
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])
    return OnnxAgent(rules, model.SerializeToString(), **options)


def observed(rules):
    return load_rules(rules, observe_rules=True)


#: Those that learn probabilities.
OF_LOGITS = {
    "network": lambda: network(RACE),
    "network with memory": lambda: network(MEMORY, memory=True),
    "network that observes the rules": lambda: network(observed(TEAM)),
    "unmasked network": lambda: network(RACE, masked=False),
    "race scorer": lambda: scorer(RACE),
    "team scorer": lambda: scorer(TEAM),
    "scorer with memory": lambda: scorer(MEMORY),
    "scorer that observes the rules": lambda: scorer(observed(RACE)),
    "scorer with memory that observes the rules": lambda: scorer(observed(MEMORY)),
    "network without a critic": lambda: network(TEAM, critic=False),
    "onnx": lambda: onnx(RACE),
    "recurrent onnx": lambda: onnx(MEMORY, recurrent=True),
    "unmasked onnx": lambda: onnx(TEAM, masked=False),
    "champion from memory": lambda: load_agent("champion", "outfoxed-memory"),
}
KINDS = OF_LOGITS | {
    "network of q-values": lambda: network(TEAM, critic=False, q_values=True),
    "onnx of q-values": lambda: onnx(RACE, "q_values"),
    "table": lambda: table(RACE),
    "race values": lambda: values(RACE, code_size=3, depth=1),
    "symmetric race values": lambda: values(RACE, code_size=3, depth=1, symmetric=True),
    "team values": lambda: values(TEAM, code_size=3),
    "race values without codes": lambda: values(RACE),
    "team values without codes": lambda: values(TEAM),
    "race champion": lambda: load_agent("champion", RACE),
    "team champion": lambda: load_agent("champion", TEAM),
}
