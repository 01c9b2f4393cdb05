#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
# guest: full icount alone timeout=900 kernels=6.12
"""Situations of the catalogue, with each `check` that is advised set against the real change."""

import os

from catalogue.main import main

os.environ["CHECKS"] = "1"
os.environ.setdefault("CASES", "^(neighbour|two-sessions|version-1-shares|version-1-quota|"
                      "burst-is-too-small|sidecar-spends-the-quota)$")
main("one CPU")
