// SPDX-License-Identifier: GPL-2.0-only
/* The answer of schedmon why, for people. */
#include "analysis/doubts.h"
#include "base/strbuf.h"
#include "output/escape.h"
#include "output/fold.h"
#include "output/table.h"
#include "views/reasons.h"
#include "views/why/text.h"

#define LABEL_WIDTH	7
#define MAX_TERMS	3
#define WHERE_WIDTH	44

/* In the column after @label. */
static __printf(3, 4) void paragraph(const struct page *page, const char *label,
				     const char *format, ...)
{
	int indent = *label ? LABEL_WIDTH : 0;
	char *lead = xasprintf("%-*s", indent, label), *text;
	va_list arguments;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	print_folded(page->file, lead, indent, text);
	free(lead);
	free(text);
}

void page_print_row(const struct page *page, u64 time_ns, const char *figures, const char *text)
{
	const struct model *model = page->model;
	const char *moment = seconds_text(time_ns - model->start_ns, 6);
	int width = strlen(seconds_text(model->now_ns - model->start_ns, 6));
	char *lead = xasprintf("  %*s+%s s  %s", width - (int)strlen(moment), "", moment, figures);

	print_folded(page->file, lead, strlen(lead), text);
	free(lead);
}

static const struct cgroup *common_cgroup(const struct shares *tasks)
{
	const struct cgroup *cgroup = tasks->pools.nr ? tasks->pools.items->task->cgroup : NULL;

	array_for_each(pool, &tasks->pools) {
		if (pool->task->cgroup != cgroup)
			return NULL;
	}
	return cgroup;
}

static void print_who(const struct page *page, const struct account *account)
{
	const struct shares *tasks = &account->tasks;
	const struct cgroup *cgroup = common_cgroup(tasks);
	size_t others = tasks->pools.nr ? tasks->tasks.nr - tasks->pools.items->nr_tasks : 0;

	if (!tasks->tasks.nr)
		fputs("no threads", page->file);
	else if (others && !page->why->filter->by_task)
		fprintf(page->file, "all %s threads", count_text(tasks->tasks.nr));
	else if (others)
		fprintf(page->file, "%s and %s other%s",
			printable(pool_text(tasks->pools.items)), count_text(others),
			plural(others));
	else
		fputs(printable(pool_text(tasks->pools.items)), page->file);
	if (cgroup)
		fprintf(page->file, "  cgroup %s", printable(cgroup_text(cgroup)));
}

static void print_span(const struct page *page)
{
	const struct filter *filter = page->why->filter;
	const struct model *model = page->model;

	fprintf(page->file, "  %s", duration_text(filter_length_ns(filter)));
	if (model->lost)
		fprintf(page->file, ", at least %s event%s lost\n", count_text(model->lost),
			plural(model->lost));
	else if (model->gaps || model->info->incomplete)
		fputs(", some events lost\n", page->file);
	else
		fputs(trace_is_whole(model) ? ", nothing lost\n" : "\n", page->file);
}

static void print_figures(const struct page *page, const struct account *account)
{
	const struct histogram *waits = &account->waits;

	fprintf(page->file, "ran %s   waited %s in %s wait%s", duration_text(account->run_ns),
		duration_text(waits->sum), count_text(waits->count), plural(waits->count));
	if (waits->count > 1)
		fprintf(page->file, "   p50 %s   p99 %s   max %s",
			duration_text(histogram_percentile(waits, 50)),
			duration_text(histogram_percentile(waits, 99)), duration_text(waits->max));
	fputc('\n', page->file);
	if (account->unknown_waits)
		fprintf(page->file, "left out: %s wait%s of unknown length\n",
			count_text(account->unknown_waits), plural(account->unknown_waits));
}

static char *describe_limits(const struct account *account)
{
	const struct limit *limit = account->limits.items;
	const char *more = account->limits.nr > 1 ? ", and others" : "";

	if (!limit->quota_us)
		return xasprintf("%s%s", cgroup_text(limit->cgroup), more);
	return xasprintf("%s: %s in each %s%s", cgroup_text(limit->cgroup),
			 round_text(limit->quota_us * NSEC_PER_USEC),
			 round_text(limit->period_us * NSEC_PER_USEC), more);
}

