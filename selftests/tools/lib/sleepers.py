# SPDX-License-Identifier: GPL-2.0-only
"""A trace whose sleeps have stacks."""

from lib.scenario import Scenario

CLIENT, WRITER, KWORKER = 10, 20, 30
STACKS = {
    1: "io_schedule\nblkdev_fsync\ndo_fsync",
    2: "fdatasync\nflush_log\ncommit\nmain",
    3: "futex_wait\ndo_futex",
    4: "__futex_abstimed_wait_common\npthread_cond_wait\nawait<a;b>\nmain",
}


def commits(path="trace"):
    """100 ms, in ten rounds. In each, client sleeps 8 ms on a futex, writer 6 ms on the disk."""
    s = Scenario(cpus=0)
    for cpu, (tid, name) in enumerate([(CLIENT, "client"), (WRITER, "writer"), (KWORKER, "kw")]):
        s.task(tid, name)
        s.running(cpu, tid)
    s.add(0, "identity", implied=1, tid=KWORKER, known=32, kthread=1)
    s.switch(0, 2, "S", 0)
    for number, frames in STACKS.items():
        s.add(0, "stack", implied=1, id=number, frames=frames)
    for ms in range(0, 100, 10):
        s.switch(ms + 1, 0, "S", 0)
        s.add(ms + 1, "sleep", tid=CLIENT, kernel_stack=3, user_stack=4, call="futex")
        s.switch(ms + 2, 1, "io", 0)
        s.add(ms + 2, "sleep", tid=WRITER, kernel_stack=1, user_stack=2, call="fdatasync sda")
        s.wake(ms + 8, 1, WRITER, 1, "hardirq")
        s.switch(ms + 8, 1, "R", WRITER)
        s.wake(ms + 9, 1, CLIENT, 0)
        s.switch(ms + 9.5, 0, "R", CLIENT)
    return s.save(100, path)
