// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"
#include "base/error.h"
#include "kernel/capture.h"
#include "kernel/machine.h"
#include "kernel/user_stacks/user_stacks.h"

#define SAMPLE_INTERVAL_NS	NSEC_PER_SEC

static u64 lost_in_all(const struct capture *capture)
{
	u64 lost = 0;

	array_for_each(ring, &capture->device->rings)
		lost += ring->at.lost;
	return lost;
}

static void add_user_stacks(struct capture *capture, u64 until_ns)
{
	struct batch *batch = &capture->drain.batch;

	if (capture->device->user_stacks && capture->drain.sink)
		user_stacks_add(capture->device->user_stacks, batch,
				max(batch->watermark_ns + 1, capture->noted_ns), until_ns);
}

u64 capture_place_note(struct capture *capture, u64 time_ns)
{
	add_user_stacks(capture, time_ns);
	capture->noted_ns = max(capture->noted_ns, time_ns);
	return capture->noted_ns;
}

static int drain_now(struct capture *capture, u32 sync_flags)
{
	struct device *device = capture->device;
	struct drain *drain = &capture->drain;
	size_t nr_known = device->rings.nr;
	struct schedmon_sync sync;
	u64 visible_ns = 0;

	if (device_sync(device, sync_flags, &sync))
		return -1;
	/* A CPU that has just come online is read from its very first record. */
	for (size_t i = nr_known; i < device->rings.nr; i++)
		device->rings.items[i].at.counting = true;

	clockmap_forget(&drain->clocks, drain->batch.watermark_ns);
	clockmap_add(&drain->clocks, &sync.now, 0);
	if (sync.watermark.epoch)
		visible_ns = sync.watermark.ns;
	capture->now_ns = max(capture->now_ns, sync.now.ns);
	/* The open sleeps are notes too. */
	add_user_stacks(capture, capture->sleeps.open.nr ? capture->sleeps.looked.ns : sync.now.ns);
	return drain_rings(drain, device->rings.items, device->rings.nr, &sync.now, visible_ns) ?:
	       device_report_cursors(device);
}

int capture_start(struct capture *capture, struct device *device,
		  int (*sink)(const struct batch *batch, void *context), void *context)
{
	*capture = (struct capture){ .device = device, .sleeps.device = device };
	if (!device->config.enable)
		return pr_err("the module is disabled (run 'schedmon config --enable')");

	/* The open blocks are read and thrown away, to learn what each CPU is running. */
	array_for_each(ring, &device->rings) {
		u64 lost = ring->at.lost;

		ring_init(ring, &device->layout, ring->shared, ring->cpu, ring_head(ring));
		/* The module counts a reader's losses from its opening, over all its captures. */
		ring->at.lost = lost;
	}
	if (drain_now(capture, SCHEDMON_SYNC_NOW))
		return -1;
	array_for_each(ring, &device->rings) {
		u64 lost = ring->at.lost;

		/* What a budget has dropped before now is not this reader's loss. */
		ring_settle(ring, &capture->drain.batch);
		ring->at.lost = lost;
	}
	batch_clear(&capture->drain.batch);
	capture->drain.sleeps = &capture->sleeps;
	capture->drain.sink = sink;
	capture->drain.context = context;
	return 0;
}

struct dumping {
	struct capture *capture;
	int err;
};

static void take_dump(const void *records, size_t size, void *context)
{
	struct dumping *dumping = context;
	struct drain *drain = &dumping->capture->drain;

	if (dumping->err)
		return;
	batch_add_dump(&drain->batch, dumping->capture->now_ns, records, size);
	dumping->err = drain_flush_if_full(drain);
}

static int add_dump(struct capture *capture, enum schedmon_cmd command)
{
	struct dumping dumping = { capture };

	return client_dump(capture->device->client, command, take_dump, &dumping) ?: dumping.err;
}

static u64 reader_ns(const struct capture *capture)
{
	const struct user_stacks *stacks = capture->device->user_stacks;

	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
	       (stacks ? user_stacks_totals(stacks).unwinder_ns : 0);
}

static void add_sample(struct capture *capture, u64 probe_ns)
{
	struct record_cost record = {
		record_head(RECORD_COST, sizeof(record), 0),
		{ probe_ns - capture->start_probe_ns,
		  reader_ns(capture) - capture->start_reader_ns },
	};

	capture_place_note(capture, capture->now_ns);
	batch_add(&capture->drain.batch, CPU_UNKNOWN, capture->now_ns, &record.head);
	machine_sample_balance(&capture->drain.batch, capture->now_ns);
	capture->device->info.cost = record.cost;
	capture->sampled_ns = capture->now_ns;
}

