// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task is looked at while it is still asleep and its pi_lock is held. It cannot run then, so its
 * registers and stack stand still, and it cannot exit, exec, or give up its table of descriptors.
 */
#include <linux/audit.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unistd.h>

#include "compat.h"
#include "cost.h"
#include "describe.h"
#include "emit.h"
#include "sleeps.h"
#include "stacks.h"
#include "trigger.h"
#include "user_stacks.h"

s64 sm_sleep_min_ticks __read_mostly = S64_MAX;

static u32 sleep_min_us;
static bool started;

/* What a system call's first argument is. Any other register may hold the program's data. */
enum argument { ARG_OTHER, ARG_FUTEX, ARG_FD };

static const u8 first_arguments[SCHEDMON_NO_CALL + 1] = {
	[__NR_futex] = ARG_FUTEX,
#ifdef __NR_futex_wait
	[__NR_futex_wait] = ARG_FUTEX,
#endif
	[__NR_read] = ARG_FD,		[__NR_write] = ARG_FD,
	[__NR_readv] = ARG_FD,		[__NR_writev] = ARG_FD,
	[__NR_pread64] = ARG_FD,	[__NR_pwrite64] = ARG_FD,
	[__NR_preadv] = ARG_FD,		[__NR_pwritev] = ARG_FD,
	[__NR_preadv2] = ARG_FD,	[__NR_pwritev2] = ARG_FD,
	[__NR_fsync] = ARG_FD,		[__NR_fdatasync] = ARG_FD,
	[__NR_syncfs] = ARG_FD,		[__NR_sync_file_range] = ARG_FD,
	[__NR_fallocate] = ARG_FD,	[__NR_ftruncate] = ARG_FD,
	[__NR_fadvise64] = ARG_FD,	[__NR_readahead] = ARG_FD,
	[__NR_flock] = ARG_FD,		[__NR_fcntl] = ARG_FD,
	[__NR_ioctl] = ARG_FD,		[__NR_getdents64] = ARG_FD,
	[__NR_accept] = ARG_FD,		[__NR_accept4] = ARG_FD,
	[__NR_connect] = ARG_FD,	[__NR_vmsplice] = ARG_FD,
	[__NR_recvfrom] = ARG_FD,	[__NR_sendto] = ARG_FD,
	[__NR_recvmsg] = ARG_FD,	[__NR_sendmsg] = ARG_FD,
	[__NR_recvmmsg] = ARG_FD,	[__NR_sendmmsg] = ARG_FD,
};

/*
 * Another thread can close the descriptor meanwhile, and a struct file is reused with no grace
 * period. But an inode is not, so one that the table led to both before and after can be read.
 */
static __always_inline const struct inode *inode_of(struct task_struct *task, unsigned int fd)
{
	const struct fdtable *table = task->files ? rcu_dereference_sched(task->files->fdt) : NULL;
	const struct inode *inode;
	struct file __rcu **entry;
	const struct file *file;

	if (!table || fd >= table->max_fds)
		return NULL;
	entry = &table->fd[array_index_nospec(fd, table->max_fds)];
	file = rcu_dereference_sched(*entry);
	if (!file)
		return NULL;
	/* The file may have been freed, which the test below finds. */
	inode = (void *)READ_ONCE_NOCHECK(*(const unsigned long *)&file->f_inode);
	/* Pairs with the barriers in fput(): a reused file has left the table. */
	smp_rmb();
	if (rcu_access_pointer(*entry) != file || rcu_access_pointer(task->files->fdt) != table)
		return NULL;
	return inode;
}

static __always_inline enum schedmon_object describe_inode(struct schedmon_sleep *record,
							   const struct inode *inode)
{
	record->object = inode->i_ino;
	switch (inode->i_mode & S_IFMT) {
	case S_IFIFO:
		return SCHEDMON_OBJECT_PIPE;
	case S_IFSOCK:
		return SCHEDMON_OBJECT_SOCKET;
	case S_IFREG:
	case S_IFDIR:
		/* Some kernels give this type to the inode that all eventfds and the like share. */
		if (inode->i_sb->s_magic == ANON_INODE_FS_MAGIC)
			break;
		record->device = new_encode_dev(inode->i_sb->s_dev);
		return SCHEDMON_OBJECT_FILE;
	case S_IFBLK:
		record->device = new_encode_dev(inode->i_rdev);
		return SCHEDMON_OBJECT_BLOCK_DEVICE;
	case S_IFCHR:
		record->device = new_encode_dev(inode->i_rdev);
		return SCHEDMON_OBJECT_CHAR_DEVICE;
	}
	record->object = 0;
	return SCHEDMON_OBJECT_NONE;
}

/* Returns the call and the kind of its object, as in the record's @info. */
static __always_inline u16 describe_call(struct schedmon_sleep *record, struct task_struct *task)
{
	enum schedmon_object kind = SCHEDMON_OBJECT_NONE;
	struct pt_regs *regs = task_pt_regs(task);
	unsigned int call = syscall_get_nr(task, regs);
	const struct inode *inode;
	unsigned long args[6];

	if (call >= SCHEDMON_NO_CALL || !(syscall_get_arch(task) & __AUDIT_ARCH_64BIT))
		return SCHEDMON_NO_CALL;
	call = array_index_nospec(call, SCHEDMON_NO_CALL);
	syscall_get_arguments(task, regs, args);
	if (first_arguments[call] == ARG_FD) {
		inode = inode_of(task, args[0]);
		if (inode)
			kind = describe_inode(record, inode);
	} else if (first_arguments[call] == ARG_FUTEX && args[0] < TASK_SIZE_MAX) {
		record->object = args[0];
		kind = SCHEDMON_OBJECT_FUTEX;
	}
	return call | kind << SCHEDMON_SLEEP_KIND_SHIFT;
}

