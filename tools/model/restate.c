// SPDX-License-Identifier: GPL-2.0-only
/* A checkpoint as events. */
#include "model/internal.h"
#include "model/transfer.h"

struct statement {
	u64 time_ns;
	state_visitor *visit;
	void *context;
};

static void state(const struct statement *to, struct event made, struct task *task,
		  const void *detail)
{
	made.tid = task ? task->bound_tid : TID_UNKNOWN;
	made.detail = (void *)detail;
	to->visit(to->context, &made, &(struct event_tasks){ .task = task });
}

static void state_arguments(const struct statement *to, struct task *task, const char *text)
{
	struct event_arguments *detail = xzalloc(sizeof(*detail) + strlen(text) + 1);

	strcpy(detail->text, text);
	state(to, implied_event(EVENT_ARGUMENTS, to->time_ns), task, detail);
	free(detail);
}

void checkpoint_state_task(struct task *task, u64 time_ns, state_visitor *visit, void *context)
{
	struct event priority = implied_event(EVENT_PRIORITY, time_ns);
	struct statement to = { time_ns, visit, context };
	struct event_identity identity = {
		.known = IDENTITY_PARENT | IDENTITY_NS_TID | IDENTITY_KTHREAD | IDENTITY_AUTOGROUP |
			 (task->named ? IDENTITY_NAME : 0) | (task->process ? IDENTITY_PID : 0) |
			 (task->cgroup ? IDENTITY_CGROUP : 0) |
			 (task->local_tid ? IDENTITY_LOCAL_IDS : 0),
		.pid = task_pid(task),
		.parent_pid = task->parent_pid,
		.ns_tid = task->ns_tid,
		.local_tid = task->local_tid,
		.local_pid = task->process ? task->process->local_pid : 0,
		.autogroup = task->autogroup,
		.autogroup_nice = task->autogroup_nice,
		.kthread = task->kthread,
		.cgroup_id = task->cgroup ? task->cgroup->id : 0,
	};

	memcpy(identity.name, task->name, TASK_NAME_SIZE);
	state(&to, implied_event(EVENT_IDENTITY, time_ns), task, &identity);
	priority.prio = task->prio;
	priority.policy = task->policy;
	if (task->prio != PRIO_UNKNOWN)
		state(&to, priority, task, &task->asked);
	if (task->affinity)
		state(&to, implied_event(EVENT_AFFINITY, time_ns), task, task->affinity);
	if (task_arguments(task) && task->process->leader == task)
		state_arguments(&to, task, task_arguments(task));
}

static void state_cgroup(const struct statement *to, const struct cgroup *cgroup)
{
	const char *path = cgroup->path ?: "";
	struct event_cgroup *detail = xmalloc(sizeof(*detail) + strlen(path) + 1);

	*detail = (struct event_cgroup){
		.id = cgroup->id,
		.parent_id = cgroup->parent ? cgroup->parent->id : 0,
		.quota_us = cgroup->quota_us,
		.period_us = cgroup->period_us,
		.weight = cgroup->weight,
		.burst_us = cgroup->burst_us,
		.shares = cgroup->shares,
		.idle = cgroup->idle,
		.v1 = cgroup->v1,
		.complete = cgroup->shares || cgroup->v1,
	};
	strcpy(detail->path, path);
	state(to, implied_event(EVENT_CGROUP, to->time_ns), NULL, detail);
	free(detail);
}

static void state_stack(const struct statement *to, u64 id, const struct stack *stack)
{
	struct event_stack *detail;
	size_t size = sizeof(*detail) + 1;
	char *end;

	for (u32 i = 0; i < stack->nr_frames; i++)
		size += strlen(stack->frames[i]) + 1;
	detail = xzalloc(size);
	detail->id = id;
	end = detail->frames;
	for (u32 i = 0; i < stack->nr_frames; i++)
		end = stpcpy(stpcpy(end, i ? "\n" : ""), stack->frames[i]);
	state(to, implied_event(EVENT_STACK, to->time_ns), NULL, detail);
	free(detail);
}

static u64 id_of(const struct map *ids, const struct stack *stack)
{
	const u64 *id = map_get(ids, (uintptr_t)stack);

	return id ? *id : 0;
}

/* Where a task that is asleep went to sleep, if that is known. */
static void state_sleep(const struct statement *to, struct task *task, const struct map *stack_ids)
{
	const struct site *site = task->sleep.site ?: &(const struct site){};
	bool io_wait = task->sleep.io_wait || task->state == STATE_IO_WAIT;
	struct event_sleep *detail;
	char *call;

	if (!task->sleep.site && !io_wait)
		return;
	call = xasprintf("%s%s%s", site->call ?: "", site->object ? " " : "", site->object ?: "");
	detail = xmalloc(sizeof(*detail) + strlen(call) + 1);
	*detail = (struct event_sleep){
		.kernel_stack = id_of(stack_ids, site->kernel),
		.user_stack = id_of(stack_ids, site->user),
		.object_id = task->sleep.object_id, .kind = site->kind, .io_wait = io_wait,
	};
	strcpy(detail->call, call);
	state(to, implied_event(EVENT_SLEEP, to->time_ns), task, detail);
	free(detail);
	free(call);
}

static void state_cpu(const struct statement *to, const struct model *model, const struct cpu *cpu)
{
	struct event running = implied_event(EVENT_RUNNING, to->time_ns);
	struct event throttled = implied_event(EVENT_THROTTLE, to->time_ns);
	struct event woken = implied_event(EVENT_WAKEUP, to->time_ns);

	running.cpu = cpu->id;
	throttled.target_cpu = cpu->id;
	woken.cpu = cpu->id;
	woken.target_cpu = cpu->id;
	woken.context = CONTEXT_UNKNOWN;
	if (cpu->current) {
		running.current = cpu->current->bound_tid;
		to->visit(to->context, &running, &(struct event_tasks){ cpu->current });
	}
	array_for_each(throttle, &cpu->throttles)
		state(to, throttled, NULL, &(struct event_cgroup){ throttle->cgroup->id });
	cpu_for_each_waiter(waiter, cpu) {
		if (model_open_wait(model, waiter).known)
			state(to, woken, waiter, NULL);
	}
}

void checkpoint_state(const struct model *model, u64 time_ns, state_visitor *visit, void *context)
{
	struct statement to = { time_ns, visit, context };
	struct keys cgroups = sorted_keys(&model->cgroups), stacks = sorted_keys(&model->stacks);
	struct map stack_ids = {};

	array_for_each(id, &cgroups)
		state_cgroup(&to, map_get(&model->cgroups, *id));
	array_for_each(id, &stacks) {
		state_stack(&to, *id, map_get(&model->stacks, *id));
		map_put(&stack_ids, (uintptr_t)map_get(&model->stacks, *id), id);
	}
	model_for_each_task(task, model) {
		if (task->idle || task->interrupt || task->status == TASK_DEAD)
			continue;
		checkpoint_state_task(task, time_ns, visit, context);
		if ((task->status == TASK_SLEEPING && sleep_is_known(model, task)) || !task->lived)
			state_sleep(&to, task, &stack_ids);
	}
	model_for_each_cpu(cpu, model)
		state_cpu(&to, model, cpu);
	map_free(&stack_ids);
	array_free(&cgroups);
	array_free(&stacks);
}
