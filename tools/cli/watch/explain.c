// SPDX-License-Identifier: GPL-2.0-only
/* Asks why about a snapshot that watch has saved. */
#include "cli/watch/watch.h"
#include "cli/why/why.h"

/* The module dates a stall by another reading of the clock than the trace does. */
#define MARGIN_NS	NSEC_PER_MSEC

void watch_explain(const struct watch_entry *entry, why_visitor *visit, void *context)
{
	const struct schedmon_stall *stall = &entry->stalls->longest;
	struct why *why = why_new(&(struct why_options){ .min_ns = stall->wait_ns / 2 });
	struct filter_spec around = {
		.from = { true, true, stall_start_ns(stall) - MARGIN_NS },
		.to = { !stall_is_open(stall), true, stall->time_ns + MARGIN_NS },
		.kernel_ids = true,
	};
	struct reading reading;

	array_push(&around.tids, stall->task.head.tid);
	if (!why_open(why, &reading, entry->path, stall->wait_ns ? &around : &chosen_filter) &&
	    !reading_run(&reading))
		visit(why, context);
	reading_close(&reading);
	why_free(why);
	array_free(&around.tids);
}
