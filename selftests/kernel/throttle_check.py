# SPDX-License-Identifier: GPL-2.0-only
"""Each thread's throttled time, as `schedmon why` gives it, against the kernel's own cpu.stat."""

from lib.guest import OUT, ask_why, kinds, near
from lib.harness import equal, main


def kernel_throttled_ns(name):
    stat = dict(line.split() for line in (OUT / f"{name}.stat").read_text().splitlines())
    return int(stat["throttled_usec"]) * 1000


def agrees(name, threads=1, quota_ns=2_000_000, period_ns=50_000_000):
    expected = kernel_throttled_ns(name)
    assert expected > 400_000_000, f"the quota hardly bit: {expected} ns"
    for number in range(threads):
        why = ask_why(name, "--comm", f"worker-{number}")
        throttled = why["causes"]["throttled_ns"]
        near(throttled, expected)
        equal([(quota["cgroup"], quota["quota_ns"], quota["period_ns"], quota["ns"])
               for quota in why["quotas"]], [("/svc", quota_ns, period_ns, throttled)])
        assert "Slow waits come from the CPU quota of /svc" in why["verdict"], why["verdict"]
        # By the end, the limit has been lifted or its cgroup has gone.
        equal("has since been raised" in why["verdict"], name != "removed")
        equal([advice for advice in why["advice"] if advice["apply"]], [])


def test_a_spinner():
    agrees("spinner")


def test_a_thread_that_sleeps_often():
    agrees("sleeper")


def test_several_spinners():
    agrees("spinners", threads=3)


def test_several_threads_that_sleep_often():
    agrees("sleepers", threads=3)


def test_the_parent_is_named_when_its_limit_is_the_one():
    agrees("parent")


def test_a_removed_cgroup_keeps_its_name_and_its_time():
    agrees("removed", quota_ns=1_000_000, period_ns=20_000_000)


def test_a_quota_that_is_never_reached_is_no_cause():
    equal(kernel_throttled_ns("ample"), 0)
    why = ask_why("ample", "--comm", "worker-0")
    equal((why["causes"]["throttled_ns"], why["quotas"]), (0, []))
    assert "quota" not in kinds(why), why["findings"]
    # The other kernels, such as the debug one, are slow enough to make real waits of their own.
    if (OUT / "ample.kernel").read_text().strip().endswith("-amd64"):
        equal(why["findings"], [])


main(globals())
