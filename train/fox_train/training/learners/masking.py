"""Ruling out illegal actions in a network's output."""

from typing import Any

import torch

# As a logit its probability is exactly 0, yet 0 times it is not NaN, as with infinity.
_ILLEGAL = -1e8


def masked(scores: torch.Tensor, masks: Any) -> torch.Tensor:
    # An addition costs nothing on the way back, where a selection would.
    legal = torch.as_tensor(masks, device=scores.device).to(scores.dtype)
    return scores.add(1 - legal, alpha=_ILLEGAL)
