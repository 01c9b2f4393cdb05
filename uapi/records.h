/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * schedmon's records: what the rings hold, and what netlink dumps.
 *
 * A record is a whole number of 16-byte slots in the machine's byte order. The first slot is
 * always a struct schedmon_record, and the frequent records have no other.
 *
 * Compatibility:
 *  - New types are added. Skip a type that you do not know by its @slots, but still add its
 *    @delta to your clock.
 *  - A record grows only at its end, or into reserved members, which are written as zero. A record
 *    that ends in an array does not grow.
 *  - New values are added to the enums. Treat one that you do not know as "unknown".
 *
 * Tids are those of the initial pid namespace. Every CPU's idle task has tid 0.
 */
#ifndef _UAPI_SCHEDMON_RECORDS_H
#define _UAPI_SCHEDMON_RECORDS_H

#include <linux/types.h>

#define SCHEDMON_SLOT_SIZE	16
#define SCHEDMON_NO_TID		0xffffffffU
#define SCHEDMON_NAME_SIZE	16
#define SCHEDMON_PATH_SIZE	1024

/**
 * struct schedmon_record - the first slot of every record
 * @type: enum schedmon_record_type
 * @slots: the record's length in slots, this one included
 * @info: depends on @type
 * @delta: clock ticks since the block's previous record, or since the block's clock
 * @running: the task that was on the CPU that wrote the record
 * @tid: the task that the record is about, or SCHEDMON_NO_TID
 */
struct schedmon_record {
	__u8 type;
	__u8 slots;
	__u16 info;
	__u32 delta;
	__u32 running;
	__u32 tid;
};

/**
 * enum schedmon_record_type - what a record says
 * @SCHEDMON_REC_SWITCH: @running leaves the CPU and @tid takes it. @info has the state of the
 *	first, and the policy and priority of the second.
 * @SCHEDMON_REC_WAKING: @tid is woken. @info has the context and the CPU that the task last ran
 *	on; a migration follows if it is queued elsewhere. The task may still be running, and may
 *	never have slept.
 * @SCHEDMON_REC_WAKEUP_NEW: a new task's first wakeup. @info is as above, with its first CPU.
 * @SCHEDMON_REC_MIGRATE: struct schedmon_migrate. A sleeping task can be migrated too.
 * @SCHEDMON_REC_EXIT: @tid begins to exit. It runs on until it leaves in SCHEDMON_STATE_DEAD.
 * @SCHEDMON_REC_IDENTITY: struct schedmon_identity
 * @SCHEDMON_REC_PRIORITY: struct schedmon_priority
 * @SCHEDMON_REC_AFFINITY: struct schedmon_affinity
 * @SCHEDMON_REC_CGROUP: struct schedmon_cgroup
 * @SCHEDMON_REC_THROTTLE: struct schedmon_throttle
 * @SCHEDMON_REC_UNTHROTTLE: struct schedmon_throttle
 * @SCHEDMON_REC_PAUSE: struct schedmon_pause
 * @SCHEDMON_REC_SETTINGS: struct schedmon_settings
 * @SCHEDMON_REC_NAMESPACES: struct schedmon_namespaces
 * @SCHEDMON_REC_SLEEP: struct schedmon_sleep
 * @SCHEDMON_REC_INTERRUPTS: this type and the next 15 are those of interrupts.h
 * @SCHEDMON_REC_USER: the module never writes this type or a higher one. Tools use them for their
 *	own records.
 */
enum schedmon_record_type {
	SCHEDMON_REC_SWITCH = 1,
	SCHEDMON_REC_WAKING = 2,
	SCHEDMON_REC_WAKEUP_NEW = 3,
	SCHEDMON_REC_MIGRATE = 4,
	SCHEDMON_REC_EXIT = 5,
	SCHEDMON_REC_IDENTITY = 6,
	SCHEDMON_REC_PRIORITY = 7,
	SCHEDMON_REC_AFFINITY = 8,
	SCHEDMON_REC_CGROUP = 9,
	SCHEDMON_REC_THROTTLE = 10,
	SCHEDMON_REC_UNTHROTTLE = 11,
	SCHEDMON_REC_PAUSE = 12,
	SCHEDMON_REC_SETTINGS = 13,
	SCHEDMON_REC_NAMESPACES = 14,
	SCHEDMON_REC_SLEEP = 15,
	SCHEDMON_REC_INTERRUPTS = 32,
	SCHEDMON_REC_USER = 128,
};

