"""Add up the memory that values keep alive, charging each byte to the first that reaches it."""

from __future__ import annotations

import gc
import math
import sys
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from itertools import islice
from types import CodeType, FrameType, MethodDescriptorType, TracebackType
from typing import Any

from .. import arrays, regions, tensors
from ..errors import STOPS
from ..kinds import Kind, kind_of
from ..origins import is_standard
from ..static import class_attribute, class_module, class_name, field, instance_dict, is_a, loaded
from . import buffers
from .buffers import Buffer

_ATOMS = {id(cls) for cls in (int, float, complex, str, bytes, bytearray)}
_CONTAINERS = ("list", "tuple", "namedtuple", "set", "deque", "dict")
# Code and the kernel's own machinery lead to everything, and are nobody's data.
_CODE = ("constant", "class", "module", "builtin", "numpy dtype")
_MACHINERY = ("IPython", "ipykernel", "traitlets", "zmq", "tornado", "asyncio", "logging", "comm")
_HEADER = sys.getsizeof([]) - [].__sizeof__()  # the garbage collector's
_FEWEST = 100  # items in a sample
_DEEPEST = 50
_SMALL = 4096  # bytes; a smaller buffer is known by its address alone
_NODE_BYTES = 64  # of a scikit-learn tree
_FEW_HOLDERS = 3
_GOLDEN = 0.6180339887


class Late(Exception):
    """A value's time is over."""


