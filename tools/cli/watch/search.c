// SPDX-License-Identifier: GPL-2.0-only
/* Finds stalls in the rings, which show what the module cannot: their reasons, and every one. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/undue.h"
#include "base/error.h"
#include "cli/watch/watch.h"
#include "import/open.h"
#include "model/history.h"

#define NAME	"a copy of the rings"
/* The module dates a stall by another reading of the clock than the trace does. */
#define MARGIN_NS	NSEC_PER_MSEC

struct search {
	struct observer observer;
	const struct watch_rules *rules;
	struct found_stalls *found;
	u64 chosen_ns;			/* of the wait in hand, for the reasons in @rules */
};

u64 stall_reasons(enum schedmon_stall_kind kind)
{
	enum task_status status = kind == SCHEDMON_STALL_WAIT ? TASK_WAITING : TASK_SLEEPING;
	u64 reasons = 0;

	for_each_reason(reason) {
		if (reason_info[reason].status == status &&
		    (reason == REASON_LATE_TIMER) == (kind == SCHEDMON_STALL_LATE_TIMER))
			reasons |= 1ULL << reason;
	}
	return reasons;
}

static struct found_stall *add(struct search *search, const struct task *task,
			       enum schedmon_stall_kind kind, u64 ns)
{
	struct found_stall *found = array_add(&search->found->list);

	found->stall = (struct schedmon_stall){
		.task.head.tid = task->tid,
		.task.pid = task_pid(task),
		.task.cgroup_id = task->cgroup ? task->cgroup->id : 0,
		.time_ns = search->observer.model->now_ns,
		.wait_ns = ns,
		.cpu = task->cpu,
		.kind = kind,
	};
	memcpy(found->stall.task.name, task->name, sizeof(task->name));
	return found;
}

static void add_if_chosen(void *context, const struct segment *segment)
{
	struct search *search = context;

	if (search->rules->reasons >> segment->reason & 1)
		search->chosen_ns += segment->end_ns - segment->start_ns;
}

/* A part decides if it is a stall in itself, or most of the wait. */
static bool is_wanted(struct search *search, const struct wait *wait)
{
	const struct model *model = search->observer.model;
	u64 ns = wait->end_ns - wait->start_ns, all = stall_reasons(SCHEDMON_STALL_WAIT);
	u64 enough_ns = min(search->rules->threshold_ns, ns / 2);

	if (!search->rules->any_priority && sub_floor(ns, wait_asked_ns(model, wait)) < enough_ns)
		return false;
	if ((search->rules->reasons & all) == all)
		return true;
	search->chosen_ns = 0;
	wait_segments(model, wait, add_if_chosen, search);
	return search->chosen_ns >= enough_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct search *search = container_of(observer, struct search, observer);
	u64 ns = wait->end_ns - wait->start_ns;
	struct found_stall *found;

	/* One that the module took for a stall may be a little shorter here. */
	if (wait->known && ns < search->rules->threshold_ns / 2)
		return;
	found = add(search, wait->task, SCHEDMON_STALL_WAIT, ns);
	found->stall.cpu = wait->cpu;
	found->stall.flags = wait->open ? SCHEDMON_STALL_OPEN : 0;
	found->whole = wait->known;
	found->background = !search->rules->any_priority && is_background_task(wait->task) &&
			    !wait->throttled_ns;
	found->background_cgroup = found->background && in_background_cgroup(wait->task);
	found->wanted = wait->known ? is_wanted(search, wait) : !found->background;
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	struct search *search = container_of(observer, struct search, observer);
	const struct task *task = tasks->task;
	struct found_stall *found;

	if (event->type == EVENT_LATE_TIMER && task) {
		found = add(search, task, SCHEDMON_STALL_LATE_TIMER, event->late_timer->late_ns);
		found->reason = REASON_LATE_TIMER;
		found->whole = true;
	} else if (event->type == EVENT_SLEEP && task && task->sleep.site) {
		found = add(search, task, SCHEDMON_STALL_SLEEP, 0);
		found->reason = task->sleep.io_wait || task->state == STATE_IO_WAIT ?
				REASON_DISK : task->sleep.site->reason;
	} else {
		return;
	}
	found->wanted = search->rules->reasons >> found->reason & 1;
}

/* Takes over @fd. */
static int read_waits(int fd, struct observer *observer)
{
	struct input *input = input_open_fd(NAME, fd);
	struct source *source = input ? format_open(input) : NULL;
	struct model *model;
	int err;

	if (!source)
		return -1;
	model = model_new(&source->info);
	model_observe(model, observer);
	err = model_read(model, source);
	model_finish(model);
	model_free(model);
	source->close(source);
	return err;
}

static int compare_tids(const void *left, const void *right)
{
	const struct found_stall *a = left, *b = right;

	return compare_numbers(a->stall.task.head.tid, b->stall.task.head.tid) ?:
	       compare_numbers(a->stall.time_ns, b->stall.time_ns);
}

int watch_search(struct device *device, u64 since_ns, const struct watch_rules *rules,
		 struct found_stalls *found)
{
	struct search search = {
		{ .wait = on_wait, .event = on_event, .needs_history = true }, rules, found,
	};
	int fd = memfd_create("schedmon", MFD_CLOEXEC), err;
	struct snapshot_result result;

	*found = (struct found_stalls){};
	if (fd < 0)
		return pr_errno("cannot make %s", NAME);
	if (snapshot_write(device, fd, NAME, sub_floor(since_ns, MARGIN_NS), &result)) {
		close(fd);
		return -1;
	}
	found->since_ns = result.start_ns;
	lseek(fd, 0, SEEK_SET);
	err = read_waits(fd, &search.observer);
	array_sort(&found->list, compare_tids);
	return err;
}

/* It is the nearest in time; but a wait that was open then is the next to end. */
struct found_stall *watch_find(const struct found_stalls *found,
			       const struct schedmon_stall *stall)
{
	struct found_stall *list = found->list.items, *best = NULL;
	struct found_stall earliest = { *stall };
	u64 best_ns = stall_is_open(stall) ? U64_MAX : MARGIN_NS;

	earliest.stall.time_ns = sub_floor(stall->time_ns, MARGIN_NS);
	for (size_t i = count_while(n, found->list.nr, compare_tids(&list[n], &earliest) < 0);
	     i < found->list.nr && list[i].stall.task.head.tid == stall->task.head.tid; i++) {
		u64 apart_ns = llabs((s64)(list[i].stall.time_ns - stall->time_ns));

		if (list[i].stall.kind != stall->kind)
			continue;
		if (apart_ns > best_ns && list[i].stall.time_ns > stall->time_ns)
			break;
		best = &list[i];
		best_ns = apart_ns;
	}
	return best;
}
