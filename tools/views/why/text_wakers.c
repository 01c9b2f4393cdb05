// SPDX-License-Identifier: GPL-2.0-only
/* What --follow-wakers adds to the text: who ended the sleeps, and the chains that led to it. */
#include "base/units.h"
#include "output/escape.h"
#include "output/table.h"
#include "views/why/text.h"

static void print_link(const struct page *page, const struct link *link)
{
	u64 throttled_ns = link->causes.ns[CAUSE_THROTTLED], wait_ns = causes_sum(&link->causes);

	fprintf(page->file, "    woken by %s, which ran %s", printable(task_text(link->task)),
		duration_text(link->run_ns));
	if (wait_ns)
		fprintf(page->file, " and waited %s", duration_text(wait_ns));
	if (throttled_ns > wait_ns / 2)
		fputs(", mostly throttled", page->file);
	else if (link->causes.ns[CAUSE_CONTENDED] > wait_ns / 2)
		fprintf(page->file, ", longest behind %s", printable(task_text(link->culprit)));
	fputc('\n', page->file);
}

static void print_chain(const struct page *page, const struct chain *chain)
{
	static const char *const origins[] = {
		[ORIGIN_INTERRUPT] = "woken by an interrupt, such as a timer or I/O,",
		[ORIGIN_UNKNOWN] = "woken by something that the trace does not show,",
		[ORIGIN_TOO_FAR] = "woken through yet more tasks,",
	};
	u64 first_ns = chain->nr_links ? chain->links[chain->nr_links - 1].start_ns : chain->end_ns;

	page_print_moment(page, chain->start_ns);
	fprintf(page->file, "%s %s for %s\n", printable(task_text(chain->task)),
		state_info[chain->state].kind == SWITCH_BLOCKED ? "was blocked" : "slept",
		duration_text(chain->end_ns - chain->start_ns));
	for (u32 i = 0; i < chain->nr_links; i++)
		print_link(page, &chain->links[i]);
	if (origins[chain->origin])
		fprintf(page->file, "    %s %s into the sleep\n", origins[chain->origin],
			duration_text(first_ns - chain->start_ns));
}

static void put_waker(struct table *table, const char *who, u64 sleeps, u64 ns)
{
	if (!sleeps)
		return;
	table_text(table, who);
	table_u64(table, sleeps);
	table_u64(table, ns);
}

void page_print_wakers(struct page *page)
{
	static const struct column columns[] = {
		{ NULL, "woken by" },
		{ NULL, "sleeps", COLUMN_COUNT },
		{ NULL, "slept", COLUMN_DURATION },
	};
	const struct why *why = page->why;
	struct table *table;

	if (!why->chains.nr) {
		fputs("\nThe trace shows no sleep from its start to its wakeup.\n", page->file);
		return;
	}
	fputc('\n', page->file);
	table = table_open(&page->out, NULL, columns, ARRAY_SIZE(columns), 0);
	for (size_t i = 0; i < min(why->wakers.pools.nr, (size_t)MAX_ROWS); i++) {
		const struct pool *pool = &why->wakers.pools.items[i];

		put_waker(table, pool_text(pool), pool->count, pool->ns);
	}
	put_waker(table, "an interrupt", why->by_interrupt.count, why->by_interrupt.ns);
	put_waker(table, "not known", why->by_unknown.count, why->by_unknown.ns);
	table_close(table);

	fputs("\nlongest sleeps\n", page->file);
	array_for_each(chain, &why->chains)
		print_chain(page, chain);
}
