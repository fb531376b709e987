"""Showing a game to a person as it goes: in a notebook, in a window, or else as text."""

import contextlib
import sys
import time
from collections.abc import Callable
from typing import Any

from fox_envs.drawing.raster import rasterise
from fox_envs.drawing.scene import Scene
from fox_envs.drawing.svg import to_svg


class Viewer:
    def __init__(self, seconds_a_frame: float) -> None:
        self._seconds, self._shown_at = seconds_a_frame, -seconds_a_frame
        self._output: Any = None
        self._window: Any = None
        self._has_no_window = False

    def __reduce__(self) -> tuple[type["Viewer"], tuple[float]]:
        """A copy gets a window of its own."""
        return Viewer, (self._seconds,)

    def show(self, scene: Callable[[], Scene]) -> bool:
        """Whether there was anywhere to show a picture."""
        if _is_in_notebook():
            self._show_in_notebook(scene())
        elif self._open_window():
            self._show_in_window(scene())
        else:
            return False
        return True

    def close(self) -> None:
        if self._window is not None:
            self._window.master.destroy()
        self._window = self._output = None

    def _keep_pace(self) -> None:
        time.sleep(max(self._shown_at + self._seconds - time.monotonic(), 0))
        self._shown_at = time.monotonic()

    def _show_in_notebook(self, scene: Scene) -> None:
        display, picture = sys.modules["IPython.display"], {"image/svg+xml": to_svg(scene)}
        self._keep_pace()
        if self._output is None:
            self._output = display.display(picture, raw=True, display_id=True)
        else:
            self._output.update(picture, raw=True)

    def _open_window(self) -> bool:
        if self._window is None and not self._has_no_window:
            self._window = _new_window(self._dismiss)
            self._has_no_window = self._window is None
        return self._window is not None

    def _dismiss(self) -> None:
        self.close()
        self._has_no_window = True

    def _show_in_window(self, scene: Scene) -> None:
        from PIL import ImageTk

        window = self._window
        window.picture = ImageTk.PhotoImage(rasterise(scene), master=window)
        self._keep_pace()
        window.configure(image=window.picture)
        window.update()


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _new_window(on_close: Callable[[], None]) -> Any:
    """A label that fills a new window; None without Tk or a display."""
    with contextlib.suppress(ImportError):
        import tkinter

        with contextlib.suppress(tkinter.TclError):
            root = tkinter.Tk()
            root.title("fox-envs")
            root.protocol("WM_DELETE_WINDOW", on_close)
            label = tkinter.Label(root)
            label.pack()
            return label
    return None
