/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * schedmon's generic netlink family. Every command needs CAP_SYS_ADMIN in the initial user
 * namespace. Requests are validated strictly, and a refusal carries an extended ack. Replies gain
 * attributes, and their arrays gain elements: ignore those that you do not know.
 *
 * SCHEDMON_CMD_GET_CONFIG (do)
 *	Replies with ENABLE, COST_SAMPLE, BUDGET_PPM, SLEEP_MIN_US, BUFFER_KB, CLOCK, CYCLES_KHZ
 *	and VERSION.
 *
 * SCHEDMON_CMD_SET_CONFIG (do)
 *	Takes any of ENABLE, COST_SAMPLE, BUDGET_PPM and SLEEP_MIN_US. All take effect, or none.
 *
 * SCHEDMON_CMD_GET_STATS (do, dump)
 *	Replies with UPTIME_NS, NR_CPUS, COUNTERS, HISTOGRAM and COSTS. A do gives the totals. A
 *	dump gives one message, with CPU, for each CPU that has been online. Nothing resets them.
 *
 * SCHEDMON_CMD_GET_TASKS (dump)
 *	Each message has RECORDS: one live task's identity, priority, affinity and any
 *	namespaces. A task that lives throughout the dump is in it exactly once.
 *
 * SCHEDMON_CMD_GET_CGROUPS (dump)
 *	Each message has RECORDS: one cgroup, and its settings.
 *
 * SCHEDMON_CMD_GET_RECORDS (dump)
 *	Takes CPU, and optionally SEQ, the first block wanted. Each message has CPU, SEQ and BLOCK,
 *	oldest first, up to the block that was open when the dump began. A block that is
 *	overwritten meanwhile is left out, and the next one's header shows how much was lost.
 *	Each read() needs room for a whole block: 8 KiB is enough.
 *
 * SCHEDMON_CMD_GET_SLEEPS (dump)
 *	Each message has RECORDS: one sleep that is still going on, and has lasted sleep_min_us.
 *	Optionally, it must have reached that length after FROM_TICKS, and by TO_TICKS.
 *
 * SCHEDMON_CMD_GET_STACK (do)
 *	Takes STACK, and replies with FRAMES. That is empty if the stack has made way for newer
 *	ones. An id means one stack for as long as the module is loaded.
 *
 * The multicast group SCHEDMON_GENL_GROUP_CONFIG carries the reply of SCHEDMON_CMD_GET_CONFIG after
 * each change, through any interface. No task's data is ever multicast.
 */
#ifndef _UAPI_SCHEDMON_NETLINK_H
#define _UAPI_SCHEDMON_NETLINK_H

#include <linux/types.h>

#include "counters.h"

#define SCHEDMON_GENL_NAME		"schedmon"
#define SCHEDMON_GENL_VERSION		1
#define SCHEDMON_GENL_GROUP_CONFIG	"config"

#define SCHEDMON_MAX_COST_SAMPLE	10000
#define SCHEDMON_MAX_BUDGET_PPM		1000000
#define SCHEDMON_MAX_SLEEP_MIN_US	3600000000U
#define SCHEDMON_MAX_FRAMES		32

enum schedmon_cmd {
	SCHEDMON_CMD_UNSPEC,
	SCHEDMON_CMD_GET_CONFIG,
	SCHEDMON_CMD_SET_CONFIG,
	SCHEDMON_CMD_GET_STATS,
	SCHEDMON_CMD_GET_TASKS,
	SCHEDMON_CMD_GET_CGROUPS,
	SCHEDMON_CMD_GET_RECORDS,
	SCHEDMON_CMD_GET_SLEEPS,
	SCHEDMON_CMD_GET_STACK,
};

enum schedmon_attr {
	SCHEDMON_A_UNSPEC,
	SCHEDMON_A_PAD,
	SCHEDMON_A_ENABLE,	/* u32: 0 or 1. With 0, no probe is registered */
	SCHEDMON_A_COST_SAMPLE,	/* u32: one call in this many is timed, from 1 */
	SCHEDMON_A_BUDGET_PPM,	/* u32: each CPU's share of time for the probes; 0 for no limit */
	SCHEDMON_A_BUFFER_KB,	/* u32: each ring's size */
	SCHEDMON_A_CLOCK,	/* u32: enum schedmon_clock_source */
	SCHEDMON_A_CYCLES_KHZ,	/* u32: the measured rate of the cycle counter */
	SCHEDMON_A_VERSION,	/* string: the module's */
	SCHEDMON_A_CPU,		/* u32 */
	SCHEDMON_A_NR_CPUS,	/* u32: the CPUs that the message covers */
	SCHEDMON_A_UPTIME_NS,	/* u64: time since load */
	SCHEDMON_A_COUNTERS,	/* an array of u64, indexed by enum schedmon_counter */
	SCHEDMON_A_HISTOGRAM,	/* an array of SCHEDMON_NR_BUCKETS u64 */
	SCHEDMON_A_COSTS,	/* an array of struct schedmon_cost, by enum schedmon_probe */
	SCHEDMON_A_RECORDS,	/* records, as in records.h, with no time and no @running */
	SCHEDMON_A_SEQ,		/* u64: a block's number */
	SCHEDMON_A_BLOCK,	/* the used part of a block, as in ring.h */
	SCHEDMON_A_SLEEP_MIN_US, /* u32: a sleep of this length is explained */
	SCHEDMON_A_FROM_TICKS,	/* u64: a time, as in struct schedmon_clock */
	SCHEDMON_A_TO_TICKS,	/* u64: the same */
	SCHEDMON_A_STACK,	/* u32: as in struct schedmon_sleep */
	SCHEDMON_A_FRAMES,	/* string: a line for each function, the innermost first; or "?" */

	__SCHEDMON_A_MAX,
	SCHEDMON_A_MAX = __SCHEDMON_A_MAX - 1
};

enum schedmon_clock_source {
	SCHEDMON_CLOCK_COUNTER,		/* the cycle counter */
	SCHEDMON_CLOCK_MONOTONIC,	/* where the CPUs' counters cannot be compared */
};

/* What one probe has cost, the calibrated part that it cannot see included. It never falls. */
struct schedmon_cost {
	__u64 calls;	/* up to the last one that was timed */
	__u64 cycles;
	__u64 ns;
};

#endif
