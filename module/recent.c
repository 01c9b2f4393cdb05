// SPDX-License-Identifier: GPL-2.0-only
/* The records are copied when the file is opened, so that they hold still while it is read. */
#include <linux/ctype.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "cpu.h"
#include "recent.h"
#include "stats.h"

#define RECENT_RECORDS	1000
#define RECENT_BLOCKS	8	/* of each CPU; enough for RECENT_RECORDS of the usual sizes */
#define BLOCK_RECORDS	(SM_BLOCK_SIZE / SCHEDMON_SLOT_SIZE)
#define KEPT_SLOTS	8	/* of each record, which cuts a long path or affinity short */

struct entry {
	u64 time_ns;
	u64 number;		/* among its CPU's records */
	u32 cpu;
	union {
		struct schedmon_record head;
		u8 bytes[KEPT_SLOTS * SCHEDMON_SLOT_SIZE];
	} __aligned(8);
};

struct recent {
	u32 count;
	struct entry entries[RECENT_RECORDS + RECENT_BLOCKS * BLOCK_RECORDS];
};

static const char * const states[] = {
	"preempted", "preempted", "yielded", "throttled", "sleeping", "blocked", "io-wait", "idle",
	"stopped", "traced", "parked", "dead",
};

static const char * const policies[] = {
	"other", "fifo", "rr", "batch", "?", "idle", "deadline", "ext",
};

static const char * const contexts[] = { "task", "softirq", "hardirq" };
static const char * const identity_causes[] = {
	"dump", "fork", "exec", "rename", "move", "death", "autogroup",
};
static const char * const pause_causes[] = { "budget", "disabled", "offline" };

#define NAME(table, index) ((index) < ARRAY_SIZE(table) ? (table)[index] : "?")

