"""Shapely's geometries, and the arrays in which GeoPandas keeps them."""

from __future__ import annotations

from typing import Any

from .kinds import Kind, Shower
from .scalars import Preview
from .static import loaded, package_of, stored
from .text import count, line

_POINT_CHARS = 4  # the least that a point takes in WKT


def is_array(values: Any) -> bool:
    """Report whether this is the array behind a column of geometries."""
    return type(values) is loaded("geopandas.array", "GeometryArray")


def dtype(values: Any) -> str:
    """Name a column's type with its reference system, as that was given. PROJ is not asked."""
    system = stored(stored(values, "_crs"), "srs")
    if type(system) is not str:
        return "geometry"
    name = system.split('"', 2)[1] if '["' in system else system  # WKT starts with a name
    return f"geometry[{line(name, 48)}]"


def _geometry(value: Any, kind: Kind, room: int, _inner: Shower) -> str:
    if package_of(type(value)) != "shapely":
        raise TypeError("NumPy would ask a subclass whether it is an array")
    with loaded("numpy", "errstate")(all="ignore"):  # a warning would reach the user
        points = int(loaded("shapely", "get_num_coordinates")(value))
        if points * _POINT_CHARS <= room or points <= 1:
            text = str(loaded("shapely", "to_wkt")(value, rounding_precision=-1))
            if len(text) <= room or points <= 1:
                return text
        bounds = ", ".join(f"{x:.7g}" for x in loaded("shapely", "bounds")(value).tolist())
    return f"<{kind.label} of {count(points, 'point')} within ({bounds})>"


PREVIEWS: dict[str, Preview] = {"geometry": _geometry}
