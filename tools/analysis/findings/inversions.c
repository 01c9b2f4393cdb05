// SPDX-License-Identifier: GPL-2.0-only
/*
 * Priority inversions. That a task held something up is known only when it wakes the waiter, so a
 * task that the survey saw wake a more urgent one keeps a log of who preempted it. Only the starts
 * of open sleeps can matter in a log, which is therefore summed between them.
 */
#include "analysis/why/parts.h"
#include "base/units.h"

#define MAX_INVERSIONS	100
#define MAX_FINDINGS	3

/* A slice that ran ahead of the holder, or the sum of several between two sleeps' starts. */
struct preemption {
	const struct task *task;
	s16 prio, holder_prio;
	u64 start_ns, end_ns;
	u64 ns;
};

struct record {
	ARRAY(struct preemption) log;	/* as a holder: in order of @end_ns */
	u64 ns, count;			/* as a waiter: its inversions */
	struct inversion worst;
};

struct inversions {
	struct observer observer;
	struct why *why;
	size_t nr_logged, log_limit;
	ARRAY(struct preemption) scratch;
};

struct logging {
	struct inversions *inversions;
	const struct task *holder;
	s16 woke_prio;
};

static struct record *data_of(const struct inversions *inversions, const struct task *task)
{
	return task_data(&inversions->observer, task);
}

static int compare_preempters(const void *left, const void *right)
{
	const struct preemption *a = left, *b = right;

	return compare_numbers(a->task->utid, b->task->utid) ?: compare_numbers(a->prio, b->prio) ?:
	       compare_numbers(a->holder_prio, b->holder_prio);
}

/* Sums those that are alike, and gives each the span of them all. Returns how many that leaves. */
static size_t sum_preemptions(struct preemption *list, size_t nr)
{
	u64 start_ns = list[0].start_ns, end_ns = list[nr - 1].end_ns;
	size_t nr_sums = 0;

	qsort(list, nr, sizeof(*list), compare_preempters);
	for (size_t i = 0; i < nr; i++) {
		if (nr_sums && !compare_preempters(&list[nr_sums - 1], &list[i])) {
			list[nr_sums - 1].ns += list[i].ns;
			continue;
		}
		list[nr_sums] = list[i];
		list[nr_sums].start_ns = start_ns;
		list[nr_sums++].end_ns = end_ns;
	}
	return nr_sums;
}

/* @marks are sorted, and end in U64_MAX. */
static void shorten_log(struct record *holder, const u64 *marks, size_t nr_marks)
{
	struct preemption *log = holder->log.items;
	size_t nr_kept = 0;

	for (size_t i = 0, end, nr; i < holder->log.nr; i = end) {
		size_t next = count_up_to(marks, nr_marks - 1, log[i].start_ns);

		end = i + 1;
		if (log[i].end_ns <= marks[0])
			continue;
		while (end < holder->log.nr && log[end].end_ns <= marks[next])
			end++;
		nr = sum_preemptions(log + i, end - i);
		memmove(log + nr_kept, log + i, nr * sizeof(*log));
		nr_kept += nr;
	}
	holder->log.nr = nr_kept;
}

static void shorten_logs(struct inversions *inversions)
{
	const struct model *model = inversions->observer.model;
	ARRAY(u64) marks = {};

	model_for_each_task(task, model) {
		if (task->status == TASK_SLEEPING && role_of(inversions->why, task)->chosen)
			array_push(&marks, max(task->since_ns, inversions->why->filter->from_ns));
	}
	array_push(&marks, U64_MAX);
	array_sort(&marks, compare_u64);

	inversions->nr_logged = 0;
	model_for_each_task(task, model) {
		shorten_log(data_of(inversions, task), marks.items, marks.nr);
		inversions->nr_logged += data_of(inversions, task)->log.nr;
	}
	inversions->log_limit = 2 * (inversions->nr_logged + model->tasks.nr) + 4096;
	array_free(&marks);
}

static void log_slice(void *context, const struct slice *part)
{
	struct logging *logging = context;
	s16 holder_prio = logging->holder->prio;

	if (part->prio <= logging->woke_prio || part->prio >= holder_prio)
		return;
	array_push(&data_of(logging->inversions, logging->holder)->log,
		   { part->task, part->prio, holder_prio, part->start_ns, part->end_ns,
		     part->end_ns - part->start_ns });
	logging->inversions->nr_logged++;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct inversions *inversions = container_of(observer, struct inversions, observer);
	struct logging logging = { inversions, wait->task,
				   role_of(inversions->why, wait->task)->woke_prio };
	struct wait copy;

	if (likely(logging.woke_prio + 1 >= wait->task->prio) || !wait->known)
		return;
	wait = chosen_part(inversions->why, wait, &copy);
	if (!wait)
		return;
	wait_blame(observer->model, wait, log_slice, &logging);
	if (inversions->nr_logged > inversions->log_limit)
		shorten_logs(inversions);
}

static void keep(struct why *why, const struct inversion *inversion)
{
	struct inversion *slot;

	if (why->inversions.nr < MAX_INVERSIONS)
		array_add(&why->inversions);
	slot = array_last(&why->inversions);
	if (slot->ns >= inversion->ns)
		return;
	for (; slot > why->inversions.items && slot[-1].ns < inversion->ns; slot--)
		slot[0] = slot[-1];
	*slot = *inversion;
}

