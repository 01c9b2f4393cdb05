// SPDX-License-Identifier: GPL-2.0-only
/* Books each wait of a subject: its causes, the blame for it, and whether it is among the worst. */
#include "analysis/why/parts.h"

#define MAX_BOOKS	(WHY_MAX_SUBJECTS + 1)

enum pace { QUICK, SLOW, NR_PACES };

/* Charges go to a u64 in each task's data. */
struct column_tally {
	struct blame_tally tally;
	size_t offset;
};

struct book {
	struct account *account;
	size_t subject;			/* NO_SUBJECT for the book of them all */
	struct column_tally tallies[NR_PACES];
	struct map limits;		/* by cgroup id: the place in account->limits, plus one */
};

/* What the samples of an account's slow waits found of one task. */
struct sampled_rival {
	u64 ns[NR_URGENCIES], votes[NR_URGENCIES];
	struct rivalry rivalries[NR_URGENCIES];
	u64 apart_ns;			/* it was in another process and cgroup than the waiter */
};

struct sampling {
	const struct why *why;
	struct account *account;
	const struct wait *wait;
};

struct accounts {
	struct observer observer;
	struct why *why;
	struct book books[MAX_BOOKS];
	size_t nr_books;
};

#define for_each_book(book, accounts)						\
	for (struct book *book = (accounts)->books;				\
	     book < (accounts)->books + (accounts)->nr_books; book++)

static u64 *charge_of(const struct column_tally *column, const struct task *task)
{
	return (u64 *)((char *)task + column->offset);
}

static void charge(struct blame_tally *tally, struct task *task, u64 ns)
{
	*charge_of(container_of(tally, struct column_tally, tally), task) += ns;
}

static void add_to_ledger(struct ledger *ledger, u64 ns, const struct causes *causes)
{
	ledger->waits++;
	ledger->wait_ns += ns;
	causes_add(&ledger->causes, causes);
}

static struct limit *limit_of(struct book *book, const struct cgroup *cgroup)
{
	uintptr_t place = (uintptr_t)map_get(&book->limits, cgroup->id);

	if (!place) {
		array_push(&book->account->limits, { cgroup });
		place = book->account->limits.nr;
		map_put(&book->limits, cgroup->id, (void *)place);
	}
	return &book->account->limits.items[place - 1];
}

