// SPDX-License-Identifier: GPL-2.0-only
/* Takes each event to the part of the model that it concerns, and keeps each CPU's slices. */
#include "model/internal.h"
#include "model/past.h"

static inline void end_slice(struct model *model, struct cpu *cpu, u64 end_ns,
			     enum task_state state)
{
	struct slice slice = {
		.task = cpu->current,
		.start_ns = cpu->since_ns,
		.end_ns = end_ns,
		.cpu = cpu->id,
		.prio = cpu->prio,
		.policy = cpu->policy,
		.end_state = cpu->current ? state : STATE_UNKNOWN,
	};

	if (unlikely(!slice.task)) {
		cpu->hidden_ns += cpu->hiding ? end_ns - slice.start_ns : 0;
		cpu->hiding = false;
		if (slice.start_ns == end_ns)
			return;
	}
	cpu->since_ns = end_ns;
	if (model->keeps_history)
		history_add(model, cpu, slice.task, end_ns);
	if (has_listeners(model, segment))
		report_slice_segments(model, cpu, slice.start_ns, end_ns);
	notify(model, slice, &slice);
}

static inline void start_slice(struct cpu *cpu, struct task *task)
{
	cpu->current = task;
	cpu->prio = task ? task->prio : PRIO_UNKNOWN;
	cpu->policy = task ? task->policy : POLICY_UNKNOWN;
}

/* From cpu->since_ns, nothing is known of what the CPU ran. */
static void start_gap(struct model *model, struct cpu *cpu)
{
	struct task *task = cpu->current;

	if (task && task->status == TASK_RUNNING && task->cpu == cpu->id)
		task_lose_track(model, task);
	start_slice(cpu, NULL);
}

static void cut_slice(struct model *model, struct cpu *cpu, u64 end_ns)
{
	if (!cpu->current)
		return;
	end_slice(model, cpu, max(end_ns, cpu->since_ns), STATE_UNKNOWN);
	start_gap(model, cpu);
	notify(model, queue, cpu);
}

static void disown_slice(struct model *model, struct cpu *cpu)
{
	cpu->last_mismatch = ++model->faults;
	cpu->hiding = true;
	start_gap(model, cpu);
}

void check_last_slices(struct model *model)
{
	if (info_has(model->info, TRACE_HAS_EVERY_EVENT))
		return;
	model_for_each_cpu(cpu, model) {
		if (cpu->current && cpu->contradicted_at == cpu->nr_events) {
			cut_slice(model, cpu, cpu->last_event_ns);
			disown_slice(model, cpu);
		}
	}
}

static inline struct task *task_on(struct model *model, struct cpu *cpu, u32 tid)
{
	return tid == TID_IDLE && cpu ? cpu->idle : get_task(model, tid);
}

static inline bool is_running(struct model *model, const struct cpu *cpu, u32 tid)
{
	return cpu->current && (likely(cpu->current->bound_tid == tid) || tid == TID_UNKNOWN ||
				follow_exec(model, cpu->current, tid));
}

static inline struct task *current_task(struct model *model, struct cpu *cpu, u32 tid)
{
	if (tid == TID_UNKNOWN)
		return NULL;
	return cpu && is_running(model, cpu, tid) ? cpu->current : task_on(model, cpu, tid);
}

static inline void note_priority(struct model *model, struct task *task, u8 policy, s16 prio)
{
	if (unlikely((prio != task->prio && prio != PRIO_UNKNOWN) ||
		     (policy != task->policy && policy != POLICY_UNKNOWN)))
		set_priority(model, task, policy, prio, NULL);
}

static inline struct task *switch_out(struct model *model, struct cpu *cpu,
				      const struct event *event)
{
	enum task_state state = min(event->state, (u8)STATE_UNKNOWN);
	struct task *prev = cpu->current;

	if (unlikely(!is_running(model, cpu, event->current))) {
		if (prev) {
			model->mismatched_switches++;
			model->unmatched_entries += prev->state == STATE_UNKNOWN;
			disown_slice(model, cpu);
		}
		prev = task_on(model, cpu, event->current);
		if (prev && !prev->idle)
			task_found_running(model, prev, cpu);
	}
	end_slice(model, cpu, model->now_ns, state);
	if (unlikely(!prev))
		return NULL;

	prev->seen = true;
	notify(model, switch_out, prev, cpu, state);
	if (prev->idle)
		prev->state = STATE_RUNNABLE;
	/* At equal times, its switch-in on a lower CPU has come first. */
	else if (likely(prev->status == TASK_RUNNING && prev->cpu == cpu->id))
		task_leaves(model, prev, cpu, state);
	return prev;
}

