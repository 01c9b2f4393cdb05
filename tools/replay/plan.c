// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/units.h"
#include "replay/batches.h"
#include "replay/locks.h"
#include "replay/placement.h"
#include "replay/sections.h"
#include "replay/timers.h"

/* A move to another cgroup blocks, and is recorded within this much work of waking from that. */
#define MOVE_WORK_NS	(500 * NSEC_PER_USEC)

/* What the kernel's threads, and others that are not replayed, may have added to a few waits. */
#define PLAIN_LEEWAY_US	500

/* A lock that was taken more often than these allow is taken less often, and held for longer. */
#define MIN_CYCLE_NS	(200 * NSEC_PER_USEC)
#define MAX_SECTIONS	(MAX_MARKS / 4)

/* Of a task's wakeups whose context does not say whether the current task made them. */
struct doubts {
	u64 nr, on_idle;
};

struct builder {
	struct plan *plan;
	const struct lives *lives;
	const struct changes *changes;
	struct placement *placement;
	struct locks locks;
	struct map actors;		/* by utid */
	struct map wakes;		/* has pair_key(A, B) if A seems ever to have woken B */
	struct doubts *doubts;		/* by actor */
	bool guessed_context;
};

static u64 pair_key(const struct task *waker, const struct task *woken)
{
	return (u64)waker->utid << 32 | woken->utid;
}

static bool is_wakeup(const struct mark *mark)
{
	return mark->type == MARK_BORN || mark->type == MARK_WOKEN;
}

static bool is_removed(const struct builder *builder, const struct task *task)
{
	array_for_each(glob, &builder->changes->without) {
		if (name_matches(*glob, task_name(task)))
			return lives_choose(builder->lives, task);
	}
	return false;
}

static int check_glob(const struct lives *lives, const char *option, const char *glob)
{
	bool elsewhere = false;

	model_for_each_task(task, lives->observer.model) {
		if (!name_matches(glob, task_name(task)))
			continue;
		if (lives_choose(lives, task))
			return 0;
		elsewhere |= task->seen && !is_kernel_thread(lives->observer.model, task);
	}
	return pr_err("%s: no replayed task is named '%s' (%s)", option, glob,
		      elsewhere ? "the trace has one: --comm '*' replays every task" :
				  "--dry-run lists them");
}

static int check_globs(const struct lives *lives, const struct changes *changes)
{
	array_for_each(glob, &changes->without) {
		if (check_glob(lives, "--without", *glob))
			return -1;
	}
	array_for_each(change, &changes->tasks) {
		if (check_glob(lives, "--set", change->glob))
			return -1;
	}
	return 0;
}

/* The start is that of all the chosen tasks, so that removing one moves no other. */
static int cast_actors(struct builder *builder)
{
	const struct lives *lives = builder->lives;
	const struct model *model = lives->observer.model;
	struct plan *plan = builder->plan;

	plan->start_ns = U64_MAX;
	model_for_each_task(task, model) {
		const struct life *life = life_of(lives, task);

		if (!lives_choose(lives, task))
			continue;
		plan->start_ns = min(plan->start_ns, life->marks.items[0].time_ns);
		if (!is_removed(builder, task))
			array_push(&plan->actors, { task, .work_ns = life->work_ns,
						    .exits = life->exits });
	}
	if (plan->start_ns == U64_MAX)
		return pr_err("%s has no task to replay but the kernel's and the recorder",
			      model->info->name);
	if (!plan->actors.nr)
		return pr_err("--without leaves no task to replay");

	array_for_each(actor, &plan->actors) {
		const struct life *life = life_of(lives, actor->task);

		actor->start_ns = life->marks.items[0].time_ns - plan->start_ns;
		actor->end_ns = life->last_ns - plan->start_ns;
		plan->wall_ns = max(plan->wall_ns, actor->end_ns);
		map_put(&builder->actors, actor->task->utid, actor);
	}
	return 0;
}

