"""The parts of a comparison. Each checks all that it will time.

Checking also compiles, and the parts do it side by side. Timing is done alone.
"""

import os
import statistics
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any, TypeVar

import peers
import workers
from ours import Runner, read_figures, read_rows
from program_inputs import PROGRAMS, bind_programs, write_inputs
from report import FIRST_CALL_TARGETS, OURS, Table, find_cliffs
from samples import Samples
from sweep_cases import list_cases
from sweep_operations import bind_sweep, write_values
from workers import Peer, Suite

T = TypeVar("T")
SIZE = 1 << 28
TOLERANCE = 2e-3
SPECIALISTS = {
    "CUB": peers.bind_cub,
    "OpenMP": peers.bind_openmp,
    "Eigen": peers.bind_eigen,
}


def gather(function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    with ThreadPoolExecutor(32) as pool:
        return list(pool.map(function, items))


@dataclass
class Setup:
    runner: Runner
    # SE_PLATFORM for each of our columns.
    platforms: dict[str, str]
    peers: list[Peer]
    divisor: int
    pattern: str

    def get_array_libraries(self) -> list[Peer]:
        return [peer for peer in self.peers if peer.name not in SPECIALISTS]


class Part:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.table: Table = {}
        # The rows in which a peer's result is not ours.
        self.differences: dict[str, list[str]] = {}

    def check(self) -> None:
        raise NotImplementedError

    def time(self) -> None:
        raise NotImplementedError

    def run(self, *command: object, column: str = OURS, cache: str = "cache") -> str:
        name, *arguments = command
        platform = self.setup.platforms[column]
        return self.setup.runner.run(platform, str(name), *arguments, cache=cache)

    def record(self, column: str, figures: dict[str, float]) -> None:
        for name, figure in figures.items():
            self.table.setdefault(name, {})[column] = figure

    def compare(
        self, peer: Peer, suite: Suite, setting: Hashable, own: dict[str, Samples]
    ) -> list[str]:
        """Gives the rows that the peer has computed."""
        theirs = peer.run(workers.sample, suite, setting, list(own))
        self.differences[peer.name] = [
            name
            for name, samples in theirs.items()
            if not samples.agrees(
                own[name], TOLERANCE * (10 if "float16" in name else 1)
            )
        ]
        return list(theirs)


class Executor(Part):
    def check(self) -> None:
        """ExecutorBenchmark checks each of its samples."""

    def time(self) -> None:
        for name, row in read_rows(self.run("ExecutorBenchmark")).items():
            unit, driver, library, _, target, _ = row
            self.table[f"{name}, {unit}"] = {
                "Driver": float(driver),
                OURS: float(library),
                target.rpartition(" ")[0]: float(target.rpartition(" ")[2]),
            }


class Arrays(Part):
    def read(self, step: str, **options: str) -> dict[str, list[str]]:
        flags = "--divisor", self.setup.divisor, "--only", step, self.setup.pattern
        return read_rows(self.run("ArrayBenchmark", *flags, **options))

    def check(self) -> None:
        checked = gather(lambda x: self.read("check", column=x), self.setup.platforms)
        self.own = {name: Samples.parse(*row[1:]) for name, row in checked[0].items()}
        size = SIZE // self.setup.divisor
        gather(
            lambda peer: self.compare(peer, self.get_suite(peer), size, self.own),
            self.setup.peers,
        )

    @staticmethod
    def get_suite(peer: Peer) -> Suite:
        return SPECIALISTS.get(peer.name, peers.bind_workloads)

    def time(self) -> None:
        for column in self.setup.platforms:
            rows = self.read("time", column=column)
            self.record(column, {name: float(row[0]) for name, row in rows.items()})
        on_gpu = self.setup.platforms[OURS] == "cuda"
        for column in FIRST_CALL_TARGETS if on_gpu else ():
            rows = self.read("first-call", cache="first")
            self.record(
                column,
                {
                    name: float(row[3]) / max(int(row[2]), 1)
                    for name, row in rows.items()
                },
            )
        size, names = SIZE // self.setup.divisor, list(self.own)
        for peer in self.setup.peers:
            times = peer.run(workers.time, self.get_suite(peer), size, names)
            self.record(peer.name, times)


class Programs(Part):
    def launch(self, name: str, runs: int, column: str) -> str:
        program = PROGRAMS[name]
        flags = [f"--{flag}={value}" for flag, value in program.flags.items()]
        file = self.setup.runner.scratch / program.file
        return self.run(
            name, file, f"--runs={runs}", "--output=", *flags, column=column
        )

    def check(self) -> None:
        folder = self.setup.runner.scratch
        write_inputs(folder, self.setup.divisor)
        self.names = [name for name in PROGRAMS if fnmatch(name, self.setup.pattern)]

        def find_figure(name: str) -> Samples:
            texts = [self.launch(name, 1, column) for column in self.setup.platforms]
            first, *others = (
                Samples(1, [*read_figures(x, PROGRAMS[name].figure)]) for x in texts
            )
            if not all(other.agrees(first, TOLERANCE) for other in others):
                raise RuntimeError(f"{name} gives {first}, but on OpenCL {others}")
            return first

        own = dict(zip(self.names, gather(find_figure, self.names), strict=True))
        gather(
            lambda peer: self.compare(peer, bind_programs, folder, own),
            self.setup.get_array_libraries(),
        )

    def time(self) -> None:
        for name in self.names:
            for column in self.setup.platforms:
                runs = read_figures(self.launch(name, 4, column), "milliseconds")
                self.record(column, {name: statistics.median(runs[1:])})
        folder = self.setup.runner.scratch
        for peer in self.setup.get_array_libraries():
            times = peer.run(workers.time, bind_programs, folder, self.names)
            self.record(peer.name, times)


class Sweep(Part):
    """The peers run only the cases in which we take over twice the limit."""

    def read(self, step: str, first: int = 0, gap: int = 1) -> dict[str, list[str]]:
        file = self.setup.runner.scratch / f"{step}{first}.txt"
        file.write_text("".join(case.spell() for case in self.cases[first::gap]))
        return read_rows(self.run("SweepBenchmark", step, self.values, file))

    def check(self) -> None:
        every = list_cases(self.setup.divisor)
        self.cases = [case for case in every if fnmatch(str(case), self.setup.pattern)]
        self.values = self.setup.runner.scratch / "values.npy"
        write_values(self.values)
        count = (len(os.sched_getaffinity(0)) + 1) // 2
        shares = gather(lambda first: self.read("check", first, count), range(count))
        rows = {name: row for share in shares for name, row in share.items()}
        self.own = {name: Samples.parse(*row[1:]) for name, row in rows.items()}
        self.bytes = {
            str(case): int(rows[str(case)][0]) + case.count_input_bytes()
            for case in self.cases
        }
        judge = self.setup.get_array_libraries()[0]
        setting = self.values, self.setup.divisor, True
        judged = self.compare(judge, bind_sweep, setting, self.own)
        if wrong := [*self.differences[judge.name], *(rows.keys() - judged)]:
            raise RuntimeError(f"{judge.name} does not confirm: {wrong}")

    def time(self) -> None:
        flags = "--divisor", self.setup.divisor, "copy"
        speed = float(read_rows(self.run("ArrayBenchmark", *flags))["copy"][1])
        self.record(OURS, {name: float(x[0]) for name, x in self.read("time").items()})
        self.record("Limit", {name: n / speed / 1e6 for name, n in self.bytes.items()})
        slow = {name: self.own[name] for name in find_cliffs(self.table)}
        setting = self.values, self.setup.divisor, False
        rivals = self.setup.get_array_libraries()
        gather(lambda peer: self.compare(peer, bind_sweep, setting, slow), rivals)
        for peer in rivals:
            times = peer.run(workers.time, bind_sweep, setting, list(slow))
            self.record(peer.name, times)


PARTS = {"executor": Executor, "arrays": Arrays, "programs": Programs, "sweep": Sweep}
