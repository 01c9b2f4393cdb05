// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rings are copied, and the copies read twice. A trace must start by saying who everyone is,
 * but a snapshot learns that only later: from the dump of the living, and from the last records of
 * the dead. So the first reading gathers those, and the second writes the trace.
 */
#include "base/date.h"
#include "base/map.h"
#include "io/outfile.h"
#include "kernel/drain.h"
#include "kernel/sleeps.h"
#include "kernel/snapshot.h"
#include "native/write.h"

/* A block's pair of clocks is a little off, which over a short line would skew the time. */
#define PAIR_SPACING_NS		(50 * NSEC_PER_MSEC)
#define COST_SAMPLES		100

/* The earliest record of one type about one task or cgroup. */
struct first_record {
	u64 time_ns;		/* U64_MAX for one from a dump */
	struct schedmon_record record[];
};

struct snapshot {
	struct device *device;
	ARRAY(struct ring) rings;	/* over the copies, and at the trace's start */
	struct drain drain;
	struct sleeps sleeps;
	struct schedmon_clock start, end;
	struct map firsts;
	struct native_writer writer;
};

/* Keys of @firsts that are no record's type: the first identity that tells of each of these. */
enum { FIRST_IN_AUTOGROUP = SCHEDMON_REC_USER, FIRST_PROCESS_MOVE, FIRST_PROCESS_AUTOGROUP };

static u64 key_of(u8 type, u64 id)
{
	return (u64)type << 56 | (id & (U64_MAX >> 8));
}

static void keep_under(struct snapshot *snapshot, u64 key, const union whole_record *whole,
		       u64 time_ns)
{
	struct first_record *first = map_get(&snapshot->firsts, key);
	size_t size = whole->head.slots * sizeof(whole->head);

	if (first && first->time_ns <= time_ns)
		return;
	first = xmalloc(sizeof(*first) + size);
	first->time_ns = time_ns;
	memcpy(first->record, whole, size);
	free(map_put(&snapshot->firsts, key, first));
}

static void keep_if_first(struct snapshot *snapshot, const union whole_record *whole, u64 time_ns)
{
	const struct schedmon_identity *identity = (const void *)whole;
	u8 type = whole->head.type;

	if (type == SCHEDMON_REC_CGROUP || type == SCHEDMON_REC_SETTINGS)
		keep_under(snapshot, key_of(type, ((const struct schedmon_cgroup *)whole)->id),
			   whole, time_ns);
	if (type == SCHEDMON_REC_IDENTITY || type == SCHEDMON_REC_PRIORITY ||
	    type == SCHEDMON_REC_AFFINITY || type == SCHEDMON_REC_NAMESPACES)
		keep_under(snapshot, key_of(type, whole->head.tid), whole, time_ns);
	if (type != SCHEDMON_REC_IDENTITY)
		return;
	if (identity->autogroup)
		keep_under(snapshot, key_of(FIRST_IN_AUTOGROUP, identity->autogroup), whole,
			   time_ns);
	if (identity->flags & SCHEDMON_TASK_MOVES_ALL)
		keep_under(snapshot, key_of(FIRST_PROCESS_MOVE, identity->pid), whole, time_ns);
	if (whole->head.info == SCHEDMON_IDENTITY_AUTOGROUP)
		keep_under(snapshot, key_of(FIRST_PROCESS_AUTOGROUP, identity->pid), whole,
			   time_ns);
}

static int gather_batch(const struct batch *batch, void *context)
{
	struct batch_cursor cursor = { .batch = batch };

	while (batch_next(&cursor))
		keep_if_first(context, &cursor.record,
			      cursor.cpu == CPU_UNKNOWN ? U64_MAX : cursor.time_ns);
	return 0;
}

static void take_dump(const void *records, size_t size, void *context)
{
	struct snapshot *snapshot = context;

	batch_add_dump(&snapshot->drain.batch, 0, records, size);
}

