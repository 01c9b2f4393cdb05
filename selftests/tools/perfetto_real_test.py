#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What we read and write, against what Perfetto's own trace processor makes of the same file."""

from pathlib import Path

from lib.foreign import D, IDLE, R, Task, other, switch, text, waking
from lib.harness import TOP, Skip, equal, main, run, run_json
from lib.scenario import AWKWARD_NAMES, MS, Scenario, quota_and_hog, take_turns
from lib.trace_processor import query

SHARED = TOP.parent / "shared"
SLICES = "ts, dur, cpu, tid", "FROM sched JOIN thread USING (utid) WHERE tid AND dur > 0"
THREADS = "tid", "FROM thread WHERE tid"
ERRORS = "name", "FROM stats WHERE value AND severity = 'error'"
LONGEST_WAIT = "dur", "FROM (SELECT max(dur) AS dur FROM thread_state WHERE state GLOB 'R*' " \
                      "AND state != 'Running')"


def ours(trace, columns, rest):
    rows = run_json("query", f"SELECT {columns} {rest}", trace)
    return sorted((list(row.values()) for row in rows), key=repr)


def finished_slices(trace):
    return ours(trace, SLICES[0], SLICES[1] + " AND end_state IS NOT NULL")


def samples(pattern):
    if not SHARED.is_dir():
        raise Skip("the sample traces are not beside this checkout")
    return sorted(SHARED.glob(pattern))


def export(trace, *options):
    run("export", "--format", "perfetto", "-o", "out", *options, trace)
    return "out"


def export_agrees(trace):
    slices, threads, errors = query(export(trace), SLICES, THREADS, ERRORS)
    equal(errors, [])
    equal(slices, finished_slices(trace))
    equal(threads, ours(trace, *THREADS))


def named_as_they_die():
    s = Scenario()
    s.task(1, "parent")
    s.switch(1, 0, "R", 1)
    for ms in 2, 6:
        s.fork(ms, 0, 7, "child")
        s.switch(ms + 1, 0, "R", 7)
        s.on_cpu(ms + 2, 0, "identity", tid=7, known=3, pid=7, name="last")
        s.switch(ms + 2, 0, "X", 1)
    return s.save(10)


def test_our_export_has_the_same_slices_and_threads():
    for make in quota_and_hog, named_as_they_die, lambda: take_turns(AWKWARD_NAMES):
        export_agrees(make())


def test_our_export_of_real_recordings_has_too():
    for trace in samples("cases/recorded/[mp][ag]*.data"):
        export_agrees(trace)


def test_a_thread_that_runs_on_a_cpu_that_is_left_out_is_not_waiting():
    s = Scenario(cpus=2)
    s.task(1, "rover")
    s.task(2, "hog")
    s.switch(1, 1, "R", 2)
    s.wake(2, 0, 1, 1)
    s.switch(4, 0, "R", 1)
    s.switch(5, 0, "S", 0)
    s.wake(500, 0, 1, 1)
    s.switch(503, 1, "S", 1)
    s.switch(504, 1, "S", 0)
    equal(query(export(s.save(600), "--cpu", 1), LONGEST_WAIT), [[[3 * MS]]])


def test_it_shows_our_interrupts_and_blocked_reasons():
    web = Task(b"web", 10)
    Path("text").write_bytes(text([
        switch(10, 0, IDLE, R, web), other(20, 0, web, "softirq_entry", vec=3),
        other(30, 0, web, "irq_handler_entry", irq=9, name=b"nvme0q1"),
        other(35, 0, web, "irq_handler_exit", irq=9), other(50, 0, web, "softirq_exit", vec=3),
        switch(60, 0, web, D, IDLE), waking(90, 0, IDLE, web, 0),
        other(90, 0, IDLE, "sched_blocked_reason", pid=10, iowait=1, caller=b"folio_wait_bit"),
        switch(95, 0, IDLE, R, web)]))
    blocked = "io_wait, blocked_function", "FROM thread_state WHERE state = 'D'"
    equal(query(export("text"), ("ts, dur, name", "FROM slice"), blocked, ERRORS),
          [[[20000, 10000, "NET_RX"], [30000, 5000, "IRQ (nvme0q1)"], [35000, 15000, "NET_RX"]],
           [[1, "folio_wait_bit"]], []])
    s = Scenario()
    s.task(1, "a")
    for ms, state in (1, "io"), (3, "D"):
        s.switch(ms, 0, "R", 1)
        s.switch(ms + 1, 0, state, 0)
    equal(query(export(s.save(9)), blocked), [[[0, None], [1, None]]])


def test_we_read_perfettos_own_files_as_it_does():
    processes = "tid, pid", "FROM thread JOIN process USING (upid) WHERE tid"
    for trace in samples("traces/public/ms_*trace"):
        slices, pids = query(trace, SLICES, processes)
        assert len(slices) > 5000
        equal(finished_slices(trace), slices)
        equal([row for row in ours(trace, *processes) if row not in pids], [])


main(globals())
