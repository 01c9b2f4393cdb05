// SPDX-License-Identifier: GPL-2.0-only
/*
 * The trace's length is not known until it ends. So intervals start short, and ten are merged into
 * one whenever there are too many; at the end they are merged once more, to the number wanted.
 */
#include "analysis/queues.h"

#define MERGE_FACTOR	10

struct cpu_queue {
	ARRAY(struct queue_figures) intervals;
	bool chosen;
	/* What has held since @since_ns. */
	u64 since_ns;
	u64 crowded_ns;			/* queues.crowded_ns then */
	u32 nr_waiting;
	bool idle, crowded;

	bool sampled;
	struct event_balance sample;
};

static struct queues *queues_of(struct observer *observer)
{
	return container_of(observer, struct queues, observer);
}

static struct cpu_queue *get_queue(struct queues *queues, u16 cpu)
{
	struct cpu_queue *queue = queues->cpus[cpu];

	if (likely(queue))
		return queue;
	queue = xzalloc(sizeof(*queue));
	queue->chosen = filter_cpu(queues->filter, cpu);
	queues->cpus[cpu] = queue;
	queues->nr_chosen += queue->chosen;
	if (queue->chosen && !queues->automatic)
		queues->max_intervals = min(queues->max_intervals,
					    (size_t)QUEUES_MAX_FIGURES / queues->nr_chosen);
	return queue;
}

static size_t interval_of(const struct queues *queues, u64 time_ns)
{
	return (time_ns - queues->start_ns) / queues->interval_ns;
}

static struct queue_figures *figures_at(struct queues *queues, struct cpu_queue *queue, u64 time_ns)
{
	size_t index = interval_of(queues, time_ns);

	if (!queue->chosen)
		return &queues->discarded;
	while (queue->intervals.nr <= index)
		array_add(&queue->intervals);
	return &queue->intervals.items[index];
}

/* Where the interval of @time_ns ends, or @limit_ns if that is sooner. */
static u64 interval_end(const struct queues *queues, u64 time_ns, u64 limit_ns)
{
	u64 left_ns = queues->interval_ns - (time_ns - queues->start_ns) % queues->interval_ns;

	return time_ns + min(left_ns, limit_ns - time_ns);
}

static void add_figures(struct queue_figures *into, const struct queue_figures *from)
{
	into->busy_ns += from->busy_ns;
	into->idle_ns += from->idle_ns;
	into->unknown_ns += from->unknown_ns;
	into->waiting_ns += from->waiting_ns;
	into->throttled_ns += from->throttled_ns;
	into->idle_while_waiting_ns += from->idle_while_waiting_ns;
	into->migrations_in += from->migrations_in;
	into->migrations_out += from->migrations_out;
	into->max_waiting = max(into->max_waiting, from->max_waiting);
	into->has_balance |= from->has_balance;
	into->balance.attempts += from->balance.attempts;
	into->balance.balanced += from->balance.balanced;
	into->balance.failed += from->balance.failed;
	into->balance.tasks_pulled += from->balance.tasks_pulled;
}

/* Merges each @factor intervals into one, and all from @last onwards into that. */
static void merge_intervals(struct queues *queues, size_t factor, size_t last)
{
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct cpu_queue *queue = queues->cpus[cpu];
		size_t nr = 0;

		if (!queue)
			continue;
		for (size_t i = 0; i < queue->intervals.nr; i++) {
			struct queue_figures *items = queue->intervals.items;

			if (min(i / factor, last) == nr)
				items[nr++] = items[i];
			else
				add_figures(&items[nr - 1], &items[i]);
		}
		queue->intervals.nr = nr;
	}
	queues->interval_ns *= factor;
}

/* Books the time since the queue last changed, which is all within one interval. */
static void settle(struct queues *queues, struct cpu_queue *queue)
{
	if (queue->since_ns < queues->now_ns && (queue->nr_waiting || queue->idle)) {
		struct queue_figures *figures = figures_at(queues, queue, queue->since_ns);

		figures->max_waiting = max(figures->max_waiting, queue->nr_waiting);
		if (queue->idle)
			figures->idle_while_waiting_ns += queues->crowded_ns - queue->crowded_ns;
	}
	queue->since_ns = queues->now_ns;
	queue->crowded_ns = queues->crowded_ns;
}

