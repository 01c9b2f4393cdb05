// SPDX-License-Identifier: GPL-2.0-only
/* The second reading: adds each segment and wait of a subject to its account. */
#include "analysis/why/parts.h"

enum pace { QUICK, SLOW, NR_PACES };

/* Blame for the waits of one subject and pace. It is summed in a u64 of each task's data. */
struct subject_tally {
	struct blame_tally tally;
	size_t offset;
};

struct sampling {
	const struct why *why;
	struct account *account;
	const struct wait *wait;
};

/* Segments of one task and reason with only interrupts between them, which @ns leaves out. */
struct stretch {
	const struct task *task;
	u64 start_ns, ns;
	u64 resumes_ns;			/* the end of the interrupts after it, or of itself */
	bool interrupted;
	u8 reason;
};

struct accounts {
	struct observer observer;
	struct why *why;
	struct stretch last;		/* the segments of a slice or a wait come together */
	struct subject_tally tallies[WHY_MAX_SUBJECTS][NR_PACES];
};

static u64 *charge_of(const struct subject_tally *tally, const struct task *task)
{
	return (u64 *)((char *)task + tally->offset);
}

static void charge(struct blame_tally *tally, struct task *task, u64 ns)
{
	*charge_of(container_of(tally, struct subject_tally, tally), task) += ns;
}

/* Of a wait that has been cut to the chosen time. */
static enum pace pace_of(const struct account *account, const struct wait *wait)
{
	return wait->end_ns - wait->start_ns >= account->slow_ns && !waits_for_period(wait) ? SLOW :
											      QUICK;
}

static void add_throttle(const struct why *why, struct account *account,
			 const struct segment *segment, u64 ns, bool slow)
{
	const struct cgroup *cgroup = segment->cgroup;
	struct limit *limit = account_limit(account, cgroup);
	struct wait part = { segment->task, segment->start_ns, segment->end_ns, .cpu = segment->cpu,
			     .nr_legs = 1, .last_held = REASON_QUOTA };
	bool same = limit->quota_us == cgroup->hit_quota_us &&
		    limit->period_us == cgroup->hit_period_us;

	if (cgroup->hit_quota_us && vote(&limit->votes, same, ns)) {
		limit->quota_us = cgroup->hit_quota_us;
		limit->period_us = cgroup->hit_period_us;
	}
	limit->ns += ns;
	if (!slow)
		return;
	limit->slow_ns += ns;
	limit->slow_waits += limit->last_wait != account->slow.waits + 1;
	limit->last_wait = account->slow.waits + 1;
	wait_sample(why_model(why), &part, true, shares_add_slice, &limit->displaced);
}

static void add_site(struct reason_detail *detail, const struct site *site, u64 ns)
{
	uintptr_t sum_ns = (uintptr_t)map_get(&detail->site_ns, (uintptr_t)site) + ns;

	map_put(&detail->site_ns, (uintptr_t)site, (void *)sum_ns);
	if (sum_ns > (uintptr_t)map_get(&detail->site_ns, (uintptr_t)detail->site))
		detail->site = site;
}

/* Returns the stretch that the chosen @ns of @segment are the end of. */
static struct stretch stretch_of(struct accounts *accounts, const struct segment *segment, u64 ns)
{
	u64 start_ns = max(segment->start_ns, accounts->why->filter->from_ns);
	struct stretch own = { segment->task, start_ns, ns, segment->end_ns, false,
			       segment->reason };
	struct stretch *last = &accounts->last;
	bool follows = last->task == own.task && last->resumes_ns == segment->start_ns;

	if (own.reason == REASON_INTERRUPTS || own.reason == REASON_INTERRUPTED) {
		if (follows) {
			last->resumes_ns = own.resumes_ns;
			last->interrupted = true;
		}
		return own;
	}
	if (follows && last->interrupted && last->reason == own.reason) {
		own.start_ns = last->start_ns;
		own.ns += last->ns;
	}
	*last = own;
	return own;
}

