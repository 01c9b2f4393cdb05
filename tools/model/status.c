// SPDX-License-Identifier: GPL-2.0-only
/* A task's way between running, waiting and sleeping, and the queues that it waits in. */
#include "model/internal.h"

/* How far the clocks of two CPUs are believed to disagree, at most. */
#define MAX_SKEW_NS		(10 * NSEC_PER_MSEC)
/* A wakeup names the task's last CPU, and the move to the one that it chose follows at once. */
#define MAX_PLACEMENT_NS	NSEC_PER_MSEC

static inline void set_status(struct model *model, struct task *task, enum task_status status)
{
	task->status = status;
	task->since_ns = model->now_ns;
	task->since_fault = model->faults;
	task->seen = true;
	task->lived = true;
}

static inline struct cpu *queue_of(const struct model *model, const struct task *task)
{
	return task->cpu < MAX_CPUS ? model->cpus[task->cpu] : NULL;
}

static inline void enqueue(struct task *task, struct cpu *cpu)
{
	list_add_tail(&task->queue, &cpu->waiters);
	cpu->nr_waiting++;
	cpu->nr_throttled += task->held != NOT_HELD;
}

static inline void dequeue(struct task *task, struct cpu *cpu)
{
	list_del(&task->queue);
	cpu->nr_waiting--;
	cpu->nr_throttled -= task->held != NOT_HELD;
}

static inline enum reason find_hold(const struct cpu *cpu, const struct task *task,
				    struct cgroup **cgroup)
{
	*cgroup = unlikely(cpu->throttles.nr) ? find_throttle(cpu, task) : NULL;
	if (*cgroup)
		return REASON_QUOTA;
	return unlikely(cpu->rt_limited || task->out_of_budget) ? limit_on(cpu, task) : NOT_HELD;
}

static inline void release(struct task *task)
{
	task->throttled_by = NULL;
	task->held = NOT_HELD;
	task->out_of_budget = false;
	task->budget_ns = 0;
}

static inline void place(struct model *model, struct task *task, const struct cpu *cpu)
{
	task->cpu = cpu->id;
	task->queued_fault = model->faults;
	task->held = find_hold(cpu, task, &task->throttled_by);
}

static inline void prepare_wait(struct model *model, struct task *task, const struct cpu *cpu,
				enum wait_origin origin)
{
	task->origin = origin;
	task->wait_broken = is_losing(model);
	task->wait_counted = false;
	task->legs.nr = 0;
	place(model, task, cpu);
}

/* Its wakeup is nearer to the switch that lacked one than to any that may yet come. */
static inline bool wakeup_was_late(const struct model *model, const struct task *task)
{
	return unlikely(task->wakeup_check == WAKEUP_MAYBE_LATE) &&
	       model->now_ns - task->wakeup.time_ns > task->late_ns;
}

static inline bool wait_is_known(const struct model *model, const struct task *task)
{
	const struct cpu *cpu = model->cpus[task->cpu];

	/* A CPU with no events may not be traced at all, and the task may have run there. */
	if (unlikely(!cpu->nr_events) && !info_has(model->info, TRACE_HAS_EVERY_EVENT) &&
	    model->now_ns - task->since_ns > MAX_PLACEMENT_NS)
		return false;
	return !task->wait_broken && model->last_loss <= task->since_fault &&
	       cpu->last_mismatch <= task->queued_fault && !wakeup_was_late(model, task);
}

/* The task's stay in its queue ends with no switch to it on that CPU. */
static void note_stranded(const struct model *model, const struct task *task)
{
	struct cpu *cpu = model->cpus[task->cpu];
	u64 joined_ns = task->legs.nr ? array_last(&task->legs)->end_ns : task->since_ns;

	if (cpu->stranded_at != cpu->nr_events)
		cpu->stranded_ns = 0;
	cpu->stranded_at = cpu->nr_events;
	cpu->stranded_ns = max(cpu->stranded_ns,
			       model->now_ns - max(joined_ns, cpu->last_event_ns));
}

static void end_leg(struct task *task, u64 end_ns)
{
	u64 start_ns = task->legs.nr ? array_last(&task->legs)->end_ns : task->since_ns;

	if (end_ns > start_ns)
		array_push(&task->legs,
			   { start_ns, end_ns, task->throttled_by, task->cpu, task->held });
}

