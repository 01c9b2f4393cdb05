// SPDX-License-Identifier: GPL-2.0-only
/* Documentation/definitions.rst states these thresholds. */
#include "analysis/doubts.h"
#include "base/error.h"
#include "base/units.h"

/* A fault matters once it touches one event in this many, or this part of a CPU's time. */
#define FAULT_PARTS	100
/* One wait matters once it lasts this part of the trace. */
#define WAIT_PARTS	10
/* A CPU with a waiter has switched well within this time, unless the waiter is starving. */
#define MIN_SILENCE_NS	(50 * NSEC_PER_MSEC)
/* The smallest ring, of two pages, holds more than this. */
#define MIN_RING_EVENTS	64
#define MAX_CPUS_NAMED	4

static u64 duration_ns(const struct model *model)
{
	return model->now_ns - model->start_ns;
}

static bool matters(u64 part, u64 whole)
{
	return part && part >= DIV_ROUND_UP(whole, FAULT_PARTS);
}

static bool is_long(const struct model *model, u64 ns)
{
	return ns && ns >= duration_ns(model) / WAIT_PARTS;
}

void add_sentence(char **text, const char *format, ...)
{
	char *before = *text, *sentence;
	va_list args;

	va_start(args, format);
	sentence = xvasprintf(format, args);
	va_end(args);
	*text = xasprintf("%s%s%s", before ?: "", before ? " " : "", sentence);
	free(sentence);
	free(before);
}

/* Whether faults, however few, hide much of some CPU's time or a long wait. */
static bool hides_much(const struct model *model)
{
	model_for_each_cpu(cpu, model) {
		if (matters(cpu->hidden_ns, duration_ns(model)))
			return true;
	}
	return is_long(model, model->longest_unknown_wait_ns);
}

static void doubt_losses(char **doubts, const struct model *model)
{
	const struct trace_info *info = model->info;

	if (model->lost && (matters(model->lost, model->events) || hides_much(model)))
		add_sentence(doubts,
			     "At least %s event%s lost, against %s kept, so waits are missing.",
			     count_text(model->lost), model->lost == 1 ? " was" : "s were",
			     count_text(model->events));
	else if (model->gaps && hides_much(model))
		add_sentence(doubts,
			     "An unknown number of events were lost, so waits are missing.");
	if (info->incomplete)
		add_sentence(doubts, "The file is cut short or damaged.");
	if (matters(info->skipped_lines, model->events))
		add_sentence(doubts, "%s line%s could not be read.",
			     count_text(info->skipped_lines), plural(info->skipped_lines));
	if (matters(model->out_of_order, model->events))
		add_sentence(doubts, "%s of %s events %s out of order.",
			     count_text(model->out_of_order), count_text(model->events),
			     model->out_of_order == 1 ? "is" : "are");
}

static void doubt_switches(char **doubts, const struct model *model)
{
	u64 mismatched = model->mismatched_switches;

	if (!model->switches && !info_has(model->info, TRACE_HAS_EVERY_EVENT))
		add_sentence(doubts, "The trace has no switches (record sched_switch too).");
	if (!mismatched || !(matters(mismatched, model->switches) || hides_much(model)))
		return;
	/* A tracer that follows a process sees the others come in, and never sees them leave. */
	if (mismatched > 1 && model->unmatched_entries >= mismatched - mismatched / 10 &&
	    mismatched >= model->switches / 10)
		add_sentence(doubts, "Only one process seems to have been recorded, so its run "
			     "time and waits are unknown (record all CPUs: add -a to perf "
			     "record).");
	else
		add_sentence(doubts, "%s of %s switches %s mismatched: events are missing, or only "
			     "some tasks were recorded.", count_text(mismatched),
			     count_text(model->switches), mismatched == 1 ? "is" : "are");
}

