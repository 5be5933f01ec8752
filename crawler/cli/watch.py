import signal
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crawler.cli.blocklist import show_changes
from crawler.cli.crawling import default_run, given, watch_options
from crawler.cli.options import PATH, list_options
from crawler.terminal import say

if TYPE_CHECKING:
    from crawler.publish.blocklist import Publication


class Terminated(BaseException):
    """SIGTERM, which is how a service is asked to end."""


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Terminated


@click.command(
    epilog="\b\nExample:\n  bayescrawl watch queries.log --run school --label gambling --format unbound \\\n"
    '    -o gambling.conf --reload "unbound-control reload" --dns 9.9.9.10 --forget 90d'
)
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@list_options
@click.option("-o", "--output", type=PATH, required=True, help="The file, or squidGuard's folder.")
@click.option("--reload", metavar="COMMAND", help="A shell command that makes the filter load the list.")
@click.option("--reload-gap", metavar="AGE", help="Between two reloads. Default: 5s, and up to 1m while many come.")
@click.option("--reload-timeout", metavar="AGE", help="How long the command may take. Default: 1m.")
@click.option("--refresh", metavar="AGE", help="Fetch again what is older than this. Default: 7d.")
@click.option("--forget", metavar="AGE", help="Each day, delete what is older than this and not listed or decided.")
@watch_options
@click.option("--quiet", is_flag=True, help="Print only changes and problems.")
def command(logs: tuple[str, ...], run: Path | None, quiet: bool, **options: Any) -> None:
    """Follow logs, audit each new name, and keep a blocklist up to date.

    It runs until it is stopped. Repeating the command goes on from where it was in each LOG.
    """

    def tell(message: str) -> None:
        if not quiet:
            say(message)

    def show(publication: "Publication") -> None:
        show_changes(publication)
        tell(f"Wrote {publication.count:,} {'entry' if publication.count == 1 else 'entries'} to {listing.output}.")

    try:
        signal.signal(signal.SIGTERM, _terminate)
        from crawler.jobs.watch import watch
        from crawler.publish.republishing import ListOptions

        listing = ListOptions(**{field.name: options.pop(field.name) for field in fields(ListOptions)})
        watch(logs, run or default_run(logs), listing, warn=say, tell=tell, show=show, **given(options))
    except Terminated:
        tell("Stopped. The same command carries on.")
