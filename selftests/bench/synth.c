// SPDX-License-Identifier: GPL-2.0-only
/*
 * synth CPUS TASKS EVENTS OUT
 *
 * Writes a recording of a busy container host: pools of threads in cgroups, some of them under a
 * quota; a few hogs; queues two deep; migrations; wakeups by interrupts; and short-lived processes.
 * Which CPU acts next is random, so the merged order has no pattern for a CPU or a cache to learn.
 */
#include "../tools/lib/random.h"
#include "base/list.h"
#include "base/parse.h"
#include "io/outfile.h"
#include "native/decode.h"
#include "native/write.h"

#define START_NS	NSEC_PER_SEC
#define FIRST_TID	1000
#define NICE_0_INFO	(120 << SCHEDMON_INFO_PRIO_SHIFT)
#define POOL_SIZE	50
#define ROOT_CGROUP	1
#define FIRST_POD	10
#define QUOTA_US	200000
#define PERIOD_US	100000
#define QUEUE_DEPTH	2
#define TURN_NS		(200 * NSEC_PER_USEC)	/* on average */
#define THROTTLE_NS	(30 * NSEC_PER_MSEC)

struct thread {
	struct list queue;
	u32 tid, pid, cpu, cgroup;
	bool hog;
	u32 turns_left;		/* of a short-lived one */
	char name[SCHEDMON_NAME_SIZE];
};

struct processor {
	struct thread *running;
	struct list waiters;
	u32 nr_waiting;
	u32 throttled;		/* a cgroup, or 0 */
	u64 throttled_until_ns;
	struct batch records;
};

static struct processor *cpus;
static u64 nr_cpus, nr_events, nr_waiting, now_ns = START_NS, seed;
static u32 next_tid = FIRST_TID;
static ARRAY(struct thread *) sleepers;
static struct batch batch;
static struct native_writer writer;

static bool one_in(u64 n)
{
	return !random_below(&seed, n);
}

static u32 tid_of(const struct thread *thread)
{
	return thread ? thread->tid : TID_IDLE;
}

static bool has_quota(u32 cgroup)
{
	return cgroup % 10 == 3;
}

static void add(u32 cpu, struct schedmon_record *record, u32 tid)
{
	record->tid = tid;
	if (cpu == CPU_UNKNOWN)
		return batch_add(&batch, cpu, now_ns, record);
	record->running = tid_of(cpus[cpu].running);
	batch_add(&cpus[cpu].records, cpu, now_ns, record);
	nr_events++;
}

static void add_short(u32 cpu, u8 type, u16 info, u32 tid)
{
	add(cpu, &(struct schedmon_record){ type, 1, info }, tid);
}

static void add_identity(u32 cpu, const struct thread *thread, u16 cause)
{
	struct schedmon_identity record = {
		record_head(SCHEDMON_REC_IDENTITY, sizeof(record), cause),
		thread->pid, 1, thread->tid, thread->tid, thread->cgroup,
	};

	memcpy(record.name, thread->name, sizeof(record.name));
	add(cpu, &record.head, thread->tid);
}

static void add_cgroup(u32 id)
{
	union {
		struct schedmon_cgroup cgroup;
		char bytes[sizeof(struct schedmon_cgroup) + SCHEDMON_SLOT_SIZE];
	} record = { .bytes = "" };

	record.cgroup = (struct schedmon_cgroup){
		record_head(SCHEDMON_REC_CGROUP, sizeof(record), 0), id,
		id == ROOT_CGROUP ? 0 : ROOT_CGROUP, has_quota(id) ? QUOTA_US : 0, PERIOD_US, 100,
	};
	sprintf(record.bytes + sizeof(record.cgroup), id == ROOT_CGROUP ? "/" : "/pod%u", id);
	add(CPU_UNKNOWN, &record.cgroup.head, SCHEDMON_NO_TID);
}

static void add_throttle(u32 cpu, u8 type, u32 tid)
{
	struct schedmon_throttle record = {
		record_head(type, sizeof(record), cpu), cpus[cpu].throttled, QUOTA_US, PERIOD_US,
	};

	add(cpu, &record.head, tid);
}

/* As the recorder's chunks: a run of each CPU. */
static int flush(u64 watermark_ns)
{
	int err;

	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		struct batch_cursor cursor = { &cpus[cpu].records };

		while (batch_next(&cursor))
			batch_add(&batch, cpu, cursor.time_ns, &cursor.record.head);
		batch_clear(&cpus[cpu].records);
	}
	batch.watermark_ns = watermark_ns;
	err = native_write_batch(&writer, &batch);
	batch_clear(&batch);
	return err;
}

static int populate(u32 nr_tasks)
{
	static const char *const programs[] = { "java", "nginx", "postgres", "envoy", "redis" };

	add_cgroup(ROOT_CGROUP);
	for (u32 i = 0; i < nr_tasks; i++, next_tid++) {
		struct thread *thread = xmalloc(sizeof(*thread));
		u32 pool = i / POOL_SIZE, member = i % POOL_SIZE;

		*thread = (struct thread){ {}, next_tid, next_tid - member, i % nr_cpus,
					   FIRST_POD + pool, i < nr_cpus / 4 };
		snprintf(thread->name, sizeof(thread->name), "%s-%u",
			 thread->hog ? "batch" : programs[pool % ARRAY_SIZE(programs)], member);
		if (!member)
			add_cgroup(thread->cgroup);
		add_identity(CPU_UNKNOWN, thread, SCHEDMON_IDENTITY_DUMP);
		array_push(&sleepers, thread);
		if (batch.heads.nr >= CHUNK_GOOD_RECORDS && flush(0))
			return -1;
	}
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		list_init(&cpus[cpu].waiters);
		add_short(cpu, RECORD_RUNNING, 0, SCHEDMON_NO_TID);
	}
	return 0;
}

