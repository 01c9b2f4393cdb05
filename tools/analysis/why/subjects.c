// SPDX-License-Identifier: GPL-2.0-only
/* Whom to explain, and from what length a wait is slow for them. */
#include "analysis/why/parts.h"

/* Short slow waits are notable from these parts of the runnable time, and of the whole trace. */
#define RUNNABLE_PARTS	10
#define DURATION_PARTS	100
/* Waits that are each too short to be slow are notable from this part of the threads' time. */
#define LIFE_PARTS	4
/* How much less the waits of background work count. */
#define DISCOUNT	8
#define THROTTLED_DISCOUNT 3
/* No subject has suffered this many times less than the first. */
#define SUBJECT_RANGE	50

struct suffering {
	u64 life_ns, runnable_ns, outranking_ns, held_ns, late_ns;
	u64 over_ns[NR_SCALES];
	u64 score;
	bool kernel_threads;
	uintptr_t key;			/* the caller's */
};

/* A CPU-bound task gets what its weight asks, of what those that sleep leave. */
static bool takes_leftovers(const struct why *why, const struct task *task)
{
	const struct surveyed *surveyed = surveyed_of(why, task);
	const struct rivalry *rivalry = &surveyed->rivalry;

	if (!is_cpu_bound(why, task) || is_realtime(task->prio) || !rivalry->rival ||
	    surveyed->woken_wait_ns > final_totals(why, task)->waits.sum / 2 ||
	    final_totals(why, task)->throttled_ns > surveyed->over_ns[SCALE_10_US] / 4)
		return false;
	return has_asked_to_wait(task) || weights_differ(rivalry) ||
	       (rivalry->urgency == RIVAL_PEER && !is_cpu_bound(why, rivalry->rival) &&
		!same_process(task, rivalry->rival));
}

u64 expected_ns(const struct why *why, const struct task *task, enum scale scale)
{
	const struct surveyed *surveyed = surveyed_of(why, task);
	u64 all_ns = surveyed->over_ns[scale], asked_ns = surveyed->asked_ns[scale];

	/* The rest is its share of what the more urgent tasks leave, or an error of sampling. */
	if (asked_ns > all_ns / 10 * 9 && !surveyed->overruns &&
	    !final_totals(why, task)->throttled_ns)
		return all_ns;
	if (takes_leftovers(why, task) &&
	    (has_asked_to_wait(task) || !surveyed->overruns))
		return all_ns;
	return min(asked_ns, all_ns);
}

/* A server that its quota keeps from catching up never sleeps either, and may well matter. */
static u64 discount_of(const struct why *why, const struct task *task)
{
	const struct task_totals *totals = final_totals(why, task);

	if (has_asked_to_wait(task) || is_kernel_thread(why->parts->survey.model, task))
		return DISCOUNT;
	if (!is_cpu_bound(why, task))
		return 1;
	return totals->throttled_ns <= totals->waits.sum / 2 ? DISCOUNT : THROTTLED_DISCOUNT;
}

/* A task that the user has not asked about is a victim only of what is not to be expected. */
static void add_suffering(const struct why *why, struct suffering *sum, const struct task *task,
			  bool unexpected)
{
	const struct task_totals *totals = final_totals(why, task);
	const struct surveyed *surveyed = surveyed_of(why, task);
	u64 over_ns[NR_SCALES], held_ns = 0, score;

	for (int scale = 0; scale < NR_SCALES; scale++) {
		over_ns[scale] = surveyed->over_ns[scale] -
				 (unexpected ? expected_ns(why, task, scale) : 0);
		sum->over_ns[scale] += over_ns[scale];
	}
	for_each_reason(reason)
		held_ns += held_up_ns(why, task, reason);
	/* Some of that is in the nature of the work, as waiting for a CPU is not. */
	score = max(over_ns[SCALE_SLOW], over_ns[SCALE_10_US] / DISCOUNT) + held_ns / 2;
	score = score / discount_of(why, task) + surveyed->outranking_ns * REALTIME_WEIGHT;
	if (is_realtime(task->prio))
		score += surveyed->late_ns * REALTIME_WEIGHT;
	sum->score = max(sum->score, score);
	sum->held_ns += has_asked_to_wait(task) ? 0 : held_ns;
	sum->late_ns += surveyed->late_ns;
	sum->life_ns += life_of(why, task);
	sum->runnable_ns += totals->run_ns + totals->waits.sum;
	sum->outranking_ns += surveyed->outranking_ns;
	sum->kernel_threads = is_kernel_thread(why->parts->survey.model, task);
}

/* No one wait may be long, yet waiting is much of what they do. */
static bool waits_constantly(const struct why *why, const struct suffering *suffering)
{
	u64 ns = suffering->over_ns[SCALE_10_US];

	return !why->options.min_ns && ns >= VERY_SLOW_NS &&
	       ns >= suffering->life_ns / LIFE_PARTS &&
	       ns >= filter_length_ns(why->parts->totals.filter) / LIFE_PARTS;
}

/* Any machine has a task that once waited a few milliseconds: that matters if the user asks. */
static bool waits_notably(const struct why *why, const struct suffering *suffering)
{
	const struct filter *filter = why->parts->totals.filter;
	u64 slow_ns = suffering->over_ns[SCALE_SLOW];

	if (waits_constantly(why, suffering) || suffering->outranking_ns)
		return true;
	if (!slow_ns)
		return false;
	if (why->options.min_ns || suffering->over_ns[SCALE_VERY_SLOW])
		return true;
	return slow_ns >= suffering->runnable_ns / RUNNABLE_PARTS &&
	       (filter->by_task || slow_ns >= filter_length_ns(filter) / DURATION_PARTS);
}

