"""Whether two rule sets can share a batch."""

from typing import Any

from fox_envs.engine.game import Game
from fox_envs.errors import FoxError


def require_same_shape(first: Game[Any], other: Game[Any], both: str) -> None:
    """Observations and actions must mean the same under all the rule sets of a list."""
    if type(first) is not type(other):
        raise FoxError(f"{both} are for different games: {first.rules.game}, {other.rules.game}")
    ours, theirs = _sizes(first), _sizes(other)
    if part := next((key for key in ours | theirs if ours.get(key) != theirs.get(key)), None):
        before, after = first.rules.to_dict(), other.rules.to_dict()
        keys = [key for key in before | after if before.get(key) != after.get(key)]
        raise FoxError(
            f"{both} have different shapes: {part} is {ours.get(part, 0)} in one and "
            f"{theirs.get(part, 0)} in the other (they differ in {', '.join(keys)})"
        )


def _sizes(game: Game[Any]) -> dict[str, int]:
    fields = {f"the length of the observation's {f.name!r}": f.size for f in game.layout.fields}
    actions = {f"the number of {each.name!r} actions": each.size for each in game.action_groups()}
    return {"the number of players": game.rules.players} | fields | actions
