// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/path.h"

struct summing {
	struct path *path;
	struct map places;		/* by task and reason: the total's index, plus one */
};

static void on_begin(struct observer *observer)
{
	struct path *path = container_of(observer, struct path, observer);

	graph_keep(&path->graph, path->filter->from_ns, path->filter->to_ns);
}

void path_attach(struct path *path, const struct filter *filter)
{
	*path = (struct path){ { .begin = on_begin }, filter, { .with_jobs = true } };
	model_observe(filter->observer.model, &path->observer);
	graph_attach(&path->graph, filter->observer.model);
}

void path_free(struct path *path)
{
	graph_free(&path->graph);
	array_free(&path->totals);
}

/* The part of the chosen time in which it lived. */
static struct window life_of(const struct path *path, const struct task *task)
{
	struct window life = { filter_start_ns(path->filter), filter_end_ns(path->filter) };

	if (task->forked)
		life.start_ns = max(life.start_ns, task->first_ns);
	if (task->status == TASK_DEAD)
		life.end_ns = min(life.end_ns, task->since_ns);
	life.end_ns = max(life.end_ns, life.start_ns);
	return life;
}

static bool leads_process(const struct task *task)
{
	return task->process && task->process->leader == task;
}

/* Of several, a process's main thread, and then the longest life: a child has its parent's name. */
static int compare_choices(const struct path *path, const struct task *a, const struct task *b)
{
	struct window of_a = life_of(path, a), of_b = life_of(path, b);

	return compare_numbers(of_a.end_ns > of_a.start_ns, of_b.end_ns > of_b.start_ns) ?:
	       compare_numbers(leads_process(a), leads_process(b)) ?:
	       compare_numbers(of_a.end_ns - of_a.start_ns, of_b.end_ns - of_b.start_ns);
}

const struct task *path_choose(struct path *path)
{
	const struct model *model = path->observer.model;
	const struct task *best = NULL;

	path->of_command = !path->filter->by_task;
	model_for_each_task(task, model) {
		if (!filter_lists(path->filter, task))
			continue;
		if (path->of_command && task->first_tid == model->info->command_tid)
			return task;
		if (path->of_command)
			continue;
		path->nr_chosen++;
		if (!best || compare_choices(path, task, best) > 0)
			best = task;
	}
	return best;
}

static u64 step_ns(const struct node *step)
{
	return step->end_ns - step->start_ns;
}

static void add_total(struct path_total *into, const struct path_total *from)
{
	into->ns += from->ns;
	into->nr_steps += from->nr_steps;
	if (step_ns(&from->longest) > step_ns(&into->longest))
		into->longest = from->longest;
}

static void add_step(void *context, const struct node *step)
{
	struct summing *summing = context;
	struct path *path = summing->path;
	u64 key = (u64)step->task->utid * NR_REASONS + step->reason;
	uintptr_t place = (uintptr_t)map_get(&summing->places, key);

	if (!place) {
		array_add(&path->totals);
		place = path->totals.nr;
		map_put(&summing->places, key, (void *)place);
	}
	add_total(&path->totals.items[place - 1], &(struct path_total){ step_ns(step), 1, *step });
	path->nr_steps++;
}

static int compare_programs(const void *left, const void *right)
{
	const struct path_total *a = left, *b = right;

	return strcmp(a->longest.task->name, b->longest.task->name) ?:
	       compare_numbers(a->longest.reason, b->longest.reason);
}

static int compare_totals(const void *left, const void *right)
{
	const struct path_total *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_programs(a, b);
}

static void sum_steps(struct path *path)
{
	struct summing summing = { path };
	size_t nr = 0;

	path_visit(path, add_step, &summing);
	map_free(&summing.places);
	array_sort(&path->totals, compare_programs);
	array_for_each(total, &path->totals) {
		if (nr && !compare_programs(&path->totals.items[nr - 1], total))
			add_total(&path->totals.items[nr - 1], total);
		else
			path->totals.items[nr++] = *total;
	}
	path->totals.nr = nr;
	array_sort(&path->totals, compare_totals);
}

static u64 time_on_cpu(const struct path *path, const struct task *task)
{
	struct window window = path->window;
	struct graph_cursor cursor = graph_seek(&path->graph, task, window.start_ns);
	struct node node;
	u64 ns = 0;

	while (graph_next(&path->graph, &cursor, &node) && node.start_ns < window.end_ns) {
		if (reason_info[node.reason].status == TASK_RUNNING)
			ns += min(node.end_ns, window.end_ns) - max(node.start_ns, window.start_ns);
	}
	return ns;
}

static void sum_cpu_time(struct path *path)
{
	const struct model *model = path->observer.model;
	bool *own = xcalloc(model->last_utid + 1, sizeof(*own));

	model_for_each_task(task, model) {
		u64 ns = time_on_cpu(path, task);

		own[task->utid] = task == path->task || (task->parent && own[task->parent->utid]) ||
				  (task->process && task->process == path->task->process);
		path->own_cpu_ns += own[task->utid] ? ns : 0;
		path->all_cpu_ns += ns;
	}
	free(own);
}

bool path_find(struct path *path, const struct task *task)
{
	path->task = task;
	path->window = life_of(path, task);
	if (path->window.start_ns == path->window.end_ns)
		return false;
	/* Before its birth, the path is in its parent. */
	if (path->filter->spec->from.given)
		path->window.start_ns = filter_start_ns(path->filter);
	sum_steps(path);
	sum_cpu_time(path);
	return true;
}
