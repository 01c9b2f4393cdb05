# SPDX-License-Identifier: GPL-2.0-only
"""Two spinners share a CPU, and the other is idle, or busy, for all of their slow waits."""

from lib.guest import MS, ask_why, finding, kinds, near
from lib.harness import main


def test_waiting_while_an_allowed_cpu_is_idle():
    why = ask_why("allowed", "--comm", "worker-*")
    near(finding(why, "idle_elsewhere")["ns"], why["slow"]["wait_ns"], tolerance=0.25)
    assert "pinned" not in kinds(why) and "overload" not in kinds(why)


def test_an_idle_cpu_outside_the_affinity_is_told_apart():
    why = ask_why("pinned", "--comm", "worker-*")
    near(finding(why, "pinned")["ns"], why["slow"]["wait_ns"], tolerance=0.25)
    assert "idle_elsewhere" not in kinds(why)


def test_neither_appears_while_the_other_cpu_is_busy():
    why = ask_why("busy", "--comm", "worker-*")
    assert why["wait_ns"] > 10 * MS
    assert "idle_elsewhere" not in kinds(why) and "pinned" not in kinds(why)


def test_a_task_that_is_moved_into_a_throttle_does_not_wait_for_an_idle_cpu():
    why = ask_why("moved", "--comm", "spinner", "--cpu", "1")
    assert why["wait_ns"] > 500 * MS
    near(why["causes"]["throttled_ns"], why["wait_ns"], tolerance=0.25)


main(globals())
