"""The array algorithms in terms of NumPy, where a name or an argument differs."""

# ruff: noqa: SIM905

import operator
from collections.abc import Sequence
from functools import partial

import numpy as np
from oracle import KEEP_DIMS, OPERATORS, Function, Operand

Axes = int | list[int] | None
ENUMERATORS = """Left Right Constant Edge Reflect Symmetric Wrap XY IJ Ascending
Descending Linear Lower Higher Nearest Midpoint""".split()


def to_tuple(axes: Axes) -> int | tuple[int, ...] | None:
    return tuple(axes) if isinstance(axes, list) else axes


def ramp(shape: list[int], name: str, first: int) -> np.ndarray:
    return (first + np.arange(np.prod(shape, dtype=int))).astype(name).reshape(shape)


def set_items(target: np.ndarray, value: Operand, *indices: object) -> np.ndarray:
    target[indices] = value
    return target


def update_items(
    function: Function, target: np.ndarray, value: Operand, *indices: object
) -> np.ndarray:
    return set_items(target, function(np.asarray(target[indices]), value), *indices)


def in_place(function: Function, target: np.ndarray, *arguments: object) -> np.ndarray:
    function(target, *arguments)
    return target


def add_at(target: np.ndarray, indices: np.ndarray, values: Operand, axis: int) -> None:
    before = np.lib.array_utils.normalize_axis_index(axis, target.ndim)
    np.add.at(target, (slice(None),) * before + (indices,), values)


def flip_in_place(target: np.ndarray, axes: Axes) -> np.ndarray:
    return set_items(target, np.flip(target, to_tuple(axes)).copy(), ...)


def find_first(x: np.ndarray, axis: int | None = None) -> np.ndarray:
    is_found = np.any(x != 0, axis)
    return np.where(is_found, np.argmax(x != 0, axis) if x.size else 0, -1)


def accumulate(function: np.ufunc, x: np.ndarray, axis: int | None) -> np.ndarray:
    return function.accumulate(x.ravel() if axis is None else x, axis or 0)


def scan(
    x: np.ndarray, combine: Function, axis: int | None, start: int | None = None
) -> np.ndarray:
    result = x.flatten() if axis is None else x.copy()
    slices = np.moveaxis(result, axis or 0, 0)
    total = None if start is None else x.dtype.type(start)
    for at, each in enumerate(slices):
        total = slices[at] = each if total is None else combine(total, each)
    return result


def pad(x: np.ndarray, widths: object, mode: str, *value: complex) -> np.ndarray:
    return np.pad(x, widths, mode, **({"constant_values": value[0]} if value else {}))


def average(
    x: np.ndarray, axes: Axes, weights: np.ndarray | None, keep: object = None
) -> np.ndarray:
    return np.average(x, to_tuple(axes), weights, keepdims=keep is KEEP_DIMS)


def argsort(x: np.ndarray, axis: int | None, order: str) -> np.ndarray:
    """Stable, with NaN last, in both directions."""
    if axis is None:
        x, axis = x.ravel(), 0
    if order == "ascending":
        return np.argsort(x, axis, kind="stable")
    backwards = np.argsort(np.flip(x, axis), axis, kind="stable")
    places = x.shape[axis] - 1 - np.flip(backwards, axis)
    is_nan = np.isnan(np.take_along_axis(x, places, axis))
    return np.take_along_axis(places, np.argsort(is_nan, axis, kind="stable"), axis)


def sort(x: np.ndarray, axis: int | None, order: str) -> np.ndarray:
    if order == "ascending":
        return np.sort(x, axis, kind="stable")
    return np.take_along_axis(x, argsort(x, axis, order), axis)


def top_k(x: np.ndarray, k: int, axis: int | None, order: str) -> Sequence[np.ndarray]:
    if k < 0:
        raise ValueError("K is negative")
    if k > (x.size if axis is None else x.shape[axis]):
        raise ValueError("K is more than the extent")
    return [np.take(f(x, axis, order), np.arange(k), axis) for f in (sort, argsort)]


def median(
    function: Function, x: np.ndarray, axes: Axes, keep: object = None
) -> np.ndarray:
    return function(x, to_tuple(axes), keepdims=keep is KEEP_DIMS)


def quantile(
    function: Function, x: np.ndarray, q: Operand, axes: Axes, *options: object
) -> np.ndarray:
    keepdims = KEEP_DIMS in options
    return function(x, q, to_tuple(axes), method=options[0], keepdims=keepdims)


FUNCTIONS = {
    **{name: name.lower() for name in ENUMERATORS},
    "count": lambda parts: np.int64(len(parts)),
    "part": operator.getitem,
    "ramp": ramp,
    # Indexing and scans.
    "select": lambda x, *indices: x[indices],
    "set": set_items,
    **{
        f"set_{op}": partial(update_items, getattr(operator, f"i{op}"))
        for op in OPERATORS
    },
    "put": partial(in_place, np.put),
    "putAlongAxis": partial(in_place, np.put_along_axis),
    "scatterAdd": partial(in_place, add_at),
    "findFirst": find_first,
    "cummin": partial(accumulate, np.minimum),
    "cummax": partial(accumulate, np.maximum),
    "scan": scan,
    "lastNonzero": lambda x, y: np.where(y, y, x),
    # Rearranging and statistics.
    "unstack": lambda x, axis: np.unstack(x, axis=axis),
    "roll": lambda x, shifts, axes: np.roll(x, shifts, to_tuple(axes)),
    "pad": pad,
    "meshgrid": lambda arrays, indexing: np.meshgrid(*arrays, indexing=indexing),
    "flipInPlace": flip_in_place,
    "average": average,
    # Sorting.
    "sort": sort,
    "argsort": argsort,
    "topK": top_k,
    "uniqueValues": partial(np.unique, equal_nan=False),
    **{name: partial(median, getattr(np, name)) for name in ("median", "nanmedian")},
    **{
        name: partial(quantile, getattr(np, name))
        for name in ("quantile", "nanquantile", "percentile", "nanpercentile")
    },
}
