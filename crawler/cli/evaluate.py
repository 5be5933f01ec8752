from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from crawler.cli import learning
from crawler.cli.options import PATH, model_option, threshold_option, top_k_option, workers_option
from crawler.terminal import say


@click.command(
    epilog="\b\nExamples:\n  bayescrawl evaluate test.tsv --model topics.bcm -o evaluation.html\n"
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
@workers_option
def command(corpora: tuple[Path, ...], model: Path | None, output: Path | None, **options: Any) -> None:
    """Test a model on labelled pages or, without --model, cross-validate a method by site.

    A CORPUS is anything that `train` takes.
    """
    from classifier.evaluation import evaluate, figure_text
    from classifier.files.output import replacing
    from classifier.model.weights import Model

    if output:
        learning.check_output(output, [*corpora, model])
    loaded = Model.load(model) if model else None
    with ExitStack() as stack:
        evaluation = evaluate(learning.opened(corpora, stack), loaded, curves=bool(output), **options)
    if output:
        from classifier.evaluation.report import html

        with replacing(output) as stream:
            stream.write(html(evaluation).encode(errors="replace"))
    learning.show_figures(f"{evaluation.title}:", evaluation.figures)
    click.echo()
    learning.show("Confusion, with the best-scoring label across:", figure_text.confusion(evaluation.figures))
    if evaluation.mistakes:
        click.echo()
        learning.show("Worst mistakes:", figure_text.mistakes(evaluation.mistakes), numbers=False)
    for warning in evaluation.warnings:
        say(f"Warning: {warning}")
    if output:
        say(f"Wrote {output}.")
