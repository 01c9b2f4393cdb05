# SPDX-License-Identifier: GPL-2.0-only
"""Each cause that why_test.sh planted must be found at its size, and not in its control."""

import re

from lib.guest import MS, ask_why, finding, kinds, near
from lib.harness import equal, main


def test_the_hog_is_blamed_and_not_the_decoy_that_ran_last():
    why = ask_why("decoy", "--comm", "victim", "--min", "1ms")
    equal(len(why["incidents"]), 5)
    for incident in why["incidents"]:
        blame = {row["name"]: row["ns"] for row in incident["blame"]}
        near(blame["hog"], 3 * MS)
        near(blame["decoy"], 0.1 * MS, tolerance=0.3)
    equal(why["findings"][0]["culprit_tid"], why["blame"][0]["tid"])
    equal(why["blame"][0]["name"], "hog")


def test_a_healthy_workload_has_nothing_notable():
    why = ask_why("calm", "--comm", "worker-0")
    assert why["verdict"].startswith("Nothing notable"), why["verdict"]
    equal((why["findings"], why["advice"]), ([], []))


def test_an_inversion_of_20_ms():
    why = ask_why("inversion")
    tids = {name: ask_why("inversion", "--comm", name)["tasks"][0]["tid"]
            for name in ("high", "low", "medium")}
    inversion, = why["inversions"]
    equal([inversion[f"{role}_tid"] for role in ("waiter", "holder", "preempter")],
          list(tids.values()))
    near(inversion["ns"], 20 * MS)
    equal(kinds(why)[0], "inversion")
    assert why["advice"][0]["check"].startswith("schedmon replay --set low:fifo=30 ")


def test_the_chain_of_wakers_shows_the_same_20_ms():
    sleep = ask_why("inversion", "--comm", "high", "--follow-wakers")["sleeps"][0]
    equal(sleep["chain"][0]["name"], "low")
    near(sleep["chain"][0]["wait_ns"], 20 * MS)


def test_it_disappears_with_priority_inheritance():
    why = ask_why("inheritance")
    equal(why["inversions"], [])
    assert "inversion" not in kinds(why)


def test_starvation_behind_a_real_time_hog():
    why = ask_why("starvation", "--comm", "victim")
    equal(kinds(why)[0], "starvation")
    near(finding(why, "starvation")["ns"], 120 * MS)


def test_taking_turns_is_not_starvation():
    assert "starvation" not in kinds(ask_why("turns"))


def test_a_yield_storm_and_what_it_burns():
    why = ask_why("storm")
    equal(kinds(why)[0], "yield_storm")
    near(finding(why, "yield_storm")["count"], 4 * 500, tolerance=0.01)
    # Each round is 20 us of work, and up to a quarter more in overshoot and system calls.
    near(finding(why, "yield_storm")["ns"], 48 * MS, tolerance=0.17)


def test_sleeping_instead_is_no_storm():
    assert "yield_storm" not in kinds(ask_why("polite"))


def test_six_spinners_overload_one_cpu():
    why = ask_why("crowd", "--comm", "worker-*", "--min", "1ms")
    equal(kinds(why)[0], "overload")
    near(finding(why, "overload")["ns"], 5 * 60 * MS, tolerance=0.1)
    # A kernel thread that wakes meanwhile queues behind all six, and counts too.
    everyone_ns = ask_why("crowd", "--comm", "*")["wait_ns"]
    runnable = int(re.search(r"about (\d+) on 1\.", why["verdict"])[1])
    assert runnable >= 6 and abs(runnable - 1 - everyone_ns / (60 * MS)) < 1, why["verdict"]


def test_one_hog_is_no_overload():
    assert "overload" not in kinds(ask_why("starvation", "--comm", "victim"))


def test_a_quota_is_not_blamed_on_the_neighbour():
    for choice in ("--cgroup", "/svc", "--comm", "worker-0"), ():
        why = ask_why("quota-and-neighbour", *choice)
        assert why["verdict"].endswith("come from the CPU quota of /svc."), why["verdict"]


main(globals())
