# SPDX-License-Identifier: GPL-2.0-only
"""Real-time and deadline tasks, as victims and as culprits."""

from ..declare import NOT_THE_PROBLEM, control, hog, loop, once, situation
from ..judge import near
from ..stage import MS

control("fifo-loop-beside-a-niced-hog", loop("loop", 1, 5, policy="fifo 80"), hog(nice=19),
        truth=lambda m: m["loop"].worst < 1.1, ask=["--comm loop", ""], says=[])

control("fifo-loop-beside-a-hog", loop("loop", 2, 10, policy="fifo 80"), hog(),
        truth=lambda m: m["loop"].worst < 2.1, ask=["--comm loop", ""], says=[])

control("rate-monotonic-loops",
        loop("fast", 1, 5, policy="fifo 80"), loop("slow", 6, 20, policy="fifo 70"),
        truth=lambda m: m["fast"].worst < 1.1 and m["slow"].worst < 10,
        ask=["", "--comm slow", "--comm fast"], says=[])

control("deadline-task-within-its-budget",
        loop("loop", 2, 10, policy="deadline 4 10"), hog(nice=19),
        truth=lambda m: m["loop"].worst < 2.2, ask=["--comm loop", ""], says=[])

control("round-robin-loops-that-never-meet",
        loop("loop", 2, 10, threads=3, stagger=3, policy="rr 20"),
        truth=lambda m: m["loop"].worst < 2.1, ask=["--comm loop-*", ""])

control("fifo-loop-beside-a-crowd", loop("loop", 0.5, 5, policy="fifo 1"), hog(threads=6),
        truth=lambda m: m["loop"].worst < 0.6, ask=["--comm loop"])

control("deadline-task-above-a-fifo-loop", loop("codec", 1, 10, policy="deadline 4 10"),
        loop("loop", 5, 20, policy="fifo 99"),
        truth=lambda m: m["codec"].worst < 1.2 and m["loop"].worst < 7,
        ask=["", "--comm codec"], says=[])

# The slow loop is the more urgent, and makes the fast one miss its periods.
situation("loops-in-the-wrong-order",
          loop("victim", 0.5, 5, policy="fifo 70"), loop("slow", 30, 100, policy="fifo 80"),
          truth=lambda m: m["victim"].jobs < 160, culprit="slow", never=["nice", "move"],
          never_says=[NOT_THE_PROBLEM])

situation("culprit-was-fifo-for-a-while", loop("victim", 0.2, 10, policy="fifo 10"), hog(),
          changes=[(300, "hog", {"policy": "fifo 50"}), (500, "hog", {"policy": "other"})],
          truth=lambda m: m["victim"].worst > 180,
          culprit="hog", never=["nice", "held_back"], never_says=[r"hog[ (\d),]* at nice 0"])

situation("victim-drops-fifo-as-it-ends",
          loop("victim", 0.1, 10, policy="fifo 40"), loop("burst", 15, 200, policy="fifo 60"),
          changes=[(0, "victim", {"policy": "fifo 40"}), (985, "victim", {"policy": "other"})],
          truth=lambda m: m["victim"].worst > 14,
          ask=["--comm victim"], culprit="burst", never=["nice"], never_says=["nice 0"])

situation("round-robin-peers", loop("victim", 0.2, 10, policy="rr 20"),
          loop("peer", 80, 200, policy="rr 20"), truth=lambda m: m["victim"].worst > 60,
          culprit="peer", advises="priority", never=["nice", "move", "held_back"])

situation("fifo-peers", loop("victim", 0.2, 10, policy="fifo 99"),
          loop("peer", 40, 200, policy="fifo 99"), truth=lambda m: m["victim"].worst > 30,
          culprit="peer", never=["nice", "move", "held_back"], never_says=["FIFO 100"])

# No real-time priority is above a deadline task.
situation("deadline-culprit", loop("victim", 0.2, 10, policy="fifo 50"),
          loop("codec", 30, 100, policy="deadline 40 100"), truth=lambda m: m["victim"].worst > 20,
          culprit="codec", never=["nice", "priority", "move", "held_back"])

situation("normal-task-behind-a-fifo-burst", loop("victim", 0.2, 10),
          loop("burst", 60, 200, policy="fifo 30"), truth=lambda m: m["victim"].worst > 50,
          ask=["--comm victim"], culprit="burst", never=["nice", "weight", "move"])

situation("one-stall-in-a-long-trace", loop("victim", 0.1, 20, policy="fifo 10"),
          once("flush", 80, at=6000, policy="fifo 50"), length=10_000,
          truth=lambda m: m["victim"].worst > 75 and m["victim"].share < 0.01,
          culprit="flush", never_says=[NOT_THE_PROBLEM])

# What holds these up is not the less urgent task that runs meanwhile.
HELD_BACK = dict(never=["move", "nice", "neighbour"], never_says=["keep hog off"], by_kernel=True)

situation("deadline-budget", loop("victim", 7, 41, policy="deadline 2 10"), hog(nice=19),
          truth=lambda m: m["victim"].late > 5, finds="deadline_budget", **HELD_BACK)

situation("limit-on-real-time", hog("victim", policy="fifo 50", phase=1), hog(nice=19),
          length=3000, truth=lambda m: 0.02 < m["victim"].share < 0.07, ask=["--comm victim"],
          finds="rt_limit", **HELD_BACK)


def names_the_longest_stall(trial):
    stalls, = (each for each in trial.why("--comm victim")["reasons"]
               if each["reason"] == "unpreemptible")
    near(stalls["max_ns"] / MS, trial.measures["victim"].worst)


# Kernels that are fully preemptible have neither of these.
UNPREEMPTED = dict(kernels=["6.1", "6.12"], length=200, ask=["--comm victim"], **HELD_BACK)

# The run queue's clock stands still from the wakeup to the switch, so schedstat misses the wait.
situation("long-softirq", loop("victim", 0.1, 2, policy="fifo 80"),
          hog(work=15, listeners=3000, nice=19),
          truth=lambda m: m["victim"].worst > 1.2, schedstat=False,
          finds="interrupts", **UNPREEMPTED)

# The switch is dated by the last tick before it, so the end of the wait is counted as the hog's,
# which really waits only for the victim's short jobs.
situation("long-system-call", loop("victim", 0.1, 5, policy="fifo 80"),
          loop("hog", 0, 50, polls=200_000), truth=lambda m: m["victim"].worst > 5,
          miscounted={"victim": "hog"}, verify=names_the_longest_stall,
          finds="unpreemptible", **UNPREEMPTED)

situation("fifo-peers-at-the-lowest", loop("victim", 0.2, 10, policy="fifo 1"),
          loop("peer", 40, 200, policy="fifo 1"), truth=lambda m: m["victim"].worst > 30,
          culprit="peer", advises="priority")

# Lowering the peer would put it behind the task below.
situation("fifo-peers-above-a-third", loop("victim", 0.2, 10, policy="fifo 20"),
          loop("peer", 40, 200, phase=50, policy="fifo 20"),
          loop("third", 100, 200, policy="fifo 19"), truth=lambda m: m["victim"].worst > 30,
          ask=["--comm victim"], culprit="peer", advises="priority")

control("loop-with-a-lock-of-its-own", loop("loop", 1, 10, policy="fifo 50", lock="plain"),
        hog(nice=19), truth=lambda m: m["loop"].worst < 1.1, ask=["--comm loop"])
