"""The view that single-agent learners get: one seat against opponents, or the whole team."""

from typing import Any

from fox_envs.engine.batch import Batch, IllegalMode
from fox_envs.engine.game import Game
from fox_envs.engine.plan import AfterEnd, Seating
from fox_envs.engine.scripted import as_policy
from fox_envs.errors import FoxError
from fox_envs.policy import Policy, PolicyLike
from fox_envs.settings.validation import checked_number


def opponent_for(game: Game[Any], opponent: PolicyLike | None) -> Policy | None:
    """Who holds the other seats: by default the game's baseline, and nobody for a team."""
    if not game.cooperative:
        return as_policy(game.baseline if opponent is None else opponent, game)
    if opponent is not None:
        raise FoxError(f"{game.rules.game} is co-operative, so it takes no opponent")
    return None


def one_seat_batch(
    game: Game[Any],
    size: int,
    opponent: PolicyLike | None,
    seat: int | None,
    illegal: IllegalMode,
    after_end: AfterEnd,
    threads: int | None = 1,
) -> Batch:
    seating: int
    if seat is None:
        seating = Seating.EVERY if game.cooperative else Seating.DRAWN
    elif game.cooperative:
        raise FoxError(f"one agent plays the whole team in {game.rules.game}, so it takes no seat")
    else:
        seating = checked_number("seat", seat, 0, game.rules.players - 1)
    return Batch(
        game,
        checked_number("num_envs", size, lowest=1),
        seating=seating,
        opponent=opponent_for(game, opponent),
        illegal=illegal,
        after_end=after_end,
        threads=threads,
    )
