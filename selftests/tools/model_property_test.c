// SPDX-License-Identifier: GPL-2.0-only
/*
 * The model against an oracle that keeps no state: it answers each question by searching the whole
 * list of events, straight from the definitions. And the model on events that make no sense.
 */
#include "kselftest_harness.h"
#include "analysis/totals.h"
#include "lib/random.h"
#include "lib/simulator.h"
#include "model/history.h"

#define NR_SEEDS	200
#define NR_EVENTS	500
#define NONE		(-1)

struct known_wait {
	u64 tid, start_ns, end_ns;
	struct causes causes;
	u64 blame;			/* the sum of each culprit's time, weighted by its tid */
};

struct answers {
	ARRAY(struct known_wait) waits;
	u64 cpu_ns[NR_CAUSES];		/* weighted by CPU: busy, idle and unknown */
	u64 runs;			/* weighted by tid */
};

static const struct event *events;
static int nr_events;

/* The last event at or before @from for which @condition holds of e; or NONE. */
#define last(from, condition) ({							\
	int found = from;								\
											\
	for (const struct event *e; found >= 0 && (e = &events[found], !(condition));)	\
		found--;								\
	found;										\
})

static bool names(const struct event *e, enum event_type type, u32 tid)
{
	return e->type == type && e->tid == tid;
}

static bool wakes(const struct event *e, u32 tid)
{
	return names(e, EVENT_WAKING, tid) || names(e, EVENT_WAKEUP_NEW, tid);
}

static bool leaves(const struct event *e, u32 tid)
{
	return e->type == EVENT_SWITCH && e->current == tid;
}

static bool enters(const struct event *e, u32 tid)
{
	return names(e, EVENT_SWITCH, tid) || (e->type == EVENT_RUNNING && e->current == tid);
}

/* Each of these is about the time just after event @i. */
static u32 task_on(u16 cpu, int i)
{
	i = last(i, e->cpu == cpu && (e->type == EVENT_SWITCH || e->type == EVENT_RUNNING ||
				      e->type == EVENT_LOSS));
	if (i == NONE || events[i].type == EVENT_LOSS)
		return TID_UNKNOWN;
	return events[i].type == EVENT_SWITCH ? events[i].tid : events[i].current;
}

static bool is_losing(u32 nr_cpus, int i)
{
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		int latest = last(i, e->cpu == cpu);

		if (latest != NONE && events[latest].type == EVENT_LOSS)
			return true;
	}
	return false;
}

static u16 queue_of(u32 tid, int i)
{
	i = last(i, wakes(e, tid) || leaves(e, tid) || names(e, EVENT_MIGRATE, tid));
	return events[i].type == EVENT_SWITCH ? events[i].cpu : events[i].target_cpu;
}

static bool is_throttled(u32 tid, u16 cpu, int i)
{
	int joined = last(i, names(e, EVENT_IDENTITY, tid) && e->identity->known & IDENTITY_CGROUP);

	for (u64 id = events[joined].identity->cgroup_id; id;) {
		int change = last(i, e->type == EVENT_LOSS ||
				  ((e->type == EVENT_THROTTLE || e->type == EVENT_UNTHROTTLE) &&
				   e->target_cpu == cpu && e->cgroup->id == id));

		if (change != NONE && events[change].type == EVENT_THROTTLE)
			return true;
		change = last(i, e->type == EVENT_CGROUP && e->cgroup->id == id);
		id = events[change].cgroup->parent_id;
	}
	return false;
}

static enum cause cause_of(u32 tid)
{
	return tid == TID_UNKNOWN ? CAUSE_UNKNOWN : tid ? CAUSE_CONTENDED : CAUSE_IDLE_CPU;
}

