// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/cgroup_totals.h"
#include "analysis/undue.h"
#include "model/history.h"
#include "output/escape.h"

/* Behind a longer queue than this, a wait's blame is sampled. */
#define DEEP_QUEUE	32

/* Each task's data. */
struct membership {
	struct cgroup_counters *counters;	/* NULL until they are looked up */
	u64 undue_ns;			/* of its open wait, so far */
};

struct charging {
	struct cgroup_totals *totals;
	struct cgroup_counters *victim;
};

static struct cgroup_totals *totals_of(struct observer *observer)
{
	return container_of(observer, struct cgroup_totals, observer);
}

static struct membership *membership_of(const struct cgroup_totals *totals, const struct task *task)
{
	return task_data(&totals->observer, task);
}

/* Returns NULL if there are none, with *@place where they belong. */
static struct cgroup_counters *find(const struct cgroup_totals *totals, const char *name,
				    size_t *place)
{
	struct cgroup_counters **list = totals->list.items;

	*place = count_while(i, totals->list.nr, strcmp(list[i]->name, name) < 0);
	return *place < totals->list.nr && !strcmp(list[*place]->name, name) ? list[*place] : NULL;
}

/* Two paths can be alike once they are printable, and a scraper refuses a series given twice. */
static struct cgroup_counters *find_or_add(struct cgroup_totals *totals, const char *path)
{
	const char *name = printable(path);
	struct cgroup_counters *counters;
	size_t place;

	counters = find(totals, name, &place);
	if (counters || totals->list.nr >= totals->max_cgroups)
		return counters ?: &totals->other;
	counters = xzalloc(sizeof(*counters));
	counters->name = xstrdup(name);
	array_add(&totals->list);
	memmove(&totals->list.items[place + 1], &totals->list.items[place],
		(totals->list.nr - 1 - place) * sizeof(counters));
	totals->list.items[place] = counters;
	return counters;
}

static __out_of_line struct cgroup_counters *look_up(struct cgroup_totals *totals,
						     const struct task *task)
{
	struct membership *membership = membership_of(totals, task);

	if (task->interrupt)
		return &totals->interrupts;
	if (!task_cgroup_path(task))
		return &totals->other;
	membership->counters = find_or_add(totals, task_cgroup_path(task));
	return membership->counters;
}

static inline struct cgroup_counters *counters_of(struct cgroup_totals *totals,
						  const struct task *task)
{
	const struct membership *membership = membership_of(totals, task);

	return likely(membership->counters) ? membership->counters : look_up(totals, task);
}

static void forget_membership(struct cgroup_totals *totals, struct task *task)
{
	membership_of(totals, task)->counters = NULL;
	model_sum_into(totals->observer.model, task, NULL);
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct cgroup_totals *totals = totals_of(observer);
	struct task *task = segment->task;
	struct times *times;

	if (task->idle || !filter_task(totals->filter, task))
		return;
	times = &counters_of(totals, task)->time;
	times->ns[segment->reason] += segment->end_ns - segment->start_ns;
	if (!totals->filter->by_task && membership_of(totals, task)->counters)
		model_sum_into(observer->model, task, times);
}

static void charge_part(void *context, const struct slice *part)
{
	const struct charging *charging = context;
	struct cgroup_counters *victim = charging->victim;
	const struct cgroup_counters *culprit = counters_of(charging->totals, part->task);
	struct cgroup_blame *blame = victim->last_blame;

	if (!blame || blame->culprit != culprit) {
		blame = map_get(&victim->blame, (uintptr_t)culprit);
		if (!blame) {
			blame = xmemdup(&(struct cgroup_blame){ culprit }, sizeof(*blame));
			map_put(&victim->blame, (uintptr_t)culprit, blame);
		}
		victim->last_blame = blame;
	}
	blame->pending_ns += part->end_ns - part->start_ns;
}

static void add_undue(struct cgroup_totals *totals, struct cgroup_counters *counters,
		      const struct wait *part)
{
	struct membership *membership = membership_of(totals, part->task);
	u64 ns = sub_floor(part->end_ns - part->start_ns,
			   wait_asked_ns(totals->observer.model, part));

	counters->delayed_ns += sub_floor(ns, part->throttled_ns);
	counters->stalls += membership->undue_ns < STALL_NS &&
			    membership->undue_ns + ns >= STALL_NS;
	membership->undue_ns += ns;
}

/* Books the part of a wait since the last cut. */
static void add_wait(struct cgroup_totals *totals, struct cgroup_counters *counters,
		     const struct wait *wait)
{
	const struct model *model = totals->observer.model;
	bool slow = wait->end_ns - wait->start_ns >= SLOW_WAIT_NS;
	struct charging charging = { totals, counters };
	struct wait rest;

	if (unlikely(wait->start_ns < totals->since_ns)) {
		rest = *wait;
		wait_clip(&rest, totals->since_ns, U64_MAX);
		wait = &rest;
	}
	if (wait->ahead)
		charge_part(&charging,
			    &(struct slice){ wait->ahead, wait->start_ns, wait->end_ns });
	else if (unlikely(model->cpus[wait->cpu]->nr_waiting > DEEP_QUEUE))
		wait_sample(model, wait, false, charge_part, &charging);
	else
		wait_estimate(model, wait, charge_part, &charging);
	if (unlikely(slow))
		add_undue(totals, counters, wait);
}

static inline void count_wait(struct cgroup_counters *counters, u64 ns)
{
	unsigned int order = 63 - __builtin_clzll(ns | 1 << (FIRST_WAIT_ORDER - 1));

	counters->waits[min((order - FIRST_WAIT_ORDER + 2) / 2, NR_WAIT_BUCKETS - 1U)]++;
	counters->wait_ns += ns;
}