static void add_detail(struct accounts *accounts, struct reason_detail *detail,
		       const struct segment *segment, u64 ns)
{
	const struct why *why = accounts->why;
	struct stretch stretch = stretch_of(accounts, segment, ns);
	const struct task *culprit = segment->reason == REASON_LATE_TIMER ?
					     held_up_timer(why, segment) :
					     segment->culprit ?: wakeup_waker(segment->wakeup);

	detail->count += stretch.ns == ns;
	if (stretch.ns > detail->worst_end_ns - detail->worst_start_ns) {
		detail->worst_task = segment->task;
		detail->worst_culprit = culprit;
		detail->worst_prio = segment->task->prio;
		detail->worst_start_ns = stretch.start_ns;
		detail->worst_end_ns = stretch.start_ns + stretch.ns;
	}
	if (segment->site)
		add_site(detail, segment->site, ns);
	/* The blame has those that ran instead. */
	if (culprit && segment->reason != REASON_CONTENDED)
		shares_add_task(&detail->culprits, culprit, ns, 1);
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct accounts *accounts = container_of(observer, struct accounts, observer);
	const struct why *why = accounts->why;
	size_t subject = role_of(why, segment->task)->subject;
	const struct wait *wait = segment->wait;
	struct account *account;
	struct wait copy;
	bool slow;
	u64 ns;

	if (subject == NO_SUBJECT)
		return;
	ns = filter_segment_ns(why->filter, segment, 0);
	if (!ns)
		return;
	account = why->subjects[subject];
	wait = wait ? chosen_part(why, wait, &copy) : NULL;
	slow = wait && pace_of(account, wait) == SLOW;
	if (slow)
		account->slow.time.ns[segment->reason] += ns;
	if (segment->cgroup)
		add_throttle(why, account, segment, ns, slow);
	if (!is_everyone(why))
		add_detail(accounts, &account->details[segment->reason], segment, ns);
}

static bool same_settings(const struct rivalry *a, const struct rivalry *b)
{
	return a->ours.prio == b->ours.prio && a->ours.weight == b->ours.weight &&
	       a->theirs.prio == b->theirs.prio && a->theirs.weight == b->theirs.weight &&
	       a->theirs.kind == b->theirs.kind;
}

static void sample_rival(void *context, const struct slice *part)
{
	const struct sampling *sampling = context;
	const struct task *waiter = sampling->wait->task;
	struct sampled_rival *rival = map_get(&sampling->account->rivalries, part->task->utid);
	u64 ns = part->end_ns - part->start_ns;
	struct rivalry now, *usual;

	rivalry_then(&now, sampling->wait, &role_of(sampling->why, waiter)->raised, part);
	if (!rival) {
		rival = xzalloc(sizeof(*rival));
		map_put(&sampling->account->rivalries, part->task->utid, rival);
	}
	usual = &rival->rivalries[now.urgency];
	rival->ns[now.urgency] += ns;
	if (vote(&rival->votes[now.urgency], same_settings(usual, &now), ns))
		*usual = now;
	if (waiter->cgroup != part->task->cgroup && waiter->process != part->task->process)
		rival->apart_ns += ns;
}

static void add_to_times(void *times, const struct segment *segment)
{
	((struct times *)times)->ns[segment->reason] += segment->end_ns - segment->start_ns;
}

static u64 delay_of(const struct incident *incident)
{
	return incident->wait_ns + incident->time.ns[REASON_LATE_TIMER];
}

