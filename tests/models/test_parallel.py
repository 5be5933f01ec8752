import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

from classifier.errors import UserError
from classifier.parallel import LARGEST_BATCH, in_order
from tests.support import ROOT


@pytest.fixture(params=["alone", "beside another thread"])
def run(request):
    """Call a function where it may fork, or where it must use threads."""
    if request.param == "alone":
        yield lambda function: function()
    else:
        with ThreadPoolExecutor(1) as pool:
            yield lambda function: pool.submit(function).result()


def test_results_keep_their_order(run):
    offset = 7
    assert run(lambda: list(in_order(lambda n: n + offset, range(5000), 3))) == list(range(7, 5007))


def test_it_reads_only_a_little_ahead_and_cleans_up_after_a_break(run):
    def first():
        numbers, threads = count(), threading.active_count()
        results = in_order(str, numbers, 2)
        assert list(islice(results, 1000))[-1] == "999"
        results.close()
        assert threading.active_count() == threads
        return next(numbers)

    assert run(first) < 1000 + 7 * LARGEST_BATCH


@pytest.mark.parametrize("in_items", [False, True])
def test_an_error_comes_after_the_results_before_it(run, in_items):
    def checked(n):
        if n == 1234:
            raise UserError("bad input")
        return n

    results = []
    job = in_order(int, map(checked, range(5000)), 2) if in_items else in_order(checked, range(5000), 2)
    with pytest.raises(UserError, match="bad input"):
        run(lambda: results.extend(job))
    assert results == list(range(1234))


def test_a_small_job_stays_in_this_process():
    assert set(in_order(lambda _: os.getpid(), range(5), 4)) == {os.getpid()}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems use threads")
def test_a_script_with_no_main_guard_runs_once_on_several_processes(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os\nfrom classifier.parallel import in_order\nprint('started')\n"
        "print(len(set(in_order(lambda n: os.getpid(), range(9000), 2))) > 1)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment) == b"started\nTrue\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems use threads")
@pytest.mark.parametrize("delay", [0, 0.003, 0.01], ids="after {} s".format)
def test_a_worker_killed_at_work_or_while_it_answers_gives_an_error(delay):
    script = f"""
import os, threading
from classifier.parallel import in_order
def work(n):
    if n == 1023:
        threading.Timer({delay}, os.kill, (os.getpid(), 9)).start()
    return bytes(50_000)
try:
    sum(map(len, in_order(work, range(10**9), 2)))
except ChildProcessError as error:
    print(error)
"""
    assert b"was killed" in subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, timeout=60)
