// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's recent slices, from which the causes of a wait and the blame for it are read. */
#include "model/history.h"
#include "model/internal.h"
#include "model/past.h"

#define SAMPLES		8
/* An estimate looks at one moment for each so many slices, in a leg that is behind very many. */
#define SLICES_PER_SAMPLE	32
#define MAX_EXACT_SLICES	4096
/* A leg behind more slices than this is not walked through. */
#define MAX_WALK	16

/* Slices between two marks, summed. */
struct merger {
	struct map index;		/* by task and priority: the place in @sums, plus one */
	ARRAY(struct slice) sums;
};

static inline enum runner runner_of(const struct task *task)
{
	if (unlikely(!task))
		return RUNNER_UNKNOWN;
	return task->idle ? RUNNER_IDLE : task->interrupt ? RUNNER_INTERRUPT : RUNNER_TASK;
}

/* The index just past the end stands for the open slice, which is made in @open. */
static inline const struct past_slice *slice_at(const struct cpu *cpu, size_t index,
						struct past_slice *open)
{
	if (likely(index < cpu->history.nr))
		return &cpu->history.items[index];
	*open = (struct past_slice){ cpu->history_ns, cpu->use, cpu->current, cpu->prio,
				     cpu->policy, runner_of(cpu->current) };
	return open;
}

static inline u64 end_of(const struct cpu *cpu, size_t index)
{
	if (index + 1 < cpu->history.nr)
		return cpu->history.items[index + 1].start_ns;
	return index < cpu->history.nr ? cpu->history_ns : U64_MAX;
}

/* The first slice that ends after @time_ns. Most waits are short, so it searches from the end. */
static inline size_t find_slice(const struct cpu *cpu, u64 time_ns)
{
	const struct past_slice *slices = cpu->history.items;
	size_t high = cpu->history.nr, step = 1;

	if (time_ns >= cpu->history_ns || !high)
		return high;
	for (high--; step <= high && slices[high - step + 1].start_ns > time_ns; step *= 2)
		high -= step;
	for (size_t low = step <= high ? high - step + 1 : 0; low < high;) {
		size_t middle = (low + high) / 2;

		if (slices[middle + 1].start_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return high;
}

static struct cpu_use use_at(const struct cpu *cpu, u64 time_ns)
{
	struct past_slice open;
	const struct past_slice *slice = slice_at(cpu, find_slice(cpu, time_ns), &open);
	struct cpu_use use = slice->before;

	if (slice->task)
		use.ns[slice->runner] += sub_floor(time_ns, slice->start_ns);
	return use;
}

static struct cpu_use use_between(const struct cpu *cpu, u64 from_ns, u64 to_ns)
{
	struct cpu_use before = use_at(cpu, from_ns), use = use_at(cpu, to_ns);

	for (size_t i = 0; i < ARRAY_SIZE(use.ns); i++)
		use.ns[i] -= before.ns[i];
	return use;
}

struct causes wait_causes(const struct model *model, const struct wait *wait)
{
	struct causes causes = {};

	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);
		struct cpu_use use;

		if (leg.held != NOT_HELD || leg.start_ns == leg.end_ns)
			continue;
		use = use_between(model->cpus[leg.cpu], leg.start_ns, leg.end_ns);
		causes.ns[CAUSE_CONTENDED] += use.ns[RUNNER_TASK] + use.ns[RUNNER_INTERRUPT];
		causes.ns[CAUSE_IDLE_CPU] += use.ns[RUNNER_IDLE];
	}
	causes.ns[CAUSE_THROTTLED] = wait->throttled_ns;
	causes.ns[CAUSE_UNKNOWN] = wait->end_ns - wait->start_ns - wait->throttled_ns -
				   causes.ns[CAUSE_CONTENDED] - causes.ns[CAUSE_IDLE_CPU];
	return causes;
}

/* The segments of one leg, of which the last is kept in case the next continues it. */
struct walk {
	const struct model *model;
	struct segment last;
	segment_visitor *visit;
	void *context;
};

static inline void extend(struct walk *walk, u64 ns, enum reason reason, struct task *culprit)
{
	struct segment *last = &walk->last;

	if (!ns)
		return;
	if (last->start_ns == last->end_ns) {
		last->culprit = culprit;
	} else if (last->reason != reason ||
		   (reason != REASON_CONTENDED && last->culprit != culprit)) {
		walk->visit(walk->context, last);
		last->start_ns = last->end_ns;
		last->culprit = culprit;
	} else if (last->culprit != culprit) {
		last->culprit = NULL;
	}
	last->reason = reason;
	last->end_ns += ns;
}

