// SPDX-License-Identifier: GPL-2.0-only
/*
 * synth CPUS TASKS EVENTS OUT
 *
 * Writes a trace of a busy machine. At random times on each CPU, the running task wakes a random
 * sleeper and gives way to it. So the merged order has no pattern for a CPU or a cache to learn.
 */
#include "../tools/lib/random.h"
#include "base/parse.h"
#include "io/outfile.h"
#include "native/decode.h"
#include "native/write.h"

#define START_NS	NSEC_PER_SEC
#define FIRST_TID	1000
#define NICE_0_INFO	(120 << SCHEDMON_INFO_PRIO_SHIFT)

/* How long a CPU takes between events, on average. */
#define EVENT_NS	5000

struct cpu_state {
	u32 running;
	u64 now_ns;
};

struct machine {
	u32 nr_cpus;
	struct cpu_state *cpus;
	ARRAY(u32) sleepers;
	struct batch batch;
	struct native_writer writer;
	u64 random;
};

static int flush(struct machine *machine, u64 watermark_ns)
{
	int err;

	machine->batch.watermark_ns = watermark_ns;
	err = native_write_batch(&machine->writer, &machine->batch);
	batch_clear(&machine->batch);
	return err;
}

static int add_tasks(struct machine *machine, u32 nr_tasks)
{
	for (u32 i = 0; i < nr_tasks; i++) {
		struct schedmon_identity identity = {
			record_head(SCHEDMON_REC_IDENTITY, sizeof(identity),
				    SCHEDMON_IDENTITY_DUMP),
			.pid = FIRST_TID + i - i % 8,
		};

		identity.head.tid = FIRST_TID + i;
		snprintf(identity.name, sizeof(identity.name), "work-%u", i);
		batch_add(&machine->batch, CPU_UNKNOWN, START_NS, &identity.head);
		if (i < machine->nr_cpus)
			machine->cpus[i] = (struct cpu_state){ FIRST_TID + i, START_NS };
		else
			array_push(&machine->sleepers, FIRST_TID + i);
		if (machine->batch.heads.nr == CHUNK_GOOD_RECORDS && flush(machine, 0))
			return -1;
	}
	return 0;
}

static void add_event(struct machine *machine, u32 id, u8 type, u16 info, u32 tid)
{
	struct cpu_state *cpu = &machine->cpus[id];

	cpu->now_ns += random_below(&machine->random, 2 * EVENT_NS);
	batch_add(&machine->batch, id, cpu->now_ns,
		  &(struct schedmon_record){ type, 1, info, 0, cpu->running, tid });
}

/* Each CPU has its own share of the sleepers, so that a task's events are in order. */
static void run_cpu(struct machine *machine, u32 id, u64 until_ns)
{
	struct cpu_state *cpu = &machine->cpus[id];
	u32 share = machine->sleepers.nr / machine->nr_cpus;

	while (cpu->now_ns < until_ns) {
		u32 *sleeper = &machine->sleepers.items[id * share +
							random_below(&machine->random, share)];
		u32 woken = *sleeper;

		add_event(machine, id, SCHEDMON_REC_WAKING, id, woken);
		add_event(machine, id, SCHEDMON_REC_SWITCH, NICE_0_INFO | SCHEDMON_STATE_SLEEPING,
			  woken);
		*sleeper = cpu->running;
		cpu->running = woken;
	}
}

int main(int argc, char **argv)
{
	struct trace_info info = { .has = RECORDS_HAVE };
	u64 nr_cpus, nr_tasks, events, step_ns, end_ns;
	struct machine machine = {};
	struct outfile out;

	if (argc != 5 || parse_u64("CPUS", argv[1], 1, MAX_CPUS, &nr_cpus) ||
	    parse_u64("TASKS", argv[2], 2 * nr_cpus, 4000000, &nr_tasks) ||
	    parse_u64("EVENTS", argv[3], 1, U32_MAX, &events) || outfile_open(&out, argv[4]))
		return 2;
	info.nr_cpus = nr_cpus;
	machine.nr_cpus = nr_cpus;
	machine.cpus = xcalloc(nr_cpus, sizeof(*machine.cpus));
	if (native_write_start(&machine.writer, fileno(out.file), out.name, &info,
			       &(struct trace_settings){}) || add_tasks(&machine, nr_tasks))
		return 1;

	/* As the recorder's slices: a chunk's worth, and at least a block of each CPU. */
	step_ns = max(CHUNK_GOOD_RECORDS / nr_cpus, 250ULL) * EVENT_NS;
	end_ns = START_NS + events / nr_cpus * EVENT_NS;
	for (u64 now_ns = START_NS; now_ns < end_ns; now_ns += step_ns) {
		for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
			run_cpu(&machine, cpu, min(now_ns + step_ns, end_ns));
			if (machine.batch.heads.nr >= CHUNK_GOOD_RECORDS && flush(&machine, now_ns))
				return 1;
		}
		if (flush(&machine, min(now_ns + step_ns, end_ns)))
			return 1;
	}
	return native_write_end(&machine.writer, &info) || outfile_commit(&out);
}
