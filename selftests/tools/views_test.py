#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""queues, map, summary and timeline, of traces whose figures can be worked out by hand."""

import csv
from datetime import datetime

from lib.harness import equal, fails, main, run, run_json
from lib.scenario import MS, START, Scenario, quota_and_hog, take_turns, web_server


def column(rows, key, unit=MS):
    return [None if row[key] is None else row[key] / unit for row in rows]


def test_queues_over_the_whole_trace():
    cpus = run_json("queues", quota_and_hog())["cpus"]
    equal(column(cpus, "waiting_ns"), [11, 10])
    equal(column(cpus, "throttled_ns"), [6, 0])
    equal(column(cpus, "idle_while_waiting_ns"), [8, 9])
    equal(column(cpus, "migrations_net", 1), [-1, 1])
    equal(column(cpus, "balance_attempts", 1), [None, 10])
    equal(column(cpus, "balance_successes", 1), [None, 1])


def test_queues_in_each_interval():
    rows = run_json("queues", "--interval", "10ms", quota_and_hog())["intervals"]
    equal([(row["cpu"], row["start_ns"]) for row in rows],
          [(cpu, START + ms * MS) for cpu in (0, 1) for ms in (0, 10, 20)])
    equal(column(rows, "mean_waiting", 1), [0.8, 0.3, 0, 0.1, 0.1, 0.8])
    equal(column(rows, "max_waiting", 1), [1, 1, 0, 1, 1, 1])
    equal(column(rows, "idle_while_waiting_ns"), [0, 0, 8, 6, 3, 0])
    equal(column(rows, "balance_attempts", 1), [None] * 5 + [10])
    equal(len(run("queues", "--csv", "-i", "10ms", "trace").out.splitlines()), 7)


def test_queues_choose_a_round_interval():
    queues = run_json("queues", take_turns("abcde", turn_ms=5))
    equal(queues["interval_ns"], 5 * MS)
    equal(column(queues["intervals"], "max_waiting", 1), [4, 3, 2, 1] + [0] * 16)
    fails("queues", "-i", "1ns", "trace", saying="100,000 intervals")


def test_queues_allow_fewer_intervals_on_many_cpus():
    trace = Scenario(cpus=100).save(20)
    fails("queues", "-i", "1us", trace, saying="10,000 intervals")
    equal(len(run("queues", "--csv", "-i", "1us", "--cpu", 99, trace).out.splitlines()), 20_001)


def test_queues_with_a_filter():
    [cpu] = run_json("queues", "--cpu", "1", "--from", "3ms", "--to", "16ms",
                     quota_and_hog())["cpus"]
    equal((cpu["duration_ns"], cpu["idle_while_waiting_ns"]), (13 * MS, 5 * MS))
    cpus = run_json("queues", "--comm", "server", "trace")["cpus"]
    equal(column(cpus, "waiting_ns") + column(cpus, "idle_while_waiting_ns"), [5, 0, 0, 5])
    equal(column(cpus, "migrations_net", 1), [0, 0])


def test_a_queue_in_a_gap_is_unknown():
    s = Scenario()
    s.wake(1, 0, 8, 0)
    s.add(1, "loss", cpu=0)
    s.switch(9, 0, "R", 8)
    rows = run_json("queues", "-i", "2ms", s.save(10))["intervals"]
    equal(column(rows, "mean_waiting", 1), [0, None, None, None, 0])


def test_migrations_that_were_not_recorded_are_null():
    text = "".join(f"task-{prev} [{cpu:03}] d... 1.00000{us}: sched_switch: task:{prev} [120] S "
                   f"==> task:{tid} [120]\n"
                   for us, (cpu, prev, tid) in enumerate([(0, 1, 2), (1, 3, 1), (0, 2, 3)]))
    exported = run("export", "--format", "ftrace", "-o", "-", "-", stdin=text).stdout
    for trace in text, exported:
        equal(column(run_json("queues", "-", stdin=trace)["cpus"], "migrations_net"), [None, None])


def test_queues_say_how_to_sample_the_balancer():
    assert "sched_schedstats=1" in run("queues", take_turns("ab")).out
    text = run("queues", quota_and_hog()).out
    assert "sched_schedstats" not in text and "attempts  successes" in text, text


