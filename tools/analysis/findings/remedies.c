// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "analysis/findings/remedies.h"
#include "base/units.h"
#include "output/escape.h"

#define MAX_LISTED	64		/* tids in one command */
#define MAX_WEIGHT	10000
#define MIN_NICE	(-20)
#define MAX_NICE	19

/* As a shell beside the recorder knows it. It is 0 if that cannot see it, or if it has ended. */
static u32 usable_tid(const struct why *why, const struct task *task)
{
	if (task->exiting)
		return 0;
	if (why_model(why)->info->has & TRACE_HAS_LOCAL_IDS)
		return task->local_tid;
	return task->local_tid ?: task->tid;
}

/* Takes over @command, and runs it with each thread's tid. NULL if there is no such list. */
static char *command_for_each(const struct threads *threads, char *command)
{
	char *tids = xstrdup(""), *result = NULL;
	size_t nr = 0;

	array_for_each(share, &threads->shares.tasks) {
		u32 tid = usable_tid(threads->why, share->task);
		char *before = tids;

		if (!tid || ++nr > MAX_LISTED)
			continue;
		tids = xasprintf("%s %u", before, tid);
		free(before);
	}
	if (nr == 1)
		result = xasprintf("%s%s", command, tids);
	else if (nr && nr <= MAX_LISTED)
		result = xasprintf("for tid in%s; do %s $tid; done", tids, command);
	free(tids);
	free(command);
	return result;
}

static char *write_cgroup(const struct cgroup *cgroup, const char *file, const char *value)
{
	char *path, *command;

	if (!cgroup->path)
		return NULL;
	path = xasprintf("/sys/fs/cgroup%s%s/%s", cgroup->v1 ? "/cpu" : "", cgroup->path, file);
	command = xasprintf("echo %s > %s", value, escape(ESCAPE_SHELL, path));
	free(path);
	return command;
}

/* Takes over both, either of which may be NULL. */
static char *join(char *first, const char *between, char *second)
{
	char *both;

	if (!first || !second)
		return first ?: second;
	both = xasprintf("%s%s%s", first, between, second);
	free(first);
	free(second);
	return both;
}

/* Takes over @value. */
static char *replay_option(const char *option, const char *target, char *value)
{
	char *argument = xasprintf("%s%s", target, value);
	char *words = xasprintf("%s %s", option, escape(ESCAPE_SHELL, argument));

	free(argument);
	free(value);
	return words;
}

/* Takes over @value. */
static char *replay_cgroup(const char *option, const struct cgroup *cgroup, char *value)
{
	if (cgroup->path)
		return replay_option(option, cgroup_text(cgroup), value);
	free(value);
	return NULL;
}

/* With a '*' for each number, if the pool's names differ. */
static char *pool_glob(const struct pool *pool)
{
	char *glob = xstrdup(escape(ESCAPE_GLOB, pool->task->name));

	if (pool->is_pattern)
		star_numbers(glob);
	return glob;
}

/* Takes over @value. A glob is of no use if it also takes in a task that is to stay as it is. */
static char *replay_setting(const struct threads *threads, char *value)
{
	const struct pool *pool = &threads->pool;
	char *glob = pool_glob(pool), *words = NULL;

	if (is_replayable(threads->why, pool->task) &&
	    !(threads->other && name_matches(glob, task_name(threads->other))))
		words = replay_option("--set", glob, value);
	else
		free(value);
	free(glob);
	return words;
}

void raise_quota(struct advice *advice, const struct cgroup *cgroup, double cpus)
{
	const char *file = cgroup->v1 ? "cpu.cfs_quota_us" : "cpu.max";
	u64 quota_us = llround(cpus * cgroup->period_us);
	char *value, *what;

	if (quota_us) {
		what = xasprintf("%s of %s to %s in each %s", file, cgroup_text(cgroup),
				 round_text(quota_us * NSEC_PER_USEC),
				 round_text(cgroup->period_us * NSEC_PER_USEC));
		value = xasprintf("%llu", quota_us);
	} else {
		what = xasprintf("%s of %s", file, cgroup_text(cgroup));
		value = xstrdup(cgroup->v1 ? "-1" : "max");
	}
	advice->action = "quota";
	advice->text = join(advice->text ?: xstrdup("raise"), advice->text ? " and " : " ", what);
	/* Version 1 refuses a quota above its parent's, so the parent's comes first. */
	advice->apply = join(write_cgroup(cgroup, file, value), "; ", advice->apply);
	free(value);
	value = quota_us ? xasprintf("=%llu/%u", quota_us, cgroup->period_us) : xstrdup("=max");
	advice->check = join(advice->check, " ", replay_cgroup("--cpu-max", cgroup, value));
}