/* So that the sums are still right on either side of a marked time, it goes a mark at a time. */
static void sum_up(struct walk *walk, const struct cpu *cpu, u64 end_ns)
{
	u64 to_ns = end_ns;
	struct cpu_use use;

	array_for_each(mark, &walk->model->history_marks)
		to_ns = *mark > walk->last.end_ns ? min(to_ns, *mark) : to_ns;
	use = use_between(cpu, walk->last.end_ns, to_ns);
	extend(walk, use.ns[RUNNER_IDLE], REASON_IDLE_CPU, NULL);
	extend(walk, use.ns[RUNNER_INTERRUPT], REASON_INTERRUPTS, NULL);
	extend(walk, use.ns[RUNNER_TASK], REASON_CONTENDED, NULL);
	extend(walk, to_ns - walk->last.end_ns, REASON_UNKNOWN, NULL);
	if (to_ns < end_ns)
		sum_up(walk, cpu, end_ns);
}

static inline void walk_leg(struct walk *walk, const struct cpu *cpu, u64 end_ns)
{
	size_t i = find_slice(cpu, walk->last.end_ns);

	if (unlikely(i + MAX_WALK < cpu->history.nr) && end_of(cpu, i + MAX_WALK) < end_ns &&
	    !is_realtime(walk->last.task->prio)) {
		sum_up(walk, cpu, end_ns);
		return;
	}
	for (; walk->last.end_ns < end_ns; i++) {
		struct past_slice open;
		const struct past_slice *past = slice_at(cpu, i, &open);

		if (unlikely(past->start_ns > walk->last.end_ns))
			extend(walk, min(past->start_ns, end_ns) - walk->last.end_ns,
			       REASON_UNKNOWN, NULL);
		extend(walk, min(end_of(cpu, i), end_ns) - walk->last.end_ns,
		       reason_behind(walk->model, walk->last.task, past),
		       past->runner == RUNNER_IDLE ? NULL : past->task);
	}
}

void wait_segments(const struct model *model, const struct wait *wait, segment_visitor *visit,
		   void *context)
{
	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);
		struct walk walk = {
			model, { wait->task, leg.start_ns, leg.start_ns, leg.cpu,
				 .cgroup = leg.throttled_by, .wait = wait },
			visit, context,
		};

		if (leg.held != NOT_HELD)
			extend(&walk, leg.end_ns - leg.start_ns, leg.held, NULL);
		else
			walk_leg(&walk, model->cpus[leg.cpu], leg.end_ns);
		if (walk.last.start_ns < walk.last.end_ns)
			visit(context, &walk.last);
	}
}

static inline bool is_busy(const struct past_slice *past)
{
	return past->runner == RUNNER_TASK || past->runner == RUNNER_INTERRUPT;
}

static void visit_range(const struct cpu *cpu, u64 from_ns, u64 to_ns, bool busy_only,
			slice_visitor *visit, void *context)
{
	for (size_t i = find_slice(cpu, from_ns); from_ns < to_ns; i++) {
		struct past_slice open;
		const struct past_slice *past = slice_at(cpu, i, &open);
		struct slice part = {
			.task = past->task,
			.start_ns = max(from_ns, past->start_ns),
			.end_ns = min(to_ns, end_of(cpu, i)),
			.cpu = cpu->id,
			.prio = past->prio,
			.policy = past->policy,
			.end_state = STATE_UNKNOWN,
		};

		if (part.start_ns < part.end_ns && (!busy_only || is_busy(past)))
			visit(context, &part);
		from_ns = part.end_ns;
	}
}

void wait_blame(const struct model *model, const struct wait *wait, slice_visitor *visit,
		void *context)
{
	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);

		if (leg.held == NOT_HELD)
			visit_range(model->cpus[leg.cpu], leg.start_ns, leg.end_ns, true, visit,
				    context);
	}
}

static __always_inline void sample_leg(const struct cpu *cpu, const struct leg *leg, size_t samples,
				       slice_visitor *visit, void *context)
{
	u64 step_ns = DIV_ROUND_UP(leg->end_ns - leg->start_ns, samples);

	for (u64 from_ns = leg->start_ns, to_ns; from_ns < leg->end_ns; from_ns = to_ns) {
		size_t index = find_slice(cpu, min(from_ns + step_ns / 2, leg->end_ns - 1));
		struct past_slice open;
		const struct past_slice *past = slice_at(cpu, index, &open);

		to_ns = from_ns + step_ns;
		while (to_ns < leg->end_ns && to_ns + step_ns / 2 < end_of(cpu, index))
			to_ns += step_ns;
		if (is_busy(past))
			visit(context, &(struct slice){ past->task, from_ns,
							min(to_ns, leg->end_ns), cpu->id,
							past->prio, past->policy, STATE_UNKNOWN });
	}
}

