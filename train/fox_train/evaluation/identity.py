"""Telling whether a policy is still the one that played a folder's games."""

import hashlib
from dataclasses import dataclass
from typing import Self

from fox_agents import MCTS
from fox_agents.for_each import under
from fox_agents.registry import agent_names, respelt
from fox_envs import Policy, Rules, TextPolicy, text
from fox_envs.engine.partners import Partners, taken_apart
from fox_envs.engine.plan import Script
from fox_envs.engine.scripted import script_of
from fox_train.evaluation.live_model import ModelPolicy


@dataclass(frozen=True)
class Identity:
    name: str
    #: Changes with weights. Code is not in it, so that a fault can be mended and play go on.
    digest: str

    @classmethod
    def of(cls, policy: Policy, name: str | None = None, seats_apart: bool = False) -> Self:
        """`seats_apart` is for a game of memory with partners, which has its own observations."""
        observes = any(
            script_of(each) == Script.PYTHON and not each.reads_state
            for each in taken_apart(policy)
        )
        essence = _essence(policy) + b" in one seat" * (seats_apart and observes)
        return cls(policy.name if name is None else name, digest_of(essence))


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def is_recognisable(policy: Policy, given: object, rules: Rules) -> bool:
    """Whether an equal `Identity` means the same agent. `given` is what the user passed for it."""
    if isinstance(given, str) and respelt(given, rules) in agent_names(rules):
        return True
    policy = under(policy, rules) or policy
    if script_of(policy) != Script.PYTHON or _has_own_identity(policy):
        return True
    if isinstance(policy, TextPolicy):
        return policy.is_named
    if isinstance(policy, ModelPolicy):
        return _weights(policy) is not None
    if type(policy) is MCTS:
        return policy.guide is None
    # A class's name is that of all its objects, and so is the name of what was imported.
    return policy is given and not _is_ours(type(policy)) and "name" in vars(policy)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(("fox_envs.", "fox_agents.", "fox_train."))


def _has_own_identity(policy: Policy) -> bool:
    """One that a user's subclass inherits from ours says nothing of the subclass."""
    if not isinstance(getattr(policy, "identity", None), str):
        return False
    theirs = [policy, *(kind for kind in type(policy).__mro__ if not _is_ours(kind))]
    return _is_ours(type(policy)) or any("identity" in vars(each) for each in theirs)


def _weights(policy: ModelPolicy) -> bytes | None:
    network = getattr(policy._model, "policy", None)
    if network is None or not hasattr(network, "state_dict"):
        return None
    return b"".join(tensor.cpu().numpy().tobytes() for tensor in network.state_dict().values())


def _essence(policy: Policy) -> bytes:
    if isinstance(policy, Partners):
        return b" ".join(map(_essence, policy.members))
    identity = getattr(policy, "identity", None)
    label = identity if isinstance(identity, str) else policy.name
    if isinstance(policy, MCTS):
        guided = "" if policy.guide is None else f" guided {policy.explore}"
        return f"mcts with even ties {policy.simulations}{guided}{identity or ''}".encode()
    if isinstance(policy, ModelPolicy) and (weights := _weights(policy)) is not None:
        return weights + b" unmasked" * (not policy._view.masked)
    if isinstance(policy, TextPolicy):
        return ascii((label, text.VERSION, policy.retries, policy.events)).encode()
    return ascii(label).encode()
