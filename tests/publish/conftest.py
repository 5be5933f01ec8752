import pytest

from tests.publish.runs import Scripted


@pytest.fixture
def run(tmp_path):
    return Scripted(tmp_path / "run")
