// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tests of the kernel's API, which features.sh compiles one at a time for compat.h. Vendors
 * backport, so a version number proves nothing.
 */
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <net/genetlink.h>
#include <trace/events/sched.h>

#ifdef TEST_CSD_TRACEPOINTS
#include <trace/events/csd.h>
static_assert(IS_ENABLED(CONFIG_SMP));
#endif

#ifdef TEST_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

#ifdef TEST_RECLAIM_MEMCG
#include <linux/swap.h>
#include <trace/events/vmscan.h>
static_assert(sizeof((trace_mm_vmscan_direct_reclaim_end(0, NULL), 0)));
#endif

static void __maybe_unused test(struct task_struct *task, struct vm_area_struct *vma)
{
#ifdef TEST_EXIT_GROUP_DEAD
	trace_sched_process_exit(task, true);
#endif
#ifdef TEST_GENL_INFO_DUMP
	genl_info_dump(NULL);
#endif
#ifdef TEST_HRTIMER_SETUP
	hrtimer_setup(&task->dl.dl_timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#endif
#ifdef TEST_SCHED_DELAYED
	task->se.sched_delayed = 0;
#endif
#ifdef TEST_TASK_THROTTLED
	task->throttled = false;
#endif
#ifdef TEST_VM_FLAGS_MOD
	vm_flags_mod(vma, 0, VM_MAYWRITE);
#endif
}
