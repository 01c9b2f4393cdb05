/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * /dev/schedmon-stacks: copies of user stacks, for one recorder to unwind.
 *
 * They are taken only while the device is open, which it can be once, and with CAP_SYS_PTRACE as
 * well as what /dev/schedmon needs. No other interface shows them. A task is copied as it first
 * runs after a sleep that the module has explained.
 *
 * Map a struct schedmon_stack_ring, shared and read-only. Copy n, from 0, is ready in
 * copies[n % SCHEDMON_STACK_COPIES] once its @serial is n + 1: read that with acquire semantics. To
 * give copies back, write() the count of all that have been read, as a __u64. While there is no
 * room, sleeps are counted in @skipped.
 */
#ifndef _UAPI_SCHEDMON_USER_STACKS_H
#define _UAPI_SCHEDMON_USER_STACKS_H

#include <linux/types.h>

#define SCHEDMON_STACKS_DEVICE	"schedmon-stacks"
#define SCHEDMON_STACK_COPIES	1024
#define SCHEDMON_STACK_BYTES	16064
#define SCHEDMON_STACK_REGS	32

/**
 * struct schedmon_stack_copy - a task's user context at the end of a sleep
 * @serial: see above
 * @asleep_ns: a time on the monotonic clock at which it was in that sleep
 * @copied_ns: when this was taken
 * @tid: in the initial pid namespace
 * @pid: its thread group, in the namespace of whoever opened the device; 0 if it is not there
 * @ns_pid: the same in its own namespace
 * @size: of @bytes
 * @pc: its program counter
 * @sp: its stack pointer, and the address of @bytes
 * @regs: its registers, by their numbers in DWARF
 * @bytes: its stack, with zeroes for a page that is not in memory
 */
struct schedmon_stack_copy {
	__u64 serial;
	__u64 asleep_ns;
	__u64 copied_ns;
	__u32 tid;
	__u32 pid;
	__u32 ns_pid;
	__u32 size;
	__u64 pc;
	__u64 sp;
	__u64 regs[SCHEDMON_STACK_REGS];
	__u8 bytes[SCHEDMON_STACK_BYTES];
};

struct schedmon_stack_ring {
	__u64 skipped;
	__u64 reserved[7];
	struct schedmon_stack_copy copies[SCHEDMON_STACK_COPIES];
};

#endif