static u64 probe_ns_in_all(const struct cpu_stats *stats)
{
	u64 ns = 0;

	array_for_each(cpu, &stats->cpus)
		ns += stats_total_cost(cpu).ns;
	return ns;
}

int capture_begin_piece(struct capture *capture)
{
	sleeps_free(&capture->sleeps);
	capture->start_ns = capture->now_ns;
	capture->start_reader_ns = reader_ns(capture);
	if (capture->device->user_stacks)
		user_stacks_forget(capture->device->user_stacks);
	capture->lost_before = lost_in_all(capture);
	if (client_get_cpus(capture->device->client, &capture->start_stats))
		return -1;
	capture->start_probe_ns = probe_ns_in_all(&capture->start_stats);
	add_sample(capture, capture->start_probe_ns);

	/* Readers take all that is at the watermark as complete, and the dumps are not yet. */
	capture->drain.batch.watermark_ns = capture->now_ns - 1;
	if (add_dump(capture, SCHEDMON_CMD_GET_CGROUPS) ||
	    add_dump(capture, SCHEDMON_CMD_GET_TASKS))
		return -1;
	array_for_each(ring, &capture->device->rings)
		ring_restate(ring, capture->now_ns, &capture->drain.batch);
	capture->drain.batch.watermark_ns = capture->now_ns;
	return 0;
}

int capture_drain(struct capture *capture)
{
	struct module_stats totals;

	if (drain_now(capture, 0))
		return -1;
	if (capture->now_ns - capture->sampled_ns < SAMPLE_INTERVAL_NS)
		return 0;
	if (client_get_totals(capture->device->client, &totals))
		return -1;
	add_sample(capture, stats_total_cost(&totals).ns);
	return 0;
}

int capture_catch_up(struct capture *capture)
{
	return sleeps_look(&capture->sleeps) ?: drain_now(capture, SCHEDMON_SYNC_NOW);
}

/* Both lists are in the order of the CPUs, and the later one has all of the earlier's. */
static void list_probe_costs(struct capture *capture, const struct cpu_stats *end)
{
	static const struct module_stats nothing;
	const struct cpu_stats *start = &capture->start_stats;
	size_t next = 0;

	capture->probe_costs.nr = 0;
	array_for_each(after, &end->cpus) {
		const struct module_stats *before = &nothing;

		if (next < start->cpus.nr && start->cpus.items[next].cpu == after->cpu)
			before = &start->cpus.items[next++];
		for (int probe = 0; probe < SCHEDMON_NR_PROBES; probe++) {
			const struct schedmon_cost *a = &after->costs[probe],
						   *b = &before->costs[probe];

			if (a->calls != b->calls)
				array_push(&capture->probe_costs,
					   { probe_names[probe], after->cpu, a->calls - b->calls,
					     a->cycles - b->cycles, a->ns - b->ns });
		}
	}
	capture->device->info.probe_costs = capture->probe_costs.items;
	capture->device->info.nr_probe_costs = capture->probe_costs.nr;
}

int capture_end_piece(struct capture *capture)
{
	struct schedmon_record tick = record_head(RECORD_TICK, sizeof(tick), 0);
	struct batch *batch = &capture->drain.batch;
	struct cpu_stats stats = {};
	int err;

	if (capture_catch_up(capture))
		return -1;
	array_for_each(ring, &capture->device->rings)
		ring_settle(ring, batch);
	err = device_report_cursors(capture->device) ?:
	      client_get_cpus(capture->device->client, &stats);
	if (!err) {
		list_probe_costs(capture, &stats);
		add_sample(capture, probe_ns_in_all(&stats));
	}
	array_free(&stats.cpus);

	/* Not every kernel can record a new quota, and a loss may have taken a task's name. */
	if (err || add_dump(capture, SCHEDMON_CMD_GET_CGROUPS) ||
	    (lost_in_all(capture) > capture->lost_before &&
	     add_dump(capture, SCHEDMON_CMD_GET_TASKS)))
		return -1;
	batch_add(batch, CPU_UNKNOWN, capture->now_ns, &tick);
	return drain_flush(&capture->drain);
}

void capture_free(struct capture *capture)
{
	drain_free(&capture->drain);
	sleeps_free(&capture->sleeps);
	array_free(&capture->start_stats.cpus);
	array_free(&capture->probe_costs);
}
