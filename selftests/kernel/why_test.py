#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount alone timeout=900 kernels=6.1,6.12,6.12-rt,backports,arm64
"""The catalogue on one CPU. The debug kernel's own work would drown the planted sizes."""

from catalogue.main import main

main("one CPU")
