// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast paths: a sleeper is woken, or a CPU goes to one of its waiters, with nothing in doubt
 * and no limit in force. Each does just what feed.c and status.c would, or else changes nothing and
 * returns false. A property test holds them to that.
 */
#include "model/internal.h"
#include "model/past.h"

#define CACHED_TASKS	1024		/* as many as stay in the cache by themselves */
#define FETCH_DISTANCE	6		/* in events */
#define FEW_SLICES	16

static __always_inline void count_event(struct model *model, struct cpu *cpu, u64 now_ns)
{
	model->events++;
	model->now_ns = now_ns;
	cpu->last_event_ns = now_ns;
	cpu->nr_events++;
}

static __out_of_line void notify_last(struct model *model, const struct event *event,
				      const struct cpu *queue, struct task *current,
				      struct task *task)
{
	notify(model, queue, queue);
	notify(model, event, event, (&(struct event_tasks){ current, task }));
}

static __always_inline bool is_muted(const struct task *task, u64 now_ns)
{
	return now_ns <= task->muted_until_ns;
}

static __always_inline bool wake(struct model *model, const struct event *event, struct cpu *cpu,
				 struct task *current, bool summing)
{
	struct task *task = map_probe(&model->live_tasks, event->tid)->value;
	u64 now_ns = event->time_ns;
	u32 faults = model->faults;
	u16 id = event->target_cpu;
	struct cpu *queue;

	if (unlikely(!task || task->status != TASK_SLEEPING || task->cpu != id || task->unusual ||
		     task->since_fault != faults || event->prio != PRIO_UNKNOWN))
		return false;
	queue = model->cpus[id];
	if (unlikely(queue->throttles.nr || queue->rt_limited))
		return false;

	count_event(model, cpu, now_ns);
	model->wakeups++;
	task->wakeup = wakeup_of(model, event, current, made_wakeup(model, current, task, event));
	if (!summing && !is_muted(task, now_ns))
		notify(model, wakeup, task, &task->wakeup, event);
	task->sleep.end_ns = now_ns;
	task->sleep.cpu = id;
	task->sleep.woken = true;
	if (!summing)
		notify(model, sleep, (&(struct sleep){ task, task->since_ns, now_ns, id,
						       task->state, true,
						       .wakeup = &task->wakeup }));
	task->since_ns = now_ns;
	task->queued_fault = faults;
	task->legs.nr = 0;
	list_add_tail(&task->queue, &queue->waiters);
	queue->nr_waiting++;
	task->waking_unpaired = true;
	task->status = TASK_WAITING;
	task->origin = WAIT_WOKEN;
	if (!summing)
		notify_last(model, event, queue, current, task);
	return true;
}

/* Takes the task's next @ns. Returns false if its observers are to be given the segment. */
static __always_inline bool sum_next(struct task *task, enum reason reason, u64 ns)
{
	task->reported_ns += ns;
	if (unlikely(!task->times))
		return false;
	task->times->ns[reason] += ns;
	return true;
}

/* Not a function: a copy of the segment would stall behind the narrow stores that made it. */
#define report(model, ...) do {				\
	struct segment made = __VA_ARGS__;		\
							\
	notify(model, segment, &made);			\
} while (0)

static __always_inline void report_slice(struct model *model, struct cpu *cpu, struct task *task,
					 u64 start_ns, u64 end_ns)
{
	if (unlikely(cpu->pieces.nr) ||
	    (!task->idle && unlikely(task->reported_ns != start_ns || task->reclaiming)))
		report_slice_segments(model, cpu, start_ns, end_ns);
	else if (!task->idle && !sum_next(task, REASON_RUNNING, end_ns - start_ns) &&
		 !is_muted(task, end_ns))
		report(model, { task, start_ns, end_ns, cpu->id, REASON_RUNNING });
}

