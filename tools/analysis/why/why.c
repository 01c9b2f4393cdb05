// SPDX-License-Identifier: GPL-2.0-only
/* Puts the parts together. */
#include "analysis/why/parts.h"

#define DEFAULT_INCIDENTS	10

struct why *why_new(const struct why_options *options)
{
	struct why *why = xzalloc(sizeof(*why));

	why->options = *options;
	why->options.nr_incidents = options->nr_incidents ?: DEFAULT_INCIDENTS;
	why->parts = xzalloc(sizeof(*why->parts));
	why->parts->why = why;
	return why;
}

void why_survey(struct why *why, const struct filter *filter)
{
	totals_attach(&why->parts->totals, filter);
	survey_attach(why, filter);
}

const struct role *find_role(const struct why *why, const struct task *task)
{
	static const struct surveyed stranger = { .subject = NO_SUBJECT };
	const struct observer *survey = &why->parts->survey;
	const struct task *final = model_task(survey->model, task->utid);
	struct role *role = task_data(&why->parts->roles, task);

	/* A file that is still being written can have more tasks the second time. */
	role->final = final ?: task;
	role->surveyed = final ? task_data(survey, final) : &stranger;
	role->subject = role->surveyed->subject;
	role->chosen = final && filter_lists(why->parts->totals.filter, final);
	role->kernel_thread = is_kernel_thread(survey->model, role->final);
	role->woke_prio = role->surveyed->woke ? role->surveyed->woke_prio : INT16_MAX;
	role->bystander = role->subject == NO_SUBJECT && !role->kernel_thread &&
			  !role->surveyed->woke && !why->options.follow_wakers &&
			  !final_totals(why, task)->switches[SWITCH_YIELDED];
	return role;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	struct role *role = task_data(observer, task);

	note_raise(&role->raised, observer->model, task, before);
}

/* On a large machine most tasks are bystanders, so this saves most of the second reading's work. */
static void mute_bystander(struct observer *observer, const struct segment *segment)
{
	struct why_parts *parts = container_of(observer, struct why_parts, conclusion);
	struct task *task = segment->task;

	if (role_of(parts->why, task)->bystander)
		model_mute(task, graph_task(&parts->moments, task)->skip_until_ns);
}

static void conclude(struct observer *observer)
{
	struct why_parts *parts = container_of(observer, struct why_parts, conclusion);

	accounts_conclude(parts->accounts);
	quotas_conclude(parts->quotas);
	for (size_t i = 0; i < parts->why->nr_subjects; i++) {
		find_contention(parts->why, i);
		find_reasons(parts->why, i);
	}
	crowding_conclude(parts->crowding);
	starvation_conclude(parts->starvation);
	inversions_conclude(parts->inversions);
	yields_conclude(parts->yields);
	if (parts->wakers)
		wakers_conclude(parts->wakers);
	reach_verdict(parts->why);
	give_advice(parts->why);
}

void why_explain(struct why *why, const struct filter *filter)
{
	struct why_parts *parts = why->parts;

	why->filter = filter;
	pick_subjects(why);

	parts->roles.change = on_change;
	parts->roles.task_data_size = sizeof(struct role);
	model_observe(filter->observer.model, &parts->roles);
	parts->accounts = accounts_attach(why);
	parts->quotas = quotas_attach(why);
	parts->crowding = crowding_attach(why);
	parts->starvation = starvation_attach(why);
	parts->inversions = inversions_attach(why);
	parts->yields = yields_attach(why);
	if (why->options.follow_wakers)
		parts->wakers = wakers_attach(why);
	if (!is_everyone(why)) {
		parts->conclusion.segment = mute_bystander;
		holdups_attach(&parts->moments, filter->observer.model,
			       (struct window){ filter_start_ns(parts->totals.filter),
						filter_end_ns(parts->totals.filter) },
			       parts->survey.model->tasks.nr);
	}
	parts->conclusion.end = conclude;
	model_observe(filter->observer.model, &parts->conclusion);
}

static void free_parts(struct why_parts *parts)
{
	totals_free(&parts->totals);
	map_free(&parts->futexes);
	graph_free(&parts->moments);
	if (parts->accounts) {
		accounts_free(parts->accounts);
		quotas_free(parts->quotas);
		crowding_free(parts->crowding);
		inversions_free(parts->inversions);
	}
	if (parts->wakers)
		wakers_free(parts->wakers);
	free(parts->starvation);
	free(parts->yields);
	free(parts);
}

void why_free(struct why *why)
{
	if (!why)
		return;
	free_parts(why->parts);
	if (why->nr_subjects > 1)
		account_free(why->all);
	for (size_t i = 0; i < why->nr_subjects; i++)
		account_free(why->subjects[i]);
	array_for_each(finding, &why->findings) {
		free(finding->headline);
		free(finding->evidence);
	}
	array_for_each(advice, &why->advice)
		advice_free(advice);
	array_free(&why->findings);
	array_free(&why->inversions);
	array_free(&why->advice);
	array_free(&why->chains);
	shares_free(&why->wakers);
	free(why->verdict);
	free(why->doubts);
	free(why);
}
