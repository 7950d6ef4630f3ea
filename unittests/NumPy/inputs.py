"""The arrays that cases read. Each is named for its role and type: x_float32.

x     special values, then numbers of every size
a, b  every pair of special values, then numbers of every size
p, q  moderate numbers
n     small counts (integers only)
t     numbers on and beside ties of the short floats
e     no elements; rows is of shape (0, 3), and z of rank 0
m     three axes of magnitudes near 1, with repeats
h     the same with NaN and infinities (inexact types only)
"""

from collections.abc import Iterator

import numpy as np
from formats import ALL, COMPLEX, FORMATS, INEXACT, INTEGERS, to_type

BLOCK = (5, 7, 37)


def combine(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    result = np.asarray(real).astype(complex)
    result.imag = imaginary
    return result


def special_values(name: str) -> np.ndarray:
    if name not in INEXACT:
        if name == "bool":
            return np.array([False, True])
        low, high = np.iinfo(name).min, np.iinfo(name).max
        values = [0, 1, 2, 3, 7, 8, 64, -1, -3, -7, low, low + 1, high, high // 2 + 1]
        return np.array([value % 2**64 for value in values], np.uint64).astype(name)
    form = FORMATS[name]
    tiny = form.smallest_normal * form.epsilon
    values = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 0.5, -2, tiny, form.largest]
    if name in COMPLEX:
        return combine(*np.meshgrid(values, values)).ravel()
    return np.array([*values, -form.largest, -form.smallest_normal, 2.5, 3])


class Maker:
    def __init__(self, rng: np.random.Generator, name: str, size: int) -> None:
        self.rng, self.name, self.size = rng, name, size

    def signs(self, shape: int | tuple[int, ...]) -> np.ndarray:
        return self.rng.choice([-1, 1], shape)

    def any_part(self) -> np.ndarray:
        rng, size, form = self.rng, self.size, FORMATS[self.name]
        top = form.max_exponent
        small = np.exp2(rng.uniform(-form.digits, 0, size))
        kinds = [
            rng.uniform(0, 1, size),
            rng.uniform(0, 10, size),
            rng.uniform(0, top * 0.72, size),
            np.exp2(rng.uniform(-top - form.digits, top, size)),
            1 + small * self.signs(size),
            small,
        ]
        return np.choose(rng.integers(0, len(kinds), size), kinds) * self.signs(size)

    def any_values(self) -> np.ndarray:
        if self.name in COMPLEX:
            return combine(self.any_part(), self.any_part())
        if self.name in INEXACT:
            return self.any_part()
        if self.name == "bool":
            return self.rng.random(self.size) < 0.5
        bits = self.rng.integers(0, 2**64, self.size, np.uint64).astype(self.name)
        return bits >> self.rng.integers(0, bits.itemsize * 8, self.size, bits.dtype)

    def padded(self, first: np.ndarray) -> np.ndarray:
        return np.concatenate([first.ravel(), self.any_values()])[: self.size]

    def pair(self) -> list[np.ndarray]:
        special = special_values(self.name)
        if self.name in COMPLEX:
            return [self.padded(self.rng.choice(special, 225)) for _ in range(2)]
        return [self.padded(side) for side in np.meshgrid(special, special)]

    def moderate(self, shape: int | tuple[int, ...], spread: float) -> np.ndarray:
        if self.name == "bool":
            return self.rng.random(shape) < 0.7
        if self.name in INTEGERS:
            return self.rng.integers(0 if self.name[0] == "u" else -9, 10, shape)
        sizes = np.exp2(self.rng.integers(-64, 65, shape) / 64 * spread)
        if self.name in COMPLEX:
            return sizes * np.exp(1j * self.rng.integers(0, 99, shape))
        return sizes * self.signs(shape)

    def ties(self) -> np.ndarray:
        rng, size = self.rng, self.size
        digits = rng.choice([8, 11], size)
        odd = 2**digits + 2 * rng.integers(0, 2 ** (digits - 1)) + 1
        nudge = rng.integers(-1, 2, size)
        if self.name in INEXACT:
            near = odd * (1 + nudge * FORMATS[self.name].epsilon) * self.signs(size)
            return np.ldexp(near, rng.integers(-36, 6, size))
        shift = rng.integers(1, np.dtype(self.name).itemsize * 8 - digits)
        return (odd << shift) + nudge

    def with_holes(self) -> np.ndarray:
        values = self.moderate(BLOCK, 1)
        holes = self.rng.random(BLOCK) < 0.04
        values[holes] = self.rng.choice([np.nan, np.inf, -np.inf], holes.sum())
        values[0, 0], values[0, 1], values[0, 2] = np.nan, np.inf, -np.inf
        return values

    def roles(self) -> Iterator[tuple[str, np.ndarray]]:
        yield "x", self.padded(special_values(self.name))
        yield from zip("ab", self.pair(), strict=True)
        yield "p", self.moderate(self.size, 3)
        yield "q", self.moderate(self.size, 2)
        yield "e", np.zeros(0)
        yield "rows", np.zeros((0, 3))
        yield "z", np.array(3)
        yield "m", self.moderate(BLOCK, 1)
        if self.name in INEXACT:
            yield "h", self.with_holes()
        if self.name in INTEGERS:
            yield "n", self.rng.integers(0, 70, self.size)
        if self.name[-2:] in ("32", "64") and self.name not in COMPLEX:
            yield "t", self.ties()


def make_inputs(rng: np.random.Generator, size: int) -> dict[str, np.ndarray]:
    inputs = {
        f"{role}_{name}": to_type(values, name)
        for name in ALL
        for role, values in Maker(rng, name, size).roles()
    }
    inputs["long_int8"] = rng.integers(-100, 101, 100100, np.int8)
    return inputs