/* How a task left its CPU. The first four leave it runnable. */
enum schedmon_state {
	SCHEDMON_STATE_RUNNABLE = 0,	/* preempted on its way to userspace; the idle task */
	SCHEDMON_STATE_PREEMPTED = 1,	/* preempted in the kernel */
	SCHEDMON_STATE_YIELDED = 2,	/* in sched_yield() */
	SCHEDMON_STATE_THROTTLED = 3,	/* a cgroup's CPU quota ran out */
	SCHEDMON_STATE_SLEEPING = 4,
	SCHEDMON_STATE_BLOCKED = 5,	/* uninterruptible, on an RT lock, or frozen */
	SCHEDMON_STATE_IO_WAIT = 6,	/* uninterruptible, for I/O */
	SCHEDMON_STATE_IDLE = 7,	/* a kernel thread with nothing to do */
	SCHEDMON_STATE_STOPPED = 8,
	SCHEDMON_STATE_TRACED = 9,
	SCHEDMON_STATE_PARKED = 10,
	SCHEDMON_STATE_DEAD = 11,	/* its last switch: the tid may now be reused */
};

/* What made a wakeup. Only in task context is @running the waker. */
enum schedmon_context {
	SCHEDMON_CONTEXT_TASK = 0,
	SCHEDMON_CONTEXT_SOFTIRQ = 1,
	SCHEDMON_CONTEXT_HARDIRQ = 2,
};

/*
 * @info of a switch or a priority record. A priority is the kernel's effective one, in which lower
 * is more urgent: 0 to 99 real-time, 100 to 139 nice, and SCHEDMON_PRIO_DEADLINE above them all.
 */
#define SCHEDMON_INFO_POLICY_SHIFT	4
#define SCHEDMON_INFO_PRIO_SHIFT	8
#define SCHEDMON_INFO_STATE(info)	((info) & 0xf)
#define SCHEDMON_INFO_POLICY(info)	((info) >> SCHEDMON_INFO_POLICY_SHIFT & 0xf)
#define SCHEDMON_INFO_PRIO(info)	((info) >> SCHEDMON_INFO_PRIO_SHIFT)
#define SCHEDMON_PRIO_DEADLINE		0xff

/* @info of a wakeup, a migration (the destination) or a throttle. Only a wakeup has a context. */
#define SCHEDMON_INFO_CONTEXT_SHIFT	14
#define SCHEDMON_INFO_CPU(info)		((info) & 0x3fff)
#define SCHEDMON_INFO_CONTEXT(info)	((info) >> SCHEDMON_INFO_CONTEXT_SHIFT)

struct schedmon_migrate {
	struct schedmon_record head;
	__u32 from_cpu;
	__u32 reserved[3];
};

/* @info of an identity record: why it was written. */
enum schedmon_identity_cause {
	SCHEDMON_IDENTITY_DUMP = 0,
	SCHEDMON_IDENTITY_FORK = 1,	/* @running is the creator */
	SCHEDMON_IDENTITY_EXEC = 2,
	SCHEDMON_IDENTITY_RENAME = 3,
	SCHEDMON_IDENTITY_MOVE = 4,	/* to another cgroup */
	SCHEDMON_IDENTITY_DEATH = 5,	/* just before its last switch */
	/* Before and after its process changes autogroup, or its autogroup changes nice value. */
	SCHEDMON_IDENTITY_AUTOGROUP = 6,
};

#define SCHEDMON_TASK_KTHREAD	(1U << 0)
/* In a move: all threads of its process move too. Only SCHEDMON_MAX_MOVES of them get a record. */
#define SCHEDMON_TASK_MOVES_ALL	(1U << 1)
#define SCHEDMON_MAX_MOVES	64

/* The top byte of an identity's @flags is the nice value of its autogroup. */
#define SCHEDMON_TASK_NICE_SHIFT		24
#define SCHEDMON_TASK_AUTOGROUP_NICE(flags)	((__s8)((flags) >> SCHEDMON_TASK_NICE_SHIFT))

