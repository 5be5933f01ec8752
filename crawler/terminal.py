"""Text from lists and pages stays text in a terminal."""

import re
import sys

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line with no escape sequence, line break or change of direction in it."""
    return _CONTROLS.sub(" ", text)


def say(message: str = "") -> None:
    """Write a line for the user to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
