"""The rules of docs/architecture.md."""

import ast
import re

from tests.support import ROOT

LAYERS = "terminal sites rows sources settings net store standing visit engine export publish jobs demo cli"
SOURCES = [path for package in ("classifier", "crawler") for path in sorted((ROOT / package).rglob("*.py"))]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}".split(".") for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name.split(".") for name in node.names)


def test_dependencies_point_down():
    order = LAYERS.split()
    upward = [
        (str(path), ".".join(module))
        for path in SOURCES
        for package, part, *_ in [path.relative_to(ROOT).with_suffix("").parts]
        for module in imported(path)
        if module[0] == "crawler" and not part.startswith("__")
        if package == "classifier" or order.index(module[1]) > order.index(part)
    ]
    assert upward == []


def test_only_the_store_has_sql_on_a_run():
    tables = "targets|visits|verdicts|texts|listings|pages|links|responses|publications|block_pages|meta"
    sql = re.compile(rf"\b(?:FROM|JOIN|INTO|UPDATE) (?:{tables})\b")
    assert {path.parent.name for path in SOURCES if sql.search(path.read_text())} == {"store"}
