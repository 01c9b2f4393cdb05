#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Perfetto's protobuf, in each of its forms, against the same events as ftrace's text."""

import gzip
import json
import random
import subprocess
import zlib

from lib.foreign import D, DEAD, IDLE, PREEMPTED, R, S, Task, switch, text, waking
from lib.harness import equal, fails, main, run, run_json
from lib.protobuf import field, message, varint

A, B = Task(b"a", 11), Task(b"b", 12)
EVENTS = [switch(10, 0, IDLE, R, A), waking(20, 0, A, B, 0), switch(50, 0, A, S, B),
          switch(90, 0, B, S, IDLE)]
FLAGS = {".": 0, "h": 0x08, "s": 0x10}


def packet(number, data, more=b""):
    return field(1, field(number, data) + more)


def in_full(event):
    values = list(event.fields.values())
    body = (field(4, message(*values)) if event.event == "sched_switch" else
            field(20, message(*values[:3], 1, values[3])))
    return field(2, message(event.us * 1000, event.current.tid) + body)


def in_columns(events):
    def column(kind, key):
        return [event.fields[key] for event in events if event.event == kind]

    def deltas(kind):
        times = [event.us * 1000 for event in events if event.event == kind]
        return [time - before for time, before in zip(times, [0, *times])]

    names = sorted({*column("sched_switch", "next_comm"), *column("sched_waking", "comm")})
    return field(4, message(
        deltas("sched_switch"),
        *(column("sched_switch", key) for key in ("prev_state", "next_pid", "next_prio")), None,
        list(map(names.index, column("sched_switch", "next_comm"))), deltas("sched_waking"),
        *(column("sched_waking", key) for key in ("pid", "target_cpu", "prio")),
        list(map(names.index, column("sched_waking", "comm"))),
        [FLAGS[event.flags[2]] for event in events if event.event == "sched_waking"],
    ) + b"".join(field(5, name) for name in names))


def bundle(events, compact=False, more=b"", of_packet=b""):
    body = in_columns(events) if compact else b"".join(map(in_full, events))
    return packet(1, field(1, events[0].cpu) + body + more, of_packet)


def summary(data):
    return run_json("summary", "-", stdin=data)


def figures(data):
    got = summary(data)
    return {key: got[key] for key in ("duration_ns", "events", "cpus", "tasks", "out_of_order")}


def random_events(rng):
    events = []
    for cpu in range(3):
        tasks = [Task(b"t%d" % tid, tid, 100 + tid % 40) for tid in range(cpu * 9 + 1, cpu * 9 + 5)]
        current, asleep = IDLE, set(tasks)
        for us in range(cpu + 10, 2000, 10):
            then = rng.choice([task for task in tasks if task != current])
            state = R if current == IDLE else rng.choice([R, PREEMPTED, S, D])
            if then in asleep:
                events.append(waking(us, cpu, current, then, cpu, flags=f"d.{rng.choice('.hs')}2."))
            events.append(switch(us + 4, cpu, current, state, then))
            asleep = asleep - {then} | ({current} if state in (S, D) else set())
            current = then
    return events


def test_every_form_in_any_order_is_as_the_text():
    for seed in range(3):
        rng = random.Random(seed)
        events = random_events(rng)
        packets = []
        for cpu in range(3):
            own = [event for event in events if event.cpu == cpu]
            # A compact switch does not say who left, and so a CPU's first tells less.
            for start in range(0, len(own), 20):
                part = own[start:start + 20]
                for kind in "sched_switch", "sched_waking":
                    same = [event for event in part if event.event == kind]
                    packets += [bundle(same, start and rng.random() < 0.7)] if same else []
        rng.shuffle(packets)
        whole = b"".join(packets)
        zstd = subprocess.run(["zstd"], input=whole, capture_output=True, check=True).stdout
        wanted = figures(text(events))
        for data in (whole, gzip.compress(whole), packet(133, zstd),
                     b"".join(packet(50, zlib.compress(one)) for one in packets)):
            equal(figures(data), wanted)


