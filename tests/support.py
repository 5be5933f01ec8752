"""What tests of every part share."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
BAYESCRAWL = [sys.executable, "-m", "crawler"]


def bayescrawl(*args, status=0, **options):
    """Run the command line, check its exit status, and return the finished process."""
    done = subprocess.run([*BAYESCRAWL, *map(str, args)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def exported(run):
    """A run's rows by site."""
    lines = bayescrawl("export", run, "--format", "jsonl").stdout.split("\n")
    return {row["site"]: row for row in map(json.loads, filter(None, lines))}


def lacking(what):
    """Skip the test, except in CI, which must have everything."""
    (pytest.fail if os.environ.get("BAYESCRAWL_FULL_TESTS") else pytest.skip)(f"needs {what}")


def shared(path):
    """A path in the reference data beside the checkout."""
    if not (SHARED / path).exists():
        lacking(f"../shared/{path}")
    return SHARED / path


def program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin") or lacking(name)


def without_root_powers():
    """What to put before a command so that file permissions hold for it, even under root."""
    return [program("setpriv"), "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
