from pathlib import Path

import click

from crawler.cli.options import PATH, run_argument
from crawler.terminal import plural, say


@click.command(epilog="\b\nExample:\n  bayescrawl rescore output/domains --model school.bcm")
@run_argument
@click.option("--model", type=PATH, required=True, help="A model file from `train`, or `builtin`.")
def command(run: Path, model: Path) -> None:
    """Judge a run by another model, from its stored text, with no crawl."""
    from crawler.jobs.rescore import rescore
    from crawler.standing.run import Run

    count = rescore(run, model)
    with Run(run) as rescored:
        say(f"Scored {plural(count, 'stored page')}. Every verdict in {run} is now by {rescored.card.id}.")