static void update_hold(struct model *model, struct task *task, u64 time_ns)
{
	struct cpu *cpu = queue_of(model, task);
	struct cgroup *cgroup;
	enum reason held;

	if (!may_be_waiting(task))
		return;
	held = find_hold(cpu, task, &cgroup);
	if (cgroup == task->throttled_by && held == task->held)
		return;
	end_leg(task, time_ns);
	if (task->status == TASK_WAITING)
		cpu->nr_throttled += (held != NOT_HELD) - (task->held != NOT_HELD);
	task->throttled_by = cgroup;
	task->held = held;
	if (task->status == TASK_WAITING)
		notify(model, queue, cpu);
}

void task_update_throttle(struct model *model, struct task *task)
{
	update_hold(model, task, model->now_ns);
}

/* The new budget has no event of its own. */
static inline void check_budget(struct model *model, struct task *task)
{
	if (likely(!task->budget_ns) || task->budget_ns > model->now_ns)
		return;
	task->out_of_budget = false;
	update_hold(model, task, task->budget_ns);
}

static u64 throttled_time(const struct wait *wait)
{
	u64 ns = 0;

	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);

		if (leg.held != NOT_HELD)
			ns += leg.end_ns - leg.start_ns;
	}
	return ns;
}

void wait_clip(struct wait *wait, u64 from_ns, u64 to_ns)
{
	wait->start_ns = min(max(wait->start_ns, from_ns), wait->end_ns);
	wait->end_ns = max(min(wait->end_ns, to_ns), wait->start_ns);
	wait->throttled_ns = throttled_time(wait);
}

static inline void describe_wait(const struct model *model, struct task *task, struct wait *wait)
{
	wait->task = task;
	wait->start_ns = task->since_ns;
	wait->end_ns = model->now_ns;
	wait->cpu = task->cpu;
	wait->origin = task->origin;
	wait->state = task->state;
	wait->known = wait_is_known(model, task);
	wait->open = false;
	wait->wakeup = task->origin == WAIT_RUNNABLE ? NULL : &task->wakeup;
	wait->ahead = NULL;
	wait->nr_legs = task->legs.nr + 1;
	wait->earlier_legs = task->legs.items;
	wait->last_throttled_by = task->throttled_by;
	wait->last_held = task->held;
	wait->throttled_ns = task->legs.nr || task->held != NOT_HELD ? throttled_time(wait) : 0;
}

struct wait model_open_wait(const struct model *model, struct task *task)
{
	struct wait wait;

	describe_wait(model, task, &wait);
	wait.open = true;
	return wait;
}

static inline void report_wait(struct model *model, struct task *task, bool open)
{
	struct wait wait;

	describe_wait(model, task, &wait);
	wait.open = open;
	if (unlikely(!wait.known))
		model->longest_unknown_wait_ns = max(model->longest_unknown_wait_ns,
						     wait.end_ns - wait.start_ns);
	if (has_listeners(model, segment))
		report_wait_segments(model, &wait);
	notify(model, wait, &wait);
}

static void report_unseen_wait(struct model *model, struct task *task, const struct cpu *cpu)
{
	struct wait wait = {
		.task = task,
		.start_ns = model->now_ns,
		.end_ns = model->now_ns,
		.cpu = cpu->id,
		.origin = WAIT_UNSEEN,
		.state = task->state,
		.nr_legs = 1,
	};

	notify(model, wait, &wait);
}

enum sleep_end { SLEEP_WOKEN, SLEEP_WOKEN_BEFORE, SLEEP_CUT, SLEEP_OPEN };

static inline void end_sleep(struct model *model, struct task *task, enum sleep_end end)
{
	u64 end_ns = end == SLEEP_WOKEN_BEFORE ? task->since_ns : model->now_ns;
	bool known = end != SLEEP_CUT && sleep_is_known(model, task);
	struct sleep sleep;

	if (task->woken_on_cpu && end != SLEEP_OPEN)
		list_del(&task->queue);
	task->sleep.end_ns = known ? end_ns : 0;
	task->sleep.cpu = task->cpu;
	task->sleep.woken = end <= SLEEP_WOKEN_BEFORE;
	if (!has_listeners(model, sleep))
		return;
	sleep = (struct sleep){
		.task = task,
		.start_ns = task->since_ns,
		.end_ns = end_ns,
		.cpu = task->cpu,
		.state = task->state,
		.known = known,
		.open = end == SLEEP_OPEN,
		.wakeup = end <= SLEEP_WOKEN_BEFORE ? &task->wakeup : NULL,
	};
	notify(model, sleep, &sleep);
}

