import time
from itertools import chain
from pathlib import Path
from typing import Any

import click

from classifier.errors import UserError
from crawler.cli.crawling import crawl_options, default_run, given, run_with_progress
from crawler.terminal import plural, say


@click.command(
    epilog="\b\nExamples:\n  bayescrawl audit domains.txt --contact you@example.org\n"
    "  bayescrawl audit 'crawl/*.warc.gz' --run output/crawl"
)
@click.argument("lists", metavar="LIST...", nargs=-1, required=True)
@crawl_options
@click.option("--follow", metavar="LABEL", help="Also audit the sites that pages with this label link to.")
@click.option("--follow-depth", type=click.IntRange(1), metavar="N", help="Links to go from a listed site. Default: 2.")
@click.option("--follow-budget", type=click.IntRange(1), metavar="N", help="Linked sites in the run. Default: 1000.")
@click.option("--whole", is_flag=True, help="Read each page to its end, even once its verdict is settled.")
@click.option("--quiet", is_flag=True, help="Print only problems.")
def command(lists: tuple[str, ...], run: Path | None, column: str | None, quiet: bool, **options: Any) -> None:
    """Crawl a list of domains or URLs, and score each.

    A LIST is a file, a log, - for standard input, or one domain. Repeating the command continues its run.

    Given WARC or WET files, or folders or globs of them, it judges the sites in those, with no network.
    """
    from crawler.cli.summary import audit_summary, problems
    from crawler.jobs.audit import audit
    from crawler.sources.archives import archives_among
    from crawler.sources.lists import read_list

    began, folder = time.monotonic(), run or default_run(lists)
    archives = [Path(path) for path in archives_among(lists, options["deadline"] is None)]
    sites = archives or chain.from_iterable(
        [read_list(source, column, allow_internal=options["allow_internal"]) for source in lists]
    )
    crawl = audit(sites, folder, **given(options))
    with run_with_progress(crawl, folder, quiet) as finished:
        read = crawl.progress.archives
        if read and not quiet:
            say(read.summary)
        for line in problems(finished) if quiet else audit_summary(finished, time.monotonic() - began):
            say(line)
    if read and read.damaged:
        damaged = plural(len(read.damaged), "archive")
        raise UserError(f"{damaged} could not be read whole. All that was readable is in {folder}.")
