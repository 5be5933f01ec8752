from pathlib import Path

import click

from crawler.cli.options import PATH, run_argument
from crawler.terminal import say


@click.command("report", epilog="\b\nExample:\n  bayescrawl report output/domains -o report.html")
@run_argument
@click.option("-o", "--output", type=PATH, help="The page to write. Default: report.html in the run's folder.")
@click.option("--quiet", is_flag=True, help="Print only problems.")
def command(run: Path, output: Path | None, quiet: bool) -> None:
    """Write one self-contained HTML page with a run's counts, changes and sites."""
    from crawler.publish.report import write_report

    written = write_report(run, output)
    if not quiet:
        say(f"Wrote {written}.")
