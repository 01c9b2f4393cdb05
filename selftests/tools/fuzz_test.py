#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A brief, seeded run of each target in selftests/fuzz. `make fuzz` runs them for longer."""

import subprocess

from lib.harness import TOP, main


def fuzz(target, runs):
    result = subprocess.run(
        [TOP / "build/fuzz" / target, "-seed=1", f"-runs={runs}", "-close_fd_mask=2", ".",
         TOP / "selftests/fuzz/seeds" / target], capture_output=True, text=True, errors="replace")
    assert result.returncode == 0 and f"Done {runs} runs" in result.stderr, result.stderr[-5000:]


def test_text():
    fuzz("text", 2000)


def test_perfetto():
    fuzz("perfetto", 2000)


def test_native():
    fuzz("native", 1000)


def test_arguments():
    fuzz("arguments", 10000)


main(globals())
