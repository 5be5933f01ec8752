import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classifier.errors import UserError
from crawler.cli.options import run_argument
from crawler.terminal import say

if TYPE_CHECKING:
    from crawler.publish.review import Need, Question, Review

NEEDS = ("new", "suspect", "changed", "unsure", "unjudged")
ANSWERS = {"a": "allow", "b": "block", "s": "skip", "": "skip", "t": "text", "q": "quit"}
PROMPT = "[a]llow, [b]lock (or: b LABEL), [s]kip, more [t]ext, [q]uit? "


@click.command("review", epilog="\b\nExample:\n  bayescrawl review output/domains --only new")
@run_argument
@click.option("--label", "labels", multiple=True, help="The labels to decide on. Default: those of the run's lists.")
@click.option("--only", type=click.Choice(NEEDS), multiple=True, help="Ask about these alone. Repeatable.")
@click.option("--web", is_flag=True, help="Serve the report with Allow and Block buttons, on this machine only.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="The port for --web. Default: any free one.")
def command(run: Path, labels: tuple[str, ...], only: tuple[str, ...], web: bool, port: int | None) -> None:
    """Allow or block the sites that need a person: new listings and suspects first.

    Each decision is saved at once, in RUN/allow.txt or RUN/block.txt. Answers can be piped in, one to a line.
    """
    from crawler.publish.review import Need

    if port and not web:
        raise UserError("--port is for --web.")
    needs = [Need(each) for each in only or NEEDS]
    if web:
        in_browser(run, labels, needs, port or 0)
    else:
        in_terminal(run, labels, needs)


def in_browser(run: Path, labels: tuple[str, ...], needs: list["Need"], port: int) -> None:
    from crawler.publish.review.server import ReviewServer

    def announce() -> None:
        say("Open this address, and keep it to yourself: whoever has it can decide. Ctrl-C stops.")
        click.echo(server.url)

    server = ReviewServer(run, labels, needs, port)
    server.serve(announce)


def in_terminal(run: Path, labels: tuple[str, ...], needs: list["Need"]) -> None:
    from crawler.publish.review import Review
    from crawler.standing.run import Run
    from crawler.store.publications import Publications

    answers: Counter[str] = Counter()
    with Run(run) as opened, Publications(run) as publications:
        review = Review(opened, publications, labels)
        for problem in review.standings.overrides.problems:
            say(f"Warning: {problem}")
        for question in review.questions(needs):
            click.echo("\n".join(["", *review.describe(question)]))
            answers[settle(review, question)] += 1
            if answers["quit"]:
                break
    if not answers:
        say("There is nothing to review.")
        return
    say(f"{answers['allow']:,} allowed, {answers['block']:,} blocked, {answers['skip']:,} skipped.")
    if answers["allow"] or answers["block"]:
        say("The decisions take effect when the lists are next published.")


def settle(review: "Review", question: "Question") -> str:
    """Ask until there is an answer, act on it, and return it."""
    while True:
        try:
            answer, label = ask()
            if answer == "text":
                click.echo("\n".join(review.excerpt(question.site, 3000)) or "  No text was read from this site.")
                continue
            if answer in ("allow", "block"):
                said = review.allow(question.site) if answer == "allow" else review.block(question.site, label)
                say(f"Saved. {' '.join(said)}")
            return answer
        except UserError as error:
            if not sys.stdin.isatty():  # the answers that follow would go to the wrong sites
                raise
            say(str(error))


def ask() -> tuple[str, str]:
    click.echo(PROMPT, nl=False, err=True)
    line = sys.stdin.readline()
    if not line or not sys.stdin.isatty():
        say(line.strip())
    word, _, label = line.strip().partition(" ") if line else ("quit", "", "")
    answer = ANSWERS.get(word.lower(), word.lower())
    if answer not in ANSWERS.values() or (label and answer != "block"):
        raise UserError(f"'{line.strip()[:40]}' is not an answer: give a, b, s, t or q.")
    return answer, label.strip()
