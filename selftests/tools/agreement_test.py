#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What every view of a trace must have in common: states, policies, the filter and names."""

import csv
import io
import re

from lib.harness import equal, main, run, run_json
from lib.scenario import AWKWARD_NAMES, MS, Scenario, quota_and_hog, take_turns

# How a task left its CPU, its letters, and summary's reason.
STATES = [("R+", "R+", "preempted"), ("yield", "R", "yielded"), ("S", "S", "slept"),
          ("D", "D", "blocked")]
VIEWS = [["summary", "--top", 0], ["summary", "--by", "pool"], ["timeline"], ["map"],
         ["why", "--comm", "*", "--follow-wakers"], ["diff", "--top", 0, "trace"],
         ["query", "SELECT tid, name FROM thread"]]


def test_a_switch_has_the_same_state_in_each_view():
    s = Scenario()
    s.switch(0, 0, "R", 1)
    for tid, (state, _, _) in enumerate(STATES, 1):
        s.switch(tid, 0, state, (tid + 1) % (len(STATES) + 1))
    trace, letters = s.save(10), [letters for _, letters, _ in STATES]

    equal([row["end_state"] for row in run_json("timeline", trace) if row["event"] == "slice"],
          letters)
    rows = run_json("query", "SELECT end_state FROM sched JOIN thread USING (utid) WHERE tid "
                    "ORDER BY ts", trace)
    equal([row["end_state"] for row in rows], letters)
    ftrace = run("export", "--format", "ftrace", "-o", "-", trace).out
    equal(re.findall(r"prev_pid=[1-9] .*prev_state=(\S+)", ftrace), letters)
    tasks = {task["tid"]: task for task in run_json("summary", trace)["tasks"]}
    for tid, (_, _, reason) in enumerate(STATES, 1):
        equal((tid, tasks[tid]["switches"], tasks[tid][reason]), (tid, 1, 1))


def test_a_change_of_policy_shows_though_the_priority_stays():
    fifo, rr, batch, idle = 1, 2, 3, 5
    s = Scenario()
    s.switch(0, 0, "R", 1)
    for ms, prio, policy in (1, 49, fifo), (2, 49, rr), (3, 120, batch), (4, 120, idle):
        s.on_cpu(ms, 0, "priority", tid=1, prio=prio, policy=policy)
    equal([row["policy"] for row in run_json("timeline", s.save(5)) if row["event"] == "priority"],
          ["fifo", "rr", "batch", "idle"])
    assert "fifo 50 -> rr 50" in run("timeline", "trace").out
    equal(run_json("summary", "trace")["tasks"][0]["policy"], "idle")


def test_each_view_obeys_the_filter_of_cpus():
    """On CPU 1, hog ran for 11 ms."""
    chosen = "--cpu", 1, "--comm", "hog", quota_and_hog()
    equal({
        "summary": run_json("summary", *chosen)["tasks"][0]["run_ns"],
        "why": run_json("why", *chosen)["run_ns"],
        "diff": run_json("diff", *chosen, "trace")["total"]["new"]["run_ns"],
        "timeline": sum(row["duration_ns"] or 0 for row in run_json("timeline", *chosen)),
        "map": sum(row["run_ns"] for row in run_json("map", *chosen)),
        "query": run_json("query", "SELECT sum(dur) AS ns FROM sched", *chosen)[0]["ns"],
    }, dict.fromkeys(["summary", "why", "diff", "timeline", "map", "query"], 11 * MS))


def test_names_stay_text_in_each_view():
    take_turns(AWKWARD_NAMES, turn_ms=5)
    for view in VIEWS:
        text = run(*view, "trace").stdout.decode()
        assert not re.search(r"[\0-\t\v-\x1f]|^ pid=1 prio=1", text, re.M), (view, text)
        run_json(*view, "trace")
        header, *rows = csv.reader(io.StringIO(run(*view, "--csv", "trace").stdout.decode()))
        equal((view, {len(row) for row in rows}), (view, {len(header)}))
        names = [row[header.index("name")] for row in rows]
        assert "'=1+1" in names and "=1+1" not in names, (view, names)


main(globals())
