"""The quick learner's own gradients, optimiser and targets."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fox_agents.game_agents import game_agents
from fox_agents.registry import load_task
from fox_agents.trained.sparse_network import SparseNetwork, chances
from fox_agents.trained.values import Lesson
from fox_envs import load_rules
from fox_envs.engine.records import NONE
from fox_train import load_recipe
from fox_train.learners.quick.coded_network import OTHERS_WEIGHT, CodedNetwork
from fox_train.learners.quick.learner import QuickLearner
from fox_train.learners.quick.returns import lambda_returns
from fox_train.learners.soap import Soap
from support.runs import BRIEF

RACE = "fleeting-foxes-mini"


@pytest.mark.parametrize("preset", ["fleeting-foxes-mini", "outfoxed-mini"])
def test_the_gradients_are_torchs_and_the_agent_computes_the_same(preset):
    rules, rng = load_rules(preset), np.random.default_rng(0)
    seen = game_agents(rules).values.inputs_for(rules)
    network = CodedNetwork(seen, 5, (7, 6), rng)
    for weights in (network.table, *network.matrices):
        weights[:] = rng.normal(0, 0.4, weights.shape)
    inputs, targets = rng.integers(seen.size, size=(40, 9)), rng.random((40, seen.outputs))
    gradients, _ = network.gradients(inputs, targets)

    table, *matrices = leaves = [
        torch.tensor(weights, requires_grad=True) for weights in (network.table, *network.matrices)
    ]
    groups, within = np.divmod(inputs, seen.size // seen.groups)
    codes = table[seen.traits()[within]].sum(dim=2)
    is_in_group = torch.eye(seen.groups)[groups]
    values = torch.einsum("rig,ric->rgc", is_in_group, codes).flatten(1)
    for number, matrix in enumerate(matrices):
        values = (values.relu() if number else values) @ matrix[:-1] + matrix[-1]
    counts = torch.tensor([1.0] + [OTHERS_WEIGHT] * (seen.outputs - 1))
    loss = torch.nn.functional.binary_cross_entropy_with_logits(
        values, torch.tensor(targets), counts
    )
    (loss * seen.outputs).backward()
    for ours, leaf in zip(gradients, leaves, strict=True):
        assert ours == pytest.approx(leaf.grad.numpy(), abs=1e-5)
    played = SparseNetwork(network.layers(), network.codes()).logits(inputs)
    assert played == pytest.approx(values.detach().numpy(), abs=1e-4)


def test_the_optimiser_is_not_slowed_by_a_slanting_valley(monkeypatch):
    rng = np.random.default_rng(0)
    slant = np.linalg.qr(rng.standard_normal((12, 12))).Q
    steepness, goal = slant * np.logspace(-4, 0, 12) @ slant.T, rng.standard_normal((6, 12))

    def distance_left():
        optimiser = Soap(np.zeros(goal.shape, np.float32))
        for step in range(400):
            gradient = ((optimiser.weights - goal) @ steepness).astype(np.float32)
            optimiser.step(gradient, 0.1 * (1 - step / 400), step)
        return np.abs(optimiser.weights - goal).mean()

    turning = distance_left()
    monkeypatch.setattr(Soap, "_turn_axes", lambda _: None)  # which leaves Adam
    assert turning < distance_left() / 4


def test_a_target_takes_in_its_seats_later_errors_until_the_trace_is_cut():
    even = SimpleNamespace(logits=lambda inputs: np.zeros((len(inputs), 2), np.float32))
    # Two games of three steps. In the first, the turn passes after a step.
    targets = [[[0.5, 0.4], [0.1, 0.2]], [[0.7, 0.1], [0.3, 0.9]], [[0.9, 0.3], [1.0, 0.0]]]
    onward = [[[1, 0], [NONE, 1]], [[0, 1], [NONE, NONE]], [[0, 1], [0, 1]]]
    steps = zip(np.arange(6).reshape(3, 2, 1), np.array(targets), np.array(onward), strict=True)
    inputs, returns = lambda_returns([Lesson(*step) for step in steps], even, 0.5)
    assert inputs.ravel().tolist() == [*range(6)]
    expected = [[0.25, 0.6], [0.1, 0.4], [0.9, 0.0], [0.3, 0.9], [0.9, 0.3], [1.0, 0.0]]
    assert returns == pytest.approx(np.array(expected))


def learner(rules, opponent=None, **keys):
    recipe = load_recipe(rules, BRIEF["quick"], **keys)
    return QuickLearner(load_task(load_rules(rules), opponent), recipe, 0)


def practised(rules, exploration, steps):
    """A random network, and its lessons."""
    agents, rng = game_agents(rules), np.random.default_rng(0)
    seen = agents.values.inputs_for(rules)
    layer = rng.normal(0, 0.3, (seen.outputs, seen.size)), np.zeros(seen.outputs)
    network = SparseNetwork(agents.values(rules, [layer]).layers)
    practice = agents.practice(load_task(rules), 60, rng)
    return network, [practice.step(network, exploration) for _ in range(steps)]


@pytest.mark.parametrize("changes", [{}, {"players": 3}, {"players": 4, "max_turns": 3}], ids=str)
def test_without_luck_a_trace_leads_to_the_very_value_of_its_target(changes):
    rules = load_rules("fleeting-foxes-duel", fox_die=[4], hen_die=[2], **changes)
    network, lessons = practised(rules, exploration=0.3, steps=40)
    for now, then in itertools.pairwise(lessons):
        later = np.take_along_axis(chances(network.logits(then.inputs)), now.onward, axis=1)
        goes_on = now.onward != NONE
        assert later[goes_on] == pytest.approx(now.targets[goes_on], abs=1e-6)
    assert 0.5 < np.mean([each.onward != NONE for each in lessons]) < 0.95


def test_a_team_that_strays_cuts_its_traces():
    rules = load_rules("outfoxed-mini")
    (steady,), (straying,) = (practised(rules, share, steps=1)[1] for share in (0, 1))
    assert np.mean(steady.onward == 0) > 0.9 > 0.7 > np.mean(straying.onward == 0)


@pytest.mark.parametrize(
    ("rules", "opponent", "symmetric"),
    [
        (RACE, None, True),
        (RACE, "random", True),
        (RACE, lambda _, mask: mask.argmax(), False),
        ("fleeting-foxes", None, False),
        ("outfoxed-mini", None, False),
    ],
)
def test_it_is_symmetric_only_where_nobody_tells_the_foxes_apart(rules, opponent, symmetric):
    assert learner(rules, opponent).agent().symmetric == symmetric


@pytest.mark.parametrize("opponents", [(None, "champion"), ("champion", None)])
def test_a_checkpoint_or_a_warm_start_keeps_the_symmetry_of_its_network(opponents):
    first, resumed, started = (learner(RACE, opponents[number > 0]) for number in range(3))
    first.learn(0)
    resumed.restore(first.state())
    started.warm_start(first.agent())
    assert resumed.agent().identity == started.agent().identity == first.agent().identity


def test_each_pass_over_a_rollout_has_an_update_for_each_step():
    taught = learner(RACE, n_epochs=3, n_steps=5)
    taught.learn(0)
    assert taught.state()["updates"] == 15


def test_a_run_without_traces_says_so_in_its_recipe():
    stored = load_recipe(RACE, algorithm="quick", td_lambda=0).to_dict()
    assert load_recipe(RACE, stored).td_lambda == 0
