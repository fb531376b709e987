"""Between MaskablePPO models and data-only networks."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from fox_agents.trained.agent import Layer, TrainedAgent
from fox_agents.trained.network import Activation, Network
from fox_envs import FoxError
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import AnyRules, AnyRulesLike
from fox_train.evaluation.model_view import ModelView, game_seen_by, is_remembering
from fox_train.training.vec_env import FoxVecEnv
from fox_train.training.wrappers import Remembering

ACTIVATIONS: dict[Activation, type[nn.Module]] = {"relu": nn.ReLU, "tanh": nn.Tanh}
_PROBES = 64


def to_network(model: MaskablePPO, rules: AnyRulesLike) -> Network:
    """A copy of an `MlpPolicy` model that plays and saves without torch."""
    game, policy = game_seen_by(model, first_game(rules)), model.policy
    view = ModelView(model, game)
    wrappers = [wrapper for wrapper, _ in view.stages]
    if view.keys or not all(map(is_remembering, wrappers)):
        raise FoxError(
            "a network reads raw observations, and this model does not; pass the model itself to "
            "evaluate, or train without wrappers that change them (VecNormalize: norm_obs=False)"
        )
    is_plain = (
        hasattr(policy, "mlp_extractor") and type(policy.features_extractor) is FlattenExtractor
    )
    if is_plain and policy.activation_fn in ACTIVATIONS.values():
        network = network_of(model, game.rules, memory=bool(wrappers))
        if _computes_the_same(model, network):
            return network
    raise FoxError(
        "only a plain MlpPolicy with ReLU or Tanh can become a network; "
        "pass the model itself to evaluate"
    )


def network_of(model: MaskablePPO, rules: AnyRules, memory: bool) -> Network:
    """For a model that is known to be plain."""
    names = {module: name for name, module in ACTIVATIONS.items()}
    policy_layers, value_layers = map(layers_of, modules_of(model))
    activation = names[model.policy.activation_fn]
    return Network(rules, policy_layers, value_layers, activation, memory=memory)


def _computes_the_same(model: MaskablePPO, network: Network) -> bool:
    """A subclass may hold anything between its linear layers."""
    shape = _PROBES, network.policy_layers[0].weight.shape[1]
    inputs = np.random.default_rng(0).random(shape, np.float32)
    with torch.no_grad():
        chances: Any = model.policy.get_distribution(torch.tensor(inputs, device=model.device))
        theirs = chances.distribution.probs.cpu()
    return torch.allclose(theirs, torch.tensor(network.logits(inputs)).softmax(dim=1), atol=1e-3)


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
        raise FoxError(f"{network.name} was not trained by MaskablePPO with an MlpPolicy")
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
    for modules, layers in zip(modules_of(model), both, strict=True):
        load_layers(modules, layers, network.name)
    return model


def load_layers(modules: Iterable[nn.Module], layers: Sequence[Layer], name: str) -> None:
    """Into the linear ones."""
    linears = [module for module in modules if isinstance(module, nn.Linear)]
    widths = [len(layer.bias) for layer in layers[:-1]]
    if widths != [linear.out_features for linear in linears[:-1]]:
        raise FoxError(f"to start from {name}, set net_arch: {widths}")
    for linear, (weight, bias) in zip(linears, layers, strict=True):
        if linear.weight.shape != weight.shape:
            raise FoxError(
                f"the environment's spaces do not fit {name}; does observe_rules differ?"
            )
        linear.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})


def modules_of(model: MaskablePPO) -> tuple[list[nn.Module], list[nn.Module]]:
    """The modules of the policy, and those of the critic."""
    policy, hidden = model.policy, model.policy.mlp_extractor
    return [*hidden.policy_net, policy.action_net], [*hidden.value_net, policy.value_net]