static __always_inline void leave(struct model *model, struct cpu *cpu, struct task *task,
				  enum task_state state, u64 now_ns)
{
	if (task->idle) {
		task->state = STATE_RUNNABLE;
	} else if (state <= STATE_THROTTLED ||
		   unlikely(task->unusual || task->reported_ns < now_ns)) {
		task_leaves(model, task, cpu, state);
	} else {
		task->sleep = (struct last_sleep){ .cpu = cpu->id };
		task->since_fault = model->faults;
		task->since_ns = now_ns;
		task->state = state;
		task->status = TASK_SLEEPING;
	}
}

/* Of an ordinary task that is summed, behind the last few slices: their totals say it all. */
static __always_inline bool sum_wait(const struct cpu *cpu, struct task *task, u64 start_ns)
{
	const struct past_slice *first = array_last(&cpu->history);
	const struct past_slice *oldest = first - min(cpu->history.nr - 1, (size_t)FEW_SLICES);
	struct cpu_use use;
	u64 ns = 0;

	while (first > oldest && first->start_ns > start_ns)
		first--;
	if (!task->times || task->prio < PRIO_FIRST_NORMAL || first->start_ns > start_ns ||
	    first->runner == RUNNER_UNKNOWN)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(use.ns); i++) {
		use.ns[i] = cpu->use.ns[i] - first->before.ns[i] -
			    (i == first->runner ? start_ns - first->start_ns : 0);
		ns += use.ns[i];
	}
	if (unlikely(start_ns + ns != cpu->history_ns))
		return false;
	sum_next(task, REASON_CONTENDED, use.ns[RUNNER_TASK]);
	sum_next(task, REASON_IDLE_CPU, use.ns[RUNNER_IDLE]);
	return sum_next(task, REASON_INTERRUPTS, use.ns[RUNNER_INTERRUPT]);
}

/* The sleep before @wait, and then the wait. What it leaves is for report_wait_segments(). */
static __always_inline bool report_wait(struct model *model, const struct cpu *cpu,
					struct wait *wait)
{
	u64 start_ns = wait->start_ns, end_ns = wait->end_ns;
	struct task *task = wait->task;
	u64 from_ns = task->reported_ns;
	const struct past_slice *past;
	enum reason reason;

	if (from_ns != start_ns) {
		if (unlikely(from_ns > start_ns || task->sleep.end_ns != start_ns ||
			     task->sleep.late_ns))
			return false;
		reason = sleep_reason(task);
		if (unlikely(model->unsummed_reasons & BIT(reason)))
			return false;
		if (!sum_next(task, reason, start_ns - from_ns))
			report(model, SLEEP_SEGMENT(task, from_ns, start_ns, reason));
	}
	/* Tidying may have left no history, if nothing else waits. */
	if (unlikely(start_ns == end_ns))
		return true;
	past = array_last(&cpu->history);
	if (past->start_ns > start_ns)
		return sum_wait(cpu, task, start_ns);
	wait->ahead = past->runner == RUNNER_IDLE ? NULL : past->task;
	reason = reason_behind(model, task, past);
	if (!sum_next(task, reason, end_ns - start_ns))
		report(model, { task, start_ns, end_ns, cpu->id, reason, wait->ahead,
				.wait = wait });
	return true;
}

/* Only the members of @wait that differ between plain waits are set. */
static __always_inline void end_wait(struct model *model, const struct cpu *cpu, struct task *task,
				     u64 now_ns, struct wait *wait, bool summing)
{
	wait->task = task;
	wait->start_ns = task->since_ns;
	wait->end_ns = now_ns;
	wait->wakeup = task->origin == WAIT_RUNNABLE ? NULL : &task->wakeup;
	wait->ahead = NULL;
	wait->cpu = cpu->id;
	wait->origin = task->origin;
	wait->state = task->state;
	if ((summing || has_listeners(model, segment)) && !report_wait(model, cpu, wait))
		report_wait_segments(model, wait);
	notify(model, wait, wait);
}

