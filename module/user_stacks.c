// SPDX-License-Identifier: GPL-2.0-only
/*
 * Only a task itself can read its memory without sleeping. So one that is being woken is given a
 * preempt notifier, which the scheduler calls as soon as it has switched to that task.
 */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "cost.h"
#include "user_stacks.h"

struct schedmon_stack_ring __rcu *sm_stack_ring __read_mostly;

#ifdef CONFIG_PREEMPT_NOTIFIERS

/* The recorder's clock and the trace's differ by too much to place a shorter sleep. */
#define MIN_SLEEP_NS	(20 * NSEC_PER_USEC)
/* A large array that was never touched leaves a hole, with live frames above it. */
#define MAX_HOLES	3

struct request {
	struct preempt_notifier notifier;
	unsigned long busy;
	u64 asleep_ns;
};

static DEFINE_MUTEX(lock);		/* for starting and stopping */
static struct request *requests;	/* from the first start until the module goes */
static unsigned int nr_requests;
static atomic_t next_request, nr_pending;
static bool notifying;
static struct pid_namespace *reader_ns;
static atomic64_t nr_claimed, nr_released, nr_skipped;

/* The scheduler reads a notifier's link after calling it, so it is reused only after the next. */
static DEFINE_PER_CPU(struct request *, last_request);

static void skip(struct schedmon_stack_ring *ring)
{
	WRITE_ONCE(ring->skipped, atomic64_inc_return(&nr_skipped));
}

/* Its thread-local storage lies just above a thread's stack, and the arguments above the first. */
static unsigned long stack_size(unsigned long sp)
{
	unsigned long size = SCHEDMON_STACK_BYTES, tls = sm_current_tls();

	if (tls > sp)
		size = min(size, tls - sp);
	if (current->mm->start_stack > sp)
		size = min(size, current->mm->start_stack - sp);
	return size;
}

static void copy_stack(struct schedmon_stack_copy *copy, unsigned long sp)
{
	unsigned long size = stack_size(sp), done = 0;
	int holes = 0;

	while (done < size && holes <= MAX_HOLES) {
		unsigned long part = min(size - done, PAGE_SIZE - offset_in_page(sp + done));

		if (copy_from_user_nofault(copy->bytes + done, (void __user *)sp + done, part)) {
			memset(copy->bytes + done, 0, part);
			holes++;
		}
		done += part;
	}
	copy->size = done;
}

static void copy_current(struct schedmon_stack_ring *ring, u64 asleep_ns)
{
	struct pt_regs *regs = task_pt_regs(current);
	s64 number = atomic64_read(&nr_claimed);
	struct schedmon_stack_copy *copy;

	do {
		if (number - atomic64_read_acquire(&nr_released) >= SCHEDMON_STACK_COPIES) {
			skip(ring);
			return;
		}
	} while (!atomic64_try_cmpxchg(&nr_claimed, &number, number + 1));

	copy = &ring->copies[(u64)number % SCHEDMON_STACK_COPIES];
	copy->asleep_ns = asleep_ns;
	copy->copied_ns = ktime_get_mono_fast_ns();
	copy->tid = current->pid;
	copy->pid = task_tgid_nr_ns(current, reader_ns);
	copy->ns_pid = task_tgid_vnr(current);
	copy->pc = instruction_pointer(regs);
	copy->sp = user_stack_pointer(regs);
	sm_dwarf_regs(copy->regs, regs);
	copy_stack(copy, user_stack_pointer(regs));
	/* A reader that sees this must see the copy. */
	smp_store_release(&copy->serial, number + 1);
}

/* Runs as the task, with preemption off. */
static void switched_in(struct preempt_notifier *notifier, int cpu)
{
	struct request *request = container_of(notifier, struct request, notifier);
	struct schedmon_stack_ring *ring = rcu_dereference_sched(sm_stack_ring);
	struct request *before = this_cpu_xchg(last_request, request);
	u64 start = get_cycles();
	unsigned long flags;

	/* The scheduler goes on to the next in the list, so that link must stay. */
	__hlist_del(&notifier->link);
	if (before)
		clear_bit_unlock(0, &before->busy);
	if (ring) {
		copy_current(ring, request->asleep_ns);
		local_irq_save(flags);
		sm_cost_add(this_cpu_ptr(sm_cpus), SCHEDMON_PROBE_SLEEP, start);
		local_irq_restore(flags);
	}
	atomic_dec(&nr_pending);
	module_put(THIS_MODULE);
}

