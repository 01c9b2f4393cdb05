// SPDX-License-Identifier: GPL-2.0-only
/* schedmon replay: runs a trace's tasks again as real threads, as they were or under changes. */
#include "analysis/doubts.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "cli/replay/meter.h"
#include "views/replay/replay.h"

#define MAX_REPEAT	1000000
#define MAX_BREACHES	10		/* that are listed, for each rule */
#define DRY_RUN_WAITS	1500000		/* that fit in 512 MiB */

/* A plan and its runs. */
struct trial {
	struct plan plan;
	struct score score;
};

struct replay {
	struct reading reading;
	struct activities activities;
	struct caveats caveats;
	struct overhead overhead;
	struct shares pooled;
	/* The one that was asked for; and then, for a what-if, the unchanged one. */
	struct trial trials[2];
	size_t nr_trials;
};

static struct changes changes;
static struct rules rules;
static u64 repeat = 1, top = 15, max_waits, max_starvation_ns = NSEC_PER_SEC;
static bool dry_run, show_steps;

/* In parts, so that a trace that is too long is refused as soon as that is known. */
static int read_trace(struct replay *replay)
{
	struct source *source = replay->reading.source;
	const struct event *events;
	int nr;

	activities_attach(&replay->activities, replay->reading.filter);
	replay->activities.max_marks = max_waits ?: dry_run ? DRY_RUN_WAITS : MAX_MARKS;
	while ((nr = source->read(source, &events)) > 0) {
		model_feed(replay->reading.model, events, nr);
		if (activities_check_size(&replay->activities))
			return -1;
	}
	return nr ?: reading_run(&replay->reading);
}

static int make_plans(struct replay *replay)
{
	struct changes baseline;
	struct cpulist cpus;

	changes.work_grows = changes_any(&changes) || changes.work.nr;
	baseline = changes_baseline(&changes);
	run_usable_cpus(&cpus);
	replay->caveats.doubts = trace_doubts(replay->reading.model);
	replay->nr_trials = 1 + (changes_any(&changes) && !dry_run);
	for (size_t i = 0; i < replay->nr_trials; i++) {
		if (plan_build(&replay->trials[i].plan, &replay->activities,
			       i ? &baseline : &changes, &cpus, &replay->caveats))
			return -1;
	}
	pool_threads(&replay->pooled, &replay->activities,
		     &replay->trials[replay->nr_trials - 1].plan, &replay->trials[0].plan);
	for (size_t i = 0; i < replay->nr_trials; i++)
		score_init(&replay->trials[i].score, &replay->trials[i].plan, &replay->pooled);
	return 0;
}

static int check_rule_names(const struct plan *plan)
{
	array_for_each(rule, &rules.list) {
		bool matches = !rule->glob;

		array_for_each(thread, &plan->threads)
			matches = matches || name_matches(rule->glob, task_name(thread->task));
		if (!matches)
			return pr_err("--fail-if: no replayed task is named '%s'", rule->glob);
	}
	return 0;
}

/* @whole is the unchanged plan, and @asked the same or the what-if. */
static void announce(const struct plan *whole, const struct plan *asked, u64 nr_runs)
{
	u64 work_ns = 0;

	array_for_each(thread, &whole->threads)
		work_ns += thread->work_ns;
	pr_info("replaying %s thread%s for about %s (%llu run%s), with a load of %.2f CPUs%s%s",
		count_text(whole->threads.nr), plural(whole->threads.nr),
		duration_text(min(whole->wall_ns, U64_MAX / nr_runs) * nr_runs), nr_runs,
		plural(nr_runs), (double)work_ns / (whole->wall_ns ?: 1),
		asked->grows ? ", or more where work grows" : "",
		whole->realtime || asked->realtime ? ", some of it at real-time priority" : "");
}

/* The runs alternate, so that a change in the machine's load falls on both sides. */
static int run_trials(struct replay *replay, struct meter *meter)
{
	const struct plan *longest = &replay->trials[replay->nr_trials - 1].plan;
	u64 nr_runs = repeat * replay->nr_trials;

	if (run_check_limits(longest) || overhead_measure(&replay->overhead))
		return -1;
	announce(longest, &replay->trials[0].plan, nr_runs);
	for (u64 i = 0; i < nr_runs; i++) {
		struct trial *trial = &replay->trials[i % replay->nr_trials];
		struct result result;
		int ret;

		ret = run_plan(&trial->plan, &replay->overhead, meter, max_starvation_ns, &result,
			       &replay->caveats);
		if (!ret)
			score_add(&trial->score, &result);
		free(result.threads);
		if (ret)
			return -1;
	}
	return 0;
}

