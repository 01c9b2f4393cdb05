// SPDX-License-Identifier: GPL-2.0-only
#include "output/json.h"
#include "report/lanes.h"

#define MAX_CELLS		8192
#define MIN_CELLS		16
#define MAX_SUMMED_SPANS	400000
/* A wait whose cause changes more often than this becomes one mixed span. */
#define MAX_WAIT_PARTS		16

struct cpu_lane {
	struct track slices, queue;
	u64 queue_since_ns;
	u32 nr_waiting, nr_throttled;
};

struct thread_lane {
	struct track track;
	u64 known_until_ns;		/* the end of its last interval; 0 before the first */
};

struct wait_parts {
	size_t nr;			/* may be more than fit */
	struct span spans[MAX_WAIT_PARTS];
};

enum label_type { LABEL_PRIORITY, LABEL_STATE, LABEL_WAKEUP, LABEL_QUOTA, NR_LABEL_TYPES };

/* The number of a label. Its text, the arguments of a printf(), is made only the first time. */
#define label(lanes, type, value, ...) ({						\
	u64 label_key = (u64)(value) * NR_LABEL_TYPES + (type);				\
											\
	(uintptr_t)map_get(&(lanes)->label_numbers, label_key) ?:			\
		add_label(lanes, label_key, xasprintf(__VA_ARGS__));			\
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
	       label(lanes, LABEL_STATE, state, "%s", state_info[state].word);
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

static void add_span(struct lanes *lanes, struct track *track, struct span span)
{
	span.start_ns = max(span.start_ns, lanes->detail->start_ns);
	span.end_ns = min(span.end_ns, lanes->detail->end_ns);
	if (span.start_ns > span.end_ns ||
	    (span.start_ns == span.end_ns && !(span.flags & SPAN_WOKEN)))
		return;
	if (track_add(track, lanes->detail, &span) && span.utid)
		*is_named(lanes, model_task(lanes->observer.model, span.utid)) = true;
}

/*
 * The lane to which a task's next interval belongs, after marking the time since its last one as a
 * gap. NULL if it has none, or if a broken trace has given it two intervals at once.
 */
static struct track *thread_track(struct lanes *lanes, const struct task *task, u64 start_ns,
				  u64 end_ns)
{
	struct thread_lane *lane = map_get(&lanes->threads, task->utid);

	if (!lane || start_ns < lane->known_until_ns)
		return NULL;
	if (lane->known_until_ns)
		add_span(lanes, &lane->track,
			 new_span(KIND_GAP, lane->known_until_ns, start_ns, CPU_UNKNOWN));
	lane->known_until_ns = end_ns;
	return &lane->track;
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	struct span span = new_span(KIND_GAP, slice->start_ns, slice->end_ns, slice->cpu);
	struct lanes *lanes = lanes_of(observer);
	const struct task *task = slice->task;
	struct track *track = NULL;

	if (task && task->idle)
		return;
	if (task) {
		track = thread_track(lanes, task, slice->start_ns, slice->end_ns);
		span.kind = KIND_RUN + shown_colour(lanes->shown, task);
		span.utid = task->utid;
		if (slice->prio != PRIO_UNKNOWN)
			span.labels[0] = label(lanes, LABEL_PRIORITY,
					       slice->policy << 16 | (u16)slice->prio, "%s",
					       priority_text(slice->policy, slice->prio));
		span.labels[1] = state_label(lanes, slice->end_state);
	}
	if (!lanes->cpus[slice->cpu])
		return;
	add_span(lanes, &lanes->cpus[slice->cpu]->slices, span);
	if (track)
		add_span(lanes, track, span);
}

static void add_wait_part(struct wait_parts *parts, struct span span)
{
	if (parts->nr && parts->nr <= MAX_WAIT_PARTS) {
		struct span *last = &parts->spans[parts->nr - 1];

		if (last->kind == span.kind && last->cpu == span.cpu &&
		    last->labels[1] == span.labels[1]) {
			last->end_ns = span.end_ns;
			return;
		}
	}
	span.flags = parts->nr ? SPAN_CONTINUES : 0;
	if (parts->nr++ < MAX_WAIT_PARTS)
		parts->spans[parts->nr - 1] = span;
}

static void add_part_behind(void *parts, const struct slice *ahead)
{
	enum cause cause = !ahead->task ? CAUSE_UNKNOWN :
			   ahead->task->idle ? CAUSE_IDLE_CPU : CAUSE_CONTENDED;

	add_wait_part(parts,
		      new_span(KIND_WAIT + cause, ahead->start_ns, ahead->end_ns, ahead->cpu));
}

static void split_leg(struct lanes *lanes, struct wait wait, struct leg leg,
		      struct wait_parts *parts)
{
	const struct cgroup *cgroup = leg.throttled_by;
	struct span span = new_span(KIND_WAIT, leg.start_ns, leg.end_ns, leg.cpu);
	struct causes causes;

