"""Between MaskablePPO models and data-only networks."""

from collections.abc import Iterable
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import is_vecenv_wrapped
from torch import nn

from fox_agents.network import Activation, Network
from fox_agents.trained import Layer, TrainedAgent
from fox_envs import FoxError, load_rules
from fox_envs.catalog import RulesLike
from fox_train.training.vec_env import FoxVecEnv
from fox_train.training.wrappers import Remembering

ACTIVATIONS: dict[Activation, type[nn.Module]] = {"relu": nn.ReLU, "tanh": nn.Tanh}


def to_network(model: MaskablePPO, rules: RulesLike) -> Network:
    """A copy of an `MlpPolicy` model that plays and saves without torch."""
    names = {module: name for name, module in ACTIVATIONS.items()}
    policy = model.policy
    if type(policy.features_extractor) is not FlattenExtractor or policy.activation_fn not in names:
        raise FoxError("only a plain MlpPolicy with ReLU or Tanh can become a network")
    if (normaliser := model.get_vec_normalize_env()) is not None and normaliser.norm_obs:
        raise FoxError("a network reads raw observations; train with VecNormalize(norm_obs=False)")
    rules = load_rules(rules)
    policy_layers, value_layers = map(layers_of, _linears(model))
    memory = model.env is not None and is_vecenv_wrapped(model.env, Remembering)
    return Network(rules, policy_layers, value_layers, names[policy.activation_fn], memory=memory)


def layers_of(modules: Iterable[nn.Module]) -> list[Layer]:
    """Copies of the linear ones."""
    return [
        Layer(*(part.detach().cpu().numpy().copy() for part in (each.weight, each.bias)))
        for each in modules
        if isinstance(each, nn.Linear)
    ]


def to_model(network: TrainedAgent, env: Any = None, **arguments: Any) -> MaskablePPO:
    """A MaskablePPO with a network's weights and a fresh optimiser, to go on training.

    `env` defaults to a `FoxVecEnv` of the network's rules, and `arguments` go to MaskablePPO.
    """
    if not isinstance(network, Network) or not network.value_layers:
        raise FoxError(f"{network.name} was not trained by MaskablePPO")
    env = FoxVecEnv(network.rules, num_envs=8) if env is None else env
    both = (network.policy_layers, network.value_layers)
    policy_widths, value_widths = ([len(layer.bias) for layer in layers[:-1]] for layers in both)
    model = MaskablePPO(
        "MlpPolicy",
        Remembering(env) if network.memory else env,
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
