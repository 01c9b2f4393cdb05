#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What the events of other tracers mean, in every form that they come in."""

import random
import re
from collections import Counter, defaultdict

from lib.foreign import (BODIES, D, DEAD, HEADERS, IDLE, IDLE_STATE, PARKED, PREEMPTED, R, S,
                         ZOMBIE, Event, Loss, Task, about, switch, text, trace_dat, waking)
from lib.harness import equal, fails, main, run, run_json

A, B, C = Task(b"a", 11), Task(b"b", 12), Task(b"c", 13)
NAMES = [b"two words", b"a-1 [002] b", b"x:y", b"==>", b"</script>", b"q\"uo'te,\\", b"new\nline",
         b"", b"x prev_pid=7", b"a:1 [5] S ==> b", b"\x1b[31mred", b"#hash", b"\xff\xfebad",
         b"1 [0] 1.000000:", b"x pid=1 prio=1", b"ARRAY[61]x", b"(12)", b"a\n\nb\nc", b"CPU:1 [5]"]


def summary(data, *options):
    return run_json("summary", *options, "-", stdin=data)


def tasks(data):
    return {task["tid"]: task for task in summary(data)["tasks"]}


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def timeline(data):
    return run("timeline", "-", stdin=data).out


def simulate(seed, steps=400):
    """Returns the events of a random scheduler, and the figures that it knows to be true."""
    rng = random.Random(seed)
    asleep = [Task(name, 4194303 - index) for index, name in enumerate(NAMES)]
    running, queues = {0: IDLE, 1: IDLE, 8: IDLE}, defaultdict(list)
    events, since, truth, us = [], {}, defaultdict(Counter), 10**9

    def book(task, key):
        truth[task][key] += 1000 * (us - since[task])
        since[task] = us

    for _ in range(steps):
        us += rng.choice([0, 1, 70, 3000])
        cpu, target = rng.choices(list(running), k=2)
        prev, action = running[cpu], rng.random()
        if action < 0.35 and asleep:
            task = asleep.pop(rng.randrange(len(asleep)))
            events += [waking(us, cpu, prev, task, target, event)
                       for event in ("sched_waking", "sched_wakeup")]
            queues[target].append(task)
            since[task] = us
        elif action < 0.45 and queues[cpu] and cpu != target:
            queues[target].append(task := queues[cpu].pop())
            events.append(about("sched_migrate_task", us, cpu, prev, task, orig_cpu=cpu,
                                dest_cpu=target))
            truth[task]["migrations"] += 1
        elif action < 0.5:
            events.append(about("sched_stat_runtime", us, cpu, prev, prev, runtime=5))
        elif queues[cpu]:
            us += 1
            state, reason = rng.choice([(R, "preempted"), (PREEMPTED, "preempted"), (S, "slept"),
                                        (IDLE_STATE, "slept"), (D, "blocked")])
            running[cpu] = queues[cpu].pop(0)
            events.append(switch(us, cpu, prev, R if prev == IDLE else state, running[cpu]))
            book(running[cpu], "wait_ns")
            if prev != IDLE:
                book(prev, "run_ns")
                truth[prev].update(["switches", reason])
                (queues[cpu] if reason == "preempted" else asleep).append(prev)
            us += 1
    us = events[-1].us
    for cpu, task in running.items():
        book(task, "run_ns")
        for waiter in queues[cpu]:
            book(waiter, "wait_ns")
    return events, truth


def check_simulated(events, truth, data, form):
    keys = "run_ns", "wait_ns", "switches", "preempted", "slept", "blocked", "migrations"
    got = summary(data)
    equal((form, *pick(got, "events", "duration_ns", "skipped_lines", "mismatched_switches")),
          (form, len(events), 1000 * (events[-1].us - events[0].us), 0, 0))
    equal((form, {row["tid"]: pick(row, "name", *keys) for row in got["tasks"]}),
          (form, {task.tid: (task.name.decode(errors="backslashreplace"), *pick(figures, *keys))
                  for task, figures in truth.items()}))


