"""torch tensors and modules. Only main memory is read, so no device is ever waited for."""

from __future__ import annotations

from math import prod
from typing import Any

from . import arrays, mapped
from .grid import Column, Grid, Verbatim, checksum, labelled
from .kinds import Kind, Shower, kind_of
from .scalars import Preview
from .static import MISSING, class_attribute, head, instance_dict, loaded
from .text import count, join

_FIRST = 8
_EXACT_ITEMS = 512
_MOST_MEMBERS = 100_000


def _no_overrides() -> Any:
    """Switch off __torch_function__ hooks, for this thread alone."""
    return loaded("torch._C", "DisableTorchFunction")()


def _attribute(value: Any, kind: Kind, name: str) -> Any:
    hook = "__torch_dispatch__"
    if class_attribute(type(value), hook) is not class_attribute(kind.base, hook):
        raise TypeError("the tensor's class intercepts every operation")
    return class_attribute(kind.base, name).__get__(value)


def describe(value: Any, kind: Kind) -> tuple[tuple[int, ...], str, str]:
    """Return a tensor's shape, dtype and device."""
    with _no_overrides():
        shape, dtype, device = (_attribute(value, kind, x) for x in ("shape", "dtype", "device"))
    return tuple(shape), str(dtype).rpartition(".")[2], str(device)


def readable(value: Any, kind: Kind) -> Any:
    """Return a plain tensor outside autograd that shares the data, if that is in main memory."""
    with _no_overrides():
        dense = str(_attribute(value, kind, "layout")) == "torch.strided"
        special = _attribute(value, kind, "is_quantized") or _attribute(value, kind, "is_nested")
        if not dense or special or _attribute(value, kind, "device").type != "cpu":
            return None
        return kind.base.detach(value)


def gradient(value: Any, kind: Kind) -> Any:
    """Return the tensor's gradient, without the warning that asking a non-leaf for it gives."""
    with _no_overrides():
        kept = _attribute(value, kind, "is_leaf") or _attribute(value, kind, "retains_grad")
        return _attribute(value, kind, "grad") if kept else None


def is_leaf(value: Any, kind: Kind) -> bool:
    """Tell whether a tensor has no autograd graph behind it."""
    with _no_overrides():
        return bool(_attribute(value, kind, "is_leaf"))


def item(value: Any, kind: Kind) -> Any:
    """Return the only number of a tensor in main memory. Unlike item(), this keeps the GIL."""
    with _no_overrides():
        found = kind.base.tolist(value)
    while type(found) is list:
        found = found[0]
    return found