static void book_throttles(const struct why *why, struct book *book, const struct wait *wait,
			   enum pace pace)
{
	for (size_t i = 0; i < wait->nr_legs; i++) {
		struct leg leg = wait_leg(wait, i);
		const struct cgroup *cgroup = leg.throttled_by;
		struct limit *limit;
		struct wait part;
		bool same;

		if (!cgroup || leg.start_ns == leg.end_ns)
			continue;
		limit = limit_of(book, cgroup);
		same = limit->quota_us == cgroup->hit_quota_us &&
		       limit->period_us == cgroup->hit_period_us;
		if (cgroup->hit_quota_us && vote(&limit->votes, same, leg.end_ns - leg.start_ns)) {
			limit->quota_us = cgroup->hit_quota_us;
			limit->period_us = cgroup->hit_period_us;
		}
		limit->ns += leg.end_ns - leg.start_ns;
		if (pace == QUICK)
			continue;
		limit->slow_ns += leg.end_ns - leg.start_ns;
		limit->slow_waits += limit->last_wait != book->account->slow.waits;
		limit->last_wait = book->account->slow.waits;
		part = (struct wait){ wait->task, leg.start_ns, leg.end_ns, .cpu = leg.cpu,
				      .nr_legs = 1, .last_held = leg.held };
		wait_sample(why_model(why), &part, true, shares_add_slice, &limit->displaced);
	}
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
	struct rivalry now = rivalry_then(sampling->wait, &role_of(sampling->why, waiter)->raised,
					  part);
	struct sampled_rival *rival = map_get(&sampling->account->rivalries, part->task->utid);
	u64 ns = part->end_ns - part->start_ns;
	struct rivalry *usual;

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

/* Its blame is ranked only at the end, since most incidents are soon outdone. */
static void keep_incident(const struct why *why, struct account *account, const struct wait *wait,
			  const struct causes *causes)
{
	struct incident incident = {
		.task = wait->task,
		.start_ns = wait->start_ns,
		.wait_ns = wait->end_ns - wait->start_ns,
		.cpu = wait->cpu,
		.open = wait->open,
		.causes = *causes,
	};
	struct incident *slot;

	if (account->incidents.nr < why->options.nr_incidents)
		array_add(&account->incidents);
	slot = array_last(&account->incidents);
	incident.blame = slot->blame;
	incident.blame.tasks.nr = 0;
	wait_blame(why_model(why), wait, shares_add_slice, &incident.blame);
	for (; slot > account->incidents.items && slot[-1].wait_ns < incident.wait_ns; slot--)
		slot[0] = slot[-1];
	*slot = incident;
}

static void book_wait(const struct why *why, struct book *book, const struct wait *wait,
		      const struct causes *causes)
{
	struct account *account = book->account;
	u64 ns = wait->end_ns - wait->start_ns;
	enum pace pace = ns >= account->slow_ns ? SLOW : QUICK;

	add_to_ledger(&account->all, ns, causes);
	if (pace == SLOW) {
		add_to_ledger(&account->slow, ns, causes);
		account->realtime_ns += is_realtime(wait->task->prio) ? ns : 0;
		wait_sample(why_model(why), wait, false, sample_rival,
			    &(struct sampling){ why, account, wait });
	}
	if (causes->ns[CAUSE_THROTTLED])
		book_throttles(why, book, wait, pace);
	if (causes->ns[CAUSE_CONTENDED])
		tally_wait(&book->tallies[pace].tally, why_model(why), wait);
	if (ns && ns >= why->options.min_ns && (account->incidents.nr < why->options.nr_incidents ||
						ns > array_last(&account->incidents)->wait_ns))
		keep_incident(why, account, wait, causes);
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct accounts *accounts = container_of(observer, struct accounts, observer);
	const struct why *why = accounts->why;
	size_t subject = role_of(why, wait->task)->subject;
	struct causes causes;
	struct wait copy;

	if (subject == NO_SUBJECT || !wait->known)
		return;
	wait = chosen_part(why, wait, &copy);
	if (!wait)
		return;
	causes = wait_causes(observer->model, wait);
	book_wait(why, &accounts->books[subject], wait, &causes);
	if (why->nr_subjects > 1)
		book_wait(why, &accounts->books[why->nr_subjects], wait, &causes);
}

static void settle(struct observer *observer)
{
	for_each_book(book, container_of(observer, struct accounts, observer)) {
		for (int pace = 0; pace < NR_PACES; pace++)
			tally_settle(&book->tallies[pace].tally, observer->model);
	}
}

struct accounts *accounts_attach(struct why *why)
{
	struct accounts *accounts = xzalloc(sizeof(*accounts));
	size_t offset;

	accounts->why = why;
	accounts->nr_books = why->nr_subjects + (why->nr_subjects > 1);
	accounts->observer = (struct observer){
		.wait = on_wait,
		.trim = settle,
		.end = settle,
		.task_data_size = accounts->nr_books * NR_PACES * sizeof(u64),
		.needs_history = true,
	};
	model_observe(why->filter->observer.model, &accounts->observer);

	offset = accounts->observer.task_data_offset;
	for_each_book(book, accounts) {
		size_t index = book - accounts->books;

		book->subject = index < why->nr_subjects ? index : NO_SUBJECT;
		book->account = index < why->nr_subjects ? why->subjects[index] : why->all;
		for (int pace = 0; pace < NR_PACES; pace++, offset += sizeof(u64))
			book->tallies[pace] = (struct column_tally){ { charge }, offset };
	}
	return accounts;
}

/* A task with no known process is a process of its own. */
static u64 process_key(const struct task *task)
{
	return task->process ? task->process->upid : 1ULL << 32 | task->utid;
}

/* Lists the book's tasks, and puts their processes in @own. */
static void list_tasks(const struct why *why, struct book *book, struct map *own)
{
	struct account *account = book->account;

	model_for_each_task(task, why_model(why)) {
		const struct role *role = role_of(why, task);
		const struct task_totals *totals;

		if (role->subject == NO_SUBJECT ||
		    (book->subject != NO_SUBJECT && book->subject != role->subject))
			continue;
		totals = task_totals(&why->parts->totals, role->final);
		array_push(&account->tasks.tasks, { task, totals->waits.sum, totals->waits.count });
		histogram_merge(&account->waits, &totals->waits);
		account->life_ns += life_of(why, task);
		times_add(&account->time, &totals->time);
		account->run_ns += totals->run_ns;
		account->overruns += role->surveyed->overruns;
		account->blocked_ns += role->surveyed->blocked_ns;
		account->unknown_waits += totals->unknown_waits;
		map_put(own, process_key(task), task);
	}
	shares_rank(&account->tasks);
}

static u64 sampled_ns(const struct sampled_rival *rival)
{
	return rival->ns[RIVAL_URGENT] + rival->ns[RIVAL_PEER] + rival->ns[RIVAL_OUTRANKED];
}

/* The waiters may be of several services, which are not each other's own. */
static void rank_blame(const struct account *account, struct shares *blame, const struct map *own)
{
	array_for_each(share, &blame->tasks) {
		const struct sampled_rival *rival = map_get(&account->rivalries, share->task->utid);

		share->own = map_get(own, process_key(share->task)) &&
			     (!rival || rival->apart_ns <= sampled_ns(rival) / 2);
	}
	shares_rank(blame);
}

struct rivalry account_rivalry(const struct account *account, const struct task *task,
			       enum urgency urgency)
{
	const struct sampled_rival *rival = map_get(&account->rivalries, task->utid);

