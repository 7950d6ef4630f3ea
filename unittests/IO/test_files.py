"""NumPy's files load bit for bit, and the library's load in NumPy."""

import io
import itertools
import os
import struct
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.lib import format as npy

TYPES = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()  # noqa: SIM905


def make_array(code: str, shape: tuple[int, ...], order: str = "C") -> np.ndarray:
    """Random bits, which include NaNs with payloads."""
    dtype = np.dtype(code)
    bits = np.random.default_rng(len(shape)).integers(
        2 if dtype.kind == "b" else 256, size=int(np.prod(shape)) * dtype.itemsize
    )
    return bits.astype("u1").view(dtype).reshape(shape, order=order)


def to_native(array: np.ndarray) -> np.ndarray:
    if array.dtype.isnative:
        return array
    return array.byteswap().view(array.dtype.newbyteorder())


def describe(name: str, array: np.ndarray) -> str:
    """The line that CopyArrays should print."""
    data = to_native(array).tobytes().hex()
    return f"{name}\t{array.dtype.name}\t{array.shape}\t{data}"


def to_npy(array: np.ndarray, version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    npy.write_array(file, array, version)
    return file.getvalue()


def claim(count: int) -> bytes:
    """The header of an array of `count` bytes."""
    file = io.BytesIO()
    npy.write_array_header_1_0(
        file, {"descr": "|u1", "fortran_order": False, "shape": (count,)}
    )
    return file.getvalue()


def to_zip(entries: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()


def list_sizes(archive: bytes, size: int, packed: int | None = None) -> bytes:
    """Changes the sizes in both headers of the only entry."""
    result = bytearray(archive)
    for at in (18, archive.rindex(b"PK\1\2") + 20):
        struct.pack_into("<I", result, at + 4, size)
        if packed is not None:
            struct.pack_into("<I", result, at, packed)
    return bytes(result)


class FileTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="se-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, data: bytes) -> Path:
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def copy(self, *paths: Path, status: int = 0) -> list[str]:
        # So that setting aside what a bad file claims gives another error.
        environment = os.environ | {"SE_MEMORY_LIMIT": "8MiB"}
        result = subprocess.run(
            [os.environ["COPY_ARRAYS"], *paths],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout[-500:])
        return result.stdout.splitlines()

    def check_refusals(self, suffix: str, cases: list[tuple[bytes, str]]) -> None:
        paths = [self.write(f"{i}{suffix}", case[0]) for i, case in enumerate(cases)]
        lines = self.copy(*paths, status=1)
        for path, (_, cause), line in zip(paths, cases, lines, strict=True):
            with self.subTest(path.name):
                self.assertIn(f'"{path}"', line)
                self.assertRegex(line, cause)


class Npy(FileTest):
    def test_every_type_order_and_version_makes_the_round_trip(self) -> None:
        layouts = [(s, "C") for s in ((), (0,), (3, 0, 2), (257,), (1, 31))]
        layouts += [((2, 3, 5), "C"), ((2, 3, 5), "F"), ((1,) * 32, "C")]
        cases = [
            (make_array(endian + code, shape, order), (major, 0))
            for endian, code, (shape, order), major in itertools.product(
                "<>", TYPES, layouts, (1, 2, 3)
            )
        ]
        paths = [self.write(f"{i}.npy", to_npy(*case)) for i, case in enumerate(cases)]
        for path, (array, _), line in zip(paths, cases, self.copy(*paths), strict=True):
            self.assertEqual(line, describe("", array))
            saved = Path(f"{path}.out")
            self.assertEqual(describe("", np.load(saved)), line)
            self.assertEqual(saved.read_bytes(), to_npy(to_native(array)))

    def test_the_first_of_several_arrays_in_a_file_is_read(self) -> None:
        first = make_array("f4", (31,))
        path = self.write("two.npy", to_npy(first) + to_npy(np.arange(3)))
        self.assertEqual(self.copy(path), [describe("", first)])

    def test_types_without_a_counterpart_are_refused(self) -> None:
        cases = [
            (np.array([{}, 1], object), "Python objects"),
            (np.zeros(2, "i4,f8"), "structured"),
            (np.zeros(2, [("温度", "f4")]), "structured"),
            (np.array(["text"]), "strings"),
            (np.array([b"text"]), "strings"),
            (np.zeros(2, "M8[s]"), "dates"),
            (np.zeros(2, "V2"), "bfloat16"),
            (np.zeros(2, np.longdouble), "long double"),
        ]
        self.check_refusals(".npy", [(to_npy(a, (3, 0)), why) for a, why in cases])

    def test_damaged_files_are_refused(self) -> None:
        whole = to_npy(make_array("f8", (5,)))
        wide = np.zeros(1, [(f"field{i}", "f4") for i in range(5000)])
        self.check_refusals(
            ".npy",
            [(whole[:length], "truncated") for length in range(1, len(whole))]
            + [
                (b"", "empty"),
                (claim(2**40) + bytes(100), "1099511627776 bytes, but only 100"),
                (to_npy(wide, (2, 0)), "header is too large"),
                (whole.replace(b"\n", b"\r\n"), "line ends"),
                (to_zip({"a.npy": whole}), "loadz"),
            ],
        )


class Npz(FileTest):
    def check_round_trip(self, path: Path, arrays: dict[str, np.ndarray]) -> None:
        expected = [describe(*each) for each in sorted(arrays.items())]
        self.assertEqual(self.copy(path), expected)
        for suffix, method in (
            ("out", zipfile.ZIP_STORED),
            ("small", zipfile.ZIP_DEFLATED),
        ):
            with np.load(f"{path}.{suffix}") as saved:
                self.assertEqual([describe(*each) for each in saved.items()], expected)
                for entry in saved.zip.infolist():
                    self.assertEqual(entry.compress_type, method)

    def test_stored_deflated_and_zip64_make_the_round_trip(self) -> None:
        arrays = {code: make_array(">" + code, (2, 3, 5), "F") for code in TYPES} | {
            "scalar": make_array("f8", ()),
            "empty": make_array("i4", (0, 3)),
            "layer/größe.npy": make_array("u1", (100003,)),
            "zeros": np.zeros(3_000_017, "u1"),
        }
        for save, limit in itertools.product(
            (np.savez, np.savez_compressed), (zipfile.ZIP64_LIMIT, 10)
        ):
            with self.subTest(save=save, limit=limit):
                path = self.folder / "arrays.npz"
                with mock.patch.object(zipfile, "ZIP64_LIMIT", limit):
                    save(path, **arrays)
                self.assertEqual(b"PK\6\6" in path.read_bytes()[-200:], limit == 10)
                self.check_round_trip(path, arrays)

    def test_an_archive_may_be_empty(self) -> None:
        np.savez(self.folder / "none.npz")
        self.check_round_trip(self.folder / "none.npz", {})

    def test_other_entries_are_passed_over(self) -> None:
        array = make_array("i2", (31,))
        entries = {"a.npy": to_npy(array), "notes.txt": b"?", "__MACOSX/._a.npy": b"?"}
        self.check_round_trip(self.write("mixed.npz", to_zip(entries)), {"a": array})

    def test_damaged_archives_are_refused(self) -> None:
        good = to_npy(make_array("u1", (1000,)))
        stored = to_zip({"a.npy": good})
        huge = claim(2**30)
        listed = len(huge) + 2**30
        # Deflate could really pack 2**30 bytes into this many.
        noise = make_array("u1", (2**21,)).tobytes()
        deflated = zipfile.ZIP_DEFLATED
        self.check_refusals(
            ".npz",
            [(stored[:length], "truncated") for length in range(1, len(stored), 23)]
            + [
                (b"", "empty"),
                (good, "not a .npz file"),
                (to_zip({"data.pkl": b"?"}), "without .npy files"),
                (to_zip({"a.npy": good[:-1]}), '"a".*truncated'),
                (to_zip({"a.npy": huge}, deflated), '"a".*truncated'),
                (to_zip({"a.npy": to_npy(np.array([{}]))}), '"a".*Python objects'),
                (stored.replace(good[-9:], bytes(9)), '"a".*CRC'),
                (list_sizes(to_zip({"a.npy": huge}), listed), "truncated|damaged"),
                (list_sizes(to_zip({"a.npy": huge}), listed, listed), "damaged"),
                (
                    list_sizes(to_zip({"a.npy": huge + noise}, deflated), listed),
                    "truncated|damaged",
                ),
                (
                    list_sizes(to_zip({"a.npy": good + noise}, deflated), len(good)),
                    "damaged",
                ),
            ],
        )