/* Its blame is ranked only at the end, since most incidents are soon outdone. */
static void keep_incident(const struct why *why, struct account *account, const struct wait *wait,
			  u64 late_ns)
{
	struct incident incident = {
		.task = wait->task,
		.start_ns = wait->start_ns,
		.wait_ns = wait->end_ns - wait->start_ns,
		.cpu = wait->cpu,
		.open = wait->open,
		.time.ns[REASON_LATE_TIMER] = late_ns,
		.late_site = late_ns ? wait->task->sleep.late_site : NULL,
	};
	struct incident *slot;

	wait_segments(why_model(why), wait, add_to_times, &incident.time);
	incident.causes = times_causes(&incident.time, incident.wait_ns);
	if (account->incidents.nr < why->options.nr_incidents)
		array_add(&account->incidents);
	slot = array_last(&account->incidents);
	incident.blame = slot->blame;
	incident.blame.tasks.nr = 0;
	wait_blame(why_model(why), wait, shares_add_slice, &incident.blame);
	for (; slot > account->incidents.items && delay_of(slot - 1) < delay_of(&incident); slot--)
		slot[0] = slot[-1];
	*slot = incident;
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct accounts *accounts = container_of(observer, struct accounts, observer);
	const struct why *why = accounts->why;
	const struct role *role = role_of(why, whole->task);
	size_t subject = role->subject;
	const struct wait *wait;
	struct account *account;
	struct wait copy;
	u64 ns, late_ns;

	if (unlikely(role->kernel_thread) && whole->end_ns - whole->start_ns >= SLOW_NS / 2)
		note_timer_thread(task_data(&why->parts->roles, whole->task), observer->model,
				  whole);
	wait = subject != NO_SUBJECT && whole->known ? chosen_part(why, whole, &copy) : NULL;
	if (!wait)
		return;
	account = why->subjects[subject];
	ns = wait->end_ns - wait->start_ns;
	if (pace_of(account, wait) == SLOW) {
		account->slow.waits++;
		account->slow.wait_ns += ns;
		account->realtime_ns += is_realtime(wait->task->prio) ? ns : 0;
		wait_sample(observer->model, wait, false, sample_rival,
			    &(struct sampling){ why, account, wait });
	}
	tally_wait(&accounts->tallies[subject][pace_of(account, wait)].tally, observer->model,
		   wait);

	late_ns = wait->start_ns == whole->start_ns ? wait->task->sleep.late_ns : 0;
	if (ns + late_ns >= max(why->options.min_ns, 1ULL) && !waits_for_period(wait) &&
	    (account->incidents.nr < why->options.nr_incidents ||
	     ns + late_ns > delay_of(array_last(&account->incidents))))
		keep_incident(why, account, wait, late_ns);
}

#define for_each_tally(item, accounts)                                                             \
	for (struct subject_tally *item = (struct subject_tally *)(accounts)->tallies;             \
	     item < (struct subject_tally *)((accounts)->tallies + (accounts)->why->nr_subjects);  \
	     item++)

static void settle(struct observer *observer)
{
	for_each_tally(each, container_of(observer, struct accounts, observer))
		tally_settle(&each->tally, observer->model);
}

struct accounts *accounts_attach(struct why *why)
{
	struct accounts *accounts = xzalloc(sizeof(*accounts));
	size_t offset;

	accounts->why = why;
	accounts->observer = (struct observer){
		.segment = on_segment,
		.wait = on_wait,
		.trim = settle,
		.end = settle,
		.task_data_size = why->nr_subjects * NR_PACES * sizeof(u64),
	};
	model_observe(why->filter->observer.model, &accounts->observer);

	offset = accounts->observer.task_data_offset;
	for_each_tally(each, accounts) {
		*each = (struct subject_tally){ { charge }, offset };
		offset += sizeof(u64);
	}
	return accounts;
}

void accounts_conclude(struct accounts *accounts)
{
	struct why *why = accounts->why;

	for (size_t i = 0; i < why->nr_subjects; i++) {
		struct account *account = why->subjects[i];

		model_for_each_task(task, why_model(why)) {
			u64 slow_ns = *charge_of(&accounts->tallies[i][SLOW], task);
			u64 ns = *charge_of(&accounts->tallies[i][QUICK], task) + slow_ns;

			if (ns)
				array_push(&account->all.blame.tasks, { task, ns });
			if (slow_ns)
				array_push(&account->slow.blame.tasks, { task, slow_ns });
		}
		account_finish(why, i);
	}
	if (why->nr_subjects > 1)
		accounts_merge(why);
}

void accounts_free(struct accounts *accounts)
{
	for_each_tally(each, accounts)
		tally_free(&each->tally);
	free(accounts);
}
