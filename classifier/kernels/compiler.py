"""Turn a module of kernels into one object file that needs neither Numba nor Python to run."""

from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any, get_args

import llvmlite.binding as llvm
import numba

# A kernel's arrays are bare pointers: it cannot allocate, raise or check bounds, so its caller sizes them.
U8 = Annotated[Any, "uint8"]
U32 = Annotated[Any, "uint32"]
U64 = Annotated[Any, "uint64"]
I8 = Annotated[Any, "int8"]
I32 = Annotated[Any, "int32"]
I64 = Annotated[Any, "int64"]
F32 = Annotated[Any, "float32"]
F64 = Annotated[Any, "float64"]

_INLINED: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inlined: Any = numba.njit(error_model="numpy", **_INLINED)


def _compile(function: Callable[..., int], dtypes: list[str]) -> Any:
    arguments = [numba.types.CPointer(getattr(numba, dtype)) if dtype else numba.int64 for dtype in dtypes]
    compiled = numba.cfunc(numba.int64(*arguments), error_model="numpy")(function)
    code = llvm.parse_assembly(compiled.inspect_llvm())
    for part in code.functions:
        if part.name == compiled.native_name:
            part.name = function.__name__
        elif not part.is_declaration:
            part.linkage = "internal"
    return code


def compile_module(name: str, machine: Any) -> tuple[bytes, dict[str, list[str]]]:
    """The machine code of a module's `KERNELS`, and their arguments' element types."""
    kernels = import_module(f"classifier.kernels.{name}").KERNELS
    signatures = {
        function.__name__: [
            "" if hint is int else get_args(hint)[1]
            for key, hint in function.__annotations__.items()
            if key != "return"
        ]
        for function in kernels
    }
    library, *others = (_compile(function, signatures[function.__name__]) for function in kernels)
    for code in others:
        library.link_in(code)
    # This removes the paths that report an exception, which no kernel raises, and with them every call to Python.
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(library, builder)
    if foreign := [part.name for part in library.functions if part.name.startswith(("Py", "numba_", "NRT_"))]:
        raise RuntimeError(f"a kernel of {name} calls {foreign[0]}, which will not be there when it is loaded")
    return machine.emit_object(library), signatures
