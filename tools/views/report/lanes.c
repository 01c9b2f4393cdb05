// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/sites.h"
#include "output/json.h"
#include "views/report/lanes.h"

#define MAX_CELLS		8192
#define MIN_CELLS		16
#define MAX_SUMMED_SPANS	400000

struct cpu_lane {
	struct track slices, queue;
	u64 queue_since_ns;
	u32 nr_waiting, nr_throttled;
};

struct thread_lane {
	struct track track;
	struct window longest_wait;
};

enum label_type {
	LABEL_PRIORITY,
	LABEL_STATE,
	LABEL_WAKEUP,
	LABEL_QUOTA,
	LABEL_SITE,
	LABEL_ARGUMENTS,
	NR_LABEL_TYPES
};

/* The number of a label. Its @text, which is allocated, is evaluated only the first time. */
#define label(lanes, type, value, text) ({						\
	u64 label_key = (u64)(value) * NR_LABEL_TYPES + (type);				\
											\
	(uintptr_t)map_get(&(lanes)->label_numbers, label_key) ?:			\
		add_label(lanes, label_key, text);					\
})

static uintptr_t add_label(struct lanes *lanes, u64 key, char *text)
{
	array_push(&lanes->labels, text);
	map_put(&lanes->label_numbers, key, (void *)lanes->labels.nr);
	return lanes->labels.nr;
}

static u32 state_label(struct lanes *lanes, u8 state)
{
	return state == STATE_UNKNOWN ? 0 :
	       label(lanes, LABEL_STATE, state, xstrdup(state_info[state].word));
}

static u32 priority_label(struct lanes *lanes, const struct task *task)
{
	return task->prio == PRIO_UNKNOWN || task->idle ? 0 :
	       label(lanes, LABEL_PRIORITY, task->policy << 16 | (u16)task->prio,
		     xstrdup(priority_text(task->policy, task->prio)));
}

static u32 place_label(struct lanes *lanes, const struct site *site, const struct cgroup *cgroup)
{
	if (site)
		return label(lanes, LABEL_SITE, site->id, site_text(site));
	return cgroup ? label(lanes, LABEL_QUOTA, cgroup->id, xstrdup(cgroup_text(cgroup))) : 0;
}

static struct lanes *lanes_of(struct observer *observer)
{
	return container_of(observer, struct lanes, observer);
}

/* Each task's data: a span names it, so the page needs its name. */
static bool *is_named(const struct lanes *lanes, const struct task *task)
{
	return task_data(&lanes->observer, task);
}

static struct span new_span(u8 kind, u64 start_ns, u64 end_ns, u16 cpu)
{
	return (struct span){ start_ns, end_ns, kind, .cpu = cpu, .waker_cpu = CPU_UNKNOWN };
}

static void name_task(struct lanes *lanes, u32 utid)
{
	if (utid)
		*is_named(lanes, model_task(lanes->observer.model, utid)) = true;
}

static void add_span(struct lanes *lanes, struct track *track, struct span span)
{
	/* A broken trace can put two things on a CPU at once. */
	span.start_ns = max(span.start_ns, max(lanes->detail->start_ns, track->end_ns));
	span.end_ns = min(span.end_ns, lanes->detail->end_ns);
	if (span.start_ns < span.end_ns && track_add(track, lanes->detail, &span)) {
		name_task(lanes, span.utid);
		name_task(lanes, span.culprit);
	}
}

static u8 kind_of(const struct lanes *lanes, const struct task *task, enum reason reason)
{
	return reason == REASON_RUNNING ? KIND_RUN + shown_colour(lanes->shown, task) :
					  KIND_REASON + reason;
}

