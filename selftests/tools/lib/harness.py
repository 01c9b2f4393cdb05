# SPDX-License-Identifier: GPL-2.0-only
"""What the Python tests share: running the tool, and printing TAP.

A test program imports what it needs from lib.harness, defines functions named test_*, and ends
with main(globals()). Each runs in an empty directory of its own, and fails by raising.
"""

import json
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
SCHEDMON = os.path.abspath(os.environ.get("SCHEDMON", TOP / "build/sanitize/schedmon"))

# A sanitizer's own status is 1 by default, which would pass for a clean failure.
SANITIZER_STATUS = 99
for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
    os.environ[variable] = f"{os.environ.get(variable, '')}:exitcode={SANITIZER_STATUS}"


class Skip(Exception):
    """Raised with the reason why a test cannot run here."""


def run(*arguments, status=0, stdin=b"", timeout=60, **options):
    """Runs schedmon and checks its status, unless that is None. Adds .out and .err, as text."""
    options.setdefault("stdout", subprocess.PIPE)
    words = [word if isinstance(word, bytes) else str(word) for word in arguments]
    result = subprocess.run([SCHEDMON, *words], stderr=subprocess.PIPE, timeout=timeout,
                            input=stdin.encode() if isinstance(stdin, str) else stdin, **options)
    result.out = (result.stdout or b"").decode(errors="surrogateescape")
    result.err = result.stderr.decode(errors="replace")
    crashed = result.returncode < 0 or result.returncode == SANITIZER_STATUS
    assert not crashed and status in (None, result.returncode), \
        f"{words} gave status {result.returncode}, not {status}:\n{result.err}"
    return result


def run_json(command, *arguments, **options):
    return json.loads(run(command, "--json", *arguments, **options).stdout.decode())


def fails(*arguments, status=1, saying="", **options):
    """The command must print nothing but one line on stderr, which is returned."""
    result = run(*arguments, status=status, **options)
    assert not result.out, f"a failed command printed {result.out!r}"
    assert result.err.startswith("schedmon: ") and result.err.count("\n") == 1, result.err
    assert saying in result.err, f"{saying!r} is not in {result.err!r}"
    return result.err


def equal(actual, expected):
    assert actual == expected, f"got      {actual!r}\nexpected {expected!r}"


def main(namespace):
    """Runs the tests in order, or only those whose names hold a word of the command line."""
    tests = [(name[5:], test) for name, test in namespace.items() if name.startswith("test_")
             and any(word in name for word in sys.argv[1:] or [""])]
    failed = False

    print(f"TAP version 13\n1..{len(tests)}")
    for number, (name, test) in enumerate(tests, 1):
        with tempfile.TemporaryDirectory(prefix="schedmon-test.") as directory:
            os.chdir(directory)
            try:
                test()
                print(f"ok {number} {name}", flush=True)
            except Skip as reason:
                print(f"ok {number} {name} # SKIP {reason}", flush=True)
            except Exception:
                failed = True
                print(*(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
                print(f"not ok {number} {name}", flush=True)
            os.chdir(TOP)
    sys.exit(failed)