static void leave_queue(struct model *model, struct task *task)
{
	struct cpu *cpu = model->cpus[task->cpu];

	dequeue(task, cpu);
	task->status = TASK_UNKNOWN;
	notify(model, queue, cpu);
}

/* Its status has ended, but the trace does not say when. */
void task_lose_track(struct model *model, struct task *task)
{
	if (task->status == TASK_WAITING) {
		task->wait_broken = true;
		task->wait_counted = true;
		note_stranded(model, task);
		report_wait(model, task, false);
		leave_queue(model, task);
	} else if (task->status == TASK_SLEEPING) {
		end_sleep(model, task, SLEEP_CUT);
	}
	task->status = TASK_UNKNOWN;
	task->since_ns = model->now_ns;
	task->reclaiming = false;
	release(task);
	task->woken_on_cpu = false;
}

/* It has switched in on @cpu with no migration to there: so that is where it was queued. */
static void correct_queue(const struct model *model, struct task *task, const struct cpu *cpu)
{
	task->wait_broken |= !model->cpus[task->cpu]->nr_events && !wait_is_known(model, task);
	for (size_t i = task->legs.nr; i-- && task->legs.items[i].cpu == task->cpu;)
		task->legs.items[i].cpu = cpu->id;
	task->cpu = cpu->id;
}

static inline void start_running(struct model *model, struct task *task, const struct cpu *cpu)
{
	set_status(model, task, TASK_RUNNING);
	task->cpu = cpu->id;
	release(task);
	task->woken_on_cpu = false;
	task->wait_counted = false;
}

/* If it is still running on another CPU than @cpu, that one's next event has to explain it. */
static void check_not_running(struct model *model, const struct task *task, const struct cpu *cpu)
{
	struct cpu *other = queue_of(model, task);

	if (task->status != TASK_RUNNING || other == cpu)
		return;
	other->contradicted_at = other->nr_events;
	/* Then that will be a loss, which leaves the slice standing up to the CPU's last event. */
	if (other->current == task && info_has(model->info, TRACE_HAS_EVERY_EVENT))
		report_slice_segments(model, other, other->since_ns, other->last_event_ns);
}

static void miss_wakeup(struct model *model, struct task *task, u16 cpu, enum wakeup_check check)
{
	if (info_has(model->info, TRACE_HAS_EVERY_EVENT))
		return;
	task->wakeup_check = check;
	task->missed_ns = model->now_ns;
	task->missed_cpu = cpu;
}

/* Whether the trace should have shown a wakeup of @task, which is entering @cpu without one. */
static bool lacks_wakeup(const struct model *model, const struct task *task, const struct cpu *cpu)
{
	if (task->status == TASK_SLEEPING)
		return sleep_is_known(model, task);
	/* Had it been waiting since before the trace, the CPU would hardly have idled. */
	return !task->lived && !info_has(model->info, TRACE_HAS_EVERY_EVENT) && !model->last_loss &&
	       cpu->current && cpu->current->idle &&
	       model->now_ns - model->start_ns > MAX_PLACEMENT_NS;
}

void task_enters(struct model *model, struct task *task, struct cpu *cpu)
{
	bool missed = wakeup_was_late(model, task);

	check_budget(model, task);
	if (likely(task->status == TASK_WAITING && task->cpu == cpu->id)) {
		report_wait(model, task, false);
		dequeue(task, cpu);
	} else if (may_be_waiting(task)) {
		if (task->status == TASK_WAITING)
			leave_queue(model, task);
		else
			end_sleep(model, task, SLEEP_WOKEN_BEFORE);
		correct_queue(model, task, cpu);
		report_wait(model, task, false);
	} else {
		missed = lacks_wakeup(model, task, cpu);
		check_not_running(model, task, cpu);
		task_lose_track(model, task);
		if (!task->wait_counted)
			report_unseen_wait(model, task, cpu);
	}
	if (unlikely(missed)) {
		model->missed_wakeups++;
		miss_wakeup(model, task, cpu->id, WAKEUP_MISSED);
	} else if (task->wakeup_check != WAKEUP_MISSED &&
		   task->wakeup_check != WAKEUP_HALF_MISSED) {
		task->wakeup_check = WAKEUP_SOUND;
	}
	start_running(model, task, cpu);
	task->waking_unpaired = false;
	if (unlikely(task->nr_witnessed))
		end_witnessed_throttles(model, task);
}