static void describe_origin(struct lanes *lanes, const struct wait *wait, struct span *span)
{
	const struct wakeup *wakeup = wait->wakeup;
	const struct task *waker = wakeup_waker(wakeup);
	const char *context;

	if (!wakeup) {
		span->labels[0] = state_label(lanes, wait->state);
		return;
	}
	context = wakeup_by_interrupt(wakeup) ? context_name(wakeup->context) : NULL;
	span->flags |= SPAN_WOKEN;
	span->waker_cpu = wakeup->cpu;
	if (waker)
		span->utid = waker->utid;
	else if (context)
		span->labels[0] = label(lanes, LABEL_WAKEUP, wakeup->context,
					xasprintf("woken by a %s", context));
	else
		span->labels[0] = label(lanes, LABEL_WAKEUP, CONTEXT_UNKNOWN,
					xstrdup("woken; the waker is not recorded"));
}

static struct span span_of(struct lanes *lanes, const struct segment *segment)
{
	const struct task *task = segment->task;
	const struct task *culprit = wakeup_waker(segment->wakeup) ?: segment->culprit;
	enum task_status status = reason_info[segment->reason].status;
	const struct wait *wait = segment->wait;
	struct span span = new_span(kind_of(lanes, task, segment->reason), segment->start_ns,
				    segment->end_ns, segment->cpu);

	span.culprit = culprit ? culprit->utid : 0;
	span.labels[1] = place_label(lanes, segment->site, segment->cgroup);
	if (wait && segment->start_ns > max(wait->start_ns, lanes->detail->start_ns)) {
		span.flags = SPAN_CONTINUES;
	} else if (wait) {
		if (wait->start_ns >= lanes->detail->start_ns)
			describe_origin(lanes, wait, &span);
	} else if (status == TASK_RUNNING) {
		span.utid = task->idle ? 0 : task->utid;
		span.labels[0] = priority_label(lanes, task);
	} else if (status == TASK_SLEEPING) {
		span.labels[0] = state_label(lanes, task->state);
	} else {
		span.kind = KIND_GAP;
	}
	if ((wait || status == TASK_RUNNING) &&
	    !filter_cpu(lanes->filter, wait ? wait->cpu : segment->cpu))
		return new_span(KIND_ELSEWHERE, span.start_ns, span.end_ns, span.cpu);
	return span;
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct lanes *lanes = lanes_of(observer);
	struct thread_lane *thread = map_get(&lanes->threads, segment->task->utid);
	struct cpu_lane *cpu = reason_info[segment->reason].status == TASK_RUNNING ?
			       lanes->cpus[segment->cpu] : NULL;
	struct span span;

	if (!thread && !cpu)
		return;
	span = span_of(lanes, segment);
	if (thread)
		add_span(lanes, &thread->track, span);
	if (cpu)
		add_span(lanes, &cpu->slices, span);
}

/* A CPU's gap is no task's segment. */
static void on_slice(struct observer *observer, const struct slice *slice)
{
	struct lanes *lanes = lanes_of(observer);

	if (!slice->task && lanes->cpus[slice->cpu])
		add_span(lanes, &lanes->cpus[slice->cpu]->slices,
			 new_span(KIND_GAP, slice->start_ns, slice->end_ns, slice->cpu));
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct lanes *lanes = lanes_of(observer);
	struct thread_lane *lane = map_get(&lanes->threads, whole->task->utid);
	struct wait wait = *whole;

	if (lane && wait.known && filter_wait(lanes->filter, &wait) &&
	    wait.end_ns - wait.start_ns > lane->longest_wait.end_ns - lane->longest_wait.start_ns)
		lane->longest_wait = (struct window){ wait.start_ns, wait.end_ns };
}

static void add_step(void *context, const struct node *step)
{
	const char *arguments = task_arguments(step->task);
	struct lanes *lanes = context;
	struct span span = new_span(kind_of(lanes, step->task, step->reason), step->start_ns,
				    step->end_ns, CPU_UNKNOWN);

	if (step->reason == REASON_UNKNOWN)
		span.kind = KIND_GAP;
	span.utid = step->task->utid;
	span.culprit = step->other ? step->other->utid : 0;
	if (arguments)
		span.labels[0] = label(lanes, LABEL_ARGUMENTS, span.utid, xstrdup(arguments));
	span.labels[1] = place_label(lanes, step->site, step->cgroup);
	add_span(lanes, &lanes->path, span);
}

