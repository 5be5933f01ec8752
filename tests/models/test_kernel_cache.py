import shutil
import subprocess
import sys
from importlib.machinery import ModuleSpec

import pytest

from classifier.kernels import sources
from tests.support import ROOT


@pytest.fixture
def package(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "classifier", tmp_path / "classifier", ignore=shutil.ignore_patterns("data", "__pycache__"))
    monkeypatch.setattr(sources, "_ROOT", tmp_path)
    return tmp_path / "classifier"


def changes_key(module, path):
    before = sources.compiled_from(module)
    path.write_bytes(path.read_bytes() + b"\nCHANGED = 1\n")
    return sources.compiled_from(module) != before


@pytest.mark.parametrize(
    ("module", "file", "matters"),
    [
        ("markup", "kernels/markup.py", True),
        ("markup", "page/tags.py", True),
        ("markup", "kernels/compiler.py", True),
        ("sums", "kernels/weigh.py", True),
        ("tokens", "kernels/layout.py", True),
        ("tokens", "classify.py", False),
    ],
)
def test_the_key_follows_what_is_compiled(package, module, file, matters):
    assert changes_key(module, package / file) == matters


@pytest.mark.parametrize(
    "statement",
    [
        "import classifier.page.new as new",
        "from classifier.page import (\n    tags,\n    new,\n)",
        "from ..page.new import X  # why",
        "if True:\n    from classifier.page.new import X",
    ],
)
def test_a_new_import_is_found_however_deep(package, statement):
    (package / "page/new.py").write_text("X = 1\n")
    with (package / "kernels/layout.py").open("a") as stream:
        stream.write(f"\n{statement}\n")
    assert changes_key("tokens", package / "page/new.py")


def test_the_key_follows_the_compilers_versions(tmp_path, monkeypatch):
    import numba

    keys = [sources.compiled_from("tokens")]
    assert numba.__version__.encode() in keys[0]
    monkeypatch.setattr(sources.llvmlite, "__version__", "9.9")
    keys.append(sources.compiled_from("tokens"))
    (tmp_path / "_version.py").write_text("version = '9.9'")
    monkeypatch.setattr(sources, "find_spec", lambda name: ModuleSpec(name, None, origin=str(tmp_path / "__init__.py")))
    assert len({*keys, sources.compiled_from("tokens")}) == 3


def test_making_the_key_does_not_import_numba():
    code = "import sys, classifier.kernels.sources as s; s.compiled_from('markup'); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
