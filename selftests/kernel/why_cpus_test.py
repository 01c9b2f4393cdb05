#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount alone cpus=2 timeout=300 kernels=6.12
"""The catalogue on two CPUs."""

from catalogue.main import main

main("two CPUs")
