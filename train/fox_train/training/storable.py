"""Turning a live network into an agent that is data alone, where that can be done."""

import sys
from typing import Any

from fox_agents.trained.agent import NotFiniteError
from fox_envs import FoxError, Policy
from fox_envs.rule_sets import RuleSets
from fox_train.evaluation.live_model import Model
from fox_train.training import require_training_extra


def storable(agent: Any, rule_sets: RuleSets) -> Any:
    """A frozen copy of a torch module or an SB3 model. Any other agent stays as it is."""
    if (torch := sys.modules.get("torch")) is None:
        return agent
    if isinstance(agent, Model):
        # One that neither takes is still played live, or else refused for its own reason.
        for convert in (_as_network, _as_onnx):
            try:
                return convert(agent, rule_sets)
            except NotFiniteError:
                raise
            except FoxError:
                continue
    elif isinstance(agent, torch.nn.Module):
        return _as_onnx(agent, rule_sets)
    return agent


def _as_network(model: Any, rule_sets: RuleSets) -> Policy:
    require_training_extra()
    from fox_train.sb3.conversion import to_network

    return to_network(model, rule_sets)


def _as_onnx(model: Any, rule_sets: RuleSets) -> Policy:
    require_training_extra()
    from fox_train.training.to_onnx import to_onnx

    return to_onnx(model, rule_sets)
