/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels and between architectures. features.c has the tests. */
#ifndef SM_COMPAT_H
#define SM_COMPAT_H

#include <linux/compat.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/tick.h>
#include <linux/timex.h>
#include <linux/tracepoint.h>
#include <net/genetlink.h>

#include "features.h"

/* Older kernels declare the bases in hrtimer.h. */
#ifdef HAVE_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

#ifndef CONFIG_64BIT
#error "schedmon needs a 64-bit kernel"
#endif
#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_FAIR_GROUP_SCHED) || !defined(CONFIG_NET)
#error "schedmon needs CONFIG_TRACEPOINTS, CONFIG_FAIR_GROUP_SCHED and CONFIG_NET"
#endif

#ifdef HAVE_EXIT_GROUP_DEAD
#define SM_EXIT_PARAMS(...)	__VA_ARGS__, bool group_dead
#else
#define SM_EXIT_PARAMS(...)	__VA_ARGS__
#endif

#ifdef HAVE_RECLAIM_MEMCG
#define SM_RECLAIM_BEGIN_PARAMS	gfp_t flags, int order, struct mem_cgroup *memcg
#define SM_RECLAIM_END_PARAMS	unsigned long pages, struct mem_cgroup *memcg
#else
#define SM_RECLAIM_BEGIN_PARAMS	int order, gfp_t flags
#define SM_RECLAIM_END_PARAMS	unsigned long pages
#endif

/*
 * Older kernels take a throttled cgroup off the run queue whole. Newer ones stop each of its tasks
 * on its way back to userspace, and mark it.
 */
#ifdef HAVE_TASK_THROTTLED
#define SM_THROTTLES_TASKS	true
#define sm_task_marked_throttled(task)	((task)->throttled)
#define sm_task_throttle_node(task)	(&(task)->throttle_node)
#else
#define SM_THROTTLES_TASKS	false
#define sm_task_marked_throttled(task)	false
#define sm_task_throttle_node(task)	((struct list_head *)NULL)
#endif

/* Newer kernels can leave a task that sleeps on its queue, until it would be picked. */
#ifdef HAVE_SCHED_DELAYED
#define sm_task_dequeue_delayed(task)	READ_ONCE((task)->se.sched_delayed)
#else
#define sm_task_dequeue_delayed(task)	false
#endif

/* Threads of a process that run only in the kernel. */
#ifdef PF_USER_WORKER
#define SM_PF_WORKERS	(PF_IO_WORKER | PF_USER_WORKER)
#else
#define SM_PF_WORKERS	PF_IO_WORKER
#endif

#ifdef CONFIG_NO_HZ_FULL
#define sm_has_nohz_full()	tick_nohz_full_running
#define sm_cpu_is_nohz_full(id) \
	(tick_nohz_full_running && cpumask_test_cpu(id, tick_nohz_full_mask))
#else
#define sm_has_nohz_full()	false
#define sm_cpu_is_nohz_full(id)	false
#endif

/*
 * The layout of the scheduler's private struct autogroup, for which a module has no accessor. It is
 * freed after an RCU grace period. The tests compare it with /proc/PID/autogroup on each kernel.
 */
struct sm_autogroup {
	struct kref references;
	struct task_group *task_group;
	struct rw_semaphore lock;
	unsigned long id;
	int nice;
};

#ifdef CONFIG_SCHED_AUTOGROUP
#define sm_session_autogroup(task) \
	((struct sm_autogroup *)READ_ONCE((task)->signal->autogroup))
#else
#define sm_session_autogroup(task)	((struct sm_autogroup *)NULL)
#endif

#ifndef HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, unsigned long set, unsigned long clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/*
 * PREEMPT_RT runs a plain irq_work in a thread that is bound to its CPU, below every real-time
 * load. A hard one runs at once, but may not touch a wait queue.
 */
#ifdef CONFIG_PREEMPT_RT
#define SM_WAKES_IN_THREAD	true
#define SM_PROMPT_IRQ_WORK	IRQ_WORK_INIT_HARD
#else
#define SM_WAKES_IN_THREAD	false
#define SM_PROMPT_IRQ_WORK	IRQ_WORK_INIT
#endif

/* Where this exists, DECLARE_TRACE() adds a suffix to the name and DEFINE_TRACE() does not. */
#ifndef DECLARE_TRACE_EVENT
#define DECLARE_TRACE_EVENT DECLARE_TRACE
#endif

/* The older flag still compiles on newer kernels, where it protects nothing. */
#ifdef GENL_MCAST_CAP_SYS_ADMIN
#define SM_GENL_MCAST_ADMIN GENL_MCAST_CAP_SYS_ADMIN
#else
#define SM_GENL_MCAST_ADMIN GENL_UNS_ADMIN_PERM
#endif

#ifdef HAVE_GENL_INFO_DUMP
#define sm_dump_attrs(cb)	(genl_info_dump(cb)->attrs)
#else
#define sm_dump_attrs(cb)	(genl_dumpit_info(cb)->attrs)
#endif

/* The type of a policy's range, which is const only in newer kernels. */
#define SM_NETLINK_RANGE	typeof(*((struct nla_policy *)NULL)->range)

#ifdef CONFIG_RT_MUTEXES
#define sm_task_donor(task)	((task)->pi_top_task)
#else
#define sm_task_donor(task)	((struct task_struct *)NULL)
#endif

/* sched_yield() for a 32-bit program, on both x86 and arm. */
#define SM_COMPAT_NR_SCHED_YIELD 158

#ifdef CONFIG_X86
#include <asm/tsc.h>

/* The cycle counter, read only after all earlier instructions have finished. */
#define sm_cycles_ordered()	rdtsc_ordered()
#define sm_cycles_shared()	(!check_tsc_unstable())
#define sm_on_bare_metal()	(!boot_cpu_has(X86_FEATURE_HYPERVISOR))

#define sm_current_tls()	(current->thread.fsbase)

static inline void sm_dwarf_regs(u64 *to, const struct pt_regs *r)
{
	const u64 regs[] = { r->ax, r->dx, r->cx, r->bx, r->si, r->di, r->bp, r->sp, r->r8, r->r9,
			     r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->ip };

	memcpy(to, regs, sizeof(regs));
}
#else
/* As on arm64, whose counter is ordered, and is one for the whole machine. */
#define sm_cycles_ordered()	get_cycles()
#define sm_cycles_shared()	IS_ENABLED(CONFIG_ARM64)
#define sm_on_bare_metal()	false	/* or it cannot be told */

#define sm_current_tls()	(current->thread.uw.tp_value)

static inline void sm_dwarf_regs(u64 *to, const struct pt_regs *r)
{
	memcpy(to, r->regs, sizeof(r->regs));
	to[ARRAY_SIZE(r->regs)] = r->sp;
}
#endif

#endif