static void survey_wakeups(struct builder *builder)
{
	struct plan *plan = builder->plan;

	builder->doubts = xcalloc(plan->actors.nr, sizeof(*builder->doubts));
	array_for_each(actor, &plan->actors) {
		struct doubts *doubts = &builder->doubts[actor - plan->actors.items];

		array_for_each(mark, &life_of(builder->lives, actor->task)->marks) {
			if (!is_wakeup(mark) || !mark->current || mark->context == CONTEXT_HARDIRQ)
				continue;
			if (mark->type == MARK_WOKEN)
				map_put(&builder->wakes, pair_key(mark->current, actor->task),
					actor);
			if (mark->context != CONTEXT_TASK) {
				doubts->nr++;
				doubts->on_idle += mark->current->idle;
			}
		}
	}
}

/*
 * Whether the current task made the wakeup, or was only interrupted by it. A packet to a local
 * socket is delivered in a softirq, but on the sender's time: such wakeups seldom find the CPU
 * idle, as a device's do, and they are answered.
 */
static bool made_by_current(struct builder *builder, const struct actor *actor,
			    const struct mark *mark)
{
	const struct doubts *doubts = &builder->doubts[actor - builder->plan->actors.items];

	if (!is_wakeup(mark) || !mark->current || mark->current->idle)
		return false;
	if (mark->context == CONTEXT_TASK || mark->type == MARK_BORN)
		return true;
	if (mark->context == CONTEXT_HARDIRQ || doubts->on_idle > doubts->nr / 10)
		return false;
	if (mark->context == CONTEXT_SOFTIRQ)
		return map_get(&builder->wakes, pair_key(actor->task, mark->current));
	builder->guessed_context = true;
	return true;
}

static void add_wakeup(struct builder *builder, struct actor *actor, const struct mark *mark)
{
	bool by_task = made_by_current(builder, actor, mark);
	struct actor *waker = by_task ? map_get(&builder->actors, mark->current->utid) : NULL;
	struct plan *plan = builder->plan;
	struct step step = { mark->at, mark->time_ns - min(plan->start_ns, mark->time_ns) };
	struct step waking = { mark->waking, step.time_ns, .actor = actor - plan->actors.items };

	/* Nobody waits for the end of a task that never began. */
	if (by_task && mark->timed && mark->by_exit && is_removed(builder, mark->current))
		return;
	if (waker && mark->type == MARK_BORN) {
		waking.type = STEP_SPAWN;
		array_push(&waker->steps, waking);
		actor->spawned = true;
		return;
	}
	if (waker) {
		waking.type = STEP_WAKE;
		waking.link = plan->nr_links++;
		array_push(&waker->steps, waking);
		step.type = STEP_AWAIT;
		step.actor = waker - plan->actors.items;
		step.link = waking.link;
		step.lends = mark->lent;
	} else {
		/* A device takes its time from the request. Other tasks keep their own. */
		step.type = mark->timed && mark->blocked ? STEP_SLEEP_FOR : STEP_SLEEP_UNTIL;
		step.leeway_us = PLAIN_LEEWAY_US;
		step.timer = mark->timed && !mark->blocked && !by_task;
		step.length_ns = mark->slept_ns - min(mark->slept_ns, (u64)mark->behind_ns);
		step.time_ns -= min(step.time_ns, (u64)mark->behind_ns);
	}
	array_push(&actor->steps, step);
}

static void add_steps(struct builder *builder, struct actor *actor)
{
	const struct life *life = life_of(builder->lives, actor->task);

	actor->first = placement_setting(builder->placement, actor->task, &life->first);
	array_for_each(mark, &life->marks) {
		if (mark->type == MARK_YIELD)
			array_push(&actor->steps, { mark->at, .type = STEP_YIELD });
		else if (mark->type == MARK_CHANGE)
			array_push(&actor->steps, {
				mark->at, .type = STEP_SET,
				.setting = placement_setting(builder->placement, actor->task,
							     &mark->attributes),
			});
		else if (!map_get(&builder->locks.marks, (uintptr_t)mark))
			add_wakeup(builder, actor, mark);
	}
}