/* Fills in all but the record's @delta, @running and @stack. */
static __always_inline void describe(struct schedmon_sleep *record, struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);
	u16 info = SCHEDMON_NO_CALL;

	record->device = 0;
	record->object = 0;
	/* The cgroup freezer also counts as frozen a task that is stopped, or is in vfork(). */
	if (unlikely(state & TASK_FROZEN || (task->frozen && state & TASK_INTERRUPTIBLE)))
		info |= SCHEDMON_SLEEP_FROZEN;
	/* These have no system call's registers, or those of one that is over. */
	else if (likely(!(task->flags & (PF_KTHREAD | SM_PF_WORKERS | PF_EXITING | PF_SIGNALED)) &&
			!(state & (__TASK_STOPPED | __TASK_TRACED))))
		info = describe_call(record, task);
	if (unlikely(task->in_iowait) && !(state & (TASK_INTERRUPTIBLE | TASK_NOLOAD)))
		info |= SCHEDMON_SLEEP_IO_WAIT;
	sm_describe_head(&record->head, SCHEDMON_REC_SLEEP, sizeof(*record), info, task->pid);
}

/* A task that has said that it will sleep may still be running, or have been preempted. */
static __always_inline bool has_left(const struct task_struct *task)
{
	if (READ_ONCE(task->on_rq) && !sm_task_dequeue_delayed(task))
		return false;
	/* As in try_to_wake_up(): it may have been switched in and gone to sleep since. */
	smp_rmb();
	/* Pairs with finish_task(), after which its stack is as it left it. */
	return !smp_load_acquire(&task->on_cpu);
}

/* This is rare and dear, so it is always timed, and is kept out of the samples. */
static noinline u32 learn_stack(struct sm_cpu *cpu, struct task_struct *task, u64 *booked_cycles)
{
	u64 start = get_cycles();
	u32 id = sm_stack_learn(task);

	*booked_cycles = sm_cost_add(cpu, SCHEDMON_PROBE_SLEEP, start);
	return id;
}

/* Returns the cycles that it has booked. */
static u64 explain(struct sm_cpu *cpu, u64 now, struct task_struct *task, u64 since)
{
	struct schedmon_sleep *record;
	struct sm_place place;
	u64 booked_cycles = 0;
	u32 stack;

	if (!has_left(task))
		return 0;
	stack = sm_stack_recall(task) ?: learn_stack(cpu, task, &booked_cycles);

	place = sm_ring_place(&cpu->ring, now);
	if (!sm_place_fits(place, sizeof(*record))) {
		record = sm_emit_begin(cpu, now, sizeof(*record));
		if (!record)
			return booked_cycles;
		place = sm_ring_place(&cpu->ring, cpu->ring.last + record->head.delta);
	}
	record = (void *)sm_place_record(place);
	record->head.running = current->pid;
	record->stack = stack;
	describe(record, task);
	sm_ring_commit(&cpu->ring, place, sizeof(*record));
	sm_user_stack_request(task, now - since);
	if (since > sm_waits_trusted_after())
		sm_trigger_check(cpu, task, SCHEDMON_STALL_SLEEP, now - since);
	return booked_cycles;
}

static noinline void explain_timed(struct sm_cpu *cpu, u64 now, struct task_struct *task, u64 since)
{
	u64 start = get_cycles();

	start += explain(cpu, now, task, since);
	sm_cost_sample(cpu, SCHEDMON_PROBE_SLEEP, start);
}

void sm_sleep_ends(struct sm_cpu *cpu, u64 now, struct task_struct *task, u64 since)
{
	if (sm_cost_due(cpu, SCHEDMON_PROBE_SLEEP))
		explain_timed(cpu, now, task, since);
	else
		explain(cpu, now, task, since);
}

static bool became_long(const struct task_struct *task, u64 from, u64 to)
{
	const struct sm_task *slot = sm_tasks_find(&sm_tasks, task);
	u64 since = slot ? READ_ONCE(slot->since) : 0;

	/* One whose start was not seen is taken to be as old as can be. */
	if (!(since & SM_SINCE_ASLEEP))
		since = SM_SINCE_ASLEEP;
	return sm_sleep_is_long(since, to) && !sm_sleep_is_long(since, from);
}

bool sm_sleep_describe_open(struct schedmon_sleep *record, struct task_struct *task, u64 from,
			    u64 to)
{
	unsigned int state;
	bool is_open;

	if (task_is_running(task) || !became_long(task, from, to))
		return false;
	raw_spin_lock_irq(&task->pi_lock);
	state = READ_ONCE(task->__state);
	/* As in try_to_wake_up(): its place on a queue must be read after its state. */
	smp_rmb();
	is_open = state && !(state & (TASK_WAKING | TASK_NEW | TASK_DEAD)) && has_left(task) &&
		  became_long(task, from, to);
	if (is_open) {
		record->stack = sm_stack_recall(task) ?: sm_stack_learn(task);
		describe(record, task);
	}
	raw_spin_unlock_irq(&task->pi_lock);
	return is_open;
}

void sm_sleeps_set_min(u32 min_us)
{
	sleep_min_us = min_us;
	WRITE_ONCE(sm_sleep_min_ticks,
		   started ? sm_ns_to_ticks((u64)min_us * NSEC_PER_USEC) : S64_MAX);
}

static int start(void)
{
	started = true;
	sm_sleeps_set_min(sleep_min_us);
	return 0;
}

static void stop(void)
{
	started = false;
	sm_sleeps_set_min(sleep_min_us);
}

const struct sm_probe_set sm_sleep_probes = { "sleep", SCHEDMON_FEATURE_SLEEPS, NULL, start, stop };
