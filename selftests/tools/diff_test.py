#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon diff, and its rules."""

from pathlib import Path

from lib.harness import equal, fails, main, run, run_json
from lib.scenario import MS, quota_and_hog, take_turns


def slower():
    """server waits 2 ms and then 6, and has another tid."""
    return (take_turns(["hog", "server", "gone"], "old", turn_ms=2),
            take_turns(["hog", "fresh", "server"], "new", turn_ms=3))


def by_name(*arguments):
    return {task["name"]: task for task in run_json("diff", *arguments)["tasks"]}


def test_threads_are_matched_by_name():
    tasks = by_name(*slower())
    equal(list(tasks), ["gone", "server", "fresh", "hog"])
    equal([[tasks["server"][side][key] / MS for key in ("wait_ns", "contended_ns", "run_ns")]
           for side in ("old", "new")], [[2, 2, 2], [6, 6, 3]])
    equal((tasks["gone"]["new"], tasks["fresh"]["old"]), (None, None))
    total = run_json("diff", "old", "new")["total"]
    equal((total["old"]["wait_ns"], total["new"]["wait_ns"]), (6 * MS, 9 * MS))


def test_threads_whose_numbers_changed_are_matched_as_a_pool():
    traces = (take_turns(["gc-1", "gc-2", "io-1", "io-2"], "old"),
              take_turns(["gc-7", "gc-8", "gc-12", "io-1", "io-2"], "new"))
    tasks = by_name(*traces)
    equal(sorted(tasks), ["gc-*", "io-1", "io-2"])
    equal([tasks["gc-*"][side]["threads"] for side in ("old", "new")], [2, 3])
    equal(sorted(by_name("--by", "pool", *traces)), ["gc-*", "io-*"])
    equal(len(by_name("--by", "name", *traces)), 7)


def test_causes_are_compared_within_the_filter():
    traces = slower()[0], quota_and_hog()
    [server] = by_name("--comm", "server", "--to", "16ms", *traces).values()
    equal([server["new"][f"{cause}_ns"] / MS
           for cause in ("throttled", "contended", "idle_cpu", "unknown")], [6, 4, 0, 0])
    assert "totals are not scaled" in run("diff", *traces).err


def test_a_cause_that_one_trace_does_not_record_has_no_change():
    Path("import").write_text(Path(quota_and_hog()).read_text().replace(" has=127 ", " has=0 "))
    for old, throttled in ("trace", "0"), ("import", "-"):
        causes = run("diff", "--comm", "server", old, "trace").out.split("by cause\n")[1]
        equal(causes.splitlines()[1].split()[:2], ["server", throttled])


def test_text_and_csv():
    result = run("diff", "--comm", "server", *slower())
    equal(result.err, "")
    for line in ("server  2.00 ms  -> 6.00 ms  +200.0%  2.00 ms  -> 6.00 ms  2.00 ms  -> 6.00 ms",
                 "server          0   +4.00 ms         0        0",
                 "server  2.00 ms  -> 3.00 ms  +50.0%         1  -> 1    same        1  -> 1"):
        assert line in result.out.splitlines(), result.out
    lines = run("diff", "--csv", "new", "old").out.splitlines()
    equal(lines[0], "name,metric,old,new,change")
    assert f"server,wait_ns,{6 * MS},{2 * MS},{-4 * MS}" in lines
    assert f"gone,run_ns,,{2 * MS}," in lines


def test_each_metric_can_break_a_rule():
    traces = slower()
    for broken, kept in (("wait > +3ms", "wait > +4ms"), ("wait_p50 > 5ms", "wait_p50 > 7ms"),
                         ("wait_p99 > +20%", "wait_p99 > +210%"), ("run > +49%", "run < -1%"),
                         ("wait_max >= 6ms", "wait_max > 6ms"), ("switches > 0", "switches > +0"),
                         ("fresh: wait > 2ms", "hog: wait > 2ms")):
        assert f"breaks '{broken}'" in run("diff", "--fail-if", broken, *traces, status=3).err
        equal(run("diff", "--fail-if", kept, *traces).err, "")


def test_broken_rules_are_in_the_json():
    result = run_json("diff", "--fail-if", "run > 1s", "--fail-if", "wait > +20%", *slower(),
                      status=3)
    equal(result["broken_rules"], [{"rule": "wait > +20%", "name": "server",
                                    "evidence": "wait went from 2.00 ms to 6.00 ms (+200.0%)"}])


def test_a_trace_does_not_differ_from_itself():
    trace = quota_and_hog()
    tasks = run_json("diff", "--fail-if", "wait_p99 > +0%", trace, "-",
                     stdin=Path(trace).read_bytes())["tasks"]
    equal([task["old"] == task["new"] for task in tasks], [True] * 3)


def test_a_gate_does_not_pass_by_mistake():
    traces = slower()
    fails("diff", "--fail-if", "sevrer: wait > 1ms", *traces, saying="applies to nothing")
    fails("diff", "--fail-if", "fresh: wait > +1%", *traces, saying="both traces")
    fails("diff", "--fail-if", "latency > 1ms", *traces, status=2, saying="wait_p99")
    fails("diff", "--comm", "gone", *traces, saying="no task in new is named 'gone'")
    fails("diff", "old", "missing", saying="missing")
    fails("diff", "old", status=2, saying="OLD NEW")
    fails("diff", "-", "-", status=2, saying="standard input")


main(globals())
