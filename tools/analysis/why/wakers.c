// SPDX-License-Identifier: GPL-2.0-only
/*
 * Explains the subjects' longest sleeps, which the survey has found. While one of them lasts, every
 * task carries a trail: what it has done since it was woken, and then the trail that its waker had.
 */
#include "analysis/why/parts.h"

struct trail {
	struct chain chain;		/* links[0] is the task's own, and still open */
	u64 longest_wait_ns;
};

struct window {
	u32 utid;
	struct nap nap;
	struct map trails;		/* by utid */
};

struct wakers {
	struct observer observer;
	struct why *why;
	ARRAY(struct window) windows;
};

/* The first from @index on that holds the present time, or NULL. */
static struct window *next_open(const struct wakers *wakers, size_t index)
{
	u64 now_ns = wakers->observer.model->now_ns;

	for (; index < wakers->windows.nr; index++) {
		struct window *window = &wakers->windows.items[index];

		if (now_ns >= window->nap.start_ns && now_ns <= window->nap.end_ns)
			return window;
	}
	return NULL;
}

#define for_each_open_window(item, owner)					\
	for (struct window *item = next_open(owner, 0); item;			\
	     item = next_open(owner, item - (owner)->windows.items + 1))

static struct wakers *wakers_of(struct observer *observer)
{
	return container_of(observer, struct wakers, observer);
}

static struct trail *trail_of(struct window *window, const struct task *task)
{
	struct trail *trail = map_get(&window->trails, task->utid);

	if (!trail) {
		trail = xzalloc(sizeof(*trail));
		trail->chain.nr_links = 1;
		trail->chain.links[0] = (struct link){ task, window->nap.start_ns };
		map_put(&window->trails, task->utid, trail);
	}
	return trail;
}

/* What led to @wakeup, which is being made now. */
static struct chain follow(const struct model *model, struct window *window,
			   const struct wakeup *wakeup)
{
	const struct task *waker = wakeup_waker(wakeup);
	const struct cpu *cpu = wakeup->cpu < MAX_CPUS ? model->cpus[wakeup->cpu] : NULL;
	struct chain chain = { .origin = ORIGIN_UNKNOWN };
	struct link *link = chain.links;

	if (!waker) {
		if (wakeup_by_interrupt(wakeup))
			chain.origin = ORIGIN_INTERRUPT;
		return chain;
	}
	chain = trail_of(window, waker)->chain;
	link->end_ns = model->now_ns;
	if (cpu && cpu->current == waker)
		link->run_ns += model->now_ns - max(cpu->since_ns, link->start_ns);
	return chain;
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	if (task->status == TASK_RUNNING || task->status == TASK_WAITING)
		return;
	for_each_open_window(window, wakers_of(observer)) {
		struct chain before = follow(observer->model, window, wakeup);
		struct trail *trail = trail_of(window, task);
		u32 nr_kept = min(before.nr_links, WHY_MAX_LINKS - 1U);

		trail->longest_wait_ns = 0;
		trail->chain.origin = nr_kept < before.nr_links ? ORIGIN_TOO_FAR : before.origin;
		trail->chain.nr_links = nr_kept + 1;
		trail->chain.links[0] = (struct link){ task, wakeup->time_ns };
		memcpy(trail->chain.links + 1, before.links, nr_kept * sizeof(struct link));
	}
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	if (!slice->task || slice->task->idle)
		return;
	for_each_open_window(window, wakers_of(observer)) {
		struct link *link = trail_of(window, slice->task)->chain.links;

		link->run_ns += slice->end_ns - min(max(slice->start_ns, link->start_ns),
						    slice->end_ns);
	}
}

static const struct task *main_culprit(const struct model *model, const struct wait *wait)
{
	struct shares blame = {};
	const struct task *task;

	wait_blame(model, wait, shares_add_slice, &blame);
	shares_rank(&blame);
	task = blame.tasks.nr ? blame.tasks.items->task : NULL;
	shares_free(&blame);
	return task;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	for_each_open_window(window, wakers_of(observer)) {
		struct trail *trail = trail_of(window, wait->task);
		struct link *link = trail->chain.links;
		struct wait part = *wait;
		struct causes causes;

		/* Its wakeup was not seen, so nor is who made it. */
		if (wait->origin == WAIT_UNSEEN) {
			*trail = (struct trail){ { .origin = ORIGIN_UNKNOWN, .nr_links = 1 } };
			*link = (struct link){ wait->task, wait->end_ns };
		}
		if (!wait->known)
			continue;
		wait_clip(&part, link->start_ns, U64_MAX);
		causes = wait_causes(observer->model, &part);
		causes_add(&link->causes, &causes);
		if (causes.ns[CAUSE_CONTENDED] > trail->longest_wait_ns) {
			trail->longest_wait_ns = causes.ns[CAUSE_CONTENDED];
			link->culprit = main_culprit(observer->model, &part);
		}
	}
}

