// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's ring writer against the tools' reader. Record n of a CPU has n as its tid, and its
 * length, its content and its time follow from n, so each can be checked wherever it turns up.
 */
#include <pthread.h>

#include "kselftest_harness.h"
#include "kernel/drain.h"
#include "lib/random.h"
#include "lib/ring_writer.h"

#define NR_BLOCKS	16
#define TEST_RECORD	100
#define START_TICKS	1000000ULL
#define START_NS	(5 * NSEC_PER_SEC)

/* Two ticks in a nanosecond, so that times are exact. */
#define KHZ		2000000
#define TICKS_APART	20

static const struct schedmon_info layout = {
	.ring_size = (1 + NR_BLOCKS) * SM_BLOCK_SIZE,
	.blocks_offset = SM_BLOCK_SIZE,
	.block_size = SM_BLOCK_SIZE,
	.nr_blocks = NR_BLOCKS,
};

struct rig {
	void *memory;
	struct sm_ring writer;
	struct ring reader;
	u64 ticks;
	/* What has been checked. */
	u64 expected, read, lost, faults;
};

static struct schedmon_clock clock_at(u64 ticks)
{
	return (struct schedmon_clock){ ticks, START_NS + (ticks - START_TICKS) / 2, 1, KHZ };
}

static u8 slots_of(u64 number)
{
	return random_below(&number, 8) ? 1 : 1 + random_below(&number, 70);
}

/* Now and then there is a silence too long for a delta. */
static u64 ticks_of(u64 number)
{
	return START_TICKS + (number + 1) * TICKS_APART + number / 5000 * (1ULL << 34);
}

static void rig_init(struct rig *rig, u16 cpu)
{
	struct schedmon_clock start = clock_at(START_TICKS);

	*rig = (struct rig){ .memory = xzalloc(layout.ring_size), .ticks = START_TICKS };
	sm_ring_init(&rig->writer, rig->memory, rig->memory + layout.blocks_offset, NR_BLOCKS);
	sm_ring_open(&rig->writer, &start, cpu, 0, 0);
	ring_init(&rig->reader, &layout, rig->memory, cpu, 1);
	rig->reader.at.counting = true;
}

static void write_next(struct rig *rig)
{
	u64 number = rig->writer.records, now = ticks_of(number);
	u32 size = slots_of(number) * SCHEDMON_SLOT_SIZE;
	struct schedmon_clock clock = clock_at(now);
	struct schedmon_record *record;
	struct sm_place place;

	if (!sm_place_fits(sm_ring_place(&rig->writer, now), size))
		sm_ring_open(&rig->writer, &clock, rig->reader.cpu, 0, 0);
	place = sm_ring_place(&rig->writer, now);
	record = sm_place_record(place);
	memset(record, (u8)number, size);
	*record = (struct schedmon_record){ TEST_RECORD, slots_of(number), .tid = number };
	sm_ring_commit(&rig->writer, place, size);
	__atomic_store_n(&rig->ticks, now, __ATOMIC_RELEASE);
}

static void check_record(struct rig *rig, const struct batch_cursor *cursor)
{
	const struct schedmon_record *head = &cursor->record.head;
	u64 number = rig->expected;

	if (head->type == RECORD_LOSS) {
		rig->lost += ((const struct record_loss *)&cursor->record)->events;
		rig->expected += ((const struct record_loss *)&cursor->record)->events;
	} else if (head->type != RECORD_RUNNING) {
		rig->faults += head->type != TEST_RECORD || head->tid != number ||
			       head->slots != slots_of(number) ||
			       cursor->time_ns != clock_at(ticks_of(number)).ns;
		for (size_t i = sizeof(*head); i < head->slots * sizeof(*head); i++)
			rig->faults += ((const u8 *)&cursor->record)[i] != (u8)number;
		rig->expected++;
		rig->read++;
	}
}

struct checker {
	struct rig *rigs;
	u64 watermark_ns;
	u64 early;		/* records from before a watermark that was given */
};

static int check_batch(const struct batch *batch, void *context)
{
	struct batch_cursor cursor = { .batch = batch };
	struct checker *checker = context;

	while (batch_next(&cursor)) {
		check_record(&checker->rigs[cursor.cpu], &cursor);
		checker->early += cursor.time_ns < checker->watermark_ns;
	}
	checker->watermark_ns = batch->watermark_ns;
	return 0;
}

static void read_up_to(struct rig *rig, struct drain *drain, u64 ticks)
{
	struct schedmon_clock cut = clock_at(ticks);

	clockmap_forget(&drain->clocks, drain->batch.watermark_ns);
	clockmap_add(&drain->clocks, &cut, 0);
	drain_rings(drain, &rig->reader, 1, &cut, 0);
	drain_flush(drain);
}

