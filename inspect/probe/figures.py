"""Draw a private copy of a matplotlib figure.

Drawing the figure itself would move its axes under a layout engine, run its callbacks and start
its animations, and a cell may begin to change it at any moment.
"""

from __future__ import annotations

import io
import pickle
from types import FunctionType, ModuleType
from typing import Any

from .errors import ProbeError
from .static import is_a, loaded, stored

# Drawing changes small arrays in place, such as a box's corners, but never the plotted data.
_SHARED_ARRAY_ITEMS = 4096
_MARGIN_INCHES = 0.1
_LOWEST_DPI = 20  # FreeType fails on text under a pixel high
_MOST_PIXELS = 25_000_000


def figure_of(value: Any) -> Any:
    """Return the whole figure that a figure, an artist or a seaborn grid stands for, or None."""
    if is_a(value, "seaborn.axisgrid", "_BaseGrid"):
        value = stored(value, "_figure")
    for _ in range(100):  # subfigures nest
        if is_a(value, "matplotlib.figure", "Figure"):
            return value
        if is_a(value, "matplotlib.figure", "SubFigure"):
            value = stored(value, "_parent")
        elif is_a(value, "matplotlib.artist", "Artist"):
            value = value.figure
        else:
            break
    return None


def figure_png(figure: Any, longest_side: int) -> bytes:
    """Return the figure as the notebook would show it, near a size in pixels if it is larger."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure = _copy(figure)
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(_dpi_for(figure.get_size_inches(), figure.dpi, longest_side))
    figure.draw_without_rendering()
    box = figure.get_tightbbox().padded(_MARGIN_INCHES)
    # A label far outside the axes makes the box huge.
    dpi = _dpi_for(box.size, figure.dpi, longest_side)
    file = io.BytesIO()
    canvas.print_figure(file, format="png", dpi=dpi, bbox_inches=box)
    return file.getvalue()


def _dpi_for(inches: Any, wanted: float, longest_side: int) -> float:
    width, height = inches
    dpi: float = max(min(wanted, longest_side / max(width, height)), _LOWEST_DPI)
    if width * height * dpi**2 > _MOST_PIXELS:
        size = f"{width:.0f} x {height:.0f} inches"
        message = f"With its labels the figure covers {size}, too much to draw. Make it smaller."
        raise ProbeError("UNSUPPORTED", message)
    return dpi


def _copy(figure: Any) -> Any:
    """Copy by pickling, as matplotlib supports, but share what cannot or need not be pickled."""
    shared: list[Any] = []
    array = loaded("numpy", "ndarray")

    class Writer(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if issubclass(type(value), (type, FunctionType, ModuleType)) or (
                issubclass(type(value), array) and value.size > _SHARED_ARRAY_ITEMS
            ):
                shared.append(value)
                return len(shared) - 1
            return None

        def reducer_override(self, value: Any) -> Any:
            if not is_a(value, "matplotlib.figure", "Figure"):
                return NotImplemented
            state = value.__getstate__()
            state.pop("_restore_to_pylab", None)  # the copy would become pyplot's current figure
            return _blank, (type(value),), state

    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> Any:
            return shared[index]

    file = io.BytesIO()
    Writer(file, pickle.HIGHEST_PROTOCOL).dump(figure)
    file.seek(0)
    return Reader(file).load()


def _blank(cls: type) -> Any:
    return object.__new__(cls)
