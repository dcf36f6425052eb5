"""statsmodels' results. Most figures are computed on first use, and are read only once cached."""

from __future__ import annotations

from typing import Any

from . import arrays, dataframes, mapped
from .grid import Grid, labelled
from .kinds import Kind, Shower, kind_of
from .scalars import Preview
from .static import MISSING, stored
from .text import count

NOTE = "Figures that statsmodels has not computed yet are left out. Run summary() for them."
_FIGURES = ("rsquared", "prsquared", "aic")
_COLUMNS = ("bse", "tvalues", "pvalues")


def _unwrapped(value: Any) -> Any:
    inner = stored(value, "_results")
    return value if inner is MISSING else inner


def _cached(holder: Any, name: str) -> Any:
    cache, own = stored(holder, "_cache"), stored(holder, name)
    return dict.get(cache, name, own) if kind_of(cache).name == "dict" else own


def _preview(value: Any, _kind: Kind, room: int, inner: Shower) -> str:
    results = _unwrapped(value)
    model, params = stored(results, "model"), stored(results, "params")
    formula, observed = stored(model, "formula"), stored(model, "endog")
    if model is MISSING:
        raise TypeError("the results have no model")
    parts = [f"fitted {kind_of(model).label}"]
    if type(formula) is str:
        parts[0] += " " + inner.show(formula, room)
    if arrays.is_array(observed):
        parts.append(count(len(observed), "observation"))
    if arrays.is_array(params):
        parts.append(count(params.size, "parameter"))
    for name in _FIGURES:
        figure = _cached(results, name)
        if type(figure) is float or kind_of(figure).name == "numpy scalar":
            parts.append(f"{name}={inner.show(figure, room)}")
    return ", ".join(parts)


def _names(data: Any, length: int) -> list[Any]:
    """Return the parameters' names, if some stored list has one for each."""
    given = stored(data, "orig_exog")
    choices = [stored(data, "_param_names"), _cached(data, "xnames")]
    if kind_of(given).name == "pandas frame":
        choices.append(dataframes.frame_grid(given, kind_of(given)).labels(0, length + 1))
    return next((x for x in choices if type(x) is list and len(x) == length), [])


def grid(value: Any, _kind: Kind) -> Grid:
    """Return a row for each parameter."""
    results = _unwrapped(value)
    params = _cached(results, "params")
    if not arrays.is_array(params) or params.ndim != 1:
        raise TypeError("its parameters are not one plain list of numbers")
    held = {"params": params, **{name: _cached(results, name) for name in _COLUMNS}}
    found = {k: x for k, x in held.items() if arrays.is_array(x) and x.shape == params.shape}
    for array in found.values():
        mapped.require(array)
    columns = [arrays.column(x) for x in found.values()]
    names = _names(stored(stored(results, "model"), "data"), len(params))
    table = labelled(len(params), list(found), columns.__getitem__)
    return table._replace(row_labels=lambda start, stop: names[start:stop]) if names else table


PREVIEWS: dict[str, Preview] = {"regression": _preview}
