#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The command line as a user meets it: help, wrong usage, and files that cannot be used."""

import re
from pathlib import Path

from lib.harness import TOP, equal, fails, main, run


def commands():
    listing = run("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_every_command_has_help_with_examples_within_100_columns():
    assert "summary" in commands()
    for command in commands():
        text = run(command, "--help").out
        assert text.startswith(f"Usage: schedmon {command} ") and "\nExamples:\n" in text, command
        assert max(map(len, text.splitlines())) <= 100, command
    equal(run("help", "summary").out, run("summary", "-h").out)


def test_the_man_pages_name_every_option():
    common = (TOP / "Documentation/man/schedmon.rst").read_text()
    for command in ("summary", "timeline"):
        page = common + (TOP / f"Documentation/man/schedmon-{command}.rst").read_text()
        for option in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run(command, "--help").out, re.M):
            assert option in page, f"{command} {option}"


def test_version():
    equal(run("--version").out, f"schedmon {(TOP / 'VERSION').read_text()}")


def test_wrong_usage_gets_one_line_and_status_2():
    fails("sumary", status=2, saying="unknown command 'sumary'")
    fails("summary", "--bogus", status=2, saying="unknown option '--bogus'")
    fails("summary", "-Z", status=2, saying="unknown option '-Z'")
    fails("summary", "--by", status=2, saying="--by needs a value")
    fails("summary", "--by", "x", status=2, saying="thread, process, cgroup or pool")
    fails("summary", "--json=1", status=2, saying="--json takes no value")
    fails("summary", "--json", "--csv", status=2, saying="together")
    fails("summary", "--top", "1x", status=2, saying="not a whole number")
    fails("timeline", "a", "b", status=2, saying="unexpected argument 'b'")


def test_wrong_usage_of_record_gets_status_125():
    fails("record", "--bogus", "--", "true", status=125, saying="unknown option")


def test_a_file_that_cannot_be_used_is_named_with_the_cause():
    Path("empty").touch()
    Path("picture").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    for command in ("summary", "timeline"):
        fails(command, saying="no schedmon.data here")
        fails(command, "absent\n", saying="no such file")
        fails(command, ".", saying="is a directory")
        fails(command, "empty", saying="empty is empty")
        fails(command, "-", saying="standard input is empty")
        fails(command, "picture", saying="picture")


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        fails("--help", stdout=full, saying="standard output: no space left on device")


main(globals())