static __out_of_line void end_wait(struct cgroup_totals *totals, const struct wait *wait)
{
	if (wait->known && filter_task(totals->filter, wait->task)) {
		struct cgroup_counters *counters = counters_of(totals, wait->task);

		count_wait(counters, wait->end_ns - wait->start_ns);
		add_wait(totals, counters, wait);
	}
	membership_of(totals, wait->task)->undue_ns = 0;
}

/* Most waits are short, and behind one task, of the same cgroup as the last time. */
static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct cgroup_totals *totals = totals_of(observer);
	struct cgroup_counters *counters = membership_of(totals, wait->task)->counters;
	u64 ns = wait->end_ns - wait->start_ns;

	if (!wait->ahead || !counters || !counters->last_blame || ns >= SLOW_WAIT_NS ||
	    counters->last_blame->culprit != membership_of(totals, wait->ahead)->counters ||
	    wait->start_ns < totals->since_ns || totals->filter->by_task)
		return end_wait(totals, wait);
	count_wait(counters, ns);
	counters->last_blame->pending_ns += ns;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	if (changed & CHANGED_CGROUP)
		forget_membership(totals_of(observer), task);
}

void cgroup_totals_attach(struct cgroup_totals *totals, const struct filter *filter)
{
	totals->observer = (struct observer){
		.segment = on_segment,
		.wait = on_wait,
		.change = on_change,
		.task_data_size = sizeof(struct membership),
	};
	totals->filter = filter;
	totals->since_ns = 0;
	model_observe(filter->observer.model, &totals->observer);
}

/* One that is shown keeps its place until another has twice its time, so that series last. */
static int compare_claims(const void *left, const void *right)
{
	const struct cgroup_blame *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->recent_ns << b->shown, a->recent_ns << a->shown) ?:
	       compare_numbers(b->shown, a->shown) ?: strcmp(a->culprit->name, b->culprit->name);
}

static void settle(const struct cgroup_totals *totals, struct cgroup_counters *counters)
{
	ARRAY(struct cgroup_blame *) ranked = {};
	size_t nr_shown = 0;

	map_for_each(entry, &counters->blame) {
		struct cgroup_blame *blame = entry->value;

		blame->recent_ns = blame->recent_ns / 2 + blame->pending_ns;
		array_push(&ranked, blame);
	}
	array_sort(&ranked, compare_claims);
	array_for_each(slot, &ranked) {
		struct cgroup_blame *blame = *slot;

		blame->shown = blame->culprit != &totals->other && nr_shown++ < MAX_SHOWN_CULPRITS;
		*(blame->shown ? &blame->ns : &counters->other_blame_ns) += blame->pending_ns;
		blame->pending_ns = 0;
	}
	array_free(&ranked);
	counters->active = times_sum(&counters->time) != counters->cut_ns;
	counters->cut_ns = times_sum(&counters->time);
}

void cgroup_totals_cut(struct cgroup_totals *totals)
{
	struct model *model = totals->observer.model;

	model_report_open(model);
	model_for_each_cpu(cpu, model) {
		cpu_for_each_waiter(waiter, cpu) {
			struct wait wait = model_open_wait(model, waiter);

			if (wait.known && filter_task(totals->filter, waiter))
				add_wait(totals, counters_of(totals, waiter), &wait);
		}
	}
	totals->since_ns = model->now_ns;
	array_for_each(counters, &totals->list)
		settle(totals, *counters);
	settle(totals, &totals->other);
	history_forget(model);
	model_forget_dead(model, model->now_ns);
}

static void free_counters(struct cgroup_counters *counters)
{
	map_free_values(&counters->blame);
	free(counters->name);
}

static void drop_culprits(struct cgroup_counters *victim)
{
	ARRAY(uintptr_t) gone = {};

	map_for_each(entry, &victim->blame) {
		if (!((struct cgroup_blame *)entry->value)->culprit->exists)
			array_push(&gone, entry->key);
	}
	array_for_each(key, &gone)
		free(map_remove(&victim->blame, *key));
	array_free(&gone);
	victim->last_blame = NULL;
}

void cgroup_totals_prune(struct cgroup_totals *totals, const struct map *paths)
{
	size_t nr_kept = 0, place;

	array_for_each(counters, &totals->list)
		(*counters)->exists = (*counters)->active;
	map_for_each(entry, paths) {
		struct cgroup_counters *counters = find(totals, printable(entry->value), &place);

		if (counters)
			counters->exists = true;
	}
	array_for_each(counters, &totals->list)
		drop_culprits(*counters);
	drop_culprits(&totals->other);

	/* Those that were beyond the limit may now find room. */
	model_for_each_task(task, totals->observer.model) {
		struct membership *membership = membership_of(totals, task);

		if (membership->counters &&
		    (!membership->counters->exists || membership->counters == &totals->other))
			forget_membership(totals, task);
	}
	array_for_each(counters, &totals->list) {
		if ((*counters)->exists) {
			totals->list.items[nr_kept++] = *counters;
		} else {
			free_counters(*counters);
			free(*counters);
		}
	}
	totals->list.nr = nr_kept;
}

void cgroup_totals_init(struct cgroup_totals *totals, size_t max_cgroups)
{
	*totals = (struct cgroup_totals){
		.max_cgroups = max_cgroups,
		.other = { xstrdup("other"), .exists = true },
		.interrupts = { xstrdup("interrupts"), .exists = true },
	};
}

void cgroup_totals_free(struct cgroup_totals *totals)
{
	array_for_each(counters, &totals->list) {
		free_counters(*counters);
		free(*counters);
	}
	array_free(&totals->list);
	free_counters(&totals->other);
	free_counters(&totals->interrupts);
}
