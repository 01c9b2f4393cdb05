# SPDX-License-Identifier: GPL-2.0-only
"""Normal tasks that share one CPU: nice, policies, autogroups and the weights of cgroups."""

from ..declare import NOT_THE_PROBLEM, control, hog, loop, once, situation, weight


def server(**settings):
    """It needs most of the CPU, so that a fair share beside a hog is too little."""
    return loop("victim", 30, 50, **settings)


def hogs(**settings):
    return hog(threads=3, **settings)


def is_late(measures):
    return measures["victim"].late > 15


def is_on_time(measures):
    return measures["victim"].worst < 40


control("hog-alone", hog("victim"), truth=lambda m: m["victim"].share < 0.01)

control("light-loops", loop("victim", 0.3, 10), loop("other", 0.5, 7, threads=3, stagger=2),
        truth=lambda m: m["victim"].late < 0.3)

control("busy-but-in-turn", loop("worker", 4.5, 20, threads=4, stagger=5),
        truth=lambda m: m["worker"].late < 0.1, ask=["--comm worker-*", ""])

control("server-beside-a-niced-hog", server(), hog(nice=19), truth=is_on_time, says=[],
        by_kernel=True)

control("server-beside-an-idle-hog", server(), hog(policy="idle"), truth=is_on_time, says=[])

control("server-beside-an-idle-cgroup", server(cgroup="/web"), hog(cgroup="/batch"),
        cgroups={"/web": {}, "/batch": {"cpu.idle": 1}}, truth=is_on_time, says=[], by_kernel=True)

control("server-beside-a-light-cgroup", server(cgroup="/web"), hog(cgroup="/batch"),
        cgroups={"/web": weight(1000), "/batch": weight(10)}, truth=is_on_time, says=[])

control("favoured-server-beside-a-hog", server(nice=-20), hog(), truth=is_on_time, says=[])

# The hog's nice and its own cgroup's weight count for nothing outside /batch.
control("heavy-child-of-a-light-cgroup", server(cgroup="/web"), hog(cgroup="/batch/job", nice=-20),
        cgroups={"/web": {}, "/batch": weight(1), "/batch/job": weight(10000)},
        truth=is_on_time, says=[])

control("quiet-sessions", loop("victim", 1, 10, session=True),
        loop("other", 1, 10, phase=5, session=True), truth=lambda m: m["victim"].late < 0.1,
        by_kernel=True)

# A low setting is no fault while nothing else wants the CPU.
control("lightest-cgroup-alone", server(cgroup="/v", nice=19), cgroups={"/v": weight(1)},
        truth=is_on_time)

control("idle-policy-alone", server(policy="idle"), truth=is_on_time)

control("two-hogs-weighted-on-purpose", hog("main"), hog("background", nice=10),
        truth=lambda m: 0.07 < m["main"].share < 0.13, ask=[""], says=[])

control("after-the-disturbance", loop("victim", 1, 10), once("burst", 100, threads=3),
        truth=lambda m: m["burst"].worst < 400, ask=["--comm victim --from 500ms", "--from 500ms"])

situation("neighbour", server(), hogs(), truth=is_late, ask=["--comm victim"],
          finds="neighbour", culprit="hog", advises="nice|policy", never=["move", "affinity"],
          never_says=["another CPU", "off the CPUs"], by_kernel=True)

situation("victim-is-a-hog-too", hog("victim"), hogs(), truth=lambda m: m["victim"].share > 0.7,
          ask=["--comm victim"], culprit="hog", never=["move", "affinity"],
          never_says=[NOT_THE_PROBLEM])

situation("neighbour-beside-a-control-loop", server(), hogs(),
          loop("loop", 0.5, 5, policy="fifo 5"), truth=is_late, ask=["--comm victim"],
          culprit="hog", advises="nice|policy")

situation("favoured-neighbour", server(), hog(nice=-15), truth=is_late, ask=["--comm victim"],
          culprit="hog", never=["move"])

