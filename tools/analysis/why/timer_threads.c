// SPDX-License-Identifier: GPL-2.0-only
/*
 * Under PREEMPT_RT a kernel thread runs the timers of ordinary tasks. While that waits for its CPU
 * they sleep on, so a late timer can be the scheduler's doing.
 */
#include "analysis/why/parts.h"

struct election {
	struct task *winner;
	u64 votes;
};

static void count_slice(void *context, const struct slice *part)
{
	struct election *election = context;

	if (vote(&election->votes, election->winner == part->task, part->end_ns - part->start_ns))
		election->winner = part->task;
}

static bool runs_timers(const struct task *task)
{
	return name_matches("ktimers/*", task->name) || name_matches("ksoftirqd/*", task->name);
}

void note_timer_thread(struct role *role, const struct model *model, const struct wait *wait)
{
	struct election election = {};

	if (!wait->known || !runs_timers(wait->task))
		return;
	wait_sample(model, wait, false, count_slice, &election);
	role->held = (struct timers_held){ wait->start_ns, wait->end_ns, election.winner };
}

const struct task *held_up_timer(const struct why *why, const struct segment *late)
{
	const struct wakeup *wakeup = late->wakeup;
	const struct timers_held *held;

	if (!wakeup || !wakeup->current || wakeup->context == CONTEXT_HARDIRQ)
		return NULL;
	held = &role_of(why, wakeup->current)->held;
	return sub_floor(min(held->end_ns, late->end_ns), max(held->start_ns, late->start_ns)) >
	       (late->end_ns - late->start_ns) / 2 ? held->by : NULL;
}

static bool sleeps_on(const struct account *account, u16 cpu)
{
	array_for_each(share, &account->tasks.tasks) {
		const struct task *task = share->task;

		if (task->status == TASK_SLEEPING && task->cpu == cpu && !is_realtime(task->prio))
			return true;
	}
	return false;
}

void doubt_held_timers(struct why *why, const struct account *account)
{
	const struct model *model = why_model(why);

	model_for_each_task(task, model) {
		const struct timers_held *held = &role_of(why, task)->held;

		if (held->by && held->end_ns == model->now_ns &&
		    held->end_ns - held->start_ns >= STARVED_NS &&
		    name_matches("ktimers/*", task->name) && sleeps_on(account, task->cpu)) {
			add_sentence(&why->doubts, "%s was still waiting behind %s at the end, "
				     "so a timer may be overdue.", task_text(task),
				     task_text(held->by));
			return;
		}
	}
}
