// SPDX-License-Identifier: GPL-2.0-only
#include "model/internal.h"
#include "model/stretch.h"
#include "model/transfer.h"

/* A call of an observer's segment() or sleep(). */
struct long_sleep {
	struct segment segment;		/* of a sleep, only the task, the times and the CPU */
	struct wakeup wakeup;
	bool is_segment, woken, known;
	u8 state;
};

static struct stretches *stretches_of(struct observer *observer)
{
	return container_of(observer, struct stretches, observer);
}

static void reach_back(struct observer *observer, u64 time_ns)
{
	struct stretch *open = array_last(&stretches_of(observer)->list);

	open->from_ns = min(open->from_ns, time_ns);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	reach_back(observer, slice->start_ns);
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	reach_back(observer, wait->start_ns);
}

static void on_throttle(struct observer *observer, const struct throttle *throttle)
{
	reach_back(observer, throttle->start_ns);
}

static void keep_sleep(struct stretches *stretches, struct long_sleep sleep,
		       const struct wakeup *wakeup)
{
	struct stretch *open = array_last(&stretches->list);

	sleep.woken = wakeup;
	sleep.wakeup = wakeup ? *wakeup : sleep.wakeup;
	array_push(&stretches->sleeps, sleep);
	open->sleeps_from_ns = min(open->sleeps_from_ns, sleep.segment.start_ns);
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct stretches *stretches = stretches_of(observer);

	if (likely(segment->start_ns >= stretches->long_before_ns) || segment->wait ||
	    reason_info[segment->reason].status == TASK_RUNNING)
		reach_back(observer, segment->start_ns);
	else
		keep_sleep(stretches, (struct long_sleep){ *segment, .is_segment = true },
			   segment->wakeup);
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	struct stretches *stretches = stretches_of(observer);

	if (likely(sleep->start_ns >= stretches->long_before_ns))
		return reach_back(observer, sleep->start_ns);
	keep_sleep(stretches, (struct long_sleep){
		{ sleep->task, sleep->start_ns, sleep->end_ns, sleep->cpu, REASON_ASLEEP },
		.known = sleep->known, .state = sleep->state,
	}, sleep->wakeup);
}

/* Two samples are needed to tell of the time between them. */
static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	struct stretches *stretches = stretches_of(observer);

	if (likely(event->type != EVENT_COST))
		return;
	if (stretches->sampled_ns) {
		reach_back(observer, stretches->sampled_ns);
		stretches->list.items[stretches->sampled_in].to_ns = observer->model->now_ns;
	}
	stretches->sampled_ns = observer->model->now_ns;
	stretches->sampled_in = stretches->list.nr - 1;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	struct stretches *stretches = stretches_of(observer);
	struct alias alias, *kept;

	if (!(changed & (CHANGED_NAME | CHANGED_CGROUP | CHANGED_IDS)) ||
	    !(before->named || before->cgroup || before->process))
		return;
	alias_of(&alias, task, before);
	kept = intern(observer->model, &alias, sizeof(alias));
	if (!map_put(&stretches->known_aliases, (uintptr_t)kept, kept))
		array_push(&stretches->aliases, kept);
}

void stretches_attach(struct stretches *stretches, struct model *model)
{
	*stretches = (struct stretches){ {
		.event = on_event, .segment = on_segment, .slice = on_slice, .wait = on_wait,
		.sleep = on_sleep, .throttle = on_throttle, .change = on_change,
	} };
	array_push(&stretches->list, { .sleeps_from_ns = U64_MAX });
	model_observe(model, &stretches->observer);
}

static void move_sleep(struct transfer *t, struct long_sleep *sleep)
{
	struct segment *segment = &sleep->segment;

	require(t, MOVE(task, t, segment->task));
	MOVE(time, t, segment->start_ns);
	MOVE(time, t, segment->end_ns);
	MOVE(cpu, t, segment->cpu);
	MOVE_UP_TO(t, segment->reason, NR_REASONS - 1);
	MOVE(site, t, segment->site);
	MOVE_NUMBER(t, segment->object_id);
	MOVE_NUMBER(t, sleep->is_segment);
	MOVE_NUMBER(t, sleep->known);
	MOVE_UP_TO(t, sleep->state, STATE_UNKNOWN);
	if (MOVE_NUMBER(t, sleep->woken))
		transfer_wakeup(t, &sleep->wakeup);
	require(t, segment->start_ns >= t->model->start_ns &&
		segment->start_ns + sleep->is_segment <= segment->end_ns &&
		reason_info[segment->reason].cause == NR_CAUSES);
}

/* An interrupt adds to a CPU's history of a slice that has not ended. */
static void check_histories(struct stretches *stretches, const struct model *model)
{
	while (stretches->history_ends.nr < model->nr_cpus)
		array_push(&stretches->history_ends, model->start_ns);
	model_for_each_cpu(cpu, model) {
		u64 *end_ns = &stretches->history_ends.items[cpu->id];

		if (*end_ns != cpu->history_ns)
			reach_back(&stretches->observer, *end_ns);
		*end_ns = cpu->history_ns;
	}
}

void stretches_cut(struct stretches *stretches, struct bytes *sleeps, struct bytes *state)
{
	struct model *model = stretches->observer.model;
	struct transfer t = { model, sleeps };

	/* The times count back from this one, and are read when it has passed. */
	transfer_number(&t, model->now_ns, U64_MAX);
	transfer_count(&t, stretches->sleeps.nr);
	array_for_each(sleep, &stretches->sleeps)
		move_sleep(&t, sleep);
	transfer_free(&t);
	checkpoint_save(model, &stretches->aliases, state);

	check_histories(stretches, model);
	array_last(&stretches->list)->to_ns = model->now_ns;
	array_push(&stretches->list, { model->now_ns, .sleeps_from_ns = U64_MAX });
	stretches->sleeps.nr = 0;
	stretches->long_before_ns = stretches->start_ns;
	stretches->start_ns = model->now_ns;
}

void stretches_free(struct stretches *stretches)
{
	array_free(&stretches->list);
	array_free(&stretches->aliases);
	array_free(&stretches->sleeps);
	array_free(&stretches->history_ends);
	map_free(&stretches->known_aliases);
}

static void report_sleep(struct model *model, struct long_sleep *sleep)
{
	struct segment *segment = &sleep->segment;

	segment->wakeup = sleep->woken ? &sleep->wakeup : NULL;
	if (sleep->is_segment)
		notify(model, segment, segment);
	else
		notify(model, sleep, (&(struct sleep){
			segment->task, segment->start_ns, segment->end_ns, segment->cpu,
			sleep->state, sleep->known, .wakeup = segment->wakeup,
		}));
}

bool report_long_sleeps(struct model *model, const struct bytes *sleeps)
{
	struct transfer t = { model, NULL, sleeps->items, sleeps->items + sleeps->nr };
	u64 now_ns = model->now_ns;

	transfer_list_sites(&t);
	model->now_ns = transfer_number(&t, 0, now_ns);
	for (size_t nr = transfer_count(&t, 0); nr-- && !t.failed;) {
		struct long_sleep sleep = {};

		move_sleep(&t, &sleep);
		if (!t.failed)
			report_sleep(model, &sleep);
	}
	model->now_ns = now_ns;
	transfer_free(&t);
	return !t.failed;
}
