/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An observer that divides the filter's time into equal intervals, and adds up what happened to
 * each CPU's queue in each. A filter of tasks chooses whose waiting and migrations count, and must
 * be final from the first event.
 *
 *	queues_attach(&queues, filter, 0, 500);
 *	...finish the model...
 *	for (size_t i = 0; i < queues.nr_intervals; i++)
 *		plot(queues_start_ns(&queues, i), queue_mean(queues_at(&queues, cpu, i)));
 */
#ifndef ANALYSIS_QUEUES_H
#define ANALYSIS_QUEUES_H

#include "analysis/filter.h"

/* Of intervals of a given length, over all the chosen CPUs. */
#define QUEUES_MAX_FIGURES	1000000

/* A queue's length leaves out the running task, and the tasks that a quota holds back. */
struct queue_figures {
	u64 busy_ns, idle_ns, unknown_ns;	/* together, the length of the interval */
	u64 waiting_ns;			/* the queue's length times time, of known waits */
	u64 throttled_ns;		/* the same for the throttled tasks */
	u64 idle_while_waiting_ns;	/* idle, while a task was queued on a busy CPU */
	u64 migrations_in, migrations_out;
	u32 max_waiting;
	bool has_balance;		/* a sample of /proc/schedstat fell in the interval */
	struct event_balance balance;	/* since the sample before */
};

struct queues {
	struct observer observer;
	const struct filter *filter;
	/* Final after model_finish(). The last interval may be shorter than the others. */
	u64 start_ns, interval_ns;
	size_t nr_intervals;
	size_t max_intervals;		/* lower than was asked for, if there are many CPUs */
	bool has_balance;

	/* The observer's own. */
	bool automatic;
	struct cpu_queue **cpus;
	u32 nr_chosen;			/* of those, by the filter */
	struct queue_figures discarded;	/* of the rest */
	u32 nr_crowded;			/* busy CPUs with a queue */
	u64 crowded_ns;			/* for how long there has been one, up to @now_ns */
	u64 now_ns;
};

/*
 * With an @interval_ns of 0, takes the shortest of 1, 2, 5, 10... microseconds that gives at most
 * @max_intervals. Any other is kept, unless it gives more: it is then lengthened in the same way.
 * @queues must outlive the filter's model.
 */
void queues_attach(struct queues *queues, const struct filter *filter, u64 interval_ns,
		   size_t max_intervals);
void queues_free(struct queues *queues);

/* For one of the model's CPUs that the filter chooses. */
const struct queue_figures *queues_at(const struct queues *queues, u16 cpu, size_t interval);
struct queue_figures queues_total(const struct queues *queues, u16 cpu);

static inline u64 queues_start_ns(const struct queues *queues, size_t interval)
{
	return queues->start_ns + interval * queues->interval_ns;
}

static inline u64 queue_duration_ns(const struct queue_figures *figures)
{
	return figures->busy_ns + figures->idle_ns + figures->unknown_ns;
}

/* False if the CPU was in a gap throughout. */
static inline bool queue_is_known(const struct queue_figures *figures)
{
	return figures->busy_ns || figures->idle_ns || figures->waiting_ns;
}

/* The mean length of the queue. */
static inline double queue_mean(const struct queue_figures *figures)
{
	return (double)figures->waiting_ns / (queue_duration_ns(figures) ?: 1);
}

/* Attempts to balance that moved a task. */
static inline u64 balance_successes(const struct event_balance *balance)
{
	return balance->attempts - min(balance->attempts, balance->balanced + balance->failed);
}

#endif
