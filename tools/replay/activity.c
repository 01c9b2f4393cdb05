// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/units.h"
#include "replay/activity.h"

/* One interrupt's wakeups follow each other within this. */
#define IRQ_GAP_NS	(10 * NSEC_PER_USEC)
/* Ticks come a whole number of one of these apart, at any HZ. */
#define TICK_NS		NSEC_PER_MSEC
#define ODD_TICK_NS	(NSEC_PER_SEC / 300)

static struct activities *activities_of(struct observer *observer)
{
	return container_of(observer, struct activities, observer);
}

static bool is_candidate(const struct task *task)
{
	return task && !task->idle && !task->kthread;
}

static struct moment moment_at(struct activities *activities, u64 work_ns)
{
	return (struct moment){ ++activities->last_order, work_ns };
}

static bool has_room(struct activities *activities)
{
	if (activities->nr_marks <= activities->max_marks)
		activities->full_ns = activities->observer.model->now_ns;
	return activities->nr_marks <= activities->max_marks;
}

static bool add_mark(struct activities *activities, struct activity *activity,
		     const struct mark *mark)
{
	activities->nr_marks++;
	if (!has_room(activities))
		return false;
	array_push(&activity->marks, *mark);
	return true;
}

/* The task is runnable at @time_ns. If the trace does not say how it came to be, mark that. */
static void catch_up(struct activities *activities, struct activity *activity, u64 time_ns)
{
	if (activity->marks.nr && time_ns <= activity->last_ns && !activity->asleep)
		return;
	add_mark(activities, activity, &(struct mark){
		.type = MARK_FOUND, .at = moment_at(activities, activity->work_ns),
		.time_ns = time_ns,
		.slept_ns = activity->marks.nr ? sub_floor(time_ns, activity->last_ns) : 0,
	});
	activity->slice_start = moment_at(activities, activity->work_ns);
	activity->last_ns = max(activity->last_ns, time_ns);
	activity->asleep = false;
}

/* Fails unless the task is running, on a CPU and at a time that the filter passes. */
static bool present_moment(struct activities *activities, struct task *task, struct moment *moment)
{
	const struct model *model = activities->observer.model;
	const struct filter *filter = activities->totals.filter;
	struct activity *activity = activity_of(activities, task);
	struct slice slice;

	if (task->status != TASK_RUNNING || model->cpus[task->cpu]->current != task)
		return false;
	slice = model_open_slice(model, model->cpus[task->cpu]);
	if (!filter_time(filter, model->now_ns) || !filter_slice(filter, &slice))
		return false;
	catch_up(activities, activity, slice.start_ns);
	*moment = moment_at(activities, activity->work_ns + slice.end_ns - slice.start_ns);
	return true;
}

static bool is_multiple(u64 ns, u64 tick_ns)
{
	return (ns + AT_ONCE_NS) % tick_ns < 2 * AT_ONCE_NS;
}

static void count_expiry(struct activities *activities, struct activity *activity,
			 const struct slice *slice)
{
	u64 since_ns = slice->end_ns - activity->expiry_ns;

	if ((slice->end_state != STATE_PREEMPTED && slice->end_state != STATE_RUNNABLE) ||
	    slice->end_ns - activities->woken_ns[slice->cpu] < AT_ONCE_NS)
		return;
	activity->nr_expiries++;
	activity->nr_off_tick += !is_multiple(since_ns, TICK_NS) &&
				 !is_multiple(since_ns, ODD_TICK_NS);
	activity->expiry_ns = slice->end_ns;
}

static void on_slice(struct observer *observer, const struct slice *whole)
{
	struct activities *activities = activities_of(observer);
	struct slice slice = *whole;
	struct activity *activity;

	if (!is_candidate(slice.task))
		return;
	activity = activity_of(activities, slice.task);
	if (!filter_slice(activities->totals.filter, &slice)) {
		activity->asleep = false;
		return;
	}
	catch_up(activities, activity, slice.start_ns);
	cpulist_add(&activities->busy_cpus, slice.cpu);
	activity->work_ns += slice.end_ns - slice.start_ns;
	activity->last_ns = slice.end_ns;
	activity->slice_end = moment_at(activities, activity->work_ns);
	if (slice.end_ns != whole->end_ns)
		return;
	count_expiry(activities, activity, &slice);
	activity->asleep = slice.end_state >= STATE_SLEEPING && slice.end_state < STATE_DEAD;
	if (slice.end_state == STATE_YIELDED)
		add_mark(activities, activity, &(struct mark){
			.type = MARK_YIELD, .at = moment_at(activities, activity->work_ns),
		});
}

