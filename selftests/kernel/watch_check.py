# SPDX-License-Identifier: GPL-2.0-only
"""What is in the snapshots that watch_test.sh saved."""

import json

from lib.guest import MS, OUT, near, task
from lib.harness import equal, main, run_json


def snapshot(folder):
    path, = (OUT / folder).iterdir()
    return run_json("summary", path)


def test_the_stall_is_in_its_snapshot():
    near(task(snapshot("one"), "victim")["wait_max_ns"], 10 * MS, 0.02)


def test_it_holds_the_time_asked_for_before_and_after():
    summary = snapshot("one")
    path, = (OUT / "one").iterdir()
    incidents = run_json("why", "--comm", "victim", path)["incidents"]
    first, later = sorted(each["start_ns"] for each in incidents if each["wait_ns"] > 9 * MS)
    near(first - summary["start_ns"], 1000 * MS, 0.01)
    near(later - first, 60 * MS, 0.05)
    assert summary["duration_ns"] >= (1000 + 10 + 200) * MS, summary["duration_ns"]
    equal([each for each in summary["tasks"] if each["name"] == "bystander"], [])


def test_a_stall_that_was_found_in_a_flood_is_too():
    near(task(snapshot("flood"), "needle")["wait_max_ns"], 2 * MS, 0.05)


def test_so_is_an_open_wait():
    starved, = (each for each in snapshot("open")["tasks"] if each["cgroup"] == "/starved")
    assert starved["throttled_ns"] >= 200 * MS, starved


def test_the_log_as_json():
    caught, by_hand, skipped = map(json.loads, (OUT / "json.out").read_text().splitlines())
    equal([(entry["event"], entry["stalls"]) for entry in (caught, by_hand, skipped)],
          [("snapshot", 1), ("snapshot", 0), ("skipped", 1)])
    equal(list(caught["stall"]),
          ["tid", "pid", "name", "cgroup", "cpu", "start_ns", "wait_ns", "open", "on"])
    equal(list(caught["file"]), ["path", "duration_ns", "events", "bytes"])
    near(caught["stall"]["wait_ns"], 10 * MS, 0.02)
    near(caught["why"]["causes"]["contended_ns"], 10 * MS, 0.02)
    equal(caught["why"]["blame"][0]["name"], "hog")
    assert "hog" in caught["why"]["verdict"], caught
    equal((by_hand["stall"], skipped["unchecked"]), (None, 0))
    near(skipped["stall"]["wait_ns"], 7 * MS, 0.02)
    assert caught["unix_time_ns"] < skipped["unix_time_ns"]


main(globals())