situation("batch-neighbour", server(), hogs(policy="batch"), truth=is_late, ask=["--comm victim"],
          culprit="hog", advises="nice|policy")

situation("two-neighbours", server(), hog("gzip"), hog("ffmpeg"), hog("backup"), truth=is_late,
          ask=["--comm victim"], advises="nice|policy", never=["move"])

situation("neighbour-was-reniced-already", server(), hogs(),
          changes=[(600, "hog", {"nice": 19})], truth=lambda m: m["victim"].worst > 80,
          ask=["--comm victim"], culprit="hog")

situation("two-sessions", server(session=True), hog(session=True), truth=is_late,
          ask=["--comm victim"], culprit="hog", advises="autogroup_nice", never=["nice"],
          by_kernel=True)

situation("niced-hog-in-another-session", server(session=True), hog(session=True, nice=19),
          truth=is_late, ask=["--comm victim"], culprit="hog", advises="autogroup_nice",
          never=["nice"])

situation("niced-hog-in-another-cgroup", server(cgroup="/web"), hog(cgroup="/batch", nice=19),
          cgroups={"/web": {}, "/batch": {}}, truth=is_late, ask=["--comm victim"],
          culprit="hog", advises="weight|cgroup_idle", never=["nice"])

situation("sessions-in-one-cgroup", server(session=True, cgroup="/box"),
          hogs(session=True, cgroup="/box"), cgroups={"/box": {}}, truth=is_late,
          ask=["--comm victim"], advises="nice|policy", never=["autogroup_nice", "weight"])

situation("cgroup-against-the-root", server(cgroup="/web"), hogs(), cgroups={"/web": {}},
          truth=is_late, ask=["--comm victim"], culprit="hog", advises="weight|nice|autogroup_nice")

# Only the weights of /a and /b decide between these two.
situation("cousins", server(cgroup="/a/web"), hog(cgroup="/b/job"),
          cgroups={"/a": {}, "/a/web": weight(10000), "/b": {}, "/b/job": weight(1)},
          truth=is_late, ask=["--comm victim"], culprit="hog", advises="weight|cgroup_idle")

situation("a-bystander-shares-the-culprits-cgroup", server(cgroup="/web"), hog(cgroup="/batch"),
          loop("bystander", 2, 20, cgroup="/batch"), cgroups={"/web": {}, "/batch": {}},
          truth=is_late, ask=["--comm victim"], culprit="hog")

situation("version-1-shares", server(cgroup="/web"), hog(cgroup="/batch"), version=1,
          cgroups={"/web": {}, "/batch": {"cpu.shares": 4096}}, truth=is_late,
          ask=["--comm victim"], advises="weight", says=[r"cpu\.shares"],
          never_says=[r"cpu\.weight"])

OWN = dict(truth=is_late, ask=["--comm victim"], finds="own_setting")

situation("own-weight", loop("victim", 2, 20, cgroup="/v"), hog(cgroup="/h"),
          cgroups={"/v": weight(1), "/h": {}}, says=[r"cpu\.weight"], advises="weight", **OWN)

# On Linux 7.3 these finish two jobs in a second, and it takes five to tell them from a hog.
IDLE_LENGTH = 4000

situation("own-idle-cgroup", loop("victim", 2, 20, cgroup="/v"), hog(cgroup="/h"),
          cgroups={"/v": {"cpu.idle": 1}, "/h": {}}, says=[r"cpu\.idle"], advises="cgroup_idle",
          by_kernel=True, length=IDLE_LENGTH, **OWN)

situation("own-parents-weight", loop("victim", 2, 20, cgroup="/a/v"), hog(cgroup="/h"),
          cgroups={"/a": weight(1), "/a/v": weight(500), "/h": {}}, says=[r"/a\b(?!/)"],
          advises="weight", **OWN)

situation("own-nice", loop("victim", 2, 20, nice=19), hog(), says=["nice 19"], advises="nice",
          **OWN)

