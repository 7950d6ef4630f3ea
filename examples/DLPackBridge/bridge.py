"""Passes tensors to the library that Bridge.cpp makes, and back, without a copy.

Usage: bridge.py libDLPackBridge.so numpy|torch|cupy|jax...
"""

# The array libraries have no type in common, and need not be installed.
# ruff: noqa: ANN401

import ctypes
import importlib
import sys
import time
import weakref
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_int, c_void_p, py_object
from typing import Any

CUDA = 2  # DLPack's device type.
VERSIONED, LEGACY = b"dltensor_versioned", b"dltensor"
# A capsule keeps only a pointer to its name.
USED = {VERSIONED: b"used_dltensor_versioned", LEGACY: b"used_dltensor"}


def bind(home: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:
    function = home[name]
    function.restype, function.argtypes = result, parameters
    return function


python = ctypes.pythonapi
new_capsule = bind(python, "PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
get_name = bind(python, "PyCapsule_GetName", c_char_p, py_object)
set_name = bind(python, "PyCapsule_SetName", c_int, py_object, c_char_p)
get_pointer = bind(python, "PyCapsule_GetPointer", c_void_p, py_object, c_char_p)

library = ctypes.CDLL(sys.argv[1])
get_error = bind(library, "getError", c_char_p)
get_stream = bind(library, "getStream", c_void_p)
import_versioned = bind(library, "importTensor", c_void_p, c_void_p)
import_legacy = bind(library, "importLegacyTensor", c_void_p, c_void_p)
export_tensor = bind(library, "exportTensor", c_void_p, c_void_p, c_void_p, c_bool)
count_up = bind(library, "countUp", c_bool, c_void_p, c_int)
sum_rows = bind(library, "sumRows", c_void_p, c_void_p)
release = bind(library, "release", None, c_void_p)


def checked(result: int | None) -> int:
    if not result:
        raise RuntimeError(get_error().decode())
    return result


class Array:
    """An array of the library, which any `from_dlpack` accepts."""

    def __init__(self, handle: int | None, device: tuple[int, int]) -> None:
        self.handle = checked(handle)
        self.device = device
        weakref.finalize(self, release, handle)

    @staticmethod
    def share(tensor: Any) -> "Array":
        device = tensor.__dlpack_device__()
        # The producer makes this stream wait for its work.
        stream = checked(get_stream()) if device[0] == CUDA else None
        capsule = tensor.__dlpack__(stream=stream, max_version=(1, 3))
        name = get_name(capsule)
        pointer = get_pointer(capsule, name)
        set_name(capsule, USED[name])
        take = import_versioned if name == VERSIONED else import_legacy
        return Array(take(pointer), device)

    def count_up(self, times: int) -> "Array":
        checked(count_up(self.handle, times))
        return self

    def sum_rows(self) -> "Array":
        return Array(sum_rows(self.handle), self.device)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(
        self, stream: int | None = None, max_version: Any = None, **_: Any
    ) -> Any:
        versioned = max_version is not None and max_version[0] >= 1
        consumer = stream if stream is not None and stream > 0 else None
        pointer = checked(export_tensor(self.handle, consumer, versioned))
        # Without a destructor, a capsule that nobody takes leaks its tensor.
        return new_capsule(pointer, VERSIONED if versioned else LEGACY, None)


def confirm(claim: str, holds: object) -> None:
    print(f"  {claim}: {'yes' if holds else 'NO'}")
    if not holds:
        sys.exit(1)


def soon(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.001)
    return condition()


def show_numpy(np: Any) -> None:
    whole = np.arange(12, dtype=np.float32).reshape(3, 4).copy()
    view = whole[::-1, 1::2].T
    expected = view + 3
    back = np.from_dlpack(Array.share(view).count_up(3))
    confirm("same address", back.ctypes.data == view.ctypes.data)
    confirm("same strides", back.strides == view.strides)
    confirm("right values", (back == expected).all() and whole[0, 0] == 0)
    sums = np.from_dlpack(Array.share(whole).sum_rows())
    confirm("a new array comes back", (sums == whole.sum(1)).all())

    watcher = weakref.ref(whole)
    del whole, view
    confirm("kept alive", watcher() is not None)
    del back
    confirm("then let go", soon(lambda: watcher() is None))

    samples = [np.arange(5).astype(code) for code in "?bhilBHILefdFD"]
    confirm(
        "every type",
        all(
            (back := np.from_dlpack(Array.share(each))).dtype == each.dtype
            and back.tobytes() == each.tobytes()
            for each in samples
        ),
    )
    frozen = Array.share(np.broadcast_to(np.ones(1), 5))
    confirm("read-only stays so", not np.from_dlpack(frozen).flags.writeable)


def show_torch(torch: Any) -> None:
    steps = 200
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        tensor = torch.zeros(1 << 26, device="cuda")
        # The first pass loads the kernels, which makes the host wait.
        for start in (1, 1000):
            side.synchronize()
            for _ in range(steps):
                tensor.add_(1)
            tensor.fill_(start)
            back = torch.from_dlpack(Array.share(tensor).count_up(steps))
            low, high = back.aminmax()
            was_busy = not side.query()
        confirm("same address", back.data_ptr() == tensor.data_ptr())
        confirm("the host did not wait", was_busy)
        confirm("ordered both ways", low.item() == high.item() == start + steps)

        for dtype in (torch.bool, torch.bfloat16, torch.complex64):
            view = torch.arange(12, device="cuda").to(dtype).reshape(3, 4).T[1:]
            sums = torch.from_dlpack(Array.share(view).sum_rows())
            confirm(f"sums of a {dtype} view", torch.equal(sums, view.sum(1)))

        before = torch.cuda.memory_allocated()
        del tensor, back
        confirm("let go", soon(lambda: torch.cuda.memory_allocated() < before))


def show_cupy(cupy: Any) -> None:
    with cupy.cuda.Stream(non_blocking=True) as side:
        view = cupy.arange(1 << 24)[::-1]
        back = cupy.from_dlpack(Array.share(view).count_up(100))
        confirm("same address", back.data.ptr == view.data.ptr)
        confirm("right values", (back[::-1] == cupy.arange(1 << 24) + 100).all())
    # The library has adopted it for good.
    adopted_streams.append(side)


def show_jax(jax: Any) -> None:
    tensor = jax.numpy.arange(12.0).reshape(3, 4)
    shared = Array.share(tensor)
    back = jax.numpy.from_dlpack(shared)
    address = tensor.unsafe_buffer_pointer()
    confirm("same address", back.unsafe_buffer_pointer() == address)
    sums = jax.numpy.from_dlpack(shared.sum_rows())
    confirm("a new array comes back", sums.tolist() == [6, 22, 38])


adopted_streams: list[Any] = []
SHOWS = {"numpy": show_numpy, "torch": show_torch, "cupy": show_cupy, "jax": show_jax}

if __name__ == "__main__":
    for module in sys.argv[2:]:
        print(module)
        SHOWS[module](importlib.import_module(module))
