#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The whole account of a thread's time, and the finding for each reason, on scripted events."""

from pathlib import Path

from lib.harness import equal, main, run, run_json
from lib.scenario import MS, Scenario

EVERYTHING = 127 | 31 << 16
STEAL = 1 << 19
SERVER, HOG, PEER = 10, 20, 11
HARDIRQ, SOFTIRQ = 1, 2


def scene(cpus=1):
    s = Scenario(cpus)
    s.task(SERVER, "server")
    s.task(PEER, "peer", pid=SERVER)
    s.task(HOG, "hog")
    return s


def save(s, end_ms):
    path = Path(s.save(end_ms))
    path.write_text(path.read_text().replace(" has=127 ", f" has={EVERYTHING} "))
    return path


def switch(s, ms, state, tid, prio=120):
    s.on_cpu(ms, 0, "switch", tid=tid, state={"R": 0, "yield": 2, "S": 4, "io": 6, "T": 8}[state],
             prio=prio, policy=6 if prio < 0 else int(prio < 100))
    s.current[0] = tid


def wake(s, ms, tid, context="hardirq", **sleep):
    if sleep:
        s.on_cpu(ms, 0, "sleep", tid=tid, **sleep)
    s.wake(ms, 0, tid, 0, context)


def interrupt(s, ms, kind, length_ms, name, scattered=0):
    s.on_cpu(ms, 0, "interrupt", ns=round(length_ms * MS), name=name, scattered=scattered)
    s.lines[-1] = s.lines[-1].replace(" name=", f" kind={kind} name=")


def ask(path, *options):
    why = run_json("why", *options, path)
    return why, [finding["kind"] for finding in why["findings"]]


def shown(time):
    return {key: ns / MS for key, ns in time.items() if ns}


def jobs(state, **sleep):
    """Ten times, the server runs 1 ms and then sleeps 9."""
    s = scene()
    for ms in range(0, 100, 10):
        wake(s, ms, SERVER, **sleep if ms else {})
        switch(s, ms, "R", SERVER)
        switch(s, ms + 1, state, 0)
    wake(s, 100, SERVER, **sleep)
    return save(s, 100)


def test_a_cpus_own_timer_is_not_to_be_steered_and_may_be_its_host():
    s = scene(2)
    switch(s, 0, "R", SERVER)
    for ms in range(10, 101, 10):
        interrupt(s, ms, HARDIRQ, 4, "local timer")
    path = save(s, 100)
    why, kinds = ask(path, "--tid", SERVER)
    equal(kinds, ["interrupted"])
    assert "smp_affinity" not in str(why["advice"]) and "host" not in why["verdict"], why
    path.write_text(path.read_text().replace(f" has={EVERYTHING} ", f" has={EVERYTHING ^ STEAL} "))
    assert "Or a host had taken the CPU" in ask(path, "--tid", SERVER)[0]["verdict"]


def test_waiting_for_work_is_no_fault():
    why, kinds = ask(jobs("S", call="epoll_wait"), "--tid", SERVER)
    equal((shown(why["time"]), kinds), ({"running": 10, "poll": 90}, []))
    assert "the scheduler is not the problem" in why["verdict"], why["verdict"]
    assert "90.0% was spent waiting for work (poll): in epoll_wait" in why["verdict"]


def test_the_disk_is_found_with_its_call_and_device():
    why, kinds = ask(jobs("io", call="fdatasync nullb0"))
    equal((kinds, why["findings"][0]["ns"]), (["disk"], 90 * MS))
    assert "the scheduler is not the problem" in why["verdict"], why["verdict"]
    assert "10 x 9.00 ms in fdatasync on nullb0" in run("why", "trace").out


def test_a_second_of_being_stopped():
    equal(ask(jobs("T"))[1], ["stopped"])


def handing_over(both_sleep_on_it):
    """Server and peer take turns of 5 ms, each waking the other."""
    s = scene()
    wake(s, 0, SERVER)
    switch(s, 0, "R", SERVER)
    for turn in range(1, 40):
        tid = PEER if turn % 2 else SERVER
        wake(s, 5 * turn, tid, "task", call="futex", object_id=4096 + (not both_sleep_on_it) * tid)
        switch(s, 5 * turn, "S", tid)
    return save(s, 200)


