# SPDX-License-Identifier: GPL-2.0-only
"""Events as other tracers write them: in each form of text, and as a trace.dat."""

import struct
from collections import namedtuple

# @fields is a dict, in the kernel's order. A state is the kernel's number, and a name is bytes.
Event = namedtuple("Event", "us cpu current event fields flags", defaults=["d..2."])
Task = namedtuple("Task", "name tid prio tgid", defaults=[120, None])
Loss = namedtuple("Loss", "us cpu count")

IDLE = Task(b"swapper", 0)
R, S, D, DEAD, ZOMBIE, PARKED, IDLE_STATE, PREEMPTED = 0, 1, 2, 16, 32, 64, 128, 256
KERNEL_LETTERS = {0: "R", 1: "S", 2: "D", 4: "T", 8: "t", 16: "X", 32: "Z", 64: "P", 128: "I",
                  256: "R+"}
PLUGIN_LETTERS = KERNEL_LETTERS | {16: "Z", 32: "X", 64: "x", 128: "W", 256: "R"}


def switch(us, cpu, prev, state, then):
    return Event(us, cpu, prev, "sched_switch", {
        "prev_comm": prev.name, "prev_pid": prev.tid, "prev_prio": prev.prio, "prev_state": state,
        "next_comm": then.name, "next_pid": then.tid, "next_prio": then.prio})


def about(event, us, cpu, current, task, flags="d..2.", **more):
    fields = {"comm": task.name, "pid": task.tid, "prio": task.prio} | more
    return Event(us, cpu, current, event, fields, flags)


def waking(us, cpu, current, task, target, event="sched_waking", flags="d..2."):
    return about(event, us, cpu, current, task, flags, target_cpu=target)


def other(us, cpu, current, event, flags="d..2.", **fields):
    return Event(us, cpu, current, event, fields, flags)


def text_of(value):
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def kernel_body(event):
    words = []
    for key, value in event.fields.items():
        if key == "prev_state":
            value = f"{KERNEL_LETTERS.get(value, value)} ==>"
        elif key == "target_cpu":
            value = f"{value:03}"
        words.append(f"{key}={text_of(value)}")
    return " ".join(words)


def raw_body(event):
    def raw(value):
        if isinstance(value, bytes) and not (value.isascii() and value.decode().isprintable()):
            return f"ARRAY[{', '.join(f'{byte:02x}' for byte in value.ljust(16, bytes(1)))}]"
        return text_of(value)

    return " ".join(f"{key}={raw(value)}" for key, value in event.fields.items())


def fields_body(event):
    """With the kernel's option "fields"."""
    return " ".join(f"{key}={value % 2**32:#x} ({value})" if isinstance(value, int) else
                    f"{key}={text_of(value)}" for key, value in event.fields.items())


def short_body(event):
    values = [text_of(value) for value in event.fields.values()]
    if event.event == "sched_switch":
        values[3] = PLUGIN_LETTERS.get(event.fields["prev_state"], values[3])
        return "{}:{} [{}] {} ==> {}:{} [{}]".format(*values)
    if event.event.startswith("sched_wakeup"):
        return "{}:{} [{}] success=1 CPU:{:0>3}".format(*values)
    return kernel_body(event)


FTRACE_LOSS = "CPU:{cpu} [LOST {count} EVENTS]"
TRACE_CMD_LOSS = "CPU:{cpu} [{count} EVENTS DROPPED]"
PERF_LOSS = "            perf     9 [{cpu:03}] {time:>12}: PERF_RECORD_LOST lost {count}"

# The line of an event, and that of a loss.
HEADERS = {
    "tracefs": ("{comm:>16}-{tid:<7} [{cpu:03}] {flags} {time:>12}: {event}: {body}", FTRACE_LOSS),
    "no-irq-info": ("{comm:>16}-{tid:<7} [{cpu:03}] {time:>12}: {event}: {body}", FTRACE_LOSS),
    "tgid": ("{comm:>16}-{tid:<7} ({tgid:>7}) [{cpu:03}] {flags} {time:>12}: {event}: {body}",
             FTRACE_LOSS),
    "android": ("{comm:>16}-{tid:<5} (-----) [{cpu:03}] {flags:.4} {time:>12}: {event}: {body}",
                FTRACE_LOSS),
    "latency": ("{comm:>8.8}-{tid:<7} {cpu:3}{flags} {us:4}us+: {event}: {body}", FTRACE_LOSS),
    "trace-cmd": ("{comm:>16}-{tid:<5} [{cpu:03}] {time:>12}000: {event}:         {body}",
                  TRACE_CMD_LOSS),
    "trace-cmd -l": ("{comm:>8.8}-{tid:<5} {cpu:3}{flags} {time:>12}: {event}:     {body}",
                     TRACE_CMD_LOSS),
    "perf": ("{comm:>16} {tid:5} [{cpu:03}] {time:>12}:       sched:{event}: {body}", PERF_LOSS),
    "perf -L": ("{comm:>8.8} {tid:5} {cpu:3} {time:>12}: sched:{event}: {body}", PERF_LOSS),
    "perf -g": ("{comm} {pid:5}/{tid:<5} [{cpu:03}] {time:>12}:          1 sched:{event}: {body} "
                "ffffffff81a01234 __schedule+0x2b4 ([kernel.kallsyms])\n"
                "\tffffffff81a01234 schedule+0x5a ([kernel.kallsyms])\n"
                "\t            1f2e main+0x1 (/bin/a)\n", PERF_LOSS),
}
BODIES = {"kernel": kernel_body, "raw": raw_body, "short": short_body, "fields": fields_body}