class Account:
    """What one name keeps alive."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.bytes = 0.0
        self.part_of = ""  # the name that was charged for this very object
        self.shared: Counter[str] = Counter()  # by the name that was charged for it
        self.elsewhere: Counter[str] = Counter()  # on a device, or in a mapped file
        self.views: dict[int, list[float]] = {}  # by buffer: its size, and how much is used
        self.is_estimate = self.is_partial = self.holds_graph = False


class Scale:
    """Weighs values one after another. It keeps ids and addresses, and never a reference."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Account, float]] = {}  # with the bytes behind each
        self._small: dict[tuple[str, int], Account] = {}
        self._spans: dict[str, list[tuple[int, int, Account]]] = {}  # by device, in order
        self._sizers: dict[int, Callable[[Any], int] | None] = {}
        self._account, self._deadline, self.visited = Account(""), 0.0, 0
        self._deeper: list[tuple[Any, float]] = []
        self._met: set[int] = set()  # of others' objects and buffers, those that this account has

    def weigh(self, name: str, value: Any, work: int, deadline: float) -> Account:
        """Visit about this many objects, and sample where there are more."""
        account = self._account = Account(name)
        self._deadline, self._deeper, self._met = deadline, [(value, 1.0)], set()
        if id(value) in self._seen and id(type(value)) not in _ATOMS:
            account.part_of = self._seen[id(value)][0].name
        try:
            while self._deeper:
                self._visit(*self._deeper.pop(), work, 0)
        except Late:
            account.is_partial, self._deeper = True, []
        return account

    def _visit(self, value: Any, weight: float, work: float, depth: int) -> None:
        """weight is how many objects this one stands for."""
        account, key = self._account, id(value)
        self.visited += 1
        if key in self._seen:
            owner, size = self._seen[key]
            if owner is not account and key not in self._met:
                self._met.add(key)
                account.shared[owner.name] += int(size * weight)
            return
        if id(type(value)) in _ATOMS:
            size = sys.getsizeof(value)
            self._seen[key] = account, size
            account.bytes += size * weight
        else:
            if time.monotonic() > self._deadline:
                raise Late
            if depth > _DEEPEST:
                self._deeper.append((value, weight))
                return
            before = account.bytes + sum(account.shared.values())
            self._seen[key] = account, 0
            try:
                self._open(value, kind_of(value), weight, work, depth + 1)
            except (Late, *STOPS):
                raise
            except BaseException:  # half built, being changed, or of an unknown version
                account.is_partial = True
            finally:
                behind = account.bytes + sum(account.shared.values()) - before
                self._seen[key] = account, behind / weight

    def _open(self, value: Any, kind: Kind, weight: float, work: float, depth: int) -> None:
        sizer = self._sizer(type(value), kind)
        if sizer is None or (type(value) is dict and "__builtins__" in value):
            return
        self._account.bytes += (sizer(value) + _HEADER) * weight
        inner: list[Any] = []
        if kind.name in _CONTAINERS:
            length = kind.base.__len__(value)
            parts = (dict.keys, dict.values) if kind.name == "dict" else (kind.base.__iter__,)
            for part in parts:
                self._items(length, _picker(value, kind, part), weight, work / len(parts), depth)
            inner = [] if type(value) is kind.base else list(instance_dict(value).values())
        elif kind.name == "ndarray":
            buffer, lender = buffers.of_array(value)
            inner = list(instance_dict(value).values())
            if type(lender) is bytes or kind_of(lender).name == "tensor":
                inner.append(lender)
            is_fresh = type(lender) is not bytes and self._claim(buffer, weight)
            if is_fresh and field(kind.base, "base", value) is not None:
                self._account.bytes += (sizer(value) + _HEADER) * weight  # the array behind a view
            self._objects_in(arrays.bare(value), weight, work, depth)
        elif kind.name == "tensor":
            self._claim(buffers.of_tensor(value, kind), weight)
            self._account.holds_graph |= not tensors.is_leaf(value, kind)
            inner = [tensors.gradient(value, kind)]
        elif kind.name in ("arrow table", "arrow array"):
            for buffer in buffers.of_arrow(value):
                self._claim(buffer, weight)
        elif kind.name in ("polars frame", "polars series"):
            for buffer in buffers.of_polars(value, kind):
                self._claim(buffer, weight)
        elif kind.name == "function":
            inner = [value.__closure__, value.__defaults__]
        else:
            inner = gc.get_referents(value)
        if inner:
            self._items(len(inner), lambda at: [inner[i] for i in at], weight, work, depth)

    def _objects_in(self, array: Any, weight: float, work: float, depth: int) -> None:
        if array.dtype.kind == "O":
            self._items(array.size, lambda at: [array.flat[i] for i in at], weight, work, depth)
        elif array.dtype.hasobject or array.dtype.kind == "T":
            self._account.is_partial = True

    def _items(
        self,
        length: int,
        pick: Callable[[Any], list[Any]],
        weight: float,
        work: float,
        depth: int,
    ) -> None:
        """Visit all items, or as many as the cost of the first allows, from all over."""
        count = length
        if length > _FEWEST:
            before = self.visited
            for first in pick([0]):
                self._visit(first, weight, work / _FEWEST, depth)
            count = min(length, max(int(work / max(self.visited - before, 1)), _FEWEST))
        if count == length:
            found, scale = pick(range(length)), 1.0
        else:
            self._account.is_estimate, scale = True, (length - 1) / count
            found = pick(_spread(length, count))
        for item in found:
            share = weight * scale
            if share > 1:
                # An item that many hold was likelier to be drawn, so it stands for fewer.
                holders = sys.getrefcount(item) - _OUR_REFERENCES
                if holders > _FEW_HOLDERS:
                    share = 1 / -math.expm1(holders * math.log1p(-1 / share))
            self._visit(item, share, work / count, depth)

    def _claim(self, buffer: Buffer, weight: float) -> bool:
        """Charge the account for what is new of a buffer, and tell whether any was."""
        account, (start, size, used) = self._account, buffer[:3]
        if not size:
            return False
        account.is_estimate |= buffer.is_estimate
        view = account.views.get(start)
        if view:  # met twice in a sample, it is one array that many views share
            account.bytes -= max(view[0] - size, 0)
            view[:] = min(view[0], size), view[1] + used * weight
        if start in self._met:
            return False
        self._met.add(start)
        if buffer.is_solid and size > _SMALL:
            fresh = self._claim_span(buffer, weight)
        else:
            owner = self._small.setdefault((buffer.device, start), account)
            fresh = size if owner is account else 0
            if not fresh:
                account.shared[owner.name] += int(size * weight)
        if buffer.device or (size > _SMALL and regions.region_of(start)):
            account.elsewhere[buffer.device or "file"] += int(fresh * weight)
        else:
            account.bytes += fresh * weight
            if fresh and (size > used or weight > 1):
                account.views[start] = [fresh * weight, used * weight]
        return fresh > 0

    def _claim_span(self, buffer: Buffer, weight: float) -> int:
        """Take the addresses that nobody has yet, and return how many they are."""
        spans = self._spans.setdefault(buffer.device, [])
        at, stop, fresh = buffer.address, buffer.address + buffer.size, 0
        index = max(bisect_right(spans, (at, math.inf)) - 1, 0)
        while at < stop:
            begin, end, owner = spans[index] if index < len(spans) else (stop, stop, self._account)
            if at < begin:
                end = min(begin, stop)
                spans.insert(index, (at, end, self._account))
                fresh += end - at
            elif at < end and owner is not self._account:
                self._account.shared[owner.name] += int((min(end, stop) - at) * weight)
            at, index = max(at, end), index + 1
        return fresh

    def _sizer(self, cls: type, kind: Kind) -> Callable[[Any], int] | None:
        if id(cls) not in self._sizers:
            self._sizers[id(cls)] = _sizer_of(cls, kind)
        return self._sizers[id(cls)]


