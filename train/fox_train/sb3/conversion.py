"""Between PPO models and data-only networks."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from torch import nn

from fox_agents.trained.agent import Layer, NotFiniteError, TrainedAgent
from fox_agents.trained.network import Network
from fox_envs import FoxError
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import RuleSetsLike
from fox_train.evaluation.model_rewards import discount_of, value_scale_of
from fox_train.evaluation.model_view import ModelView, game_seen_by, is_remembering
from fox_train.evaluation.model_wrappers import vec_layers
from fox_train.sb3.mlp_passes import ACTIVATIONS
from fox_train.sb3.vec_env import FoxVecEnv
from fox_train.sb3.wrappers import Remembering

_PROBES = 64
_HIDDEN_NETS = "policy_net", "value_net"


def to_network(model: BaseAlgorithm, rules: RuleSetsLike) -> Network:
    """A copy of a MaskablePPO, PPO or A2C with an `MlpPolicy`, which needs no torch."""
    if not isinstance(model, BaseAlgorithm):
        raise FoxError(
            f"expected an SB3 model, not a {type(model).__name__}; to_onnx takes a torch module"
        )
    game = game_seen_by(model, first_game(rules))
    view = ModelView(model, game)
    wrappers = [wrapper for wrapper, _ in view.stages]
    if view.keys or wrappers[1:] or not all(map(is_remembering, wrappers)):
        raise FoxError(
            "a network reads raw observations, and this model does not; pass the model itself to "
            "evaluate, or train without wrappers that change them (VecNormalize: norm_obs=False)"
        )
    if not all(weights.isfinite().all() for weights in model.policy.parameters()):
        raise NotFiniteError(
            f"the weights of {type(model).__name__} are not finite; its training has diverged"
        )
    if _looks_plain(model.policy):
        # Its layers may not fit each other, once what lies between them is left out.
        with contextlib.suppress(FoxError):
            network = network_of(model, game.rules, bool(wrappers), view.masked)
            if _computes_the_same(model, network):
                network.value_scale = value_scale_of(model)
                return network
    raise FoxError(
        "only a plain MlpPolicy of MaskablePPO, PPO or A2C, with ReLU or Tanh, can become a "
        f"network, and this {type(model).__name__} has none; pass the model itself to evaluate"
    )


def network_of(
    model: BaseAlgorithm, rules: RuleSetsLike, memory: bool, masked: bool = True
) -> Network:
    """For a model that is known to be plain."""
    names = {module: name for name, module in ACTIVATIONS.items()}
    policy: Any = model.policy
    layers, values = map(layers_of, modules_of(model))
    options: dict[str, Any] = {"memory": memory, "masked": masked, "discount": discount_of(model)}
    return Network(rules, layers, values, names[policy.activation_fn], **options)


def _looks_plain(policy: Any) -> bool:
    hidden = getattr(policy, "mlp_extractor", None)
    return (
        all(isinstance(getattr(hidden, net, None), nn.Sequential) for net in _HIDDEN_NETS)
        and not hasattr(policy, "lstm_actor")
        and type(policy.features_extractor) is FlattenExtractor
        and policy.activation_fn in ACTIVATIONS.values()
        and all(each.bias is not None for each in policy.modules() if isinstance(each, nn.Linear))
    )


def _computes_the_same(model: BaseAlgorithm, network: Network) -> bool:
    """A subclass may hold anything between its linear layers."""
    shape = _PROBES, network.policy_layers[0].weight.shape[1]
    inputs = np.random.default_rng(0).random(shape, np.float32)
    policy: Any = model.policy
    with torch.no_grad():
        given = torch.tensor(inputs, device=model.device)
        theirs = policy.get_distribution(given).distribution.logits, policy.predict_values(given)
    logits, values = (each.cpu() for each in theirs)
    ours = torch.tensor(network.logits(inputs)).log_softmax(dim=1)
    # By their spread, since a new policy's logits are all nearly equal.
    return all(
        (found - expected).abs().max() <= 1e-5 + 1e-3 * (expected.max() - expected.min())
        for found, expected in (
            (ours, logits),
            (torch.tensor(network.values(inputs)), values[:, 0]),
        )
    )


def layers_of(modules: Iterable[nn.Module]) -> list[Layer]:
    """Copies of the linear ones."""
    return [
        Layer(*(part.detach().cpu().numpy().copy() for part in (each.weight, each.bias)))
        for each in modules
        if isinstance(each, nn.Linear)
    ]


def to_model(network: TrainedAgent, env: Any = None, **arguments: Any) -> MaskablePPO | PPO:
    """A model with a network's weights and a fresh optimiser, to go on training.

    It is a MaskablePPO, or a PPO if the network learnt without masks, and gets the `arguments`.
    `gamma` defaults to 1, and `env` to a `FoxVecEnv` of the network's rules.
    """
    if not isinstance(network, TrainedAgent):
        raise FoxError(f"expected a Network, not a {type(network).__name__}; see load_weights")
    if not isinstance(network, Network) or not network.value_layers:
        raise FoxError(f"{network.name} was not trained by MaskablePPO with an MlpPolicy")
    both = (network.policy_layers, network.value_layers)
    policy_widths, value_widths = ([len(layer.bias) for layer in layers[:-1]] for layers in both)
    design = {
        "net_arch": {"pi": policy_widths, "vf": value_widths},
        "activation_fn": ACTIVATIONS[network.activation],
    }
    own = arguments.get("policy_kwargs") or {}
    if not isinstance(own, Mapping) or own.keys() & {*design, "features_extractor_class"}:
        raise FoxError("the network sets the layers; policy_kwargs should be a dict of other keys")
    model = (MaskablePPO if network.masked else PPO)(
        "MlpPolicy",
        _env_for(network, env),
        **{"gamma": 1.0, **arguments, "policy_kwargs": {**own, **design}},
    )
    for modules, layers in zip(modules_of(model), both, strict=True):
        load_layers(modules, layers, network.name)
    return model


def _env_for(network: Network, env: Any) -> Any:
    env = FoxVecEnv(network.rules, num_envs=8) if env is None else env
    if not isinstance(env, VecEnv | gymnasium.Env):
        raise FoxError(f"env should be a VecEnv or a Gymnasium environment, not {env!r}")
    if not network.memory or any(map(is_remembering, vec_layers(env))):
        return env
    return Remembering(env if isinstance(env, VecEnv) else DummyVecEnv([lambda: Monitor(env)]))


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


def modules_of(model: BaseAlgorithm) -> tuple[list[nn.Module], list[nn.Module]]:
    """The modules of the policy, and those of the critic."""
    policy: Any = model.policy
    hidden = policy.mlp_extractor
    return [*hidden.policy_net, policy.action_net], [*hidden.value_net, policy.value_net]