/* Timers that expired together must do so again, and in the same order: a nanosecond apart. */
static u32 join_interrupt(struct activities *activities, const struct wakeup *wakeup)
{
	const struct model *model = activities->observer.model;
	const struct cpu *cpu = wakeup->cpu < MAX_CPUS ? model->cpus[wakeup->cpu] : NULL;
	struct irq_wakeups *irq;

	if (!cpu || wakeup->context != CONTEXT_HARDIRQ)
		return 0;
	irq = &activities->irqs[cpu->id];
	if (wakeup->time_ns - irq->last_ns > IRQ_GAP_NS || cpu->since_ns > irq->last_ns ||
	    wakeup->time_ns - irq->first_ns > NSEC_PER_MSEC)
		*irq = (struct irq_wakeups){ wakeup->time_ns };
	irq->last_ns = wakeup->time_ns;
	return wakeup->time_ns - min(irq->first_ns + irq->count++, wakeup->time_ns);
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	struct activities *activities = activities_of(observer);
	struct mark *mark = &activity_of(activities, task)->wakeup;
	struct task *current = wakeup->current;

	if (event->cpu < MAX_CPUS)
		activities->woken_ns[event->cpu] = wakeup->time_ns;
	if (event->target_cpu < MAX_CPUS)
		activities->woken_ns[event->target_cpu] = wakeup->time_ns;
	if (!is_candidate(task) || task->status == TASK_WAITING)
		return;
	*mark = (struct mark){
		.time_ns = wakeup->time_ns, .reason = REASON_ASLEEP,
		.by_current = wakeup_waker(wakeup),
		.unsure = !wakeup_waker(wakeup) && wakeup->context == CONTEXT_UNKNOWN,
	};
	mark->behind_ns = join_interrupt(activities, wakeup);
	if (!current || current == task)
		return;
	if (!is_candidate(current) || present_moment(activities, current, &mark->waking))
		mark->current = current;
	mark->by_exit = current->exiting;
	if (mark->waking.order && mark->by_current) {
		struct activity *waker = activity_of(activities, current);

		mark->current_woken_ns = waker->wakeup.time_ns;
		mark->repeated = mark->waking.work_ns < waker->waking_until_ns;
		waker->waking_until_ns = mark->waking.work_ns + AT_ONCE_NS;
	}
}

static void mark_wakeup(struct activities *activities, struct activity *activity,
			const struct wait *wait)
{
	struct mark mark = activity->wakeup;

	mark.type = wait->origin == WAIT_NEW && !activity->marks.nr ? MARK_BORN : MARK_WOKEN;
	mark.at = moment_at(activities, activity->work_ns);
	mark.time_ns = wait->start_ns;
	mark.timed = activity->asleep;
	mark.slept_ns = sub_floor(wait->start_ns, activity->last_ns);
	mark.blocked = state_info[wait->state].kind == SWITCH_BLOCKED;
	mark.behind_current = wait->cpu == wait->wakeup->cpu;
	mark.lent = mark.current && activity->lends_to == mark.current;
	add_mark(activities, activity, &mark);
	activity->lends_to = NULL;
	activity->waking_until_ns = 0;
	activity->asleep = false;
}

