# SPDX-License-Identifier: GPL-2.0-only
"""Runs the cases of a kernel test that is written in Python."""

import os
import shutil
import sys
import traceback
from pathlib import Path


def run_tests(names, trace):
    """Runs each function called test_*, and keeps the `trace` that a failed one has left."""
    tests = [test for name, test in names.items() if name.startswith("test_")]
    print(f"TAP version 13\n1..{len(tests)}")
    failed = False
    for number, test in enumerate(tests, 1):
        verdict = "ok"
        try:
            test()
        except Exception:
            verdict, failed = "not ok", True
            print(*(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
            shutil.copy(trace, Path(os.environ["OUT"], f"{test.__name__}.data"))
        print(verdict, number, test.__name__[5:].replace("_", " "), flush=True)
    sys.exit(failed)
