"""Other projects build the library from source as part of themselves."""

import os
import shutil
from pathlib import Path

from project import ROOT, ScratchTest

# An unoptimised executor without vendors costs little, however the rest grows.
# It is also what a machine with no CUDA toolkit and no OpenCL headers gets.
SMALLEST = ("-DSE_EXECUTOR_ONLY=ON", "-DSE_DISABLE=CUDA;OPENCL")
LIBRARY_ONLY = [f"-DSE_BUILD_{p}=OFF" for p in ("TESTS", "BENCHMARKS", "EXAMPLES")]


def copy_sources(destination: Path) -> Path:
    def is_local(folder: str, names: list[str]) -> list[str]:
        return [
            name
            for name in names
            if name.startswith(".") or Path(folder, name, "CMakeCache.txt").exists()
        ]

    return shutil.copytree(ROOT, destination, ignore=is_local)


class Embedding(ScratchTest):
    """Both tests use the same folder names, so ccache serves the second."""

    def check_embedded(self, project: Path, *options: str) -> None:
        self.configure(project, *options)
        cache = (self.scratch / "build/CMakeCache.txt").read_text()
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", cache)
        self.assertIn("SE_BUILD_TESTS:BOOL=OFF\n", cache)
        self.configure(project, *SMALLEST)
        self.build_and_check_consumer()

    def test_add_subdirectory(self) -> None:
        project = self.copy_consumer("subdirectory")
        copy_sources(project / "streamexecutor")
        self.check_embedded(project)

    def test_fetch_content_from_a_git_url(self) -> None:
        origin = copy_sources(self.scratch / "origin")
        self.environment = {
            name: value
            for name, value in self.environment.items()
            if not name.startswith("GIT_")
        } | {"GIT_CONFIG_GLOBAL": os.devnull}
        git = ("git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test")
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--message=Snapshot")
        self.check_embedded(self.copy_consumer("fetched"), f"-DURL={origin.as_uri()}")


class InsideLLVM(ScratchTest):
    def test_as_an_external_project(self) -> None:
        modules = self.call(os.environ["LLVM_CONFIG"], "--cmakedir").strip()
        sources = copy_sources(self.scratch / "streamexecutor")
        self.configure(
            self.copy_consumer("llvm"),
            f"-DLLVM_DIR={modules}",
            "-DLLVM_EXTERNAL_PROJECTS=streamexecutor",
            f"-DLLVM_EXTERNAL_STREAMEXECUTOR_SOURCE_DIR={sources}",
            *SMALLEST,
        )
        self.build_and_check_consumer()


class Options(ScratchTest):
    def test_a_missing_header_is_left_out_unless_all_is_required(self) -> None:
        # Headers are then looked for only below an empty folder.
        hidden = (
            f"-DCMAKE_FIND_ROOT_PATH={self.scratch}",
            "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
        )
        summary = self.configure(ROOT, *LIBRARY_ONLY, *hidden)
        self.assertRegex(summary, "left out +the CUDA platform: install")
        self.assertRegex(summary, "left out +the OpenCL platform: install")
        cache = (self.scratch / "build/CMakeCache.txt").read_text()
        self.assertIn("CMAKE_BUILD_TYPE:STRING=Release\n", cache)

        refusal = self.configure(ROOT, "-DSE_REQUIRE_ALL=ON", succeeds=False)
        self.assertRegex(refusal, r"SE_REQUIRE_ALL is on, but:\s+left out +the CUDA")

    def test_a_misspelt_part_is_refused(self) -> None:
        refusal = self.configure(
            ROOT, *LIBRARY_ONLY, "-DSE_DISABLE=opencl;CUDDA", succeeds=False
        )
        self.assertRegex(refusal, "SE_DISABLE names CUDDA, which")