static void add_block(struct recent *recent, const struct schedmon_block *block)
{
	u64 ticks = 0, number = block->records;
	u32 offset = block->header_size;

	while (offset < block->used) {
		const struct schedmon_record *record = (const void *)block + offset;
		struct entry *entry = &recent->entries[recent->count++];

		ticks += record->delta;
		entry->time_ns = block->clock.ns +
				 mul_u64_u32_div(ticks, NSEC_PER_MSEC, block->clock.khz);
		entry->number = number++;
		entry->cpu = block->cpu;
		memcpy(entry->bytes, record,
		       min_t(u32, record->slots, KEPT_SLOTS) * sizeof(*record));
		offset += record->slots * sizeof(*record);
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	return a->number < b->number ? -1 : 1;
}

/* Merges the CPU's newest blocks in, and keeps only the newest RECENT_RECORDS of them all. */
static void add_cpu(struct recent *recent, const struct sm_cpu *cpu, struct schedmon_block *block)
{
	u64 seq, head = sm_cpu_head(cpu);

	for (seq = sm_first_block(head, RECENT_BLOCKS); seq <= head; seq++)
		if (sm_cpu_copy_block(cpu, seq, block))
			add_block(recent, block);
	sort(recent->entries, recent->count, sizeof(struct entry), compare_entries, NULL);
	if (recent->count > RECENT_RECORDS) {
		memmove(recent->entries, recent->entries + recent->count - RECENT_RECORDS,
			RECENT_RECORDS * sizeof(struct entry));
		recent->count = RECENT_RECORDS;
	}
}

/* A name is anyone's bytes, and must not reach a terminal as they are. */
static void show_name(struct seq_file *m, const char *name, size_t size)
{
	seq_putc(m, '"');
	for (; size && *name; name++, size--) {
		if (isascii(*name) && isprint(*name) && *name != '"' && *name != '\\')
			seq_putc(m, *name);
		else
			seq_printf(m, "\\x%02x", (u8)*name);
	}
	seq_putc(m, '"');
}

static void show_policy(struct seq_file *m, u16 info)
{
	int prio = SCHEDMON_INFO_PRIO(info);

	seq_printf(m, " policy=%s prio=%d", NAME(policies, SCHEDMON_INFO_POLICY(info)),
		   prio == SCHEDMON_PRIO_DEADLINE ? -1 : prio);
}

static void show_record(struct seq_file *m, const struct entry *entry)
{
	const struct schedmon_record *head = &entry->head;
	const void *bytes = entry->bytes;
	const struct schedmon_identity *identity = bytes;
	const struct schedmon_priority *priority = bytes;
	const struct schedmon_affinity *affinity = bytes;
	const struct schedmon_throttle *throttle = bytes;
	const struct schedmon_settings *settings = bytes;
	const struct schedmon_namespaces *namespaces = bytes;
	const struct schedmon_migrate *migrate = bytes;
	const struct schedmon_cgroup *cgroup = bytes;
	const struct schedmon_interrupt *interrupt = bytes;
	const struct schedmon_late_timer *timer = bytes;
	const struct schedmon_budget *budget = bytes;
	const struct schedmon_steal *steal = bytes;
	u32 cpu = SCHEDMON_INFO_CPU(head->info);

	switch (head->type) {
	case SCHEDMON_REC_SWITCH:
		seq_printf(m, "switch      state=%s next=%u",
			   head->running ? NAME(states, SCHEDMON_INFO_STATE(head->info)) : "-",
			   head->tid);
		show_policy(m, head->info);
		break;
	case SCHEDMON_REC_WAKING:
	case SCHEDMON_REC_WAKEUP_NEW:
		seq_printf(m, "%-11s tid=%u cpu=%u context=%s",
			   head->type == SCHEDMON_REC_WAKING ? "waking" : "wakeup_new", head->tid,
			   cpu, NAME(contexts, SCHEDMON_INFO_CONTEXT(head->info)));
		break;
	case SCHEDMON_REC_MIGRATE:
		seq_printf(m, "migrate     tid=%u from=%u to=%u", head->tid, migrate->from_cpu,
			   cpu);
		break;
	case SCHEDMON_REC_EXIT:
		seq_printf(m, "exit        tid=%u", head->tid);
		break;
	case SCHEDMON_REC_IDENTITY:
		seq_printf(m, "%-11s tid=%u pid=%u cgroup=%llu name=",
			   NAME(identity_causes, head->info),
			   head->tid, identity->pid, identity->cgroup_id);
		show_name(m, identity->name, sizeof(identity->name));
		break;
	case SCHEDMON_REC_PRIORITY:
		seq_printf(m, "priority    tid=%u", head->tid);
		show_policy(m, head->info);
		seq_printf(m, " nice=%d", priority->nice);
		if (priority->donor != SCHEDMON_NO_TID)
			seq_printf(m, " donor=%u", priority->donor);
		break;
	case SCHEDMON_REC_AFFINITY:
		seq_printf(m, "affinity    tid=%u cpus=%*pbl", head->tid,
			   min_t(int, nr_cpu_ids, 8 * (sizeof(entry->bytes) - sizeof(*head))),
			   affinity->words);
		break;
	case SCHEDMON_REC_CGROUP:
		seq_printf(m, "cgroup      id=%llu path=", cgroup->id);
		show_name(m, cgroup->path, sizeof(entry->bytes) - sizeof(*cgroup));
		break;
	case SCHEDMON_REC_THROTTLE:
	case SCHEDMON_REC_UNTHROTTLE:
		seq_printf(m, "%-11s cgroup=%llu cpu=%u quota=%lluus/%uus",
			   head->type == SCHEDMON_REC_THROTTLE ? "throttle" : "unthrottle",
			   throttle->cgroup_id, cpu, throttle->quota_us, throttle->period_us);
		break;
	case SCHEDMON_REC_SETTINGS:
		seq_printf(m, "settings    cgroup=%llu quota=%lluus/%uus burst=%lluus weight=%u%s",
			   settings->id, settings->quota_us, settings->period_us,
			   settings->burst_us, settings->weight,
			   head->info & SCHEDMON_SETTINGS_IDLE ? " idle" : "");
		break;
	case SCHEDMON_REC_NAMESPACES:
		seq_printf(m, "namespaces  tid=%u depth=%u outermost=%u", head->tid, head->info,
			   namespaces->levels[0].tid);
		break;
	case SCHEDMON_REC_INTERRUPT:
		seq_printf(m, "%-11s %s=%u name=",
			   head->info & SCHEDMON_INTERRUPT_SOFT ? "softirq" : "hardirq",
			   head->info & SCHEDMON_INTERRUPT_SCATTERED ? "sum_ns" : "ns",
			   interrupt->ns);
		show_name(m, interrupt->name, SCHEDMON_INTERRUPT_NAME_SIZE);
		break;
	case SCHEDMON_REC_STEAL:
		seq_printf(m, "steal       ns=%llu", steal->ns);
		break;
	case SCHEDMON_REC_LATE_TIMER:
		seq_printf(m, "late_timer  tid=%u ns=%llu function=", head->tid, timer->late_ns);
		show_name(m, timer->function, SCHEDMON_FUNCTION_SIZE);
		break;
	case SCHEDMON_REC_RECLAIM:
	case SCHEDMON_REC_RECLAIMED:
		seq_printf(m, "%-11s tid=%u",
			   head->type == SCHEDMON_REC_RECLAIM ? "reclaim" : "reclaimed", head->tid);
		break;
	case SCHEDMON_REC_BUDGET:
		seq_printf(m, "budget      tid=%u left_ns=%llu", head->tid, budget->left_ns);
		break;
	case SCHEDMON_REC_PAUSE:
		seq_printf(m, "pause       %s", NAME(pause_causes, head->info));
		break;
	}
}

static void *recent_start(struct seq_file *m, loff_t *pos)
{
	struct recent *recent = m->private;

	if (!*pos)
		return SEQ_START_TOKEN;
	return *pos <= recent->count ? &recent->entries[*pos - 1] : NULL;
}

static void *recent_next(struct seq_file *m, void *item, loff_t *pos)
{
	++*pos;
	return recent_start(m, pos);
}

static void recent_stop(struct seq_file *m, void *item)
{
}

static int recent_show(struct seq_file *m, void *item)
{
	const struct entry *entry = item;

	if (item == SEQ_START_TOKEN) {
		seq_puts(m, "#      monotonic s   cpu  running  record\n");
		return 0;
	}
	seq_printf(m, "%8llu.%09llu  %4u  %7u  ", entry->time_ns / NSEC_PER_SEC,
		   entry->time_ns % NSEC_PER_SEC, entry->cpu, entry->head.running);
	show_record(m, entry);
	seq_putc(m, '\n');
	return 0;
}

static const struct seq_operations recent_ops = {
	.start = recent_start,
	.next = recent_next,
	.stop = recent_stop,
	.show = recent_show,
};

int sm_recent_open(struct file *file, int cpu)
{
	const struct cpumask *cpus = cpu == SM_ALL_CPUS ? &sm_ring_cpus : cpumask_of(cpu);
	struct schedmon_block *block = kmalloc(SM_BLOCK_SIZE, GFP_KERNEL);
	struct recent *recent = kvzalloc(sizeof(*recent), GFP_KERNEL);
	int err = block && recent ? seq_open(file, &recent_ops) : -ENOMEM;
	unsigned int id;

	if (err) {
		kvfree(recent);
	} else {
		for_each_cpu_and(id, cpus, &sm_ring_cpus) {
			add_cpu(recent, sm_cpu_with_ring(id), block);
			cond_resched();
		}
		((struct seq_file *)file->private_data)->private = recent;
	}
	kfree(block);
	return err;
}

int sm_recent_release(struct inode *inode, struct file *file)
{
	kvfree(((struct seq_file *)file->private_data)->private);
	return seq_release(inode, file);
}
