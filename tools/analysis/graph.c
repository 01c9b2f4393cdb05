// SPDX-License-Identifier: GPL-2.0-only
/*
 * A node is stored as numbers of seven bits to the byte: its reason and HAS_* bits, its length, and
 * then what those bits announce.
 */
#include "analysis/graph.h"
#include "analysis/shares.h"

#define HAS_GAP		BIT(0)		/* the time since the node before */
#define HAS_OTHER	BIT(1)		/* a utid, or 0, and the ending */
#define HAS_PLACE	BIT(2)		/* the number of a site or cgroup */
#define REASON_SHIFT	3

#define NODES_PER_MARK	32
#define MAX_NODE_SIZE	50
#define MAX_ANCESTORS	16

static struct graph *graph_of(struct observer *observer)
{
	return container_of(observer, struct graph, observer);
}

static void put_number(struct graph_task *own, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		own->bytes.items[own->bytes.nr++] = number | 0x80;
	own->bytes.items[own->bytes.nr++] = number;
}

static u64 get_number(const struct graph_task *own, size_t *offset)
{
	u64 number = 0;

	for (int shift = 0;; shift += 7) {
		u8 byte = own->bytes.items[(*offset)++];

		number |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
}

static size_t place_number(struct graph *graph, const void *place)
{
	uintptr_t number = (uintptr_t)map_get(&graph->place_numbers, (uintptr_t)place);

	if (!number) {
		array_push(&graph->places, place);
		number = graph->places.nr;
		map_put(&graph->place_numbers, (uintptr_t)place, (void *)number);
	}
	return number - 1;
}

bool is_idling(const struct model *model, const struct segment *segment)
{
	return reason_info[segment->reason].status == TASK_SLEEPING &&
	       segment->task->state != STATE_BLOCKED && segment->reason != REASON_DISK &&
	       is_kernel_thread(model, segment->task);
}

static enum ending ending_of(const struct model *model, const struct segment *segment)
{
	if (!segment->wakeup)
		return ENDED_UNSEEN;
	/* The thread that runs timers was late too, but did not set the time. */
	if (segment->reason == REASON_LATE_TIMER)
		return ENDED_BY_INTERRUPT;
	if (wakeup_waker(segment->wakeup))
		return ENDED_BY_TASK;
	if (is_idling(model, segment))
		return ENDED_IDLING;
	return wakeup_by_interrupt(segment->wakeup) ? ENDED_BY_INTERRUPT : ENDED_UNSEEN;
}

static void vote_for_culprit(void *leader, const struct slice *part)
{
	struct share *share = leader;
	u64 ns = part->end_ns - part->start_ns;

	if (share->task == part->task)
		share->ns += ns;
	else if (share->ns >= ns)
		share->ns -= ns;
	else
		*share = (struct share){ part->task, ns - share->ns };
}

const struct task *main_culprit(const struct model *model, const struct segment *segment,
				struct window window)
{
	struct share leader = {};
	struct wait part;

	if (segment->culprit || reason_info[segment->reason].cause != CAUSE_CONTENDED)
		return segment->culprit;
	part = *segment->wait;
	wait_clip(&part, max(segment->start_ns, window.start_ns),
		  min(segment->end_ns, window.end_ns));
	wait_sample(model, &part, false, vote_for_culprit, &leader);
	return leader.task;
}

static void add_node(struct graph *graph, struct graph_task *own, const struct segment *segment,
		     struct window window)
{
	const struct model *model = graph->observer.model;
	enum ending ending = ending_of(model, segment);
	const struct task *other = ending == ENDED_BY_TASK ? wakeup_waker(segment->wakeup) :
							     main_culprit(model, segment, window);
	const void *place = segment->reason == REASON_QUOTA ? (const void *)segment->cgroup :
							      segment->site;
	u64 gap_ns = segment->start_ns - own->end_ns;

	if (own->nr_nodes && own->nr_nodes % NODES_PER_MARK == 0)
		array_push(&own->marks, { own->end_ns, own->bytes.nr });
	own->nr_nodes++;
	own->end_ns = segment->end_ns;

	array_reserve(&own->bytes, own->bytes.nr + MAX_NODE_SIZE);
	put_number(own, segment->reason << REASON_SHIFT | (gap_ns ? HAS_GAP : 0) |
			(other || ending ? HAS_OTHER : 0) | (place ? HAS_PLACE : 0));
	put_number(own, segment->end_ns - segment->start_ns);
	if (gap_ns)
		put_number(own, gap_ns);
	if (other || ending)
		put_number(own, (u64)(other ? other->utid : 0) * NR_ENDINGS + ending);
	if (place)
		put_number(own, place_number(graph, place));
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct graph *graph = graph_of(observer);
	struct graph_task *own = graph_task(graph, segment->task);
	const struct window *windows = graph->windows.items;
	size_t next;

	if (segment->end_ns <= own->skip_until_ns || segment->task->idle)
		return;
	next = count_while(i, graph->windows.nr, windows[i].end_ns <= segment->start_ns);
	own->skip_until_ns = next < graph->windows.nr ? windows[next].start_ns : U64_MAX;
	if (segment->end_ns > own->skip_until_ns)
		add_node(graph, own, segment, windows[next]);
}

bool graph_next(const struct graph *graph, struct graph_cursor *cursor, struct node *node)
{
	const struct graph_task *own = graph_task(graph, cursor->task);
	size_t *offset = &cursor->at.offset;
	u64 head, ns;

	if (*offset == own->bytes.nr)
		return false;
	head = get_number(own, offset);
	ns = get_number(own, offset);
	*node = (struct node){ cursor->task, cursor->at.time_ns, .reason = head >> REASON_SHIFT };
	if (head & HAS_GAP)
		node->start_ns += get_number(own, offset);
	node->end_ns = node->start_ns + ns;
	cursor->at.time_ns = node->end_ns;
	if (head & HAS_OTHER) {
		u64 other = get_number(own, offset);

		node->ending = other % NR_ENDINGS;
		if (other >= NR_ENDINGS)
			node->other = model_task(graph->observer.model, other / NR_ENDINGS);
	}
	if (head & HAS_PLACE && node->reason == REASON_QUOTA)
		node->cgroup = graph->places.items[get_number(own, offset)];
	else if (head & HAS_PLACE)
		node->site = graph->places.items[get_number(own, offset)];
	return true;
}

struct graph_cursor graph_seek(const struct graph *graph, const struct task *task, u64 time_ns)
{
	const struct graph_task *own = graph_task(graph, task);
	size_t nr = count_while(i, own->marks.nr, own->marks.items[i].time_ns <= time_ns);
	struct graph_cursor cursor = { task }, ahead;
	struct node node;

	if (nr)
		cursor.at = own->marks.items[nr - 1];
	ahead = cursor;
	while (graph_next(graph, &ahead, &node) && node.end_ns <= time_ns)
		cursor = ahead;
	return cursor;
}

/*
 * Whether a task that now goes to sleep at @start_ns has done little but sleep since it woke
 * @worker, which has been awake ever since: that is how a dispatcher waits for a pool's thread.
 */
static bool awaits_worker(const struct graph_task *own, u64 start_ns,
			  const struct graph_task *worker)
{
	u64 asleep_ns = sub_floor(own->last_sleep.end_ns,
				  max(own->last_sleep.start_ns, worker->last_sleep.end_ns));

	return asleep_ns > start_ns - own->last_sleep.end_ns;
}

/* Whether @waker acts for @task's parent, as kill(1) does for a shell that stops a helper. */
static bool acts_for_parent(const struct task *waker, const struct task *task)
{
	if (waker != task->parent && waker->process && waker->process == task->process)
		return false;
	for (int i = 0; i < MAX_ANCESTORS && waker && waker != task; i++, waker = waker->parent) {
		if (waker == task->parent)
			return true;
	}
	return false;
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	const struct task *waker = sleep->known ? wakeup_waker(sleep->wakeup) : NULL;
	struct graph_task *own = task_data(observer, sleep->task);
	const struct graph *graph = graph_of(observer);

	/* A reading that seeks may not be told of these. */
	if (sleep->end_ns < graph->windows.items->start_ns ||
	    sleep->start_ns > array_last(&graph->windows)->end_ns)
		return;
	if (waker && sleep->start_ns < sleep->end_ns) {
		struct graph_task *worker = task_data(observer, waker);

		if (sleep->task->parent && acts_for_parent(waker, sleep->task))
			own->told_ns = sleep->end_ns;
		if (waker->parent == sleep->task)
			worker->reported_ns = sleep->end_ns;
		if (worker->last_waker == sleep->task &&
		    awaits_worker(own, sleep->start_ns, worker))
			array_push(&own->jobs, { waker, worker->last_sleep.end_ns, sleep->end_ns });
	}
	if (!sleep->task->exiting)
		own->reported_ns = 0;
	own->last_sleep = (struct window){ sleep->start_ns, sleep->end_ns };
	own->last_waker = waker;
}

static int compare_jobs(const void *left, const void *right)
{
	const struct job *a = left, *b = right;

	return compare_numbers(a->end_ns, b->end_ns) ?: compare_numbers(b->start_ns, a->start_ns);
}

/* A child whose last act was to wake its parent was a job, from its birth or its last order. */
static void add_children(struct observer *observer)
{
	struct graph *graph = graph_of(observer);

	model_for_each_task(task, observer->model) {
		const struct graph_task *own = graph_task(graph, task);
		struct job job = { task, max(task->first_ns, own->told_ns), own->reported_ns };
		u64 end_ns = task->status == TASK_DEAD ? task->since_ns : observer->model->now_ns;

		if (task->exiting && end_ns <= array_last(&graph->windows)->end_ns &&
		    job.start_ns < job.end_ns)
			array_push(&graph_task(graph, task->parent)->jobs, job);
	}
	model_for_each_task(task, observer->model)
		array_sort(&graph_task(graph, task)->jobs, compare_jobs);
}

static void on_release(struct observer *observer, struct task *task)
{
	struct graph_task *own = task_data(observer, task);

	array_free(&own->bytes);
	array_free(&own->marks);
	array_free(&own->jobs);
}

void graph_attach(struct graph *graph, struct model *model)
{
	graph->observer = (struct observer){
		.segment = on_segment,
		.sleep = graph->with_jobs ? on_sleep : NULL,
		.end = graph->with_jobs ? add_children : NULL,
		.release = on_release,
		.task_data_size = sizeof(struct graph_task),
		.cold_data_size = sizeof(struct graph_task) - offsetof(struct graph_task, end_ns),
	};
	model_observe(model, &graph->observer);
}

void graph_keep(struct graph *graph, u64 start_ns, u64 end_ns)
{
	size_t nr = graph->windows.nr, first, end;
	struct window *windows;

	array_reserve(&graph->windows, nr + 1);
	windows = graph->windows.items;
	first = count_while(i, nr, windows[i].end_ns <= start_ns);
	end = max(first, count_while(j, nr, windows[j].start_ns < end_ns));
	if (first < end) {
		start_ns = min(start_ns, windows[first].start_ns);
		end_ns = max(end_ns, windows[end - 1].end_ns);
	}
	memmove(windows + first + 1, windows + end, (nr - end) * sizeof(*windows));
	windows[first] = (struct window){ start_ns, end_ns };
	graph->windows.nr = first + 1 + nr - end;
}

void graph_free(struct graph *graph)
{
	array_free(&graph->windows);
	array_free(&graph->places);
	map_free(&graph->place_numbers);
}
