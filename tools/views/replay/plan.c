// SPDX-License-Identifier: GPL-2.0-only
/* Prints a plan, for `schedmon replay --dry-run`. */
#include <sched.h>

#include "base/units.h"
#include "output/json.h"
#include "output/table.h"
#include "views/replay/replay.h"

static const struct column thread_columns[] = {
	{ "utid" },
	{ "tid", "tid", COLUMN_NUMBER },
	{ "name", "name" },
	{ "start_ns", "starts", COLUMN_DURATION },
	{ "run_ns", "runs", COLUMN_DURATION },
	{ "period_ns", "period", COLUMN_DURATION, .optional = true },
	{ "timers", "timers", COLUMN_COUNT },
	{ "awaits", "awaits", COLUMN_COUNT },
	{ "wakes", "wakes", COLUMN_COUNT },
	{ "locks", "locks", COLUMN_COUNT, .optional = true },
	{ "spawns", "spawns", COLUMN_COUNT, .optional = true },
	{ "yields", "yields", COLUMN_COUNT, .optional = true },
	{ "changes", "changes", COLUMN_COUNT, .optional = true },
	{ "priority", "priority" },
	{ "cpus", "cpus" },
	{ "cgroup", "cgroup" },
	{ "work", "work" },
};

static const struct column step_columns[] = {
	{ "utid" },
	{ "tid", "tid", COLUMN_NUMBER, 7 },
	{ "name", "name", COLUMN_TEXT, 15 },
	{ "run_ns", "runs", COLUMN_DURATION, 9 },
	{ "step", "then", COLUMN_TEXT, 11 },
	{ "ns", "time", COLUMN_DURATION, 9 },
	{ "other_tid", "other", COLUMN_NUMBER, 7 },
	{ "priority", "priority", COLUMN_TEXT, 8 },
	{ "cpus", "cpus" },
	{ "cgroup", "cgroup" },
};

static const struct column group_columns[] = {
	{ "path", "cgroup" },
	{ "weight", "weight", COLUMN_NUMBER },
	{ "quota_ns", "quota", COLUMN_DURATION },
	{ "period_ns", "period", COLUMN_DURATION },
	{ "burst_ns", "burst", COLUMN_DURATION, .optional = true },
	{ "idle", "idle", COLUMN_NUMBER, .optional = true },
	{ "autogroup", "autogroup", COLUMN_NUMBER, .optional = true },
	{ "nice", "nice", COLUMN_SIGNED, .optional = true },
	{ "changes", "changes", COLUMN_COUNT, .optional = true },
};

const char *const work_keys[] = {
	[WORK_FIXED] = "fixed", [WORK_BUSY] = "busy", [WORK_LOOP] = "loop",
	[WORK_PERIODS] = "periods",
};

static const char *const step_names[NR_STEP_TYPES] = {
	[STEP_SPAWN] = "spawn", [STEP_WAKE] = "wake", [STEP_AWAIT] = "await",
	[STEP_SLEEP_UNTIL] = "sleep_until", [STEP_SLEEP_FOR] = "sleep_for", [STEP_YIELD] = "yield",
	[STEP_SET] = "set", [STEP_LOCK] = "lock", [STEP_UNLOCK] = "unlock",
};

static void put_task(struct table *table, const struct task *task)
{
	table_u64(table, task->utid);
	table_u64(table, task->tid);
	table_text(table, task_name(task));
}

/* Three cells, which are null without a @setting. */
static void put_setting(struct table *table, const struct plan *plan, const struct setting *setting)
{
	const struct cpulist *set;
	char *cpus;

	if (!setting) {
		for (int part = 0; part < NR_PARTS; part++)
			table_null(table);
		return;
	}
	set = &plan->cpu_sets.items[setting->cpus];
	cpus = format_cpulist(set->words, ARRAY_SIZE(set->words));
	table_text(table, priority_text(setting->policy, setting->policy == SCHED_DEADLINE ? -1 :
					policy_is_realtime(setting->policy) ?
					PRIO_FIRST_NORMAL - 1 - setting->level :
					PRIO_NICE_0 + setting->level));
	table_text(table, cpus);
	table_text(table, plan->groups.items[setting->group].path);
	free(cpus);
}

static int compare_work(const void *left, const void *right)
{
	const struct plan_thread *const *a = left, *const *b = right;

	return compare_numbers((*b)->work_ns, (*a)->work_ns) ?: compare_numbers(*a, *b);
}

