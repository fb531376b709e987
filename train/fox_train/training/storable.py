"""Turning a live network into an agent that is data alone, where that can be done."""

import contextlib
import sys
from typing import Any

import fox_train
from fox_envs import FoxError, Rules
from fox_train.evaluation.live_model import Model


def storable(agent: Any, rules: Rules) -> Any:
    """A frozen copy of a torch module or an SB3 model. Any other agent stays as it is."""
    if (torch := sys.modules.get("torch")) is None:
        return agent
    if isinstance(agent, Model):
        for convert in ("to_network", "to_onnx"):
            # One that neither takes is still played live, or else refused for its own reason.
            with contextlib.suppress(FoxError):
                return getattr(fox_train, convert)(agent, rules)
    elif isinstance(agent, torch.nn.Module):
        return fox_train.to_onnx(agent, rules)
    return agent
