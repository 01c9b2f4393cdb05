// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/sites.h"
#include "base/units.h"
#include "output/escape.h"
#include "output/table.h"
#include "views/stacks.h"

static const struct site no_site;

/* A semicolon would end the frame. */
static void put_frame(FILE *file, const char *before, const char *frame)
{
	fputs(before, file);
	for (const char *text = printable(frame); *text; text++)
		fputc(*text == ';' ? ':' : *text, file);
}

static void put_stack(FILE *file, const struct stack *stack)
{
	for (u32 i = stack ? stack->nr_frames : 0; i--;)
		put_frame(file, ";", stack->frames[i]);
}

/* "name;outer;...;inner", to be freed. */
static char *fold(const struct stack_total *total)
{
	const struct site *site = total->site ?: &no_site;
	char *text;
	size_t size;
	FILE *file = xcheck(open_memstream(&text, &size));

	put_frame(file, "", *total->task->name ? total->task->name : "<unnamed>");
	put_stack(file, site->user);
	put_stack(file, site->kernel);
	if (!site->kernel && site->call)
		put_frame(file, ";", site->call);
	else if (!site->kernel)
		fprintf(file, ";[%s]", reason_info[total->reason].label);
	fclose(file);
	return xcheck(text);
}

static size_t count_shown(const struct stacks *stacks, size_t top)
{
	return min(top ?: SIZE_MAX, stacks->totals.nr);
}

struct folded {
	char *frames;
	u64 ns;
};

static int compare_folded(const void *left, const void *right)
{
	const struct folded *a = left, *b = right;

	return strcmp(a->frames, b->frames);
}

/* Sleeps on different objects can have the same frames. */
void stacks_print_folded(FILE *file, const struct stacks *stacks, size_t top)
{
	ARRAY(struct folded) lines = {};

	for (size_t i = 0; i < count_shown(stacks, top); i++)
		array_push(&lines, { fold(&stacks->totals.items[i]), stacks->totals.items[i].ns });
	array_sort(&lines, compare_folded);
	array_for_each(line, &lines) {
		if (line < array_last(&lines) && !compare_folded(line, line + 1))
			line[1].ns += line->ns;
		else
			fprintf(file, "%s %llu\n", line->frames, line->ns);
		free(line->frames);
	}
	array_free(&lines);
}

static void print_frames(FILE *file, const struct stack *stack)
{
	for (u32 i = 0; stack && i < stack->nr_frames; i++)
		fprintf(file, "    %s\n", printable(stack->frames[i]));
}

static void print_total(FILE *file, const struct stacks *stacks, const struct stack_total *total)
{
	const struct site *site = total->site ?: &no_site;
	char *where = site_text(site);

	fprintf(file, "\n%s  %s  %s: %s%s%s, %s time%s\n", duration_text(total->ns),
		share_text((double)total->ns / stacks->ns),
		printable(task_name(total->task) ?: "<unnamed>"), reason_info[total->reason].label,
		where ? " in " : "", printable(where ?: ""), count_text(total->count),
		plural(total->count));
	print_frames(file, site->kernel);
	if (site->user)
		fputs("    --\n", file);
	print_frames(file, site->user);
	free(where);
}

static void print_text(FILE *file, const struct stacks *stacks, size_t nr)
{
	fprintf(file, "%s off the CPU, in %s stack%s", duration_text(stacks->ns),
		count_text(stacks->totals.nr), plural(stacks->totals.nr));
	if (nr < stacks->totals.nr)
		fprintf(file, ": the %s largest (--top 0 shows all)", count_text(nr));
	fputc('\n', file);
	for (size_t i = 0; i < nr; i++)
		print_total(file, stacks, &stacks->totals.items[i]);
}

static void put_frames(struct table *table, const struct stack *stack)
{
	struct json_object *array = stack ? json_new_array() : NULL;

	for (u32 i = 0; stack && i < stack->nr_frames; i++)
		json_append(array, json_text(stack->frames[i]));
	table_json(table, array);
}

static void print_rows(struct output *out, const char *key, const struct stacks *stacks, size_t nr)
{
	bool json = out->format == OUTPUT_JSON;
	const struct column columns[] = {
		{ "name" }, { "reason" }, { "ns" }, { "count" }, { "call" }, { "object" },
		{ "function" }, { json ? "kernel" : "frames" }, { "user" },
	};
	struct table *table = table_open(out, key, columns, ARRAY_SIZE(columns) - !json, 0);

	for (const struct stack_total *total = stacks->totals.items; nr--; total++) {
		const struct site *site = total->site ?: &no_site;

		table_text(table, task_name(total->task));
		table_text(table, reason_info[total->reason].key);
		table_u64(table, total->ns);
		table_u64(table, total->count);
		table_text(table, site->call);
		table_text(table, site->object);
		table_text(table, site_function(site));
		if (json) {
			put_frames(table, site->kernel);
			put_frames(table, site->user);
		} else {
			char *frames = fold(total);

			table_text(table, frames);
			free(frames);
		}
	}
	table_close(table);
}

void stacks_print(struct output *out, const char *key, const struct stacks *stacks, size_t top)
{
	if (out->format == OUTPUT_TEXT)
		print_text(out->file, stacks, count_shown(stacks, top));
	else
		print_rows(out, key, stacks, count_shown(stacks, top));
}