def test_a_lock_is_told_from_a_queue_of_work():
    equal(ask(handing_over(True), "--pid", SERVER)[1], ["futex"])
    equal(ask(handing_over(False), "--pid", SERVER)[1], [])


def beside_a_hog(prio, disturb):
    """The server is woken in each 20 ms, and @disturb returns when it gets the CPU."""
    s = scene()
    wake(s, 0, HOG)
    switch(s, 0, "R", HOG, 139)
    for ms in range(10, 400, 20):
        start = disturb(s, ms)
        switch(s, start, "R", SERVER, prio)
        switch(s, start + 1, "S", HOG, 139)
    return save(s, 410)


def test_a_softirq_is_blamed_and_not_the_task_under_it():
    def softirq(s, ms):
        wake(s, ms, SERVER)
        interrupt(s, ms + 5, SOFTIRQ, 5, "NET_RX")
        return ms + 5

    for prio in 19, 120:
        why, kinds = ask(beside_a_hog(prio, softirq))
        equal((kinds, [each["action"] for each in why["advice"]]), (["interrupts"], ["inspect"]))
        equal([(row["tid"], row["name"], row["ns"]) for row in why["blame"]],
              [(None, "NET_RX", 100 * MS)])
        assert "softirq NET_RX" in why["verdict"] and "hog" not in why["verdict"], why["verdict"]
        assert "other CPUs" not in str(why["advice"]), "there is only one"
    cpu, = run_json("summary", "trace")["cpus"]
    equal((cpu["softirq_ns"], cpu["hardirq_ns"]), (100 * MS, 0))


def test_a_real_time_task_behind_code_that_cannot_be_preempted():
    why, kinds = ask(beside_a_hog(19, lambda s, ms: wake(s, ms, SERVER) or ms + 3))
    equal((kinds, why["findings"][0]["culprit_tid"]), (["unpreemptible"], HOG))


def test_the_tick_does_not_cut_a_stall_or_a_run_into_pieces():
    s = scene()
    switch(s, 0, "R", HOG)
    for ms in range(10, 400, 20):
        wake(s, ms, SERVER)
        for tick in 4, 8:
            interrupt(s, ms + tick, HARDIRQ, 0.01, "local timer")
        switch(s, ms + 10, "R", SERVER, 19)
        interrupt(s, ms + 12, HARDIRQ, 0.01, "local timer")
        switch(s, ms + 13, "S", HOG)

    why, kinds = ask(save(s, 410), "--comm", "server")
    equal(kinds, ["unpreemptible"])
    assert "up to 9.98 ms at once" in why["advice"][0]["text"], why["advice"]
    got = {each["reason"]: (each["count"], each["max_ns"] / MS) for each in why["reasons"]}
    equal([got[key] for key in ("unpreemptible", "interrupts", "running", "interrupted")],
          [(20, 9.98), (40, 0.01), (20, 2.99), (20, 0.01)])


def test_a_late_timer_names_the_function_and_counts_in_the_worst_wait():
    def late(s, ms):
        s.on_cpu(ms, 0, "late_timer", tid=SERVER, late_ns=8 * MS if ms == 110 else 2000,
                 function="burn_with_irqs_off")
        wake(s, ms, SERVER)
        return ms + 0.01

    why, kinds = ask(beside_a_hog(19, late))
    equal(kinds, ["late_timer"])
    assert "burn_with_irqs_off" in why["verdict"], why["verdict"]
    worst = why["incidents"][0]
    equal((shown(worst["time"]), worst["late_in"]),
          ({"late_timer": 8, "unpreemptible": 0.01}, "burn_with_irqs_off"))


def behind_a_starved_timer_thread(ends):
    """As under PREEMPT_RT: the server's timer is due at 10 ms, but a hog has the CPU until 210."""
    s = scene()
    s.add(0, "identity", implied=1, tid=19, known=51, pid=19, name="ktimers/0", cgroup_id=1,
          kthread=1)
    wake(s, 0, SERVER)
    switch(s, 0, "R", SERVER)
    wake(s, 1, HOG)
    switch(s, 1, "S", HOG, prio=69)
    wake(s, 10, 19)
    if ends:
        switch(s, 210, "S", 19, prio=98)
        wake(s, 210, SERVER, "softirq")
        s.on_cpu(210, 0, "late_timer", tid=SERVER, late_ns=200 * MS)
        switch(s, 210.01, "S", SERVER)
    return ask(save(s, 211), "--tid", SERVER)


