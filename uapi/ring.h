/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * schedmon's rings, and the device that maps them. Opening it needs CAP_SYS_ADMIN in the initial
 * user namespace.
 *
 * Each CPU that has been online has a ring: a struct schedmon_ring and then, from @blocks_offset,
 * @nr_blocks blocks. To map it, pass @ring_size, PROT_READ, MAP_SHARED and an offset of the CPU's
 * number times the page size. A CPU that has no ring yet gives ENXIO.
 *
 * Blocks are numbered from 1, and block n lies at index n % @nr_blocks. The writer never waits: it
 * overwrites the oldest block. Readers write nothing, so any number can run. To read block n:
 *
 *	1. Load the ring's @head, with acquire. Block n is complete if n < head, and still growing
 *	   if n == head.
 *	2. Load the block's @seq, and then its @used, each with acquire.
 *	3. Copy the first @used bytes.
 *	4. After a read barrier, load @seq again. Unless both loads gave n, the block has been
 *	   overwritten: discard the copy, and go on from a newer block.
 *
 * The difference between a block's @records and the number of the record that you expected next is
 * exactly what you lost. So, at rest, written = read + lost.
 */
#ifndef _UAPI_SCHEDMON_RING_H
#define _UAPI_SCHEDMON_RING_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "records.h"

#define SCHEDMON_DEVICE		"/dev/schedmon"

/* Raised when something is added. Nothing is ever changed or removed. */
#define SCHEDMON_ABI_VERSION	3

/**
 * struct schedmon_clock - one moment, on the records' clock and on CLOCK_MONOTONIC
 * @ticks: the records' clock, which all CPUs share
 * @ns: CLOCK_MONOTONIC, in the initial time namespace
 * @epoch: raised each time recording starts, as after a suspend. Ticks compare only within one
 * @khz: the nominal rate of @ticks. NTP slews @ns, so interpolate between pairs where you can
 */
struct schedmon_clock {
	__u64 ticks;
	__u64 ns;
	__u32 epoch;
	__u32 khz;
};

/**
 * struct schedmon_ring - the start of a CPU's mapping
 * @head: the number of the newest block, or 0 before the first
 * @dropped: records that the CPU has not written because of the budget
 */
struct schedmon_ring {
	__u64 head;
	__u64 dropped;
};

/**
 * struct schedmon_block - the start of a block, which is all that decoding it needs
 * @seq: its number, or 0 while it is being reset
 * @used: bytes filled, from the block's start
 * @header_size: where the first record starts
 * @cpu: the writer
 * @clock: when it was opened
 * @records: records that the CPU wrote before this block
 * @dropped: the ring's @dropped when it was opened
 * @cost_cycles: what the CPU's probes had cost by then
 * @running: the task that was on the CPU
 * @reserved: zero
 */
struct schedmon_block {
	__u64 seq;
	__u32 used;
	__u16 header_size;
	__u16 cpu;
	struct schedmon_clock clock;
	__u64 records;
	__u64 dropped;
	__u64 cost_cycles;
	__u32 running;
	__u32 reserved[3];
};

/* Each feature is a set of probes. Version 1 has only the first bit, and all but SETTINGS. */

/* The kernel can throttle a cgroup, and the module records it. */
#define SCHEDMON_FEATURE_THROTTLING	(1ULL << 0)
/* Changes of a cgroup's settings, and of autogroups, are recorded as they happen. */
#define SCHEDMON_FEATURE_SETTINGS	(1ULL << 1)
/* Forks, execs, renames and exits are recorded, and so are tasks' pid namespaces. */
#define SCHEDMON_FEATURE_TASKS		(1ULL << 2)
/* Priority inheritance is recorded as it happens. */
#define SCHEDMON_FEATURE_INHERITANCE	(1ULL << 3)
/* Cgroups are recorded as they are made, joined and removed. */
#define SCHEDMON_FEATURE_CGROUPS	(1ULL << 4)
/* Long sleeps are explained. */
#define SCHEDMON_FEATURE_SLEEPS		(1ULL << 5)
/* The time in hardirqs and softirqs is recorded. */
#define SCHEDMON_FEATURE_INTERRUPTS	(1ULL << 6)
/* Timers that wake a task late are recorded. */
#define SCHEDMON_FEATURE_TIMERS		(1ULL << 7)
/* The time that a host takes from its virtual CPUs is recorded. */
#define SCHEDMON_FEATURE_STEAL		(1ULL << 8)
/* The time in which tasks reclaim or compact memory is recorded. */
#define SCHEDMON_FEATURE_RECLAIM	(1ULL << 9)
/* Deadline tasks that run out of their budget are recorded. */
#define SCHEDMON_FEATURE_LIMITS		(1ULL << 10)

/**
 * struct schedmon_info - the layout, which is fixed while the module is loaded
 * @abi_version: SCHEDMON_ABI_VERSION
 * @nr_cpus: the highest possible CPU's number, plus one
 * @features: SCHEDMON_FEATURE_*
 * @ring_size: bytes in a mapping
 * @blocks_offset: where its first block lies
 * @block_size: bytes in a block
 * @nr_blocks: a power of two
 * @reserved: zero
 */
