"""The scripts, run against stand-ins for the package manager and the programs."""

import shutil

from project import ROOT, ScratchTest


class ScriptTest(ScratchTest):
    def write_program(self, name: str, body: str) -> None:
        self.write(name, f"#!/bin/sh\n{body}\n").chmod(0o755)


class PackageInstallation(ScriptTest):
    def install(self, missing: str, user: int = 0, apt_status: int = 0) -> str:
        self.write_program("bin/id", f"echo {user}")
        self.write_program("bin/sudo", 'printf "sudo "; exec "$@"')
        self.write_program("bin/apt-get", f'echo "apt-get $*"; exit {apt_status}')
        self.write_program(
            "bin/dpkg-query",
            f'case "$3" in {missing}) echo not-installed;; *) echo installed;; esac',
        )
        self.environment["PATH"] = f"{self.scratch}/bin:{self.environment['PATH']}"
        script = 'source "$1"; install_packages build'
        common = ROOT / "tools/support/common.sh"
        return self.call("bash", "-c", script, "-", common, succeeds=apt_status == 0)

    def test_names_then_installs_only_what_is_missing(self) -> None:
        lines = self.install("cmake|mold|shellcheck").splitlines()
        self.assertEqual(lines[0], "== Installing missing packages: cmake mold")
        self.assertRegex(lines[-1], "^apt-get .* install .*-recommends cmake mold$")

    def test_does_nothing_if_nothing_is_missing(self) -> None:
        self.assertEqual(self.install("shellcheck"), "")

    def test_an_ordinary_user_goes_through_sudo(self) -> None:
        self.assertRegex(self.install("mold", user=1000), "sudo apt-get .* install")

    def test_a_failure_stops_the_script(self) -> None:
        self.assertIn("could not install: mold", self.install("mold", apt_status=100))


class BundleRunner(ScriptTest):
    def add(self, kind: str, name: str, body: str) -> None:
        self.write_program(f"bundle/build/{name}/{name}", body)
        self.list_in_manifest(kind, name, f"@BUILD@/{name}/{name}")

    def list_in_manifest(self, *fields: str) -> None:
        with (self.scratch / "bundle/manifest.tsv").open("a") as manifest:
            print(*fields, sep="\t", file=manifest)

    def run_bundle(self, *arguments: str, succeeds: bool = True) -> str:
        for variable in ("SE_REQUIRE_PLATFORMS", "OCL_ICD_VENDORS"):
            self.environment.pop(variable, None)
        runner = shutil.copy(ROOT / "tools/support/run-bundle", self.scratch / "bundle")
        return self.call(runner, *arguments, succeeds=succeeds)

    def test_tests_require_both_platforms_and_see_nvidias_opencl(self) -> None:
        self.add("test", "A", 'echo "$SE_REQUIRE_PLATFORMS"; cat "$OCL_ICD_VENDORS"/*')
        output = self.run_bundle("tests")
        self.assertIn("cuda,opencl\n", output)
        self.assertEqual(output.count("libnvidia-opencl.so.1\n"), 1)
        self.assertIn("1 passed, 0 failed, 0 skipped", output)

    def test_failures_and_skipped_examples_fail_the_run(self) -> None:
        self.add("test", "Bad", "exit 1")
        self.add("test", "Good", "exit 0")
        self.add("example", "CUDAThing", "exit 77")
        output = self.run_bundle("tests", succeeds=False)
        self.assertIn("Failed: Bad CUDAThing\n1 passed, 2 failed", output)

    def test_running_nothing_is_a_failure(self) -> None:
        self.add("test", "A", "exit 0")
        self.assertIn("0 passed", self.run_bundle("benchmarks", succeeds=False))
        self.assertIn("no program 'B'", self.run_bundle("B", succeeds=False))

    def test_a_program_gets_its_folder_environment_and_arguments(self) -> None:
        self.add("benchmark", "A", 'echo "$PWD|$DATA|$1"')
        self.list_in_manifest("environment", "A", "DATA=@BUILD@/x y")
        build = self.scratch / "bundle/build"
        self.assertEqual(self.run_bundle("A", "1 2"), f"{build}/A|{build}/x y|1 2\n")

    def test_sanitize_fails_if_the_sanitizer_does(self) -> None:
        self.add("test", "A", "exit 0")
        self.write_program("bin/compute-sanitizer", 'echo "$*"; exit 1')
        self.environment["PATH"] = f"{self.scratch}/bin:{self.environment['PATH']}"
        output = self.run_bundle("sanitize", succeeds=False)
        self.assertRegex(output, "--error-exitcode 1 .*/build/A/A")
