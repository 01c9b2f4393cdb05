/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * schedmon's counters and probes. These tables drive debugfs, netlink and the tools, and grow only
 * at the end.
 *
 * Each counter is kept for each CPU, from load. These hold in every reading:
 *
 *	switches = preempted + yielded + throttled + slept + blocked + other + from_idle
 *	wakeups = wakeups_local + wakeups_remote
 *	migration_balance = migrations - migrations_out
 *	waits = the sum of the histogram
 *
 * And these hold for the totals, at rest:
 *
 *	migration_balance = 0
 *	waits + unknown_waits = the switches to a task other than idle
 */
#ifndef _UAPI_SCHEDMON_COUNTERS_H
#define _UAPI_SCHEDMON_COUNTERS_H

/* How a counter's values on the CPUs make its total. */
enum schedmon_kind {
	SCHEDMON_KIND_COUNT,	/* they add up, and never fall */
	SCHEDMON_KIND_SIGNED,	/* they add up, in two's complement */
	SCHEDMON_KIND_PEAK,	/* the largest */
};

/* X(ID, name, kind, unit, meaning) */
#define SCHEDMON_COUNTERS(X)									\
	X(SWITCHES, switches, COUNT, "", "context switches")					\
	X(PREEMPTED, preempted, COUNT, "", "switches from a task that could still run")		\
	X(YIELDED, yielded, COUNT, "", "switches from a task in sched_yield()")			\
	X(THROTTLED, throttled, COUNT, "", "switches from a task out of CPU quota")		\
	X(SLEPT, slept, COUNT, "", "switches from a task that went to sleep")			\
	X(BLOCKED, blocked, COUNT, "", "switches from a task in an uninterruptible sleep")	\
	X(OTHER, other, COUNT, "", "switches from a stopped, parked or dead task")		\
	X(FROM_IDLE, from_idle, COUNT, "", "switches from the idle task")			\
	X(WAKEUPS, wakeups, COUNT, "", "wakeups made")						\
	X(WAKEUPS_LOCAL, wakeups_local, COUNT, "", "wakeups of a task last on the same CPU")	\
	X(WAKEUPS_REMOTE, wakeups_remote, COUNT, "", "wakeups of a task last on another CPU")	\
	X(MIGRATIONS, migrations, COUNT, "", "tasks moved in from another CPU")			\
	X(MIGRATIONS_OUT, migrations_out, COUNT, "", "tasks moved out to another CPU")		\
	X(MIGRATION_BALANCE, migration_balance, SIGNED, "", "tasks moved in, less those out")	\
	X(WAITS, waits, COUNT, "", "waits for a CPU that have ended")				\
	X(WAIT_NS, wait_ns, COUNT, "ns", "time in those waits, booked as each ends")		\
	X(UNKNOWN_WAITS, unknown_waits, COUNT, "", "waits whose start was not seen")		\
	X(RECORDS, records, COUNT, "", "records written")					\
	X(DROPPED, dropped, COUNT, "", "records not written, because of the budget")		\
	X(LOST, lost, COUNT, "", "records that attached readers missed")			\
	X(BACKLOG_MAX_BYTES, backlog_max_bytes, PEAK, "bytes", "the most a reader was behind")	\
	X(TASK_MISSES, task_misses, COUNT, "", "times that the task table had no room")		\
	X(THROTTLE_MISSES, throttle_misses, COUNT, "", "throttles that could not be tracked")	\
	X(READER_NS, reader_ns, COUNT, "ns", "CPU time of attached readers")			\
	X(THROTTLES, throttles, COUNT, "", "times that a cgroup's quota held tasks on a CPU")	\
	X(THROTTLED_NS, throttled_ns, COUNT, "ns", "time in those, booked as each ends")

/* X(ID, name, what it hooks) */
#define SCHEDMON_PROBES(X)									\
	X(SWITCH, "switch", "sched_switch")							\
	X(WAKING, "waking", "sched_waking")							\
	X(WAKEUP, "wakeup", "sched_wakeup, to see a task run into a quota")			\
	X(MIGRATE, "migrate", "sched_migrate_task")						\
	X(QUEUE, "queue", "the ends of throttles, while quotas are being hit")			\
	X(TASK, "task", "fork, first wakeup, exec, rename, exit and inheritance")		\
	X(CGROUP, "cgroup", "cgroups made, joined and removed")					\
	X(DEFERRED, "deferred", "no probe: waking readers, and looking for overdue waits")	\
	X(SLEEP, "sleep", "no probe: finding out where a task has slept for long")		\
	X(HARDIRQ, "hardirq", "the entry and exit of interrupt handlers")			\
	X(VECTOR, "vector", "the entry and exit of x86's local timer and IPIs")			\
	X(SOFTIRQ, "softirq", "the entry and exit of softirqs")					\
	X(RECLAIM, "reclaim", "direct reclaim and compaction")

#define SCHEDMON_COUNTER_ID(id, ...)	SCHEDMON_COUNTER_##id,
#define SCHEDMON_PROBE_ID(id, ...)	SCHEDMON_PROBE_##id,

enum schedmon_counter {
	SCHEDMON_COUNTERS(SCHEDMON_COUNTER_ID)
	SCHEDMON_NR_COUNTERS
};

enum schedmon_probe {
	SCHEDMON_PROBES(SCHEDMON_PROBE_ID)
	SCHEDMON_NR_PROBES
};

/* Bucket n of the histogram counts waits from 2^n ns to just under 2^(n+1). Bucket 0 also has 0. */
#define SCHEDMON_NR_BUCKETS	64

#endif
