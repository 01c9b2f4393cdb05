// SPDX-License-Identifier: GPL-2.0-only
#include "base/units.h"
#include "output/json.h"
#include "output/table.h"
#include "views/queues.h"

static const struct column columns[] = {
	{ NULL, "time", COLUMN_SECONDS },
	{ "cpu", "cpu", COLUMN_NUMBER },
	{ "start_ns" },
	{ "duration_ns" },
	{ "busy_ns" },
	{ "idle_ns" },
	{ NULL, "busy", COLUMN_SHARE },
	{ "unknown_ns", "unknown", COLUMN_DURATION, .optional = true },
	{ "waiting_ns" },
	{ "mean_waiting", "queue", COLUMN_NUMBER },
	{ "max_waiting", "max", COLUMN_COUNT },
	{ "throttled_ns", "throttled", COLUMN_DURATION, .optional = true },
	{ "idle_while_waiting_ns", "wasted", COLUMN_DURATION },
	{ "migrations_in", "in", COLUMN_COUNT },
	{ "migrations_out", "out", COLUMN_COUNT },
	{ "migrations_net", "net", COLUMN_SIGNED },
	{ "balance_attempts", "attempts", COLUMN_COUNT, .optional = true },
	{ "balance_successes", "successes", COLUMN_COUNT, .optional = true },
	{ "balance_failures" },
	{ "balance_tasks_pulled" },
};

static void put_row(struct table *table, const struct queues *queues, u16 cpu, size_t interval,
		    const struct queue_figures *figures)
{
	const struct model *model = queues->observer.model;
	u64 start_ns = queues_start_ns(queues, interval);
	bool known = queue_is_known(figures);

	table_u64(table, start_ns - model->start_ns);
	table_u64(table, cpu);
	table_u64(table, start_ns);
	table_u64(table, queue_duration_ns(figures));
	table_u64(table, figures->busy_ns);
	table_u64(table, figures->idle_ns);
	if (known)
		table_real(table, (double)figures->busy_ns / queue_duration_ns(figures));
	else
		table_null(table);
	table_u64(table, figures->unknown_ns);
	table_u64(table, figures->waiting_ns);
	if (known)
		table_real(table, queue_mean(figures));
	else
		table_null(table);
	table_u64_if(table, known, figures->max_waiting);
	table_u64_if(table, model->info->has & TRACE_HAS_THROTTLING, figures->throttled_ns);
	table_u64_if(table, known, figures->idle_while_waiting_ns);
	table_u64_if(table, !model->info->migrations_unrecorded, figures->migrations_in);
	table_u64_if(table, !model->info->migrations_unrecorded, figures->migrations_out);
	if (model->info->migrations_unrecorded)
		table_null(table);
	else
		table_s64(table, figures->migrations_in - figures->migrations_out);
	table_u64_if(table, figures->has_balance, figures->balance.attempts);
	table_u64_if(table, figures->has_balance, balance_successes(&figures->balance));
	table_u64_if(table, figures->has_balance, figures->balance.failed);
	table_u64_if(table, figures->has_balance, figures->balance.tasks_pulled);
}

/* A row for each CPU: over all the time, or else in each interval. */
static void print_table(struct output *out, const char *key, const struct queues *queues,
			bool totals)
{
	struct column shown[ARRAY_SIZE(columns)];
	struct table *table;

	memcpy(shown, columns, sizeof(columns));
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		if (queues->has_balance && shown[i].key && strstr(shown[i].key, "balance"))
			shown[i].optional = false;
	}
	if (totals)
		shown[0].title = NULL;
	table = table_open(out, key, shown, ARRAY_SIZE(shown), 0);
	model_for_each_cpu(cpu, queues->observer.model) {
		struct queue_figures total = queues_total(queues, cpu->id);

		if (!filter_cpu(queues->filter, cpu->id))
			continue;
		if (totals)
			put_row(table, queues, cpu->id, 0, &total);
		for (size_t i = 0; !totals && i < queues->nr_intervals; i++)
			put_row(table, queues, cpu->id, i, queues_at(queues, cpu->id, i));
	}
	table_close(table);
}

static void print_text(struct output *out, const struct queues *queues)
{
	const struct filter *filter = queues->filter;

	fprintf(out->file, "Over %s\n", duration_text(filter_length_ns(filter)));
	print_table(out, NULL, queues, true);
	fprintf(out->file, "\nIn each %s\n", duration_text(queues->interval_ns));
	print_table(out, NULL, queues, false);
	fputs("\nqueue, max: how many threads were waiting for the CPU, on average and at most.\n"
	      "wasted: it was idle while a thread waited for a busy CPU. in, out, net: "
	      "migrations.\n",
	      out->file);
	if (queues->has_balance)
		fputs("attempts, successes: of the load balancer, since the sample before.\n",
		      out->file);
	else
		fputs("No samples of the load balancer here. For those, run\n"
		      "'sysctl kernel.sched_schedstats=1' before 'schedmon record'.\n", out->file);
}

static void print_json(struct output *out, const struct queues *queues)
{
	json_begin_object(out, NULL);
	json_write(out, "interval_ns", json_u64(queues->interval_ns));
	print_table(out, "cpus", queues, true);
	print_table(out, "intervals", queues, false);
	json_end(out);
}

void print_queues(struct output *out, const struct queues *queues)
{
	if (out->format == OUTPUT_JSON)
		print_json(out, queues);
	else if (out->format == OUTPUT_CSV)
		print_table(out, NULL, queues, false);
	else
		print_text(out, queues);
}