/* The event at which the wait of @tid that starts at event @i ends; NONE if none starts there. */
static int end_of_wait(u32 tid, int i)
{
	int before = last(i - 1, enters(e, tid) || leaves(e, tid) || e->type == EVENT_LOSS);
	bool woken_on_cpu = false;
	int end = i + 1;

	if (wakes(&events[i], tid)) {
		if (end < nr_events && leaves(&events[end], tid) && events[i].current == tid)
			return NONE;
	} else if (events[i].state > STATE_THROTTLED) {
		woken_on_cpu = last(i, wakes(e, tid)) > before;
		if (!woken_on_cpu)
			return NONE;
	}
	for (; end < nr_events - 1 && !enters(&events[end], tid); end++) {
		if (events[end].type == EVENT_LOSS)
			return NONE;
	}
	return woken_on_cpu && !enters(&events[end], tid) ? NONE : end;
}

static void find_wait(struct answers *answers, u32 tid, int start)
{
	int end = end_of_wait(tid, start);
	struct known_wait wait = { tid, events[start].time_ns };

	if (end == NONE)
		return;
	for (int i = start; i < end; i++) {
		u64 ns = events[i + 1].time_ns - events[i].time_ns;
		u16 cpu = queue_of(tid, i);
		u32 culprit = task_on(cpu, i);
		enum cause cause = is_throttled(tid, cpu, i) ? CAUSE_THROTTLED : cause_of(culprit);

		wait.causes.ns[cause] += ns;
		wait.blame += cause == CAUSE_CONTENDED ? ns * culprit : 0;
	}
	wait.end_ns = events[end].time_ns;
	array_push(&answers->waits, wait);
}

static void add_run(struct answers *answers, u16 cpu, u32 tid, u64 ns)
{
	answers->cpu_ns[cause_of(tid)] += ns * (cpu + 1);
	answers->runs += tid == TID_UNKNOWN ? 0 : ns * tid;
}

static void ask_oracle(struct answers *answers, u32 nr_cpus)
{
	for (int i = 0; i < nr_events - 1; i++) {
		const struct event *e = &events[i];
		u32 tid = e->type == EVENT_SWITCH ? e->current : e->tid;

		if (tid != TID_IDLE && (wakes(e, tid) || leaves(e, tid)) && !is_losing(nr_cpus, i))
			find_wait(answers, tid, i);
		for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
			int next = i + 1;

			while (next < nr_events - 1 && events[next].cpu != cpu)
				next++;
			add_run(answers, cpu,
				events[next].type == EVENT_LOSS ? TID_UNKNOWN : task_on(cpu, i),
				e[1].time_ns - e->time_ns);
		}
	}
}

struct listener {
	struct observer observer;
	struct answers answers;
	u64 cpu_reached_ns[8];
	u64 nr_faults;			/* broken promises */
};

static void on_blame(void *context, const struct slice *part)
{
	struct known_wait *wait = context;

	wait->blame += (part->end_ns - part->start_ns) * part->task->tid;
}

static void sum_blame(void *total_ns, const struct slice *part)
{
	*(u64 *)total_ns += part->end_ns - part->start_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct listener *listener = container_of(observer, struct listener, observer);
	struct known_wait known = { wait->task->tid, wait->start_ns, wait->end_ns,
				    wait_causes(observer->model, wait) };
	u64 blamed_ns = 0;

	wait_blame(observer->model, wait, on_blame, &known);
	wait_blame(observer->model, wait, sum_blame, &blamed_ns);
	listener->nr_faults += blamed_ns != known.causes.ns[CAUSE_CONTENDED] ||
			       wait->end_ns < wait->start_ns || wait->task->idle;
	for (int i = 0; i < NR_CAUSES; i++)
		listener->nr_faults += known.causes.ns[i] > wait->end_ns - wait->start_ns;
	if (wait->known)
		array_push(&listener->answers.waits, known);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	struct listener *listener = container_of(observer, struct listener, observer);
	u64 *reached_ns = &listener->cpu_reached_ns[slice->cpu];

	listener->nr_faults += slice->start_ns != (*reached_ns ?: observer->model->start_ns) ||
			       slice->end_ns < slice->start_ns;
	*reached_ns = slice->end_ns;
	add_run(&listener->answers, slice->cpu, slice->task ? slice->task->tid : TID_UNKNOWN,
		slice->end_ns - slice->start_ns);
}