static char *describe_reason(const struct account *account, enum reason reason)
{
	const struct reason_detail *detail = &account->details[reason];
	const struct pool *pool = account->all.blame.pools.items;
	char *where, *text;

	if (reason == REASON_QUOTA)
		return describe_limits(account);
	if (reason == REASON_CONTENDED) {
		while (pool->task->interrupt)
			pool++;
		if (pool->own || !pool->task->cgroup || !pool->task->cgroup->parent)
			return xasprintf("%s %s", pool->name, duration_text(pool->ns));
		return xasprintf("%s (%s) %s", pool->name, cgroup_text(pool->task->cgroup),
				 duration_text(pool->ns));
	}
	where = describe_where(account, reason);
	if (reason_info[reason].status != TASK_SLEEPING || !detail->count)
		return where ?: xstrdup("");
	text = xasprintf("%s x %s%s%s", count_text(detail->count),
			 duration_text(account->time.ns[reason] / detail->count),
			 !where ? "" : detail->site ? " " : ", ", where ?: "");
	free(where);
	return text;
}

static void put_share(struct table *table, u64 ns, u64 total_ns)
{
	if (total_ns)
		table_real(table, (double)ns / total_ns);
	else
		table_null(table);
}

static int compare_reasons(const void *left, const void *right, void *times)
{
	const u64 *ns = ((const struct times *)times)->ns;
	const enum reason *a = left, *b = right;

	return compare_numbers(ns[*b], ns[*a]) ?: compare_numbers(*a, *b);
}

static void print_unrecorded(const struct page *page)
{
	const struct trace_info *info = page->model->info;
	bool quotas = info_has(info, TRACE_HAS_THROTTLING);
	bool interrupts = info_has(info, TRACE_HAS_INTERRUPTS);
	bool sleeps = info_has(info, TRACE_HAS_SLEEPS);

	if (!quotas || !interrupts || !sleeps)
		fprintf(page->file, "not recorded: %s%s%s%s%s\n", quotas ? "" : "quotas",
			!quotas && !(interrupts && sleeps) ? ", " : "",
			interrupts ? "" : "interrupts", !interrupts && !sleeps ? ", " : "",
			sleeps ? "" : "why threads slept");
}

/* What is a small part both of all the time and of the slow waits is left out. */
/* It ends the row. What does not fit goes on in rows of its own. */
static void put_where(struct table *table, size_t nr_columns, const char *where)
{
	char *text = xstrdup(printable(where ?: ""));

	for (char *rest = text;;) {
		size_t length = fold_length(rest, WHERE_WIDTH);
		char *line = rest;

		rest += length + strspn(rest + length, " ");
		line[length] = '\0';
		table_text(table, line);
		if (!*rest)
			break;
		for (size_t i = 1; i < nr_columns; i++)
			table_text(table, "");
	}
	free(text);
}

static void print_time(struct page *page, const struct account *account)
{
	char *slow = xasprintf(">%s", round_text(account->slow_ns));
	const struct column columns[] = {
		{ NULL, "time" },
		{ NULL, "total", COLUMN_DURATION },
		{ NULL, "share", COLUMN_SHARE },
		{ NULL, account->slow.waits ? slow : NULL, COLUMN_SHARE },
		{ NULL, "where", .max_width = WHERE_WIDTH },
	};
	struct table *table = table_open(&page->out, NULL, columns, ARRAY_SIZE(columns), 0);
	enum reason order[NR_REASONS];

	for_each_reason(reason)
		order[reason] = reason;
	qsort_r(order, NR_REASONS, sizeof(*order), compare_reasons, (void *)&account->time);
	fputc('\n', page->file);
	for (int i = 0; i < NR_REASONS; i++) {
		enum task_status status = reason_info[order[i]].status;
		u64 ns = account->time.ns[order[i]], slow_ns = account->slow.time.ns[order[i]];
		char *label, *where;

		if (ns <= (account->run_ns + account->waits.sum) / 200 &&
		    slow_ns <= account->slow.wait_ns / 100)
			continue;
		label = xasprintf("%s%s", status == TASK_WAITING ? "waiting: " :
					  status == TASK_SLEEPING && order[i] != REASON_ASLEEP ?
					  "asleep: " : "", reason_info[order[i]].label);
		where = describe_reason(account, order[i]);
		table_text(table, label);
		table_u64(table, ns);
		put_share(table, ns, account->life_ns);
		if (slow_ns)
			put_share(table, slow_ns, account->slow.wait_ns);
		else
			table_text(table, "");
		put_where(table, ARRAY_SIZE(columns), where);
		free(label);
		free(where);
	}
	table_close(table);
	print_unrecorded(page);
	free(slow);
}

static void put_blame(struct table *table, const struct account *account, const char *indent,
		      const char *who, u64 ns)
{
	char *text = xasprintf("%s%s", indent, who);

	table_text(table, text);
	table_u64(table, ns);
	put_share(table, ns, account->all.blame.ns);
	free(text);
}

