import shlex
import shutil
import sys
from pathlib import Path

import click

from classifier.errors import UserError
from crawler.cli.options import PATH
from crawler.terminal import printable, say

MARKER = ".bayescrawl-demo"


@click.command(epilog="\b\nExample:\n  bayescrawl demo")
@click.option(
    "--run", "folder", type=PATH, default="output/demo", help="Where to put what it makes. Default: output/demo."
)
def command(folder: Path) -> None:
    """Harvest, train, audit, publish and report, on a small web of its own. It needs no network."""
    from crawler.demo.loopback import NETWORK, Loopback
    from crawler.demo.web import DIRECTORY, DemoWeb

    _clear(folder)
    web = DemoWeb()
    corpus, model, sites, run = (folder / name for name in ("corpus", "model.bcm", "domains.txt", "audit"))
    sites.write_text("".join(f"{site}\n" for site in web.to_audit))
    with Loopback() as servers:
        proxy = f"http://127.0.0.1:{servers.serve(web.answer)}"
        offline = ["--dns", servers.serve_names(web.zone), "--proxy", proxy, "--allow-net", NETWORK]
        _step("1. Harvest a labelled corpus from a directory", ["harvest", DIRECTORY, "--run", corpus], offline)
        _step("2. Train a model on it", ["train", corpus, "-o", model])
        _step("3. Audit other sites with that model", ["audit", sites, "--run", run, "--model", model], offline)
    _show_rows(run)
    hosts = folder / "gambling.hosts"
    _step("4. Publish a blocklist", ["blocklist", run, "--label", "gambling", "--format", "hosts", "-o", hosts])
    print(hosts.read_text(), end="")
    _step("5. Write a report", ["report", run, "-o", folder / "report.html"])


def _clear(folder: Path) -> None:
    """Start afresh, but remove only what an earlier demo made."""
    if (folder / MARKER).exists():
        for name in ("corpus", "audit"):
            shutil.rmtree(folder / name, ignore_errors=True)
        (folder / "gambling.hosts").unlink(missing_ok=True)
    elif folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} holds files that the demo did not make: give another --run.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()


def _step(title: str, shown: list[str | Path], hidden: list[str] | None = None) -> None:
    from crawler.cli import cli

    sys.stdout.flush()
    say()
    say(title)
    say(f"$ bayescrawl {shlex.join(map(str, shown))}")
    cli.main([*map(str, shown), *(hidden or [])], "bayescrawl", standalone_mode=False)


def _show_rows(folder: Path) -> None:
    from crawler.standing.run import Run

    print()
    with Run(folder) as run:
        for row in run:
            verdict = row.reason
            if row.state == "scored":
                verdict = f"{row.label or 'unsure':<10} {row.confidence:.2f}  {', '.join(row.evidence[:4])}"
            print(printable(f"{row.site:<22} {row.state:<14} {verdict}"))
