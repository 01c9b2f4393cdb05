/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rules of --fail-if, each of which judges a task's new figures against its old ones:
 *
 *	[GLOB:]METRIC OPERATOR BOUND
 *
 *	wait_max > 5ms		the new figure itself
 *	wait > +2ms		the change, which a sign asks for
 *	wait_p99 > +20%		the change as a share of the old figure
 *	interrupted > +5ms	any reason is a metric
 *	redis*: run <= -10%	only for tasks with such a name
 */
#ifndef ANALYSIS_RULE_H
#define ANALYSIS_RULE_H

#include "analysis/totals.h"

enum metric {
	METRIC_WAIT,
	METRIC_WAIT_P50,
	METRIC_WAIT_P99,
	METRIC_WAIT_MAX,
	METRIC_RUN,
	METRIC_SWITCHES,		/* a count, while the others are nanoseconds */
	NR_METRICS,
	/* These need a trace, so a replay does not have them. */
	METRIC_DELAY = NR_METRICS,
	METRIC_REASON,			/* the first: there is one for each */
	NR_ALL_METRICS = METRIC_REASON + NR_REASONS
};

const char *metric_name(enum metric metric);

/* All zeroes knows nothing, as for a task that one side lacks. */
struct metrics {
	u64 values[NR_ALL_METRICS];
	u64 known;			/* a bit for each metric */
};

static inline bool metric_known(const struct metrics *metrics, enum metric metric)
{
	return metrics->known >> metric & 1;
}

static inline void metric_set(struct metrics *metrics, enum metric metric, u64 value)
{
	metrics->values[metric] = value;
	metrics->known |= 1ULL << metric;
}

/* Without waits, their percentiles and maximum are not known. */
struct metrics metrics_of(const struct task_totals *totals);
/* With the delay and the reasons too, whether or not the trace can show them. */
struct metrics all_metrics_of(const struct task_totals *totals);

enum bound_kind { BOUND_VALUE, BOUND_CHANGE, BOUND_PERCENT };

struct rule {
	long double bound;
	const char *text;		/* as it was typed */
	char *glob;			/* NULL for every task */
	enum metric metric;
	enum bound_kind kind;
	bool below, or_equal;
};

struct rules {
	ARRAY(struct rule) list;
};

/* Fails as the functions of base/parse.h do. @text must outlive @rules. */
int rules_add(struct rules *rules, const char *what, const char *text);
void rules_free(struct rules *rules);

/* Whether the rule is about a task of this name, and the figures that it needs are known. */
bool rule_applies(const struct rule *rule, const char *name, const struct metrics *old,
		  const struct metrics *new);

/* False where it does not apply. Any growth from zero is more than every percentage. */
bool rule_broken(const struct rule *rule, const char *name, const struct metrics *old,
		 const struct metrics *new);

/* For a rule that applies: "wait_p99 went from 1.20 ms to 3.00 ms (+150%)". Free the result. */
char *rule_evidence(const struct rule *rule, const struct metrics *old, const struct metrics *new);

#endif
