// SPDX-License-Identifier: GPL-2.0-only
/* Cgroups, and their throttles on each CPU. */
#include "model/internal.h"

#define MAX_CGROUP_DEPTH	256

struct cgroup *get_cgroup(struct model *model, u64 id)
{
	struct cgroup *cgroup = map_get(&model->cgroups, id);

	if (!cgroup) {
		cgroup = xzalloc(sizeof(*cgroup));
		cgroup->id = id;
		cgroup->peers = &model->cgroups;
		map_put(&model->cgroups, id, cgroup);
	}
	return cgroup;
}

/* Whether @cgroup, which may be NULL, is @ancestor or below it. */
static bool cgroup_within(const struct cgroup *cgroup, const struct cgroup *ancestor)
{
	for (int depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++, cgroup = cgroup->parent) {
		if (cgroup == ancestor)
			return true;
	}
	return false;
}

static void set_parent(struct cgroup *cgroup, struct cgroup *parent)
{
	int depth = 0;

	for (const struct cgroup *above = parent; above; above = above->parent) {
		if (above == cgroup || ++depth == MAX_CGROUP_DEPTH)
			return;
	}
	cgroup->parent = parent;
}

struct cgroup *describe_cgroup(struct model *model, const struct event_cgroup *description,
			       bool quota_only)
{
	struct cgroup *cgroup = get_cgroup(model, description->id);
	double weight = cgroup_weight(cgroup);

	if (description->complete) {
		cgroup->weight = description->weight;
		cgroup->burst_us = description->burst_us;
		cgroup->shares = description->shares;
		cgroup->idle = description->idle;
		cgroup->v1 = description->v1;
	}
	if (description->period_us || description->complete) {
		cgroup->quota_us = description->quota_us;
		cgroup->period_us = description->period_us;
	}
	if (quota_only)
		return cgroup;
	if (description->parent_id)
		set_parent(cgroup, get_cgroup(model, description->parent_id));
	cgroup->weight = description->weight ?: cgroup->weight;
	if (weight && weight != cgroup_weight(cgroup)) {
		cgroup->reweighted_ns = model->now_ns;
		cgroup->earlier_weight = weight;
	}
	if (description->path[0] && !cgroup->path)
		cgroup->path = xstrdup(description->path);
	return cgroup;
}

static bool is_witness(const struct throttle *throttle, const struct task *task)
{
	if (!task->nr_witnessed)
		return false;
	array_for_each(witness, &throttle->witnesses) {
		if (*witness == task)
			return true;
	}
	return false;
}

/* Of several throttles that hold the task, the oldest. */
struct cgroup *find_throttle(const struct cpu *cpu, const struct task *task)
{
	array_for_each(throttle, &cpu->throttles) {
		if (cgroup_within(task->cgroup, throttle->cgroup) || is_witness(throttle, task))
			return throttle->cgroup;
	}
	return NULL;
}

static struct throttle *throttle_of(const struct cpu *cpu, const struct cgroup *cgroup)
{
	array_for_each(throttle, &cpu->throttles) {
		if (throttle->cgroup == cgroup)
			return throttle;
	}
	return NULL;
}

void update_waiters(struct model *model, struct cpu *cpu)
{
	cpu_for_each_waiter(waiter, cpu)
		task_update_throttle(model, waiter);
	list_for_each(struct task, sleeper, &cpu->woken_sleepers, queue)
		task_update_throttle(model, sleeper);
}

static void add_witness(struct throttle *throttle, struct task *task)
{
	array_push(&throttle->witnesses, task);
	task->nr_witnessed++;
}

void start_throttle(struct model *model, struct cpu *cpu, struct cgroup *cgroup, struct task *task)
{
	struct throttle *throttle = throttle_of(cpu, cgroup);
	bool is_new = !throttle;

	if (is_new) {
		throttle = array_add(&cpu->throttles);
		throttle->cgroup = cgroup;
		throttle->cpu = cpu->id;
		throttle->start_ns = model->now_ns;
		cgroup->hit_quota_us = cgroup->quota_us;
		cgroup->hit_period_us = cgroup->period_us;
	}
	if (task && !is_witness(throttle, task)) {
		add_witness(throttle, task);
		task_update_throttle(model, task);
	}
	if (is_new)
		update_waiters(model, cpu);
}

static void remove_throttle(struct model *model, struct cpu *cpu, struct throttle *throttle)
{
	notify(model, throttle, throttle);
	array_for_each(witness, &throttle->witnesses)
		(*witness)->nr_witnessed--;
	array_free(&throttle->witnesses);
	memmove(throttle, throttle + 1,
		(array_last(&cpu->throttles) - throttle) * sizeof(*throttle));
	cpu->throttles.nr--;
	update_waiters(model, cpu);
}

void end_throttle(struct model *model, struct cpu *cpu, const struct cgroup *cgroup)
{
	struct throttle *throttle = throttle_of(cpu, cgroup);

	if (throttle)
		remove_throttle(model, cpu, throttle);
}

void end_witnessed_throttles(struct model *model, const struct task *task)
{
	model_for_each_cpu(cpu, model) {
		for (size_t i = cpu->throttles.nr; i--;) {
			if (is_witness(&cpu->throttles.items[i], task))
				remove_throttle(model, cpu, &cpu->throttles.items[i]);
		}
	}
}

/* The throttle may have no event for its end, so the waiters that it still holds now tell that. */
static void replace_witness(struct model *model, struct cpu *cpu, struct throttle *throttle,
			    struct task *task)
{
	array_for_each(witness, &throttle->witnesses) {
		if (*witness == task)
			*witness = throttle->witnesses.items[--throttle->witnesses.nr];
	}
	task->nr_witnessed--;
	cpu_for_each_waiter(waiter, cpu) {
		if (!is_witness(throttle, waiter) &&
		    cgroup_within(waiter->cgroup, throttle->cgroup))
			add_witness(throttle, waiter);
	}
	if (!throttle->witnesses.nr)
		remove_throttle(model, cpu, throttle);
}

void escape_throttles(struct model *model, struct task *task)
{
	model_for_each_cpu(cpu, model) {
		for (size_t i = cpu->throttles.nr; i--;) {
			struct throttle *throttle = &cpu->throttles.items[i];

			if (is_witness(throttle, task) &&
			    !cgroup_within(task->cgroup, throttle->cgroup))
				replace_witness(model, cpu, throttle, task);
		}
	}
}

void end_all_throttles(struct model *model)
{
	model_for_each_cpu(cpu, model) {
		cpu->rt_limited = false;
		while (cpu->throttles.nr)
			remove_throttle(model, cpu, array_last(&cpu->throttles));
	}
}
