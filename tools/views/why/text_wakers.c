// SPDX-License-Identifier: GPL-2.0-only
/* What --follow-wakers adds to the text: who ended the sleeps, and the chains that led to it. */
#include "base/strbuf.h"
#include "output/fold.h"
#include "output/table.h"
#include "views/why/text.h"

/* A longer chain shows only the links that took at least this part of the sleep. */
#define MAX_LINKS	12
#define LEAST_SHARE	0.04

static void print_step(const struct page *page, struct strbuf *text)
{
	print_folded(page->file, "    ", 6, strbuf_text(text));
	strbuf_free(text);
}

static void print_link(const struct page *page, const struct link *link)
{
	u64 throttled_ns = link->causes.ns[CAUSE_THROTTLED], wait_ns = causes_sum(&link->causes);
	struct strbuf text = {};

	strbuf_strings(&text, "woken by ", task_text(link->task), ", which ran ",
		       duration_text(link->run_ns));
	if (wait_ns)
		strbuf_strings(&text, " and waited ", duration_text(wait_ns));
	if (throttled_ns > wait_ns / 2)
		strbuf_string(&text, ", mostly throttled");
	else if (link->causes.ns[CAUSE_CONTENDED] > wait_ns / 2)
		strbuf_strings(&text, ", longest behind ", task_text(link->culprit));
	if (link->sleep_ns)
		strbuf_strings(&text, ", and slept ", duration_text(link->sleep_ns));
	if (link->sleep_ns && link->sleep_reason != REASON_ASLEEP)
		strbuf_strings(&text, " (", reason_info[link->sleep_reason].label, ")");
	print_step(page, &text);
}

static bool is_shown(const struct chain *chain, size_t index)
{
	const struct link *link = &chain->links[index];

	return !index || chain->nr_links <= MAX_LINKS ||
	       link->end_ns - link->start_ns >= LEAST_SHARE * (chain->end_ns - chain->start_ns);
}

static void print_links(const struct page *page, const struct chain *chain)
{
	for (size_t i = 0, end; i < chain->nr_links; i = end) {
		for (end = i; end < chain->nr_links && !is_shown(chain, end);)
			end++;
		if (end > i + 1) {
			fprintf(page->file, "    woken through %s shorter links, in %s\n",
				count_text(end - i),
				duration_text(chain->links[i].end_ns -
					      chain->links[end - 1].start_ns));
		} else {
			print_link(page, &chain->links[i]);
			end = i + 1;
		}
	}
}

static void print_chain(const struct page *page, const struct chain *chain)
{
	static const char *const origins[] = {
		[ORIGIN_INTERRUPT] = "woken by an interrupt, such as a timer or I/O,",
		[ORIGIN_UNKNOWN] = "woken by something that the trace does not show,",
	};
	u64 first_ns = chain->nr_links ? chain->links[chain->nr_links - 1].start_ns : chain->end_ns;
	bool blocked = state_info[chain->state].kind == SWITCH_BLOCKED;
	struct strbuf text = {};

	strbuf_strings(&text, task_text(chain->task), blocked ? " was blocked for " : " slept for ",
		       duration_text(chain->end_ns - chain->start_ns));
	page_print_row(page, chain->start_ns, "", strbuf_text(&text));
	strbuf_free(&text);
	print_links(page, chain);
	if (!origins[chain->origin])
		return;
	strbuf_strings(&text, origins[chain->origin], " ",
		       duration_text(first_ns - chain->start_ns), " into the sleep");
	if (chain->origin_reason != REASON_ASLEEP && chain->origin_reason != REASON_UNKNOWN)
		strbuf_strings(&text, " (", reason_info[chain->origin_reason].label, ")");
	print_step(page, &text);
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
