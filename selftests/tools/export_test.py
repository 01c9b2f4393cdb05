#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon export: ftrace text read back, Perfetto's format decoded, and SQLite opened."""

import os
import re
import resource
import sqlite3
from pathlib import Path

from lib import perfetto
from lib.harness import TOP, Skip, equal, fails, main, run, run_json
from lib.scenario import (AWKWARD_NAMES, HOG, MS, SERVER, START, WORKER, Scenario, quota_and_hog,
                          take_turns)

FORMATS = "perfetto", "ftrace", "sqlite"


def export(kind, trace, *options):
    run("export", "--format", kind, "-o", "out", *options, trace)
    return "out"


def summary(*arguments):
    return dict(run_json("summary", *arguments), format=None)


def figures(*arguments):
    return {task["name"]: (task["run_ns"] / MS, task["wait_ns"] / MS, task["switches"])
            for task in summary(*arguments)["tasks"]}


def without_comments(path):
    """What another tool sees."""
    lines = Path(path).read_bytes().splitlines(keepends=True)
    Path("plain").write_bytes(b"".join(line for line in lines if not line.startswith(b"#")))
    return "plain"


def lives_and_a_loss():
    s = Scenario()
    s.task(1, "parent")
    s.switch(1, 0, "R", 1)
    s.fork(2, 0, 7, "first")
    s.switch(3, 0, "R", 7)
    s.switch(4, 0, "X", 1)
    s.fork(5, 0, 7, "parent", pid=1)
    s.switch(7, 0, "S", 7)
    s.on_cpu(8, 0, "identity", tid=7, known=1, name="second")
    s.wake(10, 0, 1, 0)
    s.add(10, "loss", cpu=0, events=12)
    s.current[0] = 1
    s.switch(20, 0, "S", 0)
    return s.save(1000)


def test_ftrace_reads_back_to_the_same_summary():
    for make in quota_and_hog, lives_and_a_loss, lambda: take_turns(AWKWARD_NAMES):
        trace = make()
        equal(summary(export("ftrace", trace)), summary(trace))
        equal(run_json("timeline", "out"), run_json("timeline", trace))


def test_ftrace_of_other_tools_traces_reads_back():
    traces = sorted((TOP.parent / "shared/traces").glob("*/*"))
    traces = [path for path in traces if path.suffix != ".data" and path.stat().st_size < 400000
              and "ctf" not in path.name]
    if not traces:
        raise Skip("there are no sample traces beside the checkout")
    for trace in traces:
        equal(summary(export("ftrace", trace)), summary(trace))


def test_a_switch_has_the_same_state_in_every_view():
    letters = {"R": "R", "R+": "R+", "yield": "R", "quota": "R", "S": "S", "D": "D", "io": "D",
               "X": "X"}
    s = Scenario()
    s.task(1, "a")
    for turn, state in enumerate(letters):
        s.switch(2 * turn + 1, 0, "R", 1)
        s.switch(2 * turn + 2, 0, state, 0)
    trace = s.save(100)
    rows = run_json("query", "SELECT end_state FROM sched WHERE utid", trace)
    lines = Path(export("ftrace", trace)).read_text()
    for view in ([row["end_state"] for row in run_json("timeline", trace) if row["end_state"]],
                 [row["end_state"] for row in rows],
                 re.findall(r"prev_pid=1 \S+ prev_state=(\S+)", lines),
                 [row[-1] for row in perfetto.slices(perfetto.decode(export("perfetto", trace)))]):
        equal(view, list(letters.values()))


def test_ftrace_has_the_kernels_lines():
    lines = Path(without_comments(export("ftrace", quota_and_hog()))).read_text().splitlines()
    equal(lines[:2], [
        "          <idle>-0       (-------) [001] d.h..  1000.001000000: sched_waking: "
        "comm=server pid=100 prio=120 target_cpu=000",
        "             hog-200     (    200) [000] d....  1000.004000000: sched_switch: "
        "prev_comm=hog prev_pid=200 prev_prio=120 prev_state=R+ ==> "
        "next_comm=server next_pid=100 next_prio=120"])
    equal(figures("plain")["server"], (8, 11, 2))


def test_ftrace_tells_other_tools_of_lives_and_losses():
    trace = lives_and_a_loss()
    plain = summary(without_comments(export("ftrace", trace)))
    equal((plain["lost"], plain["gaps"], plain["duration_ns"]), (12, 1, 19 * MS))
    equal(figures("plain"), figures(trace))
    equal(sorted((task["name"], task["pid"]) for task in plain["tasks"] if task["tid"] == 7),
          [("first", 7), ("second", 1)])
    equal(summary("out")["duration_ns"], 1000 * MS)


