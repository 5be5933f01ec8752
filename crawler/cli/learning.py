"""What `train` and `evaluate` share: their corpora, some options, and how they print figures."""

import shutil
import textwrap
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import combining, east_asian_width

import click

from classifier.errors import UserError
from classifier.model.file import METHODS
from crawler.cli.options import PATH
from crawler.terminal import printable

if TYPE_CHECKING:
    from classifier.training.corpora import Corpus
    from classifier.training.metrics import Figures

MOST_LABELS = 25  # in a table on the screen

Rows = Sequence[Sequence[str]]

corpora_argument = click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True, type=PATH)
method_option = click.option("--method", type=click.Choice(METHODS, case_sensitive=False), help="Default: bayes.")
keep_thin_option = click.option("--keep-thin", is_flag=True, help="Also use a harvest's pages that have little text.")


def opened(paths: Sequence[Path], stack: ExitStack) -> "list[Corpus]":
    """Runs are opened here, because `classifier` knows nothing of them. A wrong name is refused before any reading."""
    from crawler.store.layout import is_run

    corpora: list[Corpus] = []
    for path in paths:
        if str(path) != "-" and not path.exists():
            raise UserError(f"There is no corpus at {path}.")
        if is_run(path):
            from crawler.standing.run import Run

            corpora.append(stack.enter_context(Run(path)))
        else:
            corpora.append(path)
    return corpora


def check_output(output: Path, inputs: Sequence[Path | None]) -> None:
    from classifier.files.output import refuse_overwrite
    from crawler.store.layout import files_of, is_run

    if output.is_dir():
        raise UserError(f"{output} is a folder: give the name of a file.")
    refuse_overwrite(output, [*inputs, *(file for path in inputs if path and is_run(path) for file in files_of(path))])


def _width(text: str) -> int:
    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)


def _screen() -> int:
    return max(40, shutil.get_terminal_size().columns)


def clipped(text: str, width: int | None = None) -> str:
    """One line that fits in so many columns, or in the screen."""
    text, width = printable(text), width or _screen()
    if _width(text) <= width:
        return text
    text = text[:width]
    while _width(text) >= width:
        text = text[:-1]
    return f"{text}…"


def wrapped(text: str, first: str = "") -> list[str]:
    """Lines that fit the screen, of which the later ones are indented as far as `first` goes."""
    lines = textwrap.wrap(printable(text), _screen(), initial_indent=first, subsequent_indent=" " * len(first))
    return list(map(clipped, lines))


def _column_widths(rows: Rows) -> list[int]:
    return [max(_width(printable(cell)) for cell in column) for column in zip(*rows, strict=True)]


def fits(rows: Rows) -> bool:
    return sum(width + 2 for width in _column_widths(rows)) <= _screen()


def show(title: str, rows: Rows) -> None:
    """Print a table of names and numbers. Where the screen is narrow, the names give way."""
    most, *widths = _column_widths(rows)
    most = max(8, min(most, _screen() - 2 - sum(width + 2 for width in widths)))
    click.echo("\n".join(wrapped(title)))
    for name, *rest in rows:
        name, cells = clipped(name, most), zip(map(printable, rest), widths, strict=True)
        padded = (" " * (width - _width(cell)) + cell for cell, width in cells)
        click.echo(clipped("  ".join(["", name + " " * (most - _width(name)), *padded])))


def show_figures(title: str, figures: "Figures") -> None:
    from classifier.evaluation import figure_text

    click.echo("\n".join(wrapped(title)))
    lines = figure_text.headline(figures)
    indent = min(max(len(name) for name, _ in lines), _screen() // 2)
    for name, value in lines:
        click.echo("\n".join(wrapped(value, f"  {name:{indent}}  ")))
    labels = figure_text.weakest_first(figures)
    which = (
        f"The weakest {MOST_LABELS} of {len(labels)} labels" if len(labels) > MOST_LABELS else "By label, weakest first"
    )
    click.echo()
    show(f"{which}, at the threshold in use:", figure_text.by_label(figures, labels[:MOST_LABELS]))
    if strict := figure_text.at_1_percent(figures, labels[:MOST_LABELS]):
        click.echo()
        show("For 1% false positives:", strict)
