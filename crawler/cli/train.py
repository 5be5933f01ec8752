import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.cli import learning
from crawler.cli.options import PATH, workers_option
from crawler.terminal import plural, say

if TYPE_CHECKING:
    from classifier.model.weights import Model

SHARE = click.FloatRange(0, 1)


@click.command(
    epilog="\b\nExamples:\n  bayescrawl train output/harvest -o topics.bcm\n"
    "  bayescrawl train pages.csv --false-positive-rate 0.001 --feedback output/domains -o strict.bcm"
)
@learning.corpora_argument
@click.option("-o", "--output", type=PATH, metavar="MODEL", required=True, help="The model file to write.")
@learning.method_option
@click.option("--threshold", type=SHARE, help="The probability that a label needs, kept in the model.")
@click.option("--false-positive-rate", "rate", type=SHARE, help="Set each label's threshold to meet this rate instead.")
@click.option("--feedback", type=PATH, metavar="RUN", multiple=True, help="Also learn from a run's reviewed sites.")
@learning.keep_thin_option
@workers_option
def command(
    corpora: tuple[Path, ...],
    output: Path,
    method: str | None,
    threshold: float | None,
    rate: float | None,
    feedback: tuple[Path, ...],
    keep_thin: bool,
    workers: int | None,
) -> None:
    """Train a model on labelled pages, and print how it does on held-out sites.

    A CORPUS is a harvest's run, a folder with one subfolder for each label, or a table with `label`, `text` or `file`,
    and optionally `url`.
    """
    from classifier.training import train

    learning.check_output(output, corpora)
    with ExitStack() as stack:
        sources = learning.opened(corpora, stack)
        for folder in feedback:
            from crawler.standing.feedback import feedback as reviewed_in
            from crawler.standing.run import Run

            reviewed = list(reviewed_in(stack.enter_context(Run(folder))))
            say(f"Feedback from {folder}: {plural(len(reviewed), 'reviewed site')} with text.")
            sources.append(reviewed)
        model = train(
            sources,
            method or "bayes",
            threshold=threshold,
            false_positive_rate=rate,
            keep_thin=keep_thin,
            workers=workers,
        )
    model.save(output)
    say(f"Trained {model.card.id} on {plural(model.about['pages'], 'page')} of {len(model.labels)} labels.")
    say(f"Use it with: bayescrawl audit LIST --model {shlex.quote(str(output))}")
    _show(model, rate)


def _show(model: "Model", rate: float | None) -> None:
    import msgspec

    from classifier.training.metrics import Figures

    if model.about["held_out"] is None:
        click.echo("No held-out accuracy: that needs two different pages of a label. The confidences are a guess.")
        return
    figures = msgspec.convert(model.about["held_out"], Figures)
    learning.show_figures("On held-out sites:", figures)
    if rate is not None:
        click.echo()
        bars = [(label, f"{model.card.threshold(label):.4f}") for label in model.labels]
        learning.show(f"Thresholds for a false-positive rate of {rate:g}:", bars)
        if rate * min(figures.pages - one.pages for one in figures.labels) < 1:
            say("Warning: there are too few held-out pages to measure so low a rate; expect more false positives.")
