import json
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from classifier.errors import UserError, require
from crawler.cli import learning
from crawler.cli.options import PATH, model_option, threshold_option, top_k_option, workers_option
from crawler.terminal import plural, say

if TYPE_CHECKING:
    from classifier.evaluation.results import Evaluation

FORMATS = ("jsonl", "csv", "parquet")
SHOWN = 10  # mistakes, and pairs of confused labels


@click.command(
    epilog="\b\nExamples:\n  bayescrawl evaluate test.tsv --model topics.bcm -o evaluation.html\n"
    "  bayescrawl evaluate output/harvest --predictions predictions.csv --json\n"
    "  bayescrawl evaluate output/harvest --method monson --train-fraction 0.1 --keep-thin"
)
@learning.corpora_argument
@model_option
@learning.method_option
@click.option("--folds", type=click.IntRange(2), metavar="N", help="Default: 5.")
@click.option(
    "--train-fraction",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Train on this share of the sites, and test on the rest.",
)
@learning.keep_thin_option
@threshold_option
@top_k_option
@click.option("-o", "--output", type=PATH, metavar="PAGE.html", help="Also write a page of tables and plots.")
@click.option("--predictions", type=PATH, metavar="FILE", help="Also write each page's row: .jsonl, .csv or .parquet.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@workers_option
def command(
    corpora: tuple[Path, ...],
    model: Path | None,
    output: Path | None,
    predictions: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Test a model on labelled pages or, without --model, cross-validate a method by site.

    A CORPUS is anything that `train` takes. A model that was trained on a harvest is tested on its test split.
    """
    from classifier.evaluation import evaluate
    from classifier.evaluation.results import Prediction
    from classifier.files.output import replacing
    from classifier.model.weights import Model
    from crawler.export.formats import chosen_format, write_rows

    if output:
        learning.check_output(output, [*corpora, model])
    if predictions:
        if predictions == output or predictions.suffix.lower()[1:] not in (*FORMATS, "ndjson"):
            raise UserError("--predictions needs a file of its own, whose name ends in .jsonl, .csv or .parquet.")
        learning.check_output(predictions, [*corpora, model, output])
    form = chosen_format(None, predictions, FORMATS)
    if form == "parquet":
        require("pyarrow", "parquet")  # before the work, which may take long
    loaded = Model.load(model) if model else None
    with ExitStack() as stack:
        opened = learning.opened(corpora, stack)
        evaluation = evaluate(opened, loaded, curves=bool(output), predictions=bool(predictions), **options)
    notes = [f"Warning: {warning}" for warning in evaluation.warnings]
    if output:
        from classifier.evaluation.report import html

        with replacing(output) as stream:
            stream.write(html(evaluation).encode(errors="replace"))
        notes.append(f"Wrote {output}.")
    if predictions:
        with replacing(predictions) as stream:
            labels = [one.label for one in evaluation.figures.labels]
            write_rows(evaluation.predictions, stream, form, Prediction, labels)
        notes.append(f"Wrote {plural(len(evaluation.predictions), 'row')} to {predictions}.")
    if as_json:
        click.echo(json.dumps(evaluation.to_dict()))
    else:
        _show(evaluation)
    for line in chain.from_iterable(map(learning.wrapped, notes)):
        say(line)


def _show(evaluation: "Evaluation") -> None:
    from classifier.evaluation import figure_text

    learning.show_figures(f"{evaluation.title}:", evaluation.figures)
    if learning.fits(matrix := figure_text.confusion(evaluation.figures)):
        click.echo()
        learning.show("Confusion, with the best-scoring label across:", matrix)
    elif len(pairs := figure_text.confused_pairs(evaluation.figures, SHOWN)) > 1:
        click.echo()
        learning.show("Most often confused:", pairs)
    if evaluation.mistakes:
        click.echo("\nWorst mistakes, or wrong labels:")
    for one in evaluation.mistakes[:SHOWN]:
        verdict = f"{', '.join(one.labels)} → {one.guess} at {figure_text.number(one.confidence)}"
        click.echo(learning.clipped(f"  {one.url or Path(*Path(one.source).parts[-2:])}"))
        click.echo(learning.clipped(f"    {verdict}: {', '.join(one.evidence[:5])}"))
