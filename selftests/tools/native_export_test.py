#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""export --format schedmon: any trace, or a part of one, as our own file."""

from pathlib import Path

from lib.harness import TOP, Skip, equal, fails, main, run, run_json
from lib.scenario import Scenario

DATA = TOP / "selftests/data"


def export(trace, *options, form="schedmon", out="out"):
    run("export", "-f", form, "-o", out, *options, trace)
    return out


def summary(trace):
    return {**run_json("summary", trace), "format": None}


def check_reads_back(trace):
    equal((trace, summary(export(trace))), (trace, summary(trace)))
    equal(run_json("timeline", "out"), run_json("timeline", trace))


def test_a_recording_reads_back_to_the_same_answers():
    for trace in DATA / "format-1.data", DATA / "quota.data":
        check_reads_back(trace)
        equal(run_json("queues", "out"), run_json("queues", trace))
        equal(Path(export("out", out="again")).read_bytes(), Path("out").read_bytes())


def test_equal_times_and_disorder_keep_their_order():
    lines = [("b", 2, 1, "1.000010", "waking: comm=a pid=1 prio=120 target_cpu=000"),
             ("<idle>", 0, 0, "1.000010", "switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 "
              "prev_state=R ==> next_comm=a next_pid=1 next_prio=120"),
             ("a", 1, 0, "1.000005", "waking: comm=c pid=3 prio=120 target_cpu=000"),
             ("a", 1, 0, "1.000900", "switch: prev_comm=a prev_pid=1 prev_prio=120 "
              "prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120")]
    Path("text").write_text("".join(f"{name}-{tid} [{cpu:03}] d..2. {time}: sched_{rest}\n"
                                    for name, tid, cpu, time, rest in lines))
    check_reads_back("text")


def test_other_tools_traces_read_back():
    traces = [path for folder in ("traces", "cases/imports")
              for path in sorted((TOP.parent / "shared" / folder).rglob("*.txt"))
              if path.stat().st_size < 150000 and not run("summary", path, status=None).returncode]
    if not traces:
        raise Skip("there are no sample traces beside the checkout")
    for trace in traces:
        equal((trace, summary(export(trace))), (trace, summary(trace)))


def test_a_part_is_the_same_part_as_in_text():
    for options in ["--from", "0.1s", "--to", "0.2s"], ["--cpu", "1"], ["--comm", "*o*"]:
        trace = DATA / "format-1.data"
        equal(summary(export(trace, *options)),
              summary(export(trace, *options, form="ftrace", out="text")))


def test_a_part_keeps_the_reason_for_a_sleep_that_began_before_it():
    s = Scenario()
    s.task(1, "reader")
    s.switch(0, 0, "R", 1)
    s.switch(10, 0, "io", 0)
    s.wake(80, 0, 1, 0)
    s.switch(80, 0, "R", 1)
    trace = s.save(100)
    whole = run_json("summary", "--from", "50ms", trace)["tasks"][0]["time"]
    equal(whole["disk"], 30_000_000)
    equal(summary(export(trace, "--from", "50ms"))["tasks"][0]["time"], whole)


def test_a_full_disk_is_an_error():
    fails("export", "-f", "schedmon", "-o", "/dev/full", DATA / "quota.data", saying="no space")


main(globals())
