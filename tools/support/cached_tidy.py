"""Runs clang-tidy from the project's root, skipping what has passed before.

A pass is remembered under a hash of all that decides it: the tool's version,
its configuration, the compile command, and every file that the source includes.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-19"
CLANG = "clang++-19"
LLVM_CONFIG = "llvm-config-19"
ROOT = Path.cwd()
PLUGIN_SOURCE = Path(__file__).resolve().with_name("SkipSystemHeaders.cpp")
OWN_FOLDERS = "include|lib|platforms|tools|examples|benchmarks|unittests"


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    folder: Path
    # The header that the build precompiles for this source.
    prefix: Path | None = None


def run(*command: str | Path, cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def output_of(*command: str | Path, cwd: Path = ROOT) -> str:
    result = run(*command, cwd=cwd)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def parse_command(entry: dict[str, str]) -> Source:
    """Drops the flags that name the build's own precompiled header and output."""
    words = [word for word in shlex.split(entry["command"]) if word != "-Xclang"]
    flags, prefix = [], None
    remaining = iter(words[1 : words.index("-o")])
    for word in remaining:
        if word in ("-include", "-include-pch", "-x"):
            value = next(remaining)
            if value.endswith("cmake_pch.hxx"):
                prefix = Path(value)
            elif word == "-include":
                flags += [word, value]
        elif "pch" not in word.split("-") and word != "-Werror":
            flags.append(word)
    path = Path(entry["file"]).resolve()
    return Source(path, tuple(flags), Path(entry["directory"]), prefix)


def read_sources(build: Path) -> dict[Path, Source]:
    entries = json.loads((build / "compile_commands.json").read_text())
    llvm_headers = output_of(LLVM_CONFIG, "--includedir").strip()
    plugin = Source(PLUGIN_SOURCE, ("-std=c++17", "-isystem", llvm_headers), ROOT)
    return {each.path: each for each in (*map(parse_command, entries), plugin)}


def generate_headers(build: Path) -> None:
    """Builds only what compilations wait for, such as embedded kernels."""
    listing = run("ninja", "-C", build, "-t", "targets", "all").stdout
    if names := set(re.findall(r"^\S+\.(?:h|inc)(?=: CUSTOM_COMMAND)", listing, re.M)):
        output_of("ninja", "-C", build, *names)


@functools.cache
def list_inputs(source: Source) -> list[Path]:
    """The source and every file that it includes; empty if one is missing."""
    scan = run(CLANG, *source.flags, "-M", source.path, cwd=source.folder)
    rule = shlex.split(scan.stdout.replace("\\\n", " ")) if scan.returncode == 0 else []
    return [source.folder / name for name in rule[1:]]


@functools.cache
def hash_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def make_key(flags: Iterable[str], files: Iterable[Path]) -> str:
    """The same in every checkout, wherever it is."""
    facts = [*flags, *(f"{file} {hash_file(file)}" for file in files)]
    return hashlib.sha256("\n".join(facts).replace(str(ROOT), "").encode()).hexdigest()


class Checker:
    def __init__(self, sources: dict[Path, Source], cache: Path, scratch: Path) -> None:
        self.sources = sources
        self.cache = cache
        self.scratch = scratch
        self.version = output_of(CLANG, "--version")
        self.plugin = cache / f"{make_key([self.version], [PLUGIN_SOURCE])}.so"

    def get_stamp(self, source: Source) -> Path:
        configurations = (folder / ".clang-tidy" for folder in source.path.parents)
        files = [Path(__file__), PLUGIN_SOURCE, *filter(Path.exists, configurations)]
        return self.cache / make_key(
            [self.version, *source.flags], files + list_inputs(source)
        )

    def build_plugin(self) -> None:
        if not self.plugin.exists():
            partial = self.plugin.with_suffix(f".{os.getpid()}")
            flags = self.sources[PLUGIN_SOURCE].flags
            output_of(CLANG, *flags, "-shared", "-fPIC", PLUGIN_SOURCE, "-o", partial)
            partial.rename(self.plugin)

    def get_precompiled(self, prefix: Path) -> Path:
        return self.scratch / f"{make_key([], [prefix])}.pch"

    def precompile(self, prefix: Path) -> None:
        owner = self.sources[prefix.with_suffix(".hxx.cxx").resolve()]
        output_of(
            *(CLANG, *owner.flags, "-fpch-instantiate-templates", "-xc++-header"),
            *(prefix, "-o", self.get_precompiled(prefix)),
            cwd=owner.folder,
        )

    def check(self, source: Source) -> bool:
        root = re.sub(r"([][(){}.*+?^$|\\])", r"\\\1", str(ROOT))
        options = [f"--load={self.plugin}", f"--header-filter=^{root}/({OWN_FOLDERS})/"]
        flags = list(source.flags)
        if source.prefix:
            flags += ["-include-pch", str(self.get_precompiled(source.prefix))]
        result = run(TIDY, *options, source.path, "--", *flags, cwd=source.folder)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
        elif list_inputs(source):
            self.get_stamp(source).touch()
        return result.returncode == 0

    def check_all(self, sources: list[Source], pool: Executor) -> bool:
        stale = [source for source in sources if not self.get_stamp(source).exists()]
        print(f"{len(stale)} of {len(sources)} sources have changed", flush=True)
        prefixes = {source.prefix for source in stale if source.prefix}
        plugin = pool.submit(self.build_plugin)
        list(pool.map(self.precompile, prefixes))
        plugin.result()
        return list(pool.map(self.check, stale)).count(False) == 0


def choose_sources(
    files: list[Path], sources: dict[Path, Source], pool: Executor
) -> tuple[list[Source], list[Path]]:
    """Returns sources that cover the files, and the files that none reaches."""
    chosen = [sources[file] for file in files if file in sources]
    included = {path for each in pool.map(list_inputs, chosen) for path in each}
    reached = {path.resolve() for path in included} | {each.path for each in chosen}
    own = [source for source in sources.values() if source.path.suffix == ".cpp"]
    unreached = []
    for file in files:
        if file in reached:
            continue
        # A header is checked through a source; its namesake is the likeliest.
        own.sort(key=lambda s: (s.path.stem != file.stem, s.path.parent != file.parent))
        if source := next((s for s in own if file in list_inputs(s)), None):
            chosen.append(source)
            reached.update(list_inputs(source))
        else:
            unreached.append(file)
    return chosen, unreached


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()

    options.cache.mkdir(parents=True, exist_ok=True)
    generate_headers(options.build)
    sources = read_sources(options.build)
    files = [file.resolve() for file in options.files]

    with ThreadPoolExecutor(options.jobs) as pool, tempfile.TemporaryDirectory() as tmp:
        chosen, unreached = choose_sources(files, sources, pool)
        passed = Checker(sources, options.cache, Path(tmp)).check_all(chosen, pool)
    for file in unreached:
        print(f"{file.relative_to(ROOT)}: not checked, as this build does not use it")
    needs_all = os.environ.get("SE_REQUIRE_ALL", "").upper() in ("ON", "1", "TRUE")
    return 0 if passed and not (unreached and needs_all) else 1


if __name__ == "__main__":
    sys.exit(main())
