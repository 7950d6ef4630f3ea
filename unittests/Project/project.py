"""What the project's tests share. CTest sets the variables read here."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONSUMERS = Path(__file__).resolve().parent / "consumers"
CMAKE = os.environ.get("CMAKE", "cmake")
CXX = os.environ.get("CXX", "c++")
BUILD_DIR = Path(os.environ.get("BUILD_DIR", ROOT / "build"))
CCACHE = shutil.which(os.environ.get("CCACHE", "ccache")) or ""
JOBS = len(os.sched_getaffinity(0))

VENDOR_HEADER = re.compile(
    r"(^|/)(cuda\w*|cu(blas|dnn|fft|pti|rand|solver|sparse|tensor|Complex)\w*"
    r"|nccl|nv(rtc|ml|ToolsExt|JitLink)\w*|(driver|vector|library)_types"
    r"|cblas|lapacke|fftw3|clblast\w*|mpi)\.h$"
    r"|(^|/)(CL|OpenCL|cub|thrust|nvtx3|llvm|llvm-c|clang-c|Eigen)/"
)


class ScratchTest(unittest.TestCase):
    """Gives each test an empty folder outside the source tree."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="se-test-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name).resolve()
        # The base folder lets ccache see through the changing name.
        self.environment = os.environ | {"CCACHE_BASEDIR": str(self.scratch)}

    def call(self, *command: object, succeeds: bool = True) -> str:
        """Runs a command in the scratch folder, and returns all that it prints."""
        result = subprocess.run(
            [str(word) for word in command],
            cwd=self.scratch,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode == 0, succeeds, result.stdout)
        return result.stdout

    def write(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def configure(self, source: Path, *options: str, succeeds: bool = True) -> str:
        launcher = f"-DCMAKE_CXX_COMPILER_LAUNCHER={CCACHE}"
        return self.call(
            CMAKE, "-S", source, "-B", "build", launcher, *options, succeeds=succeeds
        )

    def copy_consumer(self, name: str) -> Path:
        """Makes a project of one folder of consumers/ and the program they share."""
        project = self.scratch / "consumer"
        shutil.copytree(CONSUMERS / name, project)
        shutil.copy(CONSUMERS / "Consumer.cpp", project)
        return project

    def build_and_check_consumer(self) -> None:
        self.call(CMAKE, "--build", "build", "--parallel", JOBS, "-t", "consumer")
        self.assertEqual(self.call("build/consumer"), "host: 2 4 6\n")