static int refuse_rule(const struct rule *rule, const struct judgement *judgement,
		       const struct judged_pool *pool)
{
	char *miss = judgement->distrust ? NULL : describe_miss(judgement, pool);

	pr_err("cannot judge '%s': the replay is not trusted: %s", rule->text,
	       miss ?: judgement->distrust);
	free(miss);
	return -1;
}

/* A gate that could judge nothing, or not all that it is about, must not pass. */
static int check_rule(const struct rule *rule, const struct replay_report *report)
{
	const struct judgement *judgement = report->judgement;
	bool what_if = judgement->scores[UNCHANGED];
	const struct judged_pool *untrusted = NULL;
	u64 nr_judged = 0, nr_broken = 0;

	array_for_each(row, &judgement->tasks) {
		const struct task *task = row->thread->task;
		struct metrics new = row->sides.means[REPLAYED];
		struct metrics old = row->sides.means[what_if ? UNCHANGED : RECORDED];
		char *evidence;

		if (!rule_applies(rule, task_name(task), &old, &new))
			continue;
		nr_judged++;
		if (!pool_is_trusted(judgement, row->pool)) {
			untrusted = untrusted ?: row->pool;
			if (what_if)
				continue;
		}
		if (!rule_broken(rule, task_name(task), &old, &new) || ++nr_broken > MAX_BREACHES)
			continue;
		evidence = rule_evidence(rule, &old, &new);
		pr_info("%s (%u) breaks '%s': %s", task->name, task->tid, rule->text, evidence);
		free(evidence);
	}
	if (nr_broken > MAX_BREACHES)
		pr_info("%s more break '%s'", count_text(nr_broken - MAX_BREACHES), rule->text);
	if (!nr_judged)
		return pr_err("cannot judge '%s': no task has that figure%s", rule->text,
			      report->by_module ? "" : " (load the module, and run as root)");
	if (nr_broken)
		return STATUS_RULE_BROKEN;
	return untrusted ? refuse_rule(rule, judgement, untrusted) : STATUS_DONE;
}

static int replay_and_score(struct replay *replay)
{
	struct meter *meter = module_meter_open(&replay->caveats);
	bool what_if = replay->nr_trials > 1;
	struct judgement judgement;
	struct replay_report report = {
		&judgement, &replay->overhead, &replay->caveats, meter, top,
	};
	int status = run_trials(replay, meter);

	module_meter_close(meter);
	if (status)
		return -1;
	judge_replay(&judgement, &replay->activities, &replay->trials[0].score,
		     what_if ? &replay->trials[1].score : NULL, what_if ? &changes : NULL,
		     &replay->caveats);
	print_score(&replay->reading.output, &report);
	fflush(stdout);
	array_for_each(rule, &rules.list) {
		int verdict = check_rule(rule, &report);

		status = status == STATUS_RULE_BROKEN || !verdict ? status : verdict;
	}
	judgement_free(&judgement);
	return status;
}

static int run_replay(int argc, char **argv)
{
	struct replay replay = {};
	int status;

	dry_run |= show_steps;
	status = reading_open(&replay.reading, argv[0], 0) ?: read_trace(&replay) ?:
		 make_plans(&replay) ?: check_rule_names(&replay.trials[0].plan);
	if (!status && dry_run)
		print_plan(&replay.reading.output, &replay.trials[0].plan, &replay.caveats,
			   show_steps, top);
	else if (!status)
		status = replay_and_score(&replay);

	for (size_t i = 0; i < replay.nr_trials; i++) {
		score_free(&replay.trials[i].score);
		plan_free(&replay.trials[i].plan);
	}
	shares_free(&replay.pooled);
	caveats_free(&replay.caveats);
	reading_close(&replay.reading);
	activities_free(&replay.activities);
	changes_free(&changes);
	rules_free(&rules);
	return status;
}

