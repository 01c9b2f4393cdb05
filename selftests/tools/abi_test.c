// SPDX-License-Identifier: GPL-2.0-only
/* The numbers and layouts that programs and stored traces rely on. Lines are only ever added. */
#include "kselftest_harness.h"
#include "native/chunk.h"
#include "uapi/netlink.h"
#include "uapi/ring.h"

/* The members, in order and with no padding, are these many bytes each. */
#define MEMBER(name, size) ({						\
	EXPECT_EQ(offset, offsetof(typeof(*layout), name));		\
	EXPECT_EQ(size, sizeof(layout->name));				\
	offset += size;							\
})

#define LAYOUT(type, size, ...) do {					\
	struct type *layout = NULL;					\
	size_t offset = 0;						\
									\
	__VA_ARGS__;							\
	EXPECT_EQ(size, sizeof(*layout));				\
} while (0)

/* These count up by one, from @first. */
#define NUMBERED(first, ...) do {					\
	const int values[] = { __VA_ARGS__ };				\
									\
	for (int i = 0; i < (int)ARRAY_SIZE(values); i++)		\
		EXPECT_EQ((first) + i, values[i]);			\
} while (0)

TEST(records)
{
	LAYOUT(schedmon_record, 16, MEMBER(type, 1), MEMBER(slots, 1), MEMBER(info, 2),
	       MEMBER(delta, 4), MEMBER(running, 4), MEMBER(tid, 4));
	LAYOUT(schedmon_migrate, 32, MEMBER(head, 16), MEMBER(from_cpu, 4));
	LAYOUT(schedmon_identity, 64, MEMBER(head, 16), MEMBER(pid, 4), MEMBER(parent_pid, 4),
	       MEMBER(ns_tid, 4), MEMBER(old_tid, 4), MEMBER(cgroup_id, 8), MEMBER(flags, 4),
	       MEMBER(autogroup, 4), MEMBER(name, 16));
	LAYOUT(schedmon_priority, 48, MEMBER(head, 16), MEMBER(nice, 1), MEMBER(rt_priority, 1),
	       MEMBER(normal_prio, 1), MEMBER(reserved0, 1), MEMBER(donor, 4),
	       MEMBER(runtime_ns, 8), MEMBER(deadline_ns, 8), MEMBER(period_ns, 8));
	LAYOUT(schedmon_affinity, 16, MEMBER(head, 16), MEMBER(words[0], 8));
	LAYOUT(schedmon_cgroup, 48, MEMBER(head, 16), MEMBER(id, 8), MEMBER(parent_id, 8),
	       MEMBER(quota_us, 8), MEMBER(period_us, 4), MEMBER(weight, 4), MEMBER(path[0], 1));
	LAYOUT(schedmon_throttle, 48, MEMBER(head, 16), MEMBER(cgroup_id, 8), MEMBER(quota_us, 8),
	       MEMBER(period_us, 4));
	LAYOUT(schedmon_pause, 32, MEMBER(head, 16), MEMBER(length_ns, 8));
	LAYOUT(schedmon_settings, 64, MEMBER(head, 16), MEMBER(id, 8), MEMBER(quota_us, 8),
	       MEMBER(burst_us, 8), MEMBER(period_us, 4), MEMBER(weight, 4), MEMBER(shares, 4));
	LAYOUT(schedmon_pid, 16, MEMBER(inode, 4), MEMBER(tid, 4), MEMBER(pid, 4));
	LAYOUT(schedmon_namespaces, 16, MEMBER(head, 16), MEMBER(levels[0], 16));
	LAYOUT(schedmon_sleep, 32, MEMBER(head, 16), MEMBER(stack, 4), MEMBER(device, 4),
	       MEMBER(object, 8));

	NUMBERED(1, SCHEDMON_REC_SWITCH, SCHEDMON_REC_WAKING, SCHEDMON_REC_WAKEUP_NEW,
		 SCHEDMON_REC_MIGRATE, SCHEDMON_REC_EXIT, SCHEDMON_REC_IDENTITY,
		 SCHEDMON_REC_PRIORITY, SCHEDMON_REC_AFFINITY, SCHEDMON_REC_CGROUP,
		 SCHEDMON_REC_THROTTLE, SCHEDMON_REC_UNTHROTTLE, SCHEDMON_REC_PAUSE,
		 SCHEDMON_REC_SETTINGS, SCHEDMON_REC_NAMESPACES, SCHEDMON_REC_SLEEP);
	NUMBERED(0, SCHEDMON_OBJECT_NONE, SCHEDMON_OBJECT_FUTEX, SCHEDMON_OBJECT_PIPE,
		 SCHEDMON_OBJECT_SOCKET, SCHEDMON_OBJECT_FILE, SCHEDMON_OBJECT_BLOCK_DEVICE,
		 SCHEDMON_OBJECT_CHAR_DEVICE);
	NUMBERED(1, SCHEDMON_SLEEP_CALL(0xc801), SCHEDMON_SLEEP_KIND(0xc801),
		 (SCHEDMON_SLEEP_IO_WAIT | SCHEDMON_SLEEP_FROZEN) >> 14);
	NUMBERED(0, SCHEDMON_STATE_RUNNABLE, SCHEDMON_STATE_PREEMPTED, SCHEDMON_STATE_YIELDED,
		 SCHEDMON_STATE_THROTTLED, SCHEDMON_STATE_SLEEPING, SCHEDMON_STATE_BLOCKED,
		 SCHEDMON_STATE_IO_WAIT, SCHEDMON_STATE_IDLE, SCHEDMON_STATE_STOPPED,
		 SCHEDMON_STATE_TRACED, SCHEDMON_STATE_PARKED, SCHEDMON_STATE_DEAD);
	NUMBERED(0, SCHEDMON_CONTEXT_TASK, SCHEDMON_CONTEXT_SOFTIRQ, SCHEDMON_CONTEXT_HARDIRQ);
	NUMBERED(0, SCHEDMON_IDENTITY_DUMP, SCHEDMON_IDENTITY_FORK, SCHEDMON_IDENTITY_EXEC,
		 SCHEDMON_IDENTITY_RENAME, SCHEDMON_IDENTITY_MOVE, SCHEDMON_IDENTITY_DEATH,
		 SCHEDMON_IDENTITY_AUTOGROUP);
	NUMBERED(0, SCHEDMON_PAUSE_BUDGET, SCHEDMON_PAUSE_DISABLED, SCHEDMON_PAUSE_OFFLINE);
	NUMBERED(1, SCHEDMON_INFO_STATE(0x0321), SCHEDMON_INFO_POLICY(0x0321),
		 SCHEDMON_INFO_PRIO(0x0321));
	NUMBERED(1, SCHEDMON_INFO_CPU(0x8001), SCHEDMON_INFO_CONTEXT(0x8001));
}

