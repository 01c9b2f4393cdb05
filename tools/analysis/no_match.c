// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>

#include "analysis/no_match.h"
#include "analysis/shares.h"
#include "base/error.h"
#include "base/units.h"
#include "output/escape.h"

#define NR_SUGGESTIONS	3
#define MAX_COMPARED	128
#define TEXT_SIZE	1024

/* The nearest few, best first, each once. */
struct suggestions {
	u64 distances[NR_SUGGESTIONS];
	char texts[NR_SUGGESTIONS][TEXT_SIZE];
	int nr;
};

static void suggest(struct suggestions *best, u64 distance, const char *text)
{
	int place = best->nr;

	for (int i = 0; i < best->nr; i++) {
		if (!strcmp(best->texts[i], text))
			return;
	}
	best->nr += best->nr < NR_SUGGESTIONS;
	for (; place && distance < best->distances[place - 1]; place--) {
		if (place == NR_SUGGESTIONS)
			continue;
		best->distances[place] = best->distances[place - 1];
		memcpy(best->texts[place], best->texts[place - 1], TEXT_SIZE);
	}
	if (place < NR_SUGGESTIONS) {
		best->distances[place] = distance;
		snprintf(best->texts[place], TEXT_SIZE, "%s", text);
	}
}

static int report(const struct model *model, const struct suggestions *best, const char *verb,
		  const char *wanted)
{
	return pr_err("no task in %s %s %s%s%s%s%s%s%s", model->info->name, verb, wanted,
		      best->nr ? "; nearest: " : "", best->texts[0], best->nr > 1 ? ", " : "",
		      best->texts[1], best->nr > 2 ? ", " : "", best->texts[2]);
}

/* Levenshtein's, without regard to case. */
static u64 edit_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED), b_length = strnlen(b, MAX_COMPARED);
	u32 row[MAX_COMPARED + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		u32 diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			u32 replace = diagonal + (tolower((u8)a[i]) != tolower((u8)b[j]));

			diagonal = row[j + 1];
			row[j + 1] = min(replace, min(row[j], diagonal) + 1);
		}
	}
	return row[b_length];
}

/* A name that holds what was typed, or is the kernel's 15 bytes of it, beats any other. */
static u64 text_distance(const char *glob, const char *text)
{
	char plain[MAX_COMPARED + 1];
	size_t length = 0;
	bool related;

	for (; *glob && length < MAX_COMPARED; glob++) {
		if (*glob != '*')
			plain[length++] = *glob;
	}
	plain[length] = '\0';
	related = strcasestr(text, plain) ||
		  (strlen(text) == TASK_NAME_SIZE - 1 && !strncmp(plain, text, TASK_NAME_SIZE - 1));
	return edit_distance(plain, text) + (related ? 0 : MAX_COMPARED);
}

static bool is_candidate(const struct task *task)
{
	return task->seen && !task->idle;
}

static int report_id(const struct model *model, bool by_pid, u32 wanted)
{
	const char *kind = by_pid ? "pid" : "tid";
	struct suggestions best = {};
	char text[TEXT_SIZE];

	model_for_each_task(task, model) {
		u32 id = by_pid && task->process ? task_pid(task) : task->tid;
		const struct task *leader = task->process ? task->process->leader : NULL;
		const char *name = printable(task_name(by_pid && leader ? leader : task) ?: "?");
		u64 distance = 2 + (u64)llabs((s64)id - wanted);

		if (task->idle || (!task->seen && id != wanted))
			continue;
		snprintf(text, sizeof(text), "%u (%s)", id, name);
		if (!task->seen) {
			snprintf(text, sizeof(text), "%u (%s, which never ran)", id, name);
		} else if (task->ns_tid == wanted && task->tid != wanted) {
			snprintf(text, sizeof(text), "%u (%s, which is %u in its pid namespace)",
				 id, name, wanted);
			distance = 0;
		} else if (task->tid == wanted) {
			snprintf(text, sizeof(text), "%u (%s, which has a thread %u)", id, name,
				 wanted);
			distance = 1;
		}
		suggest(&best, distance, text);
	}
	snprintf(text, sizeof(text), "%s %u", kind, wanted);
	return report(model, &best, "has", text);
}

static int report_local_id(const struct model *model, bool by_pid, u32 wanted)
{
	struct suggestions best = {};
	char text[TEXT_SIZE];

	model_for_each_task(task, model) {
		u32 id = by_pid && task->process ? task->process->local_pid : task->local_tid;
		const char *name = printable(task_name(task) ?: "?");

		if (id && (task->seen || id == wanted)) {
			snprintf(text, sizeof(text), "%u (%s%s)", id, name,
				 task->seen ? "" : ", which never ran");
			suggest(&best, 1 + (u64)llabs((s64)id - wanted), text);
		} else if (task->seen && (task->tid == wanted || task->ns_tid == wanted)) {
			snprintf(text, sizeof(text), "%s (not seen in that namespace: use --comm)",
				 name);
			suggest(&best, 0, text);
		}
	}
	snprintf(text, sizeof(text), "%s %u in the recorder's pid namespace",
		 by_pid ? "pid" : "tid", wanted);
	return report(model, &best, "has", text);
}

static const struct task *leader_of(const struct task *task)
{
	return task->process && task->process->leader ? task->process->leader : task;
}

