#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The files that export and report write. kernel/files_test.sh has the commands that need root."""

import os
import stat
from pathlib import Path

from lib.harness import equal, fails, main, run
from lib.scenario import quota_and_hog

WRITERS = [("report",), ("export", "-f", "ftrace"), ("export", "-f", "sqlite"),
           ("export", "-f", "perfetto"), ("export", "-f", "rt-app")]
TEXT = WRITERS[1]
os.umask(0o022)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def private_trace():
    os.chmod(quota_and_hog(), 0o600)
    return "trace"


def test_what_is_made_from_a_private_trace_is_private():
    for writer in WRITERS:
        Path("older").write_text("readable by all")
        run(*writer, "-o", "older", private_trace())
        equal(mode("older"), 0o600)
        os.unlink("older")


def test_so_is_what_is_made_from_a_pipe():
    for name in "-", "/dev/stdin":
        run(*TEXT, "-o", "out", name, stdin=Path(quota_and_hog()).read_bytes())
        equal(mode("out"), 0o600)
        os.unlink("out")


def test_and_a_file_that_the_shell_created_for_it():
    with open("out", "w") as out:
        run(*TEXT, "-o", "-", private_trace(), stdout=out)
    equal(mode("out"), 0o600)


def test_a_public_trace_follows_the_umask_or_the_older_file():
    run(*TEXT, "-o", "out", quota_and_hog(), umask=0o027)
    equal(mode("out"), 0o640)
    run(*TEXT, "-o", "out", "trace")
    equal(mode("out"), 0o640)


def test_every_name_of_a_descriptor_appends():
    expected = run(*TEXT, "-o", "-", private_trace()).out
    os.symlink("/dev/stdout", "link")
    os.symlink("/dev/fd", "fds")
    with open("log", "a") as log:
        fd = log.fileno()
        names = ["/dev/stdout", f"/dev/fd/{fd}", "/proc/self/fd/1", "/proc/thread-self/fd/1",
                 "link", "fds/1", f"/proc/{os.getpid()}/fd/{fd}"]
        print("first", file=log, flush=True)
        for name in names:
            run(*TEXT, "-o", name, "trace", stdout=log, pass_fds=[fd])
    equal(Path("log").read_text(), "first\n" + expected * len(names))
    equal((mode("log"), sorted(os.listdir())), (0o644, ["fds", "link", "log", "trace"]))


def test_a_descriptor_shares_its_position():
    with open("log", "wb", buffering=0) as log:
        log.write(b"first\n")
        run(*TEXT, "-o", "/dev/stdout", quota_and_hog(), stdout=log)
        log.write(b"last\n")
    equal(Path("log").read_text(), "first\n" + run(*TEXT, "-o", "-", "trace").out + "last\n")


def test_a_descriptor_that_is_for_reading_is_not_written():
    Path("notes").write_text("mine")
    with open("notes") as notes:
        fails(*TEXT, "-o", f"/dev/fd/{notes.fileno()}", quota_and_hog(),
              pass_fds=[notes.fileno()], saying="bad file descriptor")
    equal(Path("notes").read_text(), "mine")


def test_the_trace_is_not_written_over():
    before = Path(quota_and_hog()).read_bytes()
    with open("trace", "a") as trace:
        fails(*TEXT, "-o", "-", "trace", stdout=trace, status=2, saying="the trace itself")
    equal(Path("trace").read_bytes(), before)


def test_a_link_is_followed_and_a_loop_is_refused():
    os.mkdir("folder")
    os.symlink("real", "folder/link")
    run(*TEXT, "-o", "folder/link", quota_and_hog())
    assert os.path.islink("folder/link") and os.path.getsize("folder/real")
    os.symlink("loop", "loop")
    fails(*TEXT, "-o", "loop", "trace", saying="symbolic links")


main(globals())
