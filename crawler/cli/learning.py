"""What `train` and `evaluate` share: their corpora, some options, and how they print figures."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classifier.errors import UserError
from classifier.model.file import METHODS
from crawler.cli.options import PATH
from crawler.terminal import printable

if TYPE_CHECKING:
    from classifier.training.corpora import Corpus
    from classifier.training.metrics import Figures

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
    if output.is_dir():
        raise UserError(f"{output} is a folder: -o needs the name of a file.")
    if output.resolve() in (path.resolve() for path in inputs if path):
        raise UserError(f"{output} is an input too: write to another file.")


def show(title: str, rows: Sequence[Sequence[str]], numbers: bool = True) -> None:
    """Print a table whose columns after the first hold numbers, or else text."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    click.echo(printable(title))
    for first, *rest in cells:
        padded = (
            cell.rjust(size) if numbers else cell.ljust(size) for cell, size in zip(rest, widths[1:], strict=True)
        )
        click.echo("  ".join(["", first.ljust(widths[0]), *padded]).rstrip())


def show_figures(title: str, figures: "Figures") -> None:
    from classifier.evaluation import figure_text

    show(title, figure_text.headline(figures), numbers=False)
    click.echo()
    show("By label, at the threshold:", figure_text.by_label(figures))
