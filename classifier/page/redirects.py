"""Where a script sends every visitor, found without running it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from classifier.page.head import LONGEST_WAIT
from classifier.page.scripts import STRING, unquoted

_LONGEST_SCRIPT, _MAX_SCRIPTS = 4096, 8
_STRING_OR_COMMENT = re.compile(rf"{STRING}|(?://|<!--|^\s*-->)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL | re.MULTILINE)
# In what follows, each string has been replaced by its number in quotes.
_FUNCTION = r"(?:function\s*\w*\s*\([\w\s,$]*\)|(?:\([\w\s,]*\)|\w+)\s*=>)\s*"
_GLOBAL = r"(?:(?:window|document|top|self|parent)\s*\.\s*)*"
_TIMER = rf"{_GLOBAL}setTimeout\s*\(\s*"
_ALWAYS_RUN = re.compile(
    rf"""(?:try\s*|(?:{_TIMER}|{_GLOBAL}onload\s*=\s*|[(!]\s*|(?:\$|jQuery)\s*\(\s*(?:document\s*\)\s*\.ready\s*\(\s*)?
    |{_GLOBAL}addEventListener\s*\(\s*"(?P<event>\d+)"\s*,\s*){_FUNCTION})""",
    re.VERBOSE,
)
_REDIRECT = re.compile(
    rf"""(?P<timer>{_TIMER}{_FUNCTION})?{_GLOBAL}location\s*(?:(?:\.\s*href\s*)?=|\.\s*(?:replace|assign)\s*\()\s*
    (?P<target>"\d+"|[\w$]+)\s*\)?\s*(?(timer),.*)""",
    re.VERBOSE,
)
_CODE_IN_A_STRING = re.compile(rf'{_TIMER}"(\d+)"\s*,.*')
_CONSTANT = re.compile(r'(?:(?:var|let|const)\s+)?([\w$]+)\s*=\s*("\d+")')
_ASSIGNMENT = re.compile(r"(?<![\w$])([\w$]++)\s*\+?=")
_STATEMENT = re.compile(r"([^;{}]*)([;{}]|\Z)")
# A line end is a semicolon, unless the statement plainly goes on.
_LINE_END = re.compile(r"""(?<=[\w")\]])[ \t\r]*\n\s*(?=[\w$])""")
_CONDITION = re.compile(r"\s*(?:if|else|for|while)\b")
_DELAY = re.compile(r",\s*(\d{1,9})\s*\)")
_LOAD_EVENTS = ("load", "DOMContentLoaded")


def script_redirect(scripts: Iterable[str]) -> str | None:
    """The first literal address that a small script goes to, whatever the browser and whatever the visitor does."""
    likely = (script for script in scripts if len(script) <= _LONGEST_SCRIPT and "location" in script)
    targets = map(_target, islice(likely, _MAX_SCRIPTS))
    return next((target for target in targets if target and not target.startswith(("#", "javascript:"))), None)


def _target(script: str) -> str | None:
    strings: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        if found[0][0] not in "\"'`":
            return " "
        strings.append("" if "${" in found[0] else unquoted(found[0]))
        return f'"{len(strings) - 1}"'

    code = _STRING_OR_COMMENT.sub(numbered, script)
    if any(int(delay) > 1000 * LONGEST_WAIT for delay in _DELAY.findall(code)):
        return None
    constants: dict[str, str] = {}
    assigned = Counter(_ASSIGNMENT.findall(code))
    always: list[bool] = []  # for each open brace, whether what is in it surely runs
    for text, end in _STATEMENT.findall(code):
        lines = [text] if _CONDITION.match(text) else _LINE_END.split(text)
        for line in map(str.strip, lines):
            if _CONDITION.match(line):
                break
            if not all(always):
                continue
            if found := _REDIRECT.fullmatch(line):
                literal = constants.get(found["target"], found["target"])
                return strings[int(literal[1:-1])].strip() if literal.startswith('"') else None
            if found := _CODE_IN_A_STRING.fullmatch(line):
                return _target(strings[int(found[1])])
            if (found := _CONSTANT.fullmatch(line)) and assigned[found[1]] == 1:
                constants[found[1]] = found[2]
        if re.search(r"\b(?:return|throw)\b", text) and always[:1] == [True]:
            return None
        if end == "{":
            found = _ALWAYS_RUN.fullmatch(line)
            always.append(bool(found and (not found["event"] or strings[int(found["event"])] in _LOAD_EVENTS)))
        elif end == "}" and always:
            always.pop()
    return None