static __always_inline void enter(struct model *model, struct cpu *cpu, struct task *task,
				  u64 now_ns, struct wait *wait, bool summing)
{
	if (!is_muted(task, now_ns))
		end_wait(model, cpu, task, now_ns, wait, summing);
	else if (has_listeners(model, segment))
		task->reported_ns = now_ns;
	list_del(&task->queue);
	cpu->nr_waiting--;
	task->since_ns = now_ns;
	task->status = TASK_RUNNING;
	task->wait_counted = false;
	task->waking_unpaired = false;
}

/* Who @event switches to, if that is the idle task or has had a plain wait on @cpu. */
static __always_inline struct task *find_next(const struct model *model, const struct event *event,
					      const struct cpu *cpu)
{
	struct task *task = container_of(cpu->waiters.prev, struct task, queue);

	/* It is mostly the last to have joined the queue, which saves looking it up. */
	if (list_empty(&cpu->waiters) || task->bound_tid != event->tid) {
		if (event->tid == TID_IDLE)
			return cpu->idle;
		task = map_probe(&model->live_tasks, event->tid)->value;
		if (unlikely(!task || task->status != TASK_WAITING || task->cpu != cpu->id))
			return NULL;
	}
	if (unlikely(task->since_fault != model->faults || task->unusual || task->legs.nr ||
		     task->budget_ns || task->held != NOT_HELD || task->prio != event->prio ||
		     task->policy != event->policy))
		return NULL;
	return task;
}

static __always_inline bool switch_task(struct model *model, const struct event *event,
					struct cpu *cpu, struct task *prev, struct wait *wait,
					bool summing)
{
	u64 start_ns = cpu->since_ns, now_ns = event->time_ns;
	struct task *next = find_next(model, event, cpu);
	enum task_state state = event->state;

	if (unlikely(!next || state >= STATE_DEAD || cpu->rt_limited || start_ns == now_ns ||
		     cpu->history_ns >= now_ns ||
		     !((prev->status == TASK_RUNNING && prev->cpu == cpu->id) || prev->idle)))
		return false;

	count_event(model, cpu, now_ns);
	model->switches++;
	cpu->since_ns = now_ns;
	if (summing || model->keeps_history) {
		history_append(cpu, prev, prev->idle ? RUNNER_IDLE : RUNNER_TASK, cpu->prio,
			       cpu->policy, now_ns);
		history_grew(model);
	}
	if (summing || has_listeners(model, segment))
		report_slice(model, cpu, prev, start_ns, now_ns);
	if (has_listeners(model, slice))
		notify(model, slice, (&(struct slice){ prev, start_ns, now_ns, cpu->id, cpu->prio,
						       cpu->policy, state }));
	if (!is_muted(prev, now_ns))
		notify(model, switch_out, prev, cpu, state);
	leave(model, cpu, prev, state, now_ns);

	if (next->idle) {
		next->seen = true;
		next->prio = event->prio;
		next->policy = event->policy;
	} else {
		enter(model, cpu, next, now_ns, wait, summing);
	}
	cpu->current = next;
	cpu->prio = event->prio;
	cpu->policy = event->policy;
	if (!summing)
		notify(model, queue, cpu);
	if (state <= STATE_THROTTLED && unlikely(prev->prio < PRIO_FIRST_NORMAL))
		infer_limits(model, cpu, prev);
	if (!summing)
		notify(model, event, event, (&(struct event_tasks){ prev, next }));
	return true;
}

static __always_inline void fetch_lines(const char *task, u64 lines)
{
	for (; lines; lines &= lines - 1)
		__builtin_prefetch(task + __builtin_ctzll(lines) * CACHE_LINE);
}

static __always_inline void fetch_task(const char *task)
{
	_Static_assert(offsetof(struct task, interrupt_name) <= 4 * CACHE_LINE, "it has grown");

	__builtin_prefetch(task);
	__builtin_prefetch(task + CACHE_LINE);
	__builtin_prefetch(task + 2 * CACHE_LINE);
	__builtin_prefetch(task + 3 * CACHE_LINE);
}

