// SPDX-License-Identifier: GPL-2.0-only
/*
 * A checkpoint as bytes: every member of the model that lasts from one event to the next, but for
 * the history. What can be worked out from the rest is, so that no bytes can set the two at odds.
 */
#include "model/internal.h"
#include "model/past.h"
#include "model/transfer.h"

/* Raise it when these bytes change, or what the model makes of the same events. */
#define VERSION		1
#define MAX_DEPTH	256

#define LISTED(type, size) \
	_Static_assert(sizeof(long) != 8 || sizeof(struct type) == (size), \
		       "list the new member of struct " #type " in this file, then its size here")

LISTED(task, 368);
LISTED(process, 40);
LISTED(cpu, 248);
LISTED(cgroup, 96);
LISTED(site, 40);

u64 checkpoint_version(void)
{
	return (u64)VERSION << 48 | (u64)NR_REASONS << 40 | sizeof(struct task) << 20 |
	       sizeof(struct cpu) << 10 | sizeof(struct cgroup);
}

static void move_counters(struct transfer *t, struct model *model)
{
	u64 before_ns = model->now_ns;

	require(t, MOVE_UP_TO(t, model->now_ns, TRACE_MAX_TIME_NS) >= before_ns);
	MOVE_NUMBER(t, model->events);
	MOVE_NUMBER(t, model->switches);
	MOVE_NUMBER(t, model->mismatched_switches);
	MOVE_NUMBER(t, model->unmatched_entries);
	MOVE_NUMBER(t, model->wakeups);
	MOVE_NUMBER(t, model->missed_wakeups);
	MOVE_NUMBER(t, model->stale_wakeups);
	MOVE_NUMBER(t, model->longest_unknown_wait_ns);
	MOVE_NUMBER(t, model->out_of_order);
	MOVE_NUMBER(t, model->lost);
	MOVE_NUMBER(t, model->gaps);
	for (int cause = 0; cause < NR_LOSS_CAUSES; cause++) {
		MOVE_NUMBER(t, model->lost_by_cause[cause]);
		MOVE_NUMBER(t, model->gaps_by_cause[cause]);
	}
	MOVE_NUMBER(t, model->cost.probe_ns);
	MOVE_NUMBER(t, model->cost.reader_ns);
	MOVE_NUMBER(t, model->faults);
	MOVE_NUMBER(t, model->last_loss);
	MOVE_NUMBER(t, model->nr_unbounded_losses);
	MOVE_NUMBER(t, model->loss_until_ns);
}

static void add_interrupt(struct model *model, enum interrupt_kind kind, const char *name)
{
	struct event_interrupt *interrupt = xzalloc(sizeof(*interrupt) + strlen(name) + 1);

	interrupt->kind = kind;
	strcpy(interrupt->name, name);
	get_interrupt(model, interrupt);
	free(interrupt);
}

/* Makes the tasks, and with them the CPUs, that the model does not have yet. */
static void move_births(struct transfer *t, struct model *model)
{
	size_t nr = transfer_count(t, model->tasks.nr);

	require(t, nr >= model->tasks.nr);
	for (size_t i = 0; i < nr && !t->failed; i++) {
		const struct task *task = t->out ? model->tasks.items[i] : NULL;
		u16 cpu = transfer_cpu(t, task && task->idle ? task->cpu : CPU_UNKNOWN);
		u8 kind = transfer_number(t, task ? task->interrupt : 0, SOFTIRQ);
		const char *name = kind ? transfer_text(t, task ? task->interrupt_name : NULL) : "";

		if (i < model->tasks.nr || !require(t, name))
			continue;
		if (cpu != CPU_UNKNOWN)
			get_cpu(model, cpu);
		else if (kind)
			add_interrupt(model, kind, name);
		else
			add_task(model, TID_UNKNOWN);
		require(t, model->tasks.nr == i + 1);
	}
}

static void move_processes(struct transfer *t, struct model *model)
{
	size_t nr = transfer_count(t, model->processes.nr);

	require(t, nr >= model->processes.nr);
	while (model->processes.nr < nr) {
		array_push(&model->processes, xzalloc(sizeof(struct process)));
		(*array_last(&model->processes))->upid = ++model->last_upid;
	}
	if (is_loading(t))
		map_free(&model->live_processes);
	array_for_each(slot, &model->processes) {
		struct process *process = *slot;
		bool live = t->out && map_get(&model->live_processes, process->pid) == process;

		MOVE_NUMBER(t, process->pid);
		MOVE_NUMBER(t, process->local_pid);
		MOVE(task, t, process->leader);
		MOVE(text, t, process->arguments);
		if (MOVE_NUMBER(t, live))
			map_put(&model->live_processes, process->pid, process);
	}
}

static void move_cgroup(struct transfer *t, struct cgroup *cgroup)
{
	const char *path = transfer_text(t, cgroup->path);
	int depth = 0;
	u64 bits;

	if (path && !cgroup->path)
		cgroup->path = xstrdup(path);
	MOVE(cgroup, t, cgroup->parent);
	for (const struct cgroup *above = cgroup->parent; above; above = above->parent) {
		if (is_loading(t) && !require(t, above != cgroup && depth++ < MAX_DEPTH)) {
			cgroup->parent = NULL;
			break;
		}
	}
	MOVE_NUMBER(t, cgroup->quota_us);
	MOVE_NUMBER(t, cgroup->period_us);
	MOVE_NUMBER(t, cgroup->weight);
	MOVE_NUMBER(t, cgroup->burst_us);
	MOVE_NUMBER(t, cgroup->idle);
	MOVE_NUMBER(t, cgroup->v1);
	MOVE_NUMBER(t, cgroup->shares);
	MOVE_NUMBER(t, cgroup->hit_quota_us);
	MOVE_NUMBER(t, cgroup->hit_period_us);
	MOVE(time, t, cgroup->reweighted_ns);
	memcpy(&bits, &cgroup->earlier_weight, sizeof(bits));
	MOVE_NUMBER(t, bits);
	memcpy(&cgroup->earlier_weight, &bits, sizeof(bits));
	require(t, cgroup->earlier_weight >= 0 && cgroup->earlier_weight <= U32_MAX);
}

static void move_cgroups(struct transfer *t, struct model *model)
{
	struct keys ids = sorted_keys(&model->cgroups);

	MOVE_LENGTH(t, &ids);
	array_for_each(id, &ids)
		move_cgroup(t, get_cgroup(model, MOVE_NUMBER(t, *id)));
	array_free(&ids);
}

static void move_stacks(struct transfer *t, struct model *model)
{
	struct keys ids = sorted_keys(&model->stacks);

	MOVE_LENGTH(t, &ids);
	array_for_each(id, &ids) {
		const struct stack *stack = map_get(&model->stacks, MOVE_NUMBER(t, *id));

		if (require(t, MOVE(stack, t, stack)))
			map_put(&model->stacks, *id, (void *)stack);
	}
	array_free(&ids);
}

static void move_sites(struct transfer *t, struct model *model)
{
	size_t nr = transfer_count(t, model->sites.nr);

	transfer_list_sites(t);
	for (size_t i = 0; i < nr && !t->failed; i++) {
		struct site site = t->out ? *t->sites.items[i] : (struct site){};

		MOVE_UP_TO(t, site.kind, OBJECT_SOCKET);
		MOVE(text, t, site.call);
		MOVE(text, t, site.object);
		MOVE(stack, t, site.kernel);
		MOVE(stack, t, site.user);
		if (is_loading(t) && !t->failed)
			intern_site(model, &site, site.kind);
	}
	transfer_list_sites(t);
}

static void move_limit(struct transfer *t, u8 *held, struct cgroup **throttled_by)
{
	MOVE_UP_TO(t, *held, NR_REASONS - 1);
	MOVE(cgroup, t, *throttled_by);
	require(t, *throttled_by ? *held == REASON_QUOTA : *held == NOT_HELD ||
		*held == REASON_DEADLINE_BUDGET || *held == REASON_RT_LIMIT);
}

static bool has_cpu(const struct model *model, u16 cpu)
{
	return cpu < MAX_CPUS && model->cpus[cpu];
}

static void move_status(struct transfer *t, struct task *task)
{
	MOVE_UP_TO(t, task->status, task->idle || task->interrupt ? TASK_UNKNOWN : TASK_DEAD);
	MOVE_UP_TO(t, task->state, STATE_UNKNOWN);
	MOVE(cpu, t, task->cpu);
	require(t, has_cpu(t->model, task->cpu) ||
		(task->cpu == CPU_UNKNOWN && !task->idle &&
		 (task->status == TASK_UNKNOWN || task->status == TASK_DEAD)));
	require(t, MOVE(time, t, task->since_ns) >= t->model->start_ns);
	MOVE(time, t, task->reported_ns);
	move_limit(t, &task->held, &task->throttled_by);
	transfer_wakeup(t, &task->wakeup);
	MOVE_NUMBER(t, task->seen);
	MOVE_NUMBER(t, task->budget_ns);
	MOVE_NUMBER(t, task->out_of_budget);
	MOVE_NUMBER(t, task->reclaiming);
	MOVE_NUMBER(t, task->since_fault);
	MOVE_NUMBER(t, task->queued_fault);
	MOVE_UP_TO(t, task->origin, WAIT_UNSEEN);
	MOVE_NUMBER(t, task->lived);
	MOVE_NUMBER(t, task->waking_unpaired);
	MOVE_NUMBER(t, task->woken_on_cpu);
	MOVE_NUMBER(t, task->wait_broken);
	MOVE_NUMBER(t, task->wait_counted);
	MOVE_NUMBER(t, task->wakeup_check);
	MOVE(time, t, task->missed_ns);
	MOVE_NUMBER(t, task->late_ns);
	MOVE(cpu, t, task->missed_cpu);
	MOVE_NUMBER(t, task->packets.from);
	MOVE_NUMBER(t, task->packets.to);
	MOVE_NUMBER(t, task->packets.doubts);

	MOVE_LENGTH(t, &task->legs);
	array_for_each(leg, &task->legs) {
		MOVE(time, t, leg->start_ns);
		MOVE(time, t, leg->end_ns);
		require(t, has_cpu(t->model, MOVE(cpu, t, leg->cpu)));
		move_limit(t, &leg->held, &leg->throttled_by);
	}
}

static void move_last_sleep(struct transfer *t, struct last_sleep *sleep)
{
	MOVE(time, t, sleep->end_ns);
	MOVE_NUMBER(t, sleep->late_ns);
	MOVE_NUMBER(t, sleep->object_id);
	MOVE(site, t, sleep->site);
	MOVE(site, t, sleep->late_site);
	MOVE(cpu, t, sleep->cpu);
	MOVE_NUMBER(t, sleep->io_wait);
	MOVE_NUMBER(t, sleep->woken);
}

/* These are nearly always its tid, or 0. */
static u32 transfer_tid(struct transfer *t, const struct task *task, u32 tid)
{
	u64 code = transfer_number(t, tid == task->tid ? 0 : tid + 1ULL, U32_MAX + 1ULL);

	return code ? code - 1 : task->tid;
}

static void move_identity(struct transfer *t, struct task *task)
{
	MOVE_NUMBER(t, task->tid);
	task->first_tid = transfer_tid(t, task, task->first_tid);
	task->bound_tid = transfer_tid(t, task, task->bound_tid);
	task->ns_tid = transfer_tid(t, task, task->ns_tid);
	task->local_tid = transfer_tid(t, task, task->local_tid);
	MOVE_NUMBER(t, task->parent_pid);
	MOVE_NUMBER(t, task->autogroup);
	MOVE_NUMBER(t, task->autogroup_nice);
	MOVE_NUMBER(t, task->named);
	MOVE_NUMBER(t, task->kthread);
	MOVE_NUMBER(t, task->forked);
	MOVE_NUMBER(t, task->exiting);
	transfer_name(t, task->name);
	MOVE(time, t, task->first_ns);
	MOVE(task, t, task->parent);
	MOVE(process, t, task->process);
	MOVE(cgroup, t, task->cgroup);
	MOVE(affinity, t, task->affinity);
	MOVE_NUMBER(t, task->prio);
	MOVE_NUMBER(t, task->policy);
	MOVE_NUMBER(t, task->asked.nice);
	MOVE_NUMBER(t, task->asked.rt_priority);
	MOVE_NUMBER(t, task->asked.normal_prio);
	MOVE_NUMBER(t, task->asked.donor_tid);
	MOVE_UP_TO(t, task->asked.runtime_ns, TRACE_MAX_TIME_NS);
	MOVE_UP_TO(t, task->asked.deadline_ns, TRACE_MAX_TIME_NS);
	MOVE_UP_TO(t, task->asked.period_ns, TRACE_MAX_TIME_NS);
}

/* Leaves each task in no queue and no throttle, for its CPU to put it there. */
static void link_tasks(struct transfer *t, struct model *model)
{
	map_free(&model->live_tasks);
	array_for_each(process, &model->processes)
		(*process)->nr_tasks = 0;
	model_for_each_task(task, model) {
		task->queue.next = NULL;
		task->nr_witnessed = 0;
		if (task->process)
			task->process->nr_tasks++;
		if (task->idle)
			require(t, !task->tid && !task->bound_tid);
		else if (task->status != TASK_DEAD && !task->interrupt)
			require(t, !map_put(&model->live_tasks, task->bound_tid, task));
	}
}

static void move_queue(struct transfer *t, struct cpu *cpu, struct list *queue, u8 status)
{
	struct task *task;

	if (t->out) {
		list_for_each(struct task, member, queue, queue)
			transfer_task(t, member);
		transfer_task(t, NULL);
		return;
	}
	list_init(queue);
	while ((task = transfer_task(t, NULL)) &&
	       require(t, task->status == status && may_be_waiting(task) && task->cpu == cpu->id &&
		       !task->queue.next)) {
		list_add_tail(&task->queue, queue);
		cpu->nr_waiting += status == TASK_WAITING;
		cpu->nr_throttled += status == TASK_WAITING && task->held != NOT_HELD;
	}
}

static void move_throttles(struct transfer *t, struct cpu *cpu)
{
	array_for_each(throttle, &cpu->throttles) {
		if (is_loading(t))
			array_free(&throttle->witnesses);
	}
	MOVE_LENGTH(t, &cpu->throttles);
	array_for_each(throttle, &cpu->throttles) {
		throttle->cpu = cpu->id;
		require(t, MOVE(cgroup, t, throttle->cgroup));
		MOVE(time, t, throttle->start_ns);
		MOVE_LENGTH(t, &throttle->witnesses);
		array_for_each(witness, &throttle->witnesses) {
			if (require(t, MOVE(task, t, *witness)) && is_loading(t))
				(*witness)->nr_witnessed++;
		}
	}
}

static void move_cpu(struct transfer *t, struct cpu *cpu)
{
	MOVE(task, t, cpu->current);
	require(t, !cpu->current || !cpu->current->interrupt);
	require(t, MOVE(time, t, cpu->since_ns) >= t->model->start_ns);
	MOVE_NUMBER(t, cpu->prio);
	MOVE_NUMBER(t, cpu->policy);
	MOVE_NUMBER(t, cpu->nr_events);
	MOVE(time, t, cpu->last_event_ns);
	MOVE_NUMBER(t, cpu->hidden_ns);
	MOVE_NUMBER(t, cpu->stranded_ns);
	MOVE_NUMBER(t, cpu->stranded_at);
	MOVE_NUMBER(t, cpu->contradicted_at);
	MOVE_NUMBER(t, cpu->hiding);
	MOVE_NUMBER(t, cpu->last_mismatch);
	MOVE_NUMBER(t, cpu->in_loss);
	MOVE_NUMBER(t, cpu->loss_unbounded);
	MOVE_NUMBER(t, cpu->rt_limited);
	MOVE(time, t, cpu->pieces_ns);
	MOVE_LENGTH(t, &cpu->pieces);
	array_for_each(piece, &cpu->pieces) {
		MOVE(time, t, piece->end_ns);
		MOVE(task, t, piece->interrupt);
		MOVE_UP_TO(t, piece->reason, REASON_STEAL);
	}
	move_throttles(t, cpu);
	if (is_loading(t)) {
		cpu->nr_waiting = 0;
		cpu->nr_throttled = 0;
	}
	move_queue(t, cpu, &cpu->waiters, TASK_WAITING);
	move_queue(t, cpu, &cpu->woken_sleepers, TASK_SLEEPING);
}

/* What was skipped is a gap in the history. */
static void move_history_ends(struct transfer *t, struct model *model)
{
	model_for_each_cpu(cpu, model) {
		u64 end_ns = transfer_time(t, cpu->history_ns);

		if (is_loading(t) && !t->failed && model->keeps_history)
			history_add(model, cpu, NULL, end_ns);
	}
}

static void move_model(struct transfer *t, struct model *model)
{
	move_counters(t, model);
	move_births(t, model);
	move_processes(t, model);
	move_cgroups(t, model);
	move_stacks(t, model);
	move_sites(t, model);
	model_for_each_task(task, model) {
		move_status(t, task);
		move_last_sleep(t, &task->sleep);
		move_identity(t, task);
	}
	if (is_loading(t))
		link_tasks(t, model);
	model_for_each_cpu(cpu, model)
		move_cpu(t, cpu);
	model_for_each_task(task, model)
		require(t, !may_be_waiting(task) || task->queue.next);
	move_history_ends(t, model);
}

static void move_alias(struct transfer *t, struct alias *alias)
{
	require(t, MOVE(task, t, alias->task));
	MOVE(process, t, alias->process);
	MOVE(cgroup, t, alias->cgroup);
	MOVE_NUMBER(t, alias->local_tid);
	MOVE_NUMBER(t, alias->named);
	transfer_name(t, alias->name);
}

void checkpoint_save(struct model *model, const struct aliases *aliases, struct bytes *out)
{
	struct transfer t = { model, out };

	move_model(&t, model);
	transfer_count(&t, aliases->nr);
	array_for_each(alias, aliases)
		move_alias(&t, *alias);
	transfer_free(&t);
}

void alias_of(struct alias *alias, struct task *task, const struct task *as_it_was)
{
	memset(alias, 0, sizeof(*alias));
	alias->task = task;
	alias->process = as_it_was->process;
	alias->cgroup = as_it_was->cgroup;
	alias->local_tid = as_it_was->local_tid;
	alias->named = as_it_was->named;
	memcpy(alias->name, as_it_was->name, TASK_NAME_SIZE);
}

static void take_alias(struct task *task, const struct alias *alias)
{
	task->process = alias->process;
	task->cgroup = alias->cgroup;
	task->local_tid = alias->local_tid;
	task->named = alias->named;
	memcpy(task->name, alias->name, TASK_NAME_SIZE);
}

static void report_identity(struct model *model, struct task *task)
{
	notify(model, change, task, CHANGED_NAME | CHANGED_CGROUP | CHANGED_IDS, task);
}

static void report_aliases(struct transfer *t)
{
	for (size_t nr = transfer_count(t, 0); nr-- && !t->failed;) {
		struct alias past = {}, present;

		move_alias(t, &past);
		if (t->failed)
			return;
		alias_of(&present, past.task, past.task);
		take_alias(past.task, &past);
		report_identity(t->model, past.task);
		take_alias(past.task, &present);
	}
}

bool checkpoint_restore(struct model *model, const struct bytes *in)
{
	struct transfer t = { model, NULL, in->items, in->items + in->nr };
	ARRAY(bool) was_dead = {};

	model_for_each_task(task, model)
		array_push(&was_dead, task->status == TASK_DEAD);
	move_model(&t, model);
	report_aliases(&t);
	model_for_each_task(task, model) {
		if (t.failed || task->idle || task->interrupt ||
		    (task->utid <= was_dead.nr && was_dead.items[task->utid - 1]))
			continue;
		report_identity(model, task);
		if (task->status == TASK_DEAD)
			notify(model, death, task);
	}
	model_for_each_cpu(cpu, model) {
		if (!t.failed)
			notify(model, queue, cpu);
	}
	array_free(&was_dead);
	transfer_free(&t);
	return !t.failed;
}
