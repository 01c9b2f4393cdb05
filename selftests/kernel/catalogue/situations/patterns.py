# SPDX-License-Identifier: GPL-2.0-only
"""Causes of a known size, each of which must be found at that size, and not in its control."""

import re

from ..declare import NOT_THE_PROBLEM, PREEMPT_RT, control, hog, loop, once, situation
from ..judge import finding, near
from ..stage import MS


def the_hog_is_blamed(trial):
    why = trial.why("--comm victim --min 1ms")
    assert len(why["incidents"]) == 5
    for incident in why["incidents"]:
        blame = {row["name"]: row["ns"] for row in incident["blame"]}
        near(blame["hog"], 3 * MS)
        near(blame["decoy"], 0.1 * MS, tolerance=0.3)
    assert why["findings"][0]["culprit_tid"] == why["blame"][0]["tid"] == trial.tid["hog"]


# The decoy is the last to run before the victim does.
situation("decoy", loop("hog", 3, 8, policy="fifo 30"), loop("decoy", 0.1, 8, policy="fifo 20"),
          loop("victim", 0.1, 8, policy="fifo 10"), length=40,
          truth=lambda m: 3 < m["victim"].late < 3.3,
          ask=["--comm victim --min 1ms"], culprit="hog", verify=the_hog_is_blamed)

control("calm", loop("victim", 0.2, 0.3), length=10, truth=lambda m: m["victim"].late < 0.02)


def locking(lock):
    """While low holds the lock, high asks for it and medium works for 20 ms."""
    return [once("low", 2, policy="fifo 10", lock=lock, process="app"),
            once("medium", 20, at=1.01, policy="fifo 20", process="app"),
            once("high", 0, at=1, policy="fifo 30", lock=lock, process="app")]


def the_inversion_is_20_ms(trial):
    why = trial.why()
    inversion, = why["inversions"]
    assert [inversion[f"{role}_tid"] for role in ("waiter", "holder", "preempter")] == \
        [trial.tid[name] for name in ("high", "low", "medium")]
    near(inversion["ns"], 20 * MS)
    assert why["advice"][0]["check"].startswith("schedmon replay --set low:fifo=30 ")

    sleeps = trial.why("--comm high --follow-wakers")["sleeps"]
    waker, = (each["chain"][0] for each in sleeps if each["chain"][:1]
              and each["chain"][0]["name"] == "low")
    near(waker["wait_ns"], 20 * MS)


def there_is_no_inversion(trial):
    assert trial.why()["inversions"] == []


situation("inversion", *locking("plain"), length=30, truth=lambda m: 20 < m["high"].lost < 22,
          ask=[""], finds="inversion", verify=the_inversion_is_20_ms, victims=["high"],
          rewrite={"inherit": {"low": {"lock": "inherit"}, "high": {"lock": "inherit"}}})

control("inheritance", *locking("inherit"), length=30, truth=lambda m: m["high"].lost < 1.2,
        ask=["--comm high", ""], says=[], verify=there_is_no_inversion)

STARVED = "late_timer" if PREEMPT_RT else "starvation"

situation("starvation", once("hog", 120, policy="fifo 30"), once("victim", 0.1, at=0.01),
          length=130, truth=lambda m: 119 < m["victim"].lost < 122,
          ask=["--comm victim"], finds=STARVED, culprit="hog", never=["overload"],
          never_says=[NOT_THE_PROBLEM, "interrupts off"],
          verify=lambda t: near(finding(t.why("--comm victim"), STARVED)["ns"], 120 * MS))

situation("turns", hog("worker", threads=2), length=120,
          truth=lambda m: 0.45 < m["worker"].share < 0.55 and m["worker"].worst < 20,
          ask=[""], never=["starvation"], victims=["worker"],
          rewrite={"threads": {"worker": {"threads": 1}}})


def the_storm_is_counted(trial):
    storm = finding(trial.why(), "yield_storm")
    near(storm["count"], 4 * 500, tolerance=0.01)
    # Each round is 20 us of work, and up to a quarter more in system calls.
    near(storm["ns"], 48 * MS, tolerance=0.17)


# Under SCHED_FIFO every yield is a switch, so all of them can be counted.
situation("yield-storm",
          once("worker", 0.02, rounds=500, pause="yield", threads=4, policy="fifo 10"), length=50,
          truth=lambda m: m["worker"].lost > 4 * 29,
          ask=[""], finds="yield_storm", advises="sleep", verify=the_storm_is_counted,
          victims=["worker"], rewrite={"sleep": {"worker": {"pause": 0.2}}})

control("polling-by-sleeping",
        once("worker", 0.02, rounds=500, pause=0.2, threads=4, policy="fifo 10"), length=120,
        truth=lambda m: m["worker"].share < 0.05, ask=[""])


def six_are_counted(trial):
    why = trial.why("--comm worker-* --min 1ms")
    near(finding(why, "overload")["ns"], 5 * 60 * MS, tolerance=0.1)
    # A kernel thread that wakes meanwhile queues behind all six, and counts too.
    everyone_ns = trial.why("--comm *")["wait_ns"]
    runnable = int(re.search(r"about (\d+) on 1\b", why["verdict"])[1])
    assert runnable >= 6 and abs(runnable - 1 - everyone_ns / (60 * MS)) < 1


situation("crowd", hog("worker", threads=6), length=60, truth=lambda m: m["worker"].share > 0.8,
          ask=["--comm worker-* --min 1ms"], finds="overload", never_says=[NOT_THE_PROBLEM],
          verify=six_are_counted, victims=["worker"],
          rewrite={"threads": {"worker": {"threads": 1}}})

# As in a database: all connect at once, and then take turns with a row, for a disk's 4 ms each.
situation("mostly-asleep",
          loop("backend", 0.5, 100, threads=8, stagger=4, warmup=12, pause=4, lock="plain"),
          length=4000, truth=lambda m: m["backend"].waited < 0.05 * m["backend"].span,
          ask=["--comm backend-*", ""], says=[NOT_THE_PROBLEM], never=["overload", "threads"],
          never_says=["add CPUs"], victims=["backend"])