static void keep_wait(struct activities *activities, struct activity *activity,
		      const struct wait *wait)
{
	struct past_wait past = { wait->start_ns, wait->end_ns, activity->slice_start,
				  AFTER_WAKEUP };

	if (wait->origin == WAIT_RUNNABLE) {
		past.cause = activity->work_ns < activity->waking_until_ns ? PREEMPTED_BY_WOKEN :
									     PREEMPTED_BY_CHANCE;
		activities->nr_marks++;
	}
	if (has_room(activities))
		array_push(&activity->waits, past);
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct activities *activities = activities_of(observer);
	struct activity *activity = activity_of(activities, whole->task);
	struct wait wait = *whole;

	if (!is_candidate(wait.task) || !wait.known ||
	    !filter_wait(activities->totals.filter, &wait))
		return;
	if (wait.wakeup && wait.wakeup->time_ns == activity->wakeup.time_ns &&
	    wait.start_ns == whole->start_ns)
		mark_wakeup(activities, activity, &wait);
	else
		catch_up(activities, activity, wait.start_ns);
	activity->last_ns = wait.end_ns;
	activity->slice_start = moment_at(activities, activity->work_ns);
	keep_wait(activities, activity, &wait);
}

static void explain_sleep(struct mark *mark, const struct segment *segment)
{
	if (mark->type > MARK_WOKEN || mark->time_ns != segment->wakeup->time_ns)
		return;
	mark->reason = segment->reason;
	mark->futex = segment->reason == REASON_FUTEX ? segment->object_id : 0;
}

/* A sleep's segment comes around the end of the wait that follows, when its mark is made. */
static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct activity *activity = activity_of(activities_of(observer), segment->task);

	if (!segment->wakeup || !segment->site || segment->reason == REASON_LATE_TIMER)
		return;
	explain_sleep(&activity->wakeup, segment);
	if (activity->marks.nr)
		explain_sleep(array_last(&activity->marks), segment);
}

static struct attributes attributes_of(const struct task *task)
{
	s16 prio = task->asked.normal_prio != PRIO_UNKNOWN ? task->asked.normal_prio : task->prio;

	return (struct attributes){
		task->affinity, task->cgroup,
		{ task->asked.runtime_ns, task->asked.deadline_ns, task->asked.period_ns },
		task->autogroup, prio, task->policy,
	};
}

/* An attribute that is learned late was so from the start. */
static void fill_in(struct attributes *attributes, const struct attributes *from)
{
	attributes->affinity = attributes->affinity ?: from->affinity;
	if (!attributes->cgroup) {
		attributes->cgroup = from->cgroup;
		attributes->autogroup = attributes->autogroup ?: from->autogroup;
	}
	if (attributes->prio == PRIO_UNKNOWN)
		attributes->prio = from->prio;
	if (attributes->policy == POLICY_UNKNOWN)
		attributes->policy = from->policy;
	if (attributes->prio < 0 && !attributes->reservation.runtime_ns)
		attributes->reservation = from->reservation;
}

static bool same_attributes(const struct attributes *a, const struct attributes *b)
{
	return a->affinity == b->affinity && a->cgroup == b->cgroup && a->prio == b->prio &&
	       a->policy == b->policy && a->autogroup == b->autogroup &&
	       !memcmp(&a->reservation, &b->reservation, sizeof(a->reservation));
}

/*
 * A change of priority or affinity is noticed only at the next switch or wakeup, so it belongs to
 * the slice before. A task that gained priority kept its CPU by that, and one that lost priority or
 * a CPU left because of it: so the first goes at the start of the slice, and the rest at its end.
 */
static void mark_change(struct activities *activities, struct task *task,
			const struct attributes *old, const struct attributes *new)
{
	struct activity *activity = activity_of(activities, task);
	struct mark mark = { .type = MARK_CHANGE, .at = activity->slice_end, .attributes = *new };
	bool running = present_moment(activities, task, &mark.at);
	struct mark *last = activity->last_change ? &activity->marks.items[activity->last_change] :
						    NULL;

	if (!running && !activity->slice_end.order) {
		activity->first = *new;
		return;
	}
	if (new->prio < old->prio)
		mark.at = activity->slice_start;
	if (last && last->at.order >= mark.at.order)
		last->attributes = *new;
	else if (add_mark(activities, activity, &mark))
		activity->last_change = activity->marks.nr - 1;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	struct attributes old = attributes_of(before), new = attributes_of(task);
	struct activities *activities = activities_of(observer);
	struct activity *activity = activity_of(activities, task);
	const struct task *donor;

	if (!is_candidate(task) || observer->model->now_ns > activities->totals.filter->to_ns)
		return;
	if (task->autogroup && changed & CHANGED_CGROUP)
		group_log_autogroup(&activities->groups, observer->model, task);
	donor = task->prio < new.prio ? model_task_by_tid(observer->model, task->asked.donor_tid) :
					NULL;
	if (donor)
		activity_of(activities, donor)->lends_to = task;

	/* No task has both these at zero, so they mean that it is not set yet. */
	if (!activity->first.prio && !activity->first.policy)
		activity->first = old;
	fill_in(&activity->first, &new);
	fill_in(&old, &new);
	if (!same_attributes(&old, &new))
		mark_change(activities, task, &old, &new);
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	if ((event->type == EVENT_CGROUP || event->type == EVENT_THROTTLE ||
	     event->type == EVENT_UNTHROTTLE) && event->cgroup &&
	    map_get(&observer->model->cgroups, event->cgroup->id))
		group_log_cgroup(&activities_of(observer)->groups, observer->model, event);
}