def test_a_task_that_was_interrupted_is_not_the_waker():
    def wakers(flags):
        events = [*EVENTS[:1], EVENTS[1]._replace(flags=flags), *EVENTS[2:]]
        sql = "SELECT tid FROM thread_state JOIN thread ON waker_utid = thread.utid"
        return [row["tid"] for row in run_json("query", sql, "-", stdin=bundle(events, True))]

    equal([wakers("d..2."), wakers("d.h2."), wakers("d.s2.")], [[11], [], []])


def test_the_process_tree_serves_the_life_that_it_saw():
    def tree(us, tgid):
        return packet(2, field(2, message(11, None, tgid)) + field(2, message(99, b"idler", 5)),
                      field(8, us * 1000))

    events = [switch(10, 0, IDLE, R, A), switch(50, 0, A, DEAD, IDLE), switch(60, 0, IDLE, R, A),
              switch(90, 0, A, S, IDLE)]
    got = summary(bundle(events, True) + tree(40, 5) + tree(200, 6))
    equal([(task["pid"], task["run_ns"]) for task in got["tasks"]], [(5, 40000), (6, 30000)])
    equal((got["duration_ns"], got["events"], got["format"]), (80000, 4, "perfetto"))


def test_states_are_numbered_as_the_kernels_release_says():
    def lives(release):
        events = [switch(10, 0, IDLE, R, A), switch(20, 0, A, 64, IDLE), switch(30, 0, IDLE, R, A)]
        system = packet(45, field(1, message(b"Linux", None, release)))
        return len(summary(system + bundle(events, True))["tasks"])

    equal([lives(b"4.9.0"), lives(b"5.10.43-android12")], [2, 1])


def test_losses():
    def stats(phase, overrun):
        return packet(34, message(phase, message(0, None, overrun)))

    first, second = bundle(EVENTS[:2], True), bundle(EVENTS[2:], True, more=field(3, 1))
    got = summary(stats(1, 5) + first + second + stats(2, 8) + stats(1, 5) + stats(2, 12))
    equal((got["lost"], got["gaps"]), (7, 1))
    equal({task["tid"]: task["run_ns"] for task in got["tasks"]}, {11: 10000, 12: 40000})
    dropped = field(10, 3) + field(42, 1)
    first = bundle(EVENTS[:2], of_packet=dropped)
    equal(summary(first + bundle(EVENTS[2:], of_packet=field(10, 3)))["gaps"], 0)
    equal(summary(first + bundle(EVENTS[2:], of_packet=dropped))["gaps"], 1)


def test_a_file_that_is_cut_short_is_read_up_to_its_last_whole_packet():
    last = bundle([switch(100, 0, IDLE, R, A)])
    for size in 1, 2, len(last) - 1:
        result = run("summary", "--json", "-", stdin=bundle(EVENTS) + last[:size])
        got = json.loads(result.out)
        equal((got["switches"], got["incomplete"], "cut short" in result.err), (3, True, True))


def test_damage_and_limits_are_named():
    sound = bundle(EVENTS)
    bomb = packet(50, zlib.compress(packet(99, bytes(30 << 20))))
    for data, cause in [
            (packet(11, field(9, 1)), "Perfetto trace with no scheduler events"),
            (sound * 2 + b"junk" * 9, f"byte {2 * len(sound)} does not start as one"),
            (sound + packet(1, b"\xff"), "cannot be decoded"),
            (sound + packet(1, field(1, 8192)), "CPU beyond the limit"),
            (sound + packet(1, field(4, message([1, 1], [1], [1], [1]))), "cannot be real"),
            (sound + packet(1, field(4, message([1], [1], [1], [1], None, [0]))), "cannot be real"),
            (sound + bundle([switch(2**60, 0, A, S, B)]), "cannot be real"),
            (sound + packet(50, b"junk"), "zlib data is damaged"),
            (packet(50, zlib.compress(sound[:-1])), "only a part of another"),
            (packet(50, zlib.compress(packet(50, zlib.compress(sound)))), "compressed twice"),
            (sound + b"\n" + varint(65 << 20), "limit of 64 MiB"),
            (sound + bomb * 3, "250 times")]:
        fails("summary", "-", stdin=data, saying=cause)


def test_text_that_starts_with_blank_lines_is_not_taken_for_it():
    for start in b"\n", b"\n\n", b"\n" * 12, b"\n\x1b[1m$ cat trace\x07\n":
        equal(summary(start + text(EVENTS))["format"], "ftrace")


main(globals())
