"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
FORMATS = ("domains", "hosts", "adblock", "dnsmasq", "unbound", "rpz", "squid", "squidguard")

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


run_argument = click.argument("run", type=PATH)
model_option = click.option("--model", type=PATH, help="A model file from `train`, or `builtin`.")
threshold_option = click.option(
    "--threshold", type=click.FloatRange(0, 1), help="The probability that a label needs. Default: the model's own."
)
top_k_option = click.option(
    "--top-k", type=click.IntRange(1), metavar="K", help="Score each page on its K most telling words only."
)
workers_option = click.option("--workers", type=click.IntRange(1), metavar="N", help="Default: every usable core.")
list_options = together(
    click.option("--label", "labels", multiple=True, required=True, help="List the sites with this label. Repeatable."),
    click.option("--format", type=click.Choice(FORMATS, case_sensitive=False), default="domains", show_default=True),
    threshold_option,
    click.option(
        "--include", type=PATH, multiple=True, help="Add an existing list, or UT1's folder or archive. Repeatable."
    ),
    click.option("--allow", type=PATH, multiple=True, help="Sites never to list, besides those in RUN/allow.txt."),
    click.option("--block", type=PATH, multiple=True, help="Sites always to list, besides those in RUN/block.txt."),
    click.option("--suspects", is_flag=True, help="Also list the sites that only a name or a link points to."),
)
