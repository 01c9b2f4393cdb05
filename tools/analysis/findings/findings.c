// SPDX-License-Identifier: GPL-2.0-only
/* What all kinds of finding share. */
#include "analysis/why/parts.h"
#include "base/units.h"

const char *finding_key(const struct finding *finding)
{
	static const char *const keys[] = {
#define NAME_KIND(kind, key) key,
		FINDING_KINDS(NAME_KIND)
	};

	return keys[finding->kind] ?: reason_info[finding->reason].key;
}

struct finding *add_finding(struct why *why, enum finding_kind kind, size_t subject,
			    const struct pool *who, u64 ns)
{
	array_push(&why->findings,
		   { .kind = kind, .ns = ns, .who = *who, .subject = subject, .weight = ns });
	return array_last(&why->findings);
}

void set_cause(const struct why *why, struct finding *finding, const char *format, ...)
{
	const struct account *subject = why->subjects[finding->subject];
	double share = (double)finding->ns / subject->slow.wait_ns;
	bool named = why->picked || why->nr_subjects > 1;
	char *cause, *partly = xasprintf("partly (%s) ", share_text(share));
	va_list arguments;

	va_start(arguments, format);
	cause = xvasprintf(format, arguments);
	va_end(arguments);
	finding->headline = xasprintf("%s%s%s come %sfrom %s.",
				      subject->slow_ns < why_min_ns(why) ? "The many short waits" :
									   "Slow waits",
				      named ? " of " : "", named ? pool_text(&finding->who) : "",
				      share < 0.5 ? partly : "", cause);
	free(partly);
	free(cause);
}

char *describe_rivalry(const struct rivalry *rivalry, const char *waiter, const char *verb,
		       const char *rival)
{
	char *ours = describe_setting(&rivalry->ours), *theirs = describe_setting(&rivalry->theirs);
	char *text = xasprintf("%s, at %s, %s behind %s, at %s", waiter, ours, verb, rival, theirs);

	free(ours);
	free(theirs);
	return text;
}

struct finding *add_cause(struct why *why, enum finding_kind kind, size_t index, u64 ns)
{
	const struct account *subject = why->subjects[index];
	struct finding *finding = add_finding(why, kind, index, subject->tasks.pools.items, ns);

	finding->count = subject->slow.waits;
	return finding;
}
