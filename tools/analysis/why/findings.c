// SPDX-License-Identifier: GPL-2.0-only
/* The findings that an account shows by itself, the order of all of them, and the verdict. */
#include "analysis/why/parts.h"
#include "base/units.h"

const char *const finding_names[] = {
#define NAME_KIND(kind, name) name,
	FINDING_KINDS(NAME_KIND)
};

struct finding *add_finding(struct why *why, enum finding_kind kind, size_t subject,
			    const struct party *who, u64 ns)
{
	array_push(&why->findings,
		   { .kind = kind, .ns = ns, .who = *who, .subject = subject, .weight = ns });
	return array_last(&why->findings);
}

void set_cause(const struct why *why, struct finding *finding, const char *format, ...)
{
	va_list arguments;
	char *cause;

	va_start(arguments, format);
	cause = xvasprintf(format, arguments);
	va_end(arguments);
	finding->headline = xasprintf("Slow waits%s%s come from %s.", why->picked ? " of " : "",
				      why->picked ? party_text(&finding->who) : "", cause);
	free(cause);
}

static struct finding *add_cause(struct why *why, enum finding_kind kind, size_t index, u64 ns)
{
	const struct account *subject = why->subjects[index];
	struct finding *finding = add_finding(why, kind, index, subject->tasks.parties.items, ns);

	finding->count = subject->slow.waits;
	return finding;
}

/* "ran for 3.38 s of the 3.42 s spent in waits over 10 ms" */
static char *part_of_slow(const struct account *subject, const char *who, const char *what, u64 ns)
{
	return xasprintf("%s %s for %s of the %s in waits over %s", who, what, duration_text(ns),
			 duration_text(subject->slow.wait_ns), round_text(subject->slow_ns));
}

static void find_quotas(struct why *why, size_t index)
{
	const struct account *subject = why->subjects[index];

	if (!is_major(subject, subject->slow.causes.ns[CAUSE_THROTTLED]))
		return;
	array_for_each(limit, &subject->limits) {
		struct finding *finding;

		if (!limit->slow_ns ||
		    (limit != subject->limits.items && !is_major(subject, limit->slow_ns)))
			continue;
		finding = add_cause(why, FINDING_QUOTA, index, limit->slow_ns);
		finding->limit = limit;
		finding->count = limit->slow_waits;
		set_cause(why, finding, "the CPU quota of %s", cgroup_text(limit->cgroup));
		finding->evidence = xasprintf("%s of the %s wait%s over %s hit it",
					      count_text(limit->slow_waits),
					      count_text(subject->slow.waits),
					      plural(subject->slow.waits),
					      round_text(subject->slow_ns));
	}
}

static void name_neighbour(struct why *why, struct finding *finding)
{
	const struct party *culprit = &finding->culprit;
	const struct cgroup *cgroup = culprit->task->cgroup;
	bool apart = cgroup && cgroup->parent && cgroup != finding->who.task->cgroup;

	set_cause(why, finding, "%s%s%s%s%s",
		  culprit->ns >= finding->ns / 2 ? "sharing a CPU with " : "many other tasks, ",
		  party_text(culprit), apart ? " of " : "", apart ? cgroup_text(cgroup) : "",
		  culprit->ns >= finding->ns / 2 ? "" : " most of all");
}

static void find_contenders(struct why *why, size_t index, bool own)
{
	const struct account *subject = why->subjects[index];
	const struct party *largest = NULL;
	struct finding *finding;
	u64 ns = 0;

	array_for_each(party, &subject->slow.blame.parties) {
		if (party->own != own)
			continue;
		largest = largest ?: party;
		ns += party->ns;
	}
	if (!is_major(subject, ns))
		return;
	finding = add_cause(why, own ? FINDING_OWN_THREADS : FINDING_NEIGHBOUR, index, ns);
	finding->culprit = *largest;
	finding->evidence = part_of_slow(subject, party_text(largest), "ran", largest->ns);
	if (!own)
		name_neighbour(why, finding);
	else if (subject->tasks.tasks.nr > 1 && role_of(why, largest->task)->subject == index)
		set_cause(why, finding, "the threads' competing with each other");
	else
		set_cause(why, finding, "sharing a CPU with %s, of the same process",
			  party_text(largest));
}

static void find_idle_cpu(struct why *why, size_t index)
{
	const struct account *subject = why->subjects[index];
	u64 ns = subject->slow.causes.ns[CAUSE_IDLE_CPU];
	struct finding *finding;

	if (!is_major(subject, ns))
		return;
	finding = add_cause(why, FINDING_IDLE_CPU, index, ns);
	finding->evidence = part_of_slow(subject, "the waiter's own CPU", "was idle", ns);
	if (why_model(why)->info->has & TRACE_HAS_THROTTLING)
		set_cause(why, finding, "a CPU that stayed idle with work queued");
	else
		set_cause(why, finding, "a CPU that stayed idle, perhaps for a quota, which is "
					"not recorded");
}

void find_causes(struct why *why)
{
	for (size_t i = 0; i < why->nr_subjects; i++) {
		find_quotas(why, i);
		find_contenders(why, i, false);
		find_contenders(why, i, true);
		find_idle_cpu(why, i);
	}
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return compare_numbers(a->subject, b->subject) ?: compare_numbers(b->weight, a->weight) ?:
	       compare_numbers(a->kind, b->kind) ?: strcmp(a->headline, b->headline);
}

static char *without_findings(const struct account *all)
{
	if (!all->waits.count && all->unknown_waits)
		return xstrdup("The trace does not show how long any of the waits lasted.");
	if (!all->waits.count)
		return xstrdup("Nothing notable: there were no waits.");
	if (all->notable)
		return xasprintf("Slow waits have no main cause that the trace shows; the longest "
				 "was %s.", duration_text(all->waits.max));
	if (all->unknown_waits > all->waits.count)
		return xasprintf("Nothing notable in the few waits whose length the trace shows: "
				 "the longest was %s.", duration_text(all->waits.max));
	return xasprintf("Nothing notable: the longest wait was %s.",
			 duration_text(all->waits.max));
}

void reach_verdict(struct why *why)
{
	array_sort(&why->findings, compare_findings);
	if (why->findings.nr && why->findings.items->subject < why->nr_subjects)
		why->lead = why->findings.items->subject;
	why->verdict = why->findings.nr ? xstrdup(why->findings.items->headline) :
					  without_findings(why->all);
}