static void add_handoff(struct builder *builder, const struct handoff *handoff)
{
	const struct mark *mark = handoff->mark;
	struct actor *sleeper = map_get(&builder->actors, handoff->sleeper->utid);
	struct actor *holder = map_get(&builder->actors, mark->current->utid);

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

static void order_steps(const struct plan *plan, struct actor *actor)
{
	u32 group = actor->first.group;
	struct step *last_sleep = NULL;
	u64 work_ns = 0;

	array_sort(&actor->steps, compare_steps);
	array_for_each(step, &actor->steps) {
		/* A slice in which it woke another may have turned out to be a gap. */
		work_ns = min(max(work_ns, step->at.work_ns), actor->work_ns);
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
	const struct lives *lives = builder->lives;
	struct plan *plan = builder->plan;
	u64 work_ns = 0;

	survey_wakeups(builder);
	locks_find(&builder->locks, lives);
	plan->nr_locks = builder->locks.nr;
	array_for_each(actor, &plan->actors)
		add_steps(builder, actor);
	array_for_each(handoff, &builder->locks.handoffs)
		add_handoff(builder, handoff);
	array_for_each(actor, &plan->actors) {
		order_steps(plan, actor);
		work_ns += actor->work_ns;
	}
	infer_batches(plan, lives);
	array_for_each(actor, &plan->actors) {
		order_steps(plan, actor);
		infer_timers(actor);
		infer_sections(actor, life_of(lives, actor->task),
			       max(work_ns / MAX_SECTIONS, (u64)MIN_CYCLE_NS));
	}
}

static u32 count_peak_threads(const struct plan *plan)
{
	ARRAY(u64) edges = {};		/* twice the time, plus one for an exit */
	u32 alive = 0, peak = 0;

	array_for_each(actor, &plan->actors) {
		array_push(&edges, actor->spawned ? 2 * actor->start_ns : 0);
		if (actor->exits)
			array_push(&edges, 2 * actor->end_ns + 1);
	}
	array_sort(&edges, compare_u64);
	array_for_each(edge, &edges) {
		alive += *edge & 1 ? -1 : 1;
		peak = max(peak, alive);
	}
	array_free(&edges);
	return peak;
}

static void note_trace_caveats(const struct builder *builder, struct caveats *caveats)
{
	const struct lives *lives = builder->lives;
	const struct model *model = lives->observer.model;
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

	model_for_each_task(task, model) {
		if (!task->idle)
			*(lives_choose(lives, task) ? &chosen_ns : &others_ns) +=
				task_totals(&lives->totals, task)->run_ns;
	}
	if (others_ns > chosen_ns / 10)
		caveat(caveats, "the load of the tasks that are not replayed, which ran for %s",
		       duration_text(others_ns));
}

int plan_build(struct plan *plan, const struct lives *lives, const struct changes *changes,
	       const struct cpulist *cpus, struct caveats *caveats)
{
	struct builder builder = { plan, lives, changes };
	int ret = -1;

	*plan = (struct plan){};
	if (lives->nr_marks > MAX_MARKS)
		return pr_err("%s is too long to replay: it has over %s waits (%s)",
			      lives->observer.model->info->name, count_text(MAX_MARKS),
			      "choose a part with --from and --to");
	if (check_globs(lives, changes) || cast_actors(&builder))
		return -1;
	builder.placement = placement_new(plan, lives, changes, cpus, caveats);
	if (builder.placement) {
		write_steps(&builder);
		plan->peak_threads = count_peak_threads(plan);
		note_trace_caveats(&builder, caveats);
		ret = placement_finish(builder.placement);
	}
	locks_free(&builder.locks);
	map_free(&builder.actors);
	map_free(&builder.wakes);
	free(builder.doubts);
	return ret;
}

void plan_free(struct plan *plan)
{
	array_for_each(actor, &plan->actors)
		array_free(&actor->steps);
	array_free(&plan->actors);
	array_free(&plan->cpu_sets);
	array_free(&plan->groups);
}

const struct setting *actor_last_setting(const struct actor *actor)
{
	for (size_t i = actor->steps.nr; i--;) {
		if (actor->steps.items[i].type == STEP_SET)
			return &actor->steps.items[i].setting;
	}
	return &actor->first;
}
