import pytest

from tests.publish.conftest import etc, run
from tests.watch.support import Watch

__all__ = ["etc", "run"]


@pytest.fixture
def watch(web):
    with Watch(web, web.folder) as watching:
        yield watching