TEST(rings)
{
	LAYOUT(schedmon_clock, 24, MEMBER(ticks, 8), MEMBER(ns, 8), MEMBER(epoch, 4),
	       MEMBER(khz, 4));
	LAYOUT(schedmon_ring, 16, MEMBER(head, 8), MEMBER(dropped, 8));
	LAYOUT(schedmon_block, 80, MEMBER(seq, 8), MEMBER(used, 4), MEMBER(header_size, 2),
	       MEMBER(cpu, 2), MEMBER(clock, 24), MEMBER(records, 8), MEMBER(dropped, 8),
	       MEMBER(cost_cycles, 8), MEMBER(running, 4));
	LAYOUT(schedmon_info, 64, MEMBER(abi_version, 4), MEMBER(nr_cpus, 4), MEMBER(features, 8),
	       MEMBER(ring_size, 8), MEMBER(blocks_offset, 4), MEMBER(block_size, 4),
	       MEMBER(nr_blocks, 4));
	LAYOUT(schedmon_sync, 80, MEMBER(flags, 4), MEMBER(nr_rings, 4), MEMBER(now, 24),
	       MEMBER(watermark, 24));
	LAYOUT(schedmon_cursor, 24, MEMBER(cpu, 4), MEMBER(reserved, 4), MEMBER(seq, 8),
	       MEMBER(lost, 8));
	LAYOUT(schedmon_cursors, 16, MEMBER(cursors, 8), MEMBER(count, 4));
	LAYOUT(schedmon_trigger, 32, MEMBER(threshold_ns, 8));
	LAYOUT(schedmon_stall, 112, MEMBER(task, 64), MEMBER(time_ns, 8), MEMBER(wait_ns, 8),
	       MEMBER(cpu, 4), MEMBER(flags, 4), MEMBER(missed, 8));

	EXPECT_EQ(0x8040b960, SCHEDMON_IOC_INFO);
	EXPECT_EQ(0xc050b961, SCHEDMON_IOC_SYNC);
	EXPECT_EQ(0x4010b962, SCHEDMON_IOC_CURSORS);
	EXPECT_EQ(0xc004b963, SCHEDMON_IOC_TID);
	EXPECT_EQ(0x4020b964, SCHEDMON_IOC_TRIGGER);
	EXPECT_EQ(0x8070b965, SCHEDMON_IOC_STALL);
	EXPECT_EQ(0x4004b968, SCHEDMON_IOC_SLEEP_MIN);
}

