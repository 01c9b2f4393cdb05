// SPDX-License-Identifier: GPL-2.0-only
/* The files for people. All but the two that take writes also open under lockdown. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "control.h"
#include "cost.h"
#include "interfaces.h"
#include "recent.h"
#include "stats.h"

#define BAR_WIDTH	40

#define COUNTER(id, name, kind, unit, meaning) { #name, SCHEDMON_KIND_##kind, unit, meaning },
#define PROBE(id, name, hooks) name,

static const struct {
	const char *name;
	enum schedmon_kind kind;
	const char *unit;
	const char *meaning;
} counters[] = { SCHEDMON_COUNTERS(COUNTER) };

static const char * const probes[] = { SCHEDMON_PROBES(PROBE) };

static struct dentry *root;

/* Prints @value / @divisor with three decimals, in @width columns. */
static void show_ratio(struct seq_file *m, int width, u64 value, u64 divisor)
{
	u64 thousandths = mul_u64_u64_div_u64(value, 1000, divisor ?: 1);

	seq_printf(m, "%*llu.%03llu", max(width - 4, 1), thousandths / 1000, thousandths % 1000);
}

static void show_span(struct seq_file *m, const struct sm_stats *stats)
{
	show_ratio(m, 0, stats->elapsed_ns, NSEC_PER_SEC);
	seq_printf(m, " s since load or reset, on %u CPU%s\n", stats->nr_cpus,
		   stats->nr_cpus == 1 ? "" : "s");
}

static void show_stats(struct seq_file *m, const struct sm_stats *stats)
{
	struct sm_config config;
	int i;

	sm_control_get(&config);
	seq_puts(m, config.enable ? "recording: " : "not recording: ");
	show_span(m, stats);
	seq_printf(m, "\n%-18s %15s %-5s %12s  %s\n", "counter", "total", "", "each second",
		   "meaning");
	for (i = 0; i < SCHEDMON_NR_COUNTERS; i++) {
		u64 value = stats->counters[i];

		seq_printf(m, "%-18s %15lld %-5s ", counters[i].name, value, counters[i].unit);
		if (counters[i].kind == SCHEDMON_KIND_COUNT)
			seq_printf(m, "%12llu",
				   mul_u64_u64_div_u64(value, NSEC_PER_SEC,
						       stats->elapsed_ns ?: 1));
		else
			seq_printf(m, "%12s", "-");
		seq_printf(m, "  %s\n", counters[i].meaning);
	}
}

static void show_cost_row(struct seq_file *m, const char *name, const struct schedmon_cost *cost,
			  const struct sm_stats *stats)
{
	seq_printf(m, "%-9s %13llu %16llu %15llu %12llu ", name, cost->calls, cost->cycles,
		   cost->ns,
		   cost->cycles / (cost->calls ?: 1));
	show_ratio(m, 12, cost->ns * 100 / (stats->nr_cpus ?: 1), stats->elapsed_ns);
	seq_putc(m, '\n');
}

static void show_cost_total(struct seq_file *m, const char *name, const struct sm_stats *stats)
{
	struct schedmon_cost total = {};
	int i;

	for (i = 0; i < SCHEDMON_NR_PROBES; i++) {
		total.calls += stats->costs[i].calls;
		total.cycles += stats->costs[i].cycles;
		total.ns += stats->costs[i].ns;
	}
	show_cost_row(m, name, &total, stats);
}

static void show_cost_of_cpus(struct seq_file *m)
{
	unsigned int cpu;

	seq_putc(m, '\n');
	sm_for_each_ring(cpu) {
		struct sm_stats *stats = sm_stats_read(cpu, true);
		char name[16];

		snprintf(name, sizeof(name), "cpu%u", cpu);
		if (stats)
			show_cost_total(m, name, stats);
		else
			seq_printf(m, "%s: out of memory\n", name);
		kfree(stats);
	}
}

static void show_cost(struct seq_file *m, const struct sm_stats *stats)
{
	struct sm_config config;
	int i;

	sm_control_get(&config);
	show_span(m, stats);
	seq_printf(m, "\n%-9s %13s %16s %15s %12s %12s\n", "probe", "calls", "cycles", "ns",
		   "cycles/call", "% CPU time");
	for (i = 0; i < SCHEDMON_NR_PROBES; i++)
		show_cost_row(m, probes[i], &stats->costs[i], stats);
	show_cost_total(m, "total", stats);
	if (stats->nr_cpus > 1)
		show_cost_of_cpus(m);

	seq_printf(m, "\nThe counter runs at %u kHz, and one call in %u is timed.\n",
		   sm_clock.cycles_khz, config.cost_sample);
	seq_printf(m,
		   "Included, by calibration: %lld cycles around a switch, %lld around a waking.\n",
		   sm_unseen_costs[SCHEDMON_PROBE_SWITCH].untimed >> SM_COST_SHIFT,
		   sm_unseen_costs[SCHEDMON_PROBE_WAKING].untimed >> SM_COST_SHIFT);
	if (config.budget_ppm)
		seq_printf(m, "Each CPU's budget is %u ppm.\n", config.budget_ppm);
	seq_printf(m, "Apart from this, attached readers took %llu ns of CPU time.\n",
		   stats->counters[SCHEDMON_COUNTER_READER_NS]);
}