def test_every_header_with_every_body_gives_the_true_figures():
    for seed, (header, body) in enumerate((header, body) for header in HEADERS for body in BODIES):
        events, truth = simulate(seed)
        check_simulated(events, truth, text(events, header, body), (header, body))


def test_trace_dat_gives_the_true_figures():
    for dynamic in False, True:
        events, truth = simulate(dynamic)
        check_simulated(events, truth, trace_dat(events, dynamic), dynamic)


def reason_for(state, body, name=b"a", also=()):
    """How a task is booked that leaves in @state, where others have left in the states @also."""
    task = Task(name, 11)
    events = [switch(1, 0, IDLE, R, task), switch(2, 0, task, state, IDLE)]
    events += [switch(3, cpu, Task(b"k", 20 + cpu), other, IDLE)
               for cpu, other in enumerate(also, 1)]
    events += [waking(4, 0, IDLE, task, 0), switch(5, 0, IDLE, R, task)]
    first, *later = sorted((row for row in summary(text(events, body=body))["tasks"]
                            if row["tid"] == 11), key=lambda row: row["utid"])
    return "dead" if later else next(key for key in ("preempted", "slept", "blocked", "other")
                                     if first[key])


def test_states_mean_the_same_in_every_form():
    for body in BODIES:
        equal([reason_for(state, body) for state in (R, PREEMPTED, S, IDLE_STATE, D, DEAD, ZOMBIE)],
              ["preempted", "preempted", "slept", "slept", "blocked", "dead", "dead"])
        equal(reason_for(PARKED, body, b"migration/1"), "other")


def test_letters_of_old_kernels():
    equal([reason_for(state, "kernel") for state in ("D|K", "D|N", "x", "S+", "K|t", "T")],
          ["blocked", "slept", "dead", "preempted", "other", "other"])
    equal([reason_for(state, "short") for state in ("D|W", "x")], ["blocked", "dead"])


def test_numbers_of_old_kernels():
    equal([reason_for(state, "raw") for state in (512, 1024, 2048, 4096, 130, 64)],
          ["preempted"] * 4 + ["blocked", "dead"])
    equal(reason_for(64, "raw", also=[IDLE_STATE]), "other")
    equal(reason_for(64, "raw", b"a/b", also=[4096]), "dead")
    equal(reason_for(512, "raw", also=[4096]), "other")
    equal(reason_for(1026, "raw", also=[4096]), "slept")
    equal(reason_for(1026, "raw", also=[1024]), "preempted")


def test_states_that_a_kernel_shifted_are_put_back():
    worker = Task(b"kworker/0:1", 14)
    events = [switch(1, 0, IDLE, S, A), switch(2, 0, A, D, B), switch(3, 0, B, 4, C),
              switch(4, 0, C, PREEMPTED, worker), switch(5, 0, worker, PREEMPTED, C)]
    for body in "kernel", "raw":
        got = tasks(text(events, body=body))
        equal([pick(got[tid], "slept", "blocked", "preempted") for tid in (11, 12, 13, 14)],
              [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 0)])
    assert "each state as the next" in run("summary", "-", stdin=text(events)).err


def test_idle_is_no_task_and_never_waits():
    got = summary(text([switch(10, 0, IDLE, R, A), switch(20, 1, IDLE, R, B),
                        switch(30, 0, A, S, IDLE), switch(50, 1, B, S, IDLE)]))
    equal(sorted(task["tid"] for task in got["tasks"]), [11, 12])
    equal([pick(cpu, "busy_ns", "idle_ns", "unknown_ns") for cpu in got["cpus"]],
          [(20000, 20000, 0), (30000, 0, 10000)])


def test_cpus_that_come_one_after_another_are_merged_by_time():
    events, truth = simulate(99)
    events = [event._replace(us=event.us * 1000 + index) for index, event in enumerate(events)]
    by_cpu = sorted(events, key=lambda event: -event.cpu)
    equal(summary(text(by_cpu)), summary(text(events)))


def test_equal_times_keep_the_order_of_the_file():
    events = [switch(1, 1, IDLE, R, A), switch(5, 1, A, R, B), switch(5, 0, IDLE, R, A),
              switch(2, 2, IDLE, R, C), switch(9, 0, A, S, IDLE)]
    equal(pick(tasks(text(events))[11], "run_ns", "wait_ns", "waits"), (8000, 0, 1))