static void doubt_wakeups(char **doubts, const struct model *model)
{
	/* One that comes late is counted as both. */
	u64 wrong = max(model->missed_wakeups, model->stale_wakeups);

	if (!model->wakeups && model->missed_wakeups)
		add_sentence(doubts, "The trace has no wakeups, so waits after a sleep are unknown "
			     "(record sched_waking too).");
	else if (matters(wrong, model->switches) || (model->stale_wakeups && hides_much(model)))
		add_sentence(doubts, "%s wakeup%s missing or out of order, so %s unknown: events "
			     "were not recorded, or the CPUs' clocks disagree.", count_text(wrong),
			     wrong == 1 ? " is" : "s are",
			     wrong == 1 ? "a wait is" : "those waits are");
}

static u64 stranded_ns(const struct cpu *cpu)
{
	return cpu->stranded_at == cpu->nr_events ? cpu->stranded_ns : 0;
}

static bool seems_untraced(const struct model *model, const struct cpu *cpu)
{
	return !cpu->nr_events && stranded_ns(cpu) > NSEC_PER_MSEC &&
	       matters(stranded_ns(cpu), duration_ns(model));
}

/* A ring that is full and does not overwrite just stops. The busiest CPU's is the first to. */
static bool falls_silent(const struct model *model, const struct cpu *cpu, u64 most_events)
{
	u64 silence_ns = model->now_ns - cpu->last_event_ns;

	if (!cpu->nr_events || !is_long(model, silence_ns))
		return false;
	/* Other events contradict it. Tracers stop one CPU after another, which takes a moment. */
	if (cpu->hiding)
		return silence_ns >= MIN_SILENCE_NS / 5;
	return stranded_ns(cpu) >= MIN_SILENCE_NS ||
	       (silence_ns >= max(duration_ns(model) / 2, (u64)MIN_SILENCE_NS) &&
		cpu->nr_events >= max(most_events - most_events / 4, (u64)MIN_RING_EVENTS) &&
		cpu->current && !cpu->current->idle);
}

static void doubt_cpus(char **doubts, const struct model *model)
{
	u32 nr_untraced = 0, nr_silent = 0;
	u64 most_events = 0;

	if (info_has(model->info, TRACE_HAS_EVERY_EVENT))
		return;
	model_for_each_cpu(cpu, model)
		most_events = max(most_events, cpu->nr_events);
	model_for_each_cpu(cpu, model) {
		bool named = nr_untraced + nr_silent < MAX_CPUS_NAMED;

		if (seems_untraced(model, cpu)) {
			nr_untraced++;
			if (named)
				add_sentence(doubts, "CPU %u was not traced, or never switched.",
					     cpu->id);
		} else if (falls_silent(model, cpu, most_events)) {
			nr_silent++;
			if (named)
				add_sentence(doubts, "CPU %u falls silent after %s.", cpu->id,
					     duration_text(cpu->last_event_ns - model->start_ns));
		}
	}
	if (nr_untraced + nr_silent > MAX_CPUS_NAMED)
		add_sentence(doubts, "In all, %u CPUs are like that.", nr_untraced + nr_silent);
	if (nr_untraced)
		add_sentence(doubts,
			     "Waits on a CPU with no events are unknown (record all CPUs).");
	if (nr_silent && !model->gaps)
		add_sentence(doubts, "If the tracer's buffer was full, the waits and run time "
			     "after that are not real.");
}

char *trace_doubts(const struct model *model)
{
	char *doubts = NULL;

	doubt_losses(&doubts, model);
	doubt_switches(&doubts, model);
	doubt_cpus(&doubts, model);
	doubt_wakeups(&doubts, model);
	return doubts;
}

void warn_of_doubts(const struct model *model)
{
	char *doubts = trace_doubts(model);

	if (doubts)
		pr_warn("%s is in doubt. %s", model->info->name, doubts);
	free(doubts);
}

bool trace_is_whole(const struct model *model)
{
	char *doubts = trace_doubts(model);
	bool whole = !doubts && !model->gaps && !model->mismatched_switches &&
		     !model->stale_wakeups && !model->out_of_order && !model->info->skipped_lines;

	free(doubts);
	return whole;
}
