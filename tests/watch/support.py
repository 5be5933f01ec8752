"""A watch as a process, and real resolvers that log for it and load its list. The benchmark uses them too."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from typing import NamedTuple

import crawler
from tests.publish import filters
from tests.support import BAYESCRAWL, bayescrawl, program
from tests.web import CASINO, page, silence

HANGING = 30


def until(condition, seconds=90):
    """Returns how long it took."""
    began = time.monotonic()
    while not condition():
        assert time.monotonic() - began < seconds, "it never happened"
        time.sleep(0.05)
    return time.monotonic() - began


def hanging(web, count, name="hangs"):
    return [web.add(f"{name}-{n}.test", {"/robots.txt": silence}) for n in range(count)]


class Watch:
    """Its timeout is longer than any test, so what is done while hosts hang is not done by waiting for them."""

    def __init__(self, web, folder):
        self.web, self.run, self.log, self.list = web, folder / "run", folder / "queries.log", folder / "list"
        self.errors = folder / "watch.err"
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self, *options, **popen):
        ours = ["--run", self.run, "--label", "gambling", "-o", self.list, *self.web.options, "--timeout", "500"]
        self.launch([*BAYESCRAWL, "watch", self.log, *ours, *options], **popen)

    def launch(self, command, **popen):
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(list(map(str, command)), stderr=errors, start_new_session=True, **popen)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.said

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    def until(self, condition):
        def holds():
            assert self.process.poll() is None, self.said
            return condition()

        try:
            return until(holds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.said}") from None

    def is_ready(self):
        return "Watching" in self.said

    def ask(self, *names):
        with self.log.open("a") as log:
            log.writelines(f"Jan  2 10:00:00 dnsmasq[1]: query[A] {name} from 192.0.2.7\n" for name in names)

    @property
    def said(self):
        said = self.errors.read_text()
        assert "Traceback" not in said, said
        return said

    @property
    def listed(self):
        return (
            {line for line in self.list.read_text().split("\n") if line[:1].isalnum()} if self.list.exists() else set()
        )

    @property
    def rows(self):
        with crawler.Run(self.run) as run:
            return {row.site: row for row in run}


class Resolver(NamedTuple):
    port: int
    reload: str
    reopen_log: str


@contextmanager
def unbound(folder, web, log, listed):
    rules = f'server:\n use-syslog: no\n logfile: "{log}"\n log-queries: yes\ninclude-toplevel: "{listed}"'
    control = f"{program('unbound-control')} -c {folder}/unbound.conf"
    with filters.unbound(folder, web, rules) as port:
        yield Resolver(port, f"{control} reload", f"{control} log_reopen")


@contextmanager
def dnsmasq(folder, web, log, listed):
    """It reads its configuration only when it starts, so a reload is a restart."""
    port, pid = filters.free_port(), folder / "dnsmasq.pid"
    start = f"""{program("dnsmasq")} --conf-file={listed} --port={port} --listen-address=127.0.0.1 --bind-interfaces \
        --no-resolv --no-hosts --pid-file={pid} \
        --server={web.dns.replace(":", "#")} --log-queries --log-facility={log}"""
    subprocess.run(start, shell=True, check=True)
    try:
        yield Resolver(port, f"kill $(cat {pid}); until {start}; do sleep 0.1; done", f"kill -USR2 $(cat {pid})")
    finally:
        with suppress(ProcessLookupError):
            os.kill(int(pid.read_text()), signal.SIGKILL)


def story(folder, web, server, settle=lambda watch: None):
    """Yields each step with the seconds that it took. `settle` is called before each."""
    casinos = [web.add(f"casino-{n}.test", page(CASINO)) for n in range(3)]
    hung = hanging(web, HANGING)

    def answer(name):
        return filters.ask(resolver.port, name)

    def first_query(name):
        watch.until(lambda: (answer(name) or "").startswith("127."))

    def blocked(name):
        return watch.until(lambda: not reloading() and answer(name) == "NXDOMAIN")

    def reloading():
        return (watch.run / "reload-due").exists()

    with Watch(web, folder) as watch:
        watch.list.touch()
        with server(folder, web, watch.log, watch.list) as resolver:
            options = ["--format", server.__name__, "--reload", resolver.reload]
            watch.start(*options)
            watch.until(lambda: watch.is_ready() and not reloading())
            for name in [web.add("garden.test"), *hung]:
                first_query(name)
            watch.until(lambda: all(map(web.paths, hung)))
            settle(watch)
            first_query(casinos[0])
            yield f"a casino is blocked while {HANGING} hosts hang", blocked(casinos[0])

            settle(watch)
            watch.log.rename(folder / "queries.log.1")
            subprocess.run(resolver.reopen_log, shell=True, check=True, capture_output=True)
            watch.until(watch.log.exists)
            first_query(casinos[1])
            yield "another, after a rotation", blocked(casinos[1])

            settle(watch)
            watch.kill()
            assert answer(casinos[2]).startswith("127.")
            watch.start(*options)
            yield "another, asked for between kill -9 and a restart", blocked(casinos[2])

            settle(watch)
            began = time.monotonic()
            bayescrawl("allow", watch.run, casinos[0])
            first_query(casinos[0])
            yield "`allow` lifts a block", time.monotonic() - began

            assert answer("garden.test").startswith("127.")
            assert answer(casinos[1]) == "NXDOMAIN"
            assert not set(hung) & set(watch.rows)
            watch.stop()
