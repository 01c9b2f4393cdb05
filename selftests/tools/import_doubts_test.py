#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Traces that are partial, disordered or contradictory: nothing is invented, and that is said."""

import gzip
import os
import random
from pathlib import Path

from lib.foreign import (IDLE, PREEMPTED, R, S, Buffer, Loss, Task, about, switch, text, trace_dat,
                         waking)
from lib.harness import equal, fails, main, run, run_json

WEB, HOG, LOGGER = Task(b"web", 10), Task(b"hog", 20), Task(b"logger", 40)
MS = 1000
T = 5000 * MS
FORMS = [text, lambda events: text(events, "perf"), trace_dat]


def summary(data, **options):
    got = run_json("summary", "-", stdin=data, **options)
    return got | {task["name"]: task for task in got["tasks"]}


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def in_order(events):
    return sorted(events, key=lambda event: event.us)


def doubted(data, saying):
    """Returns the summary, which must have this doubt in each of its forms."""
    got, shown = summary(data), run("summary", "-", stdin=data).out
    assert saying in (got["doubts"] or ""), got["doubts"]
    assert got["doubts"] in shown and "nothing lost" not in shown, shown
    assert got["doubts"] in run("summary", "--csv", "-", stdin=data).err
    return got


def served(rounds=20, period=100 * MS, halves=("sched_waking",), ran=50):
    """From CPU 1, logger wakes web on CPU 0, where it waits 50 us and runs."""
    events = [switch(T, 0, HOG, S, IDLE), switch(T, 1, IDLE, R, LOGGER)]
    for us in range(T + period, T + (rounds + 1) * period, period):
        events += [waking(us + 10 * cpu, 1 - cpu, (LOGGER, IDLE)[cpu], WEB, 0, half)
                   for cpu, half in enumerate(halves)]
        events += [switch(us + 50, 0, IDLE, R, WEB), switch(us + 50 + ran, 0, WEB, S, IDLE)]
    return events + [switch(events[-1].us + period, 1, LOGGER, S, IDLE)]


def test_sound_traces_have_no_doubts():
    # A CPU may idle, or run one task, for as long as it likes.
    quiet = [switch(T, 2, HOG._replace(tid=21), S, IDLE), switch(T, 3, IDLE, R, Task(b"spin", 9))]
    for form in FORMS:
        for halves in ["sched_waking"], ["sched_wakeup"], ["sched_waking", "sched_wakeup"]:
            data = form(quiet + served(halves=halves))
            got = summary(data)
            equal((got["doubts"], *pick(got["web"], "wait_ns", "unknown_waits")),
                  (None, 20 * 50000, 0))
            assert "nothing lost" in run("summary", "-", stdin=data).out


def test_a_small_loss_is_no_doubt_but_is_not_nothing():
    events = served(rounds=300, period=MS)
    data = text(events[:4] + [Loss(0, 0, 1)] + events[4:])
    equal(summary(data)["doubts"], None)
    assert "nothing lost" not in run("summary", "-", stdin=data).out
    doubted(text(events[:4] + [Loss(0, 0, 500)] + events[4:]), "500 events were lost")


def test_a_clock_that_is_off_makes_no_long_wait():
    for halves in ["sched_waking"], ["sched_waking", "sched_wakeup"]:
        for skew, ran in (200, 50), (70, 50), (3 * MS, 50), (200, 5 * MS), (-200, 50), (20, 50):
            for shifted in range(20), [7], [19]:
                events = [event._replace(us=event.us + skew) if event.event == "sched_waking" and
                          (event.us - T) // (100 * MS) - 1 in shifted else event
                          for event in served(halves=halves, ran=ran)]
                got = summary(text(in_order(events)))
                assert (got["web"]["wait_max_ns"] or 0) <= 250000, (halves, skew, ran, got["web"])
                assert got["doubts"] or not got["web"]["unknown_waits"], (halves, skew, shifted)


def test_a_second_wakeup_shows_that_the_first_is_stale():
    events = served(rounds=3)
    for form in FORMS:
        got = doubted(form(events[:3] + events[5:]), "missing or out of order")
        equal(pick(got["web"], "wait_max_ns", "waits", "unknown_waits"), (50000, 2, 1))


def test_a_task_that_was_preempted_on_its_way_to_sleep_is_woken_once():
    def waited(nr_wakeups):
        return summary(text([switch(T, 0, IDLE, R, WEB), switch(T + 10, 0, WEB, PREEMPTED, HOG),
                             *(waking(T + 20 + i, 0, HOG, WEB, 0) for i in range(nr_wakeups)),
                             switch(T + 90, 0, HOG, S, WEB)]))["web"]["wait_ns"]

    equal([waited(1), waited(2)], [80000, 69000])