/**
 * struct schedmon_identity - who a task is
 * @head: see above
 * @pid: its thread group
 * @parent_pid: its parent's thread group, or 0 once it has been reaped
 * @ns_tid: its tid in its own pid namespace, or 0 once it has been reaped
 * @old_tid: its tid before an exec, in which a thread takes its leader's; otherwise @head.tid
 * @cgroup_id: its cgroup in the hierarchy that has the CPU controller, or 0
 * @flags: SCHEDMON_TASK_*
 * @autogroup: the N of /autogroup-N if the task is scheduled in one, or 0
 * @name: any bytes, padded with NULs
 *
 * Names are in no other record. Every task in a ring is either alive, and so in the netlink task
 * dump, or has a record with SCHEDMON_IDENTITY_DEATH.
 */
struct schedmon_identity {
	struct schedmon_record head;
	__u32 pid;
	__u32 parent_pid;
	__u32 ns_tid;
	__u32 old_tid;
	__u64 cgroup_id;
	__u32 flags;
	__u32 autogroup;
	char name[SCHEDMON_NAME_SIZE];
};

/**
 * struct schedmon_pid - a task's numbers in one pid namespace
 * @inode: the namespace, as stat() gives it for /proc/PID/ns/pid
 * @tid: the task
 * @pid: its thread group
 * @reserved: zero
 */
struct schedmon_pid {
	__u32 inode;
	__u32 tid;
	__u32 pid;
	__u32 reserved;
};

/*
 * A task's numbers in each pid namespace below the initial one, outermost first; @info counts them.
 * Written at its fork, exec and exit, and in a dump, unless it is in the initial namespace.
 */
struct schedmon_namespaces {
	struct schedmon_record head;
	struct schedmon_pid levels[];
};

/**
 * struct schedmon_priority - a task's policy and priority
 * @head: @info has the policy and the effective priority
 * @nice: kept, though unused, under a real-time policy
 * @rt_priority: as in sched_setscheduler(), where higher is more urgent
 * @normal_prio: the priority without inheritance
 * @reserved0: zero
 * @donor: the task that lends the effective priority, or SCHEDMON_NO_TID
 * @runtime_ns: under the deadline policy, as in sched_setattr(); otherwise 0
 * @deadline_ns: the same. A record of two slots ends before this
 * @period_ns: the same
 *
 * Inheritance is recorded as it happens. The kernel announces no other change, so it is recorded
 * when noticed: wherever a wait of the task starts or ends. A record may restate the last one.
 */
struct schedmon_priority {
	struct schedmon_record head;
	__s8 nice;
	__u8 rt_priority;
	__u8 normal_prio;
	__u8 reserved0;
	__u32 donor;
	__u64 runtime_ns;
	__u64 deadline_ns;
	__u64 period_ns;
};

/*
 * The CPUs that a task may use: CPU n is bit n % 64 of word n / 64, and @info counts the words. A
 * change is noticed at the task's next switch-in or migration. A record may restate the last one.
 */
struct schedmon_affinity {
	struct schedmon_record head;
	__u64 words[];
};

/**
 * struct schedmon_cgroup - a cgroup, as it is made, joined, removed or dumped
 * @head: see above
 * @id: the inode number of its directory
 * @parent_id: 0 for the root
 * @quota_us: its CPU time in each period, or 0 for no limit
 * @period_us: 0 if it has no CPU controller of its own
 * @weight: as in cpu.weight, or 0 if it has no CPU controller of its own
 * @path: from the hierarchy's root; ends in a NUL, and is cut at SCHEDMON_PATH_SIZE
 */
struct schedmon_cgroup {
	struct schedmon_record head;
	__u64 id;
	__u64 parent_id;
	__u64 quota_us;
	__u32 period_us;
	__u32 weight;
	char path[];
};

/* @info of a settings record. */
#define SCHEDMON_SETTINGS_IDLE	(1U << 0)	/* cpu.idle is 1 */
#define SCHEDMON_SETTINGS_V1	(1U << 1)	/* the hierarchy is of version 1 */