static void on_death(struct observer *observer, struct task *task)
{
	struct activities *activities = activities_of(observer);

	activity_of(activities, task)->exits = filter_time(activities->totals.filter,
							   observer->model->now_ns);
}

static void on_end(struct observer *observer)
{
	struct activities *activities = activities_of(observer);
	u32 command_tid = observer->model->info->command_tid;

	/* Parents come before their children, and a tid's first task before its later ones. */
	model_for_each_task(task, observer->model) {
		struct activity *activity = activity_of(activities, task);

		if (command_tid && task->first_tid == command_tid) {
			activity->of_command = true;
			command_tid = 0;
		} else if (task->parent) {
			activity->of_command = activity_of(activities, task->parent)->of_command;
		}
		if (!activity->first.prio && !activity->first.policy)
			activity->first = attributes_of(task);
		array_for_each(mark, &activity->marks) {
			if (mark->type == MARK_CHANGE)
				fill_in(&mark->attributes, &activity->first);
		}
	}
}

static void on_release(struct observer *observer, struct task *task)
{
	struct activity *activity = activity_of(activities_of(observer), task);

	array_free(&activity->marks);
	array_free(&activity->waits);
}

void activities_attach(struct activities *activities, const struct filter *filter)
{
	*activities = (struct activities){
		.observer = {
			.event = on_event,
			.segment = on_segment,
			.slice = on_slice,
			.wakeup = on_wakeup,
			.wait = on_wait,
			.change = on_change,
			.death = on_death,
			.end = on_end,
			.release = on_release,
			.task_data_size = sizeof(struct activity),
		},
		.irqs = xcalloc(MAX_CPUS, sizeof(*activities->irqs)),
		.woken_ns = xcalloc(MAX_CPUS, sizeof(*activities->woken_ns)),
		.max_marks = MAX_MARKS,
	};
	totals_attach(&activities->totals, filter);
	model_observe(filter->observer.model, &activities->observer);
}

void activities_free(struct activities *activities)
{
	totals_free(&activities->totals);
	group_log_free(&activities->groups);
	free(activities->woken_ns);
	free(activities->irqs);
}

int activities_check_size(const struct activities *activities)
{
	const struct model *model = activities->observer.model;

	if (activities->nr_marks <= activities->max_marks)
		return 0;
	return pr_err("%s is too long to replay: it has over %s waits by %ss (%s%s)",
		      model->info->name, count_text(activities->max_marks),
		      seconds_text(activities->full_ns - model->start_ns, 3),
		      "choose a part with --from and --to, or some CPUs with --cpu",
		      activities->max_marks < MAX_MARKS ? ", or raise --max-waits" : "");
}

static bool is_recorder(const struct trace_info *info, const struct task *task)
{
	const struct task *leader = (task->process ? task->process->leader : NULL) ?: task;

	return leader->tid == info->recorder_tid && !leader->forked;
}

bool is_replayed(const struct activities *activities, const struct task *task)
{
	const struct trace_info *info = activities->observer.model->info;
	const struct filter *filter = activities->totals.filter;
	const struct activity *activity = activity_of(activities, task);

	if (!is_candidate(task) || !activity->marks.nr || is_recorder(info, task) ||
	    is_kernel_thread(activities->observer.model, task))
		return false;
	return filter->by_task ? filter_task(filter, task) :
				 activity->of_command || !info->command_tid;
}