situation("own-idle-policy", loop("victim", 2, 20, policy="idle"), hog(), advises="policy",
          never=["nice"], length=IDLE_LENGTH, **OWN)

situation("own-idle-policy-and-nice", loop("victim", 2, 20, policy="idle", nice=19), hog(),
          advises="policy", length=IDLE_LENGTH, **OWN)


def it_is_the_victim(trial):
    assert [task["name"] for task in trial.why("--pid {victim}")["tasks"]] == ["victim"]


situation("pid-namespace", server(), hogs(), pid_namespace=True, truth=is_late,
          ask=["--pid {victim}"], finds="neighbour", verify=it_is_the_victim)

situation("two-pods-run-node", server(comm="node", cgroup="/pods/a"),
          hog(comm="node", cgroup="/pods/b"), cgroups={"/pods": {}, "/pods/a": {}, "/pods/b": {}},
          truth=is_late, ask=["--comm node"], says=["/pods/a", "/pods/b"],
          never=["threads"], never_says=["own threads", "each other"], victims=["victim", "hog"])

situation("both-are-niced", server(nice=19), hogs(nice=19), truth=is_late, ask=["--comm victim"],
          advises="nice|policy")

situation("both-cgroups-are-lightest", server(cgroup="/web"), hog(cgroup="/batch"),
          cgroups={"/web": weight(1), "/batch": weight(1)}, truth=is_late, ask=["--comm victim"],
          advises="weight|cgroup_idle")

situation("hogs-inside-and-outside", server(cgroup="/web"), hog("inside", cgroup="/web"),
          hog("outside", cgroup="/batch"), cgroups={"/web": {}, "/batch": {}}, truth=is_late,
          ask=["--comm victim"], advises="weight|nice")

situation("eight-neighbouring-cgroups", server(cgroup="/web"),
          *(hog(name, cgroup=f"/{name}") for name in "abcdefgh"),
          cgroups={f"/{name}": {} for name in ["web", *"abcdefgh"]}, truth=is_late,
          ask=["--comm victim"], advises="weight")

situation("hog-of-the-same-process", server(process="app"), hog("compactor", process="app"),
          truth=is_late, ask=["--comm victim"], culprit="compactor", never=["threads"])

situation("own-weight-was-mended", loop("victim", 2, 20, cgroup="/v"), hog(cgroup="/h"),
          cgroups={"/v": weight(1), "/h": {}}, changes=[(600, "/v", weight(1000))],
          truth=lambda m: m["victim"].worst > 100, ask=["--comm victim"], finds="own_setting",
          never_says=["1000 of /v got no turn"])

situation("own-nice-in-a-cgroup-of-its-own", server(cgroup="/web", nice=19), hog(cgroup="/batch"),
          cgroups={"/web": {}, "/batch": {}}, truth=is_late, ask=["--comm victim"],
          advises="weight|cgroup_idle", never=["own_setting", "nice"])

control("server-beside-an-idle-parent", server(cgroup="/web"), hog(cgroup="/batch/job"),
        cgroups={"/web": {}, "/batch": {"cpu.idle": 1}, "/batch/job": {}}, truth=is_on_time,
        says=[])

control("niced-loop-beside-an-idle-hog", loop("victim", 1, 20, nice=10), hog(policy="idle"),
        truth=lambda m: m["victim"].worst < 6, says=[])

control("many-sleepy-threads", loop("worker", 0.2, 100, threads=40, stagger=2.5),
        truth=lambda m: m["worker"].late < 0.1, ask=["--comm worker-*", ""])

control("quiet-pods-run-node", loop("victim", 2, 20, comm="node", cgroup="/a"),
        loop("other", 2, 20, phase=10, comm="node", cgroup="/b"), cgroups={"/a": {}, "/b": {}},
        truth=lambda m: m["victim"].late < 0.1, ask=["--comm node", ""])