static int option_without(const struct cli_option *option, const char *what, const char *text)
{
	array_push(&changes.without, text);
	return 0;
}

static int option_set(const struct cli_option *option, const char *what, const char *text)
{
	return changes_add_task(&changes, what, text);
}

static int option_cpu_max(const struct cli_option *option, const char *what, const char *text)
{
	return changes_add_group(&changes, CHANGE_QUOTA, text);
}

static int option_cpu_burst(const struct cli_option *option, const char *what, const char *text)
{
	return changes_add_group(&changes, CHANGE_BURST, text);
}

static int option_cpu_weight(const struct cli_option *option, const char *what, const char *text)
{
	return changes_add_group(&changes, CHANGE_WEIGHT, text);
}

static int option_cpu_idle(const struct cli_option *option, const char *what, const char *text)
{
	return changes_add_group(&changes, CHANGE_IDLE, text);
}

static int option_rule(const struct cli_option *option, const char *what, const char *text)
{
	return rules_add(&rules, what, text);
}

static const struct cli_option change_options[] = {
	OPT_NUMBER(0, "cpus", "N", "there were this many CPUs", &changes.nr_cpus, 1, MAX_CPUS),
	OPT_CALLBACK(0, "without", "GLOB", "the threads with such a name were not there",
		     option_without, NULL),
	OPT_CALLBACK(0, "set", "GLOB:SETTING",
		     "they had fifo=N, nice=N, cpus=LIST or another setting",
		     option_set, NULL),
	OPT_CALLBACK(0, "cpu-max", "CGROUP=LIMIT", "it had QUOTA/PERIOD, as 20ms/100ms, or max",
		     option_cpu_max, NULL),
	OPT_CALLBACK(0, "cpu-burst", "CGROUP=TIME", "it had this cpu.max.burst", option_cpu_burst,
		     NULL),
	OPT_CALLBACK(0, "cpu-weight", "CGROUP=N", "it had this cpu.weight", option_cpu_weight,
		     NULL),
	OPT_CALLBACK(0, "cpu-idle", "CGROUP=0|1", "it had this cpu.idle", option_cpu_idle, NULL),
	OPT_END
};

static const struct cli_option options[] = {
	OPT_NUMBER('r', "repeat", "N", "run N times, and give the mean and the spread", &repeat, 1,
		   MAX_REPEAT),
	OPT_CALLBACK(0, "fail-if", "RULE", "exit with 3 if a thread has, say, 'wait_p99 > +20%'",
		     option_rule, NULL),
	OPT_DURATION(0, "max-starvation", "how long ordinary tasks may be shut out (default: 1s)",
		     &max_starvation_ns, 500 * NSEC_PER_MSEC),
	OPT_NUMBER(0, "max-waits", "N", "refuse a trace with more waits, to bound the memory",
		   &max_waits, 1, MAX_MARKS),
	OPT_FLAG(0, "dry-run", "print the plan, and run nothing", &dry_run),
	OPT_FLAG(0, "steps", "the same, with every step of it", &show_steps),
	OPT_NUMBER('n', "top", "N", "rows of text to show (default: 15; 0 for all)", &top, 0,
		   U32_MAX),
	OPT_JSON,
	OPT_CSV,
	OPT_GROUP("What if", change_options),
	OPT_FILTER,
	OPT_END
};

const struct command replay_command = {
	.name = "replay",
	.summary = "run a trace again as real threads, or test a fix before making it",
	.operands = "[FILE]",
	.description =
		"Run a thread for each recorded one, with its CPU bursts, sleeps, wakeups and\n"
		"settings, and compare its waits with the recording's. A what-if is judged with\n"
		"an unchanged replay. It takes the recorded command and its descendants, or the\n"
		"threads that a filter names, or else all but the kernel's. Priorities and\n"
		"cgroups need root. FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon replay --repeat 5\n"
		"schedmon replay --without 'stress-ng*'\n"
		"schedmon replay --set 'audio:fifo=50' --fail-if 'audio: wait_max > 1ms'\n"
		"schedmon replay --cpu-max /svc=max\n"
		"schedmon replay --dry-run --pid 1234 trace.dat\n",
	.options = options,
	.max_operands = 1,
	.run = run_replay,
};
