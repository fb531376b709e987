"""The render modes that all environments share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fox_envs.arrays import Frame
from fox_envs.errors import FoxError
from fox_envs.state import State

if TYPE_CHECKING:
    from fox_envs.drawing.viewer import Viewer

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


class Renderer:
    """It imports and opens nothing until it is asked to draw."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise FoxError(f"render_mode should be one of {', '.join(RENDER_MODES)}, not {mode!r}")
        self._mode = mode
        self._viewer: Viewer | None = None

    def __call__(self, states: Sequence[State]) -> list[str | Frame | None]:
        """A person gets a picture of the first state, or else all of them as text."""
        if self._mode == "rgb_array":
            return [frame_of(state) for state in states]
        if self._mode == "human" and states and not self._show(states[0]):
            print(*states, sep="\n\n", end="\n\n")
        return [str(state) if self._mode == "ansi" else None for state in states]

    def close(self) -> None:
        if self._viewer is not None:
            self._viewer.close()

    def _show(self, state: State) -> bool:
        from fox_envs.drawing.viewer import Viewer

        self._viewer = self._viewer or Viewer(1 / RENDER_METADATA["render_fps"])
        return self._viewer.show(state.scene)


def frame_of(state: State) -> Frame:
    from fox_envs.drawing.raster import rasterise

    return np.array(rasterise(state.scene()))
