// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes keep as few counters as they can, and the rest are derived here. That also makes the
 * sums in uapi/counters.h hold in every reading, though nothing stops the probes for one.
 */
#include <linux/mutex.h>
#include <linux/slab.h>

#include "clock.h"
#include "cpu.h"
#include "stats.h"

#define KIND(id, name, kind, ...) SCHEDMON_KIND_##kind,

static const enum schedmon_kind kinds[] = { SCHEDMON_COUNTERS(KIND) };

static const enum schedmon_counter reasons[] = {
	[SCHEDMON_STATE_RUNNABLE] = SCHEDMON_COUNTER_PREEMPTED,
	[SCHEDMON_STATE_PREEMPTED] = SCHEDMON_COUNTER_PREEMPTED,
	[SCHEDMON_STATE_YIELDED] = SCHEDMON_COUNTER_YIELDED,
	[SCHEDMON_STATE_THROTTLED] = SCHEDMON_COUNTER_THROTTLED,
	[SCHEDMON_STATE_SLEEPING] = SCHEDMON_COUNTER_SLEPT,
	[SCHEDMON_STATE_BLOCKED] = SCHEDMON_COUNTER_BLOCKED,
	[SCHEDMON_STATE_IO_WAIT] = SCHEDMON_COUNTER_BLOCKED,
	[SCHEDMON_STATE_IDLE] = SCHEDMON_COUNTER_SLEPT,
	[SCHEDMON_STATE_STOPPED] = SCHEDMON_COUNTER_OTHER,
	[SCHEDMON_STATE_TRACED] = SCHEDMON_COUNTER_OTHER,
	[SCHEDMON_STATE_PARKED] = SCHEDMON_COUNTER_OTHER,
	[SCHEDMON_STATE_DEAD] = SCHEDMON_COUNTER_OTHER,
	[SM_FROM_IDLE] = SCHEDMON_COUNTER_FROM_IDLE,
};

static u64 load_ns;

/* Guards these: each CPU's reading at the last reset, its time, and a reading to work in. */
static DEFINE_MUTEX(stats_lock);
static struct sm_stats __percpu *baselines;
static u64 reset_ns;
static struct sm_stats scratch;

#define COUNTER(id) stats->counters[SCHEDMON_COUNTER_##id]

static void read_cpu(const struct sm_cpu *cpu, struct sm_stats *stats)
{
	int i;

	memset(stats, 0, sizeof(*stats));
	for (i = 0; i < ARRAY_SIZE(reasons); i++) {
		u64 count = READ_ONCE(cpu->switches[i]);

		stats->counters[reasons[i]] += count;
		COUNTER(SWITCHES) += count;
	}
	for (i = 0; i < SCHEDMON_NR_BUCKETS; i++) {
		stats->histogram[i] = READ_ONCE(cpu->histogram[i]);
		COUNTER(WAITS) += stats->histogram[i];
	}
	for (i = 0; i < SCHEDMON_NR_PROBES; i++) {
		stats->costs[i].calls = READ_ONCE(cpu->meters[i].calls);
		stats->costs[i].cycles = READ_ONCE(cpu->meters[i].cycles);
		stats->costs[i].ns = sm_cycles_to_ns(stats->costs[i].cycles);
	}
	COUNTER(WAKEUPS_LOCAL) = READ_ONCE(cpu->wakeups_local);
	COUNTER(WAKEUPS_REMOTE) = READ_ONCE(cpu->wakeups_remote);
	COUNTER(WAKEUPS) = COUNTER(WAKEUPS_LOCAL) + COUNTER(WAKEUPS_REMOTE);
	COUNTER(MIGRATIONS) = atomic64_read(&cpu->migrations_in);
	COUNTER(MIGRATIONS_OUT) = atomic64_read(&cpu->migrations_out);
	COUNTER(MIGRATION_BALANCE) = COUNTER(MIGRATIONS) - COUNTER(MIGRATIONS_OUT);
	COUNTER(WAIT_NS) = READ_ONCE(cpu->wait_ns);
	COUNTER(UNKNOWN_WAITS) = READ_ONCE(cpu->unknown_waits);
	COUNTER(RECORDS) = READ_ONCE(cpu->ring.records);
	COUNTER(DROPPED) = READ_ONCE(cpu->ring.shared->dropped);
	COUNTER(LOST) = READ_ONCE(cpu->lost);
	COUNTER(BACKLOG_MAX_BYTES) = READ_ONCE(cpu->backlog_max_blocks) * SM_BLOCK_SIZE;
	COUNTER(READER_NS) = READ_ONCE(cpu->reader_ns);
	COUNTER(TASK_MISSES) = READ_ONCE(cpu->task_misses);
	COUNTER(THROTTLE_MISSES) = READ_ONCE(cpu->throttle_misses);
	COUNTER(THROTTLES) = READ_ONCE(cpu->quota.nr_ended);
	COUNTER(THROTTLED_NS) = READ_ONCE(cpu->quota.throttled_ns);
}

/* Adds @part, times @sign, to @total. A peak cannot be taken away again. */
static void fold(struct sm_stats *total, const struct sm_stats *part, s64 sign)
{
	int i;

	for (i = 0; i < SCHEDMON_NR_COUNTERS; i++) {
		if (kinds[i] == SCHEDMON_KIND_PEAK)
			total->counters[i] = max(total->counters[i], part->counters[i]);
		else
			total->counters[i] += sign * part->counters[i];
	}
	for (i = 0; i < SCHEDMON_NR_BUCKETS; i++)
		total->histogram[i] += sign * part->histogram[i];
	for (i = 0; i < SCHEDMON_NR_PROBES; i++) {
		total->costs[i].calls += sign * part->costs[i].calls;
		total->costs[i].cycles += sign * part->costs[i].cycles;
		total->costs[i].ns += sign * part->costs[i].ns;
	}
}

/* Reads one CPU, or SM_ALL_CPUS. Returns what the caller must kfree(), or NULL. */
struct sm_stats *sm_stats_read(int cpu, bool since_reset)
{
	const struct cpumask *cpus = cpu == SM_ALL_CPUS ? &sm_ring_cpus : cpumask_of(cpu);
	struct sm_stats *stats = kzalloc(sizeof(*stats), GFP_KERNEL);
	unsigned int id;

	if (!stats)
		return NULL;
	mutex_lock(&stats_lock);
	for_each_cpu_and(id, cpus, &sm_ring_cpus) {
		read_cpu(sm_cpu_with_ring(id), &scratch);
		fold(stats, &scratch, 1);
		if (since_reset)
			fold(stats, per_cpu_ptr(baselines, id), -1);
		stats->nr_cpus++;
	}
	stats->elapsed_ns = ktime_get_ns() - (since_reset ? reset_ns : load_ns);
	mutex_unlock(&stats_lock);
	return stats;
}

void sm_stats_reset(void)
{
	unsigned int id;

	mutex_lock(&stats_lock);
	sm_for_each_ring(id)
		read_cpu(sm_cpu_with_ring(id), per_cpu_ptr(baselines, id));
	reset_ns = ktime_get_ns();
	mutex_unlock(&stats_lock);
}

int sm_stats_init(void)
{
	load_ns = ktime_get_ns();
	reset_ns = load_ns;
	baselines = alloc_percpu_gfp(struct sm_stats, GFP_KERNEL | __GFP_NOWARN);
	return baselines ? 0 : -ENOMEM;
}

void sm_stats_exit(void)
{
	free_percpu(baselines);
}
