#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount alone timeout=300 kernels=6.1,6.12,6.12-rt,backports,arm64
"""Known amounts of time are taken from tasks, and the trace must say how much, and by what."""

import json
import os
import re
import subprocess
import time
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from catalogue.declare import Situation, hog, loop
from catalogue.stage import BURN, MS, Stage, shell
from lib.tap import run_tests

RT = os.environ["SCHEDMON_KERNEL"].endswith("-rt")
URGENT = loop("victim", 0.1, 1, policy="fifo 80")


class Trace:
    """Times are in milliseconds."""

    def __init__(self, path):
        self.path = path
        summary = json.loads(subprocess.check_output(["schedmon", "summary", "--json", path]))
        self.cpu, = summary["cpus"]
        self.time = {task["name"]: {key: ns and ns / MS for key, ns in task["time"].items()}
                     for task in summary["tasks"]}

    def events(self, kind):
        text = subprocess.check_output(["schedmon", "export", "-f", "ftrace", "-o", "-", self.path])
        return [dict(map(unquote, word.split("=")) for word in line.split())
                for line in re.findall(rf"^# schedmon: {kind} (.*)", text.decode(), re.M)]

    def interrupts(self):
        times = Counter()
        for event in self.events("interrupt"):
            times[event.get("name")] += int(event["ns"]) / MS
        return times

    def latest_timer(self):
        event = max(self.events("late_timer"), key=lambda event: int(event["late_ns"]))
        return event.get("function", "").split(" [")[0]


def plant(*tasks, length=100, measure=lambda: None, **declaration):
    with Stage(Situation("", tasks, None, length, **declaration)) as stage:
        stage.arrange()
        measures = stage.play("/tmp/trace")
        measures["measured"] = measure()
    return Trace("/tmp/trace"), measures


def near(got, wanted, share=0.02, margin=0.1):
    assert abs(got - wanted) <= share * wanted + margin, f"got {got:.3f}, wanted {wanted:.3f}"


def load(parameters=""):
    shell(f'rmmod schedmon; insmod "$SCHEDMON_KO" {parameters}')


def test_short_hardirqs_are_summed_and_taken_from_the_task():
    trace, truth = plant(hog(), burn=("hardirq", 0.03, 0.1))
    near(trace.interrupts()["burn-device"], truth["burnt"])
    near(trace.time["hog"]["running"], truth["hog"].jobs * 0.1, 0.06)
    assert len(trace.events("interrupt")) < truth["burnt"] / 0.03 / 2


def test_a_long_softirq_holds_up_a_real_time_task_unless_it_is_a_thread():
    trace, truth = plant(URGENT, hog(nice=19), burn=("softirq", 5, 30.3))
    victim = trace.time["victim"]
    if RT:
        assert not trace.cpu["softirq_ns"] and victim["interrupts"] < 1
        return
    near(trace.interrupts()["NET_RX"], truth["burnt"])
    near(victim["interrupted"] + trace.time["hog"]["interrupted"], truth["burnt"], 0.05, 1)
    assert victim["interrupts"] > 10 and victim["unpreemptible"] + victim["contended"] < 1


def test_interrupts_on_an_idle_cpu_make_it_busy():
    trace, truth = plant(loop("victim", 0, 50), burn=("hardirq", 2, 10.3))
    near(trace.cpu["hardirq_ns"] / MS, truth["burnt"], margin=0.5)
    assert trace.cpu["busy_ns"] > trace.cpu["hardirq_ns"]


def test_a_late_timer_names_the_function_that_had_interrupts_off():
    for inside in "irqs_off", "locked":
        trace, truth = plant(URGENT, loop("hog", 8, 50, phase=0.5, inside=inside))
        near(trace.time["victim"]["late_timer"], truth["victim"].lost, margin=0.3)
        assert trace.latest_timer() == f"burn_{inside}", trace.latest_timer()


