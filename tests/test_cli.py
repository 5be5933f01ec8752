import os
import pty
import re
import subprocess
import sys
from functools import partial

import pytest

import crawler
from crawler.cli import COMMANDS
from tests.support import BAYESCRAWL, ROOT, bayescrawl, exported
from tests.web import CASINO, page


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert re.search(rf"Examples?:\s+bayescrawl {command}", bayescrawl(command, "--help").stdout)


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "crawler", "--help"], capture_output=True, text=True
    )
    assert "click" in done.stderr
    assert not re.search(r"\| +(numpy|numba|aiohttp|rich|jinja2|selectolax)$", done.stderr, re.M)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("audit missing.txt", "missing.txt"),
        ("audit a.test --workers 0", "--workers"),
        ("audit a.test --timeout nan", "--timeout"),
        ("audit a.test --pages x", "--pages"),
        ("audit a.test --refresh 7", "--refresh"),
        ("audit a.test --allow-net lan", "--allow-net"),
        ("audit a.test --dns resolver.test", "--dns"),
        ("audit a.test --proxy socks5://127.0.0.1:9", "--proxy"),
        ("audit a.test --exclude missing.txt", "missing.txt"),
        ("audit a.test --contact ü", "--contact"),
        ("audit a.test --model missing.bcm", "missing.bcm"),
        ("audit a.test --follow gamblin", "'gambling'"),
        ("audit a.test --nonsense", "--nonsense"),
        ("harvest missing.rdf", "missing.rdf"),
        ("harvest http://a.test/ --per-label 1 --limit 1", "--limit"),
        ("harvest http://a.test/ --labels missing.tsv", "missing.tsv"),
        ("rescore nowhere --model builtin", "nowhere"),
        ("export nowhere", "nowhere"),
        ("crawl", "crawl"),
    ],
)
def test_a_wrong_call_exits_2_with_one_line(web, arguments, cause, tmp_path):
    command, *rest = arguments.split()
    offline = web.options if command in ("audit", "harvest") else []
    said = bayescrawl(command, *offline, *rest, status=2, cwd=tmp_path).stderr
    assert cause in said
    assert said.count("\n") == 1
    assert not web.lookups


def test_a_closed_pipe_is_silent(web):
    web.audit([f"not a site {n}" for n in range(2000)])
    export = subprocess.Popen(
        [*BAYESCRAWL, "export", web.folder / "run"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    export.stdout.readline()
    export.stdout.close()
    assert export.stderr.read() == b""
    export.wait()


def test_standard_input_and_a_domain_as_an_argument(web, tmp_path):
    web.add("a.test"), web.add("b.test")
    bayescrawl("audit", "-", "B.test", "--run", tmp_path / "run", *web.options, input="a.test\n")
    assert {site: row["state"] for site, row in exported(tmp_path / "run").items()} == {
        "a.test": "scored",
        "b.test": "scored",
    }


@pytest.mark.slow
@pytest.mark.parametrize("in_terminal", [True, False])
def test_progress_is_live_in_a_terminal_and_plain_elsewhere(web, in_terminal):
    sites = web.list_file(web.add(f"site-{n}.test") for n in range(20))
    ours, theirs = pty.openpty() if in_terminal else os.pipe()
    command = [*BAYESCRAWL, "audit", sites, "--run", web.folder / "run", "--rate", "8", *web.options]
    crawl = subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True).stdout
    os.close(ours)
    assert crawl.wait() == 0
    assert re.search(r"of 20 sites, [\d.]+ a second, 0:\d\d:\d\d left", shown)
    assert ("\x1b[" in shown) is in_terminal


@pytest.mark.slow
def test_the_demo_tells_the_whole_story_and_can_be_run_again(tmp_path):
    for _ in range(2):
        bayescrawl("demo", cwd=tmp_path)
    folder = tmp_path / "output" / "demo"
    blocked = set(re.findall(r"^0\.0\.0\.0 (?!www)(\S+)", (folder / "gambling.hosts").read_text(), re.M))
    assert blocked == {"bingo-barn.test", "golden-reels.test", "matchday-odds.test", "reels-mirror.test"}
    assert all(row["model"].startswith("bayes-") for row in exported(folder / "audit").values())
    assert (folder / "report.html").stat().st_size
    assert "did not make" in bayescrawl("demo", "--run", tmp_path, status=2).stderr


def test_the_python_page(web, tmp_path, monkeypatch, capsys):
    web.add("casino.test", page(CASINO)), web.add("garden.test")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labelled.csv").write_text("url,label\ncasino.test,bad\ngarden.test,good\n")
    for name in ("audit", "harvest"):
        monkeypatch.setattr(crawler, name, partial(getattr(crawler, name), **web.settings))
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)), {})
    *rows, first, labels, opened = capsys.readouterr().out.splitlines()
    assert sorted(rows) == ["casino.test scored gambling", "garden.test scored home_and_garden"]
    assert (first, labels, opened) == ("casino.test", "[('bad',), ('good',)]", "2 gambling")


def test_links_in_the_docs_lead_somewhere():
    for source in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text()):
            target = source.parent / file if file else source
            assert target.exists(), (source.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], source
