"""The sweep's cases in the peers."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from peers import Call, Library
from sweep_cases import Case, Operand, list_cases

PERIOD = 65521


def write_values(path: Path) -> None:
    """Each of a case's operands repeats one row."""
    np.save(path, np.random.default_rng(1).uniform(1, 5, (2, PERIOD)).astype("float32"))


def make_operand(library: Library, period: Any, operand: Operand) -> Any:
    xp = library.module
    typed = library.convert(xp.asarray(period, **library.placement), operand.dtype)
    if operand.dtype == "complex64":
        typed = typed * (1 + 2j)
    end = operand.offset + math.prod(operand.extents)
    whole = xp.tile(typed, (end // PERIOD + 1,))[operand.offset : end]
    return whole.reshape(operand.extents)


def apply(library: Library, case: Case, *arguments: Any) -> Any:
    """As `bind` in SweepBenchmark.cpp. Views are made here, where JAX fuses them."""
    xp, axes = library.module, case.axes
    is_torch = xp.__name__ == "torch"
    permute = xp.permute if is_torch else xp.transpose
    views = [
        permute(x[..., :: each.last_step], each.get_order())
        for x, each in zip(arguments, case.operands, strict=False)
    ]
    a, b, axis = views[0], views[-1], axes[0] if axes else 0

    def softmax() -> Any:
        e = xp.exp(a - xp.amax(a, axis, keepdims=True))
        return e / e.sum(axis, keepdims=True)

    def pad() -> Any:
        widths = [(1, 1) if i in axes else (0, 0) for i in range(a.ndim)]
        if is_torch:
            return xp.nn.functional.pad(a, [n for pair in widths[::-1] for n in pair])
        return xp.pad(a, widths)

    operations: dict[str, Callable[[], Any]] = {
        "scale": lambda: 2 * a + 1,
        "add": lambda: a + b,
        "copy": lambda: library.copy(a),
        "sum": lambda: a.sum(axes),
        "max": lambda: xp.amax(a, axes),
        "argmax": lambda: a.argmax(axis),
        "var": lambda: a.var(axes, correction=0) if is_torch else a.var(axes),
        "softmax": softmax,
        "cumsum": lambda: a.cumsum(axis),
        "concat": lambda: xp.concatenate([a, b], axis),
        "stack": lambda: xp.stack([a, b], axis),
        "roll": lambda: xp.roll(a, (1,) * len(axes), axes),
        "flip": lambda: a.flip(axes) if is_torch else library.copy(xp.flip(a, axes)),
        "pad": pad,
        "take": lambda: a[(slice(None),) * axis + (arguments[-1],)],
    }
    return operations[case.operation]()


def bind_sweep(
    library: Library, setting: tuple[Path, int, bool]
) -> dict[str, Callable[[], Call]]:
    """The setting is the file of values, the divisor, and whether to widen floats."""
    path, divisor, is_reference = setting
    values = np.load(path)
    wider = {"float16": "float64", "float32": "float64", "complex64": "complex128"}

    def prepare(case: Case) -> Call:
        library.allow_64_bits(True)
        arguments = []
        for period, operand in zip(values, case.operands, strict=False):
            x = make_operand(library, period, operand)
            if is_reference:
                x = library.convert(x, wider.get(operand.dtype, operand.dtype))
            arguments.append(x)
        if case.operation == "take":
            extent = case.operands[0].extents[case.axes[0]]
            indices = (np.arange(extent) * 1000003 + 7) % extent
            arguments.append(library.module.asarray(indices, **library.placement))
        library.wait(arguments)
        return partial(functions[case], *arguments)

    functions = {
        case: library.prepare(partial(apply, library, case))
        for case in list_cases(divisor)
    }
    return {str(case): partial(prepare, case) for case in functions}
