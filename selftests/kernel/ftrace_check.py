# SPDX-License-Identifier: GPL-2.0-only
"""Works out each task's figures from ftrace's text, sharing no code with schedmon."""

import json
import re
from collections import defaultdict

from lib.guest import OUT
from lib.harness import equal, main

LINE = re.compile(r" ([\d.]+): sched_(\w+): (?:prev_comm=.* prev_pid=(\d+) .* prev_state=(\S+) "
                  r"==> .* next_pid=(\d+)|comm=.* pid=(\d+))")


def read_ftrace():
    """Only tasks that were born in the trace: each maps to its switches, run time and waits."""
    tasks, since, waiting = defaultdict(lambda: [0, 0, 0]), {}, {}
    born = set()
    for time, event, prev, state, following, woken in LINE.findall(
            (OUT / "ftrace.txt").read_text(errors="replace")):
        ns = int(time.replace(".", "")) * (1000 if "." in time else 1)
        if event == "switch":
            tasks[prev][0] += 1
            tasks[prev][1] += ns - since.pop(prev, ns)
            if state.startswith("R"):
                waiting[prev] = ns
            tasks[following][2] += ns - waiting.pop(following, ns)
            since[following] = ns
        elif woken not in since:
            waiting.setdefault(woken, ns)
            if event == "wakeup_new":
                born.add(woken)
    return {int(tid): tasks[tid] for tid in born}


SUMMARY = json.loads((OUT / "summary.json").read_text())
THEIRS = read_ftrace()
OURS = {task["tid"]: task for task in SUMMARY["tasks"]
        if task["tid"] in THEIRS and task["tid"] > SUMMARY["command_tid"]
        and not task["name"].startswith("kworker")}

# From one tracer's reading of the clock to the other's, in the same tracepoint: their
# instructions, which a kernel with sanitizers has far more of.
SPACING_NS = 2000 if SUMMARY["cost"]["probe_ns"] < 2000 * SUMMARY["switches"] else 50000


def test_the_workload_is_there_and_whole():
    assert len(OURS) >= 20 and sum(task["switches"] for task in OURS.values()) > 300
    equal([SUMMARY[key] for key in ("lost", "mismatched_switches", "out_of_order")], [0, 0, 0])


def test_each_task_has_the_same_number_of_switches():
    equal({tid: task["switches"] for tid, task in OURS.items()},
          {tid: THEIRS[tid][0] for tid in OURS})


def test_run_and_wait_time_agree_within_one_percent_and_the_probes_spacing():
    for tid, task in OURS.items():
        switches, run_ns, wait_ns = THEIRS[tid]
        for ours, theirs in (task["run_ns"], run_ns), (task["wait_ns"], wait_ns):
            assert abs(ours - theirs) <= theirs / 100 + switches * SPACING_NS, (task, THEIRS[tid])


main(globals())
