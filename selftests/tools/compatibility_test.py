#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The two promises: old traces open, and what scripts rely on is all still there.

Run with --list to print today's interface, and add its new lines to data/interface.txt.
"""

import json
import re
import sys

from lib.harness import TOP, equal, main, run, run_json

DATA = TOP / "selftests/data"
TRACE = DATA / "format-1.data"

# The kernel tests pin the keys of the commands that need the module.
JSON_COMMANDS = [["summary"], ["summary", "--by", "process"], ["timeline"], ["map"], ["queues"],
                 ["why"], ["why", "--follow-wakers", "--comm", "*"], ["diff", TRACE],
                 ["replay", "--dry-run"], ["path"], ["stacks"]]


def key_paths(value, path):
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from key_paths(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")


def interface():
    lines = set()
    for command in re.findall(r"^  ([a-z]+)   ", run("--help").out, re.M):
        for options in re.findall(r"^ +((?:-\w, )?--[a-z-]+)", run(command, "--help").out, re.M):
            lines |= {f"option {command} {option}" for option in options.split(", ")}
    for words in JSON_COMMANDS:
        lines |= set(key_paths(run_json(*words, TRACE), f"json {words[0]}"))
    columns = run_json("query", "SELECT t.name AS t, c.name AS c FROM sqlite_master t, "
                       "pragma_table_info(t.name) c WHERE t.type IN ('table', 'view') "
                       "AND t.name NOT LIKE 'sqlite%'", TRACE)
    return lines | {f"sql {row['t']}.{row['c']}" for row in columns}


def holds(actual, expected):
    """Whether actual is expected, but for keys that have been added since."""
    if isinstance(expected, dict):
        return all(key in actual and holds(actual[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == expected


def test_a_trace_of_format_1_opens_whole():
    result = run("summary", "--json", TRACE)
    equal(result.err, "")
    assert holds(json.loads(result.out), json.loads((DATA / "format-1.json").read_text()))


def test_no_option_json_key_or_sql_column_has_gone():
    equal(set((DATA / "interface.txt").read_text().splitlines()) - interface(), set())


if sys.argv[1:] == ["--list"]:
    print(*sorted(interface()), sep="\n")
else:
    main(globals())
