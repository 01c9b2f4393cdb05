#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""--from and --to take dates and times as logs write them."""

import os
from datetime import datetime
from pathlib import Path

from lib.harness import equal, fails, main, run, run_json
from lib.recording import MS, piece

# One hour east of UTC, and two in summer. This form needs no files of zones.
os.environ["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"


def record(start, seconds=4):
    """A trace that is at 1 s on its own clock at that moment."""
    start_ns = round(datetime.fromisoformat(start).timestamp() * 1000) * MS
    Path("schedmon.data").write_bytes(piece(1000, 1000 + seconds * 1000,
                                            wall_offset_ns=start_ns - 1000 * MS))


def window_ms(*arguments):
    summary = run_json("summary", *arguments)
    return summary["start_ns"] / MS - 1000, summary["duration_ns"] / MS


def test_each_way_of_writing_a_moment():
    record("2025-07-01T14:02:10+02:00")
    for text in ["2025-07-01T14:02:11.25+02:00", "2025-07-01T12:02:11.250Z", "14:02:11.25",
                 "2025-07-01 14:02:11,250", "2025-07-01T07:32:11.250000000-0430", "12:02:11.25Z",
                 "2025-07-01 12:02:11.25 UTC", "2025-07-01 14:02:11.250 CEST", "1751371331.25",
                 "2025-07-01 14:02:11.25+02", "2025/07/01 14:02:11.25", "20250701T120211.25Z",
                 "Jul  1 14:02:11.25", "01/Jul/2025:13:02:11.25 +0100", "@1751371331.25",
                 "1751371331250", "1751371331250000000", "1.25s", "@2.25s"]:
        equal((text, window_ms("--from", text)), (text, (1250, 2750)))
    equal(window_ms("--from", "1s", "--to", "14:02:13"), (1000, 2000))
    equal(window_ms("--to", "3s", "--from", "14:02:11"), (1000, 2000))


def test_a_time_of_day_finds_its_day_and_its_side_of_a_change_of_clocks():
    record("2025-12-31T23:59:58+01:00")
    equal(window_ms("--from", "23:59:59", "--to", "00:00:01"), (1000, 2000))
    equal(window_ms("--from", "Dec 31 23:59:59", "--to", "Jan 1 00:00:01"), (1000, 2000))
    record("2025-10-26T02:59:58+02:00")
    equal(window_ms("--from", "02:59:59", "--to", "2025-10-26 02:00:01"), (1000, 2000))


def test_a_whole_second_may_hold_an_end_of_the_trace():
    record("2025-07-01T14:02:10.400+02:00")
    equal(window_ms("--from", "14:02:10", "--to", "14:02:15"), (0, 4000))


def test_a_moment_outside_the_trace_gives_its_range():
    record("2025-07-01T14:02:10+02:00")
    for option in "--from", "--to":
        for text in "14:02:09", "14:02:15", "2025-07-02T14:02:11", "14:02:11Z", "1751371000":
            fails("summary", option, text, saying="runs from 2025-07-01T14:02:10.000000+02:00 "
                  "to 2025-07-01T14:02:14.000000+02:00")
    fails("summary", "--from", "14:02:12", "--to", "14:02:11", saying="must be earlier")
    for command in ["timeline"], ["map"], ["queues"], ["export", "-f", "ftrace", "-o", "-"]:
        fails(*command, "--from", "14:02:09", "--to", "14:02:12", saying="is outside")


def test_what_is_no_time_is_wrong_usage():
    for text in "25:00", "2025-02-30T10:00", "14:02:11 PST", "2025-07-01", "14:02:11x", "12":
        fails("summary", "--from", text, status=2, saying=text)


def test_exports_keep_the_clock_and_a_trace_without_one_says_so():
    record("2025-07-01T14:02:10+02:00")
    for form in "schedmon", "ftrace":
        run("export", "-f", form, "-o", "part", "--from", "0.5s")
        equal(window_ms("--from", "14:02:11", "part"), (1000, 3000))
    fails("summary", "--from", "14:02:11", "-", stdin=piece(1000, 2000),
          saying="does not record the time of day")


main(globals())
