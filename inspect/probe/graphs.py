"""NetworkX graphs. Their views are cached on first use and hash the nodes, so neither is used."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from .grid import Column, Grid, labelled
from .kinds import Kind, Shower
from .scalars import Preview
from .static import head, is_a, stored
from .text import count, join

NOTE = "Rows are edges. The nodes and their data are in the attribute _node."
_MOST_LINKS = 1_000_000


def _plain(held: Any) -> dict[Any, Any]:
    if type(held) is not dict:
        raise TypeError("it is a view, or keeps its edges in a class of its own")
    return held


def _is_multi(graph: Any) -> bool:
    return is_a(graph, "networkx", "MultiGraph")


def _edges(graph: Any) -> Iterator[tuple[Any, ...]]:
    is_directed, is_multi = is_a(graph, "networkx", "DiGraph"), _is_multi(graph)
    met: set[int] = set()  # both ends of an undirected edge hold the same dict
    for node, neighbours in head(_plain(stored(graph, "_adj")).items(), _MOST_LINKS):
        for other, data in head(_plain(neighbours).items(), _MOST_LINKS):
            if not is_directed:
                if id(data) in met:
                    continue
                met.add(id(data))
            if is_multi:
                yield from ((node, other, *x) for x in head(_plain(data).items(), _MOST_LINKS))
            else:
                yield node, other, data


def _edge_count(graph: Any, most: int) -> int | None:
    adjacent = _plain(stored(graph, "_adj"))
    if len(adjacent) > most or sum(map(dict.__len__, head(adjacent.values(), most))) > most:
        return None
    found = sum(1 for _ in islice(_edges(graph), most + 1))
    return found if found <= most else None


def _preview(graph: Any, _kind: Kind, room: int, inner: Shower) -> str:
    nodes = stored(graph, "_node")
    if type(nodes) is not dict or type(stored(graph, "_adj")) is not dict:
        return "view of a graph, not counted"
    edges = _edge_count(graph, room * 20)
    size = count(len(nodes), "node") + ("" if edges is None else f", {count(edges, 'edge')}")
    first = join((inner.show(x, room) for x in head(nodes, 8)), room)
    return f"{size}: {first}{', ...' if len(nodes) > 8 else ''}" if nodes else size


def grid(graph: Any, _kind: Kind) -> Grid:
    """Return a row for each edge."""
    length = _edge_count(graph, _MOST_LINKS)
    if length is None:
        raise TypeError("it has too many edges to number; those of a node are in _adj[node]")

    def column(i: int) -> Column:
        return Column("", lambda start, stop: [x[i] for x in islice(_edges(graph), start, stop)])

    labels = ["from", "to", "edge", "data"] if _is_multi(graph) else ["from", "to", "data"]
    return labelled(length, labels, column)._replace(seekable=False)


PREVIEWS: dict[str, Preview] = {"graph": _preview}
