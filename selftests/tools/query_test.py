#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon query, and the schema and queries of Documentation/sql.rst."""

import re
import sqlite3

from lib.harness import TOP, equal, fails, main, run, run_json
from lib.scenario import (AWKWARD_NAMES, HAS_ALL_REASONS, MS, START, Scenario, quota_and_hog,
                          take_turns, web_server)

MANUAL = (TOP / "Documentation/sql.rst").read_text()


def rows(query, *options, trace=None):
    return [tuple(row.values())
            for row in run_json("query", *options, query, trace or quota_and_hog())]


def test_the_manuals_ten_queries():
    equal([rows(query) for query in re.findall(r"::\n\n((?:    .*\n)+)", MANUAL)], [
        [("hog", 23), ("server", 10)],
        [(0, 66.7), (1, 43.3)],
        [("asleep", "asleep", 11), ("on_cpu", "running", 8), ("waiting", "quota", 6),
         ("waiting", "contended", 5)],
        [("server", 0.009, 8, "throttled", 0), ("worker", 0.022, 8, "woken", 1),
         ("hog", 0.004, 5, "preempted", 0)],
        [("/svc", "contended", 13), ("/batch", "contended", 6), ("/svc", "throttled", 6),
         ("/batch", "idle_cpu", 1), ("/svc", "idle_cpu", 1)],
        [("worker", "hog", 8), ("hog", "server", 6), ("server", "hog", 5)],
        [("an interrupt", "worker", 1, 8), ("an interrupt", "server", 1, 3),
         ("server", "worker", 1, 1)],
        [("server", 8), ("worker", 8), ("hog", 5)],
        [("/svc", 20000, 100000, 1, 6)],
        [(0, None), (0.01, 20), (0.03, 25)],
    ])


def test_the_manual_has_every_table_and_column():
    documented = {name: re.split(r",\s+", columns)
                  for names, columns in re.findall(r"^(``.*``)\n    ``([^`]*)``", MANUAL, re.M)
                  for name in re.findall(r"``(\w+)``", names)}
    actual = {}
    for table, column in rows("SELECT s.name AS t, c.name FROM sqlite_schema s, "
                              "pragma_table_xinfo(s.name) c WHERE t NOT LIKE 'sqlite%'"):
        actual.setdefault(table, []).append(column)
    equal(documented, actual)


def test_slices_are_in_order_and_open_ones_have_their_length():
    equal(rows(f"SELECT (ts - {START}) / {MS}, dur / {MS}, cpu, name, end_state, reason "
               "FROM Sched_Slice CROSS JOIN thread USING (utid)"), [
        (0, 4, 0, "hog", "R+", "preempted"), (0, 6, 1, "swapper", "R", None),
        (4, 5, 0, "server", "R", "throttled"), (6, 2, 1, "worker", "D", "blocked on I/O"),
        (8, 11, 1, "swapper", "R", None), (9, 8, 0, "hog", "R", "yielded"),
        (17, 3, 0, "server", "S", "slept"), (19, 11, 1, "hog", None, None),
        (20, 10, 0, "swapper", None, None)])


def test_states_name_wakers_but_not_the_interrupted():
    equal(rows(f"SELECT state, dur / {MS}, cpu, io_wait, waker.name, irq_context FROM thread_state "
               "LEFT JOIN thread waker ON waker.utid = waker_utid", "--comm", "worker"),
          [("R", 1, None, None, "server", 0), ("Running", 2, 1, None, None, None),
           ("D", 14, None, 1, None, None), ("R", 8, None, None, None, 1)])


def test_the_filter_chooses_and_cuts_rows():
    query = f"SELECT name, sum(dur) / {MS} FROM %s JOIN thread USING (utid) GROUP BY 1"
    equal(rows(query % "sched", "--cpu", "0", "--from", "5ms", "--to", "18ms"),
          [("hog", 8), ("server", 5)])
    equal(rows(query % "blame", "--cgroup", "/svc", "--to", "16ms"), [("server", 4)])
    equal(rows("SELECT name FROM thread WHERE is_chosen", "--pid", "200"), [("hog",)])
    equal(rows("SELECT from_cpu, to_cpu FROM migrations"), [(0, 1)])
    equal(rows("SELECT from_cpu, to_cpu FROM migrations", "--comm", "server"), [])


def test_a_loss_is_a_gap_and_a_reused_tid_a_new_thread():
    s = Scenario()
    for ms in 1, 3:
        s.fork(ms, 0, 7, f"life{ms}")
        s.switch(ms, 0, "R", 7)
        s.switch(ms + 1, 0, "X", 0)
    s.wake(5, 0, 8, 0)
    s.add(5, "loss", cpu=0, events=3)
    s.switch(9, 0, "R", 8)
    trace = s.save(10)
    equal(rows(f"SELECT name, end_ts - {START} FROM thread WHERE tid = 7", trace=trace),
          [("life1", 2 * MS), ("life3", 4 * MS)])
    equal(rows("SELECT * FROM gaps", trace=trace), [(START + 5 * MS, 4 * MS, 0)])
    equal(rows("SELECT sum(dur) FROM waits", trace=trace), [(0,)])
    stats = dict(rows("SELECT name, value FROM stats", trace=trace))
    equal([stats[name] for name in ("lost", "gaps", "unknown_waits", "switches", "duration_ns")],
          [3, 1, 1, 5, 10 * MS])


def test_many_rows_and_awkward_names():
    names = AWKWARD_NAMES * 10
    equal(rows("SELECT name FROM sched JOIN thread USING (utid) WHERE utid ORDER BY ts",
               trace=take_turns(names)),
          [(name.decode(errors="backslashreplace"),) for name in names])
    assert "\x1b" not in run("query", "SELECT * FROM thread", "trace").out
    assert "\n'=1+1\n" in run("query", "--csv", "SELECT name FROM thread", "trace").out