void set_task_priority(struct advice *advice, const struct threads *threads, u8 policy, s16 prio)
{
	int rt_priority = PRIO_FIRST_NORMAL - 1 - prio, nice = prio - PRIO_NICE_0;
	const char *name = threads->pool.name, *realtime = policy == SCHED_RR ? "rr" : "fifo";
	char *command, *value;

	if (is_realtime(prio)) {
		advice->action = "priority";
		advice->text = xasprintf("run %s at %s %d", name, realtime, rt_priority);
		command = xasprintf("chrt --%s -p %d", realtime, rt_priority);
		value = xasprintf(":%s=%d", realtime, rt_priority);
	} else if (policy == SCHED_IDLE || threads->pool.task->policy == SCHED_IDLE) {
		advice->action = "policy";
		advice->text = xasprintf("run %s under %s", name,
					 policy == SCHED_IDLE ? "SCHED_IDLE" : "SCHED_OTHER");
		command = xasprintf("chrt --%s -p 0", policy == SCHED_IDLE ? "idle" : "other");
		value = xasprintf(":policy=%s", policy == SCHED_IDLE ? "idle" : "other");
	} else {
		advice->action = "nice";
		advice->text = xasprintf("renice %s to %d", name, nice);
		command = xasprintf("renice %d -p", nice);
		value = xasprintf(":nice=%d", nice);
	}
	advice->apply = command_for_each(threads, command);
	advice->check = replay_setting(threads, value);
	if (strcmp(advice->action, "policy") || policy == SCHED_IDLE ||
	    nice == threads->pool.task->asked.nice)
		return;
	advice->apply = join(advice->apply, "; ",
			     command_for_each(threads, xasprintf("renice %d -p", nice)));
	advice->check = join(advice->check, " ",
			     replay_setting(threads, xasprintf(":nice=%d", nice)));
}

void set_runtime(struct advice *advice, const struct threads *threads, u64 runtime_ns)
{
	const struct event_priority *asked = &threads->pool.task->asked;

	advice->action = "runtime";
	advice->text = xasprintf("give %s a runtime of %s in each %s", threads->pool.name,
				 duration_text(runtime_ns), round_text(asked->period_ns));
	advice->apply = command_for_each(threads,
					 xasprintf("chrt -d -T %llu -D %llu -P %llu -p 0",
						   runtime_ns, asked->deadline_ns,
						   asked->period_ns));
	advice->check = replay_setting(threads, xasprintf(":runtime=%lluns", runtime_ns));
}

void set_cpus(struct advice *advice, const struct threads *threads, const struct cpulist *cpus)
{
	char *list = format_cpulist(cpus->words, ARRAY_SIZE(cpus->words));

	advice->apply = command_for_each(threads, xasprintf("taskset -cp %s", list));
	advice->check = replay_setting(threads, xasprintf(":cpus=%s", list));
	free(list);
}

void widen_cpuset(struct advice *advice, const struct cgroup *cgroup, const struct cpulist *cpus)
{
	char *list = format_cpulist(cpus->words, ARRAY_SIZE(cpus->words));
	char *path = xasprintf("/sys/fs/cgroup%s/cpuset.cpus", cgroup->path);
	const char *word = escape(ESCAPE_SHELL, path);

	advice->apply = join(xasprintf("! grep -qs . %s || echo %s > %s", word, list, word), "; ",
			     advice->apply);
	free(path);
	free(list);
}

static int nice_for(double weight)
{
	return min(max((int)lround(log(DEFAULT_WEIGHT / weight) / log(NICE_STEP)), MIN_NICE),
		   MAX_NICE);
}

static bool set_cgroup_weight(struct advice *advice, const struct setting *setting, double weight)
{
	const struct cgroup *cgroup = setting->cgroup;
	const char *file = cgroup->v1 ? "cpu.shares" : "cpu.weight";
	long wanted = min(max(lround(weight), 1L), (long)MAX_WEIGHT);
	char *value;

	if (setting->idle ? weight <= setting->weight :
			    wanted == lround(setting->weight) && weight >= 1)
		return false;
	if (setting->idle || wanted == max(lround(setting->weight), 1L)) {
		advice->action = "cgroup_idle";
		file = "cpu.idle";
		value = xstrdup(setting->idle ? "0" : "1");
		advice->check = replay_cgroup("--cpu-idle", cgroup, xasprintf("=%s", value));
	} else {
		advice->action = "weight";
		value = xasprintf("%ld", cgroup->v1 ? (long)weight_to_shares(wanted) : wanted);
		advice->check = replay_cgroup("--cpu-weight", cgroup, xasprintf("=%ld", wanted));
	}
	advice->text = xasprintf("set %s of %s to %s", file, cgroup_text(cgroup), value);
	advice->apply = write_cgroup(cgroup, file, value);
	free(value);
	return true;
}

static bool set_autogroup_nice(struct advice *advice, const struct threads *threads, int nice)
{
	u32 tid = usable_tid(threads->why, threads->pool.task);

	advice->action = "autogroup_nice";
	advice->text = xasprintf("give the autogroup of %s nice %d, since a thread's own nice "
				 "counts only within its session",
				 threads->pool.name, nice);
	if (tid)
		advice->apply = xasprintf("echo %d > /proc/%u/autogroup", nice, tid);
	advice->check = replay_setting(threads, xasprintf(":autogroup=%d", nice));
	return true;
}

bool set_weight(struct advice *advice, const struct threads *threads, const struct setting *setting,
		double weight)
{
	int nice = nice_for(weight);

	if (setting->kind == SETTING_CGROUP)
		return set_cgroup_weight(advice, setting, weight);
	if (setting->kind == SETTING_AUTOGROUP)
		return nice != setting->nice && set_autogroup_nice(advice, threads, nice);
	if (setting->idle ? weight <= setting->weight : nice == setting->nice && nice != MAX_NICE)
		return false;
	set_task_priority(advice, threads,
			  !setting->idle && nice == setting->nice ? SCHED_IDLE : SCHED_NORMAL,
			  PRIO_NICE_0 + nice);
	return true;
}
