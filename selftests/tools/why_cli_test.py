#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon why on imported traces: what it prints, and what it does with awkward names."""

import csv
import io
import json
import re
import subprocess
from pathlib import Path

from lib.harness import TOP, Skip, equal, fails, main, run, run_json
from lib.scenario import MS, Scenario


def trace(hog="hog"):
    """The victim waits 3 ms for the hog, and then 0.1 ms for a decoy."""
    names = {0: "swapper/0", 10: "victim", 11: hog, 12: "decoy"}

    def line(us, tid, event):
        return f"{names[tid]:>16}-{tid} [000] d..2. 100.{us:06}: {event}\n"

    def switch(us, old, new):
        return line(us, old, f"sched_switch: prev_comm={names[old]} prev_pid={old} prev_prio=120 "
                    f"prev_state={'S' if old else 'R'} ==> next_comm={names[new]} next_pid={new} "
                    "next_prio=120")

    return (switch(0, 0, 11)
            + line(1000, 11, "sched_waking: comm=victim pid=10 prio=120 target_cpu=000")
            + switch(4000, 11, 12) + switch(4100, 12, 10) + switch(5000, 10, 0))


def test_the_text_from_a_pipe():
    equal(run("why", "--comm", "victim", "-", stdin=trace()).out, """\
victim (10)  5.00 ms, nothing lost
Waiting for a CPU was 62.0% of the thread's time. Slow waits come from sharing a CPU with hog (11).

time                           total  share  >1 ms  where
waiting: behind other tasks  3.10 ms  62.0%   100%  hog 3.00 ms
asleep                       1.00 ms  20.0%         1 x 1.00 ms, ended by hog (11)
running                       900 us  18.0%
not recorded: quotas, interrupts, why threads slept

ran 900 us   waited 3.10 ms in 1 wait

who ran instead     time  share
other threads    3.10 ms   100%
  hog (11)       3.00 ms  96.8%
  decoy (12)      100 us   3.2%

worst waits
  +0.001000 s  3.10 ms = 3.00 ms hog + 100 us decoy

try    renice hog to 19: hog (11) ran for 3.00 ms of the 3.10 ms in waits over 1 ms. It would slow
       hog (11). That counts only within one cgroup or autogroup, which the trace does not show.
apply  renice 19 -p 11
check  schedmon replay --set hog:nice=19 -
""")


def test_json_has_null_for_what_is_not_recorded():
    Path("schedmon.data").write_text(trace())
    why = run_json("why", "--tid", 10)
    causes = {"throttled_ns": None, "contended_ns": 3_100_000, "idle_cpu_ns": 0, "unknown_ns": 0}
    equal((why["wait_ns"], why["causes"], why["quotas"]), (3_100_000, causes, None))
    equal([(row["tid"], row["name"], row["cgroup"], row["ns"]) for row in why["blame"]],
          [(11, "hog", None, 3_000_000), (12, "decoy", None, 100_000)])
    incident, = why["incidents"]
    equal((incident["tid"], incident["start_ns"], incident["causes"], incident["blame"]),
          (10, 100_001_000_000, causes, why["blame"]))
    equal(why["inversions"], [])
    equal(why["advice"][0]["check"], "schedmon replay --set hog:nice=19")


def test_a_time_cuts_the_wait_and_its_blame():
    why = run_json("why", "--tid", 10, "--from", "3ms", "--to", "4050us", "-", stdin=trace())
    equal([row["ns"] for row in why["blame"]], [1_000_000, 50_000])


def test_csv_is_the_blame():
    rows = csv.DictReader(io.StringIO(run("why", "--csv", "-", stdin=trace("=hog")).out))
    equal([(row["name"], row["ns"]) for row in rows], [("'=hog", "3000000"), ("decoy", "100000")])


def test_a_check_survives_the_shell_and_names_stay_text():
    Path("-my trace").write_text(trace("a'$(b)*\x1b[2J"))
    assert "\x1b" not in run("why", "--follow-wakers", "--", "-my trace").out
    check = run_json("why", "--", "-my trace")["advice"][0]["check"]
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {check}"], capture_output=True,
                           check=True).stdout.decode().split("\0")[:-1]
    equal(words, ["schedmon", "replay", "--set", "a'$(b)\\*\x1b\\[2J:nice=19", "--", "-my trace"])
    run("replay", "--dry-run", *words[2:])


def test_culprits_of_one_name_are_told_apart():
    s = Scenario()
    s.task(1, "victim")
    s.task(2, "twin", pid=1)
    s.task(3, "twin")
    s.switch(0, 0, "R", 2)
    s.wake(0, 0, 1, 0, "hardirq")
    s.switch(3, 0, "S", 3)
    s.switch(5, 0, "S", 1)
    assert "= 3.00 ms twin (2) + 2.00 ms twin (3)\n" in run("why", "--tid", 1, s.save(6)).out


def test_a_line_does_not_end_between_a_figure_and_its_unit():
    for length in range(1, 16):
        text = run("why", "-", stdin=trace("h" * length)).out
        assert not re.search(r"\d\n +ms\b", text) and max(map(len, text.splitlines())) <= 100, text


def test_the_figures_are_of_the_thread_that_the_verdict_is_about():
    """Nothing is known of the longest wait, so the verdict is about another thread."""
    s = Scenario()
    for tid, name in enumerate(["unseen", "victim", "hog"], 1):
        s.task(tid, name)
    s.switch(0, 0, "R", 3)
    s.wake(0, 0, 1, 1, "hardirq")
    s.wake(0, 0, 2, 0, "hardirq")
    s.switch(20, 0, "S", 2)
    s.current[1] = 0
    s.switch(50, 1, "R", 1)
    why = run_json("why", s.save(51))
    equal([picked["name"] for picked in why["picked"]], ["unseen", "victim"])
    assert "Slow waits of victim" in why["verdict"], why["verdict"]
    assert run("why", "trace").out.startswith("victim (2)")
    page = run("report", "-o", "-", "trace").out
    equal(json.loads(re.search(r'id="why".*?>(.*?)</script>', page, re.S)[1]), why)
    subject = why["picked"][why["lead"]]
    equal((subject["who"], subject["wait_ns"]), ("victim (2)", 20 * MS))


def test_bad_input_gets_one_line():
    fails("why", "--comm", "victor", "-", stdin=trace(), saying="victim")
    fails("why", "--min", "soon", status=2, saying="--min")
    fails("why", saying="schedmon.data")


def test_real_traces_sum_exactly_and_agree_with_summary():
    folder = TOP.parent / "shared/traces"
    if not folder.is_dir():
        raise Skip(f"there is no {folder}")
    for path in (folder / "recorded/ftrace.tgid.txt", folder / "recorded/lost.trace-cmd.txt",
                 folder / "public/lisa_trace.txt",
                 folder / "public/trappy_trace_surfaceflinger.html"):
        waits = {task["utid"]: task["wait_ns"] for task in run_json("summary", path)["tasks"]}
        why = run_json("why", "--follow-wakers", path)
        equal(why["wait_ns"], sum(waits[task["utid"]] for task in why["tasks"]))
        for part in why, why["slow"], *why["picked"], *why["incidents"]:
            equal(sum(ns or 0 for ns in part["causes"].values()), part["wait_ns"])
            equal(sum(row["ns"] for row in part["blame"]), part["causes"]["contended_ns"])


main(globals())
