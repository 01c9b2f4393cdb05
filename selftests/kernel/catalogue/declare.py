# SPDX-License-Identifier: GPL-2.0-only
"""The words in which a situation is declared. Times are in milliseconds."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

NOT_THE_PROBLEM = "the scheduler is not the problem"
# There, softirqs and the timers of ordinary tasks run in threads, which can be kept waiting.
PREEMPT_RT = os.environ.get("SCHEDMON_KERNEL", "").endswith("-rt")

SITUATIONS = {}


@dataclass
class Task:
    """A thread of workloads/actor.c, or a pool of them. By default it never sleeps."""

    name: str
    work: float = 0.1
    period: float = 0
    phase: float = 0
    warmup: float = 0
    rounds: int = 1
    polls: int = 0
    listeners: int = 0
    pages: int = 0
    inside: str = ""            # its work is in the kernel: "irqs_off", "locked" or "preempt_off"
    pause: float | str = 0
    lock: str = "none"
    threads: int = 0            # a pool of so many, named NAME-0, NAME-1...
    stagger: float = 0          # between the phases of a pool's threads
    comm: str = ""              # what the kernel calls it, if not NAME
    process: str = ""           # tasks with the same one are threads of one process
    session: bool = False       # a session of its own, and so an autogroup
    policy: str = "other"       # "batch", "idle", "fifo 50", "deadline RUNTIME PERIOD [DEADLINE]"
    nice: int = 0
    cpus: tuple = ()            # default: all
    cgroup: str = ""

    @property
    def urgency(self):
        """Above 0 for a task that the kernel runs before all of lower urgency."""
        policy, *numbers = self.policy.split()
        return 100 if policy == "deadline" else int(numbers[0]) if numbers else 0


def hog(name="hog", **settings):
    return Task(name, **settings)


def loop(name, work, period, **settings):
    return Task(name, work, period, **settings)


def once(name, work, at=0, **settings):
    return Task(name, work, period=3600_000, phase=at, **settings)


def quota(runtime, period=100, burst=0):
    return {"cpu.max": f"{runtime * 1000} {period * 1000}", "cpu.max.burst": burst * 1000}


def weight(value):
    return {"cpu.weight": value}


@dataclass
class Situation:
    name: str
    tasks: list
    truth: Callable             # of the measures, by name of task or cgroup; see stage.py

    # The rest of the set-up.
    length: float = 1000
    cgroups: dict = field(default_factory=dict)     # path: {file: value}, parents first
    changes: list = field(default_factory=list)     # (time, task or /cgroup, {setting: value})
    burn: tuple = ()                                # ("hardirq", length, period); see burn.c
    version: int = 2                                # of cgroups
    pid_namespace: bool = False
    machine: str = "one CPU"                        # or "two CPUs", "isolated CPU"
    kernels: tuple = ()                             # only these, if any
    by_kernel: bool = False                         # `make check` plants it on 6.1 too

    # What `why` is asked, and must answer each time. "{NAME}" stands for a task's tid.
    ask: tuple = ("--comm victim", "")
    healthy: bool = False       # no finding and no advice
    finds: str = ""             # the kind of the first finding; "a|b" allows either
    culprit: str = ""           # the task that this finding blames
    says: tuple = ()            # regular expressions, each in the verdict, findings or advice
    advises: str = ""           # one of these actions, "a|b", must be advised
    never: tuple = ()           # kinds and actions that must not appear
    never_says: tuple = ()
    schedstat: bool = True      # each task's time waiting is as /proc/PID/schedstat has it
    miscounted: dict = field(default_factory=dict)  # task: another, in whose count some of it is
    verify: Callable = None     # further assertions, given a trial.Trial

    # For following advice.
    victims: tuple = ("victim",)                    # each piece must help one of these
    rewrite: dict = field(default_factory=dict)     # action: {task: {setting: value}}


def situation(name, *tasks, **declaration):
    assert name not in SITUATIONS, f"two situations are named {name}"
    SITUATIONS[name] = Situation(name, list(tasks), **declaration)


def control(name, *tasks, says=(NOT_THE_PROBLEM,), **declaration):
    """There is nothing to fix."""
    situation(name, *tasks, healthy=True, says=says, victims=(), **declaration)
