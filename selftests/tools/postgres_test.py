#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""PostgreSQL under pgbench, with its WAL on a slow disk, against the server's own statistics."""

import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from lib.harness import TOP, Skip, equal, main, run_json

OUT = tempfile.TemporaryDirectory()


@cache
def trace():
    if not os.environ.get("FULL"):
        raise Skip("only in make check-full")
    root = subprocess.check_output([TOP / "selftests/vm/postgres-root"], text=True).strip()
    subprocess.run([TOP / "selftests/vm/run", "--icount", "--timeout=1800", "--out", OUT.name,
                    TOP / "selftests/tools/lib/postgres-guest", root], check=True)
    return Path(OUT.name, "postgres.data")


def test_the_time_on_the_disk_is_that_of_the_servers_wal_syncs():
    tasks = run_json("summary", "--comm", "postgres", trace())["tasks"]
    syncs, sync_ms = Path(OUT.name, "pg_stat_wal").read_text().split("|")
    disk_ms = sum(task["time"]["disk"] for task in tasks) / 1e6
    print(f"# {disk_ms:.0f} ms on the disk; {syncs} syncs took {float(sync_ms):.0f} ms")
    assert int(syncs) >= 200
    assert abs(disk_ms / float(sync_ms) - 1) <= 0.05


def test_why_blames_the_disk_and_asks_for_no_cpus():
    why = run_json("why", "--process", "postgres", trace())
    assert "disk" in why["verdict"], why["verdict"]
    assert "nullb0" in str(why) and "fdatasync" in str(why), why["findings"]
    equal(re.findall(r"CPUs?\b", str(why["advice"])), [])


def test_the_slowest_transaction_is_traced_through_the_locks_holders_to_the_disk():
    tasks = run_json("summary", "--comm", "postgres", trace())["tasks"]
    # Clients connect in turn, so their backends' tids are in the same order.
    backends = sorted(task["tid"] for task in sorted(tasks, key=lambda task: task["run_ns"])[-4:])
    rows = [list(map(int, row.split())) for row in Path(OUT.name, "times").read_text().splitlines()]
    client, _, latency_us, _, seconds, us = max(rows, key=lambda row: row[2])
    end_us = seconds * 10**6 + us
    start, end = (f"{time // 10**6}.{time % 10**6:06}" for time in (end_us - latency_us, end_us))
    path = run_json("path", "--tid", backends[client], "--from", start, "--to", end, trace())
    syncs = [step for step in path["steps"] if step["reason"] == "disk"]
    print(f"# {latency_us} us: {path['totals'][0]}")
    equal(round(path["duration_ns"] / 1000), latency_us)
    assert sum(step["ns"] for step in syncs) > 0.75 * path["duration_ns"]
    assert {step["tid"] for step in syncs} & set(backends) - {backends[client]}
    assert "fdatasync on nullb0" in path["totals"][0]["detail"]


main(globals())
