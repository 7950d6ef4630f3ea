"""Runs ArrayBenchmark beside its peers, and prints Markdown tables of ms."""

import argparse
import multiprocessing
import os
import subprocess
from multiprocessing.connection import Connection

import peers
from peers import Times

GPU_PEERS = ["PyTorch", "CuPy", "JAX", "torch.compile", "CUB"]
GPU_SIZE = 1 << 28
CPU_SIZE = GPU_SIZE // 16


def run_benchmark(command: list[str], platform: str) -> Times:
    """Fails if any result was wrong."""
    text = subprocess.run(
        command,
        env={**os.environ, "SE_PLATFORM": platform},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    print(text, flush=True)
    rows = [line.split("\t") for line in text.splitlines() if "\t" in line]
    return {row[0]: float(row[1]) for row in rows if not row[0].startswith("#")}


def serve_peer(name: str, pipe: Connection) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    measure = peers.warm_up(name, GPU_SIZE)
    pipe.send("ready")
    pipe.recv()
    pipe.send(measure())


def time_gpu_peers() -> dict[str, Times]:
    """The peers compile side by side, and are then measured one at a time."""
    context = multiprocessing.get_context("spawn")
    workers = {}
    for name in GPU_PEERS:
        ours, theirs = context.Pipe()
        process = context.Process(target=serve_peer, args=(name, theirs))
        process.start()
        theirs.close()
        workers[name] = (process, ours)
    for _, pipe in workers.values():
        pipe.recv()
    columns = {}
    for name, (process, pipe) in workers.items():
        pipe.send("go")
        columns[name] = pipe.recv()
        process.join()
    return columns


def print_table(ours: Times, columns: dict[str, Times], rivals: list[str]) -> None:
    """The last column is our time over that of the fastest of `rivals`."""
    print("| Workload | StreamExecutor |", " | ".join(columns), "| Ratio |")
    print("|---" * (len(columns) + 3) + "|")
    for name, own in ours.items():
        others = [columns[rival][name] for rival in rivals if name in columns[rival]]
        if others:
            cells = [f"{c[name]:.3g}" if name in c else "" for c in columns.values()]
            ratio = own / min(others)
            print(f"| {name} | {own:.3g} |", " | ".join(cells), f"| {ratio:.2f} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["gpu", "cpu"])
    parser.add_argument("--eigen", default="/usr/include/eigen3", help="its headers")
    parser.add_argument("command", nargs="+", help="what runs ArrayBenchmark")
    options = parser.parse_args()
    if options.target == "gpu":
        ours = run_benchmark([*options.command, "--sweep"], "cuda")
        print_table(ours, time_gpu_peers(), GPU_PEERS)
    else:
        ours = run_benchmark(options.command, "host")
        columns = peers.time_loops(list(ours), CPU_SIZE, options.eigen)
        columns["NumPy"] = peers.warm_up("NumPy", CPU_SIZE)()
        print_table(ours, columns, ["OpenMP"])


if __name__ == "__main__":
    main()
