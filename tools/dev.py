"""Run the demo or the tests from a checkout, in a virtual environment that this sets up. Needs only Python 3.11+.

python3 tools/dev.py demo
python3 tools/dev.py test [PYTEST ARGUMENTS]      with BAYESCRAWL_FULL_TESTS=1, the slow tests too
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / "bin" / "python"
TASKS = {"demo": (".", ["crawler", "demo"]), "test": (".[test]", ["pytest", "-n", "auto", "--dist", "worksteal"])}


def install(requirement: str) -> None:
    """Install the checkout, unless it is there already with the same dependencies."""
    wanted, stamp = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / f"installed{requirement}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if not (ENVIRONMENT / "bin" / "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", requirement], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in TASKS:
        sys.exit(__doc__)
    requirement, module = TASKS[arguments[0]]
    install(requirement)
    return subprocess.call([PYTHON, "-m", *module, *arguments[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
