"""Cases for array/Sorting.h and array/Quantiles.h."""

from collections.abc import Iterator
from itertools import product

from cases import Case
from formats import ALL, COMPLEX
from spelling import each, literal, long, parts

ORDERS = ["Ascending", "Descending"]
METHODS = ["Linear", "Lower", "Higher", "Nearest", "Midpoint"]
TURNED = "flip(permuteDims(m_int8, [2, 0, 1]), [0])"


def sorts() -> Iterator[Case]:
    for at, name in enumerate(ALL):
        order = ORDERS[at % 2 and name not in COMPLEX]
        yield Case(f"sort(x_{name}, -1, {order})")
        yield Case(f"argsort(rows_{name}, 1, Ascending)")
    for function, order in product(("sort", "argsort"), ORDERS):
        is_first = (function, order) == ("sort", "Ascending")
        yield Case(f"{function}(x_float32, 0, {order})", essential=is_first)
        yield Case(f"{function}(m_complex64, 2, {order})")
        for axis in (0, 1, -1, None, 3):
            yield Case(f"{function}({TURNED}, {axis}, {order})")
        for shape in ((1, 100003, 1), (7, 14300, 1), (7700, 13, 1), (1, 2049, 4)):
            yield Case(f"{function}({long(shape)}, 1, {order})")
    yield from each(
        "argsort(x_complex128, 0, Ascending)",
        "argsort(h_float16, 1, Descending)",
        "argsort(broadcastTo(z_int8, [2, 257]), 1, Descending)",
        f"sort({long([100003], 'float64')}, 0, Descending)",
        "sort(e_int8, 0, Ascending)",
        "sort(z_int8, None, Ascending)",
        "sort(z_int8, -1, Ascending)",
    )
    for k, axis in ((0, 0), (1, 1), (3, -1), (37, 2), (38, 2), (-1, 0), (9, None)):
        yield from parts(f"topK(h_float32, {k}, {axis}, Descending)", 2)
    yield from parts("topK(long_int8, 600, 0, Ascending)", 2)


def sets() -> Iterator[Case]:
    sources = ["m_bool", TURNED, "long_int8", "h_float32", "x_float16", "m_complex64"]
    for source in [*sources, "z_int8", "rows_int8"]:
        # Either zero may stand for both.
        yield Case(f"unique({source})", signed="False")
        yield Case(f"uniqueValues({source})", signed="False")
        yield from parts(f"uniqueAll({source})", 4, signed="False")
    for source in (TURNED, "h_float32"):
        yield from parts(f"uniqueCounts({source})", 2)
        yield Case(f"part(uniqueInverse({source}), 0)")
        # NumPy puts the NaNs in no particular order.
        yield Case(f"part(uniqueInverse({source}), 1)", checked=f"~isnan({source})")
    yield Case("isin(x_float32, a_float32)", essential=True)
    yield from each(
        f"isin(m_int8, {literal([[7, -3], [7, 300]])})",
        "isin(p_int8, p_float32)",
        "isin(x_uint8, x_int8)",
        "isin(x_complex64, a_complex64)",
        "isin(long_int8, n_int8)",
        "isin(z_int8, z_int8)",
        "isin(m_int8, e_int8)",
        "isin(rows_int8, m_int8)",
    )


def quantiles() -> Iterator[Case]:
    def near(text: str) -> Case:
        return Case(text, ulps=8, floor=16, signed="False")

    # NumPy interpolates between infinities in a way that gives NaN.
    holes = "where(isinf(h_float32), 1, h_float32)"
    for name in ("bool", "int8", "uint64", "float16", "float64"):
        yield near(f"median(m_{name}, [0, 2])")
    yield Case("median(p_float32, None)", essential=True)
    for axes in (None, 0, -1, "[1], KeepDims", "None, KeepDims", 3, [0, 0]):
        yield near(f"median(m_float32, {axes})")
    for function in ("median", "nanmedian"):
        yield near(f"{function}(h_float32, 2)")
        yield near(f"{function}({long([2, 50050])}, 1)")
        yield near(f"{function}(rows_float32, 0)")
        yield near(f"{function}(z_float32, None)")
    several = literal([[0, 0.125], [0.7, 1]], "float64")
    for method in METHODS:
        for q in (0.125, 0.375, several):
            yield near(f"quantile(m_float32, {q}, 2, {method})")
        yield near(f"quantile(m_int8, 0.3, [0, 1], {method}, KeepDims)")
        yield near(f"quantile({holes}, 0.25, 2, {method})")
        yield near(f"nanquantile({holes}, 0.25, 2, {method})")
    for q in (0, 1, 0.0, 1.0, -0.5, 1.5, literal([0.5, 2], "float64")):
        yield near(f"quantile(m_float32, {q}, 1, Linear)")
    for function in ("percentile", "nanpercentile"):
        for q in (30, 99.5, literal([25, 50], "float32"), 101):
            yield near(f"{function}({holes}, {q}, 2, Linear, KeepDims)")
    yield near("quantile(m_complex64, 0.5, None, Linear)")
