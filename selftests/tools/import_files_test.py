#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Other tracers' files as people save them: wrapped, compressed, damaged, or no trace at all."""

import bz2
import gzip
import json
import lzma
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

from lib.foreign import IDLE, R, S, Task, switch, text, trace_dat, waking
from lib.harness import equal, fails, main, run, run_json

A, B = Task(b"a", 11), Task(b"</script>", 12)
EVENTS = [switch(10, 0, IDLE, R, A), waking(20, 0, A, B, 0), switch(50, 0, A, S, B),
          switch(90, 0, B, S, IDLE)]
CLEAN = text(["# tracer: nop", "#", *EVENTS])
DECOY = text([switch(1, 5, IDLE, R, Task(b"viewer", 99))])
MIB = 1 << 20


def figures(data, *arguments, **options):
    got = run_json("summary", *arguments or "-", stdin=data, **options)
    return {key: got[key] for key in ("duration_ns", "events", "skipped_lines", "cpus", "tasks")}


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def test_line_ends_and_titles_change_nothing():
    wanted = figures(CLEAN)
    equal([task["wait_ns"] for task in wanted["tasks"]], [30000, 0])
    for data in [*(CLEAN.replace(b"\n", end) for end in (b"\r\n", b"\r", b"\r\r\n", b"\n\n \n",
                                                         b"  \n")),
                 b"\xef\xbb\xbf" + CLEAN, b"\xef\xbb\xbf" + text(EVENTS),
                 b"My trace, 12:30:01\n$ cat /sys/kernel/tracing/trace\n" + CLEAN,
                 b"capturing trace... done\nTRACE:\n" + CLEAN,
                 b"version = 6\nCPU 1 is empty\ncpus=2\n" + text(EVENTS)]:
        equal(figures(data), wanted)
        equal(run("summary", "-", stdin=data).err, "")


def warning_and_verdict(data, **options):
    result = run("summary", "--json", "-", stdin=data, **options)
    return result.err, json.loads(result.out)["incomplete"]


def test_text_that_is_cut_short_is_read_with_a_warning():
    equal(figures(CLEAN.rstrip()), figures(CLEAN))
    for data in CLEAN[:-1], CLEAN[:-2]:
        equal(warning_and_verdict(data), ("schedmon: warning: standard input may be cut short: "
                                          "line 6, its last, has no newline\n", False))
    page = b'<html>\n<script class="trace-data" type="application/text">\n' + CLEAN
    equal(warning_and_verdict(page), ("schedmon: warning: standard input is cut short: "
                                      "it ends within its trace, at line 8\n", True))
    equal(warning_and_verdict(page + b"</script>\n</html>"), ("", False))


def test_a_page_gives_its_trace_and_not_its_viewer():
    viewer = b"<!DOCTYPE html>\n<script>\n" + DECOY + b"x" * 3 * MIB + b"\n</script>\n"
    section = b'  <script class="trace-data" type="application/text">\n%s  </script>\n'
    string = b'<script>\n  var linuxPerfData = "%s";\n</script>\n'
    for body in [section % CLEAN, section % CLEAN.rstrip(),
                 section % b"PROCESS DUMP\nroot 1 0 init\n" + section % CLEAN +
                 section % (b'{"traceEvents": [' + b"0," * MIB + b"0]}"),
                 string % (b"\\\n" + CLEAN.replace(b"\n", b"\\n\\\n")),
                 string % CLEAN.replace(b"\n", b"\\n").replace(b"</", b"<\\/")]:
        for end in b"\n", b"\r\n":
            page = viewer + body + DECOY + b"</html>\n"
            equal(figures(page.replace(b"\n", end)), figures(CLEAN))


def test_compressed_or_not_from_a_path_or_a_pipe():
    for plain in CLEAN, trace_dat(EVENTS):
        for data in plain, gzip.compress(plain), zstd(plain):
            Path("trace").write_bytes(data)
            equal(figures(b"", "trace"), figures(CLEAN))
            equal(figures(data), figures(CLEAN))
        # A filter by name has timeline read twice.
        equal(run("timeline", "--comm", "a", "-", stdin=plain).out,
              run("timeline", "--comm", "a", "trace").out)


def test_bad_lines_are_skipped_and_counted_and_the_first_is_named():
    lines = CLEAN.splitlines(keepends=True)
    for bad in [b"junk\n", b"a longer line that is no event at all\n", bytes(100) + b"\n",
                lines[4][:-30] + b"\n", lines[4].replace(b"[000]", b"[8192]"),
                lines[4].replace(b"prev_pid=11", b"prev_pid=-1"),
                lines[4].replace(b"prev_pid=11", b"prev_pid=4294967307"),
                lines[4].replace(b"state=S", b"state=Q"),
                lines[4].replace(b"0.000050", b"99999999999.000050")]:
        data = b"".join(lines[:4] + [bad] + lines[4:] + [bad])
        equal(figures(data), figures(CLEAN) | {"skipped_lines": 2})
        assert "skipped 2 lines that cannot be read, the first at line 5" in \
            run("summary", "-", stdin=data).err


