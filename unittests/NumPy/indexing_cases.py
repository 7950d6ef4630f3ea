"""Cases for indexing with arrays, array/Indexing.h and array/Scans.h."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from cases import Case
from formats import ALL, INEXACT, INTEGERS
from oracle import OPERATORS, Oracle
from spelling import WHOLE, each, head, literal, long, mask, outline, parts, ramp

BLOCK = ramp([3, 4, 5])
VECTOR = ramp([6])
PAIR = literal([2, 0])
COLUMN = literal([[1], [-1], [0]])
NO_INDEX = literal([])
ROWS = mask([1, 0, 1])
FACE = mask(np.arange(20).reshape(4, 5) % 3 == 0)

# Indices for BLOCK that show each of NumPy's rules.
RULES = [
    PAIR,
    f"{WHOLE}, {PAIR}",
    f"Ellipsis, {COLUMN}",
    f"{COLUMN}, {PAIR}",
    f"{COLUMN}, {PAIR}, {PAIR}",
    # The new axes go first if anything separates the arrays and integers.
    f"{WHOLE}, {COLUMN}, {PAIR}",
    f"{COLUMN}, {WHOLE}, {PAIR}",
    f"1, {WHOLE}, {PAIR}",
    f"{WHOLE}, 1, {PAIR}",
    f"{WHOLE}, {PAIR}, NewAxis, {PAIR}",
    f"{WHOLE}, {PAIR}, Ellipsis, {PAIR}",
    f"NewAxis, {PAIR}, Slice(None, None, -2)",
    f"{literal(1)}, {WHOLE}, {literal(-2)}",
    literal([1, 1, -2, 0, 1]),
    f"{WHOLE}, {NO_INDEX}",
    f"Slice(0, 0, 1), {PAIR}",
    ROWS,
    f"{WHOLE}, {FACE}",
    f"Ellipsis, {mask([0, 1, 1, 0, 1])}",
    f"greater(remainder({BLOCK}, 7), 3)",
    f"{ROWS}, {WHOLE}, {PAIR}",
    f"{ROWS}, {COLUMN}",
    f"{ROWS}, {mask([0, 1, 0, 1])}",
    f"{ROWS}, {mask([0, 1, 0, 0])}",
    f"-1, {FACE}",
    mask([0, 0, 0]),
    mask(True),
    mask(False),
    f"{WHOLE}, {mask(True)}, {PAIR}",
    f"{mask(True)}, {WHOLE}, {mask(True)}",
    f"Ellipsis, {mask(False)}, 1",
]
BAD_INDICES = [
    literal([0, 3]),
    literal([-4]),
    literal([2**32]),
    literal([-(2**63)]),
    literal([255], "uint8"),
    f"{WHOLE}, {PAIR}, {literal([5, 0])}",
    f"3, {PAIR}",
    literal([0.0], "float32"),
    literal([0.0], "complex64"),
    f"{PAIR}, {literal([0, 1, 2])}",
    f"{PAIR}, {PAIR}, {PAIR}, {PAIR}",
    f"Ellipsis, {PAIR}, Ellipsis",
    f"Slice(None, None, 0), {PAIR}",
    mask([1, 0]),
    mask([1]),
    FACE,
    f"{WHOLE}, {WHOLE}, {FACE}",
    f"{ROWS}, {mask([1, 1, 1, 0])}",
    f"{mask(False)}, {PAIR}",
]


def random_selection(rng: np.random.Generator, masks: bool) -> tuple[str, str]:
    """A writable view and indices for it, with at least one array among them."""
    shape = rng.integers(1, 5, rng.integers(1, 5)).tolist()
    order = rng.permutation(len(shape)).tolist()
    source = ramp(shape)
    if rng.random() < 0.4:
        source = f"flip(permuteDims({source}, {order}), [{order[0]}])"
        shape = [shape[axis] for axis in order]
    common = rng.integers(1, 4, rng.integers(0, 3))
    kinds = ["array", "array", "slice", "integer"] + ["mask"] * 2 * masks
    indices: list[str] = []
    axis, chosen = 0, rng.integers(len(shape))
    while axis < len(shape):
        kind = rng.choice(kinds[:1] + kinds[4:] if axis == chosen else kinds)
        extent, rank = shape[axis], 1
        if kind == "array":
            own = [rng.choice([1, n, n]) for n in common[rng.integers(0, 2) :]]
            name = rng.choice(["int64", rng.choice(INTEGERS)])
            low = 0 if name[0] == "u" else -extent
            indices.append(literal(rng.integers(low, extent, own), name))
        elif kind == "mask":
            rank = min(rng.choice([0, 1, 1, 2, 3]), len(shape) - axis)
            flags = np.zeros(shape[axis : axis + rank], bool)
            count = common[-1] if common.size else rng.integers(0, 4)
            flags.flat[rng.permutation(flags.size)[:count]] = True
            indices.append(mask(flags))
        elif kind == "slice":
            indices.append(rng.choice([WHOLE, WHOLE, "Slice(-1, None, -2)"]))
        else:
            indices.append(str(rng.integers(-extent, extent)))
        axis += rank
        if rng.random() < 0.15:
            indices.append("NewAxis")
    if WHOLE in indices and rng.random() < 0.5:
        indices[indices.index(WHOLE)] = "Ellipsis"
    return source, ", ".join(indices)


def reads(rng: np.random.Generator, oracle: Oracle, draws: int) -> Iterator[Case]:
    for at, indices in enumerate(RULES + BAD_INDICES):
        yield Case(f"select({BLOCK}, {indices})", essential=at in (6, 17))
    for name in INTEGERS:
        # Adding the extent to a negative index overflows the narrow types.
        values = [0, 127, 5] if name[0] == "u" else [-1, 127, -128]
        yield Case(f"select({ramp([300])}, {literal(values, name)})")
    for name in ("bool", "uint8", "float16", "bfloat16", "float64", "complex128"):
        yield Case(f"select(x_{name}, n_uint8)")
        yield Case(f"select(x_{name}, x_bool)")
    yield from each(
        f"select(z_int32, {mask(True)})",
        f"select(z_int32, {PAIR})",
        f"select(e_int32, {NO_INDEX})",
        f"select(e_int32, {literal([0])})",
        "select(e_int32, e_bool)",
        f"select(broadcastTo({VECTOR}, [3, 6]), {PAIR}, {PAIR})",
        f"select(add({BLOCK}, 1), flip({PAIR}, [0]))",
        f"select({VECTOR}, select({PAIR}, {literal([1, 0, 0])}))",
        f"sum(select({ramp([201, 3])}, long_int8), [0])",
        f"select({ramp([100100])}, greater(long_int8, 30))",
        f"select({ramp([1001, 3])}, greater({long([1001])}, 0))",
    )
    for at in range(16 * draws):
        source, indices = random_selection(rng, masks=at % 2 == 0)
        yield Case(f"select({source}, {indices})")
    for _ in range(300 * draws):
        source, indices = random_selection(rng, masks=False)
        text = f"select({source}, {indices})"
        if oracle.find_type(text) != "fault":
            yield outline(text)


def make_value(oracle: Oracle, source: str, indices: str, dropped: int = 0) -> str:
    """Distinct values for a selection, without its first `dropped` axes."""
    text = f"select({source}, {indices})"
    if oracle.find_type(text) in ("none", "fault"):
        return "7"
    return ramp(oracle.evaluate(text).shape[dropped:], first=1000)


def writes(rng: np.random.Generator, oracle: Oracle, draws: int) -> Iterator[Case]:
    for at, indices in enumerate(RULES + BAD_INDICES):
        value = make_value(oracle, BLOCK, indices)
        yield Case(f"set({BLOCK}, {value}, {indices})", essential=at == 13)
    twice = literal([1, -5, 4, 1])
    for op in OPERATORS:
        yield Case(f"set_{op}({ramp([6], first=20)}, {ramp([4])}, {twice})")
    odd = mask([0, 1, 0, 1, 0, 1])
    values = ["-3", "2.5", str(2**40), "z_float64", ramp([1]), ramp([2]), ramp([3])]
    for value, indices in product(values, (odd, literal([5, 1, 3]))):
        yield Case(f"set({VECTOR}, {value}, {indices})")
        yield Case(f"set_add({VECTOR}, {value}, {indices})")
    for name in ("bool", "int8", "float16", "complex128"):
        yield Case(f"set(copy(x_{name}), p_{name}, n_uint16)")
    yield from each(
        f"set({VECTOR}, {ramp([1, 1, 2], first=9)}, {PAIR})",
        f"set({VECTOR}, {ramp([2, 2])}, {PAIR})",
        f"set({BLOCK}, {ramp([4, 1], first=99)}, {ROWS})",
        f"set({BLOCK}, {ramp([3, 1], first=99)}, {WHOLE}, {FACE})",
        f"set({BLOCK}, {ramp([7], first=99)}, {WHOLE}, {FACE})",
        f"set_mul({BLOCK}, -1, {WHOLE}, {FACE})",
        f"set_truediv({ramp([6], 'float32')}, 4, {odd})",
        f"set(broadcastTo({VECTOR}, [3, 6]), 0, {PAIR})",
        f"set(broadcastTo({VECTOR}, [6]), 0, {odd})",
        f"set(copy(z_int32), 5, {mask(True)})",
        f"set({ramp([201])}, {ramp([100100])}, long_int8)",
        f"set_add({ramp([201])}, {ramp([100100])}, long_int8)",
        f"set({ramp([100100])}, 0, greater(long_int8, 30))",
        f"set({ramp([100100])}, select(long_int8, less(long_int8, 9)), "
        "less(long_int8, 9))",
    )
    for at in range(12 * draws):
        source, indices = random_selection(rng, masks=at % 2 == 0)
        value = make_value(oracle, source, indices, rng.choice([0, 0, 1, 9]))
        yield Case(f"{rng.choice(['set', 'set_add'])}({source}, {value}, {indices})")


def taking(rng: np.random.Generator) -> Iterator[Case]:
    for axis in ("", ", 0", ", -2", ", 2", ", 3"):
        yield Case(f"take({BLOCK}, {COLUMN}{axis})")
        yield outline(f"take({BLOCK}, {literal(1)}{axis})")
        yield outline(f"take({BLOCK}, {NO_INDEX}{axis})")
    yield from each(
        f"take(permuteDims({BLOCK}, [2, 0, 1]), {literal([59, -60, 17])})",
        f"take({BLOCK}, {literal([60])})",
        f"take({BLOCK}, {literal([-5], 'int8')}, 1)",
        f"take({BLOCK}, {literal([1.0], 'float64')})",
        f"take(z_int8, {literal([0, -1])})",
        f"take(e_int8, {literal([0])})",
        f"take(rows_int8, {PAIR}, 1)",
        f"takeAlongAxis({BLOCK}, {PAIR}, 0)",
        f"takeAlongAxis({BLOCK}, {literal([[[5]]])}, 2)",
        f"takeAlongAxis({BLOCK}, {literal(np.zeros((2, 4, 5), int))}, 1)",
        f"takeAlongAxis({ramp([1, 5])}, {COLUMN}, 1)",
        f"put({BLOCK}, {literal([7, -1, 7, 30, 2])}, {ramp([2], first=99)})",
        f"put({BLOCK}, {COLUMN}, {ramp([2, 4], first=99)})",
        f"put(permuteDims({BLOCK}, [2, 0, 1]), {literal([7, 31])}, -1)",
        f"put({BLOCK}, {literal([0, 60])}, 0)",
        f"put({BLOCK}, {NO_INDEX}, 0)",
        f"putAlongAxis({BLOCK}, {PAIR}, 0, 0)",
        f"putAlongAxis({BLOCK}, {literal([[[4]]])}, 0, 1)",
    )
    for axis, shape in ((0, [2, 4, 5]), (1, [3, 6, 1]), (-1, [1, 4, 2])):
        indices = literal(rng.integers(-3, 3, shape), "int16")
        yield Case(f"takeAlongAxis({BLOCK}, {indices}, {axis})")
        value = ramp(shape, first=99)
        yield Case(f"putAlongAxis({BLOCK}, {indices}, {value}, {axis})")


def adding() -> Iterator[Case]:
    twice = literal([1, -2, 0, 1])
    for name in ("bool", "int8", "uint64", "float16", "float64", "complex64"):
        yield Case(f"scatterAdd({ramp([3], name, 0)}, {twice}, {ramp([4], name)}, 0)")
    yield from each(
        f"scatterAdd({BLOCK}, {twice}, {ramp([3, 4, 5])}, 1)",
        f"scatterAdd({BLOCK}, {COLUMN}, {ramp([3, 1])}, -1)",
        f"scatterAdd({BLOCK}, {twice}, 2, 0)",
        f"scatterAdd({BLOCK}, {twice}, {ramp([3])}, 0)",
        f"scatterAdd({BLOCK}, {literal([3])}, 2, 0)",
        f"scatterAdd({BLOCK}, {twice}, 2, 3)",
        f"scatterAdd({BLOCK}, {NO_INDEX}, 2, 0)",
    )
    for name in ("int32", "float32"):
        values = f"flip({long([100100], name)}, [0])"
        text = f"scatterAdd({ramp([201], name)}, long_int8, {values}, 0)"
        yield Case(text, essential=name == "int32")


def finding() -> Iterator[Case]:
    sparse = f"greater({long([11, 70, 130])}, 97)"
    yield from parts(f"nonzero({sparse})", 3)
    yield from parts("nonzero(rows_int8)", 2)
    for source in (sparse, "x_float16", "x_complex64", "e_bool", "z_int8"):
        yield Case(f"count(nonzero({source}))")
        for function in ("flatnonzero", "argwhere", "findFirst"):
            yield Case(f"{function}({source})")
    yield from (Case(f"findFirst({sparse}, {axis})") for axis in (0, -1, 3))
    yield from each(
        "findFirst(greater(long_int8, 100))",
        "findFirst(rows_int8, 0)",
        "argwhere(permuteDims(m_bool, [2, 0, 1]))",
    )
    runs = [-np.inf, -1, -0.0, 0, 0.5, 0.5, 3, np.inf, np.nan, np.nan]
    steps = literal([-9, -3, -3, 0, 7, 7, 7, 100], "int8")
    for side in ("Left", "Right"):
        for name in ("float16", "float32", "complex128"):
            values = "p_complex128" if name == "complex128" else f"x_{name}"
            yield Case(f"searchsorted({literal(runs, name)}, {values}, {side})")
        for values in ("m_int8", "7", "6.5", "300", "x_uint8", "e_int8"):
            yield Case(f"searchsorted({steps}, {values}, {side})")
        yield Case(f"searchsorted(e_int8, m_int8, {side})")
        yield Case(f"searchsorted({ramp([100003], first=-50)}, long_int8, {side})")
    yield from each(f"searchsorted({BLOCK}, 1, Left)", "searchsorted(z_int8, 1, Left)")


def functions(rng: np.random.Generator) -> Iterator[Case]:
    yield from taking(rng)
    yield from adding()
    yield from finding()


def scans() -> Iterator[Case]:
    for function, name in product(("cumsum", "cumprod", "cummin", "cummax"), ALL):
        yield Case(f"{function}(rows_{name}, 1)")
    for function, name, axis in [
        ("cumsum", "bool", None),
        ("cumsum", "uint8", 0),
        ("cumsum", "float16", -1),
        ("cumsum", "bfloat16", 1),
        ("cumsum", "float64", None),
        ("cumsum", "complex64", 2),
        ("cumprod", "int16", 1),
        ("cumprod", "float32", 2),
        ("cumprod", "complex128", 0),
    ]:
        ulps = 32 if name in INEXACT else 0
        floor = 32 if function == "cumsum" else 0
        yield Case(f"{function}(m_{name}, {axis})", "", ulps, floor, signed="False")
    for function in ("cummin", "cummax"):
        for operands in ("h_float32, 2", "m_uint64, 0", "m_bool, 1", "m_complex64, 2"):
            yield Case(f"{function}({operands})")
    layouts = [(1, 100100, 1), (7, 14300, 1), (7700, 13, 1), (1, 25025, 4)]
    for shape in [*layouts, (1, 100, 1001), (11, 130, 70), (1, 513, 1)]:
        yield Case(f"cumsum({long(shape)}, 1)", essential=shape[1] == 100100)
    rare = f"multiply({long([3, 5003])}, greater({long([3, 5003])}, 98))"
    yield from each(
        f"cumsum({long([100003], 'float32')}, 0)",
        f"cummax(add({long([100003])}, {ramp([100003])}), 0)",
        "cumsum(flip(permuteDims(m_int8, [2, 0, 1]), [0]), None)",
        "cumsum(broadcastTo(x_int8, [3, 389]), 0)",
        "cumsum(x_int8, 0, int8)",
        "cumsum(p_float32, 0, int32)",
        "cumsum(x_int8, 0, bool)",
        f"cumprod({head('p_int8', 9)}, 0, float32)",
        "cumsum(z_int8, None)",
        "cumsum(e_int8, None)",
        "cumsum(rows_int8, 0)",
        "cumsum(m_int8, 3)",
        "cummin(m_int8, -4)",
        f"scan({rare}, lastNonzero, 1)",
        f"scan({rare}, lastNonzero, 0, 5)",
        "scan(m_uint16, bitwiseXor, None)",
        "scan(m_int32, add, -1, 100)",
        "scan(e_int32, add, 0, 100)",
    )
