// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>

#include "kernel/machine.h"

#define CPU_FOLDER	"/sys/devices/system/cpu/cpu%u"

/* A domain's line has a group of figures for each of three kinds of idleness. */
#define IDLE_KINDS	3

static int read_number(const char *path)
{
	FILE *file = fopen(path, "re");
	int value;

	if (!file)
		return -1;
	if (fscanf(file, "%d", &value) != 1)
		value = -1;
	fclose(file);
	return value;
}

static int read_topology(u32 cpu, const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), CPU_FOLDER "/topology/%s", cpu, name);
	return read_number(path);
}

static int find_node(u32 cpu)
{
	char pattern[128];
	glob_t found;
	int node = -1;

	snprintf(pattern, sizeof(pattern), CPU_FOLDER "/node[0-9]*", cpu);
	if (!glob(pattern, 0, NULL, &found))
		node = atoi(strrchr(found.gl_pathv[0], '/') + strlen("/node"));
	globfree(&found);
	return node;
}

struct cpu_topology *machine_topology(u32 nr_cpus)
{
	struct cpu_topology *topology = xcalloc(nr_cpus, sizeof(*topology));

	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		topology[cpu] = (struct cpu_topology){
			read_topology(cpu, "core_id"), read_topology(cpu, "physical_package_id"),
			find_node(cpu),
		};
	return topology;
}

/* Version 17 names the domain before its CPU mask, and splits the imbalance into four figures. */
static void add_domain(struct event_balance *balance, char *line, int version)
{
	int words_before = version >= 17 ? 3 : 2, group = version >= 17 ? 11 : 8;
	int gained = version >= 17 ? 7 : 4;
	char *word;

	for (int i = -words_before; i < IDLE_KINDS * group && (word = strsep(&line, " ")); i++) {
		u64 value = i >= 0 ? strtoull(word, NULL, 10) : 0;

		if (i % group == 0)
			balance->attempts += value;
		else if (i % group == 1)
			balance->balanced += value;
		else if (i % group == 2)
			balance->failed += value;
		else if (i % group == gained)
			balance->tasks_pulled += value;
	}
}

void machine_parse_balance(FILE *schedstat, struct batch *batch, u64 time_ns)
{
	struct record_balance record = {};
	char *line = NULL;
	size_t size = 0;
	unsigned int cpu;
	int version;

	if (fscanf(schedstat, "version %d", &version) != 1 || version < 15 || version > 17)
		return;
	while (getline(&line, &size, schedstat) > 0) {
		if (sscanf(line, "cpu%u", &cpu) == 1 && cpu < MAX_CPUS) {
			if (record.head.type)
				batch_add(batch, CPU_UNKNOWN, time_ns, &record.head);
			record = (struct record_balance){
				record_head(RECORD_BALANCE, sizeof(record), cpu)
			};
		} else if (!strncmp(line, "domain", strlen("domain"))) {
			add_domain(&record.balance, line, version);
		}
	}
	if (record.head.type)
		batch_add(batch, CPU_UNKNOWN, time_ns, &record.head);
	free(line);
}

void machine_sample_balance(struct batch *batch, u64 time_ns)
{
	FILE *schedstat;

	if (read_number("/proc/sys/kernel/sched_schedstats") != 1)
		return;
	schedstat = fopen("/proc/schedstat", "re");
	if (!schedstat)
		return;
	machine_parse_balance(schedstat, batch, time_ns);
	fclose(schedstat);
}