/* Before the rings are copied: a task that dies in between is then in both, and not in neither. */
static int gather_dumps(struct snapshot *snapshot)
{
	struct client *client = snapshot->device->client;

	snapshot->sleeps.device = snapshot->device;
	if (client_dump(client, SCHEDMON_CMD_GET_CGROUPS, take_dump, snapshot) ||
	    client_dump(client, SCHEDMON_CMD_GET_TASKS, take_dump, snapshot) ||
	    sleeps_look(&snapshot->sleeps))
		return -1;
	gather_batch(&snapshot->drain.batch, snapshot);
	batch_clear(&snapshot->drain.batch);
	return 0;
}

/* Puts the ring's pairs of clocks on the map, and gives false if it has no block. */
static bool survey_ring(struct snapshot *snapshot, struct ring *ring, struct schedmon_block *oldest)
{
	struct schedmon_block header;
	u64 seq = ring_head(ring);

	for (; ring_block_header(ring, seq, &header); seq--) {
		clockmap_add(&snapshot->drain.clocks, &header.clock, PAIR_SPACING_NS);
		*oldest = header;
	}
	ring->at.seq = seq + 1;
	return seq < ring_head(ring);
}

/* A ring that has not wrapped has all that its CPU ever did, however late that began. */
static void find_start(struct snapshot *snapshot)
{
	struct schedmon_clock earliest = snapshot->end, wrapped = {};
	struct schedmon_block oldest = {};

	clockmap_add(&snapshot->drain.clocks, &snapshot->end, 0);
	array_for_each(ring, &snapshot->rings) {
		if (!survey_ring(snapshot, ring, &oldest))
			continue;
		if (clock_compare(&oldest.clock, &earliest) < 0)
			earliest = oldest.clock;
		if (oldest.seq > 1 && clock_compare(&oldest.clock, &wrapped) > 0)
			wrapped = oldest.clock;
	}
	snapshot->start = wrapped.epoch ? wrapped : earliest;
	if (clock_compare(&snapshot->start, &snapshot->end) > 0)
		snapshot->start = snapshot->end;
}

/* The moment at about @ns, which is no later than the end. */
static struct schedmon_clock moment_at(const struct snapshot *snapshot, u64 ns)
{
	struct schedmon_clock moment = snapshot->start;

	array_for_each(pair, &snapshot->drain.clocks.pairs)
		if (pair->ns <= ns && clock_compare(pair, &moment) > 0)
			moment = *pair;
	if (ns > moment.ns)
		moment.ticks += (__uint128_t)(ns - moment.ns) * moment.khz / NSEC_PER_MSEC;
	return clock_compare(&moment, &snapshot->end) < 0 ? moment : snapshot->end;
}

static u64 time_of(const struct snapshot *snapshot, const struct schedmon_clock *moment)
{
	return clockmap_ns(&snapshot->drain.clocks, moment->epoch, moment->ticks);
}

static int copy_rings(struct snapshot *snapshot, u64 since_ns)
{
	struct device *device = snapshot->device;
	struct schedmon_sync sync;

	if (device_sync(device, SCHEDMON_SYNC_NOW, &sync))
		return -1;
	snapshot->end = sync.now;
	array_for_each(ring, &device->rings)
		ring_init(array_add(&snapshot->rings), &device->layout,
			  ring_copy(ring, &device->layout, since_ns), ring->cpu, 1);
	find_start(snapshot);
	snapshot->start = moment_at(snapshot, since_ns);

	/* What comes before the start is read for the state that it leaves, and thrown away. */
	drain_rings(&snapshot->drain, snapshot->rings.items, snapshot->rings.nr, &snapshot->start,
		    U64_MAX);
	batch_clear(&snapshot->drain.batch);
	return 0;
}

static void gather_rings(struct snapshot *snapshot)
{
	struct ring *rings = xmemdup(snapshot->rings.items, snapshot->rings.nr * sizeof(*rings));
	u64 watermark_ns = snapshot->drain.batch.watermark_ns;

	snapshot->drain.sink = gather_batch;
	snapshot->drain.context = snapshot;
	drain_rings(&snapshot->drain, rings, snapshot->rings.nr, &snapshot->end, U64_MAX);
	drain_flush(&snapshot->drain);
	snapshot->drain.batch.watermark_ns = watermark_ns;
	free(rings);
}

