#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Other tracers' files as people save them: wrapped, compressed, damaged, or no trace at all."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import struct
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

from lib.foreign import IDLE, R, S, Task, kernel_body, switch, text, trace_dat, waking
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


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tar_of(files):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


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
        for data in (plain, gzip.compress(plain), zstd(plain), lzma.compress(plain),
                     bz2.compress(plain), gzip.compress(lzma.compress(plain)),
                     zip_of({"a": plain}), zstd(tar_of({"a": plain}))):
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
                        (b"\xff\xfe#\0\n\0\0\xdc#\0", "as UTF-16, but is not that at byte 6"),
                        (b'{"traceEvents": []}', "JSON with no ftrace text"),
                        (b'{"systemTraceEvents": "\\q"}', "JSON is damaged"),
                        (b"TRACE:\r\n" + zlib.compress(CLEAN), "adb exec-out"),
                        (b"  time  cpu  task name  wait time  sch delay   run time\n", "perf.data"),
                        (b" 0)  |  /* sched_switch: prev_comm=a */\n", "funcgraph-abstime"),
                        (lzma.compress(CLEAN)[:40], "compressed data is cut short"),
                        (lzma.compress(CLEAN).replace(b"\0\0", b"\0\1"), "is damaged"),
                        (CLEAN.replace(b"0.0000", b"123456"), "not in seconds"),
                        (CLEAN.replace(b"pid=", b"id="), "can be read: line 3")]:
        fails("summary", "-", stdin=data, saying=cause)


def test_what_android_chrome_and_powershell_put_around_the_text():
    odd = Task('"\\<\t\U0001f600'.encode(), 13)
    plain = CLEAN + text(switch(100 + turn, 0, *((IDLE, R, odd), (odd, S, IDLE))[turn % 2])
                         for turn in range(2000))
    chrome = {"traceEvents": [{"name": '"systemTraceEvents": "'}, "systemTraceEvents"] * 9000,
              "systemTraceEvents": plain.decode(), "metadata": DECOY.decode()}
    wanted = figures(plain)
    for data in [b"capturing trace... done\nTRACE:\n" + zlib.compress(plain) + b"\n",
                 b"$ cat trace\n" + json.dumps(chrome).replace("<", "\\u003C").encode(),
                 json.dumps(chrome, indent=1, ensure_ascii=False).encode("utf-8-sig"),
                 plain.decode().replace("\n", "\r\n").encode("utf-16"),
                 ("\ufeff" + plain.decode()).encode("utf-16-be")]:
        equal(figures(data), wanted)
        equal(warning_and_verdict(data), ("", False))
        warning, incomplete = warning_and_verdict(data[:-1001])
        assert "cut short" in warning and incomplete, warning


def test_the_events_among_function_graphs_calls():
    rule = " " + "-" * 42
    for task in "{:^14} | ", "":
        lines = ["# tracer: function_graph"]
        for event in EVENTS:
            head = f"{event.us / 1e6:12.6f} |   0)  " + task.format(f"a-{event.current.tid}")
            lines += [f"{head}              |  schedule() {{", f"{head}  5.1 us      |  }}",
                      f"{head}              |  /* {event.event}: {kernel_body(event)} */",
                      rule, " 0)    a-11    =>   b-12", rule, ""]
        got = figures(text(lines))
        equal((got["events"], got["skipped_lines"], got["cpus"]), (12, 0, figures(CLEAN)["cpus"]))
        equal([(row["tid"], row["run_ns"], row["wait_ns"]) for row in got["tasks"]],
              [(12, 40000, 30000), (11, 40000, 0)])


def test_an_archive_gives_its_one_trace_and_names_several():
    notes = {"README": b"It has sched_switch events.\n", "bug/._t": b"\0\5\x16\7", "empty": b"",
             "logo.png": b"\x89PNG\r\n\x1a\n\0", "info.json": b'{"phone": 1}'}
    for pack in zip_of, tar_of:
        for trace in CLEAN, gzip.compress(CLEAN), CLEAN.decode().encode("utf-16"):
            equal(figures(pack(notes | {"../bug/t": trace, "z": b"z"})), figures(CLEAN))
        fails("summary", "-", stdin=pack(notes | {"a\x1b": CLEAN, "b": trace_dat(EVENTS)}),
              saying="holds 2 traces: a\\x1b, b")
        fails("summary", "-", stdin=pack(notes), saying="no trace in it, only README, empty")
        fails("summary", "-", stdin=pack({"t": CLEAN * 9})[:-9000 if pack is tar_of else 200],
              saying="cannot unpack")
    fails("summary", "-", saying="cannot unpack",
          stdin=zip_of({"t": CLEAN}, zipfile.ZIP_STORED).replace(b"0.000050", b"0.000051"))
    equal(os.listdir(), [])


def test_formats_that_are_not_read_are_named():
    for path, data, name in [("kernel/metadata", b"/* CTF 1.8 */\n", "LTTng's CTF"),
                             ("metadata", b"\x57\x1d\xd1\x75\0", "LTTng's CTF"),
                             ("metadata.textproto", b"trace_type: FTRACE\n", "SchedViz")]:
        fails("summary", "-", stdin=gzip.compress(tar_of({"a": b"a", path: data})), saying=name)
        file = Path(str(len(path)), path)
        file.parent.mkdir(parents=True)
        file.write_bytes(data)
        fails("summary", len(path), saying=name)


def test_limits():
    fails("summary", "-", stdin=CLEAN + b"x" * (MIB + 1), saying="line 7 is longer than the limit")
    equal(figures(CLEAN + b"x" * MIB + b"\n")["skipped_lines"], 1)
    fails("summary", "-", stdin=(b"y" * 999 + b"\n") * 17000, saying="16.0 MiB of text with no")
    fails("summary", "-", stdin=zstd(CLEAN + (b"#" * 9999 + b"\n") * 8000), saying="250 times")
    fails("summary", "-", stdin=zip_of({"t": CLEAN + (b"#" * 9999 + b"\n") * 8000}),
          saying="250 times")
    fails("summary", "-", stdin=zip_of({str(name): b"" for name in range(10001)}),
          saying="more entries than the limit")
    nested = CLEAN
    for _ in range(8):
        nested = gzip.compress(nested)
    equal(figures(nested), figures(CLEAN))
    fails("summary", "-", stdin=gzip.compress(nested), saying="more wrappers than the limit")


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