/* It is on @cpu, which is in a gap, though no switch was seen to put it there. */
void task_found_running(struct model *model, struct task *task, struct cpu *cpu)
{
	/* If the CPU has not switched since the trace began, the task was running when woken. */
	bool woken_on_cpu = task->status == TASK_WAITING && task->origin == WAIT_WOKEN &&
			    task->state == STATE_UNKNOWN && cpu->since_ns == model->start_ns &&
			    !cpu->last_mismatch && wait_is_known(model, task);

	if (woken_on_cpu) {
		task->sleep.end_ns = 0;
		leave_queue(model, task);
	} else {
		woken_on_cpu = task->status == TASK_UNKNOWN && task->woken_on_cpu;
		check_not_running(model, task, cpu);
		task_lose_track(model, task);
	}
	start_running(model, task, cpu);
	task->woken_on_cpu = woken_on_cpu;
}

void task_leaves(struct model *model, struct task *task, struct cpu *cpu, enum task_state state)
{
	if (unlikely(task->reported_ns < model->now_ns))
		report_until(model, task, model->now_ns);
	task->sleep = (struct last_sleep){ .cpu = cpu->id };
	task->state = state;
	if (state <= STATE_THROTTLED) {
		task->woken_on_cpu = false;
		if (unlikely(task->wakeup_check == WAKEUP_MAYBE_LATE))
			task->wakeup_check = WAKEUP_SOUND;
		set_status(model, task, TASK_WAITING);
		prepare_wait(model, task, cpu, WAIT_RUNNABLE);
		enqueue(task, cpu);
	} else if (likely(state < STATE_DEAD)) {
		set_status(model, task, TASK_SLEEPING);
		task->wait_broken = is_losing(model);
		if (task->woken_on_cpu) {
			prepare_wait(model, task, cpu, WAIT_WOKEN);
			list_add_tail(&task->queue, &cpu->woken_sleepers);
		}
	} else if (state == STATE_DEAD) {
		end_life(model, task);
	} else {
		task_lose_track(model, task);
	}
}

static void move_wait(struct model *model, struct task *task, struct cpu *to)
{
	struct cpu *from = model->cpus[task->cpu];

	task->wait_broken = !wait_is_known(model, task);
	note_stranded(model, task);
	check_budget(model, task);
	end_leg(task, model->now_ns);
	if (task->status == TASK_SLEEPING) {
		list_del(&task->queue);
		place(model, task, to);
		list_add_tail(&task->queue, &to->woken_sleepers);
		return;
	}
	dequeue(task, from);
	place(model, task, to);
	enqueue(task, to);
	notify(model, queue, from);
	notify(model, queue, to);
}

/* sched_wakeup names the CPU that was chosen, which matters if that or the last is not traced. */
static void finish_wakeup(struct model *model, struct task *task, const struct event *event)
{
	struct cpu *to;

	if (task->wakeup_check == WAKEUP_MAYBE_LATE && event->cpu != task->wakeup.cpu)
		task->wakeup_check = WAKEUP_SOUND;
	if (task->status != TASK_WAITING || task->cpu == event->target_cpu || task->legs.nr)
		return;
	to = get_cpu(model, event->target_cpu);
	if (to && !(to->nr_events && model->cpus[task->cpu]->nr_events)) {
		move_wait(model, task, to);
		task->legs.nr = 0;
	}
}

/* The kernel wakes only a task that has said that it will sleep, which a waiter cannot do. */
static bool contradicts_wait(const struct model *model, const struct task *task)
{
	return !info_has(model->info, TRACE_HAS_EVERY_EVENT) && model->now_ns > task->since_ns &&
	       (task->origin != WAIT_RUNNABLE || task->wakeup_check == WAKEUP_ABSORBED);
}

static void drop_stale_wait(struct model *model, struct task *task)
{
	struct cpu *cpu = model->cpus[task->cpu];

	/* Otherwise it may have been running there all along. */
	if (cpu->current) {
		model->stale_wakeups++;
		cpu->contradicted_at = cpu->nr_events;
	}
	task_lose_track(model, task);
	task->wakeup_check = WAKEUP_REPEATED;
}

static void check_wakeup(struct model *model, struct task *task, const struct event *event)
{
	bool awaited = task->wakeup_check == WAKEUP_MISSED ||
		       (task->wakeup_check == WAKEUP_HALF_MISSED && event->type == EVENT_WAKING);

	if (unlikely(awaited) && event->cpu != task->missed_cpu &&
	    model->now_ns - task->missed_ns < MAX_SKEW_NS) {
		task->wakeup_check = WAKEUP_MAYBE_LATE;
		task->late_ns = model->now_ns - task->missed_ns;
	} else if (task->wakeup_check == WAKEUP_REPEATED) {
		return;
	} else if (event->type == EVENT_WAKEUP) {
		miss_wakeup(model, task, event->cpu, WAKEUP_HALF_MISSED);
	} else {
		task->wakeup_check = WAKEUP_SOUND;
	}
}

