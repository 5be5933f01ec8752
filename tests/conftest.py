import os
import subprocess

import pytest
from filelock import FileLock
from hypothesis import settings

from tests.support import program, shared
from tests.web import Web

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    if not (os.environ.get("BAYESCRAWL_FULL_TESTS") or config.option.markexpr):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def unpacked(name, tmp_path_factory, worker_id):
    archive = shared(f"data/{name}.tar.xz")
    folder = tmp_path_factory.getbasetemp()
    folder = folder if worker_id == "master" else folder.parent
    with FileLock(folder / f"{name}.lock"):
        if not (folder / name).exists():
            subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    return folder / name


@pytest.fixture(scope="session")
def odp_pages(tmp_path_factory, worker_id):
    return unpacked("odp-pages", tmp_path_factory, worker_id)


@pytest.fixture(scope="session")
def modern_pages(tmp_path_factory, worker_id):
    return unpacked("modern-pages", tmp_path_factory, worker_id)


@pytest.fixture(scope="session")
def web_data(tmp_path_factory, worker_id):
    return unpacked("web", tmp_path_factory, worker_id)


@pytest.fixture(scope="session")
def page_functions(tmp_path_factory, worker_id):
    return unpacked("page-functions", tmp_path_factory, worker_id)


@pytest.fixture
def browser():
    """A page in headless Chromium."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=program("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"],
        )
        yield chromium.new_page()
        chromium.close()


@pytest.fixture
def web(tmp_path, monkeypatch):
    """See tests/web.py."""
    folder = tmp_path / "web"
    folder.mkdir()
    with Web(folder) as started:
        monkeypatch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))
        yield started
