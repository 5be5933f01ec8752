import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classifier.model.file import BUILTIN
from crawler.cli import learning
from crawler.cli.options import PATH, workers_option
from crawler.terminal import plural, say

if TYPE_CHECKING:
    from classifier.model.weights import Model

SHARE = click.FloatRange(0, 1)
FEW_SITES = 20


@click.command(
    epilog="\b\nExamples:\n  bayescrawl train output/harvest -o topics.bcm\n"
    "  bayescrawl train --base builtin --words vaping --words proxy -o school.bcm\n"
    "  bayescrawl train pages.csv --false-positive-rate 0.001 --feedback output/domains -o strict.bcm"
)
@click.argument("corpora", metavar="[CORPUS]...", nargs=-1, type=PATH)
@click.option("-o", "--output", type=PATH, metavar="MODEL", required=True, help="The model file to write.")
@click.option("--base", metavar="MODEL", help="Add to this model, usually `builtin`, and keep its labels.")
@click.option(
    "--words", metavar="FILE", multiple=True, help="With --base: a label from a file of terms, or a shipped one."
)
@learning.method_option
@click.option("--threshold", type=SHARE, help="The probability that a label needs, kept in the model.")
@click.option("--false-positive-rate", "rate", type=SHARE, help="Set each label's threshold to meet this rate instead.")
@click.option("--feedback", type=PATH, metavar="RUN", multiple=True, help="Also learn from a run's reviewed sites.")
@learning.keep_thin_option
@workers_option
def command(
    corpora: tuple[Path, ...],
    output: Path,
    base: str | None,
    words: tuple[str, ...],
    method: str | None,
    threshold: float | None,
    rate: float | None,
    feedback: tuple[Path, ...],
    keep_thin: bool,
    workers: int | None,
) -> None:
    """Train a model on labelled pages, and print how it does on held-out sites.

    A CORPUS is a harvest's run, a folder with one subfolder for each label, or a table with `label`, `text` or `file`,
    and optionally `url`. With --base, a few dozen pages make a label, and --words or --feedback need no CORPUS. The
    shipped words are cheating, proxy, vaping and weapons.
    """
    from classifier.training import train
    from classifier.training.words import path_of

    if not (corpora or words or (base and feedback)):
        raise click.UsageError("Give a CORPUS, or --base builtin with --words or --feedback.")
    base_file = None if base is None else BUILTIN if base == "builtin" else Path(base)
    learning.check_output(output, [*corpora, *feedback, base_file, *map(path_of, words)])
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
            base=base,
            words=words,
            threshold=threshold,
            false_positive_rate=rate,
            keep_thin=keep_thin,
            workers=workers,
        )
    model.save(output)
    if base:
        say(f"Made {model.card.id} from {model.about['base']}.")
    else:
        say(f"Trained {model.card.id} on {plural(model.about['pages'], 'page')} of {len(model.labels)} labels.")
    if left_out := model.about["test_pages"]:
        say(
            f"Left out {plural(left_out, 'page')} of the test split: `bayescrawl evaluate RUN --model M` tests on them."
        )
    say(f"Use it with: bayescrawl audit LIST --model {shlex.quote(str(output))}")
    if base:
        _show_additions(model)
    else:
        _show(model, rate)


def _show_additions(model: "Model") -> None:
    about, lines = model.about, []
    for label, terms in about["words"].items():
        lines.append(f"{label}: {plural(len(terms), 'term')}.")
    for label, learnt in about["learnt"].items():
        line = f"{label}: {plural(learnt['pages'], 'page')}."
        if learnt["sites"] < FEW_SITES:
            lines.append(f"{line} Too few sites to say how well it does: a few dozen make a good label.")
        else:
            lines.append(f"{line} With its own site left out, {learnt['found']:,} of them would be found.")
    if about["corrected_pages"]:
        lines.append(f"Kept {plural(about['corrected_pages'], 'page')} that would be misjudged, to correct its like.")
    elif about["pages"] and not about["learnt"]:
        lines.append(f"The base already agrees on {plural(about['pages'], 'page')}.")
    if about["unread_pages"]:
        lines.append(f"Passed over {plural(about['unread_pages'], 'page')} without text in a language that it reads.")
    if about["words"] or about["learnt"]:
        lines.append("False positives were not measured: review a list before you enforce it.")
    click.echo("\n".join(part for line in lines for part in learning.wrapped(line)))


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
