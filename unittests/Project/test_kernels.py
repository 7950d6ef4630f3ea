"""Other projects call se_add_kernels, with the se-kernelc that this build made."""

import shutil

from project import BUILD_DIR, CMAKE, CONSUMERS, JOBS, ScratchTest
from test_consumers import SMALLEST, copy_sources

KERNELC = BUILD_DIR / "tools/se-kernelc/se-kernelc"


class Installed(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.call(CMAKE, "--install", BUILD_DIR, "--prefix", self.scratch / "first")
        prefix = (self.scratch / "first").rename(self.scratch / "moved away")
        self.environment["CMAKE_PREFIX_PATH"] = str(prefix)
        self.project = self.scratch / "my project"
        shutil.copytree(CONSUMERS / "kernels", self.project)

    def build(self, succeeds: bool = True) -> str:
        command = (CMAKE, "--build", "my build", "--parallel", JOBS)
        return self.call(*command, succeeds=succeeds)

    def check_rebuilding(self, generator: str) -> None:
        self.call(CMAKE, "-S", self.project, "-B", "my build", "-G", generator)
        self.build()
        self.assertEqual(self.call("my build/consumer"), "host: 2 4 6\n")
        self.assertNotIn("Compiling the kernels", self.build())

        (self.project / "headers/Scale.cuh").write_text("#define SCALE 10\n")
        self.assertNotIn("Store.cu", self.build())
        self.assertEqual(self.call("my build/consumer"), "host: 20 40 6\n")

    def test_ninja_follows_included_files(self) -> None:
        self.check_rebuilding("Ninja")

        # The loader lists every library that the program loads or opens.
        self.environment |= {"LD_DEBUG": "files", "PATH": ""}
        loaded = self.call(self.scratch / "my build/consumer")
        self.assertIn("file=libstreamexecutor", loaded)
        self.assertNotRegex(loaded, "file=.*lib(LLVM|clang|nvrtc)")

    def test_make_follows_included_files(self) -> None:
        self.check_rebuilding("Unix Makefiles")

    def test_an_instantiation_needs_one_source_that_defines_it(self) -> None:
        def configure(entries: str) -> None:
            (self.project / "CMakeLists.txt").write_text(
                f"""cmake_minimum_required(VERSION 3.25)
                project(Consumer CXX)
                find_package(StreamExecutor REQUIRED)
                add_library(library OBJECT)
                se_add_kernels(library NAMESPACE app SOURCES second/Store.cu Other.cu
                  INSTANTIATE {entries})"""
            )
            self.call(CMAKE, "-S", self.project, "-B", "my build")

        (self.project / "Other.cu").write_text("template <int> __global__ void k() {}")
        configure('"store<1, 2>=Store" "k<1>=K" "typo<1>=Typo"')
        self.assertRegex(self.build(succeeds=False), r"instantiate\s+'typo<1>=Typo'")
        configure('"store<1, 2>=Store" "k<1>=K"')
        self.build()


class Embedded(ScratchTest):
    def test_add_subdirectory(self) -> None:
        # Folders named as in test_consumers let ccache serve the library.
        project = shutil.copytree(CONSUMERS / "kernels", self.scratch / "consumer")
        copy_sources(project / "streamexecutor")
        self.configure(project, f"-DKERNELC={KERNELC}", *SMALLEST)
        self.build_and_check_consumer()