def text(events, header="tracefs", body="kernel"):
    """An item of @events may also be a line of text."""
    lines = []
    for event in events:
        if isinstance(event, str):
            lines.append(event)
            continue
        values = event._asdict() | {"time": f"{event.us // 10**6}.{event.us % 10**6:06}"}
        if isinstance(event, Event):
            task = event.current
            values |= {"comm": text_of(task.name), "tid": task.tid, "tgid": task.tgid or "-------",
                       "pid": task.tgid or task.tid, "body": BODIES[body](event)}
        lines.append(HEADERS[header][isinstance(event, Loss)].format(**values))
    return "".join(line + "\n" for line in lines).encode("latin-1")


PAGE_SIZE = 4096
HEADER_PAGE = (b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
               b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
               b"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
               b"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n")
COMMON_FIELDS = [("unsigned short common_type", 2), ("unsigned char common_flags", 1),
                 ("unsigned char common_preempt_count", 1), ("int common_pid", 4)]
MISSED_EVENTS_STORED = 3 << 30


def event_format(event, number, dynamic):
    name_field = ("__data_loc char[] {}", 4) if dynamic else ("char {}[16]", 16)
    offset, lines = 0, [f"name: {event.event}", f"ID: {number}", "format:"]
    own = [(name_field[0].format(key), name_field[1]) if isinstance(value, bytes) else
           (f"int {key}", 4) for key, value in event.fields.items()]
    for group in COMMON_FIELDS, own:
        for declaration, size in group:
            lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:1;")
            offset += size
        lines.append("")
    return "\n".join(lines + ['print fmt: "-"', ""]).encode()


def record(event, number, dynamic):
    flags = {"h": 0x08, "s": 0x10}.get(event.flags[2], 0)
    data, strings = struct.pack("<HBBi", number, flags, 0, event.current.tid), b""
    for value in event.fields.values():
        if not isinstance(value, bytes):
            data += struct.pack("<i", value)
        elif dynamic:
            data += struct.pack("<HH", 8 + 4 * len(event.fields) + len(strings), len(value) + 1)
            strings += value + bytes(1)
        else:
            data += value.ljust(16, bytes(1))
    return data + strings + bytes(-len(strings) % 4)


def pages(events, numbers, dynamic, nr_cpus):
    """Each CPU's data, with a page for each event."""
    cpus, missed = [b""] * nr_cpus, {}
    for event in events:
        if isinstance(event, Loss):
            missed[event.cpu] = missed.get(event.cpu, 0) + event.count
            continue
        data, count = record(event, numbers[event.event], dynamic), missed.pop(event.cpu, 0)
        commit = 4 + len(data) | (MISSED_EVENTS_STORED if count else 0)
        page = struct.pack("<QQI", event.us * 1000, commit, len(data) // 4) + data
        cpus[event.cpu] += (page + struct.pack("<Q", count)).ljust(PAGE_SIZE, bytes(1))
    return cpus


def sized(data):
    return struct.pack("<Q", len(data)) + data


def option(number, data):
    return struct.pack("<HI", number, len(data)) + data


# @dropped is how many events each CPU's full ring turned away.
Buffer = namedtuple("Buffer", "events clock dropped", defaults=["local", {}])


def trace_dat(events, dynamic=False, instances={}, **of_main_buffer):
    """Version 6. With @dynamic, names are strings and not arrays. @instances are by name."""
    buffers = {"": Buffer(events, **of_main_buffer)} | instances
    every = [event for buffer in buffers.values() for event in buffer.events]
    kinds = {event.event: event for event in every if isinstance(event, Event)}
    numbers = {name: number for number, name in enumerate(kinds, 100)}
    nr_cpus = max(event.cpu for event in every) + 1
    data = {name: pages(buffer.events, numbers, dynamic, nr_cpus)
            for name, buffer in buffers.items()}

    head = (b"\x17\x08\x44tracing6\0" + struct.pack("<BBI", 0, 8, PAGE_SIZE) +
            b"header_page\0" + sized(HEADER_PAGE) + b"header_event\0" + sized(b"#\n") +
            struct.pack("<II", 0, 1) + b"sched\0" + struct.pack("<I", len(kinds)) +
            b"".join(sized(event_format(kinds[name], numbers[name], dynamic)) for name in kinds) +
            struct.pack("<II", 0, 0) + sized(b"1 init\n") + struct.pack("<I", nr_cpus) +
            b"options  \0" + option(4, b""))
    # A buffer's table is followed by its data. The main one's table ends the header.
    offset, starts = 2 * PAGE_SIZE, {}
    for name, buffer in buffers.items():
        if name:
            head += option(3, struct.pack("<Q", offset) + name.encode() + bytes(1))
            head += option(2, f"\nBuffer: {name}\n\n\0".encode())
            offset += PAGE_SIZE
        for cpu, count in buffer.dropped.items():
            head += option(2, f"CPU: {cpu}\noverrun: 0\ndropped events: {count}\n\0".encode())
        starts[name] = offset
        offset += sum(map(len, data[name]))

    file = head + bytes(2)
    for name, buffer in buffers.items():
        file += b"flyrecord\0"
        offset = starts[name]
        for cpu in data[name]:
            file += struct.pack("<QQ", offset, len(cpu))
            offset += len(cpu)
        file += sized(f"[{buffer.clock}] global\n".encode())
        file = file.ljust(starts[name], bytes(1)) + b"".join(data[name])
    return file
