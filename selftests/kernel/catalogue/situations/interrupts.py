# SPDX-License-Identifier: GPL-2.0-only
"""Time that the kernel or the host takes: interrupts, sections without them, steal and reclaim."""

from ..declare import NOT_THE_PROBLEM, PREEMPT_RT, control, hog, loop, situation

# No priority, weight or CPU of a task's is the cure for any of these.
NO_TASKS_FAULT = dict(never=["nice", "priority", "weight", "move", "neighbour"], length=400,
                      never_says=[NOT_THE_PROBLEM, "keep hog off"])

# Under PREEMPT_RT a softirq is a thread, which a real-time task preempts.
SOFTIRQS = dict(kernels=["6.1", "6.12", "backports", "arm64"])

URGENT = loop("victim", 0.1, 1, policy="fifo 80")

# The run queue's clock stands still from a wakeup to its switch, so schedstat misses those waits.
BEHIND = dict(schedstat=False, **NO_TASKS_FAULT)

situation("softirq-holds-up-a-loop", URGENT, burn=("softirq", 5, 20.3),
          truth=lambda m: m["victim"].worst > 4,
          finds="interrupts", says=["NET_RX"], **BEHIND, **SOFTIRQS)

situation("softirq-holds-up-a-loop-beside-a-hog", URGENT, hog(nice=19), burn=("softirq", 5, 20.3),
          truth=lambda m: m["victim"].worst > 4,
          finds="interrupts", says=["NET_RX"], by_kernel=True, **BEHIND, **SOFTIRQS)

situation("preemption-off", URGENT, loop("hog", 15, 100, phase=0.5, inside="preempt_off"),
          truth=lambda m: m["victim"].worst > 14,
          finds="unpreemptible", culprit="hog", **BEHIND)

control("light-softirqs", loop("loop", 2, 10), burn=("softirq", 0.005, 1), length=400,
        truth=lambda m: m["loop"].late < 0.05, ask=["--comm loop", ""],
        says=["Nothing notable" if PREEMPT_RT else NOT_THE_PROBLEM])

control("light-device-under-a-fifo-loop", loop("loop", 1, 5, policy="fifo 80"), hog(nice=19),
        burn=("hardirq", 0.004, 0.7), length=400,
        truth=lambda m: m["loop"].worst < 1.1, ask=["--comm loop", ""], says=[])

control("interrupts-while-the-loop-sleeps", loop("loop", 1, 10, phase=2), length=400,
        burn=("hardirq", 1, 10), truth=lambda m: m["loop"].late < 0.02, ask=["--comm loop"])

control("interrupts-off-while-the-loop-sleeps", loop("loop", 1, 10, policy="fifo 80"),
        loop("hog", 3, 10, phase=3, inside="irqs_off"), length=400,
        truth=lambda m: m["loop"].worst < 1.1, ask=["--comm loop", ""])

control("a-trace-of-steal", loop("loop", 2, 10), burn=("steal", 0.01, 3), length=400,
        truth=lambda m: m["burnt"] < 2, ask=["--comm loop", ""])

control("memory-within-its-limit", loop("loop", 1, 10, pages=16, cgroup="/app"), length=400,
        cgroups={"/app": {"memory.max": 64 << 20}},
        truth=lambda m: m["loop"].worst < 2, ask=["--comm loop", ""])
