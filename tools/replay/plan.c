// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/units.h"
#include "replay/batches.h"
#include "replay/growth.h"
#include "replay/locks.h"
#include "replay/placement.h"
#include "replay/sections.h"
#include "replay/timers.h"
#include "replay/turns.h"

/* A move to another cgroup blocks, and is recorded within this much work of waking from that. */
#define MOVE_WORK_NS	(500 * NSEC_PER_USEC)

/* What the kernel's threads, and others that are not replayed, may have added to a few waits. */
#define PLAIN_LEEWAY_US	500

/* Fewer slices than this, that ran out, do not show what ended them. */
#define MIN_EXPIRIES	12

/* A lock that was taken more often than these allow is taken less often, and held for longer. */
#define MIN_CYCLE_NS	(200 * NSEC_PER_USEC)
#define MAX_SECTIONS	(MAX_MARKS / 4)

/* Of a task's wakeups whose context does not say whether the current task made them. */
struct unsure_wakeups {
	u64 nr, on_idle;
};

struct builder {
	struct plan *plan;
	const struct activities *activities;
	const struct changes *changes;
	struct placement *placement;
	struct locks locks;
	struct map threads;		/* by utid */
	struct unsure_wakeups *unsure;	/* by thread */
	bool guessed_context;
};

static bool is_wakeup(const struct mark *mark)
{
	return mark->type == MARK_BORN || mark->type == MARK_WOKEN;
}

static bool is_removed(const struct builder *builder, const struct task *task)
{
	array_for_each(glob, &builder->changes->without) {
		if (name_matches(*glob, task_name(task)))
			return is_replayed(builder->activities, task);
	}
	return false;
}

static int check_glob(const struct activities *activities, const char *option, const char *glob)
{
	bool elsewhere = false;

	model_for_each_task(task, activities->observer.model) {
		if (!name_matches(glob, task_name(task)))
			continue;
		if (is_replayed(activities, task))
			return 0;
		elsewhere |= task->seen && !is_kernel_thread(activities->observer.model, task);
	}
	return pr_err("%s: no replayed task is named '%s' (%s)", option, glob,
		      elsewhere ? "the trace has one: --comm '*' replays every task" :
				  "--dry-run lists them");
}

static int check_globs(const struct activities *activities, const struct changes *changes)
{
	array_for_each(glob, &changes->without) {
		if (check_glob(activities, "--without", *glob))
			return -1;
	}
	array_for_each(change, &changes->tasks) {
		if (check_glob(activities, "--set", change->glob))
			return -1;
	}
	array_for_each(change, &changes->work) {
		if (check_glob(activities, "--set", change->glob))
			return -1;
	}
	return 0;
}

/* The start is that of all the chosen tasks, so that removing one moves no other. */
static int choose_threads(struct builder *builder)
{
	const struct activities *activities = builder->activities;
	const struct model *model = activities->observer.model;
	struct plan *plan = builder->plan;

	plan->start_ns = U64_MAX;
	model_for_each_task(task, model) {
		const struct activity *activity = activity_of(activities, task);

		if (!is_replayed(activities, task))
			continue;
		plan->start_ns = min(plan->start_ns, activity->marks.items[0].time_ns);
		if (!is_removed(builder, task))
			array_push(&plan->threads, { task, .work_ns = activity->work_ns,
						     .exits = activity->exits });
	}
	if (plan->start_ns == U64_MAX)
		return pr_err("%s has no task to replay but the kernel's and the recorder",
			      model->info->name);
	if (!plan->threads.nr)
		return pr_err("--without leaves no task to replay");

	array_for_each(thread, &plan->threads) {
		const struct activity *activity = activity_of(activities, thread->task);

		thread->start_ns = activity->marks.items[0].time_ns - plan->start_ns;
		thread->end_ns = activity->last_ns - plan->start_ns;
		thread->polls = activity->nr_expiries >= MIN_EXPIRIES &&
				activity->nr_off_tick > activity->nr_expiries / 2;
		plan->wall_ns = max(plan->wall_ns, thread->end_ns);
		map_put(&builder->threads, thread->task->utid, thread);
	}
	return 0;
}

static void survey_wakeups(struct builder *builder)
{
	struct plan *plan = builder->plan;

	builder->unsure = xcalloc(plan->threads.nr, sizeof(*builder->unsure));
	array_for_each(thread, &plan->threads) {
		struct unsure_wakeups *unsure = &builder->unsure[thread - plan->threads.items];

		array_for_each(mark, &activity_of(builder->activities, thread->task)->marks) {
			if (!is_wakeup(mark) || !mark->current || !mark->unsure)
				continue;
			unsure->nr++;
			unsure->on_idle += mark->current->idle;
		}
	}
}

/* Where the trace does not say, it did, unless the thread's wakeups often find the CPU idle. */
static bool made_by_current(struct builder *builder, const struct plan_thread *thread,
			    const struct mark *mark)
{
	const struct unsure_wakeups *unsure =
		&builder->unsure[thread - builder->plan->threads.items];

	if (!is_wakeup(mark) || !mark->current || mark->current->idle)
		return false;
	if (mark->by_current || mark->type == MARK_BORN)
		return true;
	if (!mark->unsure || unsure->on_idle > unsure->nr / 10)
		return false;
	builder->guessed_context = true;
	return true;
}

