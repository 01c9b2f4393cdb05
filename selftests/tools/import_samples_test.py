#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Real traces from other projects, which are not ours to ship: they lie beside the checkout."""

import csv
import functools

from lib.harness import TOP, Skip, equal, main, run_json

TRACES = TOP.parent / "shared/traces"
SAME_EVENTS = ["ftrace.default.txt", "ftrace.tgid.txt", "ftrace.noirqinfo.txt",
               "trace-cmd.default.txt", "trace-cmd.R.txt", "trace-cmd-3.3.default.txt",
               "trace.v7.dat"]
SWITCHES_AND_LOST = {
    "recorded/lost.ftrace-overwrite.txt": (230, 2070),
    "recorded/lost.ftrace-pipe.txt": (111, 6830),
    "recorded/lost.trace-cmd.txt": (753, 4274),
    "recorded/lost.perf.data": (450, 6030),
    "recorded/lost.perf-6.1.script.txt": (450, 6030),
    "recorded/lost.perf-7.3.script.txt": (450, 6030),
    "public/lisa_trace.txt": (1856, 0),
    "public/trappy_raw_trace.dat": (755, 0),
    "public/trappy_trace_surfaceflinger.html": (715, 0),
    "public/trappy_trace_systrace.html": (4, 0),
    "public/trappy_trace_legacy_systrace.html": (3, 0),
    "public/trappy_trace_idle_unsorted.txt": (6, 0),
    "public/catapult_atrace_missing_tgids.txt": (72, 0),
    "public/tracecompass_ftrace_syscalls.txt": (60, 0),
    "public/tracecompass_trace-critical-path.txt": (28, 0),
    "public/ms_pipe.perf.data": (297, 0),
    "public/ms_test_trace.perfetto-trace": (15267, 0),
    "public/ms_cpu_sampling.pftrace": (24698, 0),
    "public/nr_running_48.trace.xz": (84462, 0),
    "../cases/imports/base_atrace_z.trace": (4, 0),
    "../cases/imports/base_chrome.json": (4, 0),
    "../cases/imports/ftrace_fields.txt": (11, 0),
    "../cases/imports/fgraph_abstime.txt": (9, 0),
    "../cases/imports/perf_script_L.txt": (76, 0),
}


def sample(name):
    if not TRACES.is_dir():
        raise Skip("the sample traces are not beside this checkout")
    return TRACES / name


@functools.cache
def summary(name):
    return run_json("summary", sample(name))


def lives(name, tid):
    return sorted((task for task in summary(name)["tasks"] if task["tid"] == tid),
                  key=lambda task: task["utid"])


def test_switches_and_losses():
    for name, wanted in SWITCHES_AND_LOST.items():
        got = summary(name)
        equal((name, got["switches"], got["lost"], got["skipped_lines"]),
              (name, *wanted, "unsorted" in name))


def test_figures_of_an_independent_script():
    with sample("expected.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            task, = lives(row.pop("file"), int(row["tid"]))
            equal({key: str(task[key]) for key in row}, row)


def test_seven_forms_of_one_recording_agree():
    def rows(name, keys):
        return sorted([task[key] for key in keys] for task in summary(f"recorded/{name}")["tasks"])

    counts = ["tid", "name", "switches", "preempted", "slept", "blocked", "migrations", "waits"]
    for name in SAME_EVENTS:
        got = summary(f"recorded/{name}")
        equal((got["events"], got["switches"], got["skipped_lines"]), (2650, 1085, 0))
        equal([task["name"] for task in lives(f"recorded/{name}", 4190001)],
              ["first-life", "second-life"])
        # Text has microseconds, and trace.dat nanoseconds.
        keys = counts + ["run_ns", "wait_ns", "wait_max_ns"] * name.endswith(".txt")
        equal(rows(name, keys), rows(SAME_EVENTS[0], keys))


def test_what_their_projects_assert():
    equal(summary("public/lisa_trace.txt")["duration_ns"], 6676497000)
    equal(lives("public/lisa_trace.txt", 1383)[0]["name"], "jbd2/sda2-8")
    equal(lives("public/trappy_trace_surfaceflinger.html", 7591)[0]["name"], "RenderThread")
    equal(lives("public/ms_test_trace.perfetto-trace", 547)[0]["run_ns"], 319486204)
    equal(lives("public/ms_cpu_sampling.pftrace", 416)[0]["run_ns"], 1656406100)
    equal(summary("public/trappy_trace_systrace.html")["mismatched_switches"], 1)
    assert any(task["unknown_waits"] for task in summary("public/trappy_raw_trace.dat")["tasks"])


main(globals())