static void switched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
}

static struct preempt_ops notifier_ops = { .sched_in = switched_in, .sched_out = switched_out };

void __sm_user_stack_request(struct task_struct *task, u64 slept_ticks)
{
	struct schedmon_stack_ring *ring = rcu_dereference_sched(sm_stack_ring);
	u64 slept_ns = sm_ticks_to_ns(slept_ticks);
	struct request *request;

	if (!ring || !task->mm || task->flags & (PF_KTHREAD | SM_PF_WORKERS | PF_EXITING) ||
	    slept_ns < MIN_SLEEP_NS)
		return;
	request = &requests[(u32)atomic_inc_return(&next_request) % nr_requests];
	if (test_and_set_bit_lock(0, &request->busy)) {
		skip(ring);
		return;
	}
	request->asleep_ns = ktime_get_mono_fast_ns() - min_t(u64, slept_ns / 2, NSEC_PER_MSEC);
	/* The task may wait for any time, and the module must be there when it runs. */
	__module_get(THIS_MODULE);
	atomic_inc(&nr_pending);
	preempt_notifier_init(&request->notifier, &notifier_ops);
	hlist_add_head(&request->notifier.link, &task->preempt_notifiers);
}

struct schedmon_stack_ring *sm_user_stacks_start(void)
{
	struct schedmon_stack_ring *ring = ERR_PTR(-EBUSY);

	mutex_lock(&lock);
	if (rcu_access_pointer(sm_stack_ring))
		goto unlock;
	nr_requests = SCHEDMON_STACK_COPIES + nr_cpu_ids;
	requests = requests ?: kvcalloc(nr_requests, sizeof(*requests), GFP_KERNEL);
	ring = requests ? vmalloc_user(sizeof(*ring)) : NULL;
	if (!ring) {
		ring = ERR_PTR(-ENOMEM);
		goto unlock;
	}
	if (!notifying)
		preempt_notifier_inc();
	notifying = true;
	reader_ns = get_pid_ns(task_active_pid_ns(current));
	atomic64_set(&nr_claimed, 0);
	atomic64_set(&nr_released, 0);
	atomic64_set(&nr_skipped, 0);
	rcu_assign_pointer(sm_stack_ring, ring);
unlock:
	mutex_unlock(&lock);
	return ring;
}

void sm_user_stacks_stop(void)
{
	struct schedmon_stack_ring *ring;

	mutex_lock(&lock);
	ring = rcu_replace_pointer(sm_stack_ring, NULL, lockdep_is_held(&lock));
	synchronize_rcu();
	vfree(ring);
	put_pid_ns(reader_ns);
	/* A notifier that was never called would stay on its task. */
	notifying = atomic_read(&nr_pending);
	if (!notifying)
		preempt_notifier_dec();
	mutex_unlock(&lock);
}

int sm_user_stacks_release(u64 nr_read)
{
	if (nr_read > (u64)atomic64_read(&nr_claimed))
		return -EINVAL;
	atomic64_set_release(&nr_released, nr_read);
	return 0;
}

void sm_user_stacks_exit(void)
{
	if (!requests)
		return;
	/* The last notifier may still be returning. */
	synchronize_rcu();
	if (notifying)
		preempt_notifier_dec();
	kvfree(requests);
}

#else

void __sm_user_stack_request(struct task_struct *task, u64 slept_ticks)
{
}

struct schedmon_stack_ring *sm_user_stacks_start(void)
{
	return ERR_PTR(-EOPNOTSUPP);
}

void sm_user_stacks_stop(void)
{
}

int sm_user_stacks_release(u64 nr_read)
{
	return -EOPNOTSUPP;
}

void sm_user_stacks_exit(void)
{
}

#endif
