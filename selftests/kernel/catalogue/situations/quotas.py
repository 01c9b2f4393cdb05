# SPDX-License-Identifier: GPL-2.0-only
"""The quotas of cgroups."""

from ..declare import NOT_THE_PROBLEM, control, hog, loop, once, quota, situation
from ..judge import near
from ..stage import MS


def throttled(path, at_least=100):
    return lambda measures: measures[path].throttled > at_least


def unthrottled(measures):
    return not measures["/svc"].throttles and measures["victim"].late < 1


def agrees_with_cpu_stat(trial):
    """For one task, which wants the CPU all through each throttle."""
    why = trial.why("--comm victim")
    assert [each["quota_ns"] for each in why["quotas"]] == [20 * MS]
    near(why["causes"]["throttled_ns"], trial.measures["/svc"].throttled * MS)


QUOTA = dict(finds="quota", advises="quota", never_says=[NOT_THE_PROBLEM])

control("quota-to-spare", loop("victim", 2, 20, cgroup="/svc"), cgroups={"/svc": quota(50)},
        truth=unthrottled)

control("quota-nearly-used", loop("victim", 4, 10, cgroup="/svc"), cgroups={"/svc": quota(50)},
        truth=unthrottled)

control("burst-covers-the-peaks", loop("victim", 17, 400, phase=200, cgroup="/svc"), length=2000,
        cgroups={"/svc": quota(10, burst=10)}, truth=unthrottled, by_kernel=True)

control("only-the-neighbour-is-throttled", loop("victim", 0.5, 10, policy="fifo 10"),
        hog(cgroup="/batch"), cgroups={"/batch": quota(10)}, truth=throttled("/batch"),
        ask=["--comm victim"])

control("version-1-quota-to-spare", loop("victim", 2, 20, cgroup="/svc"), version=1,
        cgroups={"/svc": {"cpu.cfs_quota_us": 50000}}, truth=unthrottled)

situation("quota", hog("victim", cgroup="/svc"), cgroups={"/svc": quota(20)},
          truth=throttled("/svc"), verify=agrees_with_cpu_stat, by_kernel=True, **QUOTA)

situation("quota-and-neighbour", loop("victim", 0.2, 0.3, cgroup="/svc"), hog(cgroup="/batch"),
          length=300, cgroups={"/svc": quota(2, 50), "/batch": {}}, truth=throttled("/svc"),
          ask=["--cgroup /svc --comm victim", ""], says=[r"the CPU quota of /svc\b"], **QUOTA)

situation("quota-and-sleeping-workers", loop("victim", 2, 100, threads=8, cgroup="/svc"),
          hog(nice=19), length=3000, cgroups={"/svc": quota(10)}, truth=throttled("/svc", 1000),
          ask=["--comm victim-*", ""], never=["starvation"], by_kernel=True, **QUOTA)

# The burst is more than three quotas, since a refill can come in the middle of it.
situation("quota-after-a-quiet-spell",
          once("victim", 1.2, at=12_000, threads=30, cgroup="/svc"), hog(nice=19, phase=11_900),
          length=12_500, cgroups={"/svc": quota(10)}, truth=throttled("/svc", 10),
          ask=["--comm victim-*"], by_kernel=True, **QUOTA)

situation("quota-was-raised", loop("victim", 30, 100, cgroup="/svc"), length=2000,
          cgroups={"/svc": quota(10)}, changes=[(1000, "/svc", quota(80))],
          truth=throttled("/svc"), finds="quota", says=[r"\b10 ms"],
          never_says=[r"(?<!now )(?<!to )80 ms in each"])

situation("quota-was-lowered", loop("victim", 30, 100, cgroup="/svc"), length=2000,
          cgroups={"/svc": quota(80)}, changes=[(1000, "/svc", quota(10))],
          truth=throttled("/svc"), says=[r"\b10 ms"], **QUOTA)

situation("version-1-quota", hog("victim", cgroup="/svc"), version=1,
          cgroups={"/svc": {"cpu.cfs_quota_us": 20000}}, truth=throttled("/svc"), finds="quota",
          advises="quota", says=[r"cpu\.cfs_quota_us"], never_says=[r"cpu\.max"],
          verify=agrees_with_cpu_stat, by_kernel=True)

situation("burst-is-too-small", loop("victim", 40, 400, phase=200, cgroup="/svc"), length=2000,
          cgroups={"/svc": quota(10, burst=5)}, truth=throttled("/svc"), **QUOTA)

situation("parents-quota", hog("victim", cgroup="/pod/app"),
          cgroups={"/pod": quota(20), "/pod/app": quota(90)}, truth=throttled("/pod"),
          says=[r"quota of /pod\b(?!/)"], **QUOTA)

# Raising either alone gains next to nothing.
situation("two-quotas-in-a-row", hog("victim", cgroup="/pod/app"),
          cgroups={"/pod": quota(22), "/pod/app": quota(20)},
          truth=lambda m: m["victim"].share > 0.7, **QUOTA)

situation("sidecar-spends-the-quota", loop("victim", 1, 20, cgroup="/pod/app"),
          hog("sidecar", cgroup="/pod/sidecar"),
          cgroups={"/pod": quota(30), "/pod/app": {}, "/pod/sidecar": {}},
          truth=throttled("/pod"), ask=["--comm victim"], **QUOTA)

situation("lifting-a-quota-hurts-another", hog("victim", cgroup="/svc"),
          loop("other", 30, 50, cgroup="/other"), cgroups={"/svc": quota(10), "/other": {}},
          truth=throttled("/svc"), ask=["--comm victim"], **QUOTA)

situation("moved-out-of-the-quota", loop("victim", 30, 100, cgroup="/svc"), length=2000,
          cgroups={"/svc": quota(10), "/free": {}}, changes=[(1000, "victim", {"cgroup": "/free"})],
          truth=throttled("/svc"), finds="quota", says=["/svc"], never_says=["quota of /free"])

# Its fair share is a fifth, so lifting the quota gains only a third more.
situation("quota-just-below-the-fair-share", hog("victim", cgroup="/svc"),
          *(hog(name, cgroup=f"/{name}") for name in "abcd"), length=3000,
          cgroups={"/svc": quota(15), **{f"/{name}": {} for name in "abcd"}},
          truth=throttled("/svc", 50), ask=["--comm victim"], never_says=[NOT_THE_PROBLEM])

control("quota-does-not-bind-real-time", loop("victim", 5, 10, policy="fifo 10", cgroup="/svc"),
        cgroups={"/svc": quota(10)}, truth=unthrottled)