	return rival ? rival->rivalries[urgency] :
		       rivalry_now(account->tasks.tasks.items->task, task);
}

static void divide_by_urgency(struct account *account)
{
	array_for_each(share, &account->slow.blame.tasks) {
		const struct sampled_rival *rival = map_get(&account->rivalries, share->task->utid);

		if (!rival) {
			enum urgency urgency = account_rivalry(account, share->task, 0).urgency;

			array_push(&account->rivals[urgency].tasks, *share);
		}
		for (int urgency = 0; rival && urgency < NR_URGENCIES; urgency++) {
			struct share part = *share;

			part.ns *= (double)rival->ns[urgency] / sampled_ns(rival);
			if (part.ns)
				array_push(&account->rivals[urgency].tasks, part);
		}
	}
	for (int urgency = 0; urgency < NR_URGENCIES; urgency++)
		shares_rank(&account->rivals[urgency]);
}

static u64 id_of(const struct cgroup *cgroup)
{
	return cgroup ? cgroup->id : U64_MAX;
}

static int compare_cgroups(const void *left, const void *right)
{
	const struct cgroup_share *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(id_of(a->cgroup), id_of(b->cgroup));
}

static int compare_limits(const void *left, const void *right)
{
	const struct limit *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(a->cgroup->id, b->cgroup->id);
}

static void roll_up(struct account *account)
{
	struct map places = {};

	array_for_each(pool, &account->all.blame.pools) {
		const struct cgroup *cgroup = pool->task->cgroup;
		uintptr_t place = (uintptr_t)map_get(&places, id_of(cgroup));

		if (!place) {
			array_push(&account->cgroups, { cgroup });
			place = account->cgroups.nr;
			map_put(&places, id_of(cgroup), (void *)place);
		}
		account->cgroups.items[place - 1].ns += pool->ns;
		account->cgroups.items[place - 1].own_ns += pool->own ? pool->ns : 0;
	}
	map_free(&places);
	array_sort(&account->cgroups, compare_cgroups);
}

static void close_book(const struct why *why, struct book *book)
{
	struct account *account = book->account;
	struct map own = {};

	list_tasks(why, book, &own);
	model_for_each_task(task, why_model(why)) {
		u64 slow_ns = *charge_of(&book->tallies[SLOW], task);
		u64 ns = *charge_of(&book->tallies[QUICK], task) + slow_ns;

		if (ns)
			array_push(&account->all.blame.tasks, { task, ns });
		if (slow_ns)
			array_push(&account->slow.blame.tasks, { task, slow_ns });
	}
	rank_blame(account, &account->all.blame, &own);
	rank_blame(account, &account->slow.blame, &own);
	array_for_each(incident, &account->incidents)
		rank_blame(account, &incident->blame, &own);
	array_for_each(limit, &account->limits)
		shares_rank(&limit->displaced);
	divide_by_urgency(account);
	roll_up(account);
	array_sort(&account->limits, compare_limits);
	map_free(&own);
}

void accounts_conclude(struct accounts *accounts)
{
	for_each_book(book, accounts)
		close_book(accounts->why, book);
}

void accounts_free(struct accounts *accounts)
{
	for_each_book(book, accounts) {
		for (int pace = 0; pace < NR_PACES; pace++)
			tally_free(&book->tallies[pace].tally);
		map_free(&book->limits);
	}
	free(accounts);
}

void account_free(struct account *account)
{
	shares_free(&account->tasks);
	shares_free(&account->all.blame);
	shares_free(&account->slow.blame);
	histogram_free(&account->waits);
	array_for_each(incident, &account->incidents)
		shares_free(&incident->blame);
	array_free(&account->incidents);
	for (int urgency = 0; urgency < NR_URGENCIES; urgency++)
		shares_free(&account->rivals[urgency]);
	map_free_values(&account->rivalries);
	array_for_each(limit, &account->limits)
		shares_free(&limit->displaced);
	array_free(&account->limits);
	array_free(&account->cgroups);
	free(account);
}
