# SPDX-License-Identifier: GPL-2.0-only
"""Throttled time in traces, the counters, top and watch, against the kernel's own cpu.stat."""

import json
from collections import defaultdict

from lib.guest import MS, OUT, near
from lib.harness import equal, main, run_json


def lines(name):
    return (OUT / name).read_text().splitlines()


def kernel_ns(name):
    ns = sum(int(line.split()[1]) * 1000 for line in lines(f"{name}.stat")
             if line.startswith("throttled_usec"))
    assert ns > 10 * MS, f"the quota hardly bit: {ns} ns"
    return ns


def traced_ns(name, sql="SELECT sum(dur) AS ns FROM throttles"):
    return run_json("query", sql, OUT / f"{name}.data")[0]["ns"] or 0


def worst_thread_ns(name):
    return traced_ns(name, "SELECT sum(throttled_ns) AS ns FROM waits GROUP BY utid "
                           "ORDER BY ns DESC")


def agrees(name):
    counters = json.loads((OUT / f"{name}.counters").read_text())
    print(f"# {name}: cpu.stat {kernel_ns(name)}, trace {traced_ns(name)}, "
          f"counter {counters['throttled_ns']}")
    near(traced_ns(name), kernel_ns(name))
    near(counters["throttled_ns"], kernel_ns(name))
    equal(counters["throttle_misses"], 0)


def test_threads_that_wake_each_other():
    agrees("hackbench")


def test_workers_that_fall_behind():
    agrees("backlog")
    near(worst_thread_ns("backlog"), kernel_ns("backlog"))


def test_the_first_throttle_after_a_quiet_time():
    agrees("quiet")
    near(worst_thread_ns("quiet"), kernel_ns("quiet"))


def test_a_thread_in_one_long_system_call():
    agrees("write")
    near(worst_thread_ns("write"), kernel_ns("write"))


def test_many_cgroups_at_once():
    agrees("many")


def test_top_agrees():
    by_thread = defaultdict(int)
    for frame in map(json.loads, lines("backlog.top")):
        for task in frame["tasks"]:
            by_thread[task["tid"]] += task["causes"]["throttled_ns"]
    near(max(by_thread.values()), kernel_ns("backlog"))


def test_watch_agrees():
    entries = [entry for entry in map(json.loads, lines("quiet.watch")) if entry.get("why")]
    assert entries, "watch explained no stall"
    stall = entries[0]["stall"]
    in_trace = traced_ns("quiet", "SELECT throttled_ns AS ns FROM waits JOIN thread USING (utid) "
                         f"WHERE tid = {stall['tid']} ORDER BY dur DESC")
    assert in_trace > 20 * MS, f"the quota alone would not have made this stall: {in_trace} ns"
    near(entries[0]["why"]["causes"]["throttled_ns"], in_trace)


main(globals())
