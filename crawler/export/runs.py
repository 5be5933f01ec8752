"""Export a run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import msgspec

from classifier.corpus.splits import split_of
from classifier.errors import UserError
from classifier.files.output import refuse_overwrite, replacing
from crawler.export.formats import destination, is_stdout, write_rows
from crawler.export.pages import page_rows
from crawler.rows import Row
from crawler.standing.run import Run
from crawler.store.layout import files_of
from crawler.store.records import Visit
from crawler.terminal import plural, say


@dataclass(frozen=True)
class Selection:
    threshold: float | None = None
    usable: bool = False
    split: str | None = None
    pages: bool = False
    text: bool = False
    join: Path | None = None
    column: str | None = None

    @property
    def is_partial(self) -> bool:
        return self.usable or self.split is not None

    def takes(self, visit: Visit, run: Run) -> bool:
        if self.usable and visit.target in run.store.left_out:
            return False
        return self.split is None or self.split == split_of(visit.host)


def export(run: Run, form: str, output: Path | None, selection: Selection) -> int:
    """Write to a file or to standard output, and return the number of rows or responses."""
    _check(run, form, output, selection)
    options = vars(selection) | {"join": selection.join and selection.join.name}
    described = run.manifest | {"model": run.card.id, "export": options}
    manifest = msgspec.json.encode(described)
    with destination(output) as stream:
        if form == "warc":
            count = _write_responses(run, stream, output.name if output else "", manifest)
        else:
            count = _write_rows(run, stream, form, selection, manifest)
    if run.is_harvest and output and not is_stdout(output) and output.is_file():
        with replacing(output.with_name(f"{output.name}.manifest.json")) as stream:
            stream.write(msgspec.json.format(manifest) + b"\n")
    return count


def _check(run: Run, form: str, output: Path | None, selection: Selection) -> None:
    if selection.pages and (selection.is_partial or form == "warc"):
        raise UserError("--pages writes a row for every page: it does not go with --usable, --split or a WARC.")
    if selection.is_partial and form == "warc":
        raise UserError("A WARC holds every response that was kept: leave out --usable and --split.")
    if selection.is_partial and not run.is_harvest:
        raise UserError(f"--usable and --split select from a harvest, and {run.folder} is an audit.")
    if form == "warc" and (selection.text or selection.join):
        raise UserError("A WARC holds responses, not rows: leave out --text and --join.")
    if selection.join and (selection.is_partial or selection.pages):
        raise UserError("--join gives back every row of the table, once: leave out --pages, --usable and --split.")
    if selection.column and not selection.join:
        raise UserError("--column names a column of the table that is given with --join.")
    refuse_overwrite(output, [*files_of(run.folder), selection.join])


def _write_rows(run: Run, stream: BinaryIO, form: str, selection: Selection, manifest: bytes) -> int:
    if selection.pages:
        page_kind, pages = page_rows(run, selection.threshold, selection.text)
        return write_rows(pages, stream, form, page_kind, run.card.labels, manifest)
    kind = run.exported_kind(selection.text)
    if selection.join:
        return _write_joined(run, stream, form, kind, selection, manifest)
    rows = run.exported_rows(selection.threshold, selection.text, lambda visit: selection.takes(visit, run))
    return write_rows(rows, stream, form, kind, run.card.labels, manifest)


def _write_joined(run: Run, stream: BinaryIO, form: str, kind: type[Row], selection: Selection, manifest: bytes) -> int:
    from crawler.export.joined import Pair, write_joined  # a plain export starts sooner without the readers of tables
    from crawler.export.matching import matched

    def rows_of(targets: Iterable[int]) -> dict[int, Row]:
        found = run.store.latest_in_full(targets)
        return {each[0].target: run.exported_row(*each, selection.threshold, selection.text) for each in found}

    def counted(pairs: Iterable[Pair]) -> Iterator[Pair]:
        unmatched = 0
        for pair in pairs:
            unmatched += pair[1] is None
            yield pair
        if unmatched:
            say(f"Our columns are empty in {plural(unmatched, 'row')}, which the run has no visit for.")

    pairs = counted(matched(str(selection.join), selection.column, run.store, rows_of))
    return write_joined(pairs, stream, form, kind, run.card.labels, manifest)


def _write_responses(run: Run, stream: BinaryIO, name: str, manifest: bytes) -> int:
    from crawler.export.warc import write_warc  # only this format needs warcio

    exchanges = run.exchanges()
    if (first := next(exchanges, None)) is None:
        raise UserError(f"The run {run.folder} kept no raw responses: crawl with --keep-raw to export a WARC.")
    return write_warc(chain([first], exchanges), stream, name, manifest)