/* Whether @first is the best guess of how things were at the start. */
static bool holds_from_start(const struct snapshot *snapshot, struct first_record *first)
{
	struct schedmon_record *record = first->record;
	const struct first_record *identity;

	if (record->type == SCHEDMON_REC_CGROUP || record->type == SCHEDMON_REC_SETTINGS)
		return true;
	identity = map_get(&snapshot->firsts, key_of(SCHEDMON_REC_IDENTITY, record->tid));
	if (!identity || identity->record->info == SCHEDMON_IDENTITY_FORK)
		return false;
	/* Any other priority or affinity is a change, from something that is not known. */
	if (record->type == SCHEDMON_REC_PRIORITY || record->type == SCHEDMON_REC_AFFINITY)
		return first->time_ns == U64_MAX ||
		       (first->time_ns == identity->time_ns &&
			identity->record->info == SCHEDMON_IDENTITY_DEATH);
	return true;
}

/* The identity kept under that key, if it is from no later than @time_ns; or NULL. */
static const struct schedmon_identity *identity_by(const struct snapshot *snapshot, u8 kind, u32 id,
						   u64 time_ns)
{
	const struct first_record *first = map_get(&snapshot->firsts, key_of(kind, id));

	return first && first->time_ns <= time_ns ? (const void *)first->record : NULL;
}

/* Takes out of an identity from @time_ns the changes that were made since the start. */
static void backdate(const struct snapshot *snapshot, struct schedmon_identity *identity,
		     u64 time_ns)
{
	const struct schedmon_identity *earlier;

	if (identity->head.info == SCHEDMON_IDENTITY_MOVE ||
	    identity_by(snapshot, FIRST_PROCESS_MOVE, identity->pid, time_ns))
		identity->cgroup_id = 0;
	identity->head.info = SCHEDMON_IDENTITY_DUMP;

	earlier = identity_by(snapshot, FIRST_PROCESS_AUTOGROUP, identity->pid, time_ns);
	if (earlier)
		identity->autogroup = earlier->autogroup;
	earlier = identity_by(snapshot, FIRST_IN_AUTOGROUP, identity->autogroup, U64_MAX);
	identity->flags &= SCHEDMON_TASK_KTHREAD;
	if (earlier)
		identity->flags |= earlier->flags & ~0U << SCHEDMON_TASK_NICE_SHIFT;
}

static int add_opening(struct snapshot *snapshot, u8 type, u64 start_ns)
{
	map_for_each(entry, &snapshot->firsts) {
		struct first_record *first = entry->value;
		union whole_record whole;

		if (entry->key >> 56 != type || !holds_from_start(snapshot, first))
			continue;
		memcpy(&whole, first->record, first->record->slots * sizeof(struct slot));
		if (type == SCHEDMON_REC_IDENTITY)
			backdate(snapshot, (struct schedmon_identity *)&whole, first->time_ns);
		batch_add(&snapshot->drain.batch, CPU_UNKNOWN, start_ns, &whole.head);
		if (drain_flush_if_full(&snapshot->drain))
			return -1;
	}
	return 0;
}

static int write_batch(const struct batch *batch, void *context)
{
	struct snapshot *snapshot = context;

	return native_write_batch(&snapshot->writer, batch);
}

static u64 cost_cycles(const struct snapshot *snapshot)
{
	u64 cycles = 0;

	array_for_each(ring, &snapshot->rings)
		cycles += ring->at.cost_cycles;
	return cycles;
}

/* The rings keep the cost only at the start of each block, and not by probe. */
static int write_records(struct snapshot *snapshot, struct trace_info *info)
{
	u64 start_ns = time_of(snapshot, &snapshot->start), start_cycles = cost_cycles(snapshot);
	u64 step_ns = max((snapshot->end.ns - start_ns) / COST_SAMPLES, 100 * NSEC_PER_MSEC);
	struct record_cost cost = { record_head(RECORD_COST, sizeof(cost), 0) };
	struct schedmon_clock cut = snapshot->start;
	struct drain *drain = &snapshot->drain;

	for (u64 ns = start_ns + step_ns; clock_compare(&cut, &snapshot->end); ns += step_ns) {
		cut = moment_at(snapshot, ns);
		if (drain_rings(drain, snapshot->rings.items, snapshot->rings.nr, &cut, U64_MAX))
			return -1;
		cost.cost.probe_ns = (__uint128_t)(cost_cycles(snapshot) - start_cycles) *
				     NSEC_PER_MSEC / snapshot->device->config.cycles_khz;
		batch_add(&drain->batch, CPU_UNKNOWN, drain->batch.watermark_ns, &cost.head);
	}
	info->cost = cost.cost;
	return 0;
}

