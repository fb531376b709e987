"""Telling an error in a user's own code from trouble with a file that a command uses."""

import traceback

from fox_agents.system.terminal import printable
from fox_envs import Policy


def raise_if_from_users_code(error: BaseException | None) -> None:
    """An `OSError` inside a policy, or in a module being imported, keeps its traceback."""
    if not isinstance(error, OSError):
        return
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if isinstance(policy := frame.f_locals.get("self"), Policy):
            error.add_note(f"raised inside the agent {printable(str(policy.name))}")
            raise error
        if frame.f_code.co_name == "<module>":
            raise error