static inline struct task *switch_in(struct model *model, struct cpu *cpu,
				     const struct event *event)
{
	struct task *next = task_on(model, cpu, event->tid);

	if (next && next->idle) {
		next->seen = true;
		next->prio = event->prio;
		next->policy = event->policy;
	} else if (likely(next)) {
		if (unlikely(next->status != TASK_WAITING || next->cpu != cpu->id))
			next = task_meant(model, next, event);
		note_priority(model, next, event->policy, event->prio);
		task_enters(model, next, cpu);
	}
	start_slice(cpu, next);
	notify(model, queue, cpu);
	return next;
}

static struct task *find_running(struct model *model, struct cpu *cpu, u32 tid)
{
	struct task *task;

	if (is_running(model, cpu, tid))
		return cpu->current;
	if (cpu->current)
		disown_slice(model, cpu);
	task = task_on(model, cpu, tid);
	if (!task)
		return NULL;
	if (!task->idle)
		task_found_running(model, task, cpu);
	task->seen = true;
	end_slice(model, cpu, model->now_ns, STATE_UNKNOWN);
	start_slice(cpu, task);
	notify(model, queue, cpu);
	return task;
}

static inline struct task *wake(struct model *model, const struct event *event,
				struct task *current)
{
	struct task *task = map_get(&model->live_tasks, event->tid);

	if (unlikely(!task || task->cpu != event->target_cpu)) {
		task = task_meant(model, task, event) ?: get_task(model, event->tid);
		if (!task)
			return NULL;
	}
	/* Neither the death of the tid's last owner nor this one's fork was recorded. */
	if (unlikely(event->type == EVENT_WAKEUP_NEW && task->lived)) {
		struct event_identity identity = { .known = task->named ? IDENTITY_NAME : 0 };

		memcpy(identity.name, task->name, TASK_NAME_SIZE);
		task = start_life(model, event->tid);
		set_identity(model, task, &identity);
	}
	note_priority(model, task, POLICY_UNKNOWN, event->prio);
	task_woken(model, task, event, current);
	return task;
}

static void end_loss(struct model *model, struct cpu *cpu)
{
	model->nr_unbounded_losses -= cpu->loss_unbounded;
	cpu->loss_unbounded = false;
	cpu->in_loss = false;
}

/* Without @lossy, events of every CPU are missing. */
static void lose(struct model *model, struct cpu *lossy, const struct event_loss *loss)
{
	enum loss_cause cause = (u32)loss->cause < NR_LOSS_CAUSES ? loss->cause : LOSS_DAMAGED;
	bool new_gap = !lossy || !lossy->in_loss;
	u64 events = min(loss->events, U64_MAX - model->lost);

	model->lost += events;
	model->lost_by_cause[cause] += events;
	model->gaps += new_gap;
	model->gaps_by_cause[cause] += new_gap;
	model->last_loss = ++model->faults;
	model->loss_until_ns = max(model->loss_until_ns, loss->until_ns);
	if (lossy) {
		end_loss(model, lossy);
		lossy->in_loss = true;
		lossy->loss_unbounded = !loss->until_ns;
		model->nr_unbounded_losses += lossy->loss_unbounded;
	}

	/* Any waiter may have moved to that CPU and run there. */
	model_for_each_cpu(cpu, model) {
		if (!lossy || cpu == lossy) {
			cut_slice(model, cpu, cpu->last_event_ns);
			cpu->hiding = true;
		}
		while (!list_empty(&cpu->waiters))
			task_lose_track(model, container_of(cpu->waiters.next, struct task, queue));
	}
	end_all_throttles(model);
}

static struct task *apply_to_task(struct model *model, const struct event *event,
				  struct task *current)
{
	bool of_itself = current && !current->idle && event->tid == event->current;
	struct task *task = of_itself ? current : get_task(model, event->tid);

	if (!task)
		return NULL;
	if (event->type == EVENT_MIGRATE)
		task = task_meant(model, task, event);

	if (event->type == EVENT_MIGRATE && get_cpu(model, event->target_cpu))
		task_migrates(model, task, event->from_cpu, model->cpus[event->target_cpu]);
	else if (event->type == EVENT_EXIT)
		task->exiting = true;
	else if (event->type == EVENT_IDENTITY && event->identity)
		set_identity(model, task, event->identity);
	else if (event->type == EVENT_PRIORITY)
		set_priority(model, task, event->policy, event->prio, event->priority);
	else if (event->type == EVENT_AFFINITY && event->affinity)
		set_affinity(model, task, event->affinity);
	else if (event->type == EVENT_RECLAIM || event->type == EVENT_RECLAIMED)
		set_reclaiming(model, task, event->type == EVENT_RECLAIM);
	else if (event->type == EVENT_BUDGET && event->budget)
		apply_budget(model, task, event->budget);
	else if (event->type == EVENT_SLEEP && event->sleep)
		apply_sleep(model, task, event->sleep);
	else if (event->type == EVENT_LATE_TIMER && event->late_timer)
		apply_late_timer(model, task, event->late_timer);
	return task;
}

