"""The compiled functions that a game supplies. They are all that the engine knows of its rules."""

from typing import Any

import numpy as np

from fox_envs.arrays import Floats, Masks, Observations
from fox_envs.engine.bits import signed
from fox_envs.engine.compiler import compiled, hook
from fox_envs.engine.records import Ending, GameState, GameTables


@hook
def set_up(tables: Any, state: Any) -> None:
    """Write the opening position into the game's own fields, whatever they held."""
    raise NotImplementedError


@hook
def awaits_chance(tables: Any, state: Any) -> bool:
    """Whether chance moves next, and not `state.player`."""
    raise NotImplementedError


@hook
def is_legal(tables: Any, state: Any, action: int) -> bool:
    """Whether the player may take this action, which is within the action space."""
    raise NotImplementedError


@hook
def write_mask(tables: Any, state: Any, mask: Masks) -> None:
    """Write `is_legal` for every action."""
    raise NotImplementedError


@hook
def harmless_action(tables: Any, state: Any) -> int:
    """The legal action to play in place of an illegal one."""
    raise NotImplementedError


@hook
def apply_action(tables: Any, state: Any, action: int) -> None:
    """Play a legal action."""
    raise NotImplementedError


@hook
def write_chances(tables: Any, state: Any, chances: Floats) -> None:
    """Write the probability of each chance outcome over zeros."""
    raise NotImplementedError


@hook
def deal(tables: Any, state: Any, key: np.uint64) -> int:
    """The outcome that the dealer with this key gives."""
    raise NotImplementedError


@hook
def apply_chance(tables: Any, state: Any, outcome: int) -> None:
    """Play a possible chance outcome."""
    raise NotImplementedError


@hook
def write_observation(tables: Any, state: Any, seat: int, observation: Observations) -> None:
    """Write every value of what this seat sees."""
    raise NotImplementedError


@hook
def baseline_action(tables: Any, state: Any) -> int:
    """The choice of the game's reference baseline."""
    raise NotImplementedError


@compiled
def is_over(state: GameState) -> bool:
    return state.ending != Ending.NOT_YET


@compiled
def start_game(tables: GameTables, state: GameState) -> None:
    state.turns = 0
    state.decisions = 0
    state.player = 0
    state.ending = Ending.NOT_YET
    state.winners = 0
    set_up(tables, state)


@compiled
def take_action(tables: GameTables, state: GameState, action: int) -> None:
    state.decisions += 1
    apply_action(tables, state, action)


@compiled
def pass_turn(tables: GameTables, state: GameState) -> None:
    """For games to call when a turn is over."""
    state.turns += 1
    state.player = seat_after(tables, state.player, 1)
    if state.turns >= tables.max_turns:
        state.ending = Ending.TRUNCATION


@compiled
def seat_after(tables: GameTables, seat: int, places: int) -> int:
    """The seat that plays this many places later, within one round."""
    later = signed(seat) + places
    return later - tables.players if later >= tables.players else later