TEST(what_is_read_plus_what_is_lost_is_what_was_written)
{
	u64 seeds_with_loss = 0;

	for (u64 seed = 0; seed < 60; seed++) {
		u64 random = seed, longest_burst = seed % 3 ? 4000 : 100;
		struct rig rig;
		struct checker checker = { &rig };
		struct drain drain = { .sink = check_batch, .context = &checker };

		rig_init(&rig, 0);
		for (int round = 0; round < 40; round++) {
			for (u64 burst = random_below(&random, longest_burst); burst; burst--)
				write_next(&rig);
			/* Some cuts fall before the last few records. */
			read_up_to(&rig, &drain,
				   max(rig.ticks - 2 * random_below(&random, 50), START_TICKS));
		}
		read_up_to(&rig, &drain, rig.ticks);

		ASSERT_EQ(0, rig.faults + checker.early) TH_LOG("seed %llu", seed);
		ASSERT_EQ(rig.writer.records, rig.read + rig.lost);
		ASSERT_EQ(rig.lost, rig.reader.at.lost);
		if (longest_burst == 100)
			ASSERT_EQ(0, rig.lost);
		seeds_with_loss += !!rig.lost;
		drain_free(&drain);
		free(rig.memory);
	}
	ASSERT_EQ(40, seeds_with_loss);
}

#define RACED_RECORDS	1000000

static void *write_many(void *data)
{
	for (int i = 0; i < RACED_RECORDS; i++)
		write_next(data);
	return NULL;
}

TEST(a_reader_that_races_the_writer_gives_no_torn_record)
{
	struct rig rig;
	struct checker checker = { &rig };
	struct drain drain = { .sink = check_batch, .context = &checker };
	pthread_t writer;
	u64 ticks;

	rig_init(&rig, 0);
	ASSERT_EQ(0, pthread_create(&writer, NULL, write_many, &rig));
	do {
		ticks = __atomic_load_n(&rig.ticks, __ATOMIC_ACQUIRE);
		read_up_to(&rig, &drain, ticks);
	} while (ticks < ticks_of(RACED_RECORDS - 1));
	pthread_join(writer, NULL);

	ASSERT_EQ(0, rig.faults + checker.early);
	ASSERT_EQ(RACED_RECORDS, rig.read + rig.lost);
	drain_free(&drain);
	free(rig.memory);
}

TEST(a_copy_holds_the_newest_records)
{
	struct rig rig;
	struct checker checker = { &rig };
	struct drain drain = { .sink = check_batch, .context = &checker };
	void *copy;

	rig_init(&rig, 0);
	for (int i = 0; i < 3000; i++)
		write_next(&rig);
	copy = ring_copy(&rig.reader, &layout, 0);
	for (int i = 0; i < 3000; i++)
		write_next(&rig);
	ring_init(&rig.reader, &layout, copy, 0, 1);
	rig.reader.at.counting = true;
	read_up_to(&rig, &drain, rig.ticks);

	ASSERT_EQ(0, rig.faults);
	ASSERT_EQ(3000, rig.read + rig.lost);
	ASSERT_GT(rig.read, 300);
	drain_free(&drain);
	free(copy);
	free(rig.memory);
}

TEST(a_quiet_cpu_holds_the_watermark_back_until_it_is_known_to_be_quiet)
{
	struct schedmon_clock cut = clock_at(ticks_of(99));
	struct rig rigs[2];
	struct checker checker = { rigs };
	struct drain drain = { .sink = check_batch, .context = &checker };
	struct ring readers[2];

	for (int cpu = 0; cpu < 2; cpu++) {
		rig_init(&rigs[cpu], cpu);
		readers[cpu] = rigs[cpu].reader;
	}
	for (int i = 0; i < 200; i++)
		write_next(&rigs[0]);
	for (int i = 0; i < 10; i++)
		write_next(&rigs[1]);
	clockmap_add(&drain.clocks, &cut, 0);

	drain_rings(&drain, readers, 2, &cut, 0);
	ASSERT_EQ(clock_at(ticks_of(9)).ns, drain.batch.watermark_ns);
	drain_rings(&drain, readers, 2, &cut, clock_at(ticks_of(50)).ns);
	ASSERT_EQ(clock_at(ticks_of(50)).ns, drain.batch.watermark_ns);
	drain_rings(&drain, readers, 2, &cut, U64_MAX);
	ASSERT_EQ(cut.ns, drain.batch.watermark_ns);
	drain_flush(&drain);
	ASSERT_EQ(100, rigs[0].read);

	drain_free(&drain);
	free(rigs[0].memory);
	free(rigs[1].memory);
}

TEST_HARNESS_MAIN
