from pathlib import Path

import click

from classifier.errors import UserError
from crawler.cli.options import PATH, model_option, threshold_option, top_k_option, workers_option
from crawler.terminal import plural, say

FORMATS = ("jsonl", "csv")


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
    or - for standard input.
    """
    from classifier.classify import Classified, classify
    from classifier.model.weights import Model
    from crawler.export.formats import chosen_format, destination, is_stdout, write_csv, write_jsonl
    from crawler.export.inputs import read_inputs

    form = chosen_format(form, output, FORMATS)
    if output and output.is_file() and output.resolve() in (Path(name).resolve() for name in (*inputs, model or "")):
        raise UserError(f"{output} is an input too: write the rows to another file.")
    loaded = Model.load(model or "builtin")
    errors: list[UserError] = []
    rows = classify(read_inputs(inputs, errors), loaded, threshold=threshold, top_k=top_k, workers=workers)
    with destination(output) as stream:
        count = write_csv(rows, stream, Classified, loaded.card.labels) if form == "csv" else write_jsonl(rows, stream)
    if not is_stdout(output):
        say(f"Wrote {plural(count, 'row')} to {output}.")
    if errors:
        others = f" The rows name {plural(len(errors) - 1, 'more input')} that failed." * (len(errors) > 1)
        raise UserError(f"{errors[0]}{others}")
