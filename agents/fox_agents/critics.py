"""The values that an agent offers of its own play."""

import numpy as np

from fox_envs import Decisions, FoxError, Policy
from fox_envs.arrays import Floats
from fox_envs.errors import users_code


def as_win_chances(returns: Floats) -> Floats:
    """A win pays +1 and a loss -1."""
    return (returns + 1) / 2


def checked_discount(name: str, discount: object) -> float:
    if not (isinstance(discount, int | float | np.floating) and 0 <= discount <= 1):
        raise FoxError(f"the discount of {name} should be from 0 to 1, not {discount!r}")
    return float(discount)


def checked_returns(policy: Policy, decisions: Decisions) -> Floats | None:
    """Its `expected_returns`: finite, but NaN for an illegal action."""
    is_legal = decisions.masks != 0
    with users_code(policy.name):
        if (given := policy.expected_returns(decisions)) is None:
            return None
    try:
        returns = np.asarray(given, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise FoxError(f"{policy.name}: expected returns should be numbers: {error}") from None
    rows = len(is_legal)
    if returns.shape not in ((rows,), (rows, 1), is_legal.shape):
        raise FoxError(
            f"{policy.name}: expected returns should have the shape {(rows,)} or "
            f"{is_legal.shape}, not {returns.shape}"
        )
    by_action = returns.shape == is_legal.shape
    if not np.isfinite(returns[is_legal] if by_action else returns).all():
        raise FoxError(f"{policy.name}: expected returns should be finite")
    return np.where(is_legal, returns, np.nan) if by_action else returns.reshape(rows)
