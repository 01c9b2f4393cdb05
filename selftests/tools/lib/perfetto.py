# SPDX-License-Identifier: GPL-2.0-only
"""Decodes a Perfetto trace with Google's protoc, and follows its switches as Perfetto would."""

import ast
import subprocess
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

STATES = {0: "R", 1: "S", 2: "D", 4: "T", 8: "t", 0x10: "X", 0x40: "P", 0x80: "I", 0x100: "R+"}


def decode(path):
    """Returns the packets. A message maps each field to a list of its values."""
    result = subprocess.run(["protoc", "--decode=Trace", "perfetto.proto"], check=True,
                            cwd=Path(__file__).parent, input=Path(path).read_bytes(),
                            capture_output=True)
    assert not result.stderr, result.stderr
    stack = [defaultdict(list)]
    for line in map(str.strip, result.stdout.decode().splitlines()):
        assert not line[0].isdigit(), f"a field that Perfetto does not have: {line}"
        if line == "}":
            stack.pop()
        elif line.endswith(" {"):
            stack.append(defaultdict(list))
            stack[-2][line[:-2]].append(stack[-1])
        else:
            key, value = line.split(": ", 1)
            stack[-1][key].append(ast.literal_eval("b" + value).decode() if value[0] == '"' else
                                  value == "true" if value.isalpha() else int(value))
    return stack[0]["packet"]


def flat(message):
    return {key: values[0] for key, values in message.items() if values}


def find(packets, field):
    return [message for packet in packets for message in packet[field]]


def compact_events(compact):
    names = compact["intern_table"]
    for time, state, pid, prio, index in zip(
            accumulate(compact["switch_timestamp"]), compact["switch_prev_state"],
            compact["switch_next_pid"], compact["switch_next_prio"],
            compact["switch_next_comm_index"], strict=True):
        yield time, "sched_switch", dict(prev_state=state, next_pid=pid, next_prio=prio,
                                         next_comm=names[index])
    for time, pid, target, prio, index, flags in zip(
            accumulate(compact["waking_timestamp"]), compact["waking_pid"],
            compact["waking_target_cpu"], compact["waking_prio"], compact["waking_comm_index"],
            compact["waking_common_flags"], strict=True):
        yield time, "sched_waking", dict(pid=pid, target_cpu=target, prio=prio, comm=names[index],
                                         flags=flags)


def events(packets):
    """Returns (time, cpu, kind, fields), in the order in which Perfetto takes them."""
    found = []
    for bundle in find(packets, "ftrace_events"):
        [cpu] = bundle["cpu"]
        for compact in bundle["compact_sched"]:
            found += [(time, cpu, *rest) for time, *rest in compact_events(compact)]
        for event in map(flat, bundle["event"]):
            [kind] = event.keys() - {"timestamp", "pid", "common_flags"}
            found.append((event["timestamp"], cpu, kind, dict(flat(event[kind]), by=event["pid"])))
    return sorted(found, key=lambda event: event[0])


def slices(packets):
    """Returns (start, length, cpu, tid, end state) of each finished slice, but for idle ones."""
    running, found = {}, []
    for time, cpu, kind, fields in events(packets):
        assert cpu in running or "by" in fields, "Perfetto drops a compact event before a switch"
        if kind != "sched_switch":
            continue
        start, tid = running.get(cpu, (0, 0))
        if tid and fields.get("prev_pid", tid) == tid:
            found.append((start, time - start, cpu, tid, STATES[fields["prev_state"]]))
        running[cpu] = time, fields["next_pid"]
    return sorted(found)