/* Each task's segments follow on from one another, and those of a wait agree with its causes. */
static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct listener *listener = container_of(observer, struct listener, observer);
	u64 *reached_ns = task_data(observer, segment->task);
	enum cause cause = reason_info[segment->reason].cause;

	listener->nr_faults += segment->start_ns >= segment->end_ns ||
			       segment->end_ns > observer->model->now_ns ||
			       (*reached_ns && segment->start_ns != *reached_ns);
	*reached_ns = segment->end_ns;
	if (segment->wait) {
		struct wait part = *segment->wait;

		wait_clip(&part, segment->start_ns, segment->end_ns);
		listener->nr_faults += wait_causes(observer->model, &part)
					.ns[cause == NR_CAUSES ? CAUSE_UNKNOWN : cause] !=
				       segment->end_ns - segment->start_ns &&
				       segment->culprit;
	}
}

static void on_release(struct observer *observer, struct task *task)
{
	struct listener *listener = container_of(observer, struct listener, observer);
	u64 end_ns = task->status == TASK_DEAD ? task->since_ns : observer->model->now_ns;
	u64 reached_ns = *(u64 *)task_data(observer, task);

	listener->nr_faults += reached_ns && reached_ns != end_ns && task->status != TASK_DEAD;
	listener->nr_faults += reached_ns && reached_ns < end_ns;
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	struct listener *listener = container_of(observer, struct listener, observer);
	u32 nr_waiting = 0, nr_throttled = 0;

	cpu_for_each_waiter(waiter, cpu) {
		nr_waiting++;
		nr_throttled += waiter->held != NOT_HELD;
		listener->nr_faults += waiter->status != TASK_WAITING || waiter->cpu != cpu->id;
	}
	listener->nr_faults += nr_waiting != cpu->nr_waiting || nr_throttled != cpu->nr_throttled;
}

/* Feeds the model in small batches, as a live view does. */
static void ask_model(struct listener *listener, struct script *s)
{
	struct model *model = model_new(&s->source.info);

	*listener = (struct listener){
		{ .wait = on_wait, .slice = on_slice, .queue = on_queue, .segment = on_segment,
		  .release = on_release, .task_data_size = sizeof(u64) }
	};
	model_observe(model, &listener->observer);
	for (size_t i = 0; i < s->events.nr; i += 50) {
		model_feed(model, s->events.items + i, min(s->events.nr - i, (size_t)50));
		model_forget_dead(model, model->now_ns);
	}
	model_finish(model);
	model_for_each_cpu(cpu, model)
		listener->nr_faults += listener->cpu_reached_ns[cpu->id] != model->now_ns;
	model_free(model);
}

static int compare_waits(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct known_wait));
}

TEST(the_model_agrees_with_the_oracle)
{
	u64 cause_ns[NR_CAUSES] = {};

	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		/* The oracle does not work out lives whose fork or death was lost. */
		struct simulation simulation = {
			seed, 1 + seed % 5, 2 + seed % 11, .lives = seed % 2, .losses = !(seed % 2),
			.quotas = seed % 3, .early_wakeups = true,
		};
		struct script *s = simulate(&simulation, NR_EVENTS);
		struct answers oracle = {}, *model;
		struct listener listener;

		events = s->events.items;
		nr_events = s->events.nr;
		ask_oracle(&oracle, simulation.nr_cpus);
		ask_model(&listener, s);
		model = &listener.answers;
		array_sort(&oracle.waits, compare_waits);
		array_sort(&model->waits, compare_waits);

		ASSERT_EQ(0, listener.nr_faults) TH_LOG("seed %llu", seed);
		ASSERT_EQ(oracle.runs, model->runs) TH_LOG("seed %llu", seed);
		ASSERT_EQ(oracle.waits.nr, model->waits.nr) TH_LOG("seed %llu", seed);
		for (int cause = 0; cause < NR_CAUSES; cause++)
			ASSERT_EQ(oracle.cpu_ns[cause], model->cpu_ns[cause]);
		for (size_t i = 0; i < oracle.waits.nr; i++) {
			ASSERT_EQ(0, compare_waits(&oracle.waits.items[i], &model->waits.items[i]))
				TH_LOG("seed %llu, tid %llu", seed, oracle.waits.items[i].tid);
			for (int cause = 0; cause < NR_CAUSES; cause++)
				cause_ns[cause] += oracle.waits.items[i].causes.ns[cause];
		}
		array_free(&oracle.waits);
		array_free(&model->waits);
		script_free(s);
	}
	EXPECT_TRUE(cause_ns[CAUSE_THROTTLED] && cause_ns[CAUSE_CONTENDED] &&
		    cause_ns[CAUSE_IDLE_CPU]);
}

