#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount alone cpus=2 timeout=300 append=isolcpus=1 kernels=6.12
"""The catalogue on two CPUs, of which the second is isolated."""

from catalogue.main import main

main("isolated CPU")
