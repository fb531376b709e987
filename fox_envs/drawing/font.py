"""The typeface of all pictures: DejaVu Sans Bold, which comes with matplotlib."""

import functools
import importlib.util
from pathlib import Path

from PIL import ImageFont

_MEASURED_AT = 100


@functools.cache
def font_file() -> Path:
    # Importing matplotlib would take longer than drawing.
    found = importlib.util.find_spec("matplotlib")
    if found is None or found.origin is None:
        raise ImportError("pictures take their typeface from matplotlib: pip install matplotlib")
    return Path(found.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans-Bold.ttf"


@functools.lru_cache(maxsize=128)
def font(size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(font_file()), max(size, 1))


@functools.lru_cache(maxsize=4096)
def width_of(text: str) -> float:
    """At size 1."""
    return font(_MEASURED_AT).getlength(text) / _MEASURED_AT
