// SPDX-License-Identifier: GPL-2.0-only
#include "replay/lives.h"

/* One interrupt's wakeups follow each other within this. */
#define VOLLEY_GAP_NS	(10 * NSEC_PER_USEC)

static struct lives *lives_of(struct observer *observer)
{
	return container_of(observer, struct lives, observer);
}

static bool is_candidate(const struct task *task)
{
	return task && !task->idle && !task->kthread;
}

static struct moment moment_at(struct lives *lives, u64 work_ns)
{
	return (struct moment){ ++lives->last_order, work_ns };
}

static bool add_mark(struct lives *lives, struct life *life, const struct mark *mark)
{
	if (++lives->nr_marks > MAX_MARKS)
		return false;
	array_push(&life->marks, *mark);
	return true;
}

/* The task is runnable at @time_ns. If the trace does not say how it came to be, mark that. */
static void catch_up(struct lives *lives, struct life *life, u64 time_ns)
{
	if (life->marks.nr && time_ns <= life->last_ns && !life->asleep)
		return;
	add_mark(lives, life, &(struct mark){
		.type = MARK_FOUND, .at = moment_at(lives, life->work_ns), .time_ns = time_ns,
	});
	life->slice_start = moment_at(lives, life->work_ns);
	life->last_ns = max(life->last_ns, time_ns);
	life->asleep = false;
}

/* Fails unless the task is running, on a CPU and at a time that the filter passes. */
static bool present_moment(struct lives *lives, struct task *task, struct moment *moment)
{
	const struct model *model = lives->observer.model;
	const struct filter *filter = lives->totals.filter;
	struct life *life = life_of(lives, task);
	struct slice slice;

	if (task->status != TASK_RUNNING || model->cpus[task->cpu]->current != task)
		return false;
	slice = model_open_slice(model, model->cpus[task->cpu]);
	if (!filter_time(filter, model->now_ns) || !filter_slice(filter, &slice))
		return false;
	catch_up(lives, life, slice.start_ns);
	*moment = moment_at(lives, life->work_ns + slice.end_ns - slice.start_ns);
	return true;
}

static void on_slice(struct observer *observer, const struct slice *whole)
{
	struct lives *lives = lives_of(observer);
	struct slice slice = *whole;
	struct life *life;

	if (!is_candidate(slice.task))
		return;
	life = life_of(lives, slice.task);
	if (!filter_slice(lives->totals.filter, &slice)) {
		life->asleep = false;
		return;
	}
	catch_up(lives, life, slice.start_ns);
	cpulist_add(&lives->busy_cpus, slice.cpu);
	life->work_ns += slice.end_ns - slice.start_ns;
	life->last_ns = slice.end_ns;
	life->slice_end = moment_at(lives, life->work_ns);
	if (slice.end_ns != whole->end_ns)
		return;
	life->asleep = slice.end_state >= STATE_SLEEPING && slice.end_state < STATE_DEAD;
	if (slice.end_state == STATE_YIELDED)
		add_mark(lives, life, &(struct mark){
			.type = MARK_YIELD, .at = moment_at(lives, life->work_ns),
		});
}

/* Timers that expired together must do so again, and in the same order: a nanosecond apart. */
static u32 join_volley(struct lives *lives, const struct wakeup *wakeup)
{
	const struct cpu *cpu = wakeup->cpu < MAX_CPUS ? lives->observer.model->cpus[wakeup->cpu] :
							 NULL;
	struct volley *volley;

	if (!cpu || wakeup->context != CONTEXT_HARDIRQ)
		return 0;
	volley = &lives->volleys[cpu->id];
	if (wakeup->time_ns - volley->last_ns > VOLLEY_GAP_NS || cpu->since_ns > volley->last_ns ||
	    wakeup->time_ns - volley->first_ns > NSEC_PER_MSEC)
		*volley = (struct volley){ wakeup->time_ns };
	volley->last_ns = wakeup->time_ns;
	return wakeup->time_ns - min(volley->first_ns + volley->count++, wakeup->time_ns);
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	struct lives *lives = lives_of(observer);
	struct mark *mark = &life_of(lives, task)->wakeup;
	struct task *current = wakeup->current;

	if (!is_candidate(task) || task->status == TASK_WAITING)
		return;
	*mark = (struct mark){ .time_ns = wakeup->time_ns, .context = wakeup->context };
	mark->behind_ns = join_volley(lives, wakeup);
	if (!current || current == task)
		return;
	if (!is_candidate(current) || present_moment(lives, current, &mark->waking))
		mark->current = current;
	mark->by_exit = current->exiting;
	if (mark->waking.order && wakeup->context == CONTEXT_TASK) {
		struct life *waker = life_of(lives, current);

		mark->current_woken_ns = waker->wakeup.time_ns;
		mark->repeated = mark->waking.work_ns < waker->waking_until_ns;
		waker->waking_until_ns = mark->waking.work_ns + AT_ONCE_NS;
	}
}

