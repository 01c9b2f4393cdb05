// SPDX-License-Identifier: GPL-2.0-only
/*
 * An exec from a thread that does not lead its process. The kernel kills the leader, swaps the two
 * tasks' tids once the leader has begun to exit, and announces the exec only much later. Meanwhile
 * either task may switch, sleep, be woken or move, and the leader may or may not have died.
 *
 * The thread makes the swap itself, so the next event on its own CPU shows it, and the model swaps
 * the tids then. No sooner: a tracer reads the clock before the tids, so an event of the leader can
 * have the new tid at a time when the thread has yet to switch in under the old one. Until then, an
 * event is about whichever of the two is where the event finds it.
 */
#include "model/internal.h"

static bool may_replace_leader(const struct task *task)
{
	const struct task *leader = task && task->process ? task->process->leader : NULL;

	return leader && leader != task && leader->exiting && !task->exiting;
}

static bool may_be_called(const struct task *thread, u32 tid)
{
	return may_replace_leader(thread) && thread->process->pid == tid && tid != TID_IDLE;
}

/* The leader that @thread has replaced or may be about to, unless it has died; or NULL. */
static struct task *dying_leader(const struct model *model, const struct task *thread)
{
	struct task *leader;

	if (!thread)
		return NULL;
	if (may_replace_leader(thread)) {
		leader = thread->process->leader;
		return leader->status == TASK_DEAD ? NULL : leader;
	}
	leader = model_task_by_tid(model, thread->first_tid);
	return leader && leader != thread && leader->tid == thread->tid ? leader : NULL;
}

static void take_leader_tid(struct model *model, struct task *thread, u32 tid)
{
	struct task *holder = model_task_by_tid(model, tid), before = *thread;

	map_remove(&model->live_tasks, thread->bound_tid);
	if (holder && holder->lived) {
		holder->bound_tid = thread->bound_tid;
		holder->exiting = true;
		map_put(&model->live_tasks, holder->bound_tid, holder);
	} else if (holder) {
		/* If it appeared after the leader's death, it was the thread under its new tid. */
		if (holder->named && thread->process && holder != thread->process->leader) {
			memcpy(thread->name, holder->name, TASK_NAME_SIZE);
			thread->named = true;
		}
		end_life(model, holder);
	}
	thread->tid = tid;
	thread->bound_tid = tid;
	map_put(&model->live_tasks, tid, thread);
	if (thread->process) {
		thread->process->leader = thread;
		map_put(&model->live_processes, thread->process->pid, thread->process);
	}
	report_changes(model, thread, &before);
}

bool follow_exec(struct model *model, struct task *running, u32 tid)
{
	if (!may_be_called(running, tid))
		return running == dying_leader(model, model_task_by_tid(model, tid));
	take_leader_tid(model, running, tid);
	return true;
}

static bool is_where_found(const struct task *task, const struct event *event)
{
	if (event->type == EVENT_SWITCH)
		return may_be_waiting(task) && task->cpu == event->cpu;
	if (event->type == EVENT_MIGRATE)
		return task->status != TASK_RUNNING && task->cpu == event->from_cpu;
	return task->cpu == event->target_cpu;
}

/* Off its CPU, a task can be followed only if every wakeup and migration was recorded. */
static bool place_is_certain(const struct model *model, const struct task *task)
{
	if (task->status == TASK_RUNNING)
		return true;
	return info_has(model->info, TRACE_HAS_EVERY_EVENT) && task->status != TASK_UNKNOWN &&
	       !task->wait_broken && model->last_loss <= task->since_fault;
}

struct task *task_meant(struct model *model, struct task *named, const struct event *event)
{
	const struct cpu *target = event->target_cpu < MAX_CPUS ? model->cpus[event->target_cpu] :
								  NULL;
	struct task *leader;

	if (event->type == EVENT_WAKEUP_NEW ||
	    (named && (is_where_found(named, event) || !place_is_certain(model, named))))
		return named;
	if (is_wakeup_type(event->type) && target && may_be_called(target->current, event->tid))
		return target->current;

	leader = dying_leader(model, named);
	if (!leader)
		return named;
	if (event->type == EVENT_SWITCH && named->status == TASK_RUNNING)
		return leader->status == TASK_RUNNING ? named : leader;
	return is_where_found(leader, event) ? leader : named;
}

struct task *exec_task(struct model *model, struct cpu *cpu, const struct event *event)
{
	const struct event_identity *identity = event->identity;
	struct task *running = cpu ? cpu->current : NULL, *thread = NULL, *task;

	if (event->tid == TID_IDLE || event->tid == TID_UNKNOWN)
		return NULL;
	if (identity && identity->known & IDENTITY_OLD_TID)
		thread = model_task_by_tid(model, identity->old_tid);
	else if (running && running->process && running->process->pid == event->tid)
		thread = running;
	if (thread && !thread->exiting && thread->bound_tid != event->tid &&
	    !(running && running->bound_tid == event->tid))
		take_leader_tid(model, thread, event->tid);

	task = get_task(model, event->tid);
	if (identity)
		set_identity(model, task, identity);
	return task;
}