def test_awkward_names_do_not_break_ftrace_lines():
    plain = summary(without_comments(export("ftrace", take_turns(AWKWARD_NAMES))))
    equal(plain["skipped_lines"], 0)
    equal(sorted((task["tid"], task["run_ns"]) for task in plain["tasks"]),
          [(tid + 1, MS) for tid in range(len(AWKWARD_NAMES))])
    assert b"\x1b" not in Path("out").read_text(encoding="utf-8").encode()


def test_ftrace_as_users_save_it():
    expected = summary(export("ftrace", quota_and_hog()))
    text = Path("out").read_bytes()
    for end in b"\r\n\r\n", b"\r":
        Path("saved").write_bytes((b"\xef\xbb\xbf$ cat out\n" + text).replace(b"\n", end))
        equal(summary("saved"), expected)


def test_damaged_ftrace_is_reported():
    lines = Path(export("ftrace", quota_and_hog())).read_text().splitlines(keepends=True)
    bad = ["junk\n", "# schedmon: switch time_ns=1 cpu=9999\n", "# schedmon: nothing time_ns=1\n",
           "# schedmon: waking time_ns=1 state=9\n", "# schedmon: affinity time_ns=1 mask=x\n"]
    result = run("summary", "-", stdin="".join(lines[:6] + bad + lines[6:]))
    assert "skipped 5 lines that cannot be read, the first at line 7" in result.err, result.err
    assert "cut short" in run("summary", "-", stdin="".join(lines[:-5])).err


def test_a_part_of_the_time_stands_alone():
    trace, part = quota_and_hog(), ("--from", "10ms", "--to", "25ms")
    cut = summary(export("ftrace", trace, *part))
    equal(figures("out"), {"server": (3, 7, 1), "hog": (13, 2, 1), "worker": (0, 3, 0)})
    equal((cut["start_ns"], cut["duration_ns"]), (START + 10 * MS, 15 * MS))
    equal((cut["tasks"][0]["throttled_ns"], cut["tasks"][0]["cgroup"]), (5 * MS, "/svc"))
    equal(cut["cpus"], summary(trace, *part)["cpus"])


def test_threads_that_are_not_chosen_have_a_stand_in():
    cut = summary(export("ftrace", quota_and_hog(), "--comm", "server"))
    equal(figures("out")["server"], (8, 11, 2))
    equal({task["name"] for task in cut["tasks"]}, {"server", "(others)"})
    equal([cpu["busy_ns"] / MS for cpu in cut["cpus"]], [20, 13])
    equal(cut["mismatched_switches"], 0)
    assert b"hog" not in Path("out").read_bytes()


def test_a_thread_that_leaves_the_chosen_cpus_does_not_wait_for_ever():
    equal(figures(export("ftrace", quota_and_hog(), "--cpu", "0")),
          {"server": (8, 11, 2), "hog": (12, 5, 2)})


def test_perfetto_reads_back_to_the_same_summary():
    """But for what the format cannot say. There, a throttle is a preemption."""
    def kept(row):
        return {key: row[key] for key in ("tid", "pid", "name", "priority", "run_ns", "wait_ns",
                                          "wait_max_ns", "waits", "unknown_waits", "switches",
                                          "slept", "blocked", "migrations")}

    samples = sorted((TOP.parent / "shared/cases/recorded").glob("[a-m]*.data"))
    names = [name for name in AWKWARD_NAMES if name]
    for make in [quota_and_hog, lives_and_a_loss, lambda: take_turns(names),
                 *(path.resolve for path in samples)]:
        trace = make()
        first, second = summary(trace), summary(export("perfetto", trace))
        for key in "start_ns", "duration_ns", "switches", "lost", "gaps", "mismatched_switches":
            equal((key, second[key]), (key, first[key]))
        equal(list(map(kept, second["tasks"])), list(map(kept, first["tasks"])))
        equal(*([(cpu["busy_ns"], cpu["idle_ns"]) for cpu in got["cpus"]]
                for got in (first, second)))


def test_perfetto_has_the_slices_and_wakeups():
    packets = perfetto.decode(export("perfetto", quota_and_hog()))
    equal([((start - START) / MS, length / MS, *rest)
           for start, length, *rest in perfetto.slices(packets)],
          [(0, 4, 0, HOG, "R+"), (4, 5, 0, SERVER, "R"), (6, 2, 1, WORKER, "D"),
           (9, 8, 0, HOG, "R"), (17, 3, 0, SERVER, "S")])
    equal([((time - START) / MS, cpu, fields["comm"], fields["target_cpu"], fields["flags"])
           for time, cpu, kind, fields in perfetto.events(packets) if kind == "sched_waking"],
          [(1, 1, "server", 0, 0x08), (5, 0, "worker", 1, 0), (22, 1, "worker", 1, 0x10)])


