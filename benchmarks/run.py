"""Run the benchmarks, and print their figures as Markdown. docs/performance.md says what they need.

python benchmarks/run.py [SECTION...]
"""

import os
import platform
import ssl
import subprocess
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = {
    "peers": "peers.main",
    "heavy": "peers.heavy",
    "real": "realweb.main",
    "slow": "webs.slow",
    "lopsided": "webs.lopsided",
    "memory": "webs.memory",
    "hostile": "webs.hostile",
    "watch": "watch.main",
    "year": "year.main",
    "learning": "learning.main",
    "commands": "commands.main",
    "pages": "commands.real_pages",
    "archives": "archives.main",
    "planning": "commands.planning",
}


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--here"]:
        module, function = SECTIONS[arguments[1]].split(".")
        getattr(import_module(f"benchmarks.{module}"), function)()
        return
    if set(arguments) - set(SECTIONS):
        sys.exit(f"{__doc__}\nSections: {', '.join(SECTIONS)}")
    print(f"Python {platform.python_version()}, {ssl.OPENSSL_VERSION}, {os.cpu_count()} cores", flush=True)
    # A process for each, as some pin themselves to a core or move into a network namespace.
    for section in arguments or SECTIONS:
        subprocess.run(
            [sys.executable, __file__, "--here", section], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)}
        )


if __name__ == "__main__":
    main(sys.argv[1:])
