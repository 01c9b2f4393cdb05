// SPDX-License-Identifier: GPL-2.0-only
/* schedmon replay: runs a trace's tasks again as real threads, as they were or under changes. */
#include <unistd.h>

#include "analysis/doubts.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "cli/replay/meter.h"
#include "cli/replay/print.h"

#define MAX_REPEAT	1000000
#define MAX_BREACHES	10		/* that are listed, for each rule */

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
	/* The one that was asked for; and then, for a what-if, the unchanged one. */
	struct trial trials[2];
	size_t nr_trials;
};

static struct changes changes;
static struct rules rules;
static u64 repeat = 1, top = 15, max_starvation_ns = NSEC_PER_SEC;
static bool dry_run, show_steps;

static int make_plans(struct replay *replay)
{
	static const struct changes none;
	struct cpulist cpus;

	run_usable_cpus(&cpus);
	replay->caveats.doubts = trace_doubts(replay->reading.model);
	replay->nr_trials = 1 + (changes_any(&changes) && !dry_run);
	for (size_t i = 0; i < replay->nr_trials; i++) {
		struct trial *trial = &replay->trials[i];

		if (plan_build(&trial->plan, &replay->activities, i ? &none : &changes, &cpus,
			       &replay->caveats))
			return -1;
		score_init(&trial->score, &trial->plan);
	}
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

/* The runs alternate, so that a change in the machine's load falls on both sides. */
static int run_trials(struct replay *replay, struct meter *meter)
{
	const struct plan *longest = &replay->trials[replay->nr_trials - 1].plan;
	u64 nr_runs = repeat * replay->nr_trials;

	if (run_check_limits(longest) || overhead_measure(&replay->overhead))
		return -1;
	if (isatty(STDERR_FILENO) && longest->wall_ns > NSEC_PER_SEC / nr_runs)
		pr_info("replaying %s, %llu time%s", duration_text(longest->wall_ns), nr_runs,
			plural(nr_runs));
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

/* A gate that could judge nothing must not pass. */
static int check_rule(const struct rule *rule, const struct replay_report *report)
{
	u64 nr_judged = 0, nr_broken = 0;

	array_for_each(thread, &report->replayed->plan->threads) {
		const struct task *task = thread->task;
		struct metrics new = task_score_means(score_of(report->replayed, task));
		struct metrics old = report->unchanged ?
				     task_score_means(score_of(report->unchanged, task)) :
				     recorded_metrics(report->activities, task);
		char *evidence;

		nr_judged += rule_applies(rule, task_name(task), &old, &new);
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
	return nr_broken ? STATUS_RULE_BROKEN : STATUS_DONE;
}

static int replay_and_score(struct replay *replay)
{
	struct meter *meter = module_meter_open(&replay->caveats);
	struct replay_report report = {
		&replay->activities, &replay->trials[0].score,
		replay->nr_trials > 1 ? &replay->trials[1].score : NULL,
		&replay->overhead, &replay->caveats, meter, top,
	};
	int status = run_trials(replay, meter);

	module_meter_close(meter);
	if (status)
		return -1;
	print_score(&replay->reading.output, &report);
	fflush(stdout);
	array_for_each(rule, &rules.list) {
		int verdict = check_rule(rule, &report);

		status = status == STATUS_RULE_BROKEN || !verdict ? status : verdict;
	}
	return status;
}

static int run_replay(int argc, char **argv)
{
	struct replay replay = {};
	int status;

	dry_run |= show_steps;
	status = reading_open(&replay.reading, argv[0], 0);
	if (!status) {
		activities_attach(&replay.activities, replay.reading.filter);
		status = reading_run(&replay.reading) ?: make_plans(&replay) ?:
			 check_rule_names(&replay.trials[0].plan);
	}
	if (!status && dry_run)
		print_plan(&replay.reading.output, &replay.trials[0].plan, &replay.caveats,
			   show_steps);
	else if (!status)
		status = replay_and_score(&replay);

	for (size_t i = 0; i < replay.nr_trials; i++) {
		score_free(&replay.trials[i].score);
		plan_free(&replay.trials[i].plan);
	}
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
	return changes_add_quota(&changes, what, text);
}

static int option_rule(const struct cli_option *option, const char *what, const char *text)
{
	return rules_add(&rules, what, text);
}

static const struct cli_option change_options[] = {
	OPT_NUMBER(0, "cpus", "N", "there were this many CPUs", &changes.nr_cpus, 1, MAX_CPUS),
	OPT_CALLBACK(0, "without", "GLOB", "the threads with such a name were not there",
		     option_without, NULL),
	OPT_CALLBACK(0, "set", "GLOB:SETTING", "they had fifo=N, rr=N, nice=N or cpus=LIST",
		     option_set, NULL),
	OPT_CALLBACK(0, "cpu-max", "CGROUP=LIMIT", "it had QUOTA/PERIOD, as 20ms/100ms, or max",
		     option_cpu_max, NULL),
	OPT_END
};

static const struct cli_option options[] = {
	OPT_NUMBER('r', "repeat", "N", "run N times, and give the mean and the spread", &repeat, 1,
		   MAX_REPEAT),
	OPT_CALLBACK(0, "fail-if", "RULE", "exit with 3 if a thread has, say, 'wait_p99 > +20%'",
		     option_rule, NULL),
	OPT_DURATION(0, "max-starvation", "how long ordinary tasks may be shut out (default: 1s)",
		     &max_starvation_ns, 500 * NSEC_PER_MSEC),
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
		"settings, and compare its waits with the recording's. A what-if is compared with\n"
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
