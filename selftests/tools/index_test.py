#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A part of a trace gives the same answer through its index as from a pipe, which cannot seek."""

import atexit
import functools
import os
import pty
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from lib.harness import SCHEDMON, TOP, equal, main, run

FOLDER = Path(tempfile.mkdtemp(prefix="schedmon-test."))
atexit.register(shutil.rmtree, FOLDER)
EVENTS, CHECKPOINT, INDEX = 4, 5, 6
WINDOW = ["--from", "6s", "--to", "6.02s"]


def line(time_us, cpu, tid, event):
    return f"t-{tid} [{cpu:03}] d..2. {time_us // 10**6}.{time_us % 10**6:06}: {event}\n"


def switch(time_us, cpu, old, state, new):
    return line(time_us, cpu, old[0],
                f"sched_switch: prev_comm={old[1]} prev_pid={old[0]} prev_prio=120 prev_state="
                f"{state} ==> next_comm={new[1]} next_pid={new[0]} next_prio=120")


def wake(time_us, cpu, waker, task):
    return line(time_us, cpu, waker[0],
                f"sched_waking: comm={task[1]} pid={task[0]} prio=120 target_cpu={cpu:03}")


@functools.cache
def indexed():
    """16 s in which two threads take turns on CPU 0. What is rare and long is on CPU 1."""
    pair = [(10, "ping"), (11, "pong")]
    idle, hog, starved = (0, "swapper/1"), (20, "hog"), (21, "s")
    rare = {1_000_000: switch(1_000_000, 1, idle, "R", (22, "napper")),
            1_100_000: switch(1_100_000, 1, (22, "napper"), "D", (20, "early")),
            1_200_000: line(1_200_000, 1, 20, "task_rename: pid=20 oldcomm=early newcomm=hog "
                            "oom_score_adj=0"),
            2_000_000: wake(2_000_000, 1, hog, starved),
            9_500_000: switch(9_500_000, 1, hog, "S", starved),
            9_600_000: switch(9_600_000, 1, starved, "S", idle),
            13_500_000: wake(13_500_000, 1, idle, (22, "napper")),
            13_500_100: switch(13_500_100, 1, idle, "R", (22, "renamed")),
            16_900_000: switch(16_900_000, 1, (22, "renamed"), "S", idle)}
    with open(FOLDER / "text", "w") as text:
        for turn, now in enumerate(range(1_000_000, 17_000_000, 100)):
            old, new = pair[turn % 2], pair[1 - turn % 2]
            text.write(rare.get(now, "") + wake(now, 0, old, new))
            text.write(switch(now + 7, 0, old, "S", new))
    run("export", "-f", "schedmon", "-o", FOLDER / "indexed", FOLDER / "text", timeout=300)
    return (FOLDER / "indexed").read_bytes()


def chunks(data):
    """The type, payload's offset and watermark of each."""
    offset = 28
    while offset < len(data):
        kind, _, size, watermark_ns = struct.unpack_from("<IIIQ", data, offset + 4)
        yield kind, offset + 32, watermark_ns
        offset += 32 + size


def flipped(data, offsets):
    data = bytearray(data)
    for offset in offsets:
        data[offset] ^= 1
    return bytes(data)


def from_file(data, *command):
    Path("trace").write_bytes(data)
    with open("trace") as file:
        result = subprocess.run([SCHEDMON, *command, "-"], stdin=file, capture_output=True)
    equal(result.returncode, 0)
    return result


def test_each_command_skips_what_it_does_not_need_and_gives_the_same_answer():
    # Whoever reads these chunks warns of them. The napper's long sleep ends in them.
    unread = flipped(indexed(), [offset for kind, offset, watermark_ns in chunks(indexed())
                                 if kind == EVENTS and watermark_ns > 12e9])
    assert b"is damaged" in from_file(unread, "summary").stderr
    for command in (["summary", "--json"], ["summary", "--comm", "early"], ["timeline"], ["map"],
                    ["queues", "--json"], ["why", "--json"], ["path", "--comm", "napper"],
                    ["report", "-o", "-"], ["export", "-f", "schedmon", "-o", "-"],
                    ["query", "SELECT * FROM thread_state"], ["replay", "--dry-run", "--json"]):
        result = from_file(unread, *command, *WINDOW)
        expected = run(*command, *WINDOW, "-", stdin=indexed())
        assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr), command


def test_a_window_may_be_anywhere():
    for window in ["--to", "1ms"], ["--from", "15.99s"], ["--from", "3.2s", "--to", "13s"]:
        equal(from_file(indexed(), "summary", "--json", *window).stdout,
              run("summary", "--json", *window, "-", stdin=indexed()).stdout)


def test_a_damaged_index_costs_only_time():
    expected = from_file(indexed(), "summary", "--json", *WINDOW).stdout
    for wanted, shift in (CHECKPOINT, 0), (CHECKPOINT, -20), (INDEX, 0):
        data = flipped(indexed(), [offset + shift for kind, offset, _ in chunks(indexed())
                                   if kind == wanted])
        result = from_file(data, "summary", "--json", *WINDOW)
        equal(result.stdout, expected)
        assert b"index of standard input is damaged" in result.stderr, result.stderr


def test_one_cpu_gives_the_same_answer_as_all():
    one = {min(os.sched_getaffinity(0))}
    equal(run("summary", "--json", "-", stdin=indexed(),
              preexec_fn=lambda: os.sched_setaffinity(0, one)).out,
          run("summary", "--json", "-", stdin=indexed()).out)


def start_slowly(**streams):
    """A summary whose input comes with a pause of over a second in it."""
    data = indexed()
    child = subprocess.Popen([SCHEDMON, "summary", "-"], stdin=subprocess.PIPE, bufsize=0,
                             **streams)
    child.stdin.write(data[:len(data) // 4])
    time.sleep(1.2)
    try:
        child.stdin.write(data[len(data) // 4:-100])
    except BrokenPipeError:
        pass
    return child


def test_a_long_reading_shows_progress_on_a_terminal_and_erases_it():
    terminal, its_end = pty.openpty()
    child = start_slowly(stdout=subprocess.DEVNULL, stderr=its_end)
    child.communicate(indexed()[-100:])
    os.write(its_end, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(terminal, 4096)
    assert shown.startswith(b"Reading standard input: ") and shown.endswith(b"\r\033[Kend"), shown


def test_a_command_whose_reader_has_gone_stops_before_its_input_ends():
    reader, writer = os.pipe()
    os.close(reader)
    equal(start_slowly(stdout=writer).wait(60), -signal.SIGPIPE)


def test_an_exported_file_of_the_first_kind_opens_whole():
    data = TOP / "selftests/data"
    equal(run("summary", "--json", data / "format-1-exported.data").out,
          run("summary", "--json", data / "quota.data").out)


main(globals())
