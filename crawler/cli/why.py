from pathlib import Path

import click

from crawler.cli.options import run_argument


@click.command("why", epilog="\b\nExample:\n  bayescrawl why output/domains https://www.example.com/some/page")
@run_argument
@click.argument("site")
def command(run: Path, site: str) -> None:
    """Explain whether and why a site, or the site of a pasted URL, is on a list."""
    from crawler.publish.why import explain
    from crawler.standing.run import Run

    with Run(run) as opened:
        click.echo("\n".join(explain(opened, site)))
