#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The command line as a user meets it: help, wrong usage, and files that cannot be used."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from lib.harness import SCHEDMON, TOP, equal, fails, main, run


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


def test_version():
    equal(run("--version").out, f"schedmon {(TOP / 'VERSION').read_text()}")


def test_wrong_usage_gets_one_line_and_status_2():
    fails("sumary", status=2, saying="unknown command 'sumary'")
    fails("summary", "--bogus", status=2, saying="unknown option '--bogus'")
    fails("summary", "-Z", status=2, saying="unknown option '-Z'")
    fails("summary", "--c=1", status=2, saying="'--c' is ambiguous: it could be --csv or --comm")
    fails("summary", "--by", status=2, saying="--by needs a value: thread|process|cgroup|pool")
    fails("summary", "--by", "x", status=2, saying="thread, process, cgroup or pool")
    fails("summary", "--json=1", status=2, saying="--json takes no value")
    fails("summary", "--json", "--csv", status=2, saying="together")
    fails("summary", "--top", "1x", status=2, saying="not a whole number")
    fails("diff", "a", "b", "c", status=2, saying="unexpected argument 'c'")


def test_no_option_takes_junk_for_a_number_or_a_number_for_a_time():
    """With --help after it, a command that took the junk would do no more than print that."""
    junk = {"N": "1x", "FIFO": "0", "SIZE": "1Q", "DURATION": "5parsecs", "TIME": "5",
            "LIST": "3-1"}
    seen = set()
    for command in commands():
        for option, argument in re.findall(r"^ +(?:-\w, )?(--[a-z-]+) (\S+)",
                                           run(command, "--help").out, re.M):
            if argument in junk and (option, argument) not in seen:
                seen.add((option, argument))
                fails(command, option, junk[argument], "--help", status=2, saying=option)
    equal({argument for _, argument in seen}, set(junk))


def completions(*words):
    """What Tab offers for the last word."""
    script = f"""
        . /usr/share/bash-completion/bash_completion
        . {shlex.quote(str(TOP / "contrib/completion/schedmon.bash"))}
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*
        COMP_POINT=${{#COMP_LINE}}
        _schedmon
        echo "${{COMPREPLY[*]}}"
    """
    alone = {"BASH_COMPLETION_COMPAT_DIR": os.devnull, "BASH_COMPLETION_USER_FILE": os.devnull,
             "PATH": f"{Path(SCHEDMON).parent}:{os.environ['PATH']}"}
    return subprocess.run(["bash", "-c", script, "bash", *words], env=os.environ | alone,
                          text=True, capture_output=True).stdout.split()


def test_tab_completes_commands_options_and_choices():
    equal(completions("schedmon", "q"), ["queues", "query"])
    equal(completions("schedmon", "help", ""), commands())
    equal(completions("schedmon", "why", "--f"), ["--follow-wakers", "--from"])
    equal(completions("schedmon", "summary", "--by", "p"), ["process", "pool"])
    equal(completions("schedmon", "export", "-f", ""),
          ["perfetto", "ftrace", "sqlite", "rt-app", "schedmon"])
    equal(completions("schedmon-replay", "--rep"), ["--repeat"])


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