/* With a @top below their number, those with the most work. */
static void print_threads(struct output *out, const struct plan *plan, const char *key, u64 top)
{
	struct table *table = table_open(out, key, thread_columns, ARRAY_SIZE(thread_columns), 0);
	ARRAY(const struct plan_thread *) shown = {};

	array_for_each(thread, &plan->threads)
		array_push(&shown, thread);
	if (top && top < shown.nr) {
		array_sort(&shown, compare_work);
		shown.nr = top;
	}
	array_for_each(slot, &shown) {
		const struct plan_thread *thread = *slot;
		u64 counts[NR_STEP_TYPES] = {};

		array_for_each(step, &thread->steps)
			counts[step->type]++;
		put_task(table, thread->task);
		table_u64(table, thread->start_ns);
		table_u64(table, thread->work_ns);
		table_u64_if(table, thread->period_ns, thread->period_ns);
		table_u64(table, counts[STEP_SLEEP_UNTIL] + counts[STEP_SLEEP_FOR]);
		table_u64(table, counts[STEP_AWAIT]);
		table_u64(table, counts[STEP_WAKE]);
		table_u64(table, counts[STEP_LOCK]);
		table_u64(table, counts[STEP_SPAWN]);
		table_u64(table, counts[STEP_YIELD]);
		table_u64(table, counts[STEP_SET]);
		put_setting(table, plan, thread_last_setting(thread));
		table_text(table, work_keys[thread->loop.kind]);
	}
	table_close(table);
	array_free(&shown);
}

static void put_step(struct table *table, const struct plan *plan, const struct plan_thread *thread,
		     u64 run_ns, const char *name, const struct step *step)
{
	u32 other_tid = step->type <= STEP_AWAIT ? plan->threads.items[step->thread].task->tid : 0;

	put_task(table, thread->task);
	table_u64(table, run_ns);
	table_text(table, name);
	table_u64_if(table, step->type == STEP_SLEEP_UNTIL || step->type == STEP_SLEEP_FOR,
		     step->type == STEP_SLEEP_FOR ? step->length_ns : step->time_ns);
	table_u64_if(table, other_tid, other_tid);
	put_setting(table, plan, step->type == STEP_SET ? &step->setting : NULL);
}

static void print_steps(struct output *out, const struct plan *plan, const char *key)
{
	struct table *table = table_open(out, key, step_columns, ARRAY_SIZE(step_columns),
					 TABLE_STREAM);

	array_for_each(thread, &plan->threads) {
		u64 work_ns = 0;

		put_step(table, plan, thread, 0, "start",
			 &(struct step){ .type = STEP_SET, .setting = thread->first });
		array_for_each(step, &thread->steps) {
			put_step(table, plan, thread, step->at.work_ns - work_ns,
				 step_names[step->type], step);
			work_ns = step->at.work_ns;
		}
		put_step(table, plan, thread, thread->work_ns - work_ns,
			 thread->exits ? "exit" : "end", &(struct step){ .type = NR_STEP_TYPES });
	}
	table_close(table);
}

static void print_groups(struct output *out, const struct plan *plan, u64 top)
{
	struct table *table = table_open(out, "cgroups", group_columns,
					 ARRAY_SIZE(group_columns), 0);

	for (size_t i = 0; plan->needs_groups && i < plan->groups.nr && (!top || i <= top); i++) {
		const struct plan_group *group = &plan->groups.items[i];
		const struct group_limits *limits = &group->limits;
		u64 nr_changes = 0;

		array_for_each(step, &plan->group_steps)
			nr_changes += step->group == i;
		table_text(table, group->path);
		table_u64_if(table, limits->weight, limits->weight);
		table_u64_if(table, limits->quota_us, limits->quota_us * NSEC_PER_USEC);
		table_u64_if(table, limits->quota_us, limits->period_us * NSEC_PER_USEC);
		table_u64(table, limits->burst_us * NSEC_PER_USEC);
		table_u64(table, limits->idle);
		table_u64_if(table, group->autogroup, group->autogroup);
		table_s64(table, limits->nice);
		table_u64(table, nr_changes);
	}
	table_close(table);
}

void print_plan(struct output *out, const struct plan *plan, const struct caveats *caveats,
		bool steps, u64 top)
{
	if (out->format == OUTPUT_JSON) {
		json_begin_object(out, NULL);
		json_write(out, "recorded_wall_ns", json_u64(plan->wall_ns));
		json_write(out, "peak_threads", json_u64(plan->peak_threads));
		print_threads(out, plan, "tasks", 0);
		if (steps)
			print_steps(out, plan, "steps");
		print_groups(out, plan, 0);
		print_caveats(out, caveats);
		json_end(out);
		return;
	}
	if (out->format == OUTPUT_TEXT) {
		print_doubts(caveats);
		printf("Would replay %s thread%s, at most %s at once, in about %s\n\n",
		       count_text(plan->threads.nr), plural(plan->threads.nr),
		       count_text(plan->peak_threads), duration_text(plan->wall_ns));
	}
	top = out->format == OUTPUT_TEXT && !steps ? top : 0;
	if (steps)
		print_steps(out, plan, NULL);
	else
		print_threads(out, plan, NULL, top);
	if (top && top < plan->threads.nr)
		printf("The %llu with the most work are shown (--top 0 shows all)\n", top);
	if (out->format == OUTPUT_TEXT && plan->needs_groups) {
		putchar('\n');
		print_groups(out, plan, top);
		if (top && top + 1 < plan->groups.nr)
			printf("%s more are not shown\n", count_text(plan->groups.nr - top - 1));
	}
	print_caveats(out, caveats);
}
