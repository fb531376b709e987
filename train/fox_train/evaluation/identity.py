"""Telling whether a policy is still the one that played a folder's games."""

import hashlib
from dataclasses import dataclass
from typing import Self

from fox_agents import MCTS
from fox_envs import Policy, TextPolicy
from fox_envs.engine.partners import Partners
from fox_envs.policy import FunctionPolicy
from fox_train.evaluation.live_model import ModelPolicy


@dataclass(frozen=True)
class Identity:
    name: str
    #: Changes with weights. Code is not in it, so that a fault can be mended and play go on.
    digest: str

    @classmethod
    def of(cls, policy: Policy, name: str | None = None) -> Self:
        return cls(policy.name if name is None else name, digest_of(_essence(policy)))


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def is_known_by_name_alone(policy: Policy) -> bool:
    """Whether it is the user's code, with nothing to show a change by."""
    is_ours = type(policy).__module__.startswith(("fox_envs.", "fox_agents.", "fox_train."))
    has_identity = isinstance(getattr(policy, "identity", None), str)
    is_guided = isinstance(policy, MCTS) and policy.guide is not None
    is_text = isinstance(policy, TextPolicy) and not has_identity
    return (
        is_guided or is_text or isinstance(policy, FunctionPolicy) or not (is_ours or has_identity)
    )


def _essence(policy: Policy) -> bytes:
    if isinstance(policy, Partners):
        return b" ".join(map(_essence, policy.members))
    if isinstance(policy, MCTS):
        guided = "" if policy.guide is None else f" guided {policy.explore}"
        return f"mcts {policy.simulations}{guided}".encode()
    if isinstance(policy, ModelPolicy):
        network = getattr(policy._model, "policy", None)
        if hasattr(network, "state_dict"):
            tensors = network.state_dict().values()  # type: ignore[union-attr]
            return b"".join(tensor.cpu().numpy().tobytes() for tensor in tensors)
    identity = getattr(policy, "identity", None)
    return ascii(identity if isinstance(identity, str) else policy.name).encode()
