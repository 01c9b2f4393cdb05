# SPDX-License-Identifier: GPL-2.0-only
"""Traces that hold all that the module records, written as annotations. Times are milliseconds."""

from pathlib import Path
from urllib.parse import quote

MS = 1000000
START = 1000000 * MS
STATES = {"R": 0, "R+": 1, "yield": 2, "quota": 3, "S": 4, "D": 5, "io": 6, "X": 11}
CONTEXTS = {"task": 0, "softirq": 1, "hardirq": 2}
SERVER, WORKER, HOG = 100, 101, 200
HAS_ALL_REASONS = 127 | 31 << 16


class Scenario:
    def __init__(self, cpus=1):
        """Each CPU starts idle."""
        self.lines = []
        self.current = {}
        self.cgroup(1, "/")
        for cpu in range(cpus):
            self.running(cpu, 0)

    def add(self, ms, kind, /, **members):
        words = " ".join(f"{key}={quote(value) if isinstance(value, (str, bytes)) else value}"
                         for key, value in members.items())
        self.lines.append(f"# schedmon: {kind} time_ns={START + round(ms * MS)} {words}\n")

    def on_cpu(self, ms, cpu, kind, /, **members):
        self.add(ms, kind, cpu=cpu, current=self.current[cpu], **members)

    def cgroup(self, number, path, **members):
        self.add(0, "cgroup", implied=1, id=number, parent_id=int(number > 1), path=path, **members)

    def task(self, tid, name, pid=None, cgroup=1):
        self.add(0, "identity", implied=1, tid=tid, known=19, pid=pid or tid, name=name,
                 cgroup_id=cgroup)

    def running(self, cpu, tid):
        self.current[cpu] = tid
        self.on_cpu(0, cpu, "running", implied=1)

    def switch(self, ms, cpu, state, tid):
        self.on_cpu(ms, cpu, "switch", tid=tid, state=STATES[state], prio=120, policy=0)
        self.current[cpu] = tid

    def wake(self, ms, cpu, tid, target, context="task", kind="waking"):
        self.on_cpu(ms, cpu, kind, tid=tid, target_cpu=target, state=CONTEXTS[context])

    def fork(self, ms, cpu, tid, name, pid=None):
        self.on_cpu(ms, cpu, "fork", tid=tid, known=3, pid=pid or tid, name=name)
        self.wake(ms, cpu, tid, cpu, kind="wakeup_new")

    def save(self, end_ms, path="trace", has=127, more=""):
        self.add(end_ms, "tick", implied=1)
        Path(path).write_text(
            f"# tracer: nop\n# schedmon: trace version=1 has={has} kernel=6.12.0{more}\n"
            + "".join(self.lines) +
            "# schedmon: probe name=switch cpu=0 calls=4 cycles=900 ns=300\n"
            "# schedmon: probe name=switch cpu=1 calls=3 cycles=900 ns=400\n"
            "# schedmon: end probe_ns=700 reader_ns=5000\n")
        return path