def test_an_event_before_its_cpus_last_is_counted_and_skipped():
    got = summary(text([switch(10, 0, IDLE, R, A), waking(5, 0, A, B, 0), switch(20, 0, A, S, B)]))
    equal(pick(got, "events", "out_of_order", "duration_ns"), (3, 1, 10000))
    equal([task["wait_ns"] for task in got["tasks"]], [0, 0])


LOSSY = [switch(10, 0, IDLE, R, A), switch(10, 1, IDLE, R, B), waking(20, 0, A, C, 1),
         switch(30, 1, B, S, C), Loss(90, 0, 7), switch(90, 0, A, S, IDLE),
         waking(95, 1, C, B, 0), switch(100, 0, IDLE, R, B)]


def test_a_loss_counts_from_its_cpus_last_event_in_every_form():
    for data in [text(LOSSY, header) for header in HEADERS] + [trace_dat(LOSSY)]:
        got = summary(data)
        by_tid = {task["tid"]: task for task in got["tasks"]}
        equal(pick(got, "lost", "gaps", "events", "skipped_lines"), (7, 1, 7, 0))
        equal(pick(got["cpus"][0], "busy_ns", "unknown_ns", "idle_ns"), (10000, 70000, 10000))
        equal(pick(by_tid[13], "wait_ns", "unknown_waits"), (0, 1))
        equal(by_tid[12]["wait_ns"], 5000)


def test_a_loss_of_unknown_size_is_still_a_gap():
    for line in "CPU:0 [EVENTS DROPPED]", "CPU:0 [LOST EVENTS]", "buffer: CPU:0 [EVENTS DROPPED]":
        equal(pick(summary(text(LOSSY[:4] + [line] + LOSSY[5:])), "lost", "gaps"), (0, 1))


def test_waits_in_a_wrapped_trace_count_once_all_cpus_have_data():
    data = text(["# entries-in-buffer/entries-written: 6/106   #P:2", switch(1000, 0, IDLE, R, A),
                 waking(1010, 0, A, B, 0), switch(1020, 0, A, S, B),
                 "##### CPU 1 buffer started ####", switch(1050, 1, C, S, IDLE),
                 waking(1060, 0, B, A, 1), switch(1067, 1, IDLE, R, A)])
    equal(pick(summary(data), "lost", "switches", "duration_ns"), (100, 4, 67000))
    equal([tasks(data)[tid]["wait_ns"] for tid in (11, 12)], [7000, 0])


def test_an_interrupts_wakeup_is_not_the_interrupted_tasks():
    def woken(flags, render=text):
        return timeline(render([switch(1, 0, IDLE, R, A), waking(2, 0, A, B, 0, flags=flags)]))

    by_task, by_timer, by_softirq = woken("d..2."), woken("d.h2."), woken("d.s2.")
    assert "hardirq" in by_timer and "softirq" in by_softirq and "irq" not in by_task
    equal([woken(flags) for flags in ("dNH2", "d.h.211", "d..h211", "dnZ2.")], [by_timer] * 4)
    equal([woken(flags, trace_dat) for flags in ("d..2.", "d.h2.", "d.s2.")],
          [by_task, by_timer, by_softirq])
    assert woken("d..2.", lambda events: text(events, "no-irq-info")) not in (by_task, by_timer)


def fork(us, parent, child, flags):
    return [Event(us, 0, parent, "task_newtask",
                  {"pid": child.tid, "comm": parent.name, "clone_flags": flags}),
            Event(us, 0, parent, "sched_process_fork",
                  {"comm": parent.name, "pid": parent.tid, "child_comm": parent.name,
                   "child_pid": child.tid}),
            waking(us, 0, parent, child._replace(name=parent.name), 0, "sched_wakeup_new")]


def lives(data):
    return [pick(task, "tid", "pid", "name", "run_ns", "wait_ns")
            for task in sorted(summary(data)["tasks"], key=lambda task: task["utid"])]


