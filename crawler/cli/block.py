from pathlib import Path

import click

from crawler.cli.allow import label_option, save, sites_argument
from crawler.cli.options import run_argument


@click.command("block", epilog="\b\nExample:\n  bayescrawl block output/domains tiktok.com --label social")
@run_argument
@sites_argument
@label_option
def command(run: Path, sites: tuple[str, ...], labels: tuple[str, ...]) -> None:
    """Put sites, with their subdomains, on the run's lists. A pasted URL means its site."""
    save(run, sites, labels, allows=False)
