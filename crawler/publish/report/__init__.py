"""One self-contained HTML page about a run."""

import base64
import hashlib
import shlex
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import jinja2

from classifier.errors import UserError
from classifier.files.output import refuse_overwrite
from crawler.publish.in_use import ListInUse, lists_in_use
from crawler.publish.output import Output
from crawler.publish.report.packing import CHUNK, chunks
from crawler.publish.report.rows import BINS, CHANGE_DAYS, STATES, UNJUDGED, VERDICTS, ChangeRows, SiteRows
from crawler.publish.report.standings import STANDINGS
from crawler.standing.evidence import JUDGED, UNSURE, day, timestamp
from crawler.standing.run import Run
from crawler.store.access import can_replace, replacing_like_run
from crawler.store.layout import files_of
from crawler.store.publications import Publications
from crawler.terminal import printable

HERE = Path(__file__).parent


def write_report(run: str | PathLike[str], output: str | PathLike[str] | None = None) -> Path:
    """Write a run's report, by default as `report.html` in its folder, and return its path."""
    path = Path(run, "report.html") if output is None else Path(output)
    with Run(run) as opened, Publications(opened.folder) as publications:
        refuse_overwrite(path, [*files_of(opened.folder), *_files_of_lists(publications)])
        if output is None and not can_replace(path):
            raise UserError(f"The run {run} is read-only: name a file elsewhere with -o.")
        with replacing_like_run(path, opened.folder) as stream:
            render(opened, publications, stream)
    return path


def render(run: Run, publications: Publications, stream: BinaryIO, queue: Mapping[int, str] | None = None) -> None:
    """With a queue, which says in order why each target needs a person, the page is one for `review --web`."""
    lists = lists_in_use(run.store, publications)
    sites, changes = SiteRows(run.store, lists, queue or {}), ChangeRows(lists)
    with tempfile.TemporaryFile("w+", encoding="ascii") as packed:  # the counts stand above the rows that they count
        for kind, rows in (("site", sites), ("change", changes)):
            packed.writelines(f"{kind} {chunk}" for chunk in chunks(rows))
        packed.seek(0)
        legend = {
            "chunk": CHUNK,
            "sites": sites.total,
            "changes": changes.total,
            "states": STATES,
            "verdicts": VERDICTS,
            "labels": list(sites.label_sets),
            "standings": STANDINGS,
            "watched": _watched(lists),
            "lists": [Path(each.title).name for each in lists],
            "ranked": not sites.has_hits,
            "run": shlex.quote(printable(str(run.folder.resolve()))),
            "queue": None if queue is None else [(sites.row_of[target], need) for target, need in queue.items()],
        }
        page = _template().generate(
            chunks=(line.partition(" ") for line in packed),
            legend=legend,
            content_policy=content_policy(served=queue is not None),
            **_assets(),
            **_counts(sites, lists),
            name=printable(run.folder.resolve().name),
            model=run.card.id,
            written=timestamp(time.time()),
            lists=[each for each in lists if each.published],
            change_days=CHANGE_DAYS,
        )
        stream.writelines(part.encode(errors="replace") for part in page)


def content_policy(served: bool) -> str:
    """Nothing loads or runs but the page's own script and style."""
    own = (f"{kind}-src 'sha256-{_digest(text)}'" for kind, text in _assets().items())
    rest = "img-src data:; base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * served
    return f"default-src 'none'; {'; '.join(own)}; {rest}"


def _files_of_lists(publications: Publications) -> list[str | Path]:
    files: list[str | Path] = []
    for each in publications.lists():
        files += [*each.summary.policy.allow, *each.summary.policy.block]
        files += Output.files_at(Path(each.path), each.summary.format) if each.is_file else []
    return files


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"n": "{:,}".format, "day": day, "timestamp": timestamp, "printable": printable}
    return environment.from_string((HERE / "page.html").read_text("utf-8"))


@cache
def _assets() -> dict[str, str]:
    script = "".join((HERE / name).read_text("utf-8") for name in ("packed.js", "sites.js", "page.js"))
    sizes = "".join(f".size{n}{{--size:{n}%}}" for n in range(101))  # the policy forbids style attributes
    return {"script": script, "style": (HERE / "page.css").read_text("utf-8") + sizes}


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _watched(lists: Sequence[ListInUse]) -> list[str]:
    return sorted({label for each in lists for label in each.standings.policy.labels})


def _counts(sites: SiteRows, lists: Sequence[ListInUse]) -> dict[str, object]:
    states, verdicts, labels, bins = Counter[str](), Counter[str](), Counter[str](), Counter[tuple[int, str]]()
    for (state, verdict, names, confidence), count in sites.kinds.items():
        states[state] += count
        verdicts[verdict] += count
        labels.update(dict.fromkeys(names, count))
        bins[confidence, verdict] += count
    watched = _watched(lists)
    problems = (problem for each in lists for problem in (each.notice, *each.standings.overrides.problems) if problem)
    return {
        "total": states.total(),
        **{verdict: verdicts[verdict] for verdict in (JUDGED, UNSURE, UNJUDGED)},
        "suspects": sites.suspects,
        "standings": {name: sites.standings[number] for number, name in enumerate(STANDINGS)},
        "labels": sorted(labels.most_common(), key=lambda counted: counted[0] not in watched),
        "states": states.most_common(),
        "histogram": [(bins[n, JUDGED], bins[n, UNSURE]) for n in range(BINS)],
        "problems": list(dict.fromkeys(problems)),
        "first_rows": sites.first_rows,
    }
