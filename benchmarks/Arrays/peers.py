"""The array workloads in PyTorch, CuPy, JAX, CUB and NumPy, and as plain loops."""

import ctypes
import importlib
import math
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import bare_cub
import timing

Call = Callable[[], Any]
# A function, and what makes its arguments. Those can be large.
Workload = tuple[Callable[..., Any], Callable[[], tuple[Any, ...]]]


@dataclass
class Library:
    """A NumPy-like module, and what differs between those."""

    module: Any
    version: str
    erf: Callable[[Any], Any]
    # A row-major copy.
    copy: Callable[[Any], Any]
    wait: Callable[[Any], Any]
    to_numpy: Callable[[Any], Any]
    # Gives unused memory back to the device.
    release: Callable[[], Any] = lambda: None
    prepare: Callable[[Any], Any] = lambda function: function
    # JAX narrows 64-bit types unless it is told not to.
    allow_64_bits: Callable[[bool], Any] = lambda _: None
    # Compiled functions cannot give a shape that depends on data.
    is_eager: bool = True
    # What makes `asarray` and `arange` use the device.
    placement: dict[str, str] = field(default_factory=dict)

    def convert(self, a: Any, dtype: str) -> Any:
        wanted = getattr(self.module, dtype)
        return a.to(wanted) if hasattr(a, "to") else a.astype(wanted)

    def make_random(self, count: int, start: int) -> Any:
        """The same elements as makeRandom in Workloads.cpp."""
        xp = self.module
        bits = xp.arange(start, start + count, dtype=xp.int32, **self.placement)
        # In place, since several peers share the device's memory.
        for factor in (0x2C1B3C6D, 0x297A2D39, 0x7FEB352D):
            bits *= factor
            bits ^= (bits >> 15) & 0x1FFFF
        bits &= 0x7FFFFF
        values = self.convert(bits, "float32")
        values *= 2.0**-23
        values += 0.5
        self.release()
        return values


def open_library(name: str, on_gpu: bool) -> Library:
    load = importlib.import_module
    if name in ("PyTorch", "torch.compile", "CUB"):
        torch = load("torch")
        library = Library(
            torch,
            "" if name == "CUB" else torch.__version__.partition("+")[0],
            torch.erf,
            lambda a: a.clone(memory_format=torch.contiguous_format),
            lambda _: on_gpu and torch.cuda.synchronize(),
            lambda a: a.cpu().numpy(),
            torch.cuda.empty_cache,
            placement={"device": "cuda" if on_gpu else "cpu"},
        )
        if name == "torch.compile":
            # Many functions here share their code, and differ in their closures.
            load("torch._dynamo").config.recompile_limit = 1000
            library.prepare = partial(torch.compile, dynamic=False)
            library.is_eager = False
        return library
    if name == "JAX":
        jax = load("jax")
        # Left to choose, it would take the CPU if the GPU failed.
        jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
        return Library(
            jax.numpy,
            jax.__version__,
            load("jax.scipy.special").erf,
            jax.numpy.copy,
            jax.block_until_ready,
            jax.device_get,
            prepare=jax.jit,
            allow_64_bits=partial(jax.config.update, "jax_enable_x64"),
            is_eager=False,
        )
    if name == "CuPy":
        cupy = load("cupy")
        return Library(
            cupy,
            cupy.__version__,
            load("cupyx.scipy.special").erf,
            lambda a: a.copy(order="C"),
            lambda _: cupy.cuda.Device().synchronize(),
            cupy.asnumpy,
            cupy.get_default_memory_pool().free_all_blocks,
        )
    numpy = load("numpy")
    erf = load("scipy.special").erf
    version = numpy.__version__ if name == "NumPy" else ""
    return Library(numpy, version, erf, lambda a: a.copy(order="C"), id, numpy.asarray)


