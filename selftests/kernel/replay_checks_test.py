#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
# guest: full icount alone timeout=900 kernels=6.12
"""Situations of the catalogue, with each `check` that is advised set against the real change."""

import os

from catalogue.main import main

os.environ["CHECKS"] = "1"
os.environ["CASES"] = os.environ.get("CASES") or (
    "^(two-sessions|version-1-shares|version-1-quota|fifo-peers|burst-is-too-small|"
    "sidecar-spends-the-quota|deadline-budget|own-idle-cgroup|favoured-neighbour|"
    "lifting-a-quota-hurts-another)$")
main("one CPU")