def test_a_late_timer_names_the_handler_that_held_it_up():
    trace, truth = plant(URGENT, hog(nice=19), burn=("hardirq", 4, 30.3))
    near(trace.time["victim"]["late_timer"], truth["victim"].lost, margin=0.5)
    assert trace.latest_timer() == "burn-device", trace.latest_timer()


def test_with_preemption_off_the_timer_is_on_time():
    trace, truth = plant(URGENT, loop("hog", 15, 50, phase=0.5, inside="preempt_off"))
    near(trace.time["victim"]["unpreemptible"], 2 * 14.5, margin=0.5)
    assert trace.time["victim"]["late_timer"] < 0.3


def test_steal_is_what_the_kernel_counts():
    trace, truth = plant(hog(), burn=("steal", 1, 3))
    near(trace.time["hog"]["steal"], 100 / 3, margin=1)


def test_reclaim_is_what_the_cgroups_pressure_says():
    pressure = Path("/sys/fs/cgroup/app/memory.pressure")
    trace, truth = plant(hog(work=0, pages=64, cgroup="/app"),
                         cgroups={"/app": {"memory.max": 4 << 20}},
                         measure=lambda: int(re.search(r"total=(\d+)", pressure.read_text())[1]))
    assert truth["measured"] > 5000
    near(trace.time["hog"]["reclaim"], truth["measured"] / 1000, 0.05)


def test_a_deadline_task_runs_out_of_budget():
    trace, truth = plant(loop("victim", 7, 41, policy="deadline 2 10"), hog(nice=19), length=200)
    near(trace.time["victim"]["deadline_budget"], truth["victim"].waited, margin=0.5)
    asked = trace.events("priority")
    assert ("2000000", "10000000") in {(e.get("runtime_ns"), e.get("period_ns")) for e in asked}


def test_a_deadline_task_wakes_with_no_budget():
    for policy in "deadline 2 10", "deadline 2 10 3":
        trace, truth = plant(loop("victim", 1.5, 5, policy=policy), hog(nice=19))
        victim = trace.time["victim"]
        assert truth["victim"].lost > 20
        assert victim["deadline_budget"] > 0.9 * truth["victim"].lost, (victim, truth)
        assert victim["unpreemptible"] + victim["contended"] < 0.5, victim


def test_the_limit_on_real_time_tasks():
    # The loop is mostly woken while the limit is in force, with no switch to show for it.
    # Under PREEMPT_RT the spinner would hold up the hog's timer, so it starts second.
    trace, truth = plant(hog("spinner", policy="fifo 50", phase=1),
                         loop("victim", 0.1, 7, policy="fifo 60"), hog(nice=19), length=2100)
    spinner, victim = trace.time["spinner"], trace.time["victim"]
    assert truth["victim"].lost > 30
    near(spinner["rt_limit"], truth["spinner"].waited - victim["running"], 0.05)
    near(victim["rt_limit"], truth["victim"].lost, 0.05, 1)


def test_a_snapshot_names_its_interrupts_after_their_handler_has_gone():
    (BURN / "burnt_ns").write_text("0")
    load()
    (BURN / "hardirq").write_text(f"{MS} {10 * MS}")
    time.sleep(0.1)
    (BURN / "hardirq").write_text("0")
    burnt = int((BURN / "burnt_ns").read_text()) / MS
    shell("rmmod burn && schedmon snapshot -o /tmp/snapshot && modprobe burn")
    near(Trace("/tmp/snapshot").interrupts()["burn-device"], burnt)


def test_without_its_probes_a_reason_is_null():
    load("skip_probes=interrupts,timers,steal,reclaim,deadline")
    trace, _ = plant(URGENT, burn=("hardirq", 4, 30.3))
    for reason in "interrupted", "interrupts", "late_timer", "steal", "reclaim":
        assert trace.time["victim"][reason] is None, reason


os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(99))
shell('insmod "$SCHEDMON_KO" && modprobe burn && schedmon record -q -d 1ms -o /tmp/trace')
run_tests(globals(), "/tmp/trace")
