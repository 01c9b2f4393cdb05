#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon stacks, and the functions that path names."""

from lib.harness import equal, fails, main, run, run_json
from lib.scenario import AWKWARD_NAMES, MS, quota_and_hog, take_turns
from lib.sleepers import CLIENT, KWORKER, commits


def test_folded_stacks_go_from_the_name_inwards():
    equal(run("stacks", "--folded", commits()).out.splitlines(), [
        f"client;[on an idle CPU] {5 * MS}",
        "client;main;await<a:b>;pthread_cond_wait;__futex_abstimed_wait_common;do_futex;"
        f"futex_wait {80 * MS}",
        f"writer;main;commit;flush_log;fdatasync;do_fsync;blkdev_fsync;io_schedule {60 * MS}"])


def test_the_programs_own_function_is_named():
    rows = run_json("stacks", commits())
    equal([(row["reason"], row["count"], row["function"]) for row in rows],
          [("futex", 10, "await<a;b>"), ("disk", 10, "flush_log"), ("idle_cpu", 10, None)])
    assert "writer: disk in fdatasync on sda, from flush_log, 10 times\n    io_schedule\n" \
        in run("stacks", "trace").out
    equal({step["function"] for step in run_json("path", "--tid", CLIENT, "trace")["steps"]},
          {None, "flush_log"})


def test_the_filter_chooses_threads_and_time():
    row, = run_json("stacks", "--comm", "writer", "--from", "5ms", "--to", "15ms", commits())
    equal(row["ns"], 6 * MS)
    equal([row["ns"] for row in run_json("stacks", "--tid", KWORKER, "trace")], [100 * MS])


def test_without_stacks_it_says_so_and_agrees_with_summary():
    result = run("stacks", "--folded", quota_and_hog())
    assert "has no stacks" in result.err
    equal(sum(int(line.split()[-1]) for line in result.out.splitlines()),
          sum(task["life_ns"] - task["run_ns"] - task["time"]["unknown"]
              for task in run_json("summary", "trace")["tasks"]))
    fails("stacks", "--folded", "--json", "trace", status=2, saying="--folded")


def test_names_stay_in_their_frame():
    out = run("stacks", "--folded", take_turns(AWKWARD_NAMES)).out
    assert "\x1b" not in out and all(line.count(";") == 1 for line in out.splitlines()), out


main(globals())
