"""Export a run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import asdict

from classifier.errors import UserError
from classifier.files.output import refuse_overwrite, replacing
from crawler.export.formats import destination, is_stdout, write_rows
from crawler.export.pages import page_rows
from crawler.rows import CorpusRow, Row
from crawler.standing.run import Run
from crawler.store.layout import files_of


class CreditedRow(CorpusRow, frozen=True, kw_only=True, gc=False):
    original_labels: list[str]  # tells a reader which of `given_label` and `given_labels` was edited
    attribution: str | None  # on every row, so that no pipe or filter parts the corpus from it


@dataclass(frozen=True)
class Selection:
    threshold: float | None = None
    usable: bool = False
    split: str | None = None
    pages: bool = False
    text: bool = False

    @property
    def is_partial(self) -> bool:
        return self.usable or self.split is not None

    def takes(self, row: CorpusRow) -> bool:
        return (row.usable or not self.usable) and self.split in (None, row.split)


def export(run: Run, form: str, output: Path | None, selection: Selection) -> int:
    """Write to a file or to standard output, and return the number of rows or responses."""
    _check(run, form, output, selection)
    described = run.manifest | {"model": run.card.id, "export": vars(selection)}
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
    refuse_overwrite(output, files_of(run.folder))


def _corpus_rows(run: Run, selection: Selection) -> Iterator[Row]:
    attribution = run.manifest.get("attribution") or None
    for row in filter(selection.takes, run.corpus(selection.threshold)):
        yield CreditedRow(**asdict(row), original_labels=row.given_labels, attribution=attribution)


def _write_rows(run: Run, stream: BinaryIO, form: str, selection: Selection, manifest: bytes) -> int:
    if selection.pages:
        page_kind, pages = page_rows(run, selection.threshold, selection.text)
        return write_rows(pages, stream, form, page_kind, run.card.labels, manifest)
    kind = CreditedRow if run.is_harvest else Row
    rows = _corpus_rows(run, selection) if run.is_harvest else run.rows(selection.threshold)
    return write_rows(rows, stream, form, kind, run.card.labels, manifest)


def _write_responses(run: Run, stream: BinaryIO, name: str, manifest: bytes) -> int:
    from crawler.export.warc import write_warc  # only this format needs warcio

    exchanges = run.exchanges()
    if (first := next(exchanges, None)) is None:
        raise UserError(f"The run {run.folder} kept no raw responses: crawl with --keep-raw to export a WARC.")
    return write_warc(chain([first], exchanges), stream, name, manifest)