def test_a_timer_that_is_late_for_want_of_a_cpu_blames_the_task_that_had_it():
    why, kinds = behind_a_starved_timer_thread(ends=True)
    equal((kinds, why["findings"][0]["culprit_tid"]), (["late_timer"], HOG))
    assert "not the problem" not in why["verdict"] and "hog" in why["advice"][0]["text"], why


def test_a_timer_thread_that_starves_to_the_end_is_a_doubt():
    why, _ = behind_a_starved_timer_thread(ends=False)
    assert "not the problem" not in why["verdict"] and "behind hog" in why["doubts"], why


def on_a_cpu(event):
    """The server runs for 100 ms, in each 10 of which @event happens."""
    s = scene()
    wake(s, 0, SERVER)
    switch(s, 0, "R", SERVER)
    for ms in range(0, 100, 10):
        event(s, ms)
    return ask(save(s, 100), "--tid", SERVER)


def test_time_taken_from_a_running_task():
    def reclaim(s, ms):
        s.on_cpu(ms + 1, 0, "reclaim", tid=SERVER)
        s.on_cpu(ms + 7, 0, "reclaimed", tid=SERVER)

    def taken(kind, ms_taken):
        return lambda s, ms: interrupt(s, ms + 9, kind, ms_taken, "eth0", scattered=1)

    for key, event in ("reclaim", reclaim), ("steal", taken(0, 6)), ("interrupted", taken(1, 6)):
        why, kinds = on_a_cpu(event)
        equal((kinds, shown(why["time"]), why["run_ns"]),
              ([key], {"running": 40, key: 60}, 100 * MS))
    equal(on_a_cpu(taken(HARDIRQ, 0.2))[1], [])


def passed_over(prio, state="R"):
    s = scene()
    wake(s, 0, HOG)
    wake(s, 0, SERVER)
    for ms in range(0, 500, 100):
        switch(s, ms, "R", SERVER, prio)
        switch(s, ms + 80, state, HOG, 139)
    switch(s, 500, "R", SERVER, prio)
    return ask(save(s, 500))


def test_the_kernels_limits_are_not_contention():
    for prio, key in (19, "rt_limit"), (-1, "deadline_budget"):
        why, kinds = passed_over(prio)
        equal((kinds, why["time"][key], why["causes"]["throttled_ns"], why["blame"]),
              ([key], 100 * MS, 100 * MS, []))


def test_a_deadline_task_that_yields_is_waiting_for_its_period():
    equal(passed_over(-1, "yield")[1], [])


def test_a_quota_says_who_spent_it_and_what_would_be_enough():
    """A job of 30 ms comes in each 400, under 20 ms in 100."""
    s = scene()
    s.cgroup(2, "/svc", quota_us=20000, period_us=100000)
    s.task(SERVER, "server", cgroup=2)
    for ms in range(0, 2000, 400):
        wake(s, ms, SERVER)
        switch(s, ms, "R", SERVER)
        s.on_cpu(ms + 20, 0, "throttle", id=2, tid=SERVER, target_cpu=0, quota_us=20000,
                 period_us=100000)
        s.switch(ms + 20, 0, "quota", 0)
        s.on_cpu(ms + 100, 0, "unthrottle", id=2, target_cpu=0)
        switch(s, ms + 100, "R", SERVER)
        switch(s, ms + 110, "S", 0)
    why, _ = ask(save(s, 2000))
    quota, = why["quotas"]
    spent_by = [{key: row[key] for key in ("name", "cgroup", "ns")} for row in quota["spent_by"]]
    equal((quota["needed_ns"], spent_by),
          (33 * MS, [{"name": "server", "cgroup": "/svc", "ns": 150 * MS}]))
    equal(why["advice"][0]["apply"], "echo 33000 > /sys/fs/cgroup/svc/cpu.max")


main(globals())
