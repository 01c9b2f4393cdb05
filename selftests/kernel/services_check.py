# SPDX-License-Identifier: GPL-2.0-only
"""The metrics that services_test.sh collected."""

import re

from lib.guest import OUT, near
from lib.harness import equal, main


def readings(name):
    """Each is a dictionary of values by series."""
    found = []
    for text in (OUT / name).read_text().split("# HELP schedmon_info ")[1:]:
        samples = re.findall(r"^(schedmon_.*) (\S+)$", text, re.M)
        equal(len(dict(samples)), len(samples))
        found.append({series: float(value) for series, value in samples})
    return found


ALL = readings("all.prom")
LAST = ALL[-1]


def cgroups(reading):
    return {name for series in reading for name in re.findall(r'{cgroup="(.*?)"[,}]', series)}


def seconds(reading, cgroup, reason):
    return reading[f'schedmon_cgroup_seconds_total{{cgroup="{cgroup}",reason="{reason}"}}']


def test_time_agrees_with_the_kernels_own():
    kernel = dict(line.split() for line in (OUT / "held.stat").read_text().splitlines())
    near(seconds(LAST, "/held", "running"), int(kernel["usage_usec"]) / 1e6)
    near(seconds(LAST, "/held", "quota"), int(kernel["throttled_usec"]) / 1e6)


def test_planted_waits_are_counted_and_blamed():
    near(LAST['schedmon_cgroup_blame_seconds_total{cgroup="/victim",culprit="/victim/hog"}'], 0.1)
    near(LAST['schedmon_cgroup_delayed_seconds_total{cgroup="/victim"}'], 0.1)
    under, over = (LAST[f'schedmon_cgroup_wait_seconds_bucket{{cgroup="/victim",le="{bound}"}}']
                   for bound in ("0.016777216", "0.067108864"))
    equal(over - under, 5)


def test_counters_never_fall_and_go_on_after_a_loss():
    assert LAST["schedmon_lost_total"] and not all(each["schedmon_enabled"] for each in ALL)
    highest = {}
    for reading in ALL:
        for series, value in reading.items():
            if series.startswith("schedmon_cgroup_"):
                assert value >= highest.get(series, 0), series
                highest[series] = value
    running, = (value for series, value in LAST.items()
                if 'pod_uid="3f2a9c1e-7b44-4d0a-9e51-c2d8a6f0b713"' in series
                and 'reason="running"' in series)
    near(running, 0.032, 0.2)


def test_odd_names_are_labels_until_their_cgroups_go():
    odd = {r"/odd\\xff", r"/a\"b"}
    equal(odd - set().union(*map(cgroups, ALL)), set())
    equal([series for series in LAST if any(name in series for name in odd)], [])


def test_cgroups_beyond_the_cap_are_summed():
    capped, = readings("capped.prom")
    equal(cgroups(capped), {"/", "/held", "other"})
    near(seconds(capped, "other", "running"),
         seconds(LAST, "/victim", "running") + seconds(LAST, "/victim/hog", "running"))


main(globals())
