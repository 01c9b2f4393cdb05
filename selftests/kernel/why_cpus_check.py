# SPDX-License-Identifier: GPL-2.0-only
"""Two spinners share a CPU, and the other is idle, or busy, for all of their slow waits."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
from lib.answers import MS, ask, finding, kinds, near  # noqa: E402
from lib.harness import main  # noqa: E402

FOLDER = Path(sys.argv.pop(1)).resolve()


def test_waiting_while_an_allowed_cpu_is_idle():
    why = ask(FOLDER, "allowed", "--comm", "worker-*")
    near(finding(why, "idle_elsewhere")["ns"], why["slow"]["wait_ns"], tolerance=0.25)
    assert "pinned" not in kinds(why) and "overload" not in kinds(why)


def test_an_idle_cpu_outside_the_affinity_is_told_apart():
    why = ask(FOLDER, "pinned", "--comm", "worker-*")
    near(finding(why, "pinned")["ns"], why["slow"]["wait_ns"], tolerance=0.25)
    assert "idle_elsewhere" not in kinds(why)


def test_neither_appears_while_the_other_cpu_is_busy():
    why = ask(FOLDER, "busy", "--comm", "worker-*")
    assert why["wait_ns"] > 10 * MS
    assert "idle_elsewhere" not in kinds(why) and "pinned" not in kinds(why)


def test_a_task_that_is_moved_into_a_throttle_does_not_wait_for_an_idle_cpu():
    why = ask(FOLDER, "moved", "--comm", "spinner", "--cpu", "1")
    assert why["wait_ns"] > 500 * MS
    near(why["causes"]["throttled_ns"], why["wait_ns"], tolerance=0.25)


main(globals())
