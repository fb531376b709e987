"""The render modes that all environments share."""

from typing import Any

from fox_envs.arrays import Frame
from fox_envs.engine.records import first_record
from fox_envs.errors import FoxError
from fox_envs.state import State

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise FoxError(f"render_mode should be one of {', '.join(RENDER_MODES)}, not {mode!r}")
    return mode


def render(state: State, mode: str | None) -> str | Frame | None:
    if mode == "rgb_array":
        from fox_envs.drawing.raster import rasterise

        return rasterise(state.game.scene(first_record(state.record)))
    if mode == "human":
        print(state, end="\n\n")
    return str(state) if mode == "ansi" else None