/* The first that the trace shows of it is a wakeup, so until now it was asleep or unborn. */
static void begin_asleep(struct model *model, struct task *task, const struct event *event)
{
	if (event->type == EVENT_WAKEUP_NEW && !task->forked)
		task->reported_ns = model->now_ns;
	task->sleep.end_ns = task->forked || !model->last_loss ? model->now_ns : 0;
	task->sleep.cpu = event->target_cpu;
	task->sleep.woken = true;
}

void task_woken(struct model *model, struct task *task, const struct event *event,
		struct task *current)
{
	bool second_half = event->type == EVENT_WAKEUP && task->waking_unpaired;
	struct cpu *cpu;
	bool by_current;

	task->seen = true;
	task->waking_unpaired = event->type == EVENT_WAKING;
	if (second_half && !wakeup_was_late(model, task))
		return finish_wakeup(model, task, event);
	by_current = made_wakeup(model, current, task, event);
	if (has_listeners(model, wakeup)) {
		struct wakeup wakeup = wakeup_of(model, event, current, by_current);

		notify(model, wakeup, task, &wakeup, event);
	}
	if (unlikely(task->status == TASK_WAITING)) {
		if (!wait_is_known(model, task)) {
			/* It may well have run and slept unseen. */
			model->stale_wakeups += wakeup_was_late(model, task);
			task_lose_track(model, task);
		} else if (task->wakeup_check == WAKEUP_HALF_MISSED &&
			   task->origin == WAIT_WOKEN && event->type == EVENT_WAKING &&
			   model->now_ns - task->missed_ns < MAX_SKEW_NS) {
			/* The two halves of one wakeup, the wrong way round. */
			task->wakeup_check = WAKEUP_SOUND;
			task->waking_unpaired = false;
			return;
		} else if (contradicts_wait(model, task)) {
			drop_stale_wait(model, task);
		} else {
			if (task->origin == WAIT_RUNNABLE)
				task->wakeup_check = WAKEUP_ABSORBED;
			return;
		}
	}
	check_wakeup(model, task, event);

	/* Not copied from the stack: a wide load would stall behind all the earlier stores. */
	task->wakeup = wakeup_of(model, event, current, by_current);
	if (task->status == TASK_RUNNING || (task == current && task->status == TASK_UNKNOWN)) {
		task->woken_on_cpu = true;
		return;
	}
	cpu = get_cpu(model, event->target_cpu) ?: queue_of(model, task) ?:
	      get_cpu(model, event->cpu);
	if (unlikely(!cpu))
		return;
	if (task->status == TASK_SLEEPING)
		end_sleep(model, task, SLEEP_WOKEN);
	else if (unlikely(!task->lived))
		begin_asleep(model, task, event);
	task->woken_on_cpu = false;
	set_status(model, task, TASK_WAITING);
	prepare_wait(model, task, cpu, event->type == EVENT_WAKEUP_NEW ? WAIT_NEW : WAIT_WOKEN);
	enqueue(task, cpu);
	notify(model, queue, cpu);
}

void task_migrates(struct model *model, struct task *task, u16 from, struct cpu *to)
{
	task->seen = true;
	if (may_be_waiting(task) && task->cpu != to->id)
		move_wait(model, task, to);
	else if (task->status != TASK_RUNNING)
		task->cpu = to->id;
	if (from != to->id)
		notify(model, migration, task, get_cpu(model, from) ? from : CPU_UNKNOWN, to->id);
}

void task_finish(struct model *model, struct task *task)
{
	if (task->status == TASK_WAITING) {
		check_budget(model, task);
		/* No switch has borne out a wakeup that followed a stale one. */
		task->wait_broken |= task->wakeup_check == WAKEUP_REPEATED;
		model->stale_wakeups += wakeup_was_late(model, task);
		note_stranded(model, task);
		report_wait(model, task, true);
	} else if (task->status == TASK_SLEEPING) {
		end_sleep(model, task, SLEEP_OPEN);
	} else if (!task->lived && task->sleep.site && !model->last_loss) {
		task->sleep.end_ns = model->now_ns;
	}
}
