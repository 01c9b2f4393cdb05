#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The interrupts, timers, blocked reasons and stacks in other tracers' files."""

from lib.foreign import D, IDLE, R, S, Task, other, switch, text, trace_dat, waking
from lib.harness import equal, main, run, run_json

WEB, HOG = Task(b"web", 10), Task(b"hog", 20)


def times(data, tid=WEB.tid):
    """In microseconds, without the reasons that took none."""
    got = run_json("summary", "-", stdin=data)
    equal(got["skipped_lines"], 0)
    [task] = [task for task in got["tasks"] if task["tid"] == tid]
    return {reason: ns // 1000 for reason, ns in task["time"].items() if ns}


def exported(data):
    return run("export", "--format", "perfetto", "-o", "-", "-", stdin=data).stdout


def softirq(start, end, task):
    return [other(start, 0, task, "softirq_entry", vec=3),
            other(end, 0, task, "softirq_exit", vec=3)]


def test_interrupts_come_out_of_the_task_under_them_and_explain_a_wait():
    entry, leave = softirq(200, 700, HOG)
    events = [switch(100, 0, IDLE, R, HOG), waking(150, 0, HOG, WEB, 0), entry,
              other(300, 0, HOG, "irq_handler_entry", irq=9, name=b"eth0 rx"),
              other(340, 0, HOG, "irq_handler_exit", irq=9, ret=1), leave,
              switch(800, 0, HOG, S, WEB), switch(900, 0, WEB, S, IDLE)]
    for data in text(events), text(events, "perf"), text(events, body="fields"), \
            exported(text(events)):
        equal(times(data), {"running": 100, "interrupts": 500, "contended": 150, "asleep": 50})
        equal(times(data, HOG.tid), {"running": 200, "interrupted": 500, "asleep": 100})
        [cpu] = run_json("summary", "-", stdin=data)["cpus"]
        equal((cpu["hardirq_ns"], cpu["softirq_ns"]), (40000, 460000))
    equal(run_json("summary", "-", stdin=text(events))["events"], len(events))


def test_a_softirq_is_its_threads_own_work_and_one_with_no_end_is_nothing():
    thread = Task(b"ksoftirqd/0", 5)
    data = text([switch(100, 0, IDLE, R, thread), *softirq(110, 190, thread),
                 switch(200, 0, thread, S, WEB), softirq(210, 0, WEB)[0],
                 switch(300, 0, WEB, S, HOG), softirq(0, 350, HOG)[1]])
    equal([times(data, tid).get("interrupted") for tid in (5, 10, 20)], [None] * 3)


def test_a_blocked_reason_at_the_wakeup_or_before_the_switch():
    def reason(us, task):
        return other(us, 0, task, "sched_blocked_reason", pid=10, iowait=1,
                     caller=b"folio_wait_bit_common+0x12c/0x2f0")

    first, sleep = switch(100, 0, IDLE, R, WEB), switch(200, 0, WEB, D, IDLE)
    wake, last = waking(900, 0, IDLE, WEB, 0), switch(900, 0, IDLE, R, WEB)
    for events in [first, sleep, wake, reason(900, IDLE), last], \
            [first, reason(199, WEB), sleep, wake, last]:
        for data in text(events), exported(text(events)):
            equal(times(data), {"running": 100, "disk": 700})
            assert "caller" not in (out := run("export", "--format", "ftrace", "-o", "-", "-",
                                               stdin=data).out) and "folio_wait_bit_common" in out


def test_a_timer_is_late_from_its_expiry_with_slack_on_its_own_clock():
    def trace(timer, now_us, expiry_us=890, clock=1_700_000_000 * 10**9):
        return text([
            switch(100, 0, IDLE, R, WEB),
            other(190, 0, WEB, "hrtimer_start", hrtimer=b"00000000a1b2c3d4",
                  function=b"hrtimer_wakeup", expires=clock + 500000, softexpires=clock + 450000),
            other(195, 0, WEB, "hrtimer_start", hrtimer=b"0000000011111111",
                  function=b"dl_task_timer", expires=clock + 300000),
            switch(200, 0, WEB, S, IDLE),
            other(expiry_us, 0, IDLE, "hrtimer_expire_entry", "d.h1.", hrtimer=timer,
                  function=b"hrtimer_wakeup", now=clock + now_us * 1000),
            waking(900, 0, IDLE, WEB, 0, flags="d.h2."), switch(900, 0, IDLE, R, WEB)])

    equal(times(trace(b"00000000a1b2c3d4", 890)), {"running": 100, "asleep": 300,
                                                   "late_timer": 400})
    already_running = trace(b"00000000a1b2c3d4", 890).split(b"\n", 1)[1]
    equal(times(already_running)["late_timer"], 400)
    for data in trace(b"00000000a1b2c3d4", 480), trace(b"00000000deadbeef", 890), \
            trace(b"0000000011111111", 310, 310):
        equal(times(data), {"running": 100, "asleep": 700})


def test_the_stack_at_a_switch_says_why_the_task_slept():
    def trace(header, title, frame, functions):
        between = [switch(201, 1, IDLE, R, HOG), title] if title else []
        return text([switch(100, 0, IDLE, R, WEB), switch(200, 0, WEB, S, IDLE), *between,
                     *map(frame.format, functions), waking(900, 0, IDLE, WEB, 0),
                     switch(900, 0, IDLE, R, WEB)], header)

    head = "             web-10      [000] d..2.     0.000202: "
    for form in [("tracefs", head + "<stack trace>", " => {}"),
                 ("trace-cmd", head + "kernel_stack:  <stack trace >", "=> {} (ffffffff81a01234)"),
                 ("perf", None, "\tffffffff81a01234 {}+0x5a ([kernel.kallsyms])")]:
        equal(times(trace(*form, ["trace_event", "__schedule", "schedule", "pipe_read", "read"])),
              {"running": 100, "pipe": 700})
        # With another kernel's symbols, a stack does not start in the scheduler.
        equal(times(trace(*form, ["io_schedule", "pipe_read"])), {"running": 100, "asleep": 700})


def test_what_a_file_lacks_is_null():
    events = [switch(100, 0, IDLE, R, WEB), softirq(110, 0, WEB)[0], switch(200, 0, WEB, D, IDLE)]
    for data in text(events), trace_dat(events):
        [task] = run_json("summary", "-", stdin=data)["tasks"]
        equal([task["time"][key] for key in ("interrupted", "disk", "late_timer")], [None] * 3)


main(globals())
