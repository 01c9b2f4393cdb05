#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon path, on traces whose critical path is known."""

import csv
import io

from lib.harness import TOP, Skip, equal, fails, main, run, run_json
from lib.scenario import AWKWARD_NAMES, MS, START, Scenario, take_turns

A, B, C, D = 10, 20, 30, 40


def on_own_cpus(*names):
    """Tasks A, B... run on CPUs 0, 1..., and one more CPU is idle."""
    s = Scenario(cpus=0)
    for cpu, name in enumerate(names):
        s.task(10 * (cpu + 1), name)
        s.running(cpu, 10 * (cpu + 1))
    s.running(len(names), 0)
    return s


def sleep(s, ms, tid, state="S"):
    s.switch(ms, tid // 10 - 1, state, 0)


def wake(s, ms, by, tid, context="task"):
    """From the CPU of the task @by. The woken one runs at once."""
    s.wake(ms, by // 10 - 1, tid, tid // 10 - 1, context)
    s.switch(ms, tid // 10 - 1, "R", tid)


def fork(s, ms, by, tid, name):
    s.on_cpu(ms, by // 10 - 1, "fork", tid=tid, known=3, pid=tid, name=name)
    s.wake(ms, by // 10 - 1, tid, tid // 10 - 1, kind="wakeup_new")
    s.switch(ms, tid // 10 - 1, "R", tid)


def finish(s, ms, tid, parent):
    s.on_cpu(ms, tid // 10 - 1, "exit", tid=tid)
    wake(s, ms, tid, parent)
    sleep(s, ms, tid, "X")


def steps(*arguments):
    path = run_json("path", *arguments)
    at = path["start_ns"]
    for step in path["steps"]:
        equal(step["start_ns"], at)
        at += step["ns"]
    equal(at, path["start_ns"] + path["duration_ns"])
    equal(sum(total["ns"] for total in path["totals"]), path["duration_ns"])
    return [(step["name"], step["reason"], step["ns"] / MS) for step in path["steps"]]


def through_a_lock_to_the_disk():
    s = on_own_cpus("client", "holder", "writer")
    sleep(s, 1, B)
    sleep(s, 2, A)
    sleep(s, 3, C, "io")
    wake(s, 9, C, C, "hardirq")
    wake(s, 10, C, B)
    wake(s, 12, B, A)
    return s.save(13)


def test_a_sleep_is_replaced_by_what_its_waker_did():
    equal(steps("--tid", A, through_a_lock_to_the_disk()),
          [("client", "running", 2), ("writer", "running", 1), ("writer", "disk", 6),
           ("writer", "running", 1), ("holder", "running", 2), ("client", "running", 1)])


def test_a_sleep_that_outlasts_the_chosen_time_is_followed_too():
    equal(steps("--tid", A, "--from", "4ms", "--to", "6ms", through_a_lock_to_the_disk()),
          [("writer", "disk", 2)])


def test_text_leads_with_the_cpus_and_the_largest_total():
    trace = through_a_lock_to_the_disk()
    lines = run("path", "--tid", A, "-n", 2, trace).out.splitlines()
    assert lines[0].startswith("client (10): 13.0 ms, using 0.2 of 4 CPUs"), lines[0]
    equal(lines[3].split()[:5], ["writer", "disk", "6.00", "ms", "46.2%"])
    rows = list(csv.DictReader(io.StringIO(run("path", "--tid", A, "--csv", trace).out)))
    equal([int(row["ns"]) // MS for row in rows], [2, 1, 6, 1, 2, 1])


def test_of_children_side_by_side_the_last_to_finish_is_on_the_path():
    s = on_own_cpus("make")
    s.running(2, 0)
    fork(s, 1, A, B, "long")
    fork(s, 2, A, C, "short")
    sleep(s, 3, A)
    finish(s, 80, C, A)
    sleep(s, 81, A)
    finish(s, 100, B, A)
    equal(steps("--tid", A, s.save(101)),
          [("make", "running", 1), ("long", "running", 99), ("make", "running", 1)])
    equal(steps("--tid", B, "--from", "0s", "trace"),
          [("make", "running", 1), ("long", "running", 99)])
    equal(run_json("path", "--tid", A, "trace")["own_cpu_ns"], (5 + 99 + 78) * MS)


def test_of_a_pools_threads_the_last_to_finish_is_on_the_path():
    s = on_own_cpus("main", "long", "short")
    sleep(s, 0, B)
    sleep(s, 0, C)
    wake(s, 1, A, B)
    wake(s, 2, A, C)
    sleep(s, 3, A)
    wake(s, 80, C, A)
    sleep(s, 81, A)
    wake(s, 100, B, A)
    equal(steps("--tid", A, s.save(101)),
          [("main", "running", 1), ("long", "running", 99), ("main", "running", 1)])


def test_a_helper_that_is_told_to_stop_is_not_on_the_path():
    s = on_own_cpus("script")
    fork(s, 1, A, B, "monitor")
    for ms in range(2, 90, 10):
        sleep(s, ms, B)
        wake(s, ms + 9, B, B, "hardirq")
    sleep(s, 92, B)
    wake(s, 95, A, B)
    sleep(s, 96, A)
    finish(s, 97, B, A)
    equal(steps("--tid", A, s.save(98)),
          [("script", "running", 95), ("monitor", "running", 2), ("script", "running", 1)])


def test_an_idle_kernel_thread_only_passes_on_an_interrupt():
    s = on_own_cpus("reader", "kworker/1:0")
    s.add(0, "identity", implied=1, tid=B, known=32, kthread=1)
    sleep(s, 0, B)
    sleep(s, 1, A, "io")
    wake(s, 8, B, B, "hardirq")
    wake(s, 9, B, A)
    equal(steps("--tid", A, s.save(10))[1:3],
          [("reader", "disk", 7), ("kworker/1:0", "running", 1)])


def test_a_local_packet_is_its_senders_wakeup():
    s = on_own_cpus("client", "proxy", "server")
    sleep(s, 0, B)
    sleep(s, 0, C)
    wake(s, 1, A, B, "softirq")
    sleep(s, 1, A)
    wake(s, 2, B, C, "softirq")
    sleep(s, 2, B)
    wake(s, 50, C, B, "softirq")
    wake(s, 51, B, A, "softirq")
    equal([(name, ms) for name, _, ms in steps("--tid", A, s.save(52))],
          [("client", 1), ("proxy", 1), ("server", 48), ("proxy", 1), ("client", 1)])


def test_a_task_that_an_interrupt_landed_on_is_not_on_the_path():
    for context in "softirq", "hardirq":
        s = on_own_cpus("client", "hog")
        for ms in range(1, 50, 10):
            sleep(s, ms, A)
            wake(s, ms + 9, B, A, context)
        equal({name for name, _, _ in steps("--tid", A, s.save(51))}, {"client"})


def test_a_gap_is_unknown():
    s = on_own_cpus("client", "server")
    sleep(s, 1, A)
    s.on_cpu(4, 1, "running")
    s.add(4, "loss", cpu=1, events=5, until_ns=START + 7 * MS)
    s.on_cpu(7, 1, "running")
    wake(s, 9, B, A)
    equal(steps("--tid", A, s.save(10)),
          [("client", "running", 1), ("client", "unknown", 8), ("client", "running", 1)])


def test_a_chain_may_have_any_depth():
    s, nr = Scenario(), 5000
    s.task(1, "first")
    for tid in range(1, nr + 1):
        s.wake(tid - 1, 0, tid, 0)
        s.switch(tid - 1, 0, "S", tid)
    path = run_json("path", "--tid", nr, s.save(nr))
    equal([step["tid"] for step in path["steps"]], list(range(1, nr + 1)))


def test_why_follows_a_waker_across_its_own_timer():
    s = on_own_cpus("shell", "fetch")
    sleep(s, 1, A)
    sleep(s, 5, B)
    wake(s, 35, B, B, "hardirq")
    wake(s, 36, B, A)
    longest, = run_json("why", "--tid", A, "--follow-wakers", s.save(37))["sleeps"]
    link, = longest["chain"]
    equal([link["name"], link["run_ns"], link["sleep_ns"]], ["fetch", 5 * MS, 30 * MS])
    equal(longest["origin"], "awake")


def test_what_has_no_path_is_refused():
    trace = through_a_lock_to_the_disk()
    fails("path", trace, saying="choose a thread")
    fails("path", "--tid", A, "--cpu", 0, trace, status=2, saying="--cpu")


def test_names_stay_text():
    trace = take_turns(AWKWARD_NAMES)
    assert "\x1b" not in run("path", "--tid", 5, "-n", 0, trace).out
    equal(run_json("path", "--tid", 5, trace)["name"], "</script>")


def test_a_recorded_build_waits_for_its_generator_and_its_download():
    trace = TOP.parent / "shared/cases/recorded/make.data"
    if not trace.exists():
        raise Skip(f"there is no {trace}")
    steps(trace)
    first, second = run_json("path", trace)["totals"][:2]
    equal([first["name"], first["reason"], second["name"]], ["protoc", "running", "fetch"])
    assert abs(first["ns"] / MS - 462) < 5 and abs(second["ns"] / MS - 300) < 1


main(globals())
