/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's netlink commands. */
#ifndef KERNEL_CLIENT_H
#define KERNEL_CLIENT_H

#include "base/array.h"
#include "native/batch.h"
#include "uapi/netlink.h"

/* In a change of settings, a member with this value is left as it is. */
#define CONFIG_UNCHANGED	U32_MAX

struct module_config {
	u32 enable;
	u32 cost_sample;
	u32 budget_ppm;
	u32 sleep_min_us;
	/* These cannot be changed. */
	u32 buffer_kb;
	u32 clock;		/* enum schedmon_clock_source */
	u32 cycles_khz;
	char version[32];
};

/* Since the module was loaded. */
struct module_stats {
	u32 cpu;		/* CPU_UNKNOWN for the totals */
	u32 nr_cpus;
	u64 uptime_ns;
	u64 counters[SCHEDMON_NR_COUNTERS];
	u64 histogram[SCHEDMON_NR_BUCKETS];
	struct schedmon_cost costs[SCHEDMON_NR_PROBES];
};

struct cpu_stats {
	ARRAY(struct module_stats) cpus;
};

struct client;

struct counter_info {
	const char *name;
	enum schedmon_kind kind;
	const char *unit;
	const char *meaning;
};

extern const struct counter_info counter_infos[SCHEDMON_NR_COUNTERS];
extern const char *const probe_names[SCHEDMON_NR_PROBES];

/* The module must be loaded. */
struct client *client_open(void);
void client_close(struct client *client);

int client_get_config(struct client *client, struct module_config *config);
int client_set_config(struct client *client, const struct module_config *change);
int client_get_totals(struct client *client, struct module_stats *totals);
/* Replaces what @stats holds. */
int client_get_cpus(struct client *client, struct cpu_stats *stats);

/* Passes the records of each task or cgroup, as SCHEDMON_CMD_GET_TASKS or _CGROUPS gives them. */
int client_dump(struct client *client, enum schedmon_cmd command,
		void (*take)(const void *records, size_t size, void *context), void *context);

/* The same for SCHEDMON_CMD_GET_SLEEPS. */
int client_dump_sleeps(struct client *client, u64 from_ticks, u64 to_ticks,
		       void (*take)(const void *records, size_t size, void *context),
		       void *context);

/* Points @frames at the text that SCHEDMON_CMD_GET_STACK gives, which the caller frees. */
int client_get_stack(struct client *client, u32 id, char **frames);

static inline const char *clock_name(enum schedmon_clock_source clock)
{
	return clock == SCHEDMON_CLOCK_COUNTER ? "counter" : "monotonic";
}

/* What all the probes have cost. */
struct schedmon_cost stats_total_cost(const struct module_stats *stats);

#endif
