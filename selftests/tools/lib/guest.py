# SPDX-License-Identifier: GPL-2.0-only
"""For a kernel test's checker, whose first argument is the folder that the guest wrote."""

import sys
from pathlib import Path

from .harness import run_json

OUT = Path(sys.argv.pop(1)).resolve()
MS = 1_000_000


def near(actual, expected, tolerance=0.05):
    assert abs(actual - expected) <= tolerance * expected, \
        f"{actual} is not within {tolerance:.1%} of {expected}"


def task(document, name):
    """The one task of that name."""
    found = [each for each in document["tasks"] if each["name"] == name]
    assert len(found) == 1, f"{len(found)} tasks are named {name}"
    return found[0]


def ask_why(name, *options):
    return run_json("why", *options, OUT / f"{name}.data")


def kinds(why):
    return [found["kind"] for found in why["findings"]]


def finding(why, kind):
    assert kind in kinds(why), f"no {kind} in {kinds(why)}: {why['verdict']}"
    return why["findings"][kinds(why).index(kind)]
