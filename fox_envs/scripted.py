"""The reference baselines as policies, and the way from a user's argument to a policy."""

from typing import Any

import numpy as np

from fox_envs.arrays import Floats, Ints, Masks
from fox_envs.engine import position_kernels
from fox_envs.engine.game import Game
from fox_envs.engine.plan import Script
from fox_envs.errors import FoxError, suggest
from fox_envs.identity import Identity
from fox_envs.policy import Decisions, FunctionPolicy, Policy, PolicyLike
from fox_envs.settings.validation import lower_case

OBJECT_PREFIX = "the agent "


class _Script(Policy):
    def identify(self) -> Identity:
        found = super().identify()
        is_own = script_of(self) != Script.PYTHON
        return found._replace(is_sure=True, key=type(self).__name__) if is_own else found


class RandomPolicy(_Script):
    """Picks evenly among the legal actions."""

    name = "random"
    manner = "picks among the legal moves at random, each as likely as the next"
    thread_safe = True

    def choices(self, decisions: Decisions) -> Ints:
        """A mask of the actions to pick among."""
        return decisions.masks

    def act(self, decisions: Decisions) -> Ints:
        actions = np.empty(len(decisions), np.int64)
        choices = self._checked_choices(decisions)
        position_kernels.pick_each_evenly(choices, decisions.random, actions)
        return actions

    def probabilities(self, decisions: Decisions) -> Floats:
        choices = self._checked_choices(decisions)
        shares: Floats = choices / choices.sum(axis=1, keepdims=True)
        return shares

    def _checked_choices(self, decisions: Decisions) -> Masks:
        # A subclass supplies these, and compiled code checks no bounds.
        choices = np.ascontiguousarray(self.choices(decisions), np.bool_)
        if choices.shape != decisions.masks.shape:
            raise FoxError(
                f"{self.name}: expected choices of shape {decisions.masks.shape}, "
                f"not {choices.shape}"
            )
        if not choices.any(axis=1).all():
            raise FoxError(f"{self.name}: every row needs at least one choice")
        return choices.view(np.int8)


class BaselinePolicy(_Script):
    """A game's own scripted player."""

    reads_state = True
    thread_safe = True

    def __init__(self, game: Game[Any]) -> None:
        if type(self) is BaselinePolicy:  # a subclass may play otherwise, so it keeps its own name
            self.name, self.manner = game.baseline, game.baseline_manner
        self.game_name = game.rules.game

    def check(self, rules: Any) -> None:
        if rules.game != self.game_name:
            raise FoxError(f"{self.name} plays {self.game_name}, not {rules.game}")

    def act(self, decisions: Decisions) -> Ints:
        game = decisions.game
        actions = np.empty(len(decisions), np.int64)
        position_kernels.baseline_actions.of(type(game))(game.tables, decisions.records, actions)
        return actions

    def probabilities(self, decisions: Decisions) -> Floats:
        return self.certainly(self.act(decisions), decisions)


def script_of(policy: Policy | None) -> Script:
    """How the engine plays a policy. A subclass may decide differently, so it runs in Python."""
    scripts: dict[type, Script] = {RandomPolicy: Script.RANDOM, BaselinePolicy: Script.BASELINE}
    return scripts.get(type(policy), Script.PYTHON)


def unmistakable_name(policy: Policy) -> str:
    """For a file: any policy but a script may share its name with one, or with a path."""
    return OBJECT_PREFIX + policy.name if script_of(policy) == Script.PYTHON else policy.name


def unchecked_policy(policy: PolicyLike, game: Game[Any]) -> Policy:
    if isinstance(policy, str):
        baselines = {known.name: known for known in (RandomPolicy(), BaselinePolicy(game))}
        if (name := lower_case(policy)) not in baselines:
            load = "pass fox_agents.load_agent(name, rules)"
            if policy.startswith(OBJECT_PREFIX):
                role = "partner" if game.cooperative else "opponent"
                raise FoxError(f"only the name of {policy} was stored; as {role}=, {load}")
            raise FoxError(
                f"unknown baseline {policy!r}; {suggest(policy, baselines)} "
                f"(for any other agent, {load})"
            )
        return baselines[name]
    if isinstance(policy, Policy):
        return policy
    if callable(policy) and not isinstance(policy, type):
        return FunctionPolicy(policy)
    raise FoxError(f"expected a Policy object, a function or a name, not {policy!r}")