/* Of the waiters' own threads, or else of the others in @cgroup. What is under 1% is left out. */
static void put_blame_group(struct table *table, const struct account *account, const char *title,
			    bool own, const struct cgroup *cgroup, u64 ns)
{
	u64 least_ns = max(account->all.blame.ns / 100, 1ULL);
	size_t nr_rows = 0;

	if (ns < least_ns)
		return;
	put_blame(table, account, "", title, ns);
	array_for_each(pool, &account->all.blame.pools) {
		if (pool->own != own || (!own && pool->task->cgroup != cgroup))
			continue;
		if (pool->ns < least_ns || nr_rows++ == MAX_ROWS)
			break;
		put_blame(table, account, "  ", pool_text(pool), pool->ns);
	}
}

static void print_blame(struct page *page, const struct account *account)
{
	static const struct column columns[] = {
		{ NULL, "who ran instead" },
		{ NULL, "time", COLUMN_DURATION },
		{ NULL, "share", COLUMN_SHARE },
	};
	struct table *table = table_open(&page->out, NULL, columns, ARRAY_SIZE(columns), 0);
	size_t nr_groups = 0;
	u64 own_ns = 0;

	fputc('\n', page->file);
	array_for_each(share, &account->cgroups)
		own_ns += share->own_ns;
	put_blame_group(table, account, "own threads", true, NULL, own_ns);
	array_for_each(share, &account->cgroups) {
		char *title = share->cgroup && share->cgroup->path ?
			      xasprintf("cgroup %s", cgroup_text(share->cgroup)) :
			      xstrdup(share->cgroup ? cgroup_text(share->cgroup) : "other threads");

		if (share->ns > share->own_ns && nr_groups++ < MAX_ROWS)
			put_blame_group(table, account, title, false, share->cgroup,
					share->ns - share->own_ns);
		free(title);
	}
	table_close(table);
}

struct term {
	const char *name;
	u64 ns;
	const struct pool *pool;	/* NULL for a cause */
};

static int compare_terms(const void *left, const void *right)
{
	const struct term *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: strcmp(a->name, b->name);
}

static bool has_namesake(const struct term terms[MAX_TERMS], const struct term *term)
{
	for (const struct term *other = terms; other < terms + MAX_TERMS; other++) {
		if (other != term && !strcmp(other->name, term->name))
			return true;
	}
	return false;
}

/* "= 76.3 ms throttled + 11.6 ms stress-ng-cpu" */
static void add_terms(struct strbuf *text, const struct incident *incident)
{
	ARRAY(struct term) terms = {};
	u64 whole_ns = times_sum(&incident->time), rest_ns = whole_ns;

	for_each_reason(reason) {
		if (reason_info[reason].cause != CAUSE_CONTENDED)
			array_push(&terms,
				   { reason_info[reason].label, incident->time.ns[reason] });
	}
	array_for_each(pool, &incident->blame.pools)
		array_push(&terms, { pool->name, pool->ns, pool });
	array_sort(&terms, compare_terms);
	for (size_t i = 0; i < MAX_TERMS && terms.items[i].ns > whole_ns / 100; i++) {
		const struct term *term = &terms.items[i];
		bool in_full = term->pool && (term->pool->task->interrupt ||
					      has_namesake(terms.items, term));

		strbuf_strings(text, i ? " + " : "= ", duration_text(term->ns), " ",
			       in_full ? pool_text(term->pool) : term->name);
		rest_ns -= term->ns;
	}
	if (rest_ns > whole_ns / 100)
		strbuf_strings(text, rest_ns < whole_ns ? " + " : "= ", duration_text(rest_ns),
			       " others");
	array_free(&terms);
}

static void print_incident(const struct page *page, const struct incident *incident, bool with_tid)
{
	const char *length = duration_text(times_sum(&incident->time));
	char *figures = with_tid ? xasprintf("tid %u  %7s ", incident->task->tid, length) :
				   xasprintf("%7s ", length);
	struct strbuf text = {};

	add_terms(&text, incident);
	strbuf_string(&text, incident->open ? ", and still waiting" : "");
	page_print_row(page, incident->start_ns, figures, strbuf_text(&text));
	strbuf_free(&text);
	free(figures);
}

static void print_incidents(const struct page *page, const struct account *account)
{
	fputs("\nworst waits\n", page->file);
	array_for_each(incident, &account->incidents) {
		if (incident != account->incidents.items &&
		    times_sum(&incident->time) < account->slow_ns && account->slow.waits)
			break;
		print_incident(page, incident, account->tasks.tasks.nr > 1);
	}
}

