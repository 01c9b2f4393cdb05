// SPDX-License-Identifier: GPL-2.0-only
/*
 * rt-app's own resume is lost on a thread that has not suspended yet, which would hang it. So each
 * wakeup is a mutex: the waker takes it before the start and releases it, and the sleeper takes it.
 */
#include <ctype.h>
#include <sched.h>
#include <search.h>

#include "base/error.h"
#include "base/units.h"
#include "export/rt_app.h"
#include "output/json.h"
#include "replay/plan.h"

#define NAME_SIZE	32

struct writer {
	struct output out;
	const struct plan *plan;
	void *names;			/* a search tree of those taken */

	/* Of the present thread. */
	u64 nr_events;
	u64 work_us, timer_us;		/* so far: rounding errors do not add up */
};

/* An event is told by the start of its key, and keys must differ. */
static void put_event(struct writer *writer, const char *type, struct json_object *value)
{
	char key[NAME_SIZE];

	snprintf(key, sizeof(key), "%s%llu", type, writer->nr_events++);
	json_write(&writer->out, key, value);
}

static void put_mutex(struct writer *writer, const char *type, const char *prefix, u32 number)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "%s%u", prefix, number);
	put_event(writer, type, json_text(name));
}

static void put_waker_side(struct writer *writer, const char *type, const struct step *step)
{
	if (step->type == STEP_WAKE)
		put_mutex(writer, type, "wakeup", step->link);
	else if (step->type == STEP_SPAWN)
		put_mutex(writer, type, "birth", step->thread);
}

static struct json_object *json_timer(const struct plan_thread *thread, u64 period_us)
{
	struct json_object *timer = json_new_object();
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "timer%u", thread->task->utid);
	json_set(timer, "ref", json_text(name));
	json_set(timer, "period", json_u64(period_us));
	json_set(timer, "mode", json_text("absolute"));
	return timer;
}

/* rt-app's times are ints. With @timer_of, the time is a period of that thread's timer. */
static void put_time(struct writer *writer, const char *type, u64 us,
		     const struct plan_thread *timer_of)
{
	for (u64 part_us; us; us -= part_us) {
		part_us = min(us, (u64)INT32_MAX);
		put_event(writer, type,
			  timer_of ? json_timer(timer_of, part_us) : json_u64(part_us));
	}
}

static u64 advance(u64 *so_far_us, u64 to_ns)
{
	u64 us = max(to_ns / NSEC_PER_USEC, *so_far_us) - *so_far_us;

	*so_far_us += us;
	return us;
}