/* Data from outside comes when it comes, however regular its sleeps may look. */
static bool awaits_data(const struct mark *mark)
{
	return mark->type == MARK_WOKEN &&
	       (mark->reason == REASON_SOCKET || mark->reason == REASON_PIPE);
}

static void add_wakeup(struct builder *builder, struct plan_thread *thread, const struct mark *mark)
{
	bool by_task = made_by_current(builder, thread, mark);
	struct plan_thread *waker = by_task ? map_get(&builder->threads, mark->current->utid) :
					      NULL;
	struct plan *plan = builder->plan;
	struct step step = { mark->at, sub_floor(mark->time_ns, plan->start_ns) };
	struct step waking = { mark->waking, step.time_ns, .thread = thread - plan->threads.items };

	/* It waited for the exit of a task that --without has removed. */
	if (by_task && mark->timed && mark->by_exit && is_removed(builder, mark->current))
		return;
	if (waker && mark->type == MARK_BORN) {
		waking.type = STEP_SPAWN;
		array_push(&waker->steps, waking);
		thread->spawned = true;
		return;
	}
	if (waker) {
		waking.type = STEP_WAKE;
		waking.link = plan->nr_links++;
		waking.keeps_turn = mark->behind_current && !mark->lent;
		array_push(&waker->steps, waking);
		step.type = STEP_AWAIT;
		step.thread = waker - plan->threads.items;
		step.link = waking.link;
		step.lends = mark->lent;
		step.keeps_turn = waking.keeps_turn;
		step.slept_us = min(mark->slept_ns / NSEC_PER_USEC, (u64)U32_MAX);
	} else {
		/* I/O ends so long after its request; any other wakeup, at its recorded time. */
		step.type = mark->timed && mark->blocked ? STEP_SLEEP_FOR : STEP_SLEEP_UNTIL;
		step.leeway_us = PLAIN_LEEWAY_US;
		step.timer = mark->timed && !mark->blocked && !by_task && !awaits_data(mark);
		step.length_ns = sub_floor(mark->slept_ns, mark->behind_ns);
		step.time_ns -= min(step.time_ns, (u64)mark->behind_ns);
	}
	array_push(&thread->steps, step);
}

static void add_steps(struct builder *builder, struct plan_thread *thread)
{
	const struct activity *activity = activity_of(builder->activities, thread->task);

	thread->first = placement_setting(builder->placement, thread->task, &activity->first);
	array_for_each(mark, &activity->marks) {
		if (mark->type == MARK_YIELD)
			array_push(&thread->steps, { mark->at, .type = STEP_YIELD });
		else if (mark->type == MARK_CHANGE)
			array_push(&thread->steps, {
				mark->at, .type = STEP_SET,
				.setting = placement_setting(builder->placement, thread->task,
							     &mark->attributes),
			});
		else if (!map_get(&builder->locks.marks, (uintptr_t)mark))
			add_wakeup(builder, thread, mark);
	}
}

static void add_handoff(struct builder *builder, const struct handoff *handoff)
{
	const struct mark *mark = handoff->mark;
	struct plan_thread *sleeper = map_get(&builder->threads, handoff->sleeper->utid);
	struct plan_thread *holder = map_get(&builder->threads, mark->current->utid);

	if (sleeper)
		array_push(&sleeper->steps, { mark->at, .lock = handoff->lock, .type = STEP_LOCK });
	if (holder)
		array_push(&holder->steps, { mark->waking, mark->time_ns - mark->slept_ns,
					     .lock = handoff->lock, .type = STEP_UNLOCK });
}

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return compare_numbers(a->at.order, b->at.order) ?:
	       compare_numbers(a->at.work_ns, b->at.work_ns);
}

static void order_steps(const struct plan *plan, struct plan_thread *thread)
{
	u32 group = thread->first.group;
	struct step *last_sleep = NULL;
	u64 work_ns = 0;

	array_sort(&thread->steps, compare_steps);
	array_for_each(step, &thread->steps) {
		/* A slice in which it woke another may have turned out to be a gap. */
		work_ns = min(max(work_ns, step->at.work_ns), thread->work_ns);
		step->at.work_ns = work_ns;
		if (step_sleeps(step))
			last_sleep = step;
		if (step->type != STEP_SET || step->setting.group == group)
			continue;
		group = step->setting.group;
		/* The replay's own move will block for it. */
		if (plan->needs_groups && last_sleep && last_sleep->type == STEP_SLEEP_FOR &&
		    work_ns - last_sleep->at.work_ns < MOVE_WORK_NS)
			last_sleep->length_ns = 0;
	}
}

