# SPDX-License-Identifier: GPL-2.0-only
"""A snapshot, a recording and top's batches of the same time, against what was planted."""

import json

from lib.guest import MS, OUT, near, task
from lib.harness import equal, main, run_json

PLANTED = {"tiny": (50, MS // 5), "short": (2, 4 * MS), "long": (1, 12 * MS)}

snapshot = run_json("summary", OUT / "all.data")
recording = run_json("summary", OUT / "record.data")
frames = [json.loads(line) for line in (OUT / "top.json").read_text().splitlines()]


def rows(name):
    """In all of top's frames, under whichever name the thread had then."""
    tid = task(recording, name)["tid"]
    return [row for frame in frames for row in frame["tasks"] if row["tid"] == tid]


def test_no_reader_loses_anything():
    for each in snapshot, recording:
        equal([each[key] for key in ("lost", "gaps", "mismatched_switches", "out_of_order")],
              [0] * 4)
    equal(sum(frame["gaps"] for frame in frames), 0)


def test_every_task_in_a_snapshot_is_named():
    equal([each for each in snapshot["tasks"] if not (each["name"] and each["cgroup"])], [])


def test_so_are_the_exited_and_their_removed_cgroup():
    victim = task(snapshot, "exited-victim")
    equal((victim["cgroup"], victim["policy"]), ("/gone", "fifo"))
    equal(victim["pid"], task(snapshot, "exited-hog")["tid"])


def test_a_snapshot_has_the_throttling_that_the_kernel_counted():
    stat = dict(line.split() for line in (OUT / "cpu.stat").read_text().splitlines())
    spinner = task(run_json("summary", "--cgroup", "/quota", OUT / "all.data"), "yes")
    near(spinner["throttled_ns"], int(stat["throttled_usec"]) * 1000, 0.05)


def test_a_snapshot_agrees_with_a_recording():
    for name in (f"{role}-{kind}" for role in ("victim", "hog") for kind in PLANTED):
        ours, theirs = task(snapshot, name), task(recording, name)
        for key in "tid", "switches", "waits", "preempted", "slept":
            equal(ours[key], theirs[key])
        for key in "run_ns", "wait_ns", "wait_max_ns":
            near(ours[key], theirs[key], 0.001)


def test_last_limits_a_snapshot():
    near(run_json("summary", OUT / "first.data")["duration_ns"], 500 * MS, 0.05)


def test_top_blames_the_planted_waits_on_their_hog():
    for kind, (count, length_ns) in PLANTED.items():
        hog = task(recording, f"hog-{kind}")["tid"]
        near(sum(culprit["ns"] for row in rows(f"victim-{kind}") for culprit in row["blame"]
                 if culprit["tid"] == hog), count * length_ns, 0.05)


def test_the_frames_of_top_add_up_to_the_recording():
    for name in (f"victim-{kind}" for kind in PLANTED):
        for key in "switches", "waits", "run_ns", "wait_ns":
            near(sum(row[key] for row in rows(name)), task(recording, name)[key], 0.001)


def test_the_frames_of_top_tile_the_time():
    for frame, following in zip(frames, frames[1:]):
        equal(frame["start_ns"] + frame["duration_ns"], following["start_ns"])
    for frame in frames:
        for cpu in frame["cpus"]:
            equal(cpu["busy_ns"] + cpu["idle_ns"] + cpu["unknown_ns"], frame["duration_ns"])
        equal(sum(bucket["waits"] for bucket in frame["histogram"]), frame["waits"])
        assert 0 < frame["cost"]["reader_ns"] < frame["duration_ns"], frame["cost"]


main(globals())
