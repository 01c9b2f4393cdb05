#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon diff, and its rules."""

from pathlib import Path

from lib.harness import equal, fails, main, run, run_json
from lib.scenario import MS, in_cgroups, quota_and_hog, take_turns, web_server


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
                 "server  2.00 ms  -> 3.00 ms  +50.0%         1  -> 1    same      1  -> 1"):
        assert line in result.out.splitlines(), result.out
    lines = run("diff", "--csv", "new", "old").out.splitlines()
    equal(lines[0], "name,metric,old,new,change,cgroup")
    assert f"server,wait_ns,{6 * MS},{2 * MS},{-4 * MS},/" in lines
    assert f"gone,run_ns,,{2 * MS},,/" in lines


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
    equal(result["broken_rules"], [{"rule": "wait > +20%", "name": "server", "cgroup": "/",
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


def test_a_cpu_lost_to_softirqs_is_worse_although_waits_are_shorter():
    traces = web_server("old", wait_ms=2), web_server("new", softirq_ms=20)
    nginx = by_name(*traces)["nginx"]
    equal([[nginx[side]["time"][key] / MS for key in ("running", "interrupted", "disk")]
           + [nginx[side]["delay_ns"] / MS] for side in ("old", "new")],
          [[50, 0, 30, 2], [30, 20, 30, 21]])
    text = run("diff", *traces).out
    equal(text.splitlines()[5], "nginx  2.00 ms  -> 21.0 ms  +950.0%")
    assert "nginx  running -20.0 ms, interrupted +20.0 ms" in text, text
    assert f"nginx,time_interrupted_ns,0,{20 * MS},{20 * MS},/" in run("diff", "--csv", *traces).out
    for rule in "interrupted > +5ms", "running < -20%", "delay > +20%", "disk >= 30ms":
        assert f"breaks '{rule}'" in run("diff", "--fail-if", rule, *traces, status=3).err


def test_every_reason_is_a_metric():
    trace = web_server()
    for reason, ns in run_json("summary", trace)["tasks"][0]["time"].items():
        run("diff", "--fail-if", f"{reason} > {ns}ns", trace, trace)
        run("diff", "--fail-if", f"{reason} >= {ns}ns", trace, trace, status=3)


def test_a_reason_that_a_trace_cannot_show_decides_nothing():
    old, new = web_server("old", has=127), web_server("new", softirq_ms=20)
    fails("diff", "--fail-if", "interrupted > 1ms", new, old, saying="old does not record")
    fails("diff", "--fail-if", "delay > +1%", old, new, saying="old does not record")
    fails("diff", "--fail-if", "running < -1%", old, new, saying="different reasons")
    run("diff", "--fail-if", "interrupted > 1ms", old, new, status=3)
    equal(by_name(old, new)["nginx"]["old"]["time"]["interrupted"], None)
    text = run("diff", old, new).out
    assert "not compared: interrupted 20.0 ms" in text and "running -" not in text, text


def container(pod, number):
    return (f"/kubepods.slice/kubepods-pod{pod * 8}_1111_2222_3333_444444444444.slice/"
            f"cri-containerd-{number * 64}.scope")


def waits(*arguments):
    return {(task["name"], task["cgroup"]): [task[side] and task[side]["wait_ns"] / MS
                                             for side in ("old", "new")]
            for task in run_json("diff", *arguments)["tasks"]}


def test_one_name_in_two_containers_is_never_merged():
    a, b = container("a", "1"), container("b", "2")
    traces = (in_cgroups([("java", a, 1), ("java", b, 9)], "old"),
              in_cgroups([("java", a, 9), ("java", b, 1)], "new"))
    for by in "auto", "name", "thread", "pool", "process":
        equal(waits("--by", by, *traces), {("java", a): [1, 9], ("java", b): [9, 1]})
    equal(waits("--by", "cgroup", *traces), {(a, a): [1, 9], (b, b): [9, 1]})
    assert "java in podaaaaaaaa/" in run("diff", "--fail-if", "wait > +1%", *traces, status=3).err
    run("diff", "--by", "cgroup", "--fail-if", "podbbbbbbbb/*: wait > +1%", *traces)
    for arguments in ["diff", *traces], ["diff", "--by", "cgroup", *traces], [
            "summary", "--by", "cgroup", "new"]:
        text = run(*arguments).out
        assert "podaaaaaaaa/111111111111" in text and "kubepods" not in text, text


def test_containers_are_followed_through_a_restart_unless_that_is_a_guess():
    old = in_cgroups([("java", container("a", "1"), 1), ("java", container("b", "2"), 2)], "old")
    for pods in "ab", "ac":
        first, second = container(pods[0], "3"), container(pods[1], "4")
        new = in_cgroups([("java", first, 3), ("java", second, 4)], "new")
        equal(waits(old, new), {("java", first): [1, 3], ("java", second): [2, 4]})
    new = in_cgroups([("java", container("c", "3"), 3), ("java", container("d", "4"), 4)], "new")
    equal(len(waits(old, new)), 4)
    assert "several cgroups" in run("diff", "--fail-if", "wait > +1%", old, new, status=1).err


def test_processes_are_compared_under_their_leaders_names():
    trace = quota_and_hog()
    equal({name: [task["new"][key] for key in ("threads", "processes", "wait_ns")]
           for name, task in by_name("--by", "process", trace, trace).items()},
          {"server": [2, 1, 20 * MS], "hog": [1, 1, 7 * MS]})


def test_any_path_fits_in_100_columns():
    trace = in_cgroups([("db", "/" + "long/" * 40 + end, 5) for end in ("one", "two")])
    for arguments in (["diff", trace], ["diff", "--by", "cgroup", trace],
                      ["summary", "--by", "cgroup"]):
        text = run(*arguments, trace).out
        assert max(map(len, text.splitlines())) <= 100, text
        assert "/one" in text and "/two" in text, text


main(globals())
