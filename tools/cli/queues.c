// SPDX-License-Identifier: GPL-2.0-only
/* schedmon queues: each CPU's queue, and the balance between CPUs, over time. */
#include "analysis/queues.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "output/json.h"
#include "output/table.h"

#define DEFAULT_INTERVALS	20
#define MAX_INTERVALS		100000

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

static u64 interval_ns;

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

	printf("Over %s\n", duration_text(filter_length_ns(filter)));
	print_table(out, NULL, queues, true);
	printf("\nIn each %s\n", duration_text(queues->interval_ns));
	print_table(out, NULL, queues, false);
	puts("\nqueue, max: how many threads were waiting for the CPU, on average and at most.\n"
	     "wasted: it was idle while a thread waited for a busy CPU. in, out, net: migrations.");
	if (queues->has_balance)
		puts("attempts, successes: of the load balancer, since the sample before.");
	else
		puts("No samples of the load balancer here. For those, run\n"
		     "'sysctl kernel.sched_schedstats=1' before 'schedmon record'.");
}

static void print_json(struct output *out, const struct queues *queues)
{
	json_begin_object(out, NULL);
	json_write(out, "interval_ns", json_u64(queues->interval_ns));
	print_table(out, "cpus", queues, true);
	print_table(out, "intervals", queues, false);
	json_end(out);
}

static int report_too_many(const struct queues *queues)
{
	return pr_err("that is more than %s intervals "
		      "(try --interval %lluus, %sor --from and --to)",
		      count_text(queues->max_intervals),
		      DIV_ROUND_UP(queues->interval_ns, NSEC_PER_USEC),
		      queues->max_intervals < MAX_INTERVALS ? "--cpu, " : "");
}

static int run_queues(int argc, char **argv)
{
	struct queues queues = {};
	struct reading reading;
	int ret;

	ret = reading_open(&reading, argv[0], READ_CHOOSE_FIRST);
	if (ret)
		goto close;
	queues_attach(&queues, reading.filter, interval_ns,
		      interval_ns ? MAX_INTERVALS : DEFAULT_INTERVALS);
	ret = reading_run(&reading);
	if (ret)
		goto close;

	if (interval_ns && queues.interval_ns != interval_ns)
		ret = report_too_many(&queues);
	else if (chosen_format == OUTPUT_JSON)
		print_json(&reading.output, &queues);
	else if (chosen_format == OUTPUT_CSV)
		print_table(&reading.output, NULL, &queues, false);
	else
		print_text(&reading.output, &queues);
close:
	reading_close(&reading);
	queues_free(&queues);
	return ret;
}

static const struct cli_option options[] = {
	OPT_DURATION('i', "interval", "the time that a row covers (default: at most 20 rows a CPU)",
		     &interval_ns, 1),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command queues_command = {
	.name = "queues",
	.summary = "show each CPU's queue and the load balancing, over time",
	.operands = "[FILE]",
	.description =
		"For each CPU over time, show the length of its queue, how long it was idle\n"
		"while threads waited for other CPUs, and the migrations to and from it. A\n"
		"trace that was recorded with kernel.sched_schedstats=1 adds the load\n"
		"balancer's attempts. FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon queues\n"
		"schedmon queues --cpu 0-3 --interval 10ms --from 4.5s --to 4.7s\n"
		"schedmon queues --interval 100ms --csv > queues.csv\n",
	.options = options,
	.max_operands = 1,
	.run = run_queues,
};
