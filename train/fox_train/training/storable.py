"""Turning a live network into an agent that is data alone, where that can be done."""

import contextlib
import sys
from typing import Any, cast

from fox_envs import FoxError, Rules
from fox_train.evaluation.live_model import Model


def storable(agent: Any, rules: Rules) -> Any:
    """A frozen copy of a torch module or an SB3 model. Any other agent stays as it is."""
    if (torch := sys.modules.get("torch")) is None:
        return agent
    from fox_train.training.to_onnx import to_onnx

    if isinstance(agent, Model):
        with contextlib.suppress(FoxError, ImportError):
            from fox_train.training.conversion import to_network

            return to_network(cast(Any, agent), rules)
        # One that neither takes is still played live, or else refused for its own reason.
        with contextlib.suppress(FoxError):
            return to_onnx(agent, rules)
    return to_onnx(agent, rules) if isinstance(agent, torch.nn.Module) else agent
