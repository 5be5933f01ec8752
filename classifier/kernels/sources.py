"""Everything that a kernel's machine code depends on. Stale code would run with no bounds checks."""

import ast
import re
from collections.abc import Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path

import llvmlite
import numpy as np

_ROOT = Path(__file__).parents[2]
# Parsing only these statements, and not whole files, keeps a start quick.
_IMPORT = re.compile(rb"^[ \t]*((?:from +[\w.]+ +import|import) +(?:\([^)]*\)|[\w., ]+(?=#|\r?$)))", re.MULTILINE)


def compiled_from(module: str) -> bytes:
    """The source of a module of kernels, of the compiler and of all that they import here, and the tools' versions."""
    sources: dict[str, bytes] = {}
    waiting = [f"classifier.kernels.{module}", "classifier.kernels.compiler"]
    while waiting:
        name = waiting.pop()
        if name.startswith("classifier.") and name not in sources and (path := _file_of(name)):
            sources[name] = path.read_bytes()
            waiting += _imports(sources[name], ".".join(path.relative_to(_ROOT).parent.parts))
    return b"\0".join([*sources.values(), _numba_version(), f"{llvmlite.__version__} {np.__version__}".encode()])


def _file_of(name: str) -> Path | None:
    stem = _ROOT.joinpath(*name.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module: in `from a import b`, both `a` and `a.b`."""
    for statement in _IMPORT.findall(source):
        try:
            node = ast.parse(statement).body[0]
        except SyntaxError:  # a line of prose
            continue
        if isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def _numba_version() -> bytes:
    """The file that holds it: importing Numba, or even `importlib.metadata`, would slow every start."""
    spec = find_spec("numba")
    return Path(spec.origin).with_name("_version.py").read_bytes() if spec and spec.origin else b""
