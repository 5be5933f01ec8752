import tempfile
from pathlib import Path

import pytest

from tests.publish.runs import Scripted


@pytest.fixture
def run(tmp_path):
    return Scripted(tmp_path / "run")


@pytest.fixture
def etc():
    """A folder that a server can use after it has dropped root, with a path short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)