def _flat(tensor: Any, start: int, stop: int) -> list[Any]:
    """Read a stretch in row-major order, without copying the rest of a strided tensor."""
    stop = min(stop, tensor.numel())
    if start >= stop:
        return []
    if tensor.dim() == 1 or tensor.is_contiguous():
        values: list[Any] = tensor.reshape(-1)[start:stop].tolist()
        return values
    size = tensor.numel() // len(tensor)
    values = []
    for row in range(start // size, (stop - 1) // size + 1):
        values += _flat(tensor[row], max(start - row * size, 0), stop - row * size)
    return values


def _tensor(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    shape, dtype, device = describe(value, kind)
    size = f"shape {shape} {dtype} on {device}"
    with _no_overrides():
        if _attribute(value, kind, "requires_grad"):
            size += ", requires grad"
    tensor = readable(value, kind)
    if tensor is None or mapped.is_mapped(tensor):
        return size
    return arrays.flat_preview(size, _flat(tensor, 0, _FIRST), tensor.numel(), dtype, room, inner)


def state(value: Any, kind: Kind) -> list[Any]:
    """Return what a fingerprint of the tensor is made of."""
    with _no_overrides():
        # Every in-place operation raises the version, on any device.
        version = 0 if kind.base.is_inference(value) else _attribute(value, kind, "_version")
    tensor = readable(value, kind)
    values = []
    # Writes through .data or NumPy leave the version alone.
    if tensor is not None and not mapped.is_mapped(tensor):
        values = _flat(tensor, 0, _EXACT_ITEMS if tensor.numel() <= _EXACT_ITEMS else 32)
    return [version, hash(describe(value, kind)), checksum(values)]


def grid(value: Any, kind: Kind) -> Grid:
    """Lay out a tensor that is in main memory."""
    shape, dtype, device = describe(value, kind)
    tensor = readable(value, kind)
    if tensor is None:
        raise TypeError(f"only dense tensors in main memory are read, and this is on {device}")

    def column(part: Any) -> Column:
        return Column(dtype, lambda start, stop: _flat(part, start, stop))

    if len(shape) == 2:
        return labelled(shape[0], range(shape[1]), lambda i: column(tensor[:, i]))
    return arrays.flattened(shape, tensor.numel(), column(tensor))


def members(
    value: Any, limit: int, kept_in: tuple[str, ...] = ("_modules", "_parameters", "_buffers")
) -> list[tuple[str, Any]]:
    """Return the first submodules, parameters and buffers of a module."""
    held = instance_dict(value)
    groups = [held.get(name, MISSING) for name in kept_in]
    return [
        (name, member)
        for group in groups
        if kind_of(group).name == "dict"
        for name, member in head(dict.items(group), limit)
        if type(name) is str
    ]


def _parameters(module: Any) -> list[tuple[str, Any, str, str, bool]]:
    """Return each parameter's path, shape, dtype, device and requires_grad, shared ones once."""
    found, met, pending = [], {id(module)}, [("", module)]
    while pending:
        prefix, holder = pending.pop()
        inner = []
        for name, member in members(holder, _MOST_MEMBERS, ("_parameters", "_modules")):
            kind = kind_of(member)
            if id(member) in met:
                continue
            met.add(id(member))
            if kind.name == "torch module":
                inner.append((f"{prefix}{name}.", member))
            elif kind.name == "tensor":
                shape, dtype, device = describe(member, kind)
                with _no_overrides():
                    trains = _attribute(member, kind, "requires_grad")
                is_unset = kind.label.startswith("Uninitialized")
                found.append((prefix + name, None if is_unset else shape, dtype, device, trains))
        pending += reversed(inner)
    return found


def parameter_grid(module: Any, _kind: Kind) -> Grid:
    """Return a row for each parameter of a module and of those in it."""
    rows = [(p, s, Verbatim(t), Verbatim(d), g) for p, s, t, d, g in _parameters(module)]

    def column(i: int) -> Column:
        return Column("", lambda start, stop: [row[i + 1] for row in rows[start:stop]])

    table = labelled(len(rows), ["shape", "dtype", "device", "requires_grad"], column)
    return table._replace(row_labels=column(-1).read)


def summary(module: Any) -> str:
    """Return a line on a module's size, place and mode."""
    rows = _parameters(module)
    sizes = [(prod(shape), trains) for _, shape, _, _, trains in rows if shape is not None]
    total, trained = sum(n for n, _ in sizes), sum(n for n, trains in sizes if trains)
    parts = [count(total, "parameter") + (f" ({trained} trainable)" if trained < total else "")]
    if len(sizes) < len(rows):
        parts.append("more not yet initialized")
    parts += sorted({f"{dtype} on {device}" for _, _, dtype, device, _ in rows})
    is_training = instance_dict(module).get("training") is True
    return ", ".join([*parts, "in training mode" if is_training else "in eval mode"])


def _member(name: str, member: Any) -> str:
    kind = kind_of(member)
    if kind.name == "tensor" and kind.genuine and not kind.label.startswith("Uninitialized"):
        return f"{name}: {describe(member, kind)[0]}"
    return f"{name}: {kind.label}"


def _module(value: Any, kind: Kind, room: int, _inner: Shower) -> str:
    parts = (_member(name, x) for name, x in members(value, max(room, 1)) if x is not None)
    return f"{kind.label}({join(parts, room)})"


PREVIEWS: dict[str, Preview] = {"tensor": _tensor, "torch module": _module}
