# SPDX-License-Identifier: GPL-2.0-only
"""For checking what schedmon why says of the traces that a guest has saved."""

from .harness import run_json

MS = 1_000_000


def ask(folder, name, *options):
    return run_json("why", *options, folder / f"{name}.data")


def kinds(why):
    return [found["kind"] for found in why["findings"]]


def finding(why, kind):
    assert kind in kinds(why), f"no {kind} in {kinds(why)}: {why['verdict']}"
    return why["findings"][kinds(why).index(kind)]


def near(actual, expected, tolerance=0.05):
    print(f"# {actual} is {actual / expected - 1:+.2%} from {expected:.0f}")
    assert abs(actual / expected - 1) <= tolerance
