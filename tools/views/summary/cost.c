// SPDX-License-Identifier: GPL-2.0-only
/* What measuring cost: in all, by probe and by CPU. */
#include "base/units.h"
#include "output/json.h"
#include "output/table.h"
#include "views/summary/summary.h"

static double share_of(const struct model *model, u64 ns, u32 nr_cpus)
{
	double cpu_time_ns = (double)(model->now_ns - model->start_ns) * nr_cpus;

	return cpu_time_ns ? ns / cpu_time_ns : 0;
}

/* A row with no probe is a CPU's sum, and one with CPU_UNKNOWN a probe's. */
static void print_costs(struct output *out, const struct filter *filter,
			const struct probe_cost *costs, size_t nr)
{
	static const struct column columns[] = {
		{ "probe", "probe", .optional = true },
		{ NULL, "cpu", .optional = true },
		{ "cpu" },
		{ "calls", "calls", COLUMN_COUNT },
		{ "cycles", "cycles", COLUMN_COUNT },
		{ "ns", "time", COLUMN_DURATION },
		{ NULL, "cycles/call", COLUMN_COUNT },
		{ NULL, "ns/call", COLUMN_COUNT },
		{ "share", "CPU time", COLUMN_SHARE },
	};
	struct table *table = table_open(out, "probes", columns, ARRAY_SIZE(columns), 0);
	const struct model *model = filter->observer.model;
	u32 nr_cpus = model_count_cpus(model);

	for (size_t i = 0; i < nr; i++) {
		const struct probe_cost *cost = &costs[i];
		bool one_cpu = cost->cpu != CPU_UNKNOWN;
		u64 calls = cost->calls ?: 1;

		if ((one_cpu && !filter_cpu(filter, cost->cpu)) ||
		    (out->format == OUTPUT_TEXT && !cost->calls && !cost->ns))
			continue;
		table_text(table, cost->probe);
		table_text(table, one_cpu ? count_text(cost->cpu) : NULL);
		table_u64(table, cost->cpu);
		table_u64(table, cost->calls);
		table_u64(table, cost->cycles);
		table_u64(table, cost->ns);
		table_u64_if(table, cost->calls, (cost->cycles + calls / 2) / calls);
		table_u64_if(table, cost->calls, (cost->ns + calls / 2) / calls);
		table_real(table, share_of(model, cost->ns, one_cpu ? 1 : nr_cpus));
	}
	table_close(table);
}

static int compare_by_cpu(const void *left, const void *right)
{
	const struct probe_cost *a = left, *b = right;

	return compare_numbers(a->cpu, b->cpu) ?: strcmp(a->probe ?: "", b->probe ?: "");
}

static int compare_by_time(const void *left, const void *right)
{
	const struct probe_cost *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_by_cpu(a, b);
}

static void print_cost_sums(struct output *out, const struct filter *filter, bool by_cpu)
{
	const struct trace_info *info = filter->observer.model->info;
	size_t nr = info->nr_probe_costs;
	struct probe_cost *costs = xmemdup(info->probe_costs, nr * sizeof(*costs));
	struct probe_cost *end = costs + nr, *sum = costs;

	for (struct probe_cost *cost = costs; cost < end; cost++) {
		if (by_cpu)
			cost->probe = NULL;
		else
			cost->cpu = CPU_UNKNOWN;
	}
	qsort(costs, nr, sizeof(*costs), compare_by_cpu);
	for (struct probe_cost *cost = costs + 1; cost < end; cost++) {
		if (compare_by_cpu(sum, cost)) {
			*++sum = *cost;
			continue;
		}
		sum->calls += cost->calls;
		sum->cycles += cost->cycles;
		sum->ns += cost->ns;
	}
	if (!by_cpu)
		qsort(costs, sum + 1 - costs, sizeof(*costs), compare_by_time);
	print_costs(out, filter, costs, sum + 1 - costs);
	free(costs);
}

void print_trace_cost(struct output *out, const struct filter *filter)
{
	const struct model *model = filter->observer.model;
	const struct trace_info *info = model->info;
	/* A file that was cut short has only its last sample. */
	u64 probe_ns = max(info->cost.probe_ns, model->cost.probe_ns);
	u64 reader_ns = max(info->cost.reader_ns, model->cost.reader_ns);
	double probe_share = share_of(model, probe_ns, model_count_cpus(model));
	double reader_share = share_of(model, reader_ns, model_count_cpus(model));

	if (!(info->has & TRACE_HAS_COST)) {
		if (out->format == OUTPUT_JSON)
			json_write(out, "cost", NULL);
		else
			fputs("\nThis format does not record what measuring cost.\n", out->file);
	} else if (out->format == OUTPUT_JSON) {
		json_begin_object(out, "cost");
		json_write(out, "probe_ns", json_u64(probe_ns));
		json_write(out, "probe_share", json_real(probe_share));
		json_write(out, "reader_ns", json_u64(reader_ns));
		json_write(out, "reader_share", json_real(reader_share));
		print_costs(out, filter, info->probe_costs, info->nr_probe_costs);
		json_end(out);
	} else {
		fprintf(out->file, "\nCost of measuring: probes %s (%s of all CPU time), ",
			duration_text(probe_ns), share_text(probe_share));
		fprintf(out->file, "reader %s (%s)\n", duration_text(reader_ns),
			share_text(reader_share));
		if (!info->nr_probe_costs)
			return;
		print_cost_sums(out, filter, false);
		fputc('\n', out->file);
		print_cost_sums(out, filter, true);
	}
}
