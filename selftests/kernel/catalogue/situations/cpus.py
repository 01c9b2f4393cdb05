# SPDX-License-Identifier: GPL-2.0-only
"""Two CPUs. Under -icount they take turns, so only shares of time mean anything."""

from ..declare import control, hog, loop, quota, situation
from ..judge import finding, near
from ..stage import MS

TWO = dict(machine="two CPUs")
# Nothing is balanced to CPU 1, so threads that may use it wait while it is idle.
ISOLATED = dict(machine="isolated CPU")
WORKERS = dict(ask=["--comm worker-*"], truth=lambda m: m["worker"].share > 0.4, victims=["worker"],
               rewrite={"threads": {"worker": {"threads": 1}}})


def all_slow_waits_are(kind):
    def verify(trial):
        why = trial.why("--comm worker-*")
        near(finding(why, kind)["ns"], why["slow"]["wait_ns"], tolerance=0.25)
    return verify


# A CPU may stand still in a kernel thread, so the controls have no normal task that never sleeps.
control("light-loops-on-two-cpus", loop("worker", 0.5, 10, threads=4, stagger=2.5),
        truth=lambda m: m["worker"].share < 0.02, ask=["--comm worker-*", ""], **TWO)

# The hog starts later, or the victim's CPU would stand still between its wakeup and its switch.
control("pinned-apart", hog("victim", cpus=[0], policy="fifo 10"), hog(cpus=[1], phase=20),
        length=300, truth=lambda m: m["victim"].share < 0.02, ask=["--comm victim"], **TWO)

control("alone-on-an-isolated-cpu", hog("victim", cpus=[1], policy="fifo 10"),
        hog(cpus=[0], phase=20), length=300, truth=lambda m: m["victim"].share < 0.02,
        ask=["--comm victim"], **ISOLATED)

situation("pinned-together", hog("worker", threads=2, cpus=[0]), finds="pinned",
          advises="affinity", never=["idle_elsewhere"], verify=all_slow_waits_are("pinned"),
          **WORKERS, **TWO)

# taskset cannot take a thread outside its cpuset.
situation("cpuset", hog("worker", threads=2, cgroup="/box"), cgroups={"/box": {"cpuset.cpus": 0}},
          finds="pinned", never=["idle_elsewhere"], **WORKERS, **TWO)

situation("pinned-behind-a-fifo-burst", loop("victim", 0.2, 10, cpus=[0]),
          loop("burst", 60, 200, policy="fifo 30", cpus=[0]),
          truth=lambda m: m["victim"].worst > 40, ask=["--comm victim"],
          advises="affinity|move", never=["nice"], **TWO)

# The poller starts first, as in pinned-apart, and ends before the limit on real-time tasks is met.
situation("the-other-cpu-is-taken", hog("victim", cpus=[0], phase=20), hog(cpus=[0], phase=20),
          hog("poller", cpus=[1], policy="fifo 50"), length=700,
          truth=lambda m: m["victim"].share > 0.4, ask=["--comm victim"], culprit="hog",
          never=["pinned", "affinity"], **TWO)

situation("allowed-cpu-stays-idle", hog("worker", threads=2), finds="idle_elsewhere",
          never=["pinned", "overload"], verify=all_slow_waits_are("idle_elsewhere"),
          **WORKERS, **ISOLATED)

situation("pinned-beside-an-isolated-cpu", hog("worker", threads=2, cpus=[0]), finds="pinned",
          never=["idle_elsewhere"], verify=all_slow_waits_are("pinned"), **WORKERS, **ISOLATED)

situation("allowed-cpu-is-busy", hog("worker", threads=2), hog(cpus=[1]),
          never=["idle_elsewhere", "pinned"], **WORKERS, **ISOLATED)


def the_wait_is_the_throttle(trial):
    why = trial.why("--comm victim --cpu 1")
    assert why["wait_ns"] > 500 * MS
    near(why["causes"]["throttled_ns"], why["wait_ns"], tolerance=0.25)


# It is throttled again as it joins the other queue, with no event.
situation("moved-while-throttled", hog("victim", cgroup="/svc", cpus=[0]), length=2000,
          cgroups={"/svc": quota(1, 1000)}, changes=[(200, "victim", {"cpus": [1]})],
          truth=lambda m: m["victim"].share > 0.9, ask=["--comm victim"], finds="quota",
          verify=the_wait_is_the_throttle, **ISOLATED)
