#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""nginx under wrk, on a CPU that spends half of its time in the network's softirq."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from lib.harness import TOP, Skip, main, run_json

OUT = tempfile.TemporaryDirectory()


@cache
def trace():
    if not os.environ.get("FULL"):
        raise Skip("only in make check-full")
    root = subprocess.check_output([TOP / "selftests/vm/root", "nginx"], text=True).strip()
    subprocess.run([TOP / "selftests/vm/run", "--icount", "--timeout=600", "--out", OUT.name,
                    TOP / "selftests/tools/lib/nginx-guest", root], check=True)
    assert " requests in " in Path(OUT.name, "wrk").read_text()
    return Path(OUT.name, "nginx.data")


def test_the_softirq_has_at_least_the_time_that_was_planted():
    summary = run_json("summary", trace())
    share = summary["cpus"][0]["softirq_ns"] / summary["duration_ns"]
    print(f"# {share:.1%} in softirqs")
    # The rest is what delivers the packets of nginx and wrk.
    assert 0.48 <= share <= 0.75


def test_the_verdict_names_the_softirq():
    for choice in ["--comm", "nginx"], []:
        verdict = run_json("why", *choice, trace())["verdict"]
        assert "softirq NET_RX" in verdict, verdict


main(globals())