/* A JVM's main thread only waits for the others, which have names of their own. */
static const struct task *hidden_process(const struct filter *filter)
{
	model_for_each_task(task, filter->observer.model) {
		const struct task *leader = leader_of(task);

		if (is_candidate(task) && !leader->seen &&
		    !(filter_matches(filter, task) & BIT(FILTER_COMM)) &&
		    any_name_matches(&filter->spec->comms, task_name(leader)))
			return leader;
	}
	return NULL;
}

static int report_text(const struct model *model, enum filter_part part, const char *glob)
{
	bool by_cgroup = part == FILTER_CGROUP;
	struct map offered = {};
	struct suggestions best = {};
	char text[TEXT_SIZE];

	model_for_each_task(task, model) {
		const char *own = by_cgroup ? task_cgroup_path(task) :
				  task_name(part == FILTER_PROCESS ? leader_of(task) : task);

		if (!own || task->idle)
			continue;
		if (task->seen && by_cgroup) {
			if (map_put(&offered, task->cgroup->id, task))
				continue;
			suggest(&best, 1 + text_distance(glob, own),
				escape(ESCAPE_SHELL, cgroup_text(task->cgroup)));
		} else if (task->seen) {
			suggest(&best, 1 + text_distance(glob, own), escape(ESCAPE_SHELL, own));
		} else if (by_cgroup ? cgroup_matches(glob, own) : name_matches(glob, own)) {
			snprintf(text, sizeof(text), "%s (which never ran)",
				 escape(ESCAPE_SHELL, own));
			suggest(&best, 0, text);
		}
	}
	map_free(&offered);
	if (by_cgroup && !best.nr)
		return pr_err("--cgroup: %s does not record cgroups ('schedmon record' does)",
			      model->info->name);
	snprintf(text, sizeof(text), "'%s'", printable(glob));
	return report(model, &best, by_cgroup ? "is in the cgroup" :
		      part == FILTER_PROCESS ? "is in a process named" : "is named", text);
}

static int check_tasks(const struct filter *filter)
{
	const struct model *model = filter->observer.model;
	const struct filter_spec *spec = filter->spec;
	typeof(report_id) *report_missing = filter->contained ? report_local_id : report_id;
	const struct task *hidden = spec->processes.nr ? NULL : hidden_process(filter);
	const char *process = escape(ESCAPE_SHELL, hidden ? task_name(hidden) : "");
	unsigned int missing = filter->wanted;
	struct suggestions best = {};
	char text[TEXT_SIZE];

	model_for_each_task(task, model) {
		unsigned int matches = is_candidate(task) ? filter_matches(filter, task) : 0;

		if (matches == filter->wanted) {
			if (hidden)
				pr_warn("--comm leaves out threads of %s: for all, use --process "
					"%s",
					process, process);
			return 0;
		}
		if (!matches)
			continue;
		missing &= ~matches;
		snprintf(text, sizeof(text), "%u (%s)", task->tid,
			 printable(task_name(task) ?: "?"));
		suggest(&best, __builtin_popcount(filter->wanted & ~matches), text);
	}
	if (missing & BIT(FILTER_TID))
		return report_missing(model, false, spec->tids.items[0]);
	if (missing & BIT(FILTER_PID))
		return report_missing(model, true, spec->pids.items[0]);
	if (missing & BIT(FILTER_COMM) && hidden)
		return pr_err("the threads of %s that ran in %s have other names: use --process %s",
			      process, model->info->name, process);
	if (missing & BIT(FILTER_COMM))
		return report_text(model, FILTER_COMM, spec->comms.items[0]);
	if (missing & BIT(FILTER_CGROUP))
		return report_text(model, FILTER_CGROUP, spec->cgroups.items[0]);
	if (missing & BIT(FILTER_PROCESS))
		return report_text(model, FILTER_PROCESS, spec->processes.items[0]);
	if (missing & BIT(FILTER_NOT_EXCLUDED))
		return pr_err("--not-comm and --not-cgroup leave no task of %s", model->info->name);
	return report(model, &best, "matches", "all of the filters at once");
}

static int check_cpus(const struct filter *filter)
{
	const struct model *model = filter->observer.model;
	struct cpulist present = {};
	char *list;

	model_for_each_cpu(cpu, model) {
		if (filter_cpu(filter, cpu->id))
			return 0;
		cpulist_add(&present, cpu->id);
	}
	list = format_cpulist(present.words, ARRAY_SIZE(present.words));
	pr_err("--cpu: %s has none of those CPUs, only %s", model->info->name, list);
	free(list);
	return -1;
}

static int check_time(const struct filter *filter)
{
	const struct model *model = filter->observer.model;

	if ((!filter->spec->from.given && !filter->spec->to.given) ||
	    filter_start_ns(filter) < filter_end_ns(filter))
		return 0;
	return pr_err("--from and --to leave nothing of %s, which lasts %s: @%ss to @%ss",
		      model->info->name, duration_text(model->now_ns - model->start_ns),
		      seconds_text(model->start_ns, 6), seconds_text(model->now_ns, 6));
}

int check_filter_matches(const struct filter *filter)
{
	if (filter->by_task && check_tasks(filter))
		return -1;
	if (filter->spec->by_cpu && check_cpus(filter))
		return -1;
	return check_time(filter);
}