static void settle_all(struct queues *queues)
{
	for (u32 cpu = 0; cpu < queues->observer.model->nr_cpus; cpu++) {
		if (queues->cpus[cpu])
			settle(queues, queues->cpus[cpu]);
	}
}

/* Lengthens the intervals until there are few enough before @end_ns. */
static void make_room(struct queues *queues, u64 end_ns)
{
	size_t limit = queues->max_intervals * (queues->automatic ? MERGE_FACTOR : 1);

	while (end_ns > queues->start_ns && interval_of(queues, end_ns - 1) >= limit)
		merge_intervals(queues, MERGE_FACTOR, SIZE_MAX);
}

static void catch_up(struct queues *queues)
{
	u64 now_ns = min(queues->observer.model->now_ns, queues->filter->to_ns);

	if (now_ns <= queues->now_ns)
		return;
	make_room(queues, now_ns);
	while (queues->now_ns < now_ns) {
		u64 end_ns = interval_end(queues, queues->now_ns, U64_MAX);

		if (queues->nr_crowded)
			queues->crowded_ns += min(end_ns, now_ns) - queues->now_ns;
		queues->now_ns = min(end_ns, now_ns);
		if (queues->now_ns == end_ns)
			settle_all(queues);
	}
}

/* Adds a stretch of time to the member at @offset, in each interval that it overlaps. */
static void spread(struct queues *queues, u16 cpu, u64 start_ns, u64 end_ns, size_t offset)
{
	struct cpu_queue *queue = get_queue(queues, cpu);

	catch_up(queues);
	if (!filter_interval(queues->filter, &start_ns, &end_ns))
		return;
	while (start_ns < end_ns) {
		u64 ns = interval_end(queues, start_ns, end_ns) - start_ns;

		*(u64 *)((char *)figures_at(queues, queue, start_ns) + offset) += ns;
		start_ns += ns;
	}
}

#define FIGURE(member)	offsetof(struct queue_figures, member)

static void on_slice(struct observer *observer, const struct slice *slice)
{
	spread(queues_of(observer), slice->cpu, slice->start_ns, slice->end_ns,
	       !slice->task ? FIGURE(unknown_ns) :
	       slice->task->idle ? FIGURE(idle_ns) : FIGURE(busy_ns));
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct queues *queues = queues_of(observer);

	if (!wait->known || !filter_task(queues->filter, wait->task))
		return;
	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);

		spread(queues, leg.cpu, leg.start_ns, leg.end_ns,
		       leg.held != NOT_HELD ? FIGURE(throttled_ns) : FIGURE(waiting_ns));
	}
}

static u32 count_waiting(const struct filter *filter, const struct cpu *cpu)
{
	u32 nr = 0;

	if (!filter->by_task)
		return cpu->nr_waiting - cpu->nr_throttled;
	cpu_for_each_waiter(waiter, cpu)
		nr += waiter->held == NOT_HELD && filter_task(filter, waiter);
	return nr;
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	struct queues *queues = queues_of(observer);
	struct cpu_queue *queue = get_queue(queues, cpu->id);

	catch_up(queues);
	settle(queues, queue);
	queues->nr_crowded -= queue->crowded;
	queue->nr_waiting = count_waiting(queues->filter, cpu);
	queue->idle = cpu->current && cpu->current->idle;
	queue->crowded = queue->nr_waiting && cpu->current && !queue->idle;
	queues->nr_crowded += queue->crowded;
}

/* NULL if the present is not within the chosen time. */
static struct queue_figures *figures_now(struct queues *queues, u16 cpu)
{
	u64 now_ns = queues->observer.model->now_ns;

	if (!filter_time(queues->filter, now_ns))
		return NULL;
	catch_up(queues);
	return figures_at(queues, get_queue(queues, cpu), now_ns);
}