static u32 any_tid(u64 *random)
{
	return (u32)random_below(random, 7) - 1;
}

static u16 any_cpu(u64 *random)
{
	return random_below(random, 12) ? random_below(random, 3) : CPU_UNKNOWN;
}

static void add_nonsense(struct script *s, u64 *random)
{
	enum event_type type = random_below(random, random_below(random, 2) ? EVENT_OTHER + 2 : 2);
	struct event_identity identity = { random_u64(random), any_tid(random), 0, 0,
					   any_tid(random), false, random_below(random, 4), "x" };
	struct event *event;

	at(s, s->time_ns + random_below(random, 20) - 2, any_cpu(random));
	if (type == EVENT_FORK || type == EVENT_EXEC || type == EVENT_IDENTITY)
		event = add_event(s, type, 0, &identity, sizeof(identity));
	else if (type >= EVENT_CGROUP && type <= EVENT_UNTHROTTLE)
		event = new_cgroup(s, random_below(random, 4), random_below(random, 4), "/x");
	else if (type == EVENT_LOSS)
		event = lose_events(s, random_u64(random), random_below(random, 2) * s->time_ns);
	else
		event = add_event(s, type, 0, NULL, 0);
	event->type = type;
	event->tid = any_tid(random);
	if (random_below(random, 3) == 0)
		event->current = any_tid(random);
	event->target_cpu = any_cpu(random);
	event->from_cpu = any_cpu(random);
	event->state = random_below(random, NR_STATES + 1);
	event->prio = random_u64(random);
	event->policy = random_u64(random);
	if (type == EVENT_SWITCH && s->cpu != CPU_UNKNOWN)
		s->current[s->cpu] = event->tid;
}

TEST(nonsense_breaks_no_promise)
{
	for (u64 seed = 0; seed < 5 * NR_SEEDS; seed++) {
		struct script *s = script_new();
		struct listener listener;
		u64 random = seed;

		s->time_ns = NSEC_PER_SEC;
		for (int i = 0; i < NR_EVENTS; i++)
			add_nonsense(s, &random);
		ask_model(&listener, s);
		ASSERT_EQ(0, listener.nr_faults) TH_LOG("seed %llu", seed);
		array_free(&listener.answers.waits);
		script_free(s);
	}
}

TEST(the_most_cpus_and_many_tasks_add_up)
{
	struct simulation simulation = { 1, MAX_CPUS, 100000, .lives = true };
	struct script *s = simulate(&simulation, 500000);
	struct model *model = model_new(&s->source.info);
	u64 run_ns = 0, switches = 0;
	struct filter_spec spec = {};
	struct filter filter;
	struct totals totals;

	filter_attach(&filter, &spec, model, NULL);
	totals_attach(&totals, &filter);
	model_read(model, &s->source);
	model_finish(model);
	model_for_each_task(task, model) {
		run_ns += task_totals(&totals, task)->run_ns;
		switches += task_switches(task_totals(&totals, task));
		ASSERT_EQ(0, task_totals(&totals, task)->unknown_waits);
	}
	array_for_each(event, &s->events)
		switches -= event->type == EVENT_SWITCH;
	EXPECT_EQ(0, switches);
	EXPECT_EQ(MAX_CPUS * (model->now_ns - model->start_ns), run_ns);
	model_free(model);
	totals_free(&totals);
	script_free(s);
}

TEST_HARNESS_MAIN
