import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.crawl.test_faults import finish, homes, start, wait_until
from tests.support import bayescrawl, exported
from tests.web import CASINO, GARDEN, page


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def cluster(web, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = ["scheduler", "--port", address.rpartition(":")[2], *local]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", *local]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True, "cwd": tmp_path}
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *args], **quiet) for args in (scheduler, worker, worker)
    ]
    try:
        from distributed import Client

        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_rows_of_a_local_run(web, cluster):
    address, workers = cluster
    sites = [*(web.add(f"site-{n}.test", page(f"{(CASINO, GARDEN)[n % 2]} {n}")) for n in range(150)), "dead.test"]
    crawl = start(web, sites, "--cluster", address, "--rate", "50")
    wait_until(lambda: len(homes(web)) >= 50)
    os.killpg(workers[0].pid, signal.SIGKILL)
    assert "left the cluster" in finish(crawl)
    remote, local = exported(web.folder / "run"), web.audit(sites, web.folder / "local")
    assert [row | {"fetched_at": 0} for row in remote.values()] == [row | {"fetched_at": 0} for row in local.values()]
    assert len(remote) == len(sites)


@pytest.mark.slow
def test_no_scheduler_is_a_clear_error(web):
    options = ["--run", web.folder / "run", "--cluster", f"127.0.0.1:{free_port()}", *web.options]
    assert "No Dask scheduler" in bayescrawl("audit", "a.test", *options, status=2).stderr