def test_a_file_with_no_scheduler_events_says_how_to_record_them():
    other = EVENTS[0]._replace(event="cpu_idle", fields={"state": 1})
    for data in b"# tracer: nop\n", b"cpus=2\n", text([other]), trace_dat([other]):
        fails("summary", "-", stdin=data, saying="'trace-cmd record -e sched'")


def test_what_cannot_be_read_is_refused_with_the_cause():
    for data, cause in [(b"Dear diary,\n", "is not a trace"), (b"\x7fELF\0\0", "is not a trace"),
                        (b"<html>\n" + DECOY, "is not a trace"),
                        (CLEAN.decode().encode("utf-16"), "iconv -f UTF-16"),
                        (CLEAN.replace(b"0.0000", b"123456"), "not in seconds"),
                        (CLEAN.replace(b"pid=", b"id="), "can be read: line 3")]:
        fails("summary", "-", stdin=data, saying=cause)


def test_archives_and_other_compressions_are_named_as_that():
    Path("trace").write_bytes(CLEAN)
    archives = [Path(shutil.make_archive("all", kind, base_dir="trace")).read_bytes()
                for kind in ("zip", "tar", "gztar")]
    empty_lz4 = bytes.fromhex("04224d186440a700000000055dcc02")
    for data in *archives, lzma.compress(CLEAN), bz2.compress(CLEAN), empty_lz4:
        fails("summary", "-", stdin=data, saying="unpack it first")


def test_limits():
    fails("summary", "-", stdin=CLEAN + b"x" * (MIB + 1), saying="line 7 is longer than the limit")
    equal(figures(CLEAN + b"x" * MIB + b"\n")["skipped_lines"], 1)
    fails("summary", "-", stdin=(b"y" * 999 + b"\n") * 17000, saying="16.0 MiB of text with no")
    fails("summary", "-", stdin=zstd(CLEAN + (b"#" * 9999 + b"\n") * 8000), saying="250 times")


def test_no_damage_to_a_trace_dat_is_a_crash():
    sound, rng = trace_dat(EVENTS), random.Random(1)
    for size in 12, 40, 400, 1000, 8192, 13000:
        assert run("summary", "-", stdin=sound[:size], status=None).err
    used = [index for index, byte in enumerate(sound) if byte]
    for _ in range(40):
        data = bytearray(sound)
        data[rng.choice(used) + rng.randrange(3)] = rng.choice([0, 0x7f, 0xff])
        result = run("summary", "-", stdin=bytes(data), status=None)
        assert result.returncode == 0 or result.err.startswith("schedmon: "), result.err


PIPE_MODE = b"PERFILE2" + struct.pack("<Q", 16) + b"".join([
    struct.pack("<IHHII", 66, 0, 16, 24, 0) + bytes(24),    # the events' formats, after a record
    struct.pack("<IHH", 9, 0, 40) + bytes(32),              # a sample
    struct.pack("<IHH", 68, 0, 8)])                         # the end of a round


def stand_in_for_perf(script):
    """The real one is tested in a guest, where it can record."""
    Path("text").write_bytes(text(EVENTS, "perf"))
    Path("perf").write_text(f"#!/bin/sh\nPATH={os.defpath}\n{script}\n")
    Path("perf").chmod(0o755)
    return {"env": os.environ | {"PATH": os.getcwd()}}


def test_perf_gets_the_file_and_never_its_name():
    name = "-x; $(touch injected)"
    Path(name).write_bytes(gzip.compress(PIPE_MODE))
    options = stand_in_for_perf('echo "$@" >arguments; cat >input; cat text')
    equal(figures(b"", "--", name, **options)["events"], 4)
    equal(Path("input").read_bytes(), PIPE_MODE)
    assert "injected" not in Path("arguments").read_text() and not Path("injected").exists()


def test_perfs_pipe_mode_that_is_cut_within_an_event_is_read_with_a_warning():
    options = stand_in_for_perf("cat text")
    equal(warning_and_verdict(PIPE_MODE, **options), ("", False))
    for missing in 1, 9, 44, 50:
        equal(warning_and_verdict(PIPE_MODE[:-missing], **options),
              ("schedmon: warning: standard input is cut short: "
               "reading up to its last whole event\n", True))


def test_failures_of_perf_are_explained():
    fails("summary", "-", stdin=PIPE_MODE, env=os.environ | {"PATH": os.getcwd()},
          saying="install perf")
    fails("summary", "-", stdin=PIPE_MODE, saying="with perf: bad ?[1mfile",
          **stand_in_for_perf(r"printf '\nbad \033[1mfile\nmore\n' >&2; exit 1"))
    fails("summary", "-", stdin=b"PERFILE2" + struct.pack("<6Q", 104, 0, 0, 0, 104, 5000),
          saying="cut short")
    result = run("summary", "-", stdin=PIPE_MODE, **stand_in_for_perf("cat text; kill -SEGV $$"))
    assert "only a part" in result.err and "3 switches" in result.out


main(globals())
