# SPDX-License-Identifier: GPL-2.0-only
"""Judges a test program by the TAP that it printed and by how it ended."""

import re
from dataclasses import dataclass, field

KSFT_SKIP = 4
TIMED_OUT = 124

PLAN = re.compile(r"1\.\.(\d+)\s*(#.*)?$")
CASE = re.compile(r"(not )?ok\b")
SKIP = re.compile(r"#\s*SKIP\b", re.IGNORECASE)
ALL_WELL = re.compile(r"ok\b|TAP version|1\.\.\d|# +(RUN|OK|Starting|Totals:) ")


@dataclass
class Result:
    name: str
    output: str = ""
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)

    def evidence(self) -> list[str]:
        """The output, less the lines that only say that all is well."""
        return [line for line in self.output.splitlines() if not ALL_WELL.match(line)]


def judge(name: str, output: str, status: int | None) -> Result:
    """A status of None says that the program never ended."""
    result = Result(name, output)
    plans = []
    cases = 0

    for line in output.split("\n"):
        if plan := PLAN.match(line):
            plans.append(int(plan[1]))
            if plans[-1] == 0 and SKIP.search(line):
                result.skips.append(line)
        elif case := CASE.match(line):
            cases += 1
            if case[1]:
                result.failures.append(line)
            elif SKIP.search(line):
                result.skips.append(line)
            else:
                result.passed += 1
        elif line.startswith("Bail out!"):
            result.failures.append(line)

    if status is None:
        result.failures.append("did not finish")
    elif status == TIMED_OUT:
        result.failures.append("timed out")
    elif status and not result.failures and not (status == KSFT_SKIP and result.skips):
        result.failures.append(f"killed by signal {-status}" if status < 0
                               else f"exit status {status}")
    elif len(plans) != 1:
        result.failures.append(f"printed {len(plans)} plans")
    elif plans[0] != cases:
        result.failures.append(f"planned {plans[0]} tests and ran {cases}")
    elif not cases and not result.skips:
        result.failures.append("ran no tests")
    return result
