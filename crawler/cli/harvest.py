import time
from pathlib import Path
from typing import Any

import click

from crawler.cli.crawling import crawl_options, default_run, given, run_with_progress
from crawler.terminal import say


@click.command(epilog="\b\nExample:\n  bayescrawl harvest content.rdf.u8.gz --labels topics --per-label 500")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--labels", metavar="FILE", help="A map from category prefixes to labels, or topics, level2, level3, adult."
)
@click.option("--category", multiple=True, metavar="PATH", help="Only this branch, such as Top/Arts/Music.")
@click.option("--per-label", type=int, metavar="N", help="Keep N usable sites of each label.")
@click.option("--limit", type=int, metavar="N", help="Keep N usable sites, in the labels' natural proportions.")
@click.option("--seed", type=int, help="Decides which sites are drawn first. Default: 0.")
@click.option("--depth", type=click.IntRange(0), metavar="N", help="Levels of subcategories to walk. Default: all.")
@click.option("--main-text", is_flag=True, help="Also keep each page without its menus and footers.")
@crawl_options
def command(sources: tuple[str, ...], run: Path | None, **options: Any) -> None:
    """Crawl a directory's sites into a labelled corpus.

    A SOURCE is the URL of a category page, a saved page or folder, an RDF or Curlie dump, a table of URLs and labels,
    a UT1 folder, or a table of corrections to the others. Repeating the command continues its run.
    """
    from crawler.cli.summary import harvest_summary
    from crawler.jobs.harvest import harvest

    began, folder = time.monotonic(), run or default_run(sources)
    with run_with_progress(harvest(sources, folder, **given(options)), folder) as finished:
        for line in harvest_summary(finished, time.monotonic() - began):
            say(line)