def test_a_reused_tid_is_a_new_task_and_a_rename_is_not():
    first, second = Task(b"first", 12), Task(b"second", 12)
    rename = {"pid": 12, "oldcomm": b"a", "newcomm": b"first", "oom_score_adj": 0}
    data = text([switch(0, 0, IDLE, R, A), *fork(1, A, B, "1200000"),
                 switch(3, 0, A, R, Task(b"a", 12)), Event(4, 0, first, "task_rename", rename),
                 about("sched_process_exit", 5, 0, first, first), switch(6, 0, first, ZOMBIE, A),
                 *fork(7, A, B, "1200000"), switch(11, 0, A, S, second),
                 switch(16, 0, second, S, IDLE)])
    equal(lives(data), [(11, None, "a", 8000, 3000), (12, 12, "first", 3000, 2000),
                        (12, 12, "second", 5000, 4000)])


def test_a_tid_is_reused_though_no_death_or_fork_was_recorded():
    second = Task(b"second", 12)
    data = text([switch(0, 0, IDLE, R, B), switch(1, 0, B, S, A),
                 waking(2, 0, A, second, 0, "sched_wakeup_new"), switch(5, 0, A, S, second)])
    equal(lives(data)[::2], [(12, None, "b", 1000, 0), (12, None, "second", 0, 3000)])


def test_processes_come_from_tgids_and_from_clone_flags():
    thread = Task(b"a", 12, tgid=11)
    for header in "tgid", "perf -g":
        equal(tasks(text([switch(1, 0, thread, S, IDLE)], header))[12]["pid"], 11)
    data = text([switch(0, 0, IDLE, R, C), *fork(1, C, A, "1200000"), switch(2, 0, C, S, A),
                 *fork(3, A, B, "3d0f00")])
    equal([tasks(data)[tid]["pid"] for tid in (13, 11, 12)], [None, 11, 11])


def test_a_thread_that_execs_stays_one_task():
    leader, thread = Task(b"a", 11, tgid=11), Task(b"t", 12, tgid=11)
    new = Task(b"ls", 11, tgid=11)
    rename = {"pid": 11, "oldcomm": b"t", "newcomm": b"ls", "oom_score_adj": 0}
    for header in "tracefs", "tgid":
        data = text([switch(0, 0, IDLE, R, leader), switch(0, 1, IDLE, R, thread),
                     about("sched_process_exit", 1, 0, leader, leader),
                     switch(2, 0, leader, ZOMBIE, IDLE), Event(3, 1, new, "task_rename", rename),
                     Event(4, 1, new, "sched_process_exec",
                           {"filename": b"/a b: pid=1/ls", "pid": 11, "old_pid": 12}),
                     switch(9, 1, new, S, IDLE)], header)
        equal([life[2:4] for life in lives(data)], [("a", 2000), ("ls", 9000)])
        equal(summary(data)["mismatched_switches"], 0)


def test_a_leader_that_dies_after_the_swap_of_tids_keeps_its_name():
    leader, thread = Task(b"a", 11, tgid=11), Task(b"t", 12, tgid=11)
    displaced, new = leader._replace(tid=12), Task(b"ls", 11, tgid=11)
    events = [switch(0, 0, IDLE, R, leader), switch(0, 1, IDLE, R, thread),
              waking(0, 1, thread, leader, 0), about("sched_process_exit", 1, 0, leader, leader),
              switch(2, 0, leader, R, IDLE), switch(3, 0, IDLE, R, displaced),
              switch(4, 0, displaced, DEAD, IDLE), switch(5, 1, thread._replace(tid=11), R, IDLE),
              switch(6, 1, IDLE, R, thread._replace(tid=11)),
              Event(7, 1, new, "sched_process_exec", {"filename": b"ls", "pid": 11, "old_pid": 12}),
              switch(9, 1, new, S, IDLE)]
    data = text(events, "tgid")
    equal(lives(data), [(11, 11, "a", 3000, 1000), (11, 11, "ls", 8000, 1000)])
    equal(summary(data)["mismatched_switches"], 0)