struct schedmon_info {
	__u32 abi_version;
	__u32 nr_cpus;
	__u64 features;
	__u64 ring_size;
	__u32 blocks_offset;
	__u32 block_size;
	__u32 nr_blocks;
	__u32 reserved[7];
};

/* Interrupt every CPU, so that the watermark is now. Without it, no CPU is disturbed. */
#define SCHEDMON_SYNC_NOW	(1U << 0)

/**
 * struct schedmon_sync - the time, and how much of the past is visible
 * @flags: in: SCHEDMON_SYNC_*
 * @nr_rings: out: rings that exist. When it grows, there is another to map
 * @now: out
 * @watermark: out: the @now of an earlier call, or zeroes. No CPU is still to publish a record from
 *	before it, so a merge of the rings can go this far
 * @reserved: must be zero
 */
struct schedmon_sync {
	__u32 flags;
	__u32 nr_rings;
	struct schedmon_clock now;
	struct schedmon_clock watermark;
	__u64 reserved[3];
};

/**
 * struct schedmon_cursor - how far a reader is in one ring
 * @cpu: the ring
 * @reserved: must be zero
 * @seq: the block that it will read next
 * @lost: records that it has missed in this ring since it opened the device
 */
struct schedmon_cursor {
	__u32 cpu;
	__u32 reserved;
	__u64 seq;
	__u64 lost;
};

/**
 * struct schedmon_cursors - a reader's report
 * @cursors: the address of an array of struct schedmon_cursor
 * @count: its length, at most schedmon_info.nr_cpus
 * @reserved: must be zero
 *
 * poll() gives POLLIN while a ring is a quarter full, measured from its reported cursor. The
 * reports also feed the counters "lost" and "backlog_max_bytes", and the calling thread's CPU time
 * between two of them is added to "reader_ns".
 */
struct schedmon_cursors {
	__u64 cursors;
	__u32 count;
	__u32 reserved;
};

#define SCHEDMON_MIN_THRESHOLD_NS	1000ULL
#define SCHEDMON_MAX_THRESHOLD_NS	(3600 * 1000000000ULL)

enum schedmon_stall_kind {
	SCHEDMON_STALL_WAIT,		/* for a CPU */
	SCHEDMON_STALL_LATE_TIMER,	/* from a timer's expiry to the wakeup that it makes */
	SCHEDMON_STALL_SLEEP,		/* one that the module explains */
	SCHEDMON_NR_STALL_KINDS
};

/**
 * struct schedmon_trigger - ask to be told of stalls
 * @threshold_ns: this open file's own threshold, or 0 for none
 * @kinds: a bit for each enum schedmon_stall_kind that is wanted; 0 means waits
 * @reserved: must be zero
 *
 * poll() gives POLLPRI while a stall is queued. A wait is reported when it ends, and also once
 * while it is overdue and still open, which is checked ten times a second. The other kinds are
 * reported only as they end.
 */
struct schedmon_trigger {
	__u64 threshold_ns;
	__u64 kinds;
	__u64 reserved[2];
};

#define SCHEDMON_STALL_OPEN	(1U << 0)

/**
 * struct schedmon_stall - a wait, late timer or sleep that passed the threshold
 * @task: the waiter. Its @head has only @type, @slots and @tid
 * @time_ns: when it was seen, on CLOCK_MONOTONIC
 * @wait_ns: its length by then
 * @cpu: where the task was queued
 * @flags: SCHEDMON_STALL_*
 * @missed: stalls that did not fit this file's queue since the last one was taken
 * @kind: enum schedmon_stall_kind
 * @reserved: zero
 */
struct schedmon_stall {
	struct schedmon_identity task;
	__u64 time_ns;
	__u64 wait_ns;
	__u32 cpu;
	__u32 flags;
	__u64 missed;
	__u64 kind;
	__u64 reserved;
};

#define SCHEDMON_IOC_MAGIC	0xb9

#define SCHEDMON_IOC_INFO	_IOR(SCHEDMON_IOC_MAGIC, 0x60, struct schedmon_info)
#define SCHEDMON_IOC_SYNC	_IOWR(SCHEDMON_IOC_MAGIC, 0x61, struct schedmon_sync)
#define SCHEDMON_IOC_CURSORS	_IOW(SCHEDMON_IOC_MAGIC, 0x62, struct schedmon_cursors)
/* Turns a tid in the caller's pid namespace into the one in the records, or gives ESRCH. */
#define SCHEDMON_IOC_TID	_IOWR(SCHEDMON_IOC_MAGIC, 0x63, __u32)
#define SCHEDMON_IOC_TRIGGER	_IOW(SCHEDMON_IOC_MAGIC, 0x64, struct schedmon_trigger)
/* Takes the oldest queued stall, or gives EAGAIN. */
#define SCHEDMON_IOC_STALL	_IOR(SCHEDMON_IOC_MAGIC, 0x65, struct schedmon_stall)
/*
 * Sets this open file's own sleep_min_us, which is otherwise the module's. While any file is open,
 * the least of theirs is in force.
 */
#define SCHEDMON_IOC_SLEEP_MIN	_IOW(SCHEDMON_IOC_MAGIC, 0x68, __u32)

#endif