static int write_trace(struct snapshot *snapshot, int fd, const char *name)
{
	static const u8 opening_types[] = {
		SCHEDMON_REC_CGROUP, SCHEDMON_REC_SETTINGS, SCHEDMON_REC_IDENTITY,
		SCHEDMON_REC_NAMESPACES, SCHEDMON_REC_PRIORITY, SCHEDMON_REC_AFFINITY,
	};
	struct schedmon_record tick = record_head(RECORD_TICK, sizeof(tick), 0);
	struct trace_info info = snapshot->device->info;
	u64 start_ns = time_of(snapshot, &snapshot->start);
	struct drain *drain = &snapshot->drain;

	info.wall_offset_ns = wall_clock_offset_ns();
	drain->sink = write_batch;
	drain->sleeps = &snapshot->sleeps;
	drain->batch.watermark_ns = start_ns - 1;
	if (native_write_start(&snapshot->writer, fd, name, &info, &snapshot->device->settings))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(opening_types); i++)
		if (add_opening(snapshot, opening_types[i], start_ns))
			return -1;
	array_for_each(ring, &snapshot->rings)
		ring_restate(ring, start_ns, &drain->batch);
	drain->batch.watermark_ns = start_ns;
	if (write_records(snapshot, &info))
		return -1;

	array_for_each(ring, &snapshot->rings)
		ring_settle(ring, &drain->batch);
	batch_add(&drain->batch, CPU_UNKNOWN, drain->batch.watermark_ns, &tick);
	return drain_flush(drain) ?: native_write_end(&snapshot->writer, &info);
}

static int write_and_measure(struct snapshot *snapshot, int fd, const char *name,
			     struct snapshot_result *result)
{
	int err;

	gather_rings(snapshot);
	err = write_trace(snapshot, fd, name);
	*result = (struct snapshot_result){
		time_of(snapshot, &snapshot->start), snapshot->end.ns,
		snapshot->writer.tally.events, snapshot->writer.bytes,
	};
	return err;
}

static int write_file(struct snapshot *snapshot, const char *path, struct snapshot_result *result)
{
	struct outfile out;

	if (outfile_open_private(&out, path))
		return -1;
	if (write_and_measure(snapshot, fileno(out.file), out.name, result) ||
	    outfile_publish(&out, ".old")) {
		outfile_abort(&out);
		return -1;
	}
	return outfile_commit(&out);
}

static void release(struct snapshot *snapshot)
{
	array_for_each(ring, &snapshot->rings)
		free((void *)ring->shared);
	array_free(&snapshot->rings);
	map_free_values(&snapshot->firsts);
	drain_free(&snapshot->drain);
	sleeps_free(&snapshot->sleeps);
	native_writer_free(&snapshot->writer);
}

/* The rings are copied before the disk is touched, which can take longer than they last. */
int snapshot_save(struct device *device, const char *path, u64 since_ns,
		  struct snapshot_result *result)
{
	struct snapshot snapshot = { .device = device };
	int err = gather_dumps(&snapshot) ?: copy_rings(&snapshot, since_ns) ?:
		  write_file(&snapshot, path, result);

	release(&snapshot);
	return err;
}

int snapshot_write(struct device *device, int fd, const char *name, u64 since_ns,
		   struct snapshot_result *result)
{
	struct snapshot snapshot = { .device = device };
	int err = gather_dumps(&snapshot) ?: copy_rings(&snapshot, since_ns) ?:
		  write_and_measure(&snapshot, fd, name, result);

	release(&snapshot);
	return err;
}

bool snapshot_is_urgent(const struct device *device, u64 since_ns)
{
	struct schedmon_block header;

	array_for_each(ring, &device->rings) {
		u64 head = ring_head(ring), half = ring->nr_blocks / 2;

		if (head > half &&
		    (!ring_block_header(ring, head - half, &header) || header.clock.ns > since_ns))
			return true;
	}
	return false;
}