def make_algorithms(library: Library, x: Any, y: Any) -> dict[str, Workload]:
    """The same as in Algorithms.cpp."""
    xp, n = library.module, len(x)
    name = xp.__name__
    side, quarter = math.isqrt(n), n // 4

    def square() -> tuple[Any]:
        return (x.reshape(side, side),)

    def indices(count: int, bound: int) -> Any:
        scaled = (y[:count] - 0.5) * bound
        return (scaled.long() if name == "torch" else scaled.astype(int)) % bound

    def scatter_add(bound: int, where: Any, values: Any) -> Any:
        shape = (bound, *values.shape[1:])
        if name == "torch":
            return values.new_zeros(shape).index_add_(0, where, values)
        total = xp.zeros(shape, values.dtype)
        if name == "jax.numpy":
            return total.at[where].add(values)
        xp.add.at(total, where, values)
        return total

    def count(a: Any) -> Any:
        if name == "torch":
            return xp.histc(a, 256, 0.5, 1.5)
        return xp.histogram(a, 256, (0.5, 1.5))[0]

    def neighbours(u: Any) -> Any:
        return (
            xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1)
        )

    rows = n // 256
    workloads: dict[str, Workload] = {
        "cumsum": (lambda a: a.cumsum(0), lambda: (x,)),
        "cumsum_axis0": (lambda a: a.cumsum(0), square),
        "cumsum_axis1": (lambda a: a.cumsum(1), square),
        "sort": (
            lambda a: xp.sort(a)[0] if name == "torch" else xp.sort(a),
            lambda: (x,),
        ),
        "take": (lambda a, i: a[i], lambda: (x, indices(quarter, n))),
        "take_rows": (
            lambda a, i: a[i],
            lambda: (x.reshape(rows, 256), indices(rows, rows)),
        ),
        "roll_stencil": (neighbours, square),
        "histogram": (count, lambda: (x,)),
        "scatter_add": (
            partial(scatter_add, rows),
            lambda: (indices(quarter, rows), x[:quarter]),
        ),
        "scatter_add_rows": (
            partial(scatter_add, 64),
            lambda: (indices(rows, 64), x[: n // 16].reshape(rows, 16)),
        ),
    }
    if library.is_eager:
        workloads["select"] = (lambda a, mask: a[mask], lambda: (x, y > 1))
        workloads["select_fused"] = (lambda a: a[a > 1], lambda: (x,))
    return workloads


def make_workloads(library: Library, n: int) -> dict[str, Workload]:
    """The same expressions and shapes as in Workloads.cpp."""
    xp, erf = library.module, library.erf

    def black_scholes(spot: Any, strike: Any, term: Any) -> Any:
        spread = 0.3 * xp.sqrt(term)
        d1 = (xp.log(spot / strike) + 0.065 * term) / spread
        n1 = 0.5 * (1 + erf(d1 * math.sqrt(0.5)))
        n2 = 0.5 * (1 + erf((d1 - spread) * math.sqrt(0.5)))
        return spot * n1 - strike * xp.exp(-0.02 * term) * n2

    def softmax(a: Any) -> Any:
        e = xp.exp(a - xp.amax(a, 1)[:, None])
        return e / e.sum(1)[:, None]

    def layernorm(a: Any, gain: Any, bias: Any) -> Any:
        c = a - a.mean(1)[:, None]
        return c / xp.sqrt((c * c).mean(1)[:, None] + 1e-5) * gain + bias

    def stencil(u: Any) -> Any:
        return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    def nearest(points: Any, centres: Any) -> Any:
        d = points[:, None, :] - centres[None]
        return (d * d).sum(2).argmin(1)

    x, y = library.make_random(n, 0), library.make_random(n, n)
    side, quarter = math.isqrt(n), n // 4

    def carve(source: Any, rows: int, columns: int) -> Any:
        return source[: rows * columns].reshape(rows, columns)

    def square() -> tuple[Any]:
        return (x.reshape(side, side),)

    return {
        "saxpy": (lambda a, b: 1.5 * a + b, lambda: (x, y)),
        "black_scholes": (
            black_scholes,
            lambda: (x[:quarter], y[:quarter], x[quarter : 2 * quarter]),
        ),
        "sum": (lambda a: a.sum(), lambda: (x,)),
        "sq_distance": (lambda a, b: ((a - b) * (a - b)).sum(), lambda: (x, y)),
        "sum_axis0": (lambda a: a.sum(0), square),
        "sum_axis1": (lambda a: a.sum(1), square),
        "sum_narrow": (lambda a: a.sum(0), lambda: (carve(x, quarter, 3),)),
        "softmax": (softmax, lambda: (x.reshape(-1, 4096),)),
        "softmax/100000": (softmax, lambda: (carve(x, n // 100000, 100000),)),
        "layernorm": (layernorm, lambda: (x.reshape(-1, 4096), y[:4096], y[4096:8192])),
        "stencil": (stencil, square),
        "transpose": (lambda a: library.copy(a.T), square),
        "nearest": (nearest, lambda: (carve(x, n // 256, 16), carve(y, 64, 16))),
        "tiny_chain": (
            lambda a, b: xp.tanh(1.5 * a + b) * b,
            lambda: (x[:1024], y[:1024]),
        ),
        **make_algorithms(library, x, y),
    }


def measure(run: Call, wait: Callable[[Any], Any]) -> float:
    """The median milliseconds for a call, taken as ArrayBenchmark does.

    `run` has been called before, so it has nothing to compile.
    """
    first = timing.time_calls(run, wait, 1)
    if first > 200:
        return first
    once = timing.time_calls(run, wait, 4 if first < 1 else 1)
    count = min(max(int(10 / once), 1), 2000)
    return timing.find_median(
        run, wait, count, 5 if once < 10 else 3 if once < 50 else 1
    )


def bind_workloads(library: Library, n: int) -> dict[str, Callable[[], Call]]:
    """For each workload, what makes its arguments and gives the call."""

    def bind(function: Any, make_arguments: Callable[[], tuple[Any, ...]]) -> Call:
        arguments = make_arguments()
        library.wait(arguments)
        return partial(function, *arguments)

    return {
        name: partial(bind, library.prepare(function), make_arguments)
        for name, (function, make_arguments) in make_workloads(library, n).items()
    }


def bind_cub(library: Library, n: int) -> dict[str, Callable[[], Call]]:
    cub, x = bare_cub.build(), library.make_random(n, 0)
    return {name: partial(bare_cub.prepare, cub, name, x) for name in bare_cub.ROUTINES}


def build_loops(flags: list[str]) -> ctypes.CDLL:
    """Compiles PlainLoops.cpp for this processor."""
    source = Path(__file__).with_name("PlainLoops.cpp")
    flags = ["-O3", "-march=native", "-fopenmp", "-DNDEBUG", "-shared", "-fPIC", *flags]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", *flags, source, "-o", f"{folder}/loops.so"], check=True)
        return ctypes.CDLL(f"{folder}/loops.so")


def bind_openmp(numpy: Library, n: int) -> dict[str, Callable[[], Call]]:
    return bind_loops(numpy, n, build_loops([]), "loop_")


def bind_eigen(numpy: Library, n: int) -> dict[str, Callable[[], Call]]:
    return bind_loops(numpy, n, build_loops(["-I/usr/include/eigen3"]), "eigen_")


def bind_loops(
    numpy: Library, n: int, loops: ctypes.CDLL, prefix: str
) -> dict[str, Callable[[], Call]]:
    """The functions of PlainLoops.cpp whose names have that prefix."""
    x, y = numpy.make_random(n, 0), numpy.make_random(n, n)
    side = math.isqrt(n)
    result_sizes = {
        **dict.fromkeys(["saxpy", "softmax", "layernorm", "transpose"], n),
        **dict.fromkeys(["sum", "sq_distance"], 1),
        **dict.fromkeys(["sum_axis0", "sum_axis1"], side),
        "black_scholes": n // 4,
        "sum_narrow": 3,
        "stencil": (side - 2) ** 2,
        "nearest": n // 256,
    }

    def bind(name: str) -> Call:
        function = loops[prefix + name]
        result = numpy.module.zeros(result_sizes[name], "float32")
        places = [ctypes.c_void_p(a.ctypes.data) for a in (x, y, result)]

        def call() -> Any:
            function(*places, ctypes.c_int64(n))
            return result

        return call

    return {
        name: partial(bind, name)
        for name in result_sizes
        if hasattr(loops, prefix + name)
    }
