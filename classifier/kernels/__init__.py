"""The inner loops: Python that Numba compiles once, after which a process loads the machine code without Numba.

Importing Numba and waking its own cache takes most of a second, in every worker. Loading an object file takes a few
hundredths. So the modules of kernels are imported only to be compiled; everything else goes through `kernel`.
"""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import Any

import llvmlite.binding as llvm
import msgspec
import numpy as np

from classifier.files.output import replacing
from classifier.kernels.sources import compiled_from

_HERE = Path(__file__).parent
_DIGEST_BYTES = 16
_loading = Lock()

Signatures = dict[str, list[str]]  # for each function, each argument's element type, or "" for an integer


class Kernel:
    """A compiled function of integers and arrays that returns an integer. It runs without the GIL."""

    def __init__(self, address: int, dtypes: list[str]) -> None:
        self._function = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * len(dtypes))(address)
        self._dtypes = dtypes

    def __call__(self, *arguments: Any) -> int:
        return self.bind(*arguments)()

    def bind(self, *arguments: Any) -> Callable[..., int]:
        """Check and fix the first arguments. The rest are integers or bytes, and cost next to nothing to pass."""
        return partial(self._function, *map(_pointer, arguments, self._dtypes))


def _pointer(argument: Any, dtype: str) -> ctypes.c_void_p:
    if not dtype:
        return ctypes.c_void_p(int(argument))
    if argument.dtype != np.dtype(dtype) or not argument.flags.c_contiguous:
        raise TypeError(f"expected a contiguous array of {dtype}, not of {argument.dtype}")
    return argument.ctypes.data_as(ctypes.c_void_p)  # type: ignore[no-any-return]  # this keeps the array alive


@cache
def kernel(module: str, name: str) -> Kernel:
    with _loading:
        engine, signatures = _library(module)
        return Kernel(engine.get_function_address(name), signatures[name])


@cache
def _library(module: str) -> tuple[Any, Signatures]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True, opt=3, **processor)
    name = f"{module}-{_digest(compiled_from(module) + repr((machine.triple, processor)).encode()).hex()}.kernel"
    packed = _cached(name)
    if packed is None:
        from classifier.kernels.compiler import compile_module

        packed = msgspec.msgpack.encode(compile_module(module, machine))
        _keep(name, packed)
    code, signatures = msgspec.msgpack.decode(packed)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine, signatures


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=_DIGEST_BYTES).digest()


def _cache_folders() -> tuple[Path, ...]:
    """Beside the source, or the user's own cache if the installation is read-only."""
    return _HERE / "__pycache__", Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "bayescrawl")


def _cached(name: str) -> bytes | None:
    for folder in _cache_folders():
        with suppress(OSError, RuntimeError):  # RuntimeError: a user with no home
            data = (folder.expanduser() / name).read_bytes()
            if data[:_DIGEST_BYTES] == _digest(data[_DIGEST_BYTES:]):
                return data[_DIGEST_BYTES:]
    return None


def _keep(name: str, packed: bytes) -> None:
    """If no folder takes it, the next process compiles again."""
    for folder in _cache_folders():
        with suppress(OSError, RuntimeError):
            with replacing(folder.expanduser() / name) as stream:
                stream.write(_digest(packed) + packed)
            return
