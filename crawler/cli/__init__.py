"""The command line. Each command is `command` in the module of its name; it parses arguments and prints."""

import gc
import os
import signal
import sqlite3
import sys
from importlib import import_module
from typing import NoReturn

import click

from classifier.errors import UserError
from crawler.terminal import say

COMMANDS = (
    "demo", "audit", "watch", "harvest", "train", "evaluate", "classify", "rescore", "forget",
    "export", "blocklist", "why", "allow", "block", "review", "report",
)  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"crawler.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  bayescrawl audit domains.txt",
)
@click.version_option(package_name="bayescrawl")
def cli() -> None:
    """Crawl sites, classify them as they arrive, and publish blocklists."""


def _fail(message: str, status: int) -> NoReturn:
    say(f"bayescrawl: {message}")
    sys.exit(status)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin at start-up, on cores that we need
    gc.set_threshold(20_000)  # few of our objects are in cycles, and the default looks for them far too often
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = cli.main(prog_name="bayescrawl", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _fail(" ".join(error.format_message().split()), error.exit_code)
    except UserError as error:
        _fail(str(error), 2)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError, FileExistsError) as error:
        _fail(f"{error.filename}: {error.strerror}.", 2)
    except (OSError, sqlite3.DatabaseError) as error:
        _fail(f"{error}.", 1)
    gc.freeze()  # spares the exit a last search of every object
    sys.exit(status)