def test_perfetto_has_the_system_the_processes_and_the_counters():
    packets = perfetto.decode(export("perfetto", quota_and_hog()))
    [system] = perfetto.find(packets, "system_info")
    clocks = perfetto.find(packets, "clock_snapshot")[0]
    equal(perfetto.flat(system["utsname"][0]), dict(sysname="Linux", release="6.12.0"))
    equal([perfetto.flat(clock) for clock in clocks["clocks"]],
          [dict(clock_id=3, timestamp=START), dict(clock_id=6, timestamp=START)])
    trees = perfetto.find(packets, "process_tree")
    equal([(p["pid"], p["cmdline"]) for p in map(perfetto.flat, perfetto.find(trees, "processes"))],
          [(SERVER, "server"), (HOG, "hog")])
    assert dict(tid=WORKER, name="worker", tgid=SERVER) in map(perfetto.flat,
                                                               perfetto.find(trees, "threads"))
    tracks = {track["uuid"][0]: (track["name"][0], [])
              for track in perfetto.find(packets, "track_descriptor") if track["counter"]}
    for packet in map(perfetto.flat, packets):
        if "track_event" in packet:
            event = perfetto.flat(packet["track_event"])
            assert event["type"] == 4 and packet["trusted_packet_sequence_id"]
            tracks[event["track_uuid"]][1].append(((packet["timestamp"] - START) / MS,
                                                   event["counter_value"]))
    counters = dict(tracks.values())
    equal(counters["/svc throttled on CPU 0"], [(9, 1), (15, 0)])
    equal(counters["schedmon: cost of the probes so far (ns)"], [(0, 0), (10, 200), (30, 700)])


def test_perfetto_has_lives_and_losses():
    packets = perfetto.decode(export("perfetto", lives_and_a_loss()))
    equal([(kind, fields.get("comm", fields.get("newcomm")), fields.get("clone_flags"))
           for _, _, kind, fields in perfetto.events(packets) if fields.get("pid") == 7],
          [("task_newtask", "first", 0), ("sched_waking", "first", None),
           ("sched_process_free", "first", None), ("task_newtask", "parent", 0x10000),
           ("sched_waking", "parent", None), ("task_rename", "second", None)])
    equal(perfetto.slices(packets)[-1][:2], (START + 7 * MS, 3 * MS))
    equal(sum(bool(bundle["lost_events"]) for bundle in perfetto.find(packets, "ftrace_events")), 1)


def test_perfetto_keeps_the_order_of_equal_times_over_many_bundles():
    s = Scenario()
    for ms in range(1, 1000):
        s.wake(ms, 0, ms % 3 + 1, 0)
        s.switch(ms + ms % 400 / 1000, 0, "S", ms % 3 + 1)
    packets = perfetto.decode(export("perfetto", s.save(1000)))
    equal([kind for _, _, kind, _ in perfetto.events(packets)],
          ["sched_switch"] + ["sched_waking", "sched_switch"] * 999)
    equal([start for start, *_ in perfetto.slices(packets)],
          [START + ms * MS + ms % 400 * 1000 for ms in range(1, 999)])


def test_perfetto_names_are_utf8():
    packets = perfetto.decode(export("perfetto", take_turns(AWKWARD_NAMES)))
    equal([fields["next_comm"] for _, _, _, fields in perfetto.events(packets)
           if fields.get("next_pid")],
          [name.decode(errors="backslashreplace") for name in AWKWARD_NAMES])


def test_sqlite_has_every_table_that_query_has():
    trace = quota_and_hog()
    Path("piped").write_bytes(run("export", "--format", "sqlite", "-o", "-", trace).stdout)
    for database in map(sqlite3.connect, (export("sqlite", trace), "piped")):
        database.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
        equal(database.execute("PRAGMA integrity_check").fetchall(), [{"integrity_check": "ok"}])
        equal(database.execute("SELECT sum(dur) AS ns FROM waits").fetchone(), {"ns": 27 * MS})
    for table in run_json("query", "SELECT name FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'",
                          trace):
        query = f"SELECT * FROM {table['name']}"
        equal(database.execute(query).fetchall(), run_json("query", query, trace))


def test_a_failed_export_leaves_files_as_they_were():
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    trace = quota_and_hog()
    Path("out").write_text("precious")
    for kind in FORMATS:
        command = "export", "--format", kind, "-o"
        fails(*command, "out", "-", stdin="not a trace\n", saying="not a trace")
        fails(*command, "out", "--comm", "nobody", trace, saying="nobody")
        fails(*command, "out", trace, preexec_fn=small_files, saying="cannot write out")
        fails(*command, "/dev/full", trace, saying="no space")
    equal((Path("out").read_text(), sorted(os.listdir())), ("precious", ["out", "trace"]))


def test_wrong_usage():
    trace = quota_and_hog()
    fails("export", "-o", "out", trace, status=2, saying="--format")
    fails("export", "--format", "ftrace", trace, status=2, saying="-o")
    fails("export", "--format", "ctf", "-o", "out", trace, status=2, saying="perfetto")
    fails("export", "--format", "sqlite", "-o", "./trace", trace, status=2, saying="trace itself")


main(globals())
