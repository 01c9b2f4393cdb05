// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/clock.h>

#include "compat.h"
#include "deadline.h"
#include "describe.h"
#include "emit.h"

static bool wanted __read_mostly;

static void emit_budget(struct sm_cpu *cpu, u64 now, struct task_struct *task, s64 left_ns)
{
	struct schedmon_budget *record = wanted ? sm_emit_begin(cpu, now, sizeof(*record)) : NULL;

	if (!record)
		return;
	sm_describe_head(&record->head, SCHEDMON_REC_BUDGET, sizeof(*record), 0, task->pid);
	/* If its timer is overdue, it is about to get its runtime. */
	record->left_ns = max(left_ns, 1LL);
	sm_emit_end(cpu, &record->head);
}

void sm_deadline_preempted(struct sm_cpu *cpu, u64 now, struct task_struct *task)
{
	if (task->dl.dl_throttled)
		emit_budget(cpu, now, task,
			    hrtimer_get_expires(&task->dl.dl_timer) - ktime_get_mono_fast_ns());
}

void sm_deadline_woken(struct sm_cpu *cpu, u64 now, struct task_struct *task)
{
	const struct sched_dl_entity *entity = &task->dl;
	s64 overdue_ns, left_ns;

	if (task == current)
		return;
	if (entity->dl_throttled) {
		sm_deadline_preempted(cpu, now, task);
		return;
	}
	/* One that wakes between its deadline and its next period is throttled as it is queued. */
	overdue_ns = local_clock() - entity->deadline;
	left_ns = entity->dl_period - entity->dl_deadline - overdue_ns;
	if (overdue_ns > 0 && left_ns > 0 && !sm_task_donor(task))
		emit_budget(cpu, now, task, left_ns);
}

static int start_deadline(void)
{
	wanted = true;
	return 0;
}

const struct sm_probe_set sm_deadline_probes = {
	.name = "deadline",
	.feature = SCHEDMON_FEATURE_LIMITS,
	.start = start_deadline,
};
