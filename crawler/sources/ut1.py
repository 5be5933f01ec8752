"""The folder layout of UT1, squidGuard and e2guardian: `<label>/domains` and `<label>/urls`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

# Mirrors split a large list into `domains.0`, `domains.1` and so on.
_LIST = re.compile(r"(?:^|/)(?:domains|urls)(?:\.\d+)?(?:\.(?:gz|xz|bz2|zst))?$")
_COMPANION = re.compile(r"(?:^|/)(?:\w*usage|\w*expressions?|[^/]*\.pdf|(?:domains|urls)\.(?:db|diff))$")


def is_list(path: str) -> bool:
    return bool(_LIST.search(path))


def category_of(path: str) -> str:
    """The folder that a list lies in. Empty for any other file."""
    return PurePath(path).parent.name if is_list(path) else ""


def is_companion(path: str) -> bool:
    """Whether a file in such an archive lists no sites."""
    return bool(_COMPANION.search(path))


def files_in(folder: Path) -> Iterator[Path]:
    """Every file below a folder, in a fixed order. UT1 links other names to its labels; those are not read twice."""
    seen = set()
    root = folder.resolve()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        linked = {name: Path(parent, name).resolve() for name in folders if Path(parent, name).is_symlink()}
        aliases = {name for name, real in linked.items() if real in seen or real.is_relative_to(root)}
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in aliases)
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def lists_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if is_list(path.name)]
