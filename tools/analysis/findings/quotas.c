// SPDX-License-Identifier: GPL-2.0-only
/*
 * Quotas: who spent one, and what would have been enough. Taking the throttles out of a cgroup's
 * time shows its work as it would have come without them, or denser. The most that it then used in
 * any one period is what it needs.
 */
#include "analysis/why/parts.h"
#include "base/units.h"

#define STEPS		16		/* in which a period slides */
#define MARGIN_PARTS	10
#define SPENT_SHARE	0.9

struct usage {
	struct shares spent;
	u64 throttled_ns, throttled_until_ns;
	u64 step, step_ns[STEPS + 1];	/* the latest, and the use in it and those before */
	u64 period_sum_ns, peak_ns;
};

struct quotas {
	struct observer observer;
	struct why *why;
	struct map usages;		/* by the id of each cgroup that is ever throttled */
};

static struct quotas *quotas_of(struct observer *observer)
{
	return container_of(observer, struct quotas, observer);
}

static void add_use(struct usage *usage, u64 period_ns, u64 now_ns, u64 ns)
{
	u64 step = (now_ns - usage->throttled_ns) / DIV_ROUND_UP(period_ns, STEPS);

	usage->step = max(usage->step, step - min(step, STEPS + 1ULL));
	while (usage->step < step) {
		u64 *oldest_ns = &usage->step_ns[++usage->step % (STEPS + 1)];

		usage->period_sum_ns -= *oldest_ns;
		*oldest_ns = 0;
	}
	ns = min(ns, period_ns);
	usage->step_ns[usage->step % (STEPS + 1)] += ns;
	usage->period_sum_ns += ns;
	usage->peak_ns = max(usage->peak_ns, usage->period_sum_ns);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	u64 start_ns = slice->start_ns, end_ns = slice->end_ns;
	struct quotas *quotas = quotas_of(observer);

	/* A real-time task is not charged to a quota. */
	if (!slice->task || is_realtime(slice->prio) ||
	    !filter_interval(quotas->why->filter, &start_ns, &end_ns))
		return;
	for (const struct cgroup *cgroup = slice->task->cgroup; cgroup; cgroup = cgroup->parent) {
		struct usage *usage = cgroup->quota_us ? map_get(&quotas->usages, cgroup->id) :
							 NULL;

		if (!usage)
			continue;
		shares_add_task(&usage->spent, slice->task, end_ns - start_ns, 1);
		add_use(usage, cgroup->period_us * NSEC_PER_USEC, end_ns, end_ns - start_ns);
	}
}

static void on_throttle(struct observer *observer, const struct throttle *throttle)
{
	struct usage *usage = map_get(&quotas_of(observer)->usages, throttle->cgroup->id);
	u64 start_ns = throttle->start_ns, end_ns = observer->model->now_ns;

	if (!usage || !filter_interval(quotas_of(observer)->why->filter, &start_ns, &end_ns))
		return;
	usage->throttled_ns += end_ns - max(start_ns, usage->throttled_until_ns);
	usage->throttled_until_ns = end_ns;
}

struct quotas *quotas_attach(struct why *why)
{
	struct quotas *quotas = xzalloc(sizeof(*quotas));

	map_for_each(entry, &why->parts->survey.model->cgroups) {
		if (((const struct cgroup *)entry->value)->hit_quota_us)
			map_put(&quotas->usages, entry->key, xzalloc(sizeof(struct usage)));
	}
	quotas->why = why;
	if (quotas->usages.nr)
		quotas->observer = (struct observer){ .slice = on_slice, .throttle = on_throttle };
	model_observe(why->filter->observer.model, &quotas->observer);
	return quotas;
}

void quotas_free(struct quotas *quotas)
{
	map_for_each(entry, &quotas->usages)
		shares_free(&((struct usage *)entry->value)->spent);
	map_free_values(&quotas->usages);
	free(quotas);
}

bool quota_was_raised(const struct limit *limit)
{
	const struct cgroup *now = limit->cgroup;

	return limit->quota_us && now->period_us &&
	       (!now->quota_us || (double)now->quota_us / now->period_us >
				  (double)limit->quota_us / limit->period_us);
}

bool quota_is_spent(const struct why *why, const struct limit *limit)
{
	return limit->quota_us && !quota_was_raised(limit) &&
	       limit->spent.ns >= SPENT_SHARE * filter_length_ns(why->filter) * limit->quota_us /
				  limit->period_us;
}

static void describe_use(const struct quotas *quotas, struct limit *limit)
{
	struct usage *usage = map_get(&quotas->usages, limit->cgroup->id);
	u64 ns;

	if (!usage || !usage->spent.tasks.nr)
		return;
	shares_add(&limit->spent, &usage->spent);
	shares_rank(&limit->spent);
	array_for_each(pool, &limit->spent.pools) {
		if (!limit->insatiable && pool->ns >= limit->spent.ns / 4 &&
		    is_cpu_bound(quotas->why, pool->task))
			limit->insatiable = pool;
	}
	/* It was throttled, so it needs more than it had, whatever the trace shows of that. */
	ns = max(usage->peak_ns, limit->quota_us * NSEC_PER_USEC);
	if (limit->quota_us)
		limit->needed_ns = DIV_ROUND_UP(ns + ns / MARGIN_PARTS, NSEC_PER_MSEC) *
				   NSEC_PER_MSEC;
}

static void report(struct why *why, size_t index, const struct limit *limit)
{
	const struct account *subject = why->subjects[index];
	struct finding *finding = add_cause(why, FINDING_QUOTA, index, limit->slow_ns);
	const struct pool *spender = limit->spent.pools.items;
	char *text;

	finding->limit = limit;
	finding->count = limit->slow_waits;
	if (quota_was_raised(limit))
		set_cause(why, finding,
			  "the CPU quota of %s, which was %s in each %s and has since been raised",
			  cgroup_text(limit->cgroup), round_text(limit->quota_us * NSEC_PER_USEC),
			  round_text(limit->period_us * NSEC_PER_USEC));
	else
		set_cause(why, finding, "the CPU quota of %s", cgroup_text(limit->cgroup));
	finding->evidence = xasprintf("%s of the %s wait%s over %s hit it",
				      count_text(limit->slow_waits),
				      count_text(subject->slow.waits), plural(subject->slow.waits),
				      round_text(subject->slow_ns));
	if (!spender || role_of(why, spender->task)->subject == index)
		return;
	finding->culprit = *spender;
	text = finding->headline;
	finding->headline = xasprintf("%s %s spent %s of it.", text, pool_text(spender),
				      share_text((double)spender->ns / limit->spent.ns));
	free(text);
}

void quotas_conclude(struct quotas *quotas)
{
	struct why *why = quotas->why;

	for (size_t i = 0; i < why->nr_subjects; i++) {
		const struct account *subject = why->subjects[i];
		bool major = is_major(subject, subject->slow.time.ns[REASON_QUOTA]);

		array_for_each(limit, &subject->limits) {
			describe_use(quotas, limit);
			if (!limit->slow_ns)
				continue;
			if ((major && limit == subject->limits.items) ||
			    is_major(subject, limit->slow_ns) ||
			    (subject->notable && quota_is_spent(why, limit)))
				report(why, i, limit);
		}
	}
	for (size_t i = 0; why->nr_subjects > 1 && i < why->all->limits.nr; i++)
		describe_use(quotas, &why->all->limits.items[i]);
}