	if (leg.start_ns == leg.end_ns)
		return;
	if (cgroup)
		span.labels[1] = label(lanes, LABEL_QUOTA, cgroup->id, "%s is out of quota",
				       cgroup->path ?: "a cgroup");
	/* Most legs have one cause, which is found without a visit to every slice. */
	wait_clip(&wait, leg.start_ns, leg.end_ns);
	causes = wait_causes(lanes->observer.model, &wait);
	for (int cause = 0; cause < NR_CAUSES; cause++, span.kind++) {
		if (causes.ns[cause] == leg.end_ns - leg.start_ns) {
			add_wait_part(parts, span);
			return;
		}
	}
	history_visit(lanes->observer.model, leg.cpu, leg.start_ns, leg.end_ns, add_part_behind,
		      parts);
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
	context = context_name(wakeup->context);
	span->flags |= SPAN_WOKEN;
	span->waker_cpu = wakeup->cpu;
	if (waker)
		span->utid = waker->utid;
	else
		span->labels[0] = label(lanes, LABEL_WAKEUP, wakeup->context, "woken%s%s",
					context ? " by a " : "; the waker is not recorded",
					context ?: "");
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct lanes *lanes = lanes_of(observer);
	struct wait wait = *whole;
	struct wait_parts parts;
	struct track *track;

	if (!wait.known)
		return;
	track = thread_track(lanes, wait.task, wait.start_ns, wait.end_ns);
	if (!track || !filter_wait(lanes->filter, &wait))
		return;
	parts.nr = 0;
	for (size_t i = 0; i < wait.nr_legs && parts.nr <= MAX_WAIT_PARTS; i++)
		split_leg(lanes, wait, wait_leg(&wait, i), &parts);

	if (parts.nr > MAX_WAIT_PARTS) {
		struct span span = new_span(KIND_MIXED, wait.start_ns, wait.end_ns, wait.cpu);
		struct causes causes = wait_causes(observer->model, &wait);
		u64 sums_ns[NR_KINDS] = {};

		memcpy(&sums_ns[KIND_WAIT], causes.ns, sizeof(causes.ns));
		span.sums_ns = sums_ns;
		span.flags = wait.wakeup && wait.start_ns == whole->start_ns ? SPAN_WOKEN : 0;
		add_span(lanes, track, span);
		return;
	}
	/* A wait of no length still shows its wakeup. */
	if (!parts.nr)
		add_wait_part(&parts, new_span(KIND_WAIT + CAUSE_UNKNOWN, wait.start_ns,
					       wait.end_ns, wait.cpu));
	if (wait.start_ns == whole->start_ns)
		describe_origin(lanes, &wait, &parts.spans[0]);
	for (size_t i = 0; i < parts.nr; i++)
		add_span(lanes, track, parts.spans[i]);
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	bool blocked = state_info[sleep->state].kind == SWITCH_BLOCKED;
	struct span span = new_span(blocked ? KIND_BLOCKED : KIND_ASLEEP, sleep->start_ns,
				    sleep->end_ns, CPU_UNKNOWN);
	struct lanes *lanes = lanes_of(observer);
	struct track *track;

	if (!sleep->known)
		return;
	track = thread_track(lanes, sleep->task, sleep->start_ns, sleep->end_ns);
	if (!track)
		return;
	span.labels[0] = state_label(lanes, sleep->state);
	add_span(lanes, track, span);
}

/* A queue's span holds the time that all its waiters spent in it, so summing gives mean lengths. */
static void end_queue_span(struct lanes *lanes, struct cpu_lane *lane)
{
	u64 start_ns = max(lane->queue_since_ns, lanes->detail->start_ns);
	u64 end_ns = min(lanes->observer.model->now_ns, lanes->detail->end_ns);
	struct span span = new_span(KIND_MIXED, start_ns, end_ns, CPU_UNKNOWN);
	u64 sums_ns[NR_KINDS] = {
		[KIND_WAIT + CAUSE_THROTTLED] = (end_ns - start_ns) * lane->nr_throttled,
		[KIND_WAIT + CAUSE_CONTENDED] = (end_ns - start_ns) *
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
	u64 now_ns = observer->model->now_ns;

	model_for_each_cpu(cpu, observer->model) {
		if (lanes->cpus[cpu->id])
			end_queue_span(lanes, lanes->cpus[cpu->id]);
	}
	model_for_each_task(task, observer->model) {
		if (task->status != TASK_DEAD)
			thread_track(lanes, task, now_ns, now_ns);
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
			.sleep = on_sleep,
			.queue = on_queue,
			.end = on_end,
			.task_data_size = sizeof(bool),
			.needs_history = true,
		},
		.filter = filter,
		.shown = shown,
		.detail = detail,
		.cpus = xcalloc(MAX_CPUS, sizeof(*lanes->cpus)),
	};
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
		entry = json_pair(task->utid, task->tid);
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

void lanes_print(const struct lanes *lanes, struct output *out)
{
	json_begin_object(out, "timeline");
	json_write(out, "offset_ns",
		   json_u64(lanes->detail->start_ns - lanes->observer.model->start_ns));
	json_write(out, "threads", json_u64(lanes->shown->threads.list.nr));
	print_detail(lanes->detail, out);
	print_names(lanes, out);
	json_begin_array(out, "tracks");
	array_for_each(track, &lanes->tracks)
		json_write(out, NULL, json_pair((*track)->nr_spans, (*track)->bytes.nr));
	json_end(out);
	json_end(out);
}