/* Leaves in inversions->scratch what held up the end of @sleep. Returns its sum. */
static u64 gather(struct inversions *inversions, const struct sleep *sleep,
		  const struct record *holder)
{
	u64 ns = 0;

	inversions->scratch.nr = 0;
	for (size_t i = holder->log.nr; i-- && holder->log.items[i].end_ns > sleep->start_ns;) {
		struct preemption part = holder->log.items[i];

		if (part.prio <= sleep->task->prio)
			continue;
		part.ns = min(part.ns, part.end_ns - sleep->start_ns);
		array_push(&inversions->scratch, part);
		ns += part.ns;
	}
	return ns;
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	struct inversions *inversions = container_of(observer, struct inversions, observer);
	const struct task *holder = wakeup_waker(sleep->wakeup);
	struct record *waiter = data_of(inversions, sleep->task);
	struct why *why = inversions->why;
	u64 ns;

	if (sleep->end_ns - sleep->start_ns < why_min_ns(why) || !sleep->known || !holder ||
	    !data_of(inversions, holder)->log.nr || holder->exiting ||
	    sleep->task->prio == PRIO_UNKNOWN)
		return;
	if (!role_of(why, sleep->task)->chosen || sleeps_for_work(observer->model, sleep))
		return;
	ns = gather(inversions, sleep, data_of(inversions, holder));
	if (ns < why_min_ns(why))
		return;

	waiter->ns += ns;
	waiter->count++;
	inversions->scratch.nr = sum_preemptions(inversions->scratch.items, inversions->scratch.nr);
	array_for_each(sum, &inversions->scratch) {
		struct inversion inversion = {
			sleep->task, holder, sum->task, sleep->task->prio, sum->holder_prio,
			sum->prio, sleep->start_ns, sleep->end_ns, sum->ns,
		};

		if (inversion.ns >= min(ns / MAX_INVERSIONS, why_min_ns(why)))
			keep(why, &inversion);
		if (inversion.ns > waiter->worst.ns)
			waiter->worst = inversion;
	}
}

static void on_release(struct observer *observer, struct task *task)
{
	array_free(&data_of(container_of(observer, struct inversions, observer), task)->log);
}

static bool anyone_woke_another_priority(const struct why *why)
{
	model_for_each_task(task, why->parts->survey.model) {
		if (surveyed_of(why, task)->woke)
			return true;
	}
	return false;
}

struct inversions *inversions_attach(struct why *why)
{
	struct inversions *inversions = xzalloc(sizeof(*inversions));

	inversions->why = why;
	inversions->observer = (struct observer){
		.wait = on_wait,
		.sleep = anyone_woke_another_priority(why) ? on_sleep : NULL,
		.death = on_release,
		.release = on_release,
		.task_data_size = sizeof(struct record),
		.cold_data_size = sizeof(struct record) - offsetof(struct record, ns),
		.needs_history = true,
	};
	model_observe(why->filter->observer.model, &inversions->observer);
	return inversions;
}

/* The task's last policy may not be the one that it had at that priority. */
#define prio_text(task, then) \
	priority_text((then) == (task)->prio ? (task)->policy : POLICY_UNKNOWN, then)

/* Most kernels wake a thread's joiner before they say that it exits. */
static bool may_be_join(const struct why *why, const struct inversion *inversion)
{
	const struct role *holder = role_of(why, inversion->holder);

	return holder->final->exiting && holder->surveyed->last_woke_ns == inversion->end_ns;
}

static void report(struct why *why, const struct pool *waiters, const struct inversion *worst)
{
	/* Its victim sleeps rather than waits, so it is not picked: the size alone ranks it. */
	struct finding *finding = add_finding(why, FINDING_INVERSION, 0, waiters, waiters->ns);

	finding->count = waiters->count;
	finding->inversion = *worst;
	finding->culprit = pool_of(worst->preempter);
	finding->start_ns = worst->start_ns;
	finding->end_ns = worst->end_ns;
	/* Between nice levels it is a matter of shares, and the holder does get its turn. */
	finding->weight = worst->waiter_prio < PRIO_FIRST_NORMAL ? REALTIME_WEIGHT * waiters->ns :
								   waiters->ns;
	if (waiters->count == 1 && may_be_join(why, worst))
		finding->weight /= 2;
	finding->headline = xasprintf("A priority inversion cost %s %s: it slept until %s woke it, "
				      "which %s kept from running.", pool_text(waiters),
				      duration_text(waiters->ns), task_text(worst->holder),
				      task_text(worst->preempter));
	finding->evidence = xasprintf("in %s sleep%s of %s (%s), %s (%s) waited up to %s "
				      "behind %s (%s)",
				      count_text(waiters->count), plural(waiters->count),
				      waiters->name, prio_text(worst->waiter, worst->waiter_prio),
				      pool_of(worst->holder).name,
				      prio_text(worst->holder, worst->holder_prio),
				      duration_text(worst->ns), finding->culprit.name,
				      prio_text(worst->preempter, worst->preempter_prio));
}

void inversions_conclude(struct inversions *inversions)
{
	struct shares waiters = {};

	model_for_each_task(task, inversions->observer.model) {
		const struct record *waiter = data_of(inversions, task);

		if (waiter->count)
			array_push(&waiters.tasks, { task, waiter->ns, waiter->count });
	}
	shares_rank(&waiters);
	for (size_t i = 0; i < min(waiters.pools.nr, (size_t)MAX_FINDINGS); i++) {
		const struct pool *pool = &waiters.pools.items[i];

		report(inversions->why, pool, &data_of(inversions, pool->task)->worst);
	}
	shares_free(&waiters);
}

void inversions_free(struct inversions *inversions)
{
	array_free(&inversions->scratch);
	free(inversions);
}
