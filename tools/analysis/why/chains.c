// SPDX-License-Identifier: GPL-2.0-only
/* Who ended the subjects' sleeps, and the critical paths of the longest, which the survey found. */
#include "analysis/walk.h"
#include "analysis/why/parts.h"

struct chosen_sleep {
	u32 utid;
	struct nap nap;
};

struct wakers {
	struct observer observer;
	struct why *why;
	struct graph graph;
	ARRAY(struct chosen_sleep) chosen;
};

/* A chain in the making, whose links are still in order of time. */
struct linking {
	struct chain *chain;
	ARRAY(struct link) links;
	u64 longest_wait_ns, longest_sleep_ns;		/* in the last link */
};

static void count_sleep(struct wakers *wakers, const struct sleep *sleep)
{
	const struct task *waker = wakeup_waker(sleep->wakeup);
	struct why *why = wakers->why;
	struct share *share = wakeup_by_interrupt(sleep->wakeup) ? &why->by_interrupt :
								   &why->by_unknown;

	if (!filter_cpu(why->filter, sleep->cpu) || !filter_time(why->filter, sleep->end_ns))
		return;
	if (waker)
		share = task_data(&wakers->observer, waker);
	share->ns += sleep->end_ns - max(sleep->start_ns, why->filter->from_ns);
	share->count++;
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	struct wakers *wakers = container_of(observer, struct wakers, observer);

	if (!sleep->known || !sleep->wakeup ||
	    role_of(wakers->why, sleep->task)->subject == NO_SUBJECT)
		return;
	count_sleep(wakers, sleep);
	array_for_each(chosen, &wakers->chosen) {
		if (chosen->utid == sleep->task->utid && chosen->nap.start_ns == sleep->start_ns &&
		    chosen->nap.end_ns == sleep->end_ns)
			array_push(&wakers->why->chains,
				   { sleep->task, sleep->start_ns, sleep->end_ns, sleep->state });
	}
}

static int compare_chosen(const void *left, const void *right)
{
	const struct chosen_sleep *a = left, *b = right;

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
				array_push(&wakers->chosen, { task->utid, surveyed->naps[i] });
		}
	}
	array_sort(&wakers->chosen, compare_chosen);
	wakers->chosen.nr = min(wakers->chosen.nr, (size_t)MAX_CHAINS);
	array_for_each(chosen, &wakers->chosen)
		graph_keep(&wakers->graph, chosen->nap.start_ns, chosen->nap.end_ns);
	graph_attach(&wakers->graph, model);

	wakers->why = why;
	wakers->observer = (struct observer){
		.sleep = on_sleep,
		.task_data_size = sizeof(struct share),
	};
	model_observe(model, &wakers->observer);
	return wakers;
}

static void add_to_link(struct linking *linking, struct link *link, const struct node *step)
{
	const struct reason_info *info = &reason_info[step->reason];
	u64 ns = step->end_ns - step->start_ns;

	link->end_ns = step->end_ns;
	if (info->status == TASK_RUNNING)
		link->run_ns += ns;
	else if (info->status == TASK_WAITING)
		link->causes.ns[info->cause] += ns;
	else if (info->status == TASK_SLEEPING)
		link->sleep_ns += ns;

	if (info->cause == CAUSE_CONTENDED && ns > linking->longest_wait_ns) {
		linking->longest_wait_ns = ns;
		link->culprit = step->other;
	} else if (info->status == TASK_SLEEPING && ns > linking->longest_sleep_ns) {
		linking->longest_sleep_ns = ns;
		link->sleep_reason = step->reason;
	}
}

static void take_step(void *context, const struct node *step)
{
	enum task_status status = reason_info[step->reason].status;
	struct linking *linking = context;

	/* Until some task is awake, there is only what will wake it. */
	if (!linking->links.nr && status != TASK_RUNNING && status != TASK_WAITING) {
		linking->chain->origin = step->ending == ENDED_UNSEEN ? ORIGIN_UNKNOWN :
									ORIGIN_INTERRUPT;
		linking->chain->origin_reason = step->reason;
		return;
	}
	if (!linking->links.nr || array_last(&linking->links)->task != step->task) {
		array_push(&linking->links, { step->task, step->start_ns });
		linking->longest_wait_ns = 0;
		linking->longest_sleep_ns = 0;
	}
	add_to_link(linking, array_last(&linking->links), step);
}

static void link_chain(const struct graph *graph, struct chain *chain)
{
	struct linking linking = { chain };

	walk_path(graph, chain->task, (struct window){ chain->start_ns, chain->end_ns }, take_step,
		  &linking);
	chain->links = linking.links.items;
	chain->nr_links = linking.links.nr;
	for (size_t first = 0, end = chain->nr_links; first + 1 < end; first++, end--) {
		struct link link = chain->links[first];

		chain->links[first] = chain->links[end - 1];
		chain->links[end - 1] = link;
	}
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
	array_for_each(chain, &why->chains)
		link_chain(&wakers->graph, chain);
	array_sort(&why->chains, compare_chains);
}

void wakers_free(struct wakers *wakers)
{
	array_for_each(chain, &wakers->why->chains)
		free(chain->links);
	graph_free(&wakers->graph);
	array_free(&wakers->chosen);
	free(wakers);
}
