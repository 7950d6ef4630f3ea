"""Short ways to write the operands of cases."""

from collections.abc import Iterator, Sequence

import numpy as np
from cases import Case

WHOLE = "Slice(None, None, 1)"


def literal(values: object, name: str = "int64") -> str:
    """An array with these elements, which may be nested lists."""
    array = np.asarray(values)
    items = (array.astype(int) if array.dtype == bool else array).ravel().tolist()
    flat = f"array({items}, {name})"
    return flat if array.ndim == 1 else f"reshape({flat}, {list(array.shape)})"


def mask(values: object) -> str:
    return literal(values, "bool")


def ramp(shape: Sequence[int], name: str = "int32", first: int = 1) -> str:
    """Counts up, so that a misplaced element shows."""
    return f"ramp({[int(extent) for extent in shape]}, {name}, {first})"


def head(source: str, count: int) -> str:
    return f"at({source}, Slice(0, {count}, 1))"


def long(shape: Sequence[int], name: str = "int8") -> str:
    """Up to 100100 numbers from -100 to 100."""
    source = f"reshape({head('long_int8', int(np.prod(shape)))}, {list(shape)})"
    return source if name == "int8" else f"astype({source}, {name})"


def outline(text: str) -> Case:
    """Compares the type and the shape, or the refusal: most need no kernel."""
    return Case(text, checked="False")


def each(*texts: str) -> Iterator[Case]:
    return map(Case, texts)


def parts(text: str, count: int, **options: object) -> Iterator[Case]:
    """For a function with several results."""
    return (Case(f"part({text}, {at})", **options) for at in range(count))