static void write_steps(struct builder *builder)
{
	const struct activities *activities = builder->activities;
	struct plan *plan = builder->plan;
	u64 work_ns = 0;
	bool added;

	survey_wakeups(builder);
	locks_find(&builder->locks, activities);
	plan->nr_locks = builder->locks.nr;
	array_for_each(thread, &plan->threads)
		add_steps(builder, thread);
	array_for_each(handoff, &builder->locks.handoffs)
		add_handoff(builder, handoff);
	array_for_each(thread, &plan->threads) {
		order_steps(plan, thread);
		work_ns += thread->work_ns;
	}
	infer_turns(plan, activities, builder->changes);
	added = infer_batches(plan, activities);
	array_for_each(thread, &plan->threads) {
		if (added)
			order_steps(plan, thread);
		infer_timers(thread);
		infer_sections(thread, activity_of(activities, thread->task),
			       max(work_ns / MAX_SECTIONS, (u64)MIN_CYCLE_NS));
	}
}

static u32 count_peak_threads(const struct plan *plan)
{
	ARRAY(u64) edges = {};		/* twice the time, plus one for an exit */
	u32 alive = 0, peak = 0;

	array_for_each(thread, &plan->threads) {
		array_push(&edges, thread->spawned ? 2 * thread->start_ns : 0);
		if (thread->exits)
			array_push(&edges, 2 * thread->end_ns + 1);
	}
	array_sort(&edges, compare_u64);
	array_for_each(edge, &edges) {
		alive += *edge & 1 ? -1 : 1;
		peak = max(peak, alive);
	}
	array_free(&edges);
	return peak;
}

/* A slice includes the interrupts in it, so a replayed thread burns their time as its own. */
static void note_interrupts(const struct builder *builder, struct caveats *caveats)
{
	const struct totals *totals = &builder->activities->totals;
	u64 ns = 0, busy_ns = 0;

	model_for_each_cpu(cpu, totals->observer.model) {
		const struct cpu_totals *times = &totals->cpus[cpu->id];

		ns += times->hardirq_ns + times->softirq_ns + times->steal_ns;
		busy_ns += times->busy_ns;
	}
	if (ns > busy_ns / 100)
		caveat(caveats, "interrupts and steal, which took %s: %s", duration_text(ns),
		       "they count as work of the threads that they hit, and delay no other");
}

static void note_trace_caveats(const struct builder *builder, struct caveats *caveats)
{
	const struct activities *activities = builder->activities;
	const struct model *model = activities->observer.model;
	u64 gaps = model->gaps + model->mismatched_switches, chosen_ns = 0, others_ns = 0;

	if (gaps)
		caveat(caveats, "%s gap%s in the trace: tasks sleep through what is not known",
		       count_text(gaps), plural(gaps));
	if (model->info->incomplete)
		caveat(caveats, "what the trace lacks: it is cut short or damaged");
	if (!(model->info->has & TRACE_HAS_AFFINITY))
		caveat(caveats, "affinity, cgroups, yields and the exact policy: %s",
		       "this format does not record them");
	if (builder->guessed_context)
		caveat(caveats, "who woke whom is inferred: %s",
		       "the trace does not tell an interrupt from the task that it interrupted");
	if (builder->locks.nr)
		caveat(caveats, "the order in which threads took a lock: %s",
		       "its uncontended uses left no event, and are estimated");
	note_interrupts(builder, caveats);

	model_for_each_task(task, model) {
		if (!task->idle)
			*(is_replayed(activities, task) ? &chosen_ns : &others_ns) +=
				task_totals(&activities->totals, task)->run_ns;
	}
	if (others_ns > chosen_ns / 10)
		caveat(caveats, "the load of the tasks that are not replayed, which ran for %s",
		       duration_text(others_ns));
}

int plan_build(struct plan *plan, const struct activities *activities,
	       const struct changes *changes, const struct cpulist *cpus, struct caveats *caveats)
{
	struct builder builder = { plan, activities, changes };
	int ret = -1;

	*plan = (struct plan){};
	if (activities_check_size(activities) || check_globs(activities, changes) ||
	    choose_threads(&builder))
		return -1;
	builder.placement = placement_new(plan, activities, changes, cpus, caveats);
	if (builder.placement) {
		write_steps(&builder);
		if (changes->work_grows)
			infer_growth(plan, activities, changes, caveats);
		plan->peak_threads = count_peak_threads(plan);
		note_trace_caveats(&builder, caveats);
		ret = placement_finish(builder.placement);
	}
	locks_free(&builder.locks);
	map_free(&builder.threads);
	free(builder.unsure);
	return ret;
}

void plan_free(struct plan *plan)
{
	array_for_each(thread, &plan->threads)
		array_free(&thread->steps);
	array_free(&plan->threads);
	array_free(&plan->cpu_sets);
	array_free(&plan->reservations);
	array_free(&plan->groups);
	array_free(&plan->group_steps);
}

const struct plan_thread *plan_thread_of(const struct plan *plan, const struct task *task)
{
	const struct plan_thread *threads = plan->threads.items;
	size_t index = count_while(i, plan->threads.nr, threads[i].task->utid < task->utid);

	return index < plan->threads.nr && threads[index].task == task ? &threads[index] : NULL;
}

const struct setting *thread_last_setting(const struct plan_thread *thread)
{
	for (size_t i = thread->steps.nr; i--;) {
		if (thread->steps.items[i].type == STEP_SET)
			return &thread->steps.items[i].setting;
	}
	return &thread->first;
}