void wait_sample(const struct model *model, const struct wait *wait, bool throttled,
		 slice_visitor *visit, void *context)
{
	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);

		if ((leg.held != NOT_HELD) == throttled)
			sample_leg(model->cpus[leg.cpu], &leg, SAMPLES, visit, context);
	}
}

void wait_estimate(const struct model *model, const struct wait *wait, slice_visitor *visit,
		   void *context)
{
	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);
		const struct cpu *cpu = model->cpus[leg.cpu];
		size_t slices;

		if (leg.held != NOT_HELD)
			continue;
		slices = cpu->history.nr > MAX_EXACT_SLICES ?
			 find_slice(cpu, leg.end_ns) - find_slice(cpu, leg.start_ns) : 0;
		if (slices > MAX_EXACT_SLICES)
			sample_leg(cpu, &leg, slices / SLICES_PER_SAMPLE, visit, context);
		else
			visit_range(cpu, leg.start_ns, leg.end_ns, true, visit, context);
	}
}

void history_visit(const struct model *model, u16 cpu, u64 from_ns, u64 to_ns,
		   slice_visitor *visit, void *context)
{
	if (cpu < MAX_CPUS && model->cpus[cpu])
		visit_range(model->cpus[cpu], from_ns, min(to_ns, model->now_ns), false, visit,
			    context);
}

static void charge_part(void *context, const struct slice *part)
{
	struct blame_tally *tally = context;

	tally->charge(tally, part->task, part->end_ns - part->start_ns);
}

/* Only slices that are covered whole can be put off: the open one may yet become a gap. */
static void tally_leg(struct blame_tally *tally, const struct cpu *cpu, const struct leg *leg)
{
	size_t first = find_slice(cpu, leg->start_ns), last = find_slice(cpu, leg->end_ns - 1);
	struct tally_steps *steps;

	if (last - first < 2) {
		visit_range(cpu, leg->start_ns, leg->end_ns, true, charge_part, tally);
		return;
	}
	visit_range(cpu, leg->start_ns, end_of(cpu, first), true, charge_part, tally);
	visit_range(cpu, end_of(cpu, last - 1), leg->end_ns, true, charge_part, tally);

	while (tally->cpus.nr <= cpu->id)
		array_add(&tally->cpus);
	steps = &tally->cpus.items[cpu->id];
	while (steps->waiters.nr <= last)
		array_add(&steps->waiters);
	steps->waiters.items[first + 1]++;
	steps->waiters.items[last]--;
}

void tally_wait(struct blame_tally *tally, const struct model *model, const struct wait *wait)
{
	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);

		if (leg.held == NOT_HELD && leg.start_ns < leg.end_ns)
			tally_leg(tally, model->cpus[leg.cpu], &leg);
	}
}

void tally_settle(struct blame_tally *tally, const struct model *model)
{
	array_for_each(steps, &tally->cpus) {
		const struct cpu *cpu = model->cpus[steps - tally->cpus.items];
		s64 waiters = 0;

		for (size_t i = 0; i + 1 < steps->waiters.nr; i++) {
			const struct past_slice *past = &cpu->history.items[i];

			waiters += steps->waiters.items[i];
			if (waiters && is_busy(past))
				tally->charge(tally, past->task,
					      waiters * (end_of(cpu, i) - past->start_ns));
		}
		steps->waiters.nr = 0;
	}
}

void tally_free(struct blame_tally *tally)
{
	array_for_each(steps, &tally->cpus)
		array_free(&steps->waiters);
	array_free(&tally->cpus);
}

void history_mark(struct model *model, u64 time_ns)
{
	array_push(&model->history_marks, time_ns);
}

static void append(void *cpu, const struct slice *slice)
{
	history_append(cpu, slice->task, runner_of(slice->task), slice->prio, slice->policy,
		       slice->end_ns);
}

/* Drops what no open wait overlaps. */
static void drop_slices(struct model *model, u64 before_ns)
{
	model->history_size = 0;
	model_for_each_cpu(cpu, model) {
		size_t first = find_slice(cpu, before_ns);

		cpu->history.nr -= first;
		if (first)
			memmove(cpu->history.items, cpu->history.items + first,
				cpu->history.nr * sizeof(*cpu->history.items));
		model->history_size += cpu->history.nr;
	}
}

void history_forget(struct model *model)
{
	drop_slices(model, model->now_ns);
	model->history_marks.nr = 0;
	history_mark(model, model->now_ns);
}

