"""What every benchmark shares: the reference data, timing a command, and printing a table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
DATA = Path(tempfile.gettempdir(), "bayescrawl-benchmark-data")
BAYESCRAWL = [sys.executable, "-m", "crawler"]
Command = Sequence[str | Path | int]


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0  # with the children that it waited for
    parent_cpu: float = 0  # without its children, at the last sample
    megabytes: int = 0  # the peak of all its processes together
    largest: int = 0  # the peak of any one of them
    samples: list[tuple[float, float]] = field(default_factory=list)  # wall and CPU seconds so far


def unpacked(name: str) -> Path:
    if not (DATA / name).exists():
        DATA.mkdir(exist_ok=True)
        subprocess.run(["tar", "-xf", SHARED / "data" / f"{name}.tar.xz", "-C", DATA], check=True)
    return DATA / name


def cost(command: Command, cores: set[int] | None = None, until: Callable[[], bool] | None = None) -> Cost:
    """Run a command to its end, or interrupt it once `until` holds."""
    spent = Cost()
    with tempfile.TemporaryFile("w+") as errors:
        pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
        began = time.perf_counter()
        process = psutil.Popen(
            [*pinned, *map(str, command)], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            now = time.perf_counter() - began
            if now > 0.25 * (len(spent.samples) + 1):
                _sample(process, now, spent)
            if until and not spent.wall and until():
                spent.wall = now
                process.terminate()
            time.sleep(0.004)
        if ended[1] and not spent.wall:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()}")
    spent.cpu = ended[2].ru_utime + ended[2].ru_stime
    spent.wall = spent.wall or time.perf_counter() - began
    return spent


def _sample(process: psutil.Process, now: float, spent: Cost) -> None:
    with suppress(psutil.Error):
        family = [process, *process.children(recursive=True)]
        sizes = [member.memory_info().rss >> 20 for member in family]
        spent.megabytes, spent.largest = max(spent.megabytes, sum(sizes)), max(spent.largest, *sizes)
        spent.parent_cpu = sum(process.cpu_times()[:2])
        spent.samples.append((now, sum(sum(member.cpu_times()[:2]) for member in family)))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
