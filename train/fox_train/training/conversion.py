"""Between MaskablePPO models and data-only networks."""

from collections.abc import Iterable
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from fox_agents.network import Activation, Layer, Network
from fox_envs import FoxError, load_rules
from fox_envs.catalog import RulesLike
from fox_train.training.vec_env import FoxVecEnv

ACTIVATIONS: dict[Activation, type[nn.Module]] = {"relu": nn.ReLU, "tanh": nn.Tanh}


def to_network(model: MaskablePPO, rules: RulesLike) -> Network:
    """A copy of an `MlpPolicy` model that plays and saves without torch."""
    names = {module: name for name, module in ACTIVATIONS.items()}
    policy = model.policy
    if type(policy.features_extractor) is not FlattenExtractor or policy.activation_fn not in names:
        raise FoxError("only a plain MlpPolicy with ReLU or Tanh can become a network")
    policy_layers, value_layers = (
        [
            Layer(*(part.detach().cpu().numpy().copy() for part in (each.weight, each.bias)))
            for each in linears
        ]
        for linears in _linears(model)
    )
    return Network(load_rules(rules), policy_layers, value_layers, names[policy.activation_fn])


def to_model(network: Network, env: Any = None, **arguments: Any) -> MaskablePPO:
    """A MaskablePPO with a network's weights and a fresh optimiser, to go on training.

    `env` defaults to a `FoxVecEnv` of the network's rules, and `arguments` go to MaskablePPO.
    """
    both = (network.policy_layers, network.value_layers)
    policy_widths, value_widths = ([len(layer.bias) for layer in layers[:-1]] for layers in both)
    model = MaskablePPO(
        "MlpPolicy",
        FoxVecEnv(network.rules, num_envs=8) if env is None else env,
        policy_kwargs={
            "net_arch": {"pi": policy_widths, "vf": value_widths},
            "activation_fn": ACTIVATIONS[network.activation],
        },
        **arguments,
    )
    for linears, layers in zip(_linears(model), both, strict=True):
        for linear, (weight, bias) in zip(linears, layers, strict=True):
            if linear.weight.shape != weight.shape:
                raise FoxError(f"the environment's spaces do not fit {network.name}")
            linear.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return model


def _linears(model: MaskablePPO) -> tuple[list[nn.Linear], list[nn.Linear]]:
    """The layers of the policy, and those of the critic."""

    def among(modules: Iterable[nn.Module]) -> list[nn.Linear]:
        return [module for module in modules if isinstance(module, nn.Linear)]

    policy, hidden = model.policy, model.policy.mlp_extractor
    return (
        among([*hidden.policy_net, policy.action_net]),
        among([*hidden.value_net, policy.value_net]),
    )
