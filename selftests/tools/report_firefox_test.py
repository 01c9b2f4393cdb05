#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The tests of schedmon report again, in Firefox."""

import os
import runpy

if os.environ.get("FULL"):
    os.environ["TEST_BROWSER"] = "firefox"
    runpy.run_module("report_test")
else:
    print("TAP version 13\n1..0 # SKIP only in make check-full")
