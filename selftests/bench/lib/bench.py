# SPDX-License-Identifier: GPL-2.0-only
"""What the benchmarks share: paths, guests, timing a program, and tables."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Sequence

TOP = Path(__file__).resolve().parents[3]
HERE = TOP / "selftests/bench"
PROGRAMS = TOP / "build/selftests/bench"
SCHEDMON = TOP / "build/schedmon"
RUNS = 5


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def guest(*arguments: object) -> str:
    return output(TOP / "selftests/vm/run", "--timeout", 3600, *arguments)


def summary(trace: Path) -> Any:
    return json.loads(output(SCHEDMON, "summary", "--json", trace))


def scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(dir=TOP / "build")


def measure(*command: object) -> tuple[float, float]:
    """The least wall time in seconds of RUNS runs, and the peak memory in MiB."""
    best, peak = float("inf"), 0.0
    for _ in range(RUNS):
        with tempfile.NamedTemporaryFile("r") as memory:
            start = time.perf_counter()
            subprocess.run(["time", "-f", "%M", "-o", memory.name, *map(str, command)],
                           check=True, stdout=subprocess.DEVNULL,
                           env={**os.environ, "PERF_PAGER": "cat"})
            best = min(best, time.perf_counter() - start)
            peak = max(peak, int(memory.read()) / 1024)
    return best, peak


def table(title: str, rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading, and the first column is aligned left."""
    widths = [max(len(row[i]) for row in rows) for i in range(len(rows[0]))]
    print(title)
    for row in rows:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        print("  " + "   ".join(cells).rstrip())
    print(flush=True)