static void on_migration(struct observer *observer, struct task *task, u16 from, u16 to)
{
	struct queues *queues = queues_of(observer);

	if (!filter_task(queues->filter, task) || !figures_now(queues, to))
		return;
	figures_now(queues, to)->migrations_in++;
	if (from != CPU_UNKNOWN)
		figures_now(queues, from)->migrations_out++;
}

static void add_sample(struct queues *queues, u16 cpu, const struct event_balance *new)
{
	struct queue_figures *figures = figures_now(queues, cpu);
	struct cpu_queue *queue = get_queue(queues, cpu);
	const struct event_balance *old = &queue->sample;

	/* The counters start again when the kernel rebuilds its domains. */
	if (figures && queue->sampled && new->attempts >= old->attempts &&
	    new->balanced >= old->balanced && new->failed >= old->failed &&
	    new->tasks_pulled >= old->tasks_pulled) {
		add_figures(figures, &(struct queue_figures){
			.has_balance = true,
			.balance = { new->attempts - old->attempts, new->balanced - old->balanced,
				     new->failed - old->failed,
				     new->tasks_pulled - old->tasks_pulled },
		});
		queues->has_balance = true;
	}
	queue->sample = *new;
	queue->sampled = true;
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	if (event->type == EVENT_BALANCE && event->balance && event->target_cpu < MAX_CPUS)
		add_sample(queues_of(observer), event->target_cpu, event->balance);
}

static void on_begin(struct observer *observer)
{
	struct queues *queues = queues_of(observer);

	queues->start_ns = max(queues->filter->from_ns, observer->model->start_ns);
	queues->now_ns = queues->start_ns;
}

static void on_end(struct observer *observer)
{
	static const size_t factors[] = { 1, 2, 5, MERGE_FACTOR };
	struct queues *queues = queues_of(observer);
	const size_t *factor = factors;
	size_t last;

	catch_up(queues);
	settle_all(queues);
	make_room(queues, queues->now_ns);
	last = queues->now_ns > queues->start_ns ? interval_of(queues, queues->now_ns - 1) : 0;
	while (last / *factor >= queues->max_intervals)
		factor++;
	/* What happened at the very end belongs to the last interval, and not to a new one. */
	merge_intervals(queues, *factor, last / *factor);
	queues->nr_intervals = last / *factor + 1;

	/* Time that seemed idle may have turned out to be a gap. */
	model_for_each_cpu(cpu, observer->model) {
		array_for_each(figures, &get_queue(queues, cpu->id)->intervals)
			figures->idle_while_waiting_ns = min(figures->idle_while_waiting_ns,
							     figures->idle_ns);
	}
}

void queues_attach(struct queues *queues, const struct filter *filter, u64 interval_ns,
		   size_t max_intervals)
{
	*queues = (struct queues){
		.observer = {
			.begin = on_begin,
			.event = on_event,
			.slice = on_slice,
			.wait = on_wait,
			.migration = on_migration,
			.queue = on_queue,
			.end = on_end,
		},
		.filter = filter,
		.interval_ns = interval_ns ?: NSEC_PER_USEC,
		.max_intervals = max_intervals,
		.automatic = !interval_ns,
		.cpus = xcalloc(MAX_CPUS, sizeof(*queues->cpus)),
	};
	model_observe(filter->observer.model, &queues->observer);
}

void queues_free(struct queues *queues)
{
	for (u32 cpu = 0; queues->cpus && cpu < MAX_CPUS; cpu++) {
		if (queues->cpus[cpu])
			array_free(&queues->cpus[cpu]->intervals);
		free(queues->cpus[cpu]);
	}
	free(queues->cpus);
	queues->cpus = NULL;
}

const struct queue_figures *queues_at(const struct queues *queues, u16 cpu, size_t interval)
{
	static const struct queue_figures nothing;
	const struct cpu_queue *queue = queues->cpus[cpu];

	return interval < queue->intervals.nr ? &queue->intervals.items[interval] : &nothing;
}

struct queue_figures queues_total(const struct queues *queues, u16 cpu)
{
	struct queue_figures total = {};

	array_for_each(figures, &queues->cpus[cpu]->intervals)
		add_figures(&total, figures);
	return total;
}
