"""The files and flags with which each library runs the five programs."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import peers

wavfile = importlib.import_module("scipy.io.wavfile")


@dataclass(frozen=True)
class Program:
    # The function of that name in each peer's module takes the file and flags.
    function: str
    file: str
    flags: dict[str, int]
    # What the program prints, and its peers return.
    figure: str


PROGRAMS = {
    "KMeans": Program(
        "kmeans", "points.npy", {"clusters": 64, "rounds": 20}, "mean squared distance"
    ),
    "Wave": Program(
        "wave", "speeds.npy", {"pictures": 4, "steps": 250}, "root mean square"
    ),
    "NBody": Program("nbody", "bodies.npy", {"steps": 20}, "kinetic energy"),
    "LogisticRegression": Program(
        "logistic_regression", "table.npy", {"steps": 200}, "training loss"
    ),
    "Spectrogram": Program(
        "spectrogram", "sound.wav", {"window": 1024, "hop": 256}, "mean level"
    ),
}


def write_inputs(folder: Path, divisor: int) -> None:
    rng = np.random.default_rng(1)
    root = math.isqrt(divisor)

    def draw(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, np.float32)

    count = (1 << 22) // divisor
    points = draw(64, 16)[rng.integers(0, 64, count)] + draw(count, 16)
    np.save(folder / "points.npy", points)

    line = np.linspace(0, 1, 4096 // root, dtype=np.float32)
    lens = (line[:, None] - 0.5) ** 2 + (line - 0.6) ** 2
    np.save(folder / "speeds.npy", 0.6 - 0.25 * np.exp(-((lens / 0.04) ** 2)))

    count = (1 << 14) // root
    masses = np.full((count, 1), 1 / count, np.float32)
    bodies = np.hstack([draw(count, 3), 0.3 * draw(count, 3), masses])
    np.save(folder / "bodies.npy", bodies)

    table = draw((1 << 20) // divisor, 129)
    table[:, -1] = table[:, :-1] @ draw(128) + 8 * table[:, -1] > 0
    np.save(folder / "table.npy", table)

    count = (1 << 26) // divisor
    chirp = np.sin(np.linspace(0, math.sqrt(count), count) ** 2).astype(np.float32)
    sound = 8000 * chirp + 1000 * draw(count)
    wavfile.write(folder / "sound.wav", 48000, sound.astype(np.int16))


def read_input(path: Path) -> np.ndarray:
    if path.suffix == ".wav":
        return np.asarray(wavfile.read(path)[1], np.float32) / 32768
    return np.asarray(np.load(path))


def bind_programs(
    library: peers.Library, folder: Path
) -> dict[str, Callable[[], peers.Call]]:
    """A call does what the C++ program times, and gives its figure."""
    family = {"torch": "torch", "jax.numpy": "jax"}.get(library.module.__name__, "cupy")
    module = importlib.import_module(f"{family}_programs")

    def prepare(program: Program) -> peers.Call:
        data = read_input(folder / program.file)
        data = library.module.asarray(data, **library.placement)
        call: peers.Call = getattr(module, program.function)(
            library, data, **program.flags
        )
        call()  # Its functions are new, and have to be compiled again.
        return call

    return {name: partial(prepare, program) for name, program in PROGRAMS.items()}