def test_waits_on_a_cpu_that_was_not_traced_are_unknown():
    events = [event for event in served(rounds=2) if event.cpu == 1]
    moved = [switch(T, 1, IDLE, R, LOGGER), waking(T + MS, 1, LOGGER, WEB, 0),
             about("sched_migrate_task", T + 900 * MS, 1, LOGGER, WEB, orig_cpu=0, dest_cpu=1),
             switch(T + 901 * MS, 1, LOGGER, S, WEB)]
    placed = [moved[0], waking(T + MS, 1, LOGGER, WEB, 1),
              waking(T + MS + 5, 1, LOGGER, WEB, 0, "sched_wakeup"),
              switch(T + 901 * MS, 1, LOGGER, S, IDLE)]
    for form in FORMS:
        for trace, unknown in (events, 2), (moved, 1), (placed, 1):
            got = doubted(form(trace), "CPU 0 was not traced")
            equal(pick(got["web"], "wait_ns", "unknown_waits"), (0, unknown))
        equal(summary(form(moved[:2] + moved[3:]))["web"]["wait_ns"], 0)


FULL = [switch(T, 0, IDLE, R, WEB), switch(T, 1, IDLE, R, LOGGER),
        switch(T + 10 * MS, 0, WEB, R, HOG), switch(T + 1000 * MS, 1, LOGGER, S, IDLE)]


