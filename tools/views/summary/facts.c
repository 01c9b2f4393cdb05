// SPDX-License-Identifier: GPL-2.0-only
/* What there is to say of a finished trace as a whole. */
#include "analysis/doubts.h"
#include "base/date.h"
#include "base/units.h"
#include "output/escape.h"
#include "output/json.h"
#include "views/summary/summary.h"

#define COMMAND_WIDTH	86

static const struct {
	const char *key, *explanation;
} loss_causes[NR_LOSS_CAUSES] = {
	[LOSS_OVERRUN] = { "overrun", "a buffer was overwritten before it was read" },
	[LOSS_BUDGET] = { "budget", "a CPU was over its cost budget" },
	[LOSS_DISABLED] = { "disabled", "recording was off, or the machine was suspended" },
	[LOSS_DAMAGED] = { "damaged", "a part of the file is damaged" },
};

/* A time of the trace by the wall clock, or NULL if that is not known. */
#define wall_text(info, ns)                                                                        \
	((info)->wall_offset_ns ? date_text((info)->wall_offset_ns + (ns)) : NULL)

static void print_facts_json(struct output *out, const struct totals *totals, const char *doubts)
{
	const struct model *model = totals->observer.model;
	const struct trace_info *info = model->info;
	u64 start_ns = filter_start_ns(totals->filter);

	json_write(out, "format", json_text(info->format));
	json_write(out, "kernel", json_text(info->kernel));
	json_write(out, "hostname", json_text(info->hostname));
	json_write(out, "command", json_text(info->command));
	json_write(out, "command_tid", info->command_tid ? json_u64(info->command_tid) : NULL);
	json_write(out, "start_ns", json_u64(start_ns));
	json_write(out, "wall_start", json_text(wall_text(info, start_ns)));
	json_write(out, "wall_start_ns",
		   json_u64_if(info->wall_offset_ns, info->wall_offset_ns + start_ns));
	json_write(out, "duration_ns", json_u64(filter_length_ns(totals->filter)));
	json_write(out, "events", json_u64(totals->events));
	json_write(out, "switches", json_u64(totals->switches));
	json_write(out, "lost", json_u64(model->lost));
	json_write(out, "gaps", json_u64(model->gaps));
	json_begin_object(out, "loss");
	for (int cause = 0; cause < NR_LOSS_CAUSES; cause++) {
		struct json_object *loss = json_new_object();

		json_set(loss, "lost", json_u64(model->lost_by_cause[cause]));
		json_set(loss, "gaps", json_u64(model->gaps_by_cause[cause]));
		json_write(out, loss_causes[cause].key, loss);
	}
	json_end(out);
	json_write(out, "out_of_order", json_u64(model->out_of_order));
	json_write(out, "mismatched_switches", json_u64(model->mismatched_switches));
	json_write(out, "skipped_lines", json_u64(info->skipped_lines));
	json_write(out, "incomplete", json_flag(info->incomplete));
	json_write(out, "doubts", json_text(doubts));
}

static void print_origin(FILE *file, const struct model *model)
{
	const struct trace_info *info = model->info;
	u32 nr_cpus = model_count_cpus(model);

	fprintf(file, "%s: %s on %u CPU%s", printable(info->name),
		duration_text(model->now_ns - model->start_ns), nr_cpus, plural(nr_cpus));
	if (info->hostname)
		fprintf(file, " of %s", printable(info->hostname));
	if (info->kernel)
		fprintf(file, ", Linux %s", printable(info->kernel));
	fputc('\n', file);
	if (info->wall_offset_ns)
		fprintf(file, "From %s to %s\n", wall_text(info, model->start_ns),
			wall_text(info, model->now_ns));
	if (info->command) {
		const char *command = printable(info->command);
		int length = text_fit(command, COMMAND_WIDTH);

		fprintf(file, "Command: %.*s%s\n", length, command, command[length] ? "..." : "");
	}
}

static void print_faults(FILE *file, const struct model *model)
{
	const struct trace_info *info = model->info;

	for (int cause = 0; cause < NR_LOSS_CAUSES; cause++) {
		u64 lost = model->lost_by_cause[cause], gaps = model->gaps_by_cause[cause];

		if (lost)
			fprintf(file, "Lost at least %s event%s", count_text(lost), plural(lost));
		else if (gaps)
			fprintf(file, "Lost an unknown number of events");
		if (gaps)
			fprintf(file, " in %s gap%s", count_text(gaps), plural(gaps));
		if (lost || gaps)
			fprintf(file, ": %s.\n", loss_causes[cause].explanation);
	}
	if (model->mismatched_switches)
		fprintf(file, "Mismatched switches: %s. The slice before each is unknown time.\n",
			count_text(model->mismatched_switches));
	if (model->out_of_order)
		fprintf(file, "Events out of order: %s.\n", count_text(model->out_of_order));
	if (info->skipped_lines)
		fprintf(file, "Lines that could not be read: %s.\n",
			count_text(info->skipped_lines));
}

static void print_facts_text(struct output *out, const struct totals *totals, const char *doubts)
{
	const struct model *model = totals->observer.model;
	const struct filter *filter = totals->filter;

	print_origin(out->file, model);
	fprintf(out->file, "%s event%s, %s switch%s", count_text(totals->events),
		plural(totals->events), count_text(totals->switches),
		totals->switches == 1 ? "" : "es");
	if (filter->spec->by_cpu)
		fprintf(out->file, " on the chosen CPUs");
	if (filter->spec->from.given || filter->spec->to.given)
		fprintf(out->file, " from +%s s to +%s s",
			seconds_text(filter_start_ns(filter) - model->start_ns, 6),
			seconds_text(filter_end_ns(filter) - model->start_ns, 6));
	fprintf(out->file, "%s\n", trace_is_whole(model) ? ", nothing lost" : "");
	print_faults(out->file, model);
	if (doubts)
		fprintf(out->file, "These figures are in doubt. %s\n", doubts);
}

void print_trace_facts(struct output *out, const struct totals *totals)
{
	char *doubts = trace_doubts(totals->observer.model);

	if (out->format == OUTPUT_JSON)
		print_facts_json(out, totals, doubts);
	else
		print_facts_text(out, totals, doubts);
	free(doubts);
}
