"""Runs with scripted histories, such as would take weeks of crawling."""

import json
import time

from classifier.document import Document
from classifier.model.card import Card
from classifier.state import FULL_PAGE
from crawler.publish.blocklist import publish
from crawler.sites import parse_site
from crawler.store.connections import writing
from crawler.store.layout import pack_documents, pack_scores
from crawler.store.models import create
from crawler.store.sql import SET_META, meta_row

CARD = Card("test-1", ("adult", "gambling", "news"), (0.7, 0.7, 0.5))
VERDICTS = {
    "adult": (0.98, 0.01, 0.01),
    "gambling": (0.01, 0.98, 0.01),
    "news": (0.01, 0.01, 0.98),
    "likely gambling": (0.1, 0.8, 0.1),
    "unsure": (0.3, 0.3, 0.4),
    "barely news": (0.0, 0.45, 0.55),
    "unreadable": (0.01, 0.01, 0.98),
}
START = time.time() - 100 * 86_400


class Scripted:
    def __init__(self, folder, card=CARD):
        self.folder, self.card, self.crawls, self.day = folder, card, 0, 0
        folder.mkdir()
        create(folder, "audit", card, b"")

    def __fspath__(self):
        return str(self.folder)

    __str__ = __fspath__

    def crawl(self, sites, after=1):
        """One crawl, some days after the last. A site's outcome is a state, a key of VERDICTS or a tuple of scores,
        or a dict with that as `outcome` beside `hits`, `rank` or `links` (hosts) or any column of a visit."""
        self.crawls += 1
        self.day += after
        with writing(self.folder) as db, db:
            db.execute(SET_META, meta_row("crawl", self.crawls))
            for site, what in sites.items():
                self._visit(db, parse_site(site), **(what if isinstance(what, dict) else {"outcome": what}))
        return self

    def twice(self, sites):
        """Two crawls some days apart, which is what it takes to clear a site."""
        return self.crawl(sites).crawl(sites, after=3)

    def _visit(self, db, site, outcome, hits=None, rank=None, links=(), body="Some words of the page.", **columns):
        (target,) = db.execute(
            """INSERT INTO targets (site, host, hits, rank, asked, status, listed_in) VALUES (?, ?, ?, ?, ?, 3, 1)
            ON CONFLICT DO UPDATE SET asked = excluded.asked RETURNING id""",
            (*site, hits, rank, START + self.day * 86_400),
        ).fetchone()
        scores = outcome if isinstance(outcome, tuple) else VERDICTS.get(outcome)
        text = None
        if scores:
            packed = pack_documents([Document(body)])
            text = db.execute("INSERT INTO texts (hash, documents) VALUES (random(), ?)", [packed]).lastrowid
            best = self.card.labels[scores.index(max(scores))]
            verdict = (outcome != "unreadable", best, max(scores), pack_scores(scores), json.dumps(["jackpot", body]))
            db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)", (text, self.card.id, *verdict))
        row = {
            "target": target,
            "crawl": self.crawls,
            "text": text,
            "time": START + self.day * 86_400,
            "state": "scored" if scores else outcome,
            "transient": 0,
            "offsite": 0,
            "words": FULL_PAGE if scores else 0,
            "url": site.name if "/" in site.name else f"https://{site.name}/",
        } | columns
        visit = db.execute(f"INSERT INTO visits ({', '.join(row)}) VALUES (:{', :'.join(row)})", row).lastrowid
        db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?)", [(host, target) for host in links])
        db.execute("UPDATE targets SET visit = ? WHERE id = ?", (visit, target))

    def write(self, name, text):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def listed(self, labels="gambling", format="domains", **options):
        """Publish, and return the list's lines less its comments. `self.last` is the publication."""
        path = self.folder.parent / f"list.{format}"
        self.last = publish(self, labels, format, path, **options)
        return entries(path)


def entries(path):
    files = [path / "domains", path / "urls"] if path.is_dir() else [path]
    return [line for file in files for line in file.read_text().splitlines() if line[0] not in "#!;"]


def casinos(count, outcome="gambling"):
    return {f"casino{n}.test": outcome for n in range(count)}
