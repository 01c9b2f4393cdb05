#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Several files, or several joined, are one trace if they are the pieces of one recording."""

import gzip
from pathlib import Path

from lib.harness import TOP, equal, fails, main, run, run_json
from lib.recording import MS, piece

# The first cut falls within a wait, and the second at a switch.
CUTS = [(1000, 1109), (1109, 1200), (1200, 1305)]


def write(**files):
    for name, data in files.items():
        Path(name).write_bytes(data)
    return list(files)


def three():
    return write(**{name: piece(*cut) for name, cut in zip("abc", CUTS)})


def test_pieces_give_the_answers_of_a_recording_that_was_not_rotated():
    write(whole=piece(1000, 1305), joined=b"".join(piece(*cut) for cut in CUTS))
    three()
    write(packed=gzip.compress(Path("b").read_bytes()))
    for command in (["summary"], ["timeline"], ["map"], ["queues"], ["replay", "--dry-run"],
                    ["query", "SELECT * FROM sched"], ["summary", "--from", "50ms"]):
        expected = run_json(*command, "whole")
        for files in ["a", "b", "c"], ["c", "a", "packed"], ["joined"]:
            equal(run_json(*command, *files), expected)
        equal(run_json(*command, "-", stdin=Path("joined").read_bytes()), expected)
    equal(run("why", "c", "b", "a").err, "")
    equal([each["waits"] for each in run_json("summary", "a", "b", "c")["tasks"]], [15, 15])


def test_a_missing_piece_is_a_gap():
    three()
    assert "91.0 ms of the recording is missing" in run("summary", "a", "c").err
    summary = run_json("summary", "a", "c")
    equal((summary["gaps"], summary["cpus"][0]["unknown_ns"]), (1, 91 * MS))


def test_a_piece_that_was_cut_short_does_not_take_the_next_with_it():
    first, second = piece(*CUTS[0]), piece(*CUTS[1])
    for cut in range(1, 140, 7):
        result = run("summary", "--from", "@1109ms", "-", stdin=first[:-cut] + second)
        assert "10 switches" in result.out and result.err, (cut, result.out, result.err)


def test_what_does_not_belong_together_is_refused():
    first = piece(*CUTS[0], wall_offset_ns=10**18)
    for other, cause in [(piece(*CUTS[1], hostname="other"), "different machines"),
                         (piece(*CUTS[1], recorder_tid=8), "different runs"),
                         (piece(*CUTS[2], wall_offset_ns=10**18 + 10**12), "restarted"),
                         (piece(1050, 1200, wall_offset_ns=10**18), "before the end of the last")]:
        fails("summary", *write(a=first, b=other), saying=cause)
        fails("summary", "-", stdin=first + other, saying=cause)
    fails("summary", "a", "a", saying="the same piece")
    fails("summary", "a", "-", saying="join them with cat")
    fails("summary", "a", "absent", saying="cannot open absent")
    run("export", "-f", "ftrace", "-o", "text", "a")
    fails("summary", "a", "text", saying="not pieces of one recording")
    fails("summary", "-", stdin=2 * Path("text").read_bytes(), saying="several traces")
    fails("summary", "a", TOP / "selftests/data/format-1.data", saying="different machines")
    fails("diff", "a", "a", "a", status=2, saying="unexpected argument")


def test_no_piece_is_overwritten_by_the_output():
    for command in ["export", "-f", "schedmon"], ["report"]:
        fails(*command, "-o", "c", *three(), status=2)
        equal(Path("c").read_bytes(), piece(*CUTS[2]))


main(globals())
