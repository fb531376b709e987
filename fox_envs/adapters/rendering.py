"""The render modes that all environments share."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from fox_envs.arrays import Frame
from fox_envs.errors import FoxError
from fox_envs.state import State

if TYPE_CHECKING:
    from fox_envs.drawing.viewer import Viewer

RENDER_MODES = ("ansi", "rgb_array", "human")
_DEFAULT_FPS = 2


def render_metadata() -> dict[str, Any]:
    return {"render_modes": list(RENDER_MODES), "render_fps": _DEFAULT_FPS}


class Renderer:
    """It imports and opens nothing until it is asked to draw."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise FoxError(f"render_mode should be one of {', '.join(RENDER_MODES)}, not {mode!r}")
        self._mode = mode
        self._viewer: Viewer | None = None
        self._fps: float | None = None

    def __call__(
        self, states: Sequence[State], metadata: Mapping[str, Any]
    ) -> list[str | Frame | None]:
        """A person gets a picture of the first state, or else all of them as text."""
        if self._mode == "rgb_array":
            return [frame_of(state) for state in states]
        if self._mode == "human" and states and not self._show(states[0], metadata):
            print(*states, sep="\n\n", end="\n\n")
        return [str(state) if self._mode == "ansi" else None for state in states]

    def close(self) -> None:
        if self._viewer is not None:
            self._viewer.close()

    def _show(self, state: State, metadata: Mapping[str, Any]) -> bool:
        from fox_envs.drawing.viewer import Viewer

        fps = metadata.get("render_fps", _DEFAULT_FPS)
        if self._viewer is None or fps != self._fps:
            if not (isinstance(fps, Real) and float(fps) > 0):
                raise FoxError(f"render_fps should be a number above 0, not {fps!r}")
            self.close()
            self._viewer, self._fps = Viewer(1 / float(fps)), float(fps)
        return self._viewer.show(state.scene)


def frame_of(state: State) -> Frame:
    from fox_envs.drawing.raster import rasterise

    return np.array(rasterise(state.scene()))