def quota_and_hog(path="trace"):
    """30 ms, in which server ran 8 and waited 11, worker 2 and 9, and hog 23 and 7.

        ms      0    5    10   15   20   25   30
        CPU 0   hhhhssssshhhhhhhhsss..........
        CPU 1   ......ww...........hhhhhhhhhhh
    """
    s = Scenario(cpus=0)
    s.cgroup(2, "/svc", quota_us=20000, period_us=100000)
    s.cgroup(3, "/batch")
    s.task(SERVER, "server", cgroup=2)
    s.task(WORKER, "worker", pid=SERVER, cgroup=2)
    s.task(HOG, "hog", cgroup=3)
    s.add(0, "priority", implied=1, tid=HOG, prio=120, policy=0)
    s.running(0, HOG)
    s.running(1, 0)
    s.add(0, "cost", implied=1)
    for cpu in 0, 1:
        s.add(0, "balance", implied=1, target_cpu=cpu, attempts=100, balanced=90, failed=5)
    s.wake(1, 1, SERVER, 0, "hardirq")
    s.switch(4, 0, "R+", SERVER)
    s.wake(5, 0, WORKER, 1)
    s.switch(6, 1, "R", WORKER)
    s.switch(8, 1, "io", 0)
    s.on_cpu(9, 0, "throttle", id=2, tid=SERVER, target_cpu=0)
    s.switch(9, 0, "quota", HOG)
    s.add(10, "cost", implied=1, probe_ns=200, reader_ns=1000)
    s.on_cpu(15, 0, "unthrottle", id=2, target_cpu=0)
    s.switch(17, 0, "yield", SERVER)
    s.on_cpu(18, 1, "migrate", tid=HOG, from_cpu=0, target_cpu=1)
    s.switch(19, 1, "R", HOG)
    s.switch(20, 0, "S", 0)
    s.wake(22, 1, WORKER, 1, "softirq")
    s.add(30, "cost", implied=1, probe_ns=700, reader_ns=5000)
    s.add(30, "balance", implied=1, target_cpu=1, attempts=110, balanced=96, failed=8,
          tasks_pulled=1)
    return s.save(30, path)


def web_server(path="trace", softirq_ms=0, wait_ms=1, has=HAS_ALL_REASONS, more=""):
    """100 ms. nginx waits, has the CPU for 40 with any softirq, syncs for 30, and runs for 10."""
    s = Scenario()
    s.task(SERVER, "nginx")
    s.wake(0, 0, SERVER, 0, "hardirq")
    s.switch(wait_ms, 0, "R", SERVER)
    if softirq_ms:
        s.on_cpu(35, 0, "interrupt", kind=2, ns=softirq_ms * MS, name="NET_RX")
    s.switch(wait_ms + 40, 0, "io", 0)
    if has == HAS_ALL_REASONS:
        s.add(wait_ms + 40, "stack", implied=1, id=1, frames="io_schedule")
        s.add(wait_ms + 40, "sleep", implied=1, tid=SERVER, kernel_stack=1, io_wait=1,
              call="fdatasync")
    s.wake(wait_ms + 70, 0, SERVER, 0, "hardirq")
    s.switch(wait_ms + 70, 0, "R", SERVER)
    s.switch(wait_ms + 80, 0, "X", 0)
    return s.save(100, path, has, more)


def in_cgroups(tasks, path="trace"):
    """Each (name, cgroup's path, ms) is a process that waits so long, on a CPU of its own."""
    s = Scenario(cpus=len(tasks))
    ids = {cgroup: number for number, (_, cgroup, _) in enumerate(tasks, 2)}
    for cgroup, number in ids.items():
        s.cgroup(number, cgroup)
    for cpu, (name, cgroup, _) in enumerate(tasks):
        s.task(cpu + 1, name, cgroup=ids[cgroup])
        s.wake(0, cpu, cpu + 1, cpu, "hardirq")
    for cpu, (_, _, ms) in sorted(enumerate(tasks), key=lambda item: item[1][2]):
        s.switch(ms, cpu, "R", cpu + 1)
    return s.save(100, path)


def take_turns(names, path="trace", turn_ms=1):
    """All are woken at the start on one CPU, and then each runs for one turn."""
    s = Scenario()
    for tid, name in enumerate(names, 1):
        s.task(tid, name)
        s.wake(0, 0, tid, 0, "hardirq")
    for turn in range(len(names) + 1):
        s.switch(turn * turn_ms, 0, "S" if turn else "R", (turn + 1) % (len(names) + 1))
    return s.save(100, path)


AWKWARD_NAMES = [b"two words", b"a\nb", b"\xff\xfe", b"\x1b[31m", b"</script>", b"<html>", b"",
                 b" ==> ", b"x prev_pid=7", b"\n pid=1 prio=1", b"# schedmon: ", b"CPU:0 [LOST ",
                 b"100%41", b"'; DROP--", b"=1+1", b"a-1 [000] 1.0: ", "naïve".encode(),
                 b"\xff" * 15]