/**
 * struct schedmon_settings - all of a cgroup's settings for the CPU controller
 * @head: @info has SCHEDMON_SETTINGS_*
 * @id: the cgroup
 * @quota_us: as in struct schedmon_cgroup
 * @burst_us: as in cpu.max.burst
 * @period_us: as in struct schedmon_cgroup
 * @weight: as in struct schedmon_cgroup
 * @shares: as in version 1's cpu.shares
 * @reserved: zero
 *
 * One follows each struct schedmon_cgroup. With SCHEDMON_FEATURE_SETTINGS, one is also written
 * before and after each write to a file of the controller, and when a cgroup gains or loses it.
 */
struct schedmon_settings {
	struct schedmon_record head;
	__u64 id;
	__u64 quota_us;
	__u64 burst_us;
	__u32 period_us;
	__u32 weight;
	__u32 shares;
	__u32 reserved[3];
};

/**
 * struct schedmon_throttle - a cgroup's quota stops it, or lets it go on, on one CPU
 * @head: @info has that CPU, which need not be the writer. @tid is a task seen to be held, if any
 * @cgroup_id: the cgroup whose quota it is
 * @quota_us: as in struct schedmon_cgroup
 * @period_us: as in struct schedmon_cgroup
 * @reserved: zero
 *
 * The state holds for every task that is queued on the CPU in or below the cgroup. A throttle is
 * restated for each task seen to run into it. One that holds up no task is not recorded.
 */
struct schedmon_throttle {
	struct schedmon_record head;
	__u64 cgroup_id;
	__u64 quota_us;
	__u32 period_us;
	__u32 reserved[3];
};

/* What a system call has slept on. */
enum schedmon_object {
	SCHEDMON_OBJECT_NONE = 0,
	SCHEDMON_OBJECT_FUTEX = 1,
	SCHEDMON_OBJECT_PIPE = 2,
	SCHEDMON_OBJECT_SOCKET = 3,
	SCHEDMON_OBJECT_FILE = 4,		/* or a directory */
	SCHEDMON_OBJECT_BLOCK_DEVICE = 5,
	SCHEDMON_OBJECT_CHAR_DEVICE = 6,
};

/*
 * @info of a sleep record. The call has its number on the kernel's own architecture. There is none
 * for a fault, a kernel thread, a 32-bit call, or a task that is stopped, frozen or exiting.
 */
#define SCHEDMON_NO_CALL		0x3ff
#define SCHEDMON_SLEEP_KIND_SHIFT	10
#define SCHEDMON_SLEEP_CALL(info)	((info) & SCHEDMON_NO_CALL)
#define SCHEDMON_SLEEP_KIND(info)	((info) >> SCHEDMON_SLEEP_KIND_SHIFT & 0xf)
#define SCHEDMON_SLEEP_IO_WAIT		(1U << 14)
#define SCHEDMON_SLEEP_FROZEN		(1U << 15)

/**
 * struct schedmon_sleep - where a task has slept for sleep_min_us or more
 * @head: @info has the system call, enum schedmon_object and the flags above
 * @stack: its kernel stack, which SCHEDMON_CMD_GET_STACK names; or 0
 * @device: the device, or a file's file system, as in struct stat; or 0
 * @object: the futex's address in the task's memory, or the inode number; or 0
 *
 * It comes just before the waking that ends the sleep. A sleep whose start was not seen counts as
 * long. The object is what the descriptor stands for at that time.
 */
struct schedmon_sleep {
	struct schedmon_record head;
	__u32 stack;
	__u32 device;
	__u64 object;
};

/* @info of a pause record. */
enum schedmon_pause_cause {
	SCHEDMON_PAUSE_BUDGET = 0,	/* the next block's header counts what was dropped */
	SCHEDMON_PAUSE_DISABLED = 1,	/* also for a suspend */
	SCHEDMON_PAUSE_OFFLINE = 2,	/* nothing is lost */
};

/* The CPU stops writing, for @length_ns if that is not 0. This is its block's last record. */
struct schedmon_pause {
	struct schedmon_record head;
	__u64 length_ns;
	__u64 reserved;
};

#endif
