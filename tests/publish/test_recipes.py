"""docs/recipes.md, run as it stands."""

import grp
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

import pytest

from tests.publish import filters
from tests.publish.runs import entries
from tests.support import BAYESCRAWL, ROOT, lacking, program
from tests.watch.support import Watch
from tests.web import CASINO, page

UNITS = ROOT / "contrib/systemd"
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

    def wait_for_log(self):
        assert filters.eventually(lambda: all(site in self.log.read_text() for site in SITES))

    def run(self):
        """Returns what cron would mail."""
        environment = os.environ | self.variables | {"PATH": f"{self.etc}/bin:{os.environ['PATH']}:/usr/sbin"}
        done = subprocess.run(["sh", "-euc", self.script], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert (self.etc / "run/report.html").exists()
        return done.stdout + done.stderr


@pytest.mark.slow
def test_pihole_up_to_its_reload(web, etc):
    recipe = Recipe("Pi-hole", web, etc, "dnsmasq")
    recipe.command("pihole", f'[ "$1" = -g ] && cp "$LIST" {etc}/gravity')
    with filters.dnsmasq(etc, web, f"log-queries\nlog-facility={recipe.log}") as port:
        for site in SITES:
            filters.ask(port, site)
        recipe.wait_for_log()
    recipe.log.rename(f"{recipe.log}.1")  # as it is at midnight
    recipe.log.touch()
    assert "+ casino.test" in recipe.run()
    assert entries(etc / "gravity") == ["||casino.test^"]
    assert recipe.run() == ""


@pytest.mark.slow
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
        recipe.wait_for_log()
        recipe.run()
        assert filters.eventually(lambda: request_(port, "casino.test") == refusal)
        assert request_(port, "garden.test") == before[1]


def test_the_units_are_valid(tmp_path):
    for unit in UNITS.glob("*.service"):  # the programs that they start are not installed here
        (tmp_path / unit.name).write_text(re.sub(r"ExecStart=\S+", "ExecStart=/bin/true", unit.read_text()))
    units = list(tmp_path.glob("*.service"))
    done = subprocess.run([program("systemd-analyze"), "verify", *units], capture_output=True, text=True)
    assert (len(units), done.returncode) == (2, 0)
    assert "bayescrawl" not in done.stderr


@pytest.mark.slow
def test_the_units_command_blocks_a_casino_as_an_ordinary_user(web, etc):
    if os.geteuid():
        lacking("root, to become another user")
    unit = (UNITS / "bayescrawl-watch.service").read_text().replace("\\\n", "")
    values = dict(shlex.split(line)[0].split("=", 1) for line in re.findall(r"^Environment=(.*)", unit, re.M))
    recipe = Recipe("Unbound", web, etc, "unbound")
    reload = values["RELOAD"].replace(" ", f" -c {etc}/unbound.conf ", 1)
    values |= recipe.variables | {"RELOAD": reload, "XDG_CACHE_HOME": str(etc)}
    words = re.search(r"^ExecStart=\S+(.*)", unit, re.M)[1].replace("$OPTIONS", recipe.variables["CRAWL"]).split()
    shutil.chown(recipe.list, "nobody")
    recipe.log.touch(0o640)
    shutil.chown(recipe.log, "unbound", "unbound")
    # The one right that it keeps is to read, since the checkout and its Python may be in root's home.
    user = [program("setpriv"), "--reuid=nobody", "--regid=nogroup", f"--groups={grp.getgrnam('unbound').gr_gid}"]
    user += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"] * (not is_public(ROOT, sys.executable))
    with filters.unbound(etc, web, f'{recipe.config}\nserver:\n username: "unbound"') as port, Watch(web, etc) as watch:
        command = [*user, *BAYESCRAWL, *(Template(word).substitute(values) for word in words)]
        watch.launch(command, env=os.environ | values)
        watch.until(lambda: filters.ask(port, "casino.test") == "NXDOMAIN")
        assert (etc / "run").owner() == "nobody"
        watch.stop()
        assert watch.said.startswith("+ casino.test")


def is_public(*paths):
    return all(folder.stat().st_mode & 1 for path in paths for folder in Path(path).resolve().parents)