#define COUNTER_NAME(id, name, ...)	#name " "
#define PROBE_NAME(id, name, ...)	name " "
#define EXPECT_PREFIX(prefix, text)	EXPECT_EQ(0, strncmp(prefix, text, strlen(prefix)))

TEST(netlink)
{
	LAYOUT(schedmon_cost, 24, MEMBER(calls, 8), MEMBER(cycles, 8), MEMBER(ns, 8));
	NUMBERED(1, SCHEDMON_CMD_GET_CONFIG, SCHEDMON_CMD_SET_CONFIG, SCHEDMON_CMD_GET_STATS,
		 SCHEDMON_CMD_GET_TASKS, SCHEDMON_CMD_GET_CGROUPS, SCHEDMON_CMD_GET_RECORDS,
		 SCHEDMON_CMD_GET_SLEEPS, SCHEDMON_CMD_GET_STACK);
	NUMBERED(1, SCHEDMON_A_PAD, SCHEDMON_A_ENABLE, SCHEDMON_A_COST_SAMPLE,
		 SCHEDMON_A_BUDGET_PPM,
		 SCHEDMON_A_BUFFER_KB, SCHEDMON_A_CLOCK, SCHEDMON_A_CYCLES_KHZ, SCHEDMON_A_VERSION,
		 SCHEDMON_A_CPU, SCHEDMON_A_NR_CPUS, SCHEDMON_A_UPTIME_NS, SCHEDMON_A_COUNTERS,
		 SCHEDMON_A_HISTOGRAM, SCHEDMON_A_COSTS, SCHEDMON_A_RECORDS, SCHEDMON_A_SEQ,
		 SCHEDMON_A_BLOCK, SCHEDMON_A_SLEEP_MIN_US, SCHEDMON_A_FROM_TICKS,
		 SCHEDMON_A_TO_TICKS, SCHEDMON_A_STACK, SCHEDMON_A_FRAMES);
	NUMBERED(0, SCHEDMON_CLOCK_COUNTER, SCHEDMON_CLOCK_MONOTONIC);
	EXPECT_PREFIX("switches preempted yielded throttled slept blocked other from_idle wakeups "
		      "wakeups_local wakeups_remote migrations migrations_out "
		      "migration_balance waits "
		      "wait_ns unknown_waits records dropped lost backlog_max_bytes task_misses "
		      "throttle_misses reader_ns ", SCHEDMON_COUNTERS(COUNTER_NAME));
	EXPECT_PREFIX("switch waking wakeup migrate queue task cgroup deferred sleep ",
		      SCHEDMON_PROBES(PROBE_NAME));
}

TEST(trace_file)
{
	LAYOUT(file_header, 28, MEMBER(magic, 12), MEMBER(version, 4), MEMBER(incompatible, 4),
	       MEMBER(compatible, 4), MEMBER(crc, 4));
	LAYOUT(chunk_header, 32, MEMBER(magic, 4), MEMBER(type, 4), MEMBER(number, 4),
	       MEMBER(size, 4), MEMBER(watermark_ns, 8), MEMBER(payload_crc, 4), MEMBER(crc, 4));
	LAYOUT(run, 16, MEMBER(start_ns, 8), MEMBER(nr_records, 4), MEMBER(cpu, 4));
	LAYOUT(record_loss, 32, MEMBER(head, 16), MEMBER(events, 8), MEMBER(until_ns, 8));
	LAYOUT(record_cost, 32, MEMBER(head, 16), MEMBER(cost.probe_ns, 8),
	       MEMBER(cost.reader_ns, 8));
	LAYOUT(record_balance, 48, MEMBER(head, 16), MEMBER(balance.attempts, 8),
	       MEMBER(balance.balanced, 8), MEMBER(balance.failed, 8),
	       MEMBER(balance.tasks_pulled, 8));
	NUMBERED(1, CHUNK_START, CHUNK_RECORDS, CHUNK_END);
	NUMBERED(128, RECORD_RUNNING, RECORD_TICK, RECORD_LOSS, RECORD_COST, RECORD_BALANCE);
	NUMBERED(0, LOSS_OVERRUN, LOSS_BUDGET, LOSS_DISABLED, LOSS_DAMAGED);
}

TEST_HARNESS_MAIN
