"""What the commands that crawl share: their options, the run's name, and a crawl with its progress shown."""

import errno
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crawler.cli.options import PATH, model_option, together
from crawler.terminal import plural, say

if TYPE_CHECKING:
    from crawler.jobs.crawl import Crawl
    from crawler.standing.run import Run

_OPTIONS = [
    click.option("--run", type=PATH, help="The run's folder. Default: under output/, named after the input."),
    model_option,
    click.option("--pages", type=int, metavar="N", help="Pages to read of each site. Default: 1."),
    click.option("--workers", type=int, metavar="N", help="Worker processes. Default: every usable core."),
    click.option("--timeout", type=float, metavar="S", help="Seconds for a request, body included. Default: 20."),
    click.option("--rate", type=float, metavar="R", help="Requests a second, in all. Default: no limit."),
    click.option("--delay", type=float, metavar="S", help="Seconds between requests to one host. Default: 1."),
    click.option("--concurrency", type=int, metavar="N", help="The most visits at once in a worker. Default: 4096."),
    click.option("--contact", metavar="ADDRESS", help="An email address or URL to put in the User-Agent."),
    click.option("--dns", multiple=True, metavar="IP[:PORT]", help="A resolver to use in place of the system's."),
    click.option("--proxy", metavar="URL", help="An HTTP proxy for every request."),
    click.option("--exclude", multiple=True, type=PATH, help="A file of domains and networks never to contact."),
    click.option("--allow-net", multiple=True, metavar="CIDR", help="A non-public network that may be contacted."),
    click.option("--allow-internal", is_flag=True, help="Look up internal names, such as printer.lan."),
    click.option("--keep-raw", is_flag=True, help="Keep the responses, for `export --format warc`."),
    click.option("--render", is_flag=True, help="Run the scripts of thin pages in headless Chromium."),
    click.option("--cluster", metavar="ADDRESS", help="Run the workers on the Dask cluster with this scheduler."),
]
_INPUT_OPTIONS = [
    click.option("--column", metavar="NAME", help="The column of a table that holds the sites, where it is unclear."),
    click.option("--refresh", metavar="AGE", help="Fetch again what is older than this, such as 90s, 12h or 7d."),
    click.option("--deadline", metavar="AGE", help="End the crawl cleanly after this long, such as 30m or 6h."),
]
crawl_options = together(*_OPTIONS[:2], *_INPUT_OPTIONS, *_OPTIONS[2:])
watch_options = together(*_OPTIONS)
_ENDINGS = re.compile(
    r"(?:\.(?:\d+|gz|bz2|xz|zip|zst|tar|tgz|u8|rdf|xml|html?|txt|[ct]sv|jsonl|xlsx|warc|wet|wacz|log|list))+$", re.I
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave the defaults to the library."""
    return {name: value for name, value in options.items() if value is not None}


def default_run(inputs: Sequence[str]) -> Path:
    """The same for today's log and for yesterday's, rotated and compressed."""
    names = dict.fromkeys(map(_stem, inputs))
    return Path("output", "+".join(names)[:80])


def _stem(source: str) -> str:
    if source == "-":
        return "stdin"
    name = _ENDINGS.sub("", Path(source).resolve().name) if Path(source[:255]).exists() else source.split("://")[-1]
    return re.sub(r"[^\w.-]+", "-", name).strip("-.") or "run"


def run_with_progress(crawl: "Crawl", folder: Path, quiet: bool = False) -> "Run":
    import sqlite3

    from crawler.cli.progress import shown

    try:
        crawl.fork_worker()
        with crawl, nullcontext() if quiet else shown(crawl.progress):
            return crawl.wait(say)
    except KeyboardInterrupt:
        archives = crawl.progress.archives
        done = plural(archives.pages, "page") if archives else plural(crawl.progress.states.total(), "site")
        say(f"Stopped after {done}. They are saved in {folder}, and the same command carries on.")
        sys.exit(130)
    except (sqlite3.OperationalError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cause = error.strerror if isinstance(error, OSError) else error
        message = f"The run {folder} could not be written: {cause}; once that is mended, the same command carries on"
        raise OSError(message) from error
