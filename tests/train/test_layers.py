import numpy as np
import pytest
import torch
from torch import nn

from fox_train.sb3 import sparse_products
from fox_train.sb3.layers import DenseLayers, ThinLayer
from fox_train.sb3.mlp_passes import ACTIVATIONS


@pytest.mark.parametrize(
    ("widths", "activation", "density", "sparse_calls"),
    [
        ((73, 64, 64), "relu", 0.3, {"multiply", "add_gradient"}),
        ((64, 128, 64), "relu", 0.1, {"multiply", "add_gradient"}),
        ((128, 192), "tanh", 0.53, {"multiply"}),
        ((65, 64), "tanh", 0.9, set()),
        ((63, 64, 5), "tanh", 0.1, set()),
        ((129, 64), "tanh", 0.1, set()),
        ((73, 96), "relu", 0.1, set()),
    ],
)
def test_outputs_and_gradients_are_those_of_autograd(
    widths, activation, density, sparse_calls, monkeypatch
):
    called = set()
    for name in ("multiply", "add_gradient"):
        kernel = getattr(sparse_products, name)

        def noting(*arguments, name=name, kernel=kernel):
            called.add(name)
            kernel(*arguments)

        monkeypatch.setattr(sparse_products, name, noting)
    torch.manual_seed(0)
    *linears, last = map(nn.Linear, widths, (*widths[1:], 2))
    hidden = (each for linear in linears for each in (linear, ACTIVATIONS[activation]()))
    plain = nn.Sequential(*hidden, last)
    dense, thin = DenseLayers(linears, activation), ThinLayer(last)

    # The second batch is larger, and adds to the first one's gradients.
    expected = [0] * len([*plain.parameters()])
    for rows in (17, 40):
        inputs = torch.randn(rows, widths[0]) * (torch.rand(rows, widths[0]) < density)
        inputs[0], inputs[-1] = 0, 1
        slopes = torch.randn(2, rows)
        outputs = thin.forward(dense.forward(inputs.numpy()))
        by_inputs = dense.backward(thin.backward(slopes.numpy()), to_inputs=True)
        theirs = plain(inputs.requires_grad_()).T
        by_theirs, *gradients = torch.autograd.grad(theirs, [inputs, *plain.parameters()], slopes)
        expected = [total + each for total, each in zip(expected, gradients, strict=True)]
        np.testing.assert_allclose(outputs, theirs.detach(), atol=1e-5)
        np.testing.assert_allclose(by_inputs, by_theirs, atol=1e-5)
    torch.testing.assert_close([each.grad for each in plain.parameters()], expected)
    assert called == sparse_calls


def test_arrays_of_other_shapes_are_refused():
    layers = DenseLayers([nn.Linear(64, 64)])
    with pytest.raises(ValueError, match="rows of 64"):
        layers.forward(np.zeros((3, 65), np.float32))
    layers.forward(np.zeros((3, 64), np.float32))
    with pytest.raises(ValueError, match="slopes of"):
        layers.backward(np.zeros((2, 64), np.float32))
