/* SPDX-License-Identifier: GPL-2.0-only */
/* Readings of the counters, the histogram and the cost. */
#ifndef SM_STATS_H
#define SM_STATS_H

#include "uapi/netlink.h"

#define SM_ALL_CPUS	(-1)

struct sm_stats {
	u64 elapsed_ns;
	u32 nr_cpus;
	u64 counters[SCHEDMON_NR_COUNTERS];
	u64 histogram[SCHEDMON_NR_BUCKETS];
	struct schedmon_cost costs[SCHEDMON_NR_PROBES];
};

int sm_stats_init(void);
void sm_stats_exit(void);
struct sm_stats *sm_stats_read(int cpu, bool since_reset);
void sm_stats_reset(void);

#endif