def _sizer_of(cls: type, kind: Kind) -> Callable[[Any], int] | None:
    """Return what gives an object's own bytes without Python code, or None to pass it by."""
    is_code = kind.name in _CODE or any(cls is x for x in (CodeType, FrameType, TracebackType))
    if is_code or class_module(cls).partition(".")[0] in _MACHINERY:
        return None
    if class_name(cls) == "ImagingCore" and class_module(cls) == "builtins":  # PIL's pixels
        return lambda core: math.prod(core.size) * (1 if core.mode in ("1", "L", "P") else 4)
    if class_module(cls) == "pandas._libs.index":  # the hash table behind an index
        return lambda x: x.sizeof() if is_a(x, "pandas._libs.index", "IndexEngine") else 0
    if cls is loaded("sklearn.tree._tree", "Tree"):
        return lambda tree: tree.capacity * (_NODE_BYTES + 8 * tree.n_outputs * tree.max_n_classes)
    method = class_attribute(cls, "__sizeof__")
    if type(method) is MethodDescriptorType and is_standard(class_module(method.__objclass__)):
        return method
    return kind.base.__sizeof__ if kind.name in _CONTAINERS else object.__sizeof__


def _spread(length: int, count: int) -> list[int]:
    """Choose a position after the first in each of count stretches, out of step with any cycle."""
    edges = [1 + i * (length - 1) // count for i in range(count + 1)]
    return [a + int(i * _GOLDEN % 1 * (b - a)) for i, (a, b) in enumerate(zip(edges, edges[1:]))]


def _picker(value: Any, kind: Kind, part: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    """Return a function from rising positions to the container's items there."""

    def pick(positions: Any) -> list[Any]:
        if type(positions) is range:
            return list(islice(part(value), len(positions)))
        if kind.name in ("list", "tuple"):
            return [kind.base.__getitem__(value, i) for i in positions]
        # One pass in native code, during which the running cell cannot resize it.
        items, gaps = iter(part(value)), [b - a - 1 for a, b in zip([-1, *positions], positions)]
        return list(map(next, [islice(items, gap, None) for gap in gaps]))

    return pick


def _count_our_references() -> int:
    for item in [object()]:
        return sys.getrefcount(item)
    return 0


_OUR_REFERENCES = _count_our_references()
