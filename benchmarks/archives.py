"""An audit of a WARC beside warcio, selectolax and scikit-learn, and what a whole Common Crawl would take.

python -m benchmarks.archives [PAGES]
"""

import json
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.measure import BAYESCRAWL, Command, cost, table, unpacked

PAGES = 10_000
PEER_BATCH = 256
PEER_LABELS = 25  # as many as the built-in model has


def write_warc(path: Path, count: int, per_site: int) -> Path:
    """As Common Crawl writes one: a gzip member for each request, response and metadata record, with sites mixed."""
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    pages, sites = sorted(unpacked("modern-pages").glob("*.html")), count // per_site
    with path.open("wb") as stream:
        writer = WARCWriter(stream, gzip=True)
        for n, page in enumerate(islice(cycle(pages), count)):
            url = f"https://site-{n % sites}.test/" + f"article/{n}" * (n >= sites)
            records = {
                "request": (b"", StatusAndHeaders("GET / HTTP/1.1", [("Accept", "text/html")], is_http_request=True)),
                "response": (
                    page.read_bytes(),
                    StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1"),
                ),
                "metadata": (b"fetchTimeMs: 120\r\n", None),
            }
            for kind, (body, head) in records.items():
                writer.write_record(writer.create_warc_record(url, kind, BytesIO(body), len(body), http_headers=head))
    return path


def _text(html: bytes) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html, encoding=True)
    tree.strip_tags(["script", "style", "svg"])
    described = (node.attrs.get("content") or "" for node in tree.css("meta[name=description], meta[name=keywords]"))
    return " ".join([tree.root.text(separator=" ") if tree.root else "", *described])


def train_peer(model: Path) -> None:
    """Its labels are arbitrary: only the cost of scoring is compared."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    texts = [_text(page.read_bytes()) for page in sorted(unpacked("modern-pages").glob("*.html"))]
    pipeline = make_pipeline(TfidfVectorizer(max_features=50_000), MultinomialNB())
    pipeline.fit(texts, [n % PEER_LABELS for n in range(len(texts))])
    pipeline[1].feature_log_prob_ = pipeline[1].feature_log_prob_.copy(order="F")  # or each batch would copy it
    model.write_bytes(pickle.dumps(pipeline))


def peer(warc: Path, model: Path, output: Path) -> None:
    """Pages are scored in batches, and a site's score is their mean. It stores no text, and cannot resume."""
    from warcio.archiveiterator import ArchiveIterator

    def pages() -> Iterator[tuple[str | None, str]]:
        with warc.open("rb") as stream:
            for record in ArchiveIterator(stream):
                if record.rec_type == "response" and "html" in record.http_headers.get_header("Content-Type", ""):
                    host = urlsplit(record.rec_headers.get_header("WARC-Target-URI")).hostname
                    yield host, _text(record.content_stream().read())

    pipeline, found, sums = pickle.loads(model.read_bytes()), pages(), {}  # type: ignore[var-annotated]
    while batch := list(islice(found, PEER_BATCH)):
        for (host, _), scores in zip(batch, pipeline.predict_proba([text for _, text in batch]), strict=True):
            sums[host] = sums.get(host, 0) + scores
    rows = ({"site": host, "label": int(x.argmax()), "confidence": x.max() / x.sum()} for host, x in sums.items())
    output.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _compare(folder: Path, count: int, per_site: int) -> None:
    from crawler.standing.run import Run

    warc, sites = write_warc(folder / f"{per_site}.warc.gz", count, per_site), count // per_site
    one, both = ({*sorted(os.sched_getaffinity(0))[:n]} for n in (1, 2))
    run, rows = folder / f"run-{per_site}", folder / "peer.jsonl"
    theirs: Command = [sys.executable, "-m", "benchmarks.archives", "--peer", warc, folder / "peer.pickle", rows]
    costs = {
        "bayescrawl": cost([*BAYESCRAWL, "audit", warc, "--run", run], one),
        "warcio, selectolax and scikit-learn": cost(theirs, one),
        "bayescrawl on two cores": cost([*BAYESCRAWL, "audit", warc, "--run", f"{run}-both"], both),
    }
    with Run(run) as audited:
        assert len(audited) == sites == len(rows.read_text().splitlines())
    stored, ours = (run / "run.sqlite").stat().st_size / count, costs["bayescrawl"]
    title = f"{count:,} pages of {sites:,} sites in {warc.stat().st_size >> 20} MB; the run has {stored:,.0f} B a page"
    figures = [
        (name, f"{c.wall:.1f}", f"{1000 * c.cpu / count:.2f}", f"{1000 * c.parent_cpu / count:.2f}", c.megabytes,
         f"{c.cpu / ours.cpu:.2f}")
        for name, c in costs.items()
    ]  # fmt: skip
    table(title, ["program", "s", "CPU ms a page", "in the main process", "peak MB", "CPU ÷ ours"], figures)


def main(count: int = PAGES) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train_peer(folder / "peer.pickle")
        cost([*BAYESCRAWL, "audit", write_warc(folder / "warm.warc.gz", 1, 1), "--run", folder / "warm"])
        for per_site in (1, 10):
            _compare(folder, count, per_site)


if __name__ == "__main__":
    peer(*map(Path, sys.argv[2:])) if sys.argv[1:2] == ["--peer"] else main(*map(int, sys.argv[1:]))
