"""Run bayescrawl against real names on port 80, inside the reference test web's network namespace.

    python sealed_web.py PAGES.json REQUESTS.json COMMAND...

PAGES.json maps "host/path" to a file, and "host" to a folder. REQUESTS.json gets the "host/path" of each request.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import sealed

from crawler.demo.loopback import NETWORK, NXDOMAIN, Loopback, own_address, reply


def served(pages, host, path):
    file = Path(pages[host] + unquote(path) if host in pages else pages.get(host + path, os.devnull))
    if file.is_dir() and not path.endswith("/"):
        return reply("", f"Location: {path}/", status=301)
    file = file / "index.html" if file.is_dir() else file
    return reply(file.read_bytes(), kind="text/html") if file.is_file() else reply(status=404)


def main(pages_file, requests_file, *command):
    sealed.enter()
    pages, requests = json.loads(Path(pages_file).read_text()), []
    hosts = {key.partition("/")[0] for key in pages}

    async def answer(reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
        host, path = head.partition("Host: ")[2].split()[0], head.split()[1]
        requests.append(host + path)
        writer.write(served(pages, host, path))

    with Loopback() as servers:
        servers.serve_names(lambda name: own_address(name) if name in hosts else NXDOMAIN, 53)
        servers.serve(answer, "0.0.0.0", 80)
        done = subprocess.run([sys.executable, "-m", "crawler", *command, "--allow-net", NETWORK])
    Path(requests_file).write_text(json.dumps(requests))
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