def test_each_kind_of_value_in_each_output():
    query = "SELECT 'a,b' AS x, -7 AS x, 0.001 AS r, NULL AS n, x'00ff' AS b"
    trace = quota_and_hog()
    equal(run("query", query, trace).out, "x    x:1      r  n  b\na,b   -7  0.001  -  00FF\n")
    equal(run("query", "--csv", query, trace).out, 'x,x:1,r,n,b\n"a,b",-7,0.001,,00FF\n')
    equal(run("query", "--csv", "SELECT '' AS x", trace).out, 'x\n""\n')
    equal(run_json("query", query + ", 1e999 AS i", trace),
          [{"x": "a,b", "x:1": -7, "r": 0.001, "n": None, "b": "00FF", "i": None}])


def test_a_table_is_filled_however_a_query_reaches_it():
    equal(rows("SELECT count(*), min(id), max(id) FROM sched"), [(9, 1, 9)])
    equal(rows("SELECT count(*) FROM migrations NATURAL JOIN blame"), [(1,)])
    equal(rows("SELECT count(*) FROM causes"), [(8,)])
    equal(rows("SELECT m.* FROM migrations m")[0][2:], (0, 1))


def test_several_statements():
    equal(rows("CREATE VIEW slow AS SELECT * FROM waits WHERE dur > 4e6; "
               "SELECT count(*) FROM slow; -- done"), [(3,)])
    equal(rows("CREATE TABLE t (x)"), [])
    fails("query", "SELECT 1; SELECT 2", "trace", saying="only the last")


def test_bad_sql_is_refused_before_the_trace_is_read():
    fails("query", "SELEC 1", "missing", saying="syntax error")
    fails("query", "SELECT * FROM slices", "missing", saying="no such table: slices")
    fails("query", " ; ", "missing", saying="empty")
    fails("query", "SELECT abs(-9223372036854775808)", quota_and_hog(), saying="overflow")
    fails("query", status=2, saying="SQL")


def test_segments_tile_a_life_and_name_an_interrupt():
    trace = web_server(softirq_ms=20)
    equal(rows(f"SELECT (ts - trace_start()) / {MS}, dur / {MS}, reason, name, tid, call, function "
               "FROM segments LEFT JOIN thread ON thread.utid = culprit_utid", trace=trace),
          [(0, 1, "idle_cpu", None, None, None, None), (1, 14, "running", None, None, None, None),
           (15, 20, "interrupted", "NET_RX", None, None, None),
           (35, 6, "running", None, None, None, None),
           (41, 30, "disk", None, None, "fdatasync", "io_schedule"),
           (71, 10, "running", None, None, None, None)])
    equal(rows("SELECT blocked_function FROM thread_state WHERE state = 'D'", trace=trace),
          [("io_schedule",)])
    for trace in trace, web_server("older", has=127):
        equal(dict(rows("SELECT reason, total_ns FROM reasons", trace=trace)),
              run_json("summary", trace)["tasks"][0]["time"])


def test_an_interrupt_is_blamed_as_a_thread_with_no_tid():
    s = Scenario()
    s.wake(1, 0, 7, 0, "hardirq")
    s.on_cpu(5, 0, "interrupt", kind=2, ns=4 * MS, name="NET_RX")
    s.switch(5, 0, "R", 7)
    equal(rows("SELECT name, tid, dur FROM blame JOIN thread ON thread.utid = blamed_utid",
               trace=s.save(9, has=HAS_ALL_REASONS)), [("NET_RX", None, 4 * MS)])


def test_perfettos_links_between_rows():
    equal(rows(f"SELECT (s.ts - trace_start()) / {MS}, s.state, s.ucpu, s.utid = w.waker_utid "
               "FROM thread_state w JOIN thread_state s ON s.id = w.waker_id"),
          [(4, "Running", 0, 1)])
    equal(rows("SELECT cpu.cpu, max(ts_end) - trace_start(), trace_dur() "
               "FROM sched JOIN cpu USING (ucpu) GROUP BY 1"),
          [(cpu, 30 * MS, 30 * MS) for cpu in (0, 1)])
    s = Scenario()
    s.task(5, "make")
    s.switch(1, 0, "R", 5)
    s.fork(2, 0, 6, "cc")
    equal(rows("SELECT c.cmdline, c.start_ts, p.name, p.start_ts "
               "FROM process c JOIN process p ON p.upid = c.parent_upid", trace=s.save(3)),
          [("cc", START + 2 * MS, "make", None)])


def test_sqlite_finds_our_pages_sound():
    """Paths of lengths around a page's, keys of every size, and a tree of three levels."""
    s = Scenario()
    paths = {1 << bit: "/" + "x" * (4020 + bit) for bit in range(1, 64)}
    paths.update({100 + step: "/" + "y" * 2039 * step for step in range(1, 9)})
    for number, path in paths.items():
        s.cgroup(number, path)
    turns = 70000
    for turn in range(turns):
        s.switch(turn, 0, "R", 1 + turn % 3)
    run("export", "--format", "sqlite", "-o", "db", s.save(turns))
    database = sqlite3.connect("db")
    equal(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
    equal({number % 2**64: path for number, path in database.execute(
        "SELECT cgroup_id, path FROM cgroups WHERE cgroup_id != 1")}, paths)
    query = (f"SELECT count(*), sum(ts = {START} + (id - 2) * {MS}) FROM sched "
             "WHERE id IN (SELECT id FROM sched WHERE utid)")
    equal(database.execute(query).fetchall() + rows(query, trace="trace"), [(turns, turns)] * 2)


main(globals())