static void mark_wakeup(struct lives *lives, struct life *life, const struct wait *wait)
{
	struct mark mark = life->wakeup;

	mark.type = wait->origin == WAIT_NEW && !life->marks.nr ? MARK_BORN : MARK_WOKEN;
	mark.at = moment_at(lives, life->work_ns);
	mark.time_ns = wait->start_ns;
	mark.timed = life->asleep;
	mark.slept_ns = wait->start_ns - min(life->last_ns, wait->start_ns);
	mark.blocked = state_info[wait->state].reason == REASON_BLOCKED;
	mark.lent = mark.current && life->lends_to == mark.current;
	add_mark(lives, life, &mark);
	life->lends_to = NULL;
	life->waking_until_ns = 0;
	life->asleep = false;
}

static void add_pause(struct lives *lives, struct life *life, const struct wait *wait)
{
	struct pause pause = { wait->start_ns, wait->end_ns, life->slice_start, PAUSE_WOKEN };

	if (wait->origin == WAIT_RUNNABLE) {
		pause.cause = life->work_ns < life->waking_until_ns ? PAUSE_FOR_WOKEN :
								      PAUSE_BY_CHANCE;
		lives->nr_marks++;
	}
	if (lives->nr_marks <= MAX_MARKS)
		array_push(&life->pauses, pause);
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct lives *lives = lives_of(observer);
	struct life *life = life_of(lives, whole->task);
	struct wait wait = *whole;

	if (!is_candidate(wait.task) || !wait.known || !filter_wait(lives->totals.filter, &wait))
		return;
	if (wait.wakeup && wait.wakeup->time_ns == life->wakeup.time_ns &&
	    wait.start_ns == whole->start_ns)
		mark_wakeup(lives, life, &wait);
	else
		catch_up(lives, life, wait.start_ns);
	life->last_ns = wait.end_ns;
	life->slice_start = moment_at(lives, life->work_ns);
	add_pause(lives, life, &wait);
}

static struct attributes attributes_of(const struct task *task)
{
	s16 prio = task->asked.normal_prio != PRIO_UNKNOWN ? task->asked.normal_prio : task->prio;

	return (struct attributes){ task->affinity, task->cgroup, prio, task->policy };
}

/* An attribute that is learned late was so from the start. */
static void fill_in(struct attributes *attributes, const struct attributes *from)
{
	attributes->affinity = attributes->affinity ?: from->affinity;
	attributes->cgroup = attributes->cgroup ?: from->cgroup;
	if (attributes->prio == PRIO_UNKNOWN)
		attributes->prio = from->prio;
	if (attributes->policy == POLICY_UNKNOWN)
		attributes->policy = from->policy;
}

static bool same_attributes(const struct attributes *a, const struct attributes *b)
{
	return a->affinity == b->affinity && a->cgroup == b->cgroup && a->prio == b->prio &&
	       a->policy == b->policy;
}

/*
 * A change of priority or affinity is noticed only at the next switch or wakeup, so it belongs to
 * the slice before. A task that gained priority kept its CPU by that, and one that lost priority or
 * a CPU left because of it: so the first goes at the start of the slice, and the rest at its end.
 */
