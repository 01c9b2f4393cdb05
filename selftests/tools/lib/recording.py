# SPDX-License-Identifier: GPL-2.0-only
"""Writes small recordings from Documentation/format.rst alone, with no code of the tools'."""

import json
import struct
import zlib

MS = 1_000_000
NO_CPU = 0xffff
NO_TID = 0xffffffff
SWITCH, WAKING, IDENTITY, RUNNING, TICK, COST = 1, 2, 6, 128, 129, 131
SLEEPING_AT_NICE_0 = 4 | 120 << 8


def checked(data):
    return data + struct.pack("<I", zlib.crc32(data))


def chunk(kind, number, watermark_ns, *streams):
    payload = b"".join(struct.pack("<II", len(each), len(each)) + each for each in streams)
    return checked(struct.pack("<4sIIIQI", b"CHNK", kind, number, len(payload), watermark_ns,
                               zlib.crc32(payload))) + payload


def streams_of(records):
    """Each record is (time, CPU, type, info, running, tid, further slots), in a run of its own."""
    runs, heads, tails, expected = b"", b"", b"", 0
    for time_ns, cpu, kind, info, running, tid, rest in records:
        runs += struct.pack("<QII", time_ns, 1, cpu)
        heads += struct.pack("<BBHIII", kind, 1 + len(rest) // 16, info, 0, running ^ expected, tid)
        tails += rest
        expected = tid if kind == SWITCH else running
    return [runs, *(heads[column::16] for column in range(16)), tails]


def piece(start_ms, end_ms, **notes):
    """On one CPU, "ping" and "pong" take turns of 10 ms.

    Each waits for the last 1 ms of the other's. The probes cost 1 us in each turn.
    """
    def owner(time_ms):
        return 100 + time_ms // 10 % 2

    def cost(time_ms):
        spent = struct.pack("<QQ", (time_ms - start_ms) * 100, 0)
        return time_ms * MS, NO_CPU, COST, 0, 0, NO_TID, spent

    records = [cost(start_ms)]
    records += [(start_ms * MS, NO_CPU, IDENTITY, 0, 0, tid,
                 struct.pack("<IIIIQII16s", tid, 1, tid, tid, 0, 0, 0, name))
                for tid, name in [(100, b"ping"), (101, b"pong")]]
    records.append((start_ms * MS, 0, RUNNING, 0, owner(start_ms), NO_TID, b""))
    for now in range(start_ms + 1, end_ms + 1):
        if now % 10 == 9:
            records.append((now * MS, 0, WAKING, 0, owner(now), owner(now + 1), b""))
        if now % 10 == 0:
            records.append((now * MS, 0, SWITCH, SLEEPING_AT_NICE_0, owner(now - 1), owner(now),
                            b""))
    records += [cost(end_ms), (end_ms * MS, NO_CPU, TICK, 0, 0, NO_TID, b"")]
    start = {"hostname": "box", "kernel": "6.12", "recorder_tid": 7, "cpus": [[0, 0, 0]], **notes}
    spent_ns = (end_ms - start_ms) * 100
    end = {"probe_ns": spent_ns, "probes": [["sched_switch", 0, end_ms - start_ms, 0, spent_ns]]}
    return (checked(struct.pack("<12sIII", b"\x89schedmon\r\n\x1a", 1, 0, 0)) +
            chunk(1, 0, 0, json.dumps(start).encode()) +
            chunk(2, 1, end_ms * MS, *streams_of(records)) +
            chunk(3, 2, end_ms * MS, json.dumps(end).encode()))
