import sys
from functools import partial
from pathlib import Path

import click

from classifier.errors import UserError, require
from crawler.cli.options import PATH, model_option, threshold_option, top_k_option, workers_option
from crawler.terminal import plural, say

FORMATS = ("jsonl", "csv", "parquet")


@click.command(
    epilog="\b\nExamples:\n  bayescrawl classify page.html saved-pages/ crawl.warc.gz\n"
    "  bayescrawl classify texts.csv --model topics.bcm -o scores.csv"
)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--format", "form", type=click.Choice(FORMATS, case_sensitive=False), help="Default: by the suffix of -o, or jsonl."
)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Default: standard output.")
@model_option
@threshold_option
@top_k_option
@workers_option
def command(
    inputs: tuple[str, ...],
    form: str | None,
    output: Path | None,
    model: Path | None,
    threshold: float | None,
    top_k: int | None,
    workers: int | None,
) -> None:
    """Score pages without crawling: one row for each, in input order.

    An INPUT is an HTML or text file, a folder, a table with a `text` or `file` column, a WARC or WET file, a run,
    or - for standard input. A table's own columns are kept.
    """
    from classifier.classify import classify
    from classifier.files.output import refuse_overwrite
    from classifier.model.weights import Model
    from crawler.export.classified import write_classified
    from crawler.export.formats import chosen_format, destination, is_stdout
    from crawler.export.inputs import read_inputs
    from crawler.store.layout import files_of, is_run

    form = chosen_format(form, output, FORMATS)
    if form == "parquet":
        require("pyarrow", "parquet")
        if is_stdout(output) and sys.stdout.isatty():
            raise UserError("The parquet format is not for a terminal: give -o FILE.")
    runs = filter(is_run, map(Path, inputs))
    refuse_overwrite(output, [*inputs, model, *(file for run in runs for file in files_of(run))])
    loaded = Model.load(model or "builtin")
    errors: list[UserError] = []
    score = partial(classify, model=loaded, threshold=threshold, top_k=top_k, workers=workers)
    with destination(output) as stream:
        items = read_inputs(inputs, errors)
        count = write_classified(items, score, stream, form, loaded.card.labels, is_one_input=len(inputs) == 1)
    if not is_stdout(output):
        say(f"Wrote {plural(count, 'row')} to {output}.")
    if errors:
        others = f" The rows name {plural(len(errors) - 1, 'more input')} that failed." * (len(errors) > 1)
        raise UserError(f"{errors[0]}{others}")
