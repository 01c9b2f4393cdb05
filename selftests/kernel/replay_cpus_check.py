#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Each predicted wait against the one that the real change of CPUs gave."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
from lib.fidelity import predicts  # noqa: E402
from lib.harness import main  # noqa: E402


def test_fewer_cpus():
    predicts("fewer", "worker-*")


def test_more_cpus():
    predicts("more", "worker-*")


def test_an_affinity():
    predicts("pinned", "worker-*")


main(globals())
