"""Turn a figure, image or chart into a MIME bundle, and leave it as it was."""

from __future__ import annotations

import base64
import contextlib
import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .errors import STOPS, ProbeError
from .figures import figure_of, figure_png
from .kinds import kind_of
from .mapped import is_any_at_risk
from .preview import source
from .static import is_a, loaded
from .steps import resolve
from .text import line

Bundle = dict[str, Any]

_LONGEST_SIDE = 1568  # pixels; a model is sent no more
_LARGEST_CHART = 16 << 20  # characters of JSON
_MOST_CHART_ROWS = 50_000


def draw(scopes: Sequence[Mapping[Any, Any]], request: Mapping[str, Any]) -> dict[str, Bundle]:
    """Return the bundle that displaying the value would give, without displaying it."""
    path = request.get("name") or ""
    value, name = resolve(scopes, path), line(path.strip(), 200)
    painter = _painter_of(value)
    if painter is None:
        raise ProbeError(
            "INVALID_INPUT",
            f"'{name}' is a {kind_of(value).label}, which cannot be drawn. Name a matplotlib figure"
            " or axes, a seaborn grid, a PIL image, or a Plotly or Altair chart.",
        )
    try:
        return {"bundle": painter(value)}
    except (ProbeError, *STOPS):
        raise
    except Exception as error:
        message = f"'{name}' could not be drawn: {source(error, 300)}. Display it in a cell."
        raise ProbeError("UNSUPPORTED", message) from None


def is_drawable(value: Any) -> bool:
    """Tell whether a value is a figure, image or chart. This runs none of its code."""
    return is_a(value, "matplotlib.artist", "Artist") or _painter_of(value) is not None


def _painter_of(value: Any) -> Callable[[Any], Bundle] | None:
    if figure_of(value) is not None:
        return lambda owner: _png(figure_png(figure_of(owner), _LONGEST_SIDE))
    for module, name, painter in (
        ("PIL.Image", "Image", _image),
        ("plotly.basedatatypes", "BaseFigure", _plotly),
        ("altair", "TopLevelMixin", _altair),
    ):
        if is_a(value, module, name):
            return painter
    return None


def _png(data: bytes) -> Bundle:
    return {"image/png": base64.b64encode(data).decode("ascii")}


def _image(image: Any) -> Bundle:
    if image.readonly and is_any_at_risk():  # its pixels are lent to it
        raise TypeError("its pixels may be mapped from a file that has shrunk")
    scale = min(1.0, _LONGEST_SIDE / max(*image.size, 1))
    if image.mode.startswith("I;16"):
        image = image.convert("I")  # older releases cannot resize 16-bit images
    # A new image even at the same size, because saving stores its options on the image.
    image = image.resize([max(1, round(side * scale)) for side in image.size])
    if image.mode in ("I", "F"):
        low, high = image.getextrema()
        stretch = 255 / (high - low or 1)
        image = image.point(lambda level: level * stretch - low * stretch).convert("L")
    elif image.mode not in ("1", "L", "LA", "P", "RGB", "RGBA"):
        image = image.convert("RGBA")
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return _png(file.getvalue())


def _plotly(figure: Any) -> Bundle:
    return _chart("application/vnd.plotly.v1+json", figure.to_json(validate=False))


def _altair(chart: Any) -> Bundle:
    transformers = loaded("altair", "data_transformers")
    with contextlib.ExitStack() as stack:
        if transformers.active != "default":  # others write files, or serve the data from a URL
            stack.enter_context(transformers.enable("default", max_rows=_MOST_CHART_ROWS))
        spec = chart.to_dict(validate=False)
    version = re.search(r"/v(\d+)", spec.get("$schema", ""))
    return _chart(
        f"application/vnd.vegalite.v{version[1] if version else 5}+json", json.dumps(spec)
    )


def _chart(mime: str, text: str) -> Bundle:
    if len(text) > _LARGEST_CHART:
        message = f"The chart holds {len(text) >> 20} MiB of data, too much to draw. Plot a sample."
        raise ProbeError("UNSUPPORTED", message)
    return {mime: json.loads(text, parse_constant=lambda _: None)}