def test_a_cpu_that_falls_silent_is_named():
    busy = [switch(T + us, 0, *((WEB, S, HOG), (HOG, S, WEB))[us % 200 // 100])
            for us in range(100, 10001, 100)]
    for form in FORMS:
        doubted(form(FULL), "CPU 0 falls silent after 10.0 ms")
        doubted(form(FULL[1:2] + busy + FULL[3:]), "CPU 0 falls silent after 10.0 ms")


def test_a_silent_cpu_that_others_contradict_is_unknown():
    elsewhere = FULL[:3] + [switch(T + 500 * MS, 1, LOGGER, S, HOG),
                            switch(T + 1000 * MS, 1, HOG, S, IDLE)]
    woken = in_order(FULL + [waking(T + ms * MS, 1, LOGGER, WEB, 0) for ms in (100, 200)])
    for events in elsewhere, woken:
        got = doubted(text(events), "CPU 0 falls silent")
        equal((got["cpus"][0]["unknown_ns"], got["web"]["wait_ns"]), (990 * 10**6, 0))


def test_what_a_full_ring_turned_away_is_lost():
    for data in (trace_dat(FULL, dropped={0: 77}),
                 trace_dat([], instances={"own": Buffer(FULL, dropped={0: 77})})):
        got = doubted(data, "77 events were lost")
        equal((got["lost"], got["cpus"][0]["unknown_ns"], got["web"]["wait_ns"]),
              (77, 990 * 10**6, 0))


def test_a_recording_of_one_process_is_named():
    events = [switch(T + ms * MS, 0, WEB, R, (HOG, IDLE, LOGGER)[ms % 3]) for ms in range(8)]
    doubted(text(events, "perf"), "add -a")


def test_a_trace_without_wakeups_says_so():
    doubted(text(served(halves=[])), "no wakeups")


def test_clocks_that_do_not_count_nanoseconds_are_refused():
    for clock in "uptime", "counter", "x86-tsc", "ppc-tb":
        for data in (trace_dat(served(), clock=clock),
                     trace_dat([], instances={"own": Buffer(served(), clock)})):
            fails("summary", "-", stdin=data, saying=f"its clock, {clock},")
    for clock in "mono", "boot", "tai":
        equal(summary(trace_dat(served(), clock=clock)), summary(trace_dat(served())))
    # trace-cmd prints ticks as if they were nanoseconds.
    fails("summary", "-", stdin=text([event._replace(us=17) for event in served()], "trace-cmd"),
          saying="not in seconds")


def test_times_since_the_line_before_are_refused():
    rng = random.Random(1)
    events = [event._replace(us=event.us + rng.randrange(40)) for event in served()]
    events = in_order(events)
    deltas = [event._replace(us=event.us - before.us)
              for before, event in zip(events[:1] + events, events)]
    for part in deltas, deltas[10:]:
        fails("summary", "-", stdin=text(part, "perf"), saying="--deltatime")
    relative = [event._replace(us=event.us - T) for event in events]
    equal(summary(text(relative, "perf"))["web"], summary(text(events, "perf"))["web"])


def test_all_instances_are_read_and_no_event_twice():
    events = served()
    switches = [event for event in events if event.event == "sched_switch"]
    wakeups = [event for event in events if event not in switches]
    wanted = summary(text(events))

    def as_text(main, instances):
        lines = [(event.us, f"{name}{text([event], 'trace-cmd').decode()}")
                 for name, own in [("    ", main), *((f"{n}: ", own) for n, own in instances)]
                 for event in own]
        return "".join(["cpus=2\n", *(line for _, line in sorted(lines))]).encode()

    for first, others in [(switches, [wakeups]), (wakeups, [switches]), (events, [events]),
                          (switches[9:12], [events, wakeups]), ([], [events[:20], events[20:]])]:
        instances = list(zip("ab", others))
        for data in (as_text(first, instances),
                     trace_dat(first, instances={name: Buffer(own) for name, own in instances})):
            equal(summary(data) | {"format": "ftrace"}, wanted)
    doubted(trace_dat(switches, instances={"a": Buffer(wakeups, "boot")}), "no wakeups")


def test_flags_that_are_all_dots_name_no_waker():
    def timeline(header, flags):
        events = [event._replace(flags=flags) for event in served(rounds=1)]
        return run("timeline", "-", stdin=text(events, header)).out

    for header, flags in ("android", "...."), ("tracefs", "....."), ("trace-cmd -l", "....."):
        equal(timeline(header, flags), timeline("no-irq-info", ""))
        assert "by logger" in timeline(header, "d..2.")
        assert "by logger" not in timeline(header, flags)


def test_states_that_are_an_index():
    tasks = [Task(name, 50 + i) for i, name in enumerate([b"kworker/0:1", b"x", b"z", b"d", b"r"])]
    for body, states in (("kernel", ["t", "S|T", "D|T", "D", "R+"]), ("raw", [8, 5, 6, 2, 4096]),
                         ("short", ["t", "S|T", "D|T", "D", "R"])):
        events = [switch(T + cpu, cpu, task, state, IDLE)
                  for cpu, (task, state) in enumerate(zip(tasks, states))]
        got = summary(text(events, body=body))
        equal([pick(got[task.name.decode()], "slept", "other", "blocked", "preempted").index(1)
               for task in tasks], [0, 1, 1, 2, 3])
        equal(summary(text(events[:1], body=body))["kworker/0:1"]["slept"], 1)
    equal(summary(text([switch(T, 0, WEB, "t", IDLE)]))["web"]["other"], 1)


def test_long_text_in_any_order_of_cpus_is_as_sorted_text():
    rounds, nr_cpus, rng = 17000, 4, random.Random(1)
    lines = [[] for _ in range(nr_cpus)]
    for cpu in range(nr_cpus):
        task, home = Task(b"t%d" % cpu, 100 + cpu), (cpu + 1) % nr_cpus
        events = [waking(10 + cpu, cpu, IDLE, task, home), switch(20 + cpu, home, IDLE, R, task),
                  switch(30 + cpu, home, task, S, IDLE)]
        for event in events:
            form = text([event], "no-irq-info", "short").replace(b"0.0000", b"1%d.0000")
            lines[event.cpu] += [((second, event.us), form % (10**5 + second))
                                 for second in range(rounds)]
    lines = [sorted(own) for own in lines]
    pieces = [[own[at:at + 5000] for at in range(0, len(own), 5000)] for own in lines]
    turns = [cpu for cpu in range(nr_cpus) for _ in pieces[cpu]]
    rng.shuffle(turns)

    def joined(parts):
        return b"".join(line for part in parts for _, line in part)

    wanted = summary(joined([sorted(sum(lines, []))]))
    equal((wanted["doubts"], *pick(wanted["t0"], "waits", "wait_max_ns")), (None, rounds, 10000))
    equal(summary(gzip.compress(joined(reversed(lines)), 1)), wanted)
    equal(summary(joined(pieces[cpu].pop(0) for cpu in turns)), wanted)
    fails("summary", "-", stdin=joined(lines), env=os.environ | {"TMPDIR": "absent"},
          saying="TMPDIR")


def test_the_files_of_a_wrapped_rings_cpus_count_its_loss_once():
    header, events = "# entries-in-buffer/entries-written: 63/163   #P:2", served()
    data = text([item for cpu in (1, 0)
                 for item in [header, *(event for event in events if event.cpu == cpu)]])
    got = summary(data)
    equal((got["lost"], got["web"]["waits"]), (100, 20))


def test_diff_says_its_doubts_and_no_rule_passes_on_them():
    events = served()
    Path("sound").write_bytes(text(events))
    Path("blind").write_bytes(text(events[:5] + [event for event in events[5:]
                                                 if event.event == "sched_switch"]))
    got = run_json("diff", "sound", "blind")
    equal((got["old"]["doubts"], got["doubts"]), (None, "New trace: " + got["new"]["doubts"]))
    assert got["new"]["doubts"] in run("diff", "sound", "blind").out
    assert got["new"]["doubts"] in run("diff", "--csv", "sound", "blind").err
    equal(run_json("diff", "sound", "sound")["doubts"], None)

    assert "cannot tell" in run("diff", "--fail-if", "wait > 1s", "sound", "blind", status=1).err
    run("diff", "--fail-if", "wait < -99%", "blind", "sound", status=1)
    run("diff", "--fail-if", "wait > 1us", "sound", "blind", status=3)
    run("diff", "--fail-if", "wait > 1s", "blind", "sound")
    run("diff", "--fail-if", "switches > +1%", "sound", "blind")


main(globals())