void lanes_add_path(struct lanes *lanes, const struct path *path)
{
	path_visit(path, add_step, lanes);
	track_flush(&lanes->path, lanes->detail);
}

/* A queue's span holds the time that all its waiters spent in it, so summing gives mean lengths. */
static void end_queue_span(struct lanes *lanes, struct cpu_lane *lane)
{
	u64 start_ns = max(lane->queue_since_ns, lanes->detail->start_ns);
	u64 end_ns = min(lanes->observer.model->now_ns, lanes->detail->end_ns);
	struct span span = new_span(KIND_MIXED, start_ns, end_ns, CPU_UNKNOWN);
	u64 sums_ns[NR_KINDS] = {
		[KIND_REASON + REASON_QUOTA] = (end_ns - start_ns) * lane->nr_throttled,
		[KIND_REASON + REASON_CONTENDED] = (end_ns - start_ns) *
						   (lane->nr_waiting - lane->nr_throttled),
	};

	span.sums_ns = sums_ns;
	if (lane->nr_waiting)
		add_span(lanes, &lane->queue, span);
	lane->queue_since_ns = lanes->observer.model->now_ns;
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	struct cpu_lane *lane = lanes_of(observer)->cpus[cpu->id];

	if (!lane ||
	    (lane->nr_waiting == cpu->nr_waiting && lane->nr_throttled == cpu->nr_throttled))
		return;
	end_queue_span(lanes_of(observer), lane);
	lane->nr_waiting = cpu->nr_waiting;
	lane->nr_throttled = cpu->nr_throttled;
}

static void on_end(struct observer *observer)
{
	struct lanes *lanes = lanes_of(observer);

	model_for_each_cpu(cpu, observer->model) {
		if (lanes->cpus[cpu->id])
			end_queue_span(lanes, lanes->cpus[cpu->id]);
	}
	array_for_each(track, &lanes->tracks)
		track_flush(*track, lanes->detail);
}

static u64 count_summed_spans(const struct shown_threads *shown, const struct totals *totals,
			      u64 nr_cells)
{
	u64 nr = 0;

	model_for_each_cpu(cpu, totals->observer.model)
		nr += 2 * min(totals->cpus[cpu->id].switches, 2 * nr_cells);
	/* A switch is followed by a sleep, a wait and a slice. */
	for (size_t i = 0; i < shown->nr_rows; i++)
		nr += min(3 * task_switches(shown->threads.list.items[i].totals), 2 * nr_cells);
	return nr;
}

u64 lanes_cell_ns(const struct detail *detail, const struct shown_threads *shown,
		  const struct totals *totals)
{
	u64 nr_cells = MAX_CELLS;

	while (nr_cells > MIN_CELLS && count_summed_spans(shown, totals, nr_cells) >
				       min(detail->max_slices, (u64)MAX_SUMMED_SPANS))
		nr_cells /= 2;
	return (detail->end_ns - detail->start_ns) / nr_cells + 1;
}

void lanes_attach(struct lanes *lanes, const struct filter *filter,
		  const struct shown_threads *shown, const struct detail *detail)
{
	*lanes = (struct lanes){
		.observer = {
			.slice = on_slice,
			.wait = on_wait,
			.segment = on_segment,
			.queue = on_queue,
			.end = on_end,
			.task_data_size = sizeof(bool),
		},
		.filter = filter,
		.shown = shown,
		.detail = detail,
		.cpus = xcalloc(MAX_CPUS, sizeof(*lanes->cpus)),
	};
	array_push(&lanes->tracks, &lanes->path);
	model_for_each_cpu(cpu, filter->earlier->observer.model) {
		if (!filter_cpu(filter, cpu->id))
			continue;
		lanes->cpus[cpu->id] = xzalloc(sizeof(struct cpu_lane));
		array_push(&lanes->tracks, &lanes->cpus[cpu->id]->slices);
		array_push(&lanes->tracks, &lanes->cpus[cpu->id]->queue);
	}
	for (size_t i = 0; i < shown->nr_rows; i++) {
		struct thread_lane *lane = xzalloc(sizeof(*lane));

		map_put(&lanes->threads, shown->threads.list.items[i].task->utid, lane);
		array_push(&lanes->tracks, &lane->track);
	}
	model_observe(filter->observer.model, &lanes->observer);
}