/*
 * With many tasks, nearly every event misses the cache: first in the map, and then in the task. So
 * both are fetched ahead, the map's entry twice as far.
 */
static __always_inline void fetch_ahead(const struct model *model, const struct event *event)
{
	const struct map *map = &model->live_tasks;
	const struct event *soon = event + FETCH_DISTANCE, *later = soon + FETCH_DISTANCE;
	const struct cpu *cpu = soon->cpu < MAX_CPUS ? model->cpus[soon->cpu] : NULL;
	const char *task = map_get(map, soon->tid);
	const char *current = cpu ? (const char *)cpu->current : NULL;

	__builtin_prefetch(&map->entries[map_home(map, later->tid)]);
	if (later->cpu < MAX_CPUS)
		__builtin_prefetch(model->cpus[later->cpu]);
	if (!task)
		return;
	fetch_task(task);
	fetch_lines(task, soon->type == EVENT_SWITCH ? model->switching_lines :
						       model->waking_lines);
	if (soon->type != EVENT_SWITCH || !current)
		return;
	fetch_task(current);
	fetch_lines(current, model->switching_lines);
	history_fetch(cpu);
}

static __always_inline bool feed_fast(struct model *model, const struct event *event,
				      struct wait *wait, bool summing)
{
	struct task *current;
	struct cpu *cpu;

	if (event->type > EVENT_WAKING || unlikely(event->flags || event->cpu >= MAX_CPUS ||
						   event->time_ns < model->now_ns))
		return false;
	/* A loss leaves its CPU with no current task, until an event has taken the slow path. */
	cpu = model->cpus[event->cpu];
	current = likely(cpu) ? cpu->current : NULL;
	if (unlikely(!current || current->bound_tid != event->current))
		return false;
	return event->type == EVENT_WAKING ? wake(model, event, cpu, current, summing) :
	       switch_task(model, event, cpu, current, wait, summing);
}

/* @summing: the observers want segments, and no call for each event, wakeup, sleep or queue. */
static __always_inline const struct event *feed_until_loss(struct model *model,
							   const struct event *event,
							   const struct event *end, bool summing,
							   bool fetching)
{
	struct wait wait = { .known = true, .nr_legs = 1, .last_held = NOT_HELD };

	for (; event < end; event++) {
		if (fetching && end - event > 2 * FETCH_DISTANCE)
			fetch_ahead(model, event);
		if (likely(feed_fast(model, event, &wait, summing)))
			continue;
		feed_event(model, event);
		if (unlikely(event->type == EVENT_LOSS))
			return event + 1;
	}
	return end;
}

/* Each of these is compiled for its own case, and has all the registers. */
static __out_of_line const struct event *feed_few(struct model *model, const struct event *event,
						  const struct event *end)
{
	return feed_until_loss(model, event, end, true, false);
}

static __out_of_line const struct event *feed_many(struct model *model, const struct event *event,
						   const struct event *end)
{
	return feed_until_loss(model, event, end, true, true);
}

static __out_of_line const struct event *feed_any(struct model *model, const struct event *event,
						  const struct event *end)
{
	return feed_until_loss(model, event, end, false, model->live_tasks.nr > CACHED_TASKS);
}

void model_feed(struct model *model, const struct event *events, size_t nr)
{
	bool summing = has_listeners(model, segment) && !has_listeners(model, event) &&
		       !has_listeners(model, wakeup) && !has_listeners(model, sleep) &&
		       !has_listeners(model, queue);
	const struct event *end = events + nr;

	if (nr && !model->started) {
		model->started = true;
		model->start_ns = events->time_ns;
		model->now_ns = events->time_ns;
		notify(model, begin);
	}
	while (events < end) {
		if (model->slow_paths_only || is_losing(model) || !model->live_tasks.nr)
			feed_event(model, events++);
		else if (!summing)
			events = feed_any(model, events, end);
		else if (model->live_tasks.nr > CACHED_TASKS)
			events = feed_many(model, events, end);
		else
			events = feed_few(model, events, end);
	}
}
