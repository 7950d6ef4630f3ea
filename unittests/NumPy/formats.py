"""The element types, and exact rounding to them."""

from dataclasses import dataclass

import numpy as np

SIGNED = ["int8", "int16", "int32", "int64"]
INTEGERS = SIGNED + ["u" + name for name in SIGNED]
SHORT = ["float16", "bfloat16"]
FLOATS = [*SHORT, "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
INEXACT = FLOATS + COMPLEX
REAL = ["bool", *INTEGERS, *FLOATS]
ALL = REAL + COMPLEX


@dataclass
class Format:
    digits: int
    max_exponent: int

    @property
    def epsilon(self) -> float:
        return 2.0 ** (1 - self.digits)

    @property
    def largest(self) -> float:
        return (2 - self.epsilon) * 2.0**self.max_exponent

    @property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.max_exponent)


FORMATS = {
    "float16": Format(11, 15),
    "bfloat16": Format(8, 127),
    "float32": Format(24, 127),
    "float64": Format(53, 1023),
    "complex64": Format(24, 127),
    "complex128": Format(53, 1023),
}


def to_type(values: np.ndarray, name: str) -> np.ndarray:
    """Like astype, rounding once. NumPy has no bfloat16: float32 holds it."""
    values = np.asarray(values)
    if name not in SHORT:
        return values.astype(name)
    form = FORMATS[name]
    wide = values.real.astype(np.longdouble)
    exponent = np.maximum(np.frexp(wide)[1], 2 - form.max_exponent) - form.digits
    rounded = np.ldexp(np.rint(np.ldexp(wide, -exponent)), exponent)
    return np.asarray(rounded).astype("float32" if name == "bfloat16" else name)


def to_bytes(values: np.ndarray, name: str) -> bytes:
    if name == "bfloat16":
        return (values.view(np.uint32) >> 16).astype(np.uint16).tobytes()
    return values.tobytes()


def widen(values: np.ndarray) -> np.ndarray:
    return values.astype(np.clongdouble if values.dtype.kind == "c" else np.longdouble)
