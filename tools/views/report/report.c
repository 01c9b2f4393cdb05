// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/doubts.h"
#include "output/json.h"
#include "views/path.h"
#include "views/report/page.h"
#include "views/report/report.h"
#include "views/stacks.h"
#include "views/summary/summary.h"
#include "views/why/why.h"

/* The page lists no more. */
#define MAX_FINDINGS	10
#define MAX_STACKS	5000

void report_survey(struct report *report, const struct filter *filter)
{
	totals_attach(&report->totals, filter);
	density_attach(&report->density, filter);
}

/* Whoever and whatever the findings point at must be there in the timeline. */
static void choose_what_to_keep(struct report *report)
{
	const struct why *why = report->why;
	ARRAY(struct window) moments = {};
	ARRAY(u32) leads = {};

	for (size_t i = 0; i < min(why->findings.nr, (size_t)MAX_FINDINGS); i++) {
		const struct finding *finding = &why->findings.items[i];

		array_push(&leads, finding->who.task->utid);
		if (finding->end_ns)
			array_push(&moments, { finding->start_ns, finding->end_ns });
	}
	array_for_each(incident, &why->subjects[why->lead]->incidents) {
		array_push(&leads, incident->task->utid);
		array_push(&moments,
			   { incident->start_ns, incident->start_ns + incident->wait_ns });
	}
	shown_choose(&report->shown, &report->totals, leads.items, leads.nr);
	detail_choose(&report->detail, &report->density, report->max_slices, moments.items,
		      moments.nr);
	report->detail.cell_ns = lanes_cell_ns(&report->detail, &report->shown, &report->totals);
	array_free(&moments);
	array_free(&leads);
}

void report_draw(struct report *report, const struct filter *filter)
{
	choose_what_to_keep(report);
	lanes_attach(&report->lanes, filter, &report->shown, &report->detail);
	trends_attach(&report->trends, filter, &report->detail);
	stacks_attach(&report->stacks, filter);
	path_attach(&report->path, filter);
}

/* That which schedmon path gives or, if it would ask whose, that of the verdict's thread. */
static bool find_path(struct report *report)
{
	const struct shares *subjects = &report->why->subjects[report->why->lead]->tasks;
	const struct task *task = path_choose(&report->path);

	if (!task && report->why->picked && subjects->tasks.nr) {
		task = model_task(report->path.observer.model, subjects->tasks.items->task->utid);
		report->path.of_command = false;
	}
	return task && !report->path.filter->spec->by_cpu && path_find(&report->path, task);
}

static struct json_object *reasons_json(u32 has)
{
	static const char *const statuses[] = {
		[TASK_UNKNOWN] = "unknown",
		[TASK_RUNNING] = "running",
		[TASK_WAITING] = "waiting",
		[TASK_SLEEPING] = "asleep",
	};
	struct json_object *array = json_new_array();

	for_each_reason(reason) {
		const struct reason_info *info = &reason_info[reason];
		struct json_object *object = json_new_object();

		json_set(object, "key", json_text(info->key));
		json_set(object, "label", json_text(info->label));
		json_set(object, "colour", json_u64(info->colour));
		json_set(object, "status", json_text(statuses[info->status]));
		json_set(object, "cause",
			 json_text(info->cause < NR_CAUSES ? cause_info[info->cause].label : NULL));
		json_set(object, "recorded", json_flag(reason_is_shown(reason, has, 0)));
		json_append(array, object);
	}
	return array;
}

static void print_scope(struct output *out, const struct filter *filter)
{
	const struct model *model = filter->observer.model;

	json_write(out, "file", json_text(model->info->name));
	json_write(out, "nr_cpus", json_u64(model_count_cpus(model)));
	json_write(out, "by_task", json_flag(filter->by_task));
	json_write(out, "by_place", json_flag(filter->by_place));
	json_write(out, "whole", json_flag(trace_is_whole(model)));
	json_write(out, "reasons", reasons_json(model->info->has));
}

void report_write(struct report *report, FILE *file, const char *trace_path)
{
	struct output out = page_begin_why(file);

	why_print_json(&out, report->why, trace_path);
	out = page_begin_data(file);
	json_begin_object(&out, NULL);
	print_scope(&out, report->totals.filter);
	print_summary_members(&out, &report->totals, BY_THREAD, &report->shown.threads,
			      report->shown.nr_rows);
	if (find_path(report)) {
		lanes_add_path(&report->lanes, &report->path);
		path_print_summary(&out, "path", &report->path);
	}
	json_write(&out, "nr_stacks", json_u64(report->stacks.totals.nr));
	stacks_print(&out, "stacks", &report->stacks, MAX_STACKS);
	lanes_print(&report->lanes, &out);
	trends_print(&report->trends, &out);
	json_end(&out);
	page_end(file, report->lanes.tracks.items, report->lanes.tracks.nr);
}

void report_release(struct report *report)
{
	shown_free(&report->shown);
}

void report_free(struct report *report)
{
	totals_free(&report->totals);
	density_free(&report->density);
	detail_free(&report->detail);
	lanes_free(&report->lanes);
	trends_free(&report->trends);
	stacks_free(&report->stacks);
	path_free(&report->path);
}
