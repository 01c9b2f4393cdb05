# SPDX-License-Identifier: GPL-2.0-only
"""What the checks of replay share."""

import json
from fnmatch import fnmatch
from functools import cache

from .guest import OUT
from .harness import run_json


@cache
def traced(name):
    """Each thread's figures, as ftrace saw them."""
    return run_json("summary", OUT / f"{name}.txt")["tasks"]


def scored(file, side):
    """The same, from one side of a replay's score."""
    return [task | task[side] for task in json.loads((OUT / file).read_text())["tasks"]]


def total(tasks, glob, key):
    values = [task[key] for task in tasks if fnmatch(task["name"], glob)]
    assert values, f"no thread is named {glob}"
    return sum(values)


def compare(got, wanted, globs, **percents):
    """Prints each error, and fails if any is beyond its bound."""
    misses = []
    for glob in globs:
        for key, percent in percents.items():
            ours, theirs = total(got, glob, key), total(wanted, glob, key)
            print(f"# {glob} {key}: {ours} against {theirs}, {ours / theirs - 1:+.1%}")
            if abs(ours - theirs) * 100 > theirs * percent:
                misses.append(f"{glob} {key}")
    assert not misses, misses


def predicts(name, glob):
    """The change must be so large that to predict none would fail."""
    compare(scored(f"{name}.json", "replayed"), traced(name), [glob], wait_ns=15)
    unchanged = total(scored(f"{name}.json", "unchanged"), glob, "wait_ns")
    assert abs(unchanged / total(traced(name), glob, "wait_ns") - 1) > 0.25, unchanged