def test_priorities_follow_inheritance_and_changes_on_the_cpu():
    def setprio(us, current, old, new):
        return Event(us, 0, current, "sched_pi_setprio",
                     {"comm": b"a", "pid": 11, "oldprio": old, "newprio": new})

    urgent, boosted = Task(b"urgent", 14, 9), A._replace(prio=9)
    events = [switch(0, 0, IDLE, R, A), switch(1, 0, A, R, urgent), setprio(2, urgent, 120, 9),
              switch(3, 0, urgent, S, boosted), setprio(4, boosted, 9, 120),
              switch(5, 0, A._replace(prio=125), S, IDLE)]
    for data in text(events), trace_dat(events):
        equal(re.findall(r"\w+ \d+ -> .*", timeline(data)),
              ["nice 0 -> rt 90, lent by 14", "rt 90 -> nice 0", "nice 0 -> nice 5"])
    equal(tasks(text(events))[11]["priority"], 125)


def test_what_a_form_does_not_hold_is_null():
    got = summary(text([switch(1, 0, IDLE, R, A), switch(2, 0, A, R, B), switch(3, 1, IDLE, R, A)]))
    equal(got["cost"], None)
    equal(pick(got["tasks"][0], "yielded", "throttled_ns", "cgroup", "pid", "migrations"),
          (None,) * 5)


def test_the_headers_name_and_pid_are_not_trusted():
    events = [switch(1, 0, IDLE, R, A), waking(2, 0, A, B, 0), switch(3, 0, A, DEAD, B)]
    for header, stale in ("tracefs", Task(b"later", 11)), ("perf", Task(b":-1", -1)):
        cached = [events[0]] + [event._replace(current=stale) for event in events[1:]]
        equal(timeline(text(cached, header)), timeline(text(events, header)))


def test_pids_of_a_namespace_are_translated():
    inside = {11: Task(b"a", 2, tgid=2), 12: Task(b"b", 3, tgid=2)}
    events = [switch(1, 0, C, S, A), waking(2, 0, A, B, 0), switch(3, 0, A, S, B),
              switch(4, 0, B, S, IDLE)]
    data = text([event._replace(current=inside.get(event.current.tid, IDLE)) for event in events],
                "perf -g")
    equal({tid: task["pid"] for tid, task in tasks(data).items()}, {11: 11, 12: 11, 13: None})
    fails("summary", "--tid", 3, "-", stdin=data, saying="12 (b, which is 3 in its pid namespace)")


def test_fields_that_kernels_and_libraries_add():
    start = "  a-11 [008] d..2 1.00000"
    got = summary(text([
        f"{start}1: sched_wakeup: comm=b pid=12 prio=120 success=1 target_cpu=008 state=W",
        f"{start}2: sched_wakeup: c:13 [120]<CANT FIND FIELD success> CPU:001",
        f"{start}3: (+10) sched_migrate_task: comm=c pid=13 prio=120 load=5 orig_cpu=1 dest_cpu=8",
        f"{start}4: task_rename: oldcomm=a newcomm=z oom_score_adj=0",
        f"{start}5: sched_switch <-schedule",
        f"{start}6: <stack trace>", " => schedule",
        f"{start}7: sched_switch: [FAILED TO PARSE] prev_comm=a prev_pid=11 prev_prio=120 "
        "prev_state=0x1 next_comm=com.android.systemui next_pid=12 next_prio=120"]))
    equal(pick(got, "events", "switches", "skipped_lines"), (7, 1, 0))
    equal([pick(task, "name", "wait_ns") for task in got["tasks"]],
          [("com.android.sys", 6000), ("c", 5000), ("a", 0)])


def test_a_trace_longer_than_the_window_is_read_whole():
    count = 70000
    events = [switch(us, us % 2, A if us % 2 else B, R, A if us % 2 else B) for us in (0, 1)]
    lines = text(events, "no-irq-info", "short").replace(b"0.000000", b"%d.000000")
    lines = lines.replace(b"0.000001", b"%d.000001").splitlines(keepends=True)
    # Each pair comes the wrong way round.
    got = summary(b"".join(lines[1] % second + lines[0] % second for second in range(count)))
    equal(pick(got, "switches", "out_of_order", "duration_ns"),
          (2 * count, 0, (count - 1) * 10**9 + 1000))


main(globals())