static void count_sleep(struct wakers *wakers, const struct sleep *sleep)
{
	const struct task *waker = wakeup_waker(sleep->wakeup);
	struct why *why = wakers->why;
	struct share *share = wakeup_by_interrupt(sleep->wakeup) ? &why->by_interrupt : &why->by_unknown;

	if (!filter_cpu(why->filter, sleep->cpu) || !filter_time(why->filter, sleep->end_ns))
		return;
	if (waker)
		share = task_data(&wakers->observer, waker);
	share->ns += sleep->end_ns - max(sleep->start_ns, why->filter->from_ns);
	share->count++;
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	struct wakers *wakers = wakers_of(observer);

	if (!sleep->known || !sleep->wakeup ||
	    role_of(wakers->why, sleep->task)->subject == NO_SUBJECT)
		return;
	count_sleep(wakers, sleep);
	array_for_each(window, &wakers->windows) {
		struct chain chain;

		if (window->utid != sleep->task->utid || window->nap.start_ns != sleep->start_ns ||
		    window->nap.end_ns != sleep->end_ns)
			continue;
		chain = follow(observer->model, window, sleep->wakeup);
		chain.task = sleep->task;
		chain.start_ns = sleep->start_ns;
		chain.end_ns = sleep->end_ns;
		chain.state = sleep->state;
		array_push(&wakers->why->chains, chain);
	}
}

static int compare_windows(const void *left, const void *right)
{
	const struct window *a = left, *b = right;

	return compare_naps(&a->nap, &b->nap) ?: compare_numbers(a->utid, b->utid) ?:
	       compare_numbers(a->nap.start_ns, b->nap.start_ns);
}

struct wakers *wakers_attach(struct why *why)
{
	const struct observer *survey = &why->parts->survey;
	struct wakers *wakers = xzalloc(sizeof(*wakers));
	struct model *model = why->filter->observer.model;

	model_for_each_task(task, survey->model) {
		const struct surveyed *surveyed = task_data(survey, task);

		for (int i = 0; surveyed->subject != NO_SUBJECT && i < MAX_CHAINS; i++) {
			if (surveyed->naps[i].end_ns)
				array_push(&wakers->windows, { task->utid, surveyed->naps[i] });
		}
	}
	array_sort(&wakers->windows, compare_windows);
	wakers->windows.nr = min(wakers->windows.nr, (size_t)MAX_CHAINS);
	array_for_each(window, &wakers->windows)
		history_mark(model, window->nap.start_ns);

	wakers->why = why;
	wakers->observer = (struct observer){
		.wakeup = on_wakeup,
		.slice = on_slice,
		.wait = on_wait,
		.sleep = on_sleep,
		.task_data_size = sizeof(struct share),
		.needs_history = true,
	};
	model_observe(model, &wakers->observer);
	return wakers;
}

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return compare_naps(&(struct nap){ a->start_ns, a->end_ns, a->nr_links },
			    &(struct nap){ b->start_ns, b->end_ns, b->nr_links }) ?:
	       compare_numbers(a->start_ns, b->start_ns);
}

void wakers_conclude(struct wakers *wakers)
{
	struct why *why = wakers->why;

	model_for_each_task(task, wakers->observer.model) {
		const struct share *share = task_data(&wakers->observer, task);

		if (share->count)
			array_push(&why->wakers.tasks, { task, share->ns, share->count });
	}
	shares_rank(&why->wakers);
	array_sort(&why->chains, compare_chains);
}

void wakers_free(struct wakers *wakers)
{
	array_for_each(window, &wakers->windows)
		map_free_values(&window->trails);
	array_free(&wakers->windows);
	free(wakers);
}