/* Prints the lower bound of a bucket of the histogram. */
static void show_bound(struct seq_file *m, int bucket)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	u64 tenths = bucket ? 10ULL << min(bucket, 60) : 0;
	int unit = 0;

	for (; tenths >= 10000 && unit < ARRAY_SIZE(units) - 1; unit++)
		tenths /= 1000;
	seq_printf(m, "%5llu.%llu %-2s", tenths / 10, tenths % 10, units[unit]);
}

static void show_latency(struct seq_file *m, const struct sm_stats *stats)
{
	u64 waits = stats->counters[SCHEDMON_COUNTER_WAITS], most = 0, sum = 0;
	int i;

	seq_printf(m, "%llu waits for a CPU, each booked as it ended, in ", waits);
	show_span(m, stats);
	if (!waits)
		return;
	for (i = 0; i < SCHEDMON_NR_BUCKETS; i++)
		most = max(most, stats->histogram[i]);

	seq_printf(m, "\n%7s %13s %15s %12s\n", "from", "to", "waits", "% up to here");
	for (i = 0; i < SCHEDMON_NR_BUCKETS && sum < waits; i++) {
		int bar = DIV_ROUND_UP(stats->histogram[i] * BAR_WIDTH, most);

		sum += stats->histogram[i];
		if (!sum)
			continue;
		show_bound(m, i);
		seq_puts(m, " .. ");
		show_bound(m, i + 1);
		seq_printf(m, " %12llu ", stats->histogram[i]);
		show_ratio(m, 12, sum * 100, waits);
		seq_puts(m, bar ? "  " : "");
		while (bar--)
			seq_putc(m, '#');
		seq_putc(m, '\n');
	}
}

/* Each file's inode holds its CPU's number, or SM_ALL_CPUS. */
static int cpu_of(const struct inode *inode)
{
	return (long)inode->i_private;
}

static int show_view(struct seq_file *m, void *unused)
{
	void (*show)(struct seq_file *m, const struct sm_stats *stats) = m->private;
	struct sm_stats *stats = sm_stats_read(cpu_of(file_inode(m->file)), true);

	if (!stats)
		return -ENOMEM;
	show(m, stats);
	kfree(stats);
	return 0;
}

#define DEFINE_VIEW(name)							\
static int name##_open(struct inode *inode, struct file *file)			\
{										\
	return sm_permitted() ? single_open(file, show_view, show_##name) : -EPERM; \
}										\
										\
static const struct file_operations name##_fops = {				\
	.owner = THIS_MODULE,							\
	.open = name##_open,							\
	.read = seq_read,							\
	.llseek = seq_lseek,							\
	.release = single_release,						\
}

DEFINE_VIEW(stats);
DEFINE_VIEW(cost);
DEFINE_VIEW(latency);

static int trace_open(struct inode *inode, struct file *file)
{
	return sm_permitted() ? sm_recent_open(file, cpu_of(inode)) : -EPERM;
}

static const struct file_operations trace_fops = {
	.owner = THIS_MODULE,
	.open = trace_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = sm_recent_release,
};

static int switch_open(struct inode *inode, struct file *file)
{
	return sm_permitted() ? 0 : -EPERM;
}

static ssize_t enable_read(struct file *file, char __user *buffer, size_t size, loff_t *pos)
{
	struct sm_config config;

	sm_control_get(&config);
	return simple_read_from_buffer(buffer, size, pos, config.enable ? "1\n" : "0\n", 2);
}

static ssize_t enable_write(struct file *file, const char __user *buffer, size_t size, loff_t *pos)
{
	struct sm_config change = { 0, SM_UNCHANGED, SM_UNCHANGED, SM_UNCHANGED };
	int err = kstrtou32_from_user(buffer, size, 10, &change.enable);

	if (err || change.enable > 1)
		return err == -EFAULT ? err : -EINVAL;
	return sm_control_change(&change) ?: size;
}

static const struct file_operations enable_fops = {
	.owner = THIS_MODULE,
	.open = switch_open,
	.read = enable_read,
	.write = enable_write,
	.llseek = default_llseek,
};

static ssize_t reset_write(struct file *file, const char __user *buffer, size_t size, loff_t *pos)
{
	sm_stats_reset();
	return size;
}

static const struct file_operations reset_fops = {
	.owner = THIS_MODULE,
	.open = switch_open,
	.write = reset_write,
	.llseek = noop_llseek,
};

static void create_views(struct dentry *folder, long cpu)
{
	debugfs_create_file("stats", 0400, folder, (void *)cpu, &stats_fops);
	debugfs_create_file("cost", 0400, folder, (void *)cpu, &cost_fops);
	debugfs_create_file("latency", 0400, folder, (void *)cpu, &latency_fops);
	debugfs_create_file("trace", 0400, folder, (void *)cpu, &trace_fops);
}

/* A kernel without debugfs is no error: the tools do not use it. */
int sm_debugfs_init(void)
{
	struct dentry *per_cpu;
	unsigned int cpu;

	root = debugfs_create_dir("schedmon", NULL);
	create_views(root, SM_ALL_CPUS);
	debugfs_create_file("enable", 0600, root, NULL, &enable_fops);
	debugfs_create_file("reset", 0200, root, NULL, &reset_fops);

	per_cpu = debugfs_create_dir("per_cpu", root);
	for_each_possible_cpu(cpu) {
		char name[16];

		snprintf(name, sizeof(name), "cpu%u", cpu);
		create_views(debugfs_create_dir(name, per_cpu), cpu);
	}
	return 0;
}

void sm_debugfs_exit(void)
{
	debugfs_remove(root);
}