static void enqueue(u32 cpu, struct thread *thread)
{
	thread->cpu = cpu;
	list_add_tail(&thread->queue, &cpus[cpu].waiters);
	cpus[cpu].nr_waiting++;
	nr_waiting++;
}

static struct thread *dequeue(struct processor *cpu)
{
	list_for_each(struct thread, thread, &cpu->waiters, queue) {
		if (thread->cgroup == cpu->throttled)
			continue;
		list_del(&thread->queue);
		cpu->nr_waiting--;
		nr_waiting--;
		return thread;
	}
	return NULL;
}

static void wake_one(u32 cpu)
{
	struct thread **slot = &sleepers.items[random_below(&seed, sleepers.nr)], *thread = *slot;
	u32 context = cpus[cpu].running && !one_in(5) ? CONTEXT_TASK : CONTEXT_HARDIRQ;
	u32 to = cpus[cpu].running ? random_below(&seed, nr_cpus) : cpu;
	struct schedmon_migrate move = {
		record_head(SCHEDMON_REC_MIGRATE, sizeof(move), to), thread->cpu,
	};

	*slot = sleepers.items[--sleepers.nr];
	add_short(cpu, SCHEDMON_REC_WAKING, thread->cpu | context << SCHEDMON_INFO_CONTEXT_SHIFT,
		  thread->tid);
	if (cpus[cpu].running &&
	    (!one_in(4) || cpus[to].nr_waiting >= cpus[thread->cpu].nr_waiting))
		to = thread->cpu;
	if (to != thread->cpu)
		add(cpu, &move.head, thread->tid);
	enqueue(to, thread);
}

static void fork_one(u32 cpu)
{
	struct thread *child = xmalloc(sizeof(*child));

	*child = (struct thread){ {}, next_tid, next_tid, cpu, cpus[cpu].running->cgroup,
				  .turns_left = 2, .name = "sh" };
	add_identity(cpu, child, SCHEDMON_IDENTITY_FORK);
	add_short(cpu, SCHEDMON_REC_WAKEUP_NEW, cpu, next_tid++);
	enqueue(cpu, child);
}

static enum task_state end_turn(u32 cpu, struct thread *thread)
{
	if (thread->turns_left && --thread->turns_left)
		return STATE_RUNNABLE;
	if (!strcmp(thread->name, "sh")) {
		add_identity(cpu, thread, SCHEDMON_IDENTITY_DEATH);
		return STATE_DEAD;
	}
	if (has_quota(thread->cgroup) && !cpus[cpu].throttled && one_in(100)) {
		cpus[cpu].throttled = thread->cgroup;
		cpus[cpu].throttled_until_ns = now_ns + THROTTLE_NS;
		add_throttle(cpu, SCHEDMON_REC_THROTTLE, thread->tid);
		return STATE_THROTTLED;
	}
	return (thread->hog ? !one_in(50) : one_in(10)) ? STATE_RUNNABLE : STATE_SLEEPING;
}

static void take_turn(u32 id)
{
	struct processor *cpu = &cpus[id];
	struct thread *last = cpu->running, *next;
	enum task_state state;

	if (cpu->throttled && now_ns >= cpu->throttled_until_ns) {
		add_throttle(id, SCHEDMON_REC_UNTHROTTLE, SCHEDMON_NO_TID);
		cpu->throttled = 0;
	}
	if (last && last->hog && !one_in(15))
		return;
	for (int i = 0; i < 2 && sleepers.nr; i++) {
		if (nr_waiting < QUEUE_DEPTH * nr_cpus || (!last && !cpu->nr_waiting))
			wake_one(id);
	}
	if (last && one_in(2000))
		fork_one(id);
	state = last ? end_turn(id, last) : STATE_RUNNABLE;
	next = dequeue(cpu);
	if (!next && state == STATE_RUNNABLE)
		return;
	add_short(id, SCHEDMON_REC_SWITCH, NICE_0_INFO | state, tid_of(next));
	cpu->running = next;
	if (state == STATE_DEAD)
		free(last);
	else if (state == STATE_SLEEPING)
		array_push(&sleepers, last);
	else if (last)
		enqueue(id, last);
}

int main(int argc, char **argv)
{
	struct trace_info info = { .has = RECORDS_HAVE | TRACE_HAS_THROTTLING };
	u64 nr_tasks, wanted, flushed = 0;
	struct outfile out;

	if (argc != 5 || parse_u64("CPUS", argv[1], 1, MAX_CPUS, &nr_cpus) ||
	    parse_u64("TASKS", argv[2], 2 * nr_cpus, 4000000, &nr_tasks) ||
	    parse_u64("EVENTS", argv[3], 1, U32_MAX, &wanted) || outfile_open(&out, argv[4]))
		return 2;
	info.nr_cpus = nr_cpus;
	cpus = xcalloc(nr_cpus, sizeof(*cpus));
	if (native_write_start(&writer, fileno(out.file), out.name, &info,
			       &(struct trace_settings){}) || populate(nr_tasks))
		return 1;

	while (nr_events < wanted) {
		now_ns += 1 + random_below(&seed, 2 * TURN_NS / nr_cpus);
		take_turn(random_below(&seed, nr_cpus));
		/* A chunk's worth, and at least a block of each CPU. */
		if (nr_events - flushed < 250 * min(max(nr_cpus, 128ULL), 2048ULL))
			continue;
		flushed = nr_events;
		if (flush(now_ns))
			return 1;
	}
	return flush(now_ns) || native_write_end(&writer, &info) || outfile_commit(&out);
}
