"""One self-contained HTML page about a run."""

import base64
import hashlib
import tempfile
import time
from collections import Counter
from os import PathLike
from pathlib import Path

import jinja2

from classifier.files.output import refuse_overwrite, replacing
from crawler.publish.report.rows import BINS, CHUNK, STANDINGS, PackedRows
from crawler.standing.evidence import day, timestamp
from crawler.standing.policy import policies_of
from crawler.standing.run import Run
from crawler.store.layout import files_of
from crawler.store.publications import Publications
from crawler.terminal import printable

HERE = Path(__file__).parent
LISTS = 8
CHANGES = 250  # of each kind, for each list


def write_report(run: str | PathLike[str], output: str | PathLike[str] | None = None) -> Path:
    """Write a run's report, by default as `report.html` in its folder, and return its path."""
    path = Path(run, "report.html") if output is None else Path(output)
    refuse_overwrite(path, files_of(Path(run)))
    with (
        Run(run) as opened,
        Publications(opened.folder) as publications,
        tempfile.TemporaryFile("w+", encoding="ascii") as chunks,
    ):
        table = PackedRows(opened, policies_of(publications, opened.card))
        chunks.writelines(table.chunks())  # the counts come from the same pass, and stand above the rows
        chunks.seek(0)
        page = _template().generate(chunks=chunks, **_overview(opened, table), **_lists(publications), **_assets())
        with replacing(path) as stream:
            stream.writelines(part.encode() for part in page)
    return path


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"n": "{:,}".format, "day": day, "printable": printable}
    return environment.from_string((HERE / "page.html").read_text("utf-8"))


def _assets() -> dict[str, str]:
    script = (HERE / "page.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": script, "script_digest": digest, "style": (HERE / "page.css").read_text("utf-8")}


def _overview(run: Run, table: PackedRows) -> dict[str, object]:
    labels: Counter[str] = Counter()
    for names, count in zip(table.label_sets, table.label_counts, strict=True):
        labels.update(dict.fromkeys(names, count))
    states = table.states
    watched = sorted({label for policy in table.policies for label in policy.labels})
    return {
        "name": run.folder.resolve().name,
        "model": run.card.id,
        "written": timestamp(time.time()),
        "total": states.total(),
        "unsure": table.unsure,
        "unjudged": states.total() - states["scored"],
        "judged": states["scored"] - table.unsure,
        "listed": table.listed,
        "watched": watched,
        "labels": sorted((+labels).most_common(), key=lambda counted: counted[0] not in watched),
        "states": states.most_common(),
        "histogram": [(table.histogram[n, True], table.histogram[n, False]) for n in range(BINS)],
        "problems": table.problems,
        "first_rows": table.first_rows,
        "legend": {
            "chunk": CHUNK,
            "total": states.total(),
            "states": table.state_names,
            "labels": list(table.label_sets),
            "standings": STANDINGS,
            "ranked": not table.has_hits,
        },
    }


def _lists(publications: Publications) -> dict[str, object]:
    lists = [
        (published, [each.change for each in publications.changes_since(published, time.time())][:CHANGES])
        for published in publications.lists()[:LISTS]
    ]
    return {"lists": lists, "publications": [each for last, _ in lists for each in publications.recent(last)]}
