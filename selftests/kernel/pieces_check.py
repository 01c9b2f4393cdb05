# SPDX-License-Identifier: GPL-2.0-only
"""The rotated and wrapped traces of pieces_test.sh."""

import re

from lib.guest import OUT, task
from lib.harness import equal, fails, main, run, run_json


def pieces_of(name):
    numbered = sorted(OUT.glob(f"{name}.[0-9]*"), key=lambda path: int(path.suffix[1:]))
    return [*numbered, OUT / name]


pieces = [run_json("summary", path) for path in pieces_of("all")]


def test_each_piece_opens_alone_with_every_name():
    for path in pieces_of("all") + pieces_of("kept")[1:]:
        equal(run("summary", path).err, "")
        summary = run_json("summary", path)
        equal((summary["incomplete"], summary["lost"]), (False, 0))
        equal([each for each in summary["tasks"] if not each["name"]], [])


def test_each_piece_starts_where_the_last_ended():
    for piece, following in zip(pieces, pieces[1:]):
        equal(piece["start_ns"] + piece["duration_ns"], following["start_ns"])


def test_the_pieces_hold_the_events_that_the_recorder_counted():
    counted = re.search(r"([\d,]+) events", (OUT / "all.err").read_text())[1]
    equal(sum(piece["events"] for piece in pieces), int(counted.replace(",", "")))


def test_the_pieces_add_up_to_a_recording_that_was_not_rotated():
    whole = run_json("summary", OUT / "whole")
    for expected in task(whole, "victim"), task(whole, "hog"):
        equal(sum(each["switches"] for piece in pieces for each in piece["tasks"]
                  if each["tid"] == expected["tid"]), expected["switches"])


def test_the_pieces_are_read_as_one_trace():
    names = sorted(pieces_of("all"))
    joined = b"".join(path.read_bytes() for path in pieces_of("all"))
    together = run_json("summary", *names)
    equal(run_json("summary", "-", stdin=joined), together)
    equal([together[key] for key in ("gaps", "mismatched_switches", "out_of_order")], [0, 0, 0])
    equal(together["events"], sum(piece["events"] for piece in pieces))
    expected = task(run_json("summary", OUT / "whole"), "victim")
    for key in "switches", "waits":
        equal(task(together, "victim")[key], expected[key])
    fails("summary", OUT / "all.1", OUT / "whole", saying="different runs")


def test_recordings_and_snapshots_hold_the_time_of_day():
    started, ended = (int((OUT / name).read_text()) for name in ("started", "ended"))
    for path in *pieces_of("all"), OUT / "wrapped":
        summary = run_json("summary", path)
        assert started <= summary["wall_start_ns"] / 1e9 <= ended + 1, (path, started, ended)


def test_a_wrapped_snapshot_starts_where_all_cpus_have_data():
    summary = run_json("summary", OUT / "wrapped")
    equal([(cpu["cpu"], cpu["unknown_ns"]) for cpu in summary["cpus"][:2]], [(0, 0), (1, 0)])
    equal([summary[key] for key in ("lost", "gaps", "mismatched_switches")], [0, 0, 0])
    equal([each for each in summary["tasks"] if each["name"] in (None, "too-early")], [])
    task(summary, "just-now")
    # Its birth has been overwritten, so only its death can have named it.
    assert 300 < task(summary, "victim")["switches"] < 3000


main(globals())