static void print_account(struct page *page, const struct account *account)
{
	/* Everyone is to blame for everyone's ordinary waits. */
	bool is_wanted = page->why->picked || page->why->filter->by_task;

	if (account->life_ns)
		print_time(page, account);
	fputc('\n', page->file);
	print_figures(page, account);
	if (account->all.blame.ns && is_wanted)
		print_blame(page, account);
	if (account->incidents.nr && (is_wanted || account->slow.waits))
		print_incidents(page, account);
}

static void print_inversions(const struct page *page)
{
	const struct why *why = page->why;

	fputs("\nworst inversions\n", page->file);
	for (size_t i = 0; i < min(why->inversions.nr, (size_t)why->options.nr_incidents); i++) {
		const struct inversion *inversion = &why->inversions.items[i];
		char *figures = xasprintf("%7s  ", duration_text(inversion->ns));
		char *text = xasprintf("%s slept on %s, which waited behind %s",
				       task_text(inversion->waiter), task_text(inversion->holder),
				       task_text(inversion->preempter));

		page_print_row(page, inversion->start_ns, figures, text);
		free(figures);
		free(text);
	}
}

/* The tables say the plain causes of the lead's waits. Of another subject, the worst is enough. */
static bool is_news(const struct page *page, const struct finding *finding)
{
	if (finding->kind == FINDING_YIELD_STORM)
		return true;
	if (finding->subject == page->why->lead)
		return finding->kind > FINDING_IDLE_CPU;
	return finding->subject != finding[-1].subject;
}

static void print_findings(const struct page *page)
{
	const struct why *why = page->why;
	size_t nr_printed = 0;

	for (size_t i = 1; i < why->findings.nr; i++) {
		if (!is_news(page, &why->findings.items[i]))
			continue;
		if (!nr_printed)
			fputc('\n', page->file);
		paragraph(page, nr_printed++ ? " " : "also", "%s", why->findings.items[i].headline);
	}
}

static void print_other_subjects(const struct page *page)
{
	size_t nr_printed = 0;

	for (size_t i = 0; i < page->why->nr_subjects; i++) {
		const struct account *subject = page->why->subjects[i];

		if (i == page->why->lead)
			continue;
		fprintf(page->file, nr_printed ? "%-*s" : "\n%-*s", LABEL_WIDTH,
			nr_printed ? "" : "next");
		print_who(page, subject);
		fprintf(page->file, "  waited %s   max %s\n", duration_text(subject->waits.sum),
			duration_text(subject->waits.max));
		nr_printed++;
	}
}

char *why_check_command(const struct advice *advice, const char *path)
{
	if (!advice->check)
		return NULL;
	return xasprintf("schedmon replay %s%s%s", advice->check,
			 !path ? "" : path[0] == '-' && path[1] ? " -- " : " ",
			 !path ? "" : escape(ESCAPE_SHELL, path));
}

static void print_advice(const struct page *page, const char *path)
{
	array_for_each(advice, &page->why->advice) {
		char *command = why_check_command(advice, path);

		fputc('\n', page->file);
		paragraph(page, "try", "%s", advice->text);
		if (advice->apply && strlen(advice->apply) <= TEXT_COLUMNS - LABEL_WIDTH)
			fprintf(page->file, "%-*s%s\n", LABEL_WIDTH, "apply", advice->apply);
		if (command)
			fprintf(page->file, "%-*s%s\n", LABEL_WIDTH, "check", command);
		free(command);
	}
}

void why_print_text(FILE *file, const struct why *why, const char *path)
{
	struct page page = { { file, OUTPUT_TEXT }, file, why, why->filter->observer.model };

	print_who(&page, why->subjects[why->lead]);
	print_span(&page);
	paragraph(&page, "", "%s", why->verdict);
	print_account(&page, why->subjects[why->lead]);
	if (why->inversions.nr)
		print_inversions(&page);
	print_other_subjects(&page);
	print_findings(&page);
	if (why->options.follow_wakers)
		page_print_wakers(&page);
	print_advice(&page, path);
}

void why_print_brief(FILE *file, const struct why *why)
{
	const struct account *account = why->subjects[why->lead];
	struct strbuf terms = {};

	fprintf(file, "  why    %s\n", printable(why->verdict));
	if (!account->incidents.nr)
		return;
	add_terms(&terms, account->incidents.items);
	fprintf(file, "  wait   %s %s\n", duration_text(times_sum(&account->incidents.items->time)),
		printable(strbuf_text(&terms)));
	strbuf_free(&terms);
}
