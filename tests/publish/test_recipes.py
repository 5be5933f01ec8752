"""docs/recipes.md, run as it stands."""

import os
import re
import shlex
import subprocess
from string import Template

import pytest

from tests.publish import filters
from tests.publish.runs import entries
from tests.support import BAYESCRAWL, ROOT
from tests.web import CASINO, page

SITES = ("casino.test", "garden.test")


class Recipe:
    def __init__(self, title, web, etc, server):
        section = (ROOT / "docs/recipes.md").read_text().split(f"\n## {title}\n")[1].split("\n## ")[0]
        _, self.script, *config = re.findall(r"^```\w*\n(.*?)^```", section, re.S | re.M)
        self.etc, self.list, self.log = etc, etc / "list", etc / "queries.log"
        paths = {"RUN": etc / "run", "LOG": self.log, "LIST": self.list, "CONF": etc / f"{server}.conf"}
        self.variables = {name: str(path) for name, path in paths.items()} | {"CRAWL": " ".join(web.options)}
        self.config = Template("".join(config)).substitute(self.variables)
        self.list.touch()
        self.command("bayescrawl", f'exec {shlex.join(BAYESCRAWL)} "$@"')
        web.add("casino.test", page(CASINO))
        web.add("garden.test")

    def command(self, name, script):
        (self.etc / "bin").mkdir(exist_ok=True)
        (self.etc / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.etc / "bin" / name).chmod(0o755)

    def run(self):
        assert filters.eventually(lambda: all(site in self.log.read_text() for site in SITES))
        environment = os.environ | self.variables | {"PATH": f"{self.etc}/bin:{os.environ['PATH']}:/usr/sbin"}
        done = subprocess.run(["sh", "-euc", self.script], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert (self.etc / "run/report.html").exists()


def test_pihole_up_to_its_reload(web, etc):
    recipe = Recipe("Pi-hole", web, etc, "dnsmasq")
    recipe.command("pihole", f'[ "$1" = -g ] && cp "$LIST" {etc}/gravity')
    with filters.dnsmasq(etc, web, f"log-queries\nlog-facility={recipe.log}") as port:
        for site in SITES:
            filters.ask(port, site)
        recipe.run()
    assert entries(etc / "gravity") == ["||casino.test^"]


@pytest.mark.parametrize(
    ("title", "server", "request_", "refusal"),
    [("Unbound", filters.unbound, filters.ask, "NXDOMAIN"), ("Squid", filters.squid, filters.fetch, 403)],
    ids=["unbound", "squid"],
)
def test_from_query_log_to_reload(web, etc, title, server, request_, refusal):
    recipe = Recipe(title, web, etc, title.lower())
    with server(etc, web, recipe.config) as port:
        before = [request_(port, site) for site in SITES]
        assert refusal not in before
        recipe.run()
        assert filters.eventually(lambda: request_(port, "casino.test") == refusal)
        assert request_(port, "garden.test") == before[1]