static void put_steps(struct writer *writer, const struct plan_thread *thread)
{
	array_for_each(step, &thread->steps)
		put_waker_side(writer, "lock", step);
	put_event(writer, "barrier", json_text("start"));
	if (thread->spawned)
		put_mutex(writer, "lock", "birth", thread - writer->plan->threads.items);

	array_for_each(step, &thread->steps) {
		put_time(writer, "run", advance(&writer->work_us, step->at.work_ns), NULL);
		put_waker_side(writer, "unlock", step);
		if (step->type == STEP_AWAIT)
			put_mutex(writer, "lock", "wakeup", step->link);
		else if (step->type == STEP_SLEEP_UNTIL)
			put_time(writer, "timer", advance(&writer->timer_us, step->time_ns),
				 thread);
		else if (step->type == STEP_SLEEP_FOR)
			put_time(writer, "sleep", step->length_ns / NSEC_PER_USEC, NULL);
		else if (step->type == STEP_YIELD)
			put_event(writer, "yield", json_text(""));
		else if (step_uses_lock(step))
			put_mutex(writer, step->type == STEP_LOCK ? "lock" : "unlock", "lock",
				  step->lock);
	}
	put_time(writer, "run", advance(&writer->work_us, thread->work_ns), NULL);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* The key names the thread and its log file. A plain name has no '.', so a numbered one is free. */
static const char *thread_key(struct writer *writer, const struct task *task)
{
	char *name = xstrdup(task->name[0] ? task->name : "thread");

	for (char *c = name; *c; c++) {
		if (!isascii(*c) || !(isalnum(*c) || *c == '-'))
			*c = '_';
	}
	if (tfind(name, &writer->names, compare_names)) {
		int room = TASK_NAME_SIZE - 1 - snprintf(NULL, 0, ".%u", task->utid);
		char *plain = name;

		name = xasprintf("%.*s.%u", room, plain, task->utid);
		free(plain);
	}
	xcheck(tsearch(name, &writer->names, compare_names));
	return name;
}

static void put_reservation(struct output *out, const struct reservation *reservation)
{
	json_write(out, "policy", json_text("SCHED_DEADLINE"));
	json_write(out, "dl-runtime", json_u64(reservation->runtime_ns / NSEC_PER_USEC));
	json_write(out, "dl-deadline", json_u64(reservation->deadline_ns / NSEC_PER_USEC));
	json_write(out, "dl-period", json_u64(reservation->period_ns / NSEC_PER_USEC));
}

/* rt-app has no SCHED_IDLE and no SCHED_BATCH. Nice 19 is the nearest to the first. */
static void put_setting(struct writer *writer, const struct setting *setting)
{
	const struct cpulist *set = &writer->plan->cpu_sets.items[setting->cpus];
	struct json_object *cpus;

	if (setting->policy == SCHED_DEADLINE) {
		put_reservation(&writer->out,
				&writer->plan->reservations.items[setting->reservation]);
		return;
	}
	cpus = json_new_array();
	json_write(&writer->out, "policy",
		   json_text(setting->policy == SCHED_FIFO ? "SCHED_FIFO" :
			     setting->policy == SCHED_RR ? "SCHED_RR" : "SCHED_OTHER"));
	json_write(&writer->out, "priority",
		   json_s64(setting->policy == SCHED_IDLE ? 19 : setting->level));
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (cpulist_has(set, cpu))
			json_append(cpus, json_u64(cpu));
	}
	json_write(&writer->out, "cpus", cpus);
}

static void put_thread(struct writer *writer, const struct plan_thread *thread)
{
	struct output *out = &writer->out;

	writer->nr_events = 0;
	writer->work_us = 0;
	writer->timer_us = 0;
	json_begin_object(out, thread_key(writer, thread->task));
	put_setting(writer, thread_last_setting(thread));
	json_write(out, "loop", json_u64(1));
	json_begin_object(out, "phases");
	json_begin_object(out, "recorded");
	json_write(out, "loop", json_u64(1));
	put_steps(writer, thread);
	json_end(out);
	json_end(out);
	json_end(out);
}

static void put_plan(FILE *file, const struct plan *plan)
{
	struct writer writer = { { file, OUTPUT_JSON }, plan };
	struct json_object *global = json_new_object();

	json_set(global, "duration", json_s64(-1));
	json_set(global, "calibration", json_text("CPU0"));
	json_set(global, "lock_pages", json_flag(false));
	json_set(global, "log_size", json_text("disable"));
	json_begin_object(&writer.out, NULL);
	json_write(&writer.out, "global", global);
	json_begin_object(&writer.out, "tasks");
	array_for_each(thread, &plan->threads)
		put_thread(&writer, thread);
	json_end(&writer.out);
	json_end(&writer.out);
	tdestroy(writer.names, free);
}

static void warn_of_policy(const struct plan *plan, u8 policy, const char *name,
			   const char *instead)
{
	u64 nr = 0;

	array_for_each(thread, &plan->threads)
		nr += thread_last_setting(thread)->policy == policy;
	if (nr)
		pr_warn("rt-app has no %s: %llu thread%s will run under %s", name, nr, plural(nr),
			instead);
}

int rt_app_write(FILE *file, const struct activities *activities)
{
	static const struct changes none;
	struct cpulist every_cpu;
	struct plan plan;
	int ret;

	memset(&every_cpu, 0xff, sizeof(every_cpu));
	ret = plan_build(&plan, activities, &none, &every_cpu, NULL);
	if (!ret && plan.needs_groups)
		pr_warn("rt-app has no cgroups or autogroups: their settings are left out");
	if (!ret) {
		warn_of_policy(&plan, SCHED_IDLE, "SCHED_IDLE", "SCHED_OTHER, at nice 19");
		warn_of_policy(&plan, SCHED_BATCH, "SCHED_BATCH", "SCHED_OTHER");
		put_plan(file, &plan);
	}
	plan_free(&plan);
	return ret;
}
