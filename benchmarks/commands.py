"""Every command that needs no server, on a small input and on one ten times larger."""

import gzip
import lzma
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from benchmarks.measure import BAYESCRAWL, ROOT, SHARED, Command, cost, table, unpacked
from benchmarks.synthetic_run import site_name, synthetic_run
from crawler.demo.loopback import NETWORK

Jobs = Iterator[tuple[str, Command]]


def _python(code: str) -> Command:
    return [sys.executable, "-c", code]


def _start_up(folder: Path) -> None:
    one_file = [*BAYESCRAWL, "classify", str(unpacked("modern-pages") / "1.html")]
    for package in ("classifier", "crawler", "seeds"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    cold = ["env", f"--chdir={folder}", f"XDG_CACHE_HOME={folder}", *one_file]
    rows = [("the first `classify` ever, which compiles", f"{cost(cold).wall:.2f}")]
    for name, command in (("`classify`, one file", one_file), ("`--help`", [*BAYESCRAWL, "--help"])):
        rows.append((name, f"{sorted(cost(command).wall for _ in range(5))[2]:.2f}"))
    table("Start-up", ["command", "s"], rows)


def _on_a_run(folder: Path, rows: int) -> Jobs:
    run, names, model = synthetic_run(folder / "run", rows), folder / "names.csv", folder.parent / "model.bcm"
    names.write_text("".join(f"{n},{site_name(n)}\n" for n in range(1, rows + 1)))
    yield "read a ranked list", _python(f"from crawler.sources.lists import *; sum(1 for _ in read_list('{names}'))")
    yield "iterate over `crawler.Run`", _python(f"import crawler; sum(1 for _ in crawler.Run('{run}'))")
    for form in ("jsonl", "csv", "parquet"):
        yield f"`export`, {form}", [*BAYESCRAWL, "export", run, "--format", form, "-o", os.devnull]
    yield "`export --join`", [*BAYESCRAWL, "export", run, "--join", names, "--format", "csv", "-o", os.devnull]
    yield "`export --pages`", [*BAYESCRAWL, "export", run, "--pages", "-o", os.devnull]
    for form in ("unbound", "squidguard"):
        yield (
            f"`blocklist`, {form}",
            [*BAYESCRAWL, "blocklist", run, "--label", "gambling", "--format", form, "-o", folder / form],
        )
    yield "`why`", [*BAYESCRAWL, "why", run, site_name(rows // 2)]
    yield "`allow`", [*BAYESCRAWL, "allow", run, site_name(rows // 2)]
    yield "`review`, to its first question", [*BAYESCRAWL, "review", run]
    yield "`report`", [*BAYESCRAWL, "report", run]
    yield "`rescore` (short texts)", [*BAYESCRAWL, "rescore", run, "--model", model]
    yield "`forget` a site", [*BAYESCRAWL, "forget", run, site_name(1)]
    yield "`forget --older`", [*BAYESCRAWL, "forget", run, "--older", "1s"]


def _on_a_corpus(folder: Path, step: int) -> Jobs:
    pages, model = unpacked("odp-pages"), folder.parent / "model.bcm"
    header, *lines = (pages / "train.tsv").read_text().splitlines()
    corpus = folder / "corpus.tsv"
    corpus.write_text("\n".join([header, *(f"{pages}/{line}" for line in lines[::step])]))
    for method in ("monson", "joachims", "svm", "bayes"):
        yield f"`train`, {method}", [*BAYESCRAWL, "train", corpus, "--method", method, "-o", model]
    yield "`train --base`", [*BAYESCRAWL, "train", corpus, "--base", "builtin", "-o", folder / "added.bcm"]
    yield "`classifier.train`", _python(f"import classifier; classifier.train('{corpus}')")
    yield "`evaluate`, a model", [*BAYESCRAWL, "evaluate", corpus, "--model", model, "-o", folder / "page.html"]
    yield "`evaluate`, cross-validated", [*BAYESCRAWL, "evaluate", corpus, "-o", folder / "page.html"]
    yield "`classify`", [*BAYESCRAWL, "classify", corpus, "--model", model]


def _compare(title: str, sizes: tuple[str, str], small: Jobs, large: Jobs) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        for (name, first), (_, second) in zip(small, large, strict=True):
            quick, slow = cost(first), cost(second)
            yield name, f"{quick.wall:.1f}", f"{slow.wall:.1f}", slow.megabytes or ""

    table(title, ["job", *(f"{size}, s" for size in sizes), "peak MB"], rows())


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        small.mkdir()
        large.mkdir()
        _start_up(Path(name))
        _compare("On a corpus", ("409 pages", "4,087 pages"), _on_a_corpus(small, 10), _on_a_corpus(large, 1))
        _compare("On a run", ("100,000 rows", "1,000,000 rows"), _on_a_run(small, 10**5), _on_a_run(large, 10**6))


def _dump(path: Path, count: int) -> Path:
    """Real URLs and categories, each repeated under other subdomains of .test."""
    with lzma.open(SHARED / "data" / "odp-urls.tsv.xz", "rt", encoding="utf-8") as real:
        listed = [line.split("\t")[:2] for line in real if line.startswith("http://")]
    with gzip.open(path, "wt", 1, encoding="utf-8") as dump:
        dump.write('<?xml version="1.0" encoding="UTF-8"?>\n<RDF xmlns:d="http://purl.org/dc/elements/1.0/">\n')
        for n, (url, category) in zip(range(count), cycle(listed)):
            host, _, rest = url[7:].partition("/")
            dump.write(
                f"<ExternalPage about={quoteattr(f'http://{host}.r{n // len(listed)}.test/{rest}')}>\n"
                f"<d:Title>Site number {n}</d:Title>\n<d:Description>{'What the editor wrote of it. ' * 4}"
                f"</d:Description>\n<topic>{escape(category)}</topic>\n</ExternalPage>\n"
            )
        dump.write("</RDF>\n")
    return path


def planning() -> None:
    """With a quota, nothing is looked up until the whole dump has been listed and ordered."""
    from benchmarks.webs import serving

    rows = []
    with serving([]) as web:
        for count in (300_000, 3_000_000):
            command: Command = [
                *BAYESCRAWL,
                "harvest",
                _dump(web.folder / "content.rdf.u8.gz", count),
                "--per-label",
                500,
            ]
            web.lookups = 0
            spent = cost([*command, "--run", web.folder / str(count), "--workers", 1], {0, 1}, lambda: web.lookups > 0)
            rows.append((f"{count:,}", f"{spent.wall:.1f}", f"{count / spent.wall:,.0f}", spent.megabytes))
    table("Planning a harvest", ["listings", "s until the first lookup", "listings/s", "peak MB"], rows)


def real_pages() -> None:
    """What needs real pages in a run, and the crawl from Python beside the command."""
    from benchmarks.webs import modern, serving

    def jobs(folder: Path, count: int) -> Jobs:
        folder.mkdir()
        names, run, warc = folder / "names.csv", folder / "run", folder / "raw.warc.gz"
        names.write_text("url,label\n" + "".join(f"site-{n}.web.test,{'ab'[n % 2]}\n" for n in range(count)))
        crawl: Command = [names, "--allow-net", NETWORK, "--workers", 1, "--run"]
        yield "`audit`", [*BAYESCRAWL, "audit", *crawl, folder / "audit"]
        yield (
            "`crawler.audit`",
            _python(f"import crawler; [*crawler.audit('{names}', allow_net='{NETWORK}', workers=1)]"),
        )
        yield "`harvest --keep-raw`", [*BAYESCRAWL, "harvest", "--keep-raw", *crawl, run]
        for form in ("jsonl", "parquet"):
            yield f"`export` the corpus, {form}", [*BAYESCRAWL, "export", run, "--format", form, "-o", os.devnull]
        yield "`export`, warc", [*BAYESCRAWL, "export", run, "--format", "warc", "-o", warc]
        yield "`classify` that WARC", [*BAYESCRAWL, "classify", warc]
        yield "`train` on the run", [*BAYESCRAWL, "train", run, "-o", folder / "model.bcm"]
        yield "`rescore`", [*BAYESCRAWL, "rescore", run, "--model", folder / "model.bcm"]

    with serving(modern()) as web:
        os.sched_setaffinity(0, {0, 1})
        sizes = ("1,000 sites", "10,000 sites")
        _compare("On real pages", sizes, jobs(web.folder / "small", 1000), jobs(web.folder / "large", 10_000))
