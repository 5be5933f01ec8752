"""Which inputs are archives, and how their files are read, resumed and survived."""

import gzip
import json
import os
import signal
import sqlite3
import subprocess
import tarfile
import time
from contextlib import closing, suppress

import psutil
import pytest

import crawler
from classifier.errors import UserError
from tests.archives.warcs import PACKINGS, audited, listed, many_sites, pages, record, saved
from tests.crawl.test_cluster import cluster  # noqa: F401
from tests.support import BAYESCRAWL, bayescrawl, exported, shared
from tests.web import CASINO, reply

# Run first in every process of the command, workers included.
NO_NETWORK = """import os, socket, sys
def refuse(event, args):
    if event.startswith("socket.get") or event == "socket.__new__" and args[1] in (socket.AF_INET, socket.AF_INET6):
        os._exit(99)
sys.addaudithook(refuse)"""


def page_urls(run):
    return [json.loads(line)["url"] for line in bayescrawl("export", run, "--pages").stdout.splitlines()]


@pytest.mark.slow
def test_real_archives_become_a_blocklist_with_no_network(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(NO_NETWORK)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])))
    casino, run = saved(tmp_path / "casino.wet.gz", pages("heron.test", CASINO, "/")), tmp_path / "run"
    said = bayescrawl("audit", shared("data/warc"), casino, "--run", run).stderr
    assert "from 6 archives" in said
    assert "worker" not in said
    rows = exported(run)
    assert set(rows) == {"iana.org", "example.com", "an.wikipedia.org", "heron.test"}
    assert (rows["iana.org"]["state"], rows["iana.org"]["fetched_at"]) == ("scored", "2017-03-06T16:54:09Z")
    assert page_urls(run).count("https://an.wikipedia.org/wiki/Escopete") == 1  # in a WARC and in its WET
    assert listed(run) == {"heron.test"}


@pytest.mark.slow
def test_folders_globs_and_repeats(tmp_path):
    records = many_sites(10)
    for n, packing in enumerate(PACKINGS):
        saved(tmp_path / f"crawl/{n % 2}/part-{n}", records[2 * n : 2 * n + 2], packing)
    (tmp_path / "crawl/index.txt").write_text("not-audited.test\n")
    assert "Read 10 pages from 5 archives." in bayescrawl("audit", "crawl", cwd=tmp_path).stderr
    said = bayescrawl("audit", "crawl/*/part-*", "--run", "output/crawl", cwd=tmp_path).stderr
    assert "reused 5 archives" in said
    assert "0 visited" in said
    assert len(exported(tmp_path / "output/crawl")) == 10
    assert set(audited(tmp_path / "crawl/0/part-0", tmp_path / "output/crawl")) == {"site-0.test", "site-1.test"}


@pytest.mark.slow
@pytest.mark.parametrize("packing", ["plain", "gzip"])
def test_standard_input(tmp_path, packing):
    with saved(tmp_path / "a", many_sites(3), packing).open("rb") as stream:
        bayescrawl("audit", "-", "--run", tmp_path / "run", stdin=stream)
    assert len(exported(tmp_path / "run")) == 3


def test_what_is_refused(tmp_path):
    archive = saved(tmp_path / "a.warc.gz", many_sites(1))
    (tmp_path / "sites.txt").write_text("a.test\n")
    for sites, options, message in [
        ([tmp_path / "sites.txt", archive], {}, "separate commands"),
        ([str(archive), "a.test"], {}, "separate commands"),
        (str(tmp_path / "*.wet.gz"), {}, "no such file"),
        (iter([str(archive)]), {}, "is a web archive"),
        (archive, {"follow": "gambling"}, "--follow is for a crawl"),
    ]:
        with pytest.raises(UserError, match=message):
            audited(sites, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_warc_inside_a_record_is_not_read_as_the_files_own(tmp_path):
    embedded = b"".join(pages(f"embedded-{n}.test", CASINO, "/")[0] for n in range(600))
    records = [*many_sites(2), record("https://a.test/b.warc", reply(embedded, kind="application/warc"))]
    archive = saved(tmp_path / "a.warc", [*records, *many_sites(400)[2:]], "plain")
    assert list(audited(archive, workers=2)) == [f"site-{n}.test" for n in range(400)]


@pytest.mark.slow
def test_a_damaged_file_keeps_what_was_readable(tmp_path):
    members = [gzip.compress(each) for each in many_sites(6)]
    members[2], members[5] = members[2][:100] + bytes(50) + members[2][150:], members[5][:200]
    (tmp_path / "a.warc.gz").write_bytes(b"".join(members))
    (tmp_path / "b.warc").write_text("example.test\n")
    for _ in range(2):
        said = bayescrawl("audit", "a.warc.gz", "b.warc", "--run", "run", cwd=tmp_path, status=2).stderr
        assert "a.warc.gz is damaged" in said
        assert "b.warc cannot be read as a WARC" in said
    assert list(exported(tmp_path / "run")) == [f"site-{n}.test" for n in (0, 1, 3, 4)]


def large(tmp_path, packing):
    archive = saved(tmp_path / "large.warc", many_sites(6000), "gzip")
    if packing == "tar":  # which can only be read from its start
        with tarfile.open(tmp_path / "large.tar", "w") as tar:
            tar.add(archive, archive.name)
    return tmp_path / "large.tar" if packing == "tar" else archive


def begun(archive, run, *options):
    """The command, once it has stored some pages."""
    process = subprocess.Popen([*BAYESCRAWL, "audit", archive, "--run", run, *options], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{run}/run.sqlite?mode=ro", uri=True)) as db:
            if db.execute("SELECT 1 FROM pages").fetchone():
                break
        time.sleep(0.02)
    return process


@pytest.mark.slow
@pytest.mark.parametrize("packing", ["gzip", "tar"])
def test_it_resumes_after_a_kill(tmp_path, packing):
    archive, run = large(tmp_path, packing), tmp_path / "run"
    with begun(archive, run, "--workers", "1") as process:
        process.kill()
    assert "(1 resumed)" in bayescrawl("audit", archive, "--run", run).stderr
    assert page_urls(run) == [f"https://site-{n}.test/" for n in range(6000)]
    assert len(listed(run)) == 3000


@pytest.mark.slow
def test_a_worker_that_dies_costs_no_page(tmp_path):
    with begun(large(tmp_path, "gzip"), tmp_path / "run", "--workers", "2") as process:
        first, _ = psutil.Process(process.pid).children()
        first.kill()
    assert (process.returncode, len(page_urls(tmp_path / "run"))) == (0, 6000)


def test_a_deadline_leaves_the_rest_for_the_same_command(tmp_path):
    archive = saved(tmp_path / "a.warc.gz", many_sites(3))
    notices = []
    crawler.audit(archive, tmp_path / "run", deadline=1e-9).wait(notices.append).close()
    assert notices == ["Stopped at the deadline with 1 archive left. The same command carries on."]
    assert len(audited(archive, tmp_path / "run")) == 3


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_rows_of_a_local_run(tmp_path, cluster):  # noqa: F811
    address, workers = cluster
    archive = large(tmp_path, "gzip")
    with begun(archive, tmp_path / "remote", "--cluster", address) as process:
        os.killpg(workers[0].pid, signal.SIGKILL)
    bayescrawl("audit", archive, "--run", tmp_path / "local")
    assert process.returncode == 0
    assert exported(tmp_path / "remote") == exported(tmp_path / "local")
    assert len(exported(tmp_path / "remote")) == 6000