static void history_trim(struct model *model)
{
	u64 oldest_ns = model->now_ns;

	notify(model, trim);
	/* A wait may end on any CPU with no migration, so each holds back the history of all. */
	model_for_each_task(task, model) {
		if (may_be_waiting(task))
			oldest_ns = min(oldest_ns, task->since_ns);
	}
	drop_slices(model, oldest_ns);
}

void history_pin_tasks(struct model *model)
{
	history_trim(model);
	model_for_each_cpu(cpu, model) {
		for (size_t i = 0; i <= cpu->history.nr; i++) {
			struct task *task = i < cpu->history.nr ? cpu->history.items[i].task :
								  cpu->current;

			if (task)
				task->pinned = true;
		}
	}
}

static void add_to_sums(void *context, const struct slice *part)
{
	u64 key = (u64)(part->task ? part->task->utid : 0) << 24 | part->policy << 16 |
		  (u16)part->prio;
	struct merger *merger = context;
	uintptr_t place = (uintptr_t)map_get(&merger->index, key);

	if (place) {
		merger->sums.items[place - 1].end_ns += part->end_ns - part->start_ns;
		return;
	}
	array_push(&merger->sums, *part);
	map_put(&merger->index, key, (void *)merger->sums.nr);
}

/* Appends to @cpu the sums of what @old ran between two times, laid end to end. */
static void merge_range(struct cpu *cpu, const struct cpu *old, u64 from_ns, u64 to_ns)
{
	struct merger merger = {};

	visit_range(old, from_ns, to_ns, false, add_to_sums, &merger);
	array_for_each(sum, &merger.sums) {
		sum->end_ns += cpu->history_ns - sum->start_ns;
		append(cpu, sum);
	}
	map_free(&merger.index);
	array_free(&merger.sums);
}

/* Sums the slices before @until_ns that lie wholly between two of @marks, which end in U64_MAX. */
static void merge_cpu(struct cpu *cpu, const u64 *marks, size_t nr_marks, u64 until_ns)
{
	struct cpu old = *cpu;

	if (!old.history.nr)
		return;
	memset(&cpu->history, 0, sizeof(cpu->history));
	cpu->history_ns = old.history.items->start_ns;
	cpu->use = old.history.items->before;
	for (size_t i = 0, end; i < old.history.nr; i = end) {
		u64 from_ns = old.history.items[i].start_ns;
		u64 mark_ns = marks[count_up_to(marks, nr_marks - 1, from_ns)];

		end = find_slice(&old, min(mark_ns, until_ns));
		if (end > i + 1) {
			merge_range(cpu, &old, from_ns, end_of(&old, end - 1));
		} else {
			visit_range(&old, from_ns, end_of(&old, i), false, append, cpu);
			end = i + 1;
		}
	}
	array_free(&old.history);
}

/* A time since which there have been at least HISTORY_EXACT_SLICES, and not many more. */
static u64 exact_since(const struct model *model)
{
	u64 low = model->start_ns, high = model->now_ns;

	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;
		size_t nr = 0;

		model_for_each_cpu(cpu, model)
			nr += cpu->history.nr - find_slice(cpu, middle);
		*(nr >= HISTORY_EXACT_SLICES ? &low : &high) = middle;
	}
	return low;
}

static void merge_old_slices(struct model *model)
{
	u64 until_ns = exact_since(model);
	ARRAY(u64) marks = {};

	array_for_each(mark, &model->history_marks)
		array_push(&marks, *mark);
	model_for_each_task(task, model) {
		if (!may_be_waiting(task))
			continue;
		array_push(&marks, task->since_ns);
		array_for_each(leg, &task->legs)
			array_push(&marks, leg->end_ns);
	}
	array_push(&marks, U64_MAX);
	array_sort(&marks, compare_u64);

	model->history_size = 0;
	model_for_each_cpu(cpu, model) {
		merge_cpu(cpu, marks.items, marks.nr, until_ns);
		model->history_size += cpu->history.nr;
	}
	array_free(&marks);
}

/* It visits every task and CPU, so it waits for enough slices to pay for that. */
void history_tidy(struct model *model)
{
	history_trim(model);
	if (model->history_size > 3 * HISTORY_EXACT_SLICES / 2)
		merge_old_slices(model);
	model->history_limit = 2 * (model->history_size + model->tasks.nr) + 4096;
}

void history_add(struct model *model, struct cpu *cpu, struct task *task, u64 end_ns)
{
	enum runner runner = runner_of(task);

	if (end_ns <= cpu->history_ns)
		return;
	if (runner == RUNNER_INTERRUPT)
		history_append(cpu, task, runner, PRIO_UNKNOWN, POLICY_UNKNOWN, end_ns);
	else
		history_append(cpu, task, runner, cpu->prio, cpu->policy, end_ns);
	history_grew(model);
}