static struct task *apply_to_cgroup(struct model *model, const struct event *event)
{
	struct cgroup *cgroup = describe_cgroup(model, event->cgroup, event->type != EVENT_CGROUP);
	struct cpu *target;
	struct task *task;

	if (event->type == EVENT_CGROUP)
		return NULL;
	target = get_cpu(model, event->target_cpu);
	task = event->type == EVENT_THROTTLE ? get_task(model, event->tid) : NULL;
	if (target && event->type == EVENT_THROTTLE)
		start_throttle(model, target, cgroup, task);
	else if (target)
		end_throttle(model, target, cgroup);
	return task;
}

static struct event_tasks apply_rare(struct model *model, struct cpu *cpu,
				     const struct event *event)
{
	static const struct event_loss unknown_loss;
	struct event_tasks tasks = {};

	/* This never makes a task, so that utids do not depend on who observes. */
	if (cpu && event->current != TID_UNKNOWN && is_running(model, cpu, event->current))
		tasks.current = cpu->current;
	else if (cpu && event->current == TID_IDLE)
		tasks.current = cpu->idle;
	else
		tasks.current = model_task_by_tid(model, event->current);

	switch (event->type) {
	case EVENT_FORK:
		tasks.current = current_task(model, cpu, event->current);
		tasks.task = fork_task(model, tasks.current, event);
		break;
	case EVENT_EXEC:
		tasks.task = exec_task(model, cpu, event);
		tasks.current = tasks.task;
		break;
	case EVENT_MIGRATE:
	case EVENT_EXIT:
	case EVENT_IDENTITY:
	case EVENT_PRIORITY:
	case EVENT_AFFINITY:
	case EVENT_RECLAIM ... EVENT_BUDGET:
	case EVENT_SLEEP ... EVENT_LATE_TIMER:
		tasks.task = apply_to_task(model, event, tasks.current);
		break;
	case EVENT_CGROUP:
	case EVENT_THROTTLE:
	case EVENT_UNTHROTTLE:
		if (event->cgroup)
			tasks.task = apply_to_cgroup(model, event);
		break;
	case EVENT_INTERRUPT:
		if (cpu && event->interrupt)
			apply_interrupt(model, cpu, event->interrupt);
		break;
	case EVENT_STACK:
		if (event->stack)
			apply_stack(model, event->stack);
		break;
	case EVENT_ARGUMENTS:
		tasks.task = model_task_by_tid(model, event->tid);
		if (tasks.task && tasks.task->process && event->arguments)
			set_arguments(model, tasks.task->process, event->arguments->text);
		break;
	case EVENT_RUNNING:
		if (cpu)
			tasks.current = find_running(model, cpu, event->current);
		break;
	case EVENT_LOSS:
		lose(model, cpu, event->loss ?: &unknown_loss);
		break;
	case EVENT_OFFLINE:
		if (cpu)
			cut_slice(model, cpu, model->now_ns);
		break;
	case EVENT_COST:
		if (event->cost)
			model->cost = *event->cost;
		break;
	}
	return tasks;
}

/* Events that say nothing of what a CPU was doing, even if they name one. */
static inline bool is_note(enum event_type type)
{
	return type == EVENT_LOSS || (type >= EVENT_COST && type <= EVENT_TICK);
}

void feed_event(struct model *model, const struct event *event)
{
	bool note = is_note(event->type);
	struct event_tasks tasks;
	struct cpu *cpu;

	cpu = note && event->type != EVENT_LOSS ? NULL : get_cpu(model, event->cpu);
	model->events += event_is_counted(event);
	if (likely(event->time_ns >= model->now_ns)) {
		model->now_ns = event->time_ns;
	} else if (!note) {
		model->out_of_order += !(event->flags & EVENT_F_IMPLIED);
		if (cpu && event->time_ns < cpu->last_event_ns)
			return;
	}
	if (likely(cpu && !note)) {
		cpu->last_event_ns = event->time_ns;
		cpu->nr_events++;
		if (unlikely(cpu->in_loss))
			end_loss(model, cpu);
	}

	if (event->type == EVENT_SWITCH && likely(cpu)) {
		model->switches++;
		tasks.current = switch_out(model, cpu, event);
		tasks.task = switch_in(model, cpu, event);
		if (unlikely(cpu->rt_limited ||
			     (tasks.current && tasks.current->prio < PRIO_FIRST_NORMAL)))
			infer_limits(model, cpu, tasks.current);
	} else if (is_wakeup_type(event->type)) {
		model->wakeups++;
		tasks.current = current_task(model, cpu, event->current);
		tasks.task = wake(model, event, tasks.current);
	} else {
		tasks = apply_rare(model, cpu, event);
	}
	notify(model, event, event, &tasks);
}