static void mark_change(struct lives *lives, struct task *task,
			const struct attributes *old, const struct attributes *new)
{
	struct life *life = life_of(lives, task);
	struct mark mark = { .type = MARK_CHANGE, .at = life->slice_end, .attributes = *new };
	bool running = present_moment(lives, task, &mark.at);
	struct mark *last = life->last_change ? &life->marks.items[life->last_change] : NULL;

	if (!running && !life->slice_end.order) {
		life->first = *new;
		return;
	}
	if (new->prio < old->prio)
		mark.at = life->slice_start;
	if (last && last->at.order >= mark.at.order)
		last->attributes = *new;
	else if (add_mark(lives, life, &mark))
		life->last_change = life->marks.nr - 1;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	struct attributes old = attributes_of(before), new = attributes_of(task);
	struct lives *lives = lives_of(observer);
	struct life *life = life_of(lives, task);
	const struct task *donor;

	if (!is_candidate(task) || observer->model->now_ns > lives->totals.filter->to_ns)
		return;
	donor = task->prio < new.prio ? model_task_by_tid(observer->model, task->asked.donor_tid) :
					NULL;
	if (donor)
		life_of(lives, donor)->lends_to = task;

	/* No task has both these at zero, which is how a life starts. */
	if (!life->first.prio && !life->first.policy)
		life->first = old;
	fill_in(&life->first, &new);
	fill_in(&old, &new);
	if (!same_attributes(&old, &new))
		mark_change(lives, task, &old, &new);
}

static void on_death(struct observer *observer, struct task *task)
{
	struct lives *lives = lives_of(observer);

	life_of(lives, task)->exits = filter_time(lives->totals.filter,
						      observer->model->now_ns);
}

static void on_end(struct observer *observer)
{
	struct lives *lives = lives_of(observer);
	u32 command_tid = observer->model->info->command_tid;

	/* Parents come before their children, and a tid's first life before its later ones. */
	model_for_each_task(task, observer->model) {
		struct life *life = life_of(lives, task);

		if (command_tid && task->first_tid == command_tid) {
			life->of_command = true;
			command_tid = 0;
		} else if (task->parent) {
			life->of_command = life_of(lives, task->parent)->of_command;
		}
		if (!life->first.prio && !life->first.policy)
			life->first = attributes_of(task);
		array_for_each(mark, &life->marks) {
			if (mark->type == MARK_CHANGE)
				fill_in(&mark->attributes, &life->first);
		}
	}
}

static void on_release(struct observer *observer, struct task *task)
{
	struct life *life = life_of(lives_of(observer), task);

	array_free(&life->marks);
	array_free(&life->pauses);
}

void lives_attach(struct lives *lives, const struct filter *filter)
{
	*lives = (struct lives){
		.observer = {
			.slice = on_slice,
			.wakeup = on_wakeup,
			.wait = on_wait,
			.change = on_change,
			.death = on_death,
			.end = on_end,
			.release = on_release,
			.task_data_size = sizeof(struct life),
		},
		.volleys = xcalloc(MAX_CPUS, sizeof(*lives->volleys)),
	};
	totals_attach(&lives->totals, filter);
	model_observe(filter->observer.model, &lives->observer);
}

void lives_free(struct lives *lives)
{
	totals_free(&lives->totals);
	free(lives->volleys);
}

static bool is_recorder(const struct trace_info *info, const struct task *task)
{
	const struct task *leader = (task->process ? task->process->leader : NULL) ?: task;

	return leader->tid == info->recorder_tid && !leader->forked;
}

bool lives_choose(const struct lives *lives, const struct task *task)
{
	const struct trace_info *info = lives->observer.model->info;
	const struct filter *filter = lives->totals.filter;
	const struct life *life = life_of(lives, task);

	if (!is_candidate(task) || !life->marks.nr || is_recorder(info, task) ||
	    is_kernel_thread(lives->observer.model, task))
		return false;
	return filter->by_task ? filter_task(filter, task) : life->of_command || !info->command_tid;
}