def test_map_has_a_line_for_each_switch():
    equal(run("map", quota_and_hog()).out.splitlines()[1:], [
        " time, cpu    0   1",
        "  0.000000  *A0  *.  A0 = hog (200)",
        "  0.004000  *B0   .  B0 = server (100)",
        "  0.006000   B0 *C0  C0 = worker (101)",
        "  0.008000   B0  *.",
        "  0.009000  *A0   .",
        "  0.017000  *B0   .",
        "  0.019000   B0 *A0",
        "  0.020000   *.  A0"])


def test_map_with_a_filter():
    equal(run("map", "--comm", "worker", quota_and_hog()).out.splitlines()[2:],
          ["  0.006000    - *A0  A0 = worker (101)", "  0.008000    -  *."])
    equal(run("map", "--cpu", "1", "--from", "7ms", "--to", "9ms", "trace").out.splitlines()[1:],
          [" time, cpu    1", "  0.007000  *A0  A0 = worker (101)", "  0.008000   *."])


def test_map_gives_an_interval_to_whoever_ran_longest():
    equal([(row["cpu"], row["name"] or row["state"], row["run_ns"] / MS)
           for row in run_json("map", "--interval", "20ms", quota_and_hog())],
          [(0, "hog", 12), (1, "idle", 17), (0, "idle", 10), (1, "hog", 10)])
    equal(run("map", "--csv", "-i", "20ms", "--comm", "worker", "trace").out.splitlines()[1:],
          [f"{START},{20 * MS},1,busy,2,101,worker,{2 * MS}"])
    fails("map", "-i", "1ns", "trace", saying="--interval")


def test_map_adds_up_the_turns_in_an_interval_and_cuts_the_last():
    s = Scenario()
    for ms, tid in (0, 1), (2, 2), (5, 1), (7, 3), (8, 2):
        s.switch(ms, 0, "R", tid)
    equal([(row["tid"], row["run_ns"] / MS, row["duration_ns"] / MS)
           for row in run_json("map", "-i", "8ms", s.save(19))], [(1, 4, 8), (2, 8, 8), (2, 3, 3)])


def test_map_has_a_symbol_for_every_thread():
    text = run("map", take_turns([b"\x1b[2J"] * 30)).out
    assert "*D1  D1 = \\x1b[2J (30)\n" in text, text


def test_summary_says_where_the_time_went():
    trace = web_server(softirq_ms=20)
    lines = [" ".join(line.split()) for line in run("summary", trace).out.splitlines()]
    assert "100 nginx 81.0 ms running 37.0%, disk 37.0%, interrupted 24.7%" in lines, lines
    assert "waiting on an idle CPU 1.00 ms 1.2%" in lines, lines
    [row] = csv.DictReader(run("summary", "--csv", trace).out.splitlines())
    [task] = run_json("summary", trace)["tasks"]
    equal({key: int(row[f"time_{key}_ns"]) for key in task["time"]}, task["time"])
    [row] = csv.DictReader(run("summary", "--csv", web_server(has=127)).out.splitlines())
    equal((row["time_interrupted_ns"], row["time_running_ns"]), ("", str(50 * MS)))


def test_summary_has_the_wall_clock_if_the_trace_has():
    equal(run_json("summary", web_server())["wall_start"], None)
    moment_ns = 1700000000 * 1000 * MS
    trace = web_server(more=f" wall_offset_ns={moment_ns - START}")
    summary = run_json("summary", "--from", "5ms", trace)
    equal(summary["wall_start_ns"], moment_ns + 5 * MS)
    equal(datetime.fromisoformat(summary["wall_start"]).timestamp(), 1700000000.005)
    assert "From 2023-11-1" in run("summary", trace).out


def test_timeline_says_where_the_time_went_since_the_last_slice():
    trace = web_server(softirq_ms=20)
    equal([(row["time"], row["sleep_call"])
           for row in run_json("timeline", trace) if row["event"] == "slice"],
          [({"idle_cpu": MS, "running": 20 * MS, "interrupted": 20 * MS}, None),
           ({"disk": 30 * MS, "running": 10 * MS}, "fdatasync")])
    text = run("timeline", trace).out
    assert "; interrupted 20.0 ms\n" in text and "; disk 30.0 ms in fdatasync\n" in text, text
    assert f",disk={30 * MS} running={10 * MS},fdatasync\n" in run("timeline", "--csv", trace).out


main(globals())