void lanes_free(struct lanes *lanes)
{
	array_for_each(track, &lanes->tracks)
		array_free(&(*track)->bytes);
	array_for_each(text, &lanes->labels)
		free(*text);
	for (u32 cpu = 0; lanes->cpus && cpu < MAX_CPUS; cpu++)
		free(lanes->cpus[cpu]);
	free(lanes->cpus);
	map_free_values(&lanes->threads);
	map_free(&lanes->label_numbers);
	array_free(&lanes->tracks);
	array_free(&lanes->labels);
}

static struct json_object *json_pair(u64 first, u64 second)
{
	struct json_object *pair = json_new_array();

	json_append(pair, json_u64(first));
	json_append(pair, json_u64(second));
	return pair;
}

static void print_detail(const struct detail *detail, struct output *out)
{
	json_write(out, "slices", json_u64(detail->nr_slices));
	json_write(out, "max_slices", json_u64(detail->max_slices));
	json_write(out, "cell_ns", detail_is_full(detail) ? NULL : json_u64(detail->cell_ns));
	json_begin_array(out, "exact");
	array_for_each(window, &detail->exact)
		json_write(out, NULL, json_pair(window->start_ns - detail->start_ns,
						window->end_ns - detail->start_ns));
	json_end(out);
}

static void print_names(const struct lanes *lanes, struct output *out)
{
	json_begin_array(out, "names");
	model_for_each_task(task, lanes->observer.model) {
		struct json_object *entry;

		if (!*is_named(lanes, task))
			continue;
		entry = json_new_array();
		json_append(entry, json_u64(task->utid));
		json_append(entry, json_u64_if(!task->interrupt, task->tid));
		json_append(entry, json_text(task_name(task)));
		json_write(out, NULL, entry);
	}
	json_end(out);
	json_begin_array(out, "labels");
	array_for_each(text, &lanes->labels)
		json_write(out, NULL, json_text(*text));
	json_end(out);
	json_begin_array(out, "legend");
	for (size_t i = 0; i < ARRAY_SIZE(lanes->shown->legend) && *lanes->shown->legend[i]; i++)
		json_write(out, NULL, json_text(lanes->shown->legend[i]));
	json_end(out);
}

static void print_longest_waits(const struct lanes *lanes, struct output *out)
{
	u64 origin_ns = lanes->detail->start_ns;

	json_begin_array(out, "longest_waits");
	for (size_t i = 0; i < lanes->shown->nr_rows; i++) {
		const struct task *task = lanes->shown->threads.list.items[i].task;
		const struct thread_lane *lane = map_get(&lanes->threads, task->utid);
		struct window wait = lane->longest_wait;

		json_write(out, NULL, !wait.end_ns ? NULL :
			   json_pair(wait.start_ns - origin_ns, wait.end_ns - origin_ns));
	}
	json_end(out);
}

void lanes_print(const struct lanes *lanes, struct output *out)
{
	json_begin_object(out, "timeline");
	json_write(out, "offset_ns",
		   json_u64(lanes->detail->start_ns - lanes->observer.model->start_ns));
	json_write(out, "threads", json_u64(lanes->shown->threads.list.nr));
	print_detail(lanes->detail, out);
	print_names(lanes, out);
	print_longest_waits(lanes, out);
	json_begin_array(out, "tracks");
	array_for_each(track, &lanes->tracks)
		json_write(out, NULL, json_pair((*track)->nr_spans, (*track)->bytes.nr));
	json_end(out);
	json_end(out);
}
