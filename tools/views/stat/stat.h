/* SPDX-License-Identifier: GPL-2.0-only */
/* The views of one reading of the module's counters. */
#ifndef VIEWS_STAT_STAT_H
#define VIEWS_STAT_STAT_H

#include <stdio.h>

#include "analysis/cgroup_totals.h"
#include "kernel/client.h"

#define COUNTER(stats, id)	((stats)->counters[SCHEDMON_COUNTER_##id])

struct stat_reading {
	struct module_config config;
	struct module_stats totals;
	struct cpu_stats each;
};

void stat_print_text(FILE *file, const struct stat_reading *now, bool per_cpu);
/* One line of rates since @before, or a line for each CPU. */
void stat_print_rates(FILE *file, const struct stat_reading *now, const struct stat_reading *before,
		      bool per_cpu, bool heading);
void stat_print_json(FILE *file, const struct stat_reading *now, bool one_line);
void stat_print_prometheus(FILE *file, const struct stat_reading *now, bool per_cpu);

/* More in Prometheus's format. */
void stat_print_cgroups(FILE *file, const struct cgroup_totals *totals);
void stat_print_heading(FILE *file, const char *name, const char *type, const char *help);

/* The share of CPU time that @ns is, of what @stats covers. */
static inline double stat_share(const struct module_stats *stats, u64 ns)
{
	return ns / ((double)max(stats->uptime_ns, 1ULL) * max(stats->nr_cpus, 1U));
}

#endif
