#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount alone timeout=300 kernels=6.12,6.12-rt,backports,arm64
"""cyclictest's own worst latency, against the parts that `why` splits it into."""

import json
import os
import subprocess
import time
from pathlib import Path

from catalogue.stage import BURN, MS, shell
from lib.tap import run_tests


def record(trouble=None):
    """Returns cyclictest's worst latency in nanoseconds, and what `why` says of its thread."""
    with subprocess.Popen("schedmon record -q -o /tmp/trace -- cyclictest -q -N -p 90 -i 1000 "
                          "-l 400 --default-system --json=/tmp/cyclictest > /dev/null 2>&1",
                          shell=True) as recorder:
        time.sleep(0.2503)
        if trouble:
            (BURN / trouble).write_text(str(8 * MS))
    assert not recorder.returncode
    worst_ns = json.loads(Path("/tmp/cyclictest").read_text())["thread"]["0"]["max"]
    tid = max(task["tid"] for task in ask("summary", "--comm", "cyclictest")["tasks"])
    return worst_ns, ask("why", "--tid", str(tid))


def ask(*command):
    return json.loads(subprocess.check_output(["schedmon", *command, "--json", "/tmp/trace"]))


def split(worst_ns, why):
    parts = {key: ns for key, ns in why["incidents"][0]["time"].items() if ns}
    print(f"# {worst_ns} ns: {parts}")
    assert abs(sum(parts.values()) - worst_ns) <= max(0.05 * worst_ns, 5000)
    return max(parts, key=parts.get)


def test_with_interrupts_off_the_function_is_named():
    worst_ns, why = record("irqs_off")
    assert worst_ns > 7 * MS and split(worst_ns, why) == "late_timer"
    assert "burn_irqs_off" in why["verdict"], why["verdict"]


def test_with_preemption_off_the_task_is_named():
    worst_ns, why = record("preempt_off")
    assert worst_ns > 7 * MS and split(worst_ns, why) == "unpreemptible"
    assert f"({os.getpid()})" in why["verdict"], why["verdict"]


def test_a_quiet_machine_has_nothing_to_fix():
    # Rarely, the loop is in step with the tick, which then comes after the wait has ended but
    # before cyclictest has read the clock. That latency is no wait, so another run is taken.
    for _ in range(3):
        worst_ns, why = record()
        if why["time"]["interrupted"] < 5000:
            break
    print(f"# interrupted for {why['time']['interrupted']} ns")
    split(worst_ns, why)
    assert not why["advice"], why["advice"]


shell('insmod "$SCHEDMON_KO" && modprobe burn')
# Now, since the clock leaps while the guest reads the host's files.
record()
run_tests(globals(), "/tmp/trace")
