"""The quick learner's own gradients and optimiser."""

import numpy as np
import pytest
import torch

from fox_agents.game_agents import game_agents
from fox_agents.trained.sparse_network import SparseNetwork
from fox_envs import load_rules
from fox_train.learners.quick.coded_network import CodedNetwork
from fox_train.learners.quick.soap import Soap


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
    loss = torch.nn.functional.binary_cross_entropy_with_logits(values, torch.tensor(targets))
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
