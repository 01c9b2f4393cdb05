# SPDX-License-Identifier: GPL-2.0-only
"""A replay against the workload that it was recorded from."""

import re

from lib.fidelity import compare, scored, traced
from lib.guest import OUT
from lib.harness import main


def faithful(pattern, *threads):
    compare(traced(f"{pattern}.replay"), traced(f"{pattern}.real"), threads,
            run_ns=2, switches=10, wait_ns=15)


def test_a_periodic_thread_among_fifo_hogs():
    faithful("periodic", "periodic", "hog-b")


def test_a_pipeline():
    faithful("pipeline", "source", "filter", "sink")


def test_lock_contention():
    faithful("lock", "locker-1", "locker-2", "locker-3")


def test_a_saturated_lock():
    # Which of them is preempted with the lock held is chance, so their switches are added up.
    replay, real = traced("convoy.replay"), traced("convoy.real")
    compare(replay, real, [f"locker-{number}" for number in (1, 2, 3, 4)], run_ns=2, wait_ns=15)
    compare(replay, real, ["locker-*"], switches=10)


def test_priority_inheritance():
    faithful("inheritance", "low", "middle")


def test_yields():
    faithful("yield", "yielder-1", "yielder-2")


def test_a_periodic_thread_does_not_drift():
    def span_us(name):
        times = re.findall(r" ([\d.]+): sched_waking: comm=periodic ",
                           (OUT / f"periodic.{name}.txt").read_text())
        return (float(times[-1]) - float(times[1])) * 1e6

    assert abs(span_us("replay") - span_us("real")) < 20, (span_us("replay"), span_us("real"))


def test_the_score_is_what_ftrace_saw_by_either_means():
    for name, means in ("periodic.replay", "module"), ("counters", "counters"):
        assert f'"measured_by": "{means}"' in (OUT / f"{name}.out").read_text()
        compare(scored(f"{name}.out", "replayed"), traced(name), ["periodic", "hog-b"],
                run_ns=2, switches=4, wait_ns=2, wait_p99_ns=2)


def test_rt_app_does_what_was_recorded():
    compare(traced("short.rt-app"), traced("short.real"), ["source", "filter", "sink"],
            run_ns=10, switches=25)
    compare(traced("lock.rt-app"), traced("lock.real"), ["locker-*"], run_ns=10, switches=25)
    compare(traced("yield.rt-app"), traced("yield.real"), ["yielder-*"], run_ns=10, switches=10)
    assert re.search("prev_comm=yielder-1 .* prev_prio=89",
                     (OUT / "yield.rt-app.txt").read_text())


main(globals())
