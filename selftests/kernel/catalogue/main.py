# SPDX-License-Identifier: GPL-2.0-only
"""Tries the situations that suit this guest, and prints TAP."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

from . import situations  # noqa: F401
from .declare import SITUATIONS
from .stage import CGROUPS, shell
from .trial import Trial

AUTOGROUPS = Path("/proc/sys/kernel/sched_autogroup_enabled")


@contextmanager
def version_1():
    """A controller changes sides only once the kernel has freed the cgroups that used it."""
    (CGROUPS / "cgroup.subtree_control").write_text("-cpu")
    time.sleep(1)
    shell(f"mount -t tmpfs cgroups {CGROUPS} && mkdir {CGROUPS}/cpu && "
          f"mount -t cgroup -o cpu cpu {CGROUPS}/cpu")
    try:
        yield
    finally:
        time.sleep(1)
        shell(f"umount {CGROUPS}/cpu {CGROUPS}")
        time.sleep(1)


def passes(situation):
    if situation.pid_namespace and os.getpid() != 1:
        return not subprocess.call(["unshare", "--pid", "--fork", "--mount-proc", sys.executable,
                                    sys.argv[0], situation.name])
    trial = Trial(situation, with_checks=bool(os.environ.get("CHECKS")))
    autogroups = AUTOGROUPS.exists() and AUTOGROUPS.read_text()
    try:
        with version_1() if situation.version == 1 else nullcontext():
            trial.run()
    except Exception:
        import traceback
        trial.faults += traceback.format_exc(limit=-2).splitlines()
    if autogroups:
        AUTOGROUPS.write_text(autogroups)

    story = trial.story + [f"WRONG: {fault}" for fault in trial.faults]
    trial.trace.with_suffix(".txt").write_text("".join(f"{line}\n" for line in story))
    if trial.faults:
        print(*(f"# {line}" for line in story), sep="\n", flush=True)
    return not trial.faults


def is_chosen(situation):
    kernel = os.environ["SCHEDMON_KERNEL"]
    if situation.kernels and kernel not in situation.kernels:
        return False
    if any(task.session for task in situation.tasks) and not AUTOGROUPS.exists():
        return False
    if pattern := os.environ.get("CASES"):
        return re.search(pattern, situation.name)
    return os.environ.get("FULL") or situation.by_kernel or kernel == "6.12"


def main(machine):
    # Above every task, so that changes are made on time.
    os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(99))
    if os.getpid() == 1:
        sys.exit(not passes(SITUATIONS[sys.argv[1]]))

    chosen = [each for each in SITUATIONS.values() if each.machine == machine and is_chosen(each)]
    print(f"TAP version 13\n1..{len(chosen)}{'' if chosen else ' # SKIP none is chosen'}")
    # CPUs that are emulated in turn mostly stand still within their timer's interrupt.
    parameters = "skip_probes=interrupts" if os.cpu_count() > 1 else ""
    # Under -icount time leaps while a file comes from the host, so all are fetched beforehand.
    shell(f'insmod "$SCHEDMON_KO" {parameters} && schedmon record -q -d 1ms -o /tmp/first.data')
    failed = False
    for number, situation in enumerate(chosen, 1):
        sys.stdout.flush()
        passed = passes(situation)
        print(f"{'ok' if passed else 'not ok'} {number} {situation.name}")
        failed |= not passed
    sys.exit(failed)
