"""Keeps each peer in processes of its own, which can compile side by side."""

import importlib.util
import multiprocessing
import os
import sys
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from typing import Any

import peers
from samples import Samples, choose_positions

# Given a library and a setting: for each row, what prepares and gives its call.
Suite = Callable[[peers.Library, Any], dict[str, Callable[[], peers.Call]]]
Task = Callable[[peers.Library, peers.Call], Any]

MODULES = {
    "PyTorch": "torch",
    "torch.compile": "torch",
    "CUB": "torch",
    "CuPy": "cupy",
    "JAX": "jax",
}
# Those that take long to compile divide the rows among several processes.
PROCESSES = {"torch.compile": 4, "JAX": 2}


def sample(library: peers.Library, call: peers.Call) -> Samples:
    result = call()
    if isinstance(result, float):
        return Samples(1, [result])
    flat = result.reshape(-1)
    positions = library.module.asarray(choose_positions(len(flat)), **library.placement)
    return Samples(len(flat), [complex(x) for x in flat[positions].tolist()])


def time(library: peers.Library, call: peers.Call) -> float:
    return peers.measure(call, library.wait)


open_library = cache(peers.open_library)


@cache
def bind(
    suite: Suite, peer: str, on_gpu: bool, setting: Hashable
) -> dict[str, Callable[[], peers.Call]]:
    return suite(open_library(peer, on_gpu), setting)


def serve(
    task: Task,
    suite: Suite,
    peer: str,
    on_gpu: bool,
    setting: Hashable,
    names: list[str],
) -> dict[str, Any]:
    library, rows = open_library(peer, on_gpu), bind(suite, peer, on_gpu, setting)
    results = {}
    for name in filter(rows.__contains__, names):
        try:
            results[name] = task(library, rows[name]())
        except Exception as failure:  # Each library has exceptions of its own.
            print(f"{peer} fails at {name}: {failure!s:.300}", file=sys.stderr)
        library.allow_64_bits(False)
        library.release()
    return results


def get_version(peer: str, on_gpu: bool) -> str:
    return open_library(peer, on_gpu).version


def is_installed(peer: str) -> bool:
    return importlib.util.find_spec(MODULES.get(peer, "numpy")) is not None


class Peer:
    def __init__(self, name: str, on_gpu: bool) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        os.environ.setdefault("PYTHONWARNINGS", "ignore::UserWarning")
        self.name, self.on_gpu = name, on_gpu
        context = multiprocessing.get_context("spawn")
        count = PROCESSES.get(name, 1) if on_gpu else 1
        self.pools = [ProcessPoolExecutor(1, context) for _ in range(count)]

    def run(
        self, task: Task, suite: Suite, setting: Hashable, names: list[str]
    ) -> dict[str, Any]:
        """Given the same names again, each goes to the process that compiled it."""
        started: list[Future[dict[str, Any]]] = []
        for first, pool in enumerate(self.pools):
            share = names[first :: len(self.pools)]
            started.append(
                pool.submit(serve, task, suite, self.name, self.on_gpu, setting, share)
            )
            if task is time:
                started[-1].result()
        return {name: x for each in started for name, x in each.result().items()}

    def find_version(self) -> str:
        return self.pools[0].submit(get_version, self.name, self.on_gpu).result()

    def close(self) -> None:
        for pool in self.pools:
            pool.shutdown()