static bool is_notable(const struct why *why, const struct suffering *suffering)
{
	return waits_notably(why, suffering) || suffering->late_ns ||
	       is_much_held_up(why, suffering->held_ns,
			       suffering->runnable_ns + suffering->held_ns);
}

/* The longest that takes in most of the waiting that matters. */
static enum scale slow_scale(const struct why *why, const struct suffering *sum)
{
	enum scale finest = waits_constantly(why, sum) ? SCALE_10_US : SCALE_SLOW;
	enum scale scale = why->options.min_ns ? SCALE_SLOW : SCALE_VERY_SLOW;

	while (scale < finest && sum->over_ns[scale] <= sum->over_ns[finest] / 2)
		scale++;
	return scale;
}

static struct account *new_account(const struct why *why, size_t subject)
{
	struct account *account = xzalloc(sizeof(*account));
	struct suffering sum = {};

	model_for_each_task(task, why->parts->survey.model) {
		if (surveyed_of(why, task)->subject == subject)
			add_suffering(why, &sum, task, false);
	}
	account->notable = !is_everyone(why) && waits_notably(why, &sum);
	account->slow_ns = scale_ns(why, slow_scale(why, &sum));
	return account;
}

static int compare_suffering(const void *left, const void *right)
{
	const struct suffering *a = left, *b = right;

	return compare_numbers(a->kernel_threads, b->kernel_threads) ?:
	       compare_numbers(b->score, a->score) ?: compare_numbers(a->key, b->key);
}

/* Kernel threads wait behind every real-time task, and mostly nobody minds. */
static bool may_be_picked(const struct why *why, const struct task *task)
{
	const struct model *model = why->parts->survey.model;
	const struct totals *totals = &why->parts->totals;

	return totals_lists(totals, task) && !is_recorder(model->info, task) &&
	       (!is_kernel_thread(model, task) ||
		task_totals(totals, task)->waits.max >= STARVED_NS);
}

static void pick_pools(struct why *why)
{
	const struct model *model = why->parts->survey.model;
	ARRAY(struct suffering) pools = {};
	struct shares candidates = {};
	u64 least_score = 0;

	model_for_each_task(task, model) {
		if (may_be_picked(why, task))
			array_push(&candidates.tasks, { task });
	}
	shares_rank(&candidates);
	for (u32 i = 0; i < candidates.pools.nr; i++)
		array_push(&pools, { .key = i });
	array_for_each(share, &candidates.tasks)
		add_suffering(why, &pools.items[share->pool], share->task, true);
	array_sort(&pools, compare_suffering);

	array_for_each(pool, &pools) {
		if (why->nr_subjects == WHY_MAX_SUBJECTS)
			break;
		if (pool->score < least_score || !is_notable(why, pool))
			continue;
		array_for_each(share, &candidates.tasks) {
			if (share->pool == pool->key)
				surveyed_of(why, share->task)->subject = why->nr_subjects;
		}
		if (!why->nr_subjects++)
			least_score = pool->score / SUBJECT_RANGE;
	}
	why->picked = why->nr_subjects;
	array_free(&pools);
	shares_free(&candidates);
}

/* Threads that were chosen by name may be those of several services, each with its own trouble. */
static u64 service_of(const struct why *why, const struct task *task)
{
	const struct filter_spec *spec = why->filter->spec;
	bool apart = why->filter->by_task && !spec->pids.nr && !spec->processes.nr &&
		     !spec->cgroups.nr;

	return apart && task->cgroup ? task->cgroup->id : 0;
}

/* The last subject takes all the services for which there is no room. */
static void take_chosen(struct why *why)
{
	const struct model *model = why->parts->survey.model;
	ARRAY(struct suffering) services = {};
	struct map places = {};

	model_for_each_task(task, model) {
		u64 key = service_of(why, task);

		if (!totals_lists(&why->parts->totals, task))
			continue;
		if (!map_get(&places, key)) {
			array_push(&services, { .key = key });
			map_put(&places, key, (void *)services.nr);
		}
		add_suffering(why, &services.items[(uintptr_t)map_get(&places, key) - 1], task,
			      true);
	}
	array_sort(&services, compare_suffering);
	why->nr_subjects = min(max(services.nr, (size_t)1), (size_t)WHY_MAX_SUBJECTS);
	model_for_each_task(task, model) {
		size_t subject = 0;

		while (subject + 1 < why->nr_subjects &&
		       services.items[subject].key != service_of(why, task))
			subject++;
		if (totals_lists(&why->parts->totals, task))
			surveyed_of(why, task)->subject = subject;
	}
	array_free(&services);
	map_free(&places);
}

void pick_subjects(struct why *why)
{
	model_for_each_task(task, why->parts->survey.model)
		surveyed_of(why, task)->subject = NO_SUBJECT;
	if (!why->filter->by_task)
		pick_pools(why);
	if (!why->picked)
		take_chosen(why);
	for (size_t i = 0; i < why->nr_subjects; i++)
		why->subjects[i] = new_account(why, i);
	why->all = why->nr_subjects > 1 ? xzalloc(sizeof(*why->all)) : why->subjects[0];
}
