// SPDX-License-Identifier: GPL-2.0-only
/* Interrupts, and where tasks blocked, as the ftrace events from which Perfetto shows those. */
#include "export/perfetto_internal.h"
#include "import/tracepoint.h"
#include "model/segment.h"

#define IRQ_HANDLED	1

/* Time that is known only as a sum: slices of it would be at made-up times. */
struct untimed {
	u64 uuid, ns;
};

static void add_untimed(struct perfetto *perfetto, const struct event *event)
{
	bool is_steal = !event->interrupt->kind;
	struct untimed *sum = map_get(&perfetto->untimed, 2 * event->cpu + is_steal);

	if (!sum) {
		char *name = xasprintf("%s on CPU %u so far (ns)",
				       is_steal ? "steal" : "short interrupts", event->cpu);

		sum = xzalloc(sizeof(*sum));
		sum->uuid = add_track(perfetto, name);
		map_put(&perfetto->untimed, 2 * event->cpu + is_steal, sum);
		free(name);
	}
	sum->ns += event->interrupt->ns;
	add_count(perfetto, sum->uuid, event->time_ns, sum->ns);
}

static void add_interrupt(struct perfetto *perfetto, const struct event *event)
{
	const struct event_interrupt *interrupt = event->interrupt;
	u64 end_ns = event->time_ns - min(interrupt->ago_ns, event->time_ns);
	struct full_event entry, exit;
	u32 number = 0;

	if (interrupt->scattered || !interrupt->kind)
		return add_untimed(perfetto, event);
	while (number < NR_SOFTIRQS && strcmp(softirq_name(number), interrupt->name))
		number++;
	if (interrupt->kind == SOFTIRQ && number < NR_SOFTIRQS) {
		set_body(&entry, softirq_entry, softirq)->vec = number;
		set_body(&exit, softirq_exit, softirq)->vec = number;
	} else {
		set_body(&entry, irq_handler_entry, irq_entry)->name = text_of(interrupt->name);
		set_body(&exit, irq_handler_exit, irq_exit)->has_ret = true;
		exit.irq_handler_exit.ret = IRQ_HANDLED;
	}
	add_to_cpu(perfetto, event->cpu, end_ns - min(interrupt->ns, end_ns), &entry);
	add_to_cpu(perfetto, event->cpu, end_ns, &exit);
}

static u64 symbol_of(struct perfetto *perfetto, const char *function)
{
	Pf__InternedData data = PF__INTERNED_DATA__INIT;
	Pf__Symbol symbol = PF__SYMBOL__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	symbol.iid = (uintptr_t)map_get(&perfetto->symbols, (uintptr_t)function);
	if (symbol.iid)
		return symbol.iid;
	symbol.iid = perfetto->symbols.nr + 1;
	symbol.str = text_of(function);
	map_put(&perfetto->symbols, (uintptr_t)function, (void *)(uintptr_t)symbol.iid);
	data.kernel_symbols = &symbol;
	packet.interned_data = &data;
	write_packet(perfetto, &packet);
	return symbol.iid;
}

/* As the kernel's wchan: the innermost function that is not the scheduler's. */
static const char *function_of(const struct site *site)
{
	for (u32 i = 0; site && site->kernel && i < site->kernel->nr_frames; i++) {
		if (!strstr(site->kernel->frames[i], "schedule"))
			return site->kernel->frames[i];
	}
	return site ? site->call : NULL;
}

/* Perfetto applies it to the last time that the task was in the state D. */
static void add_blocked(struct perfetto *perfetto, const struct event *event,
			const struct task *task)
{
	const char *function = event->type == EVENT_SLEEP ? function_of(task->sleep.site) : NULL;
	u16 cpu = event->cpu < MAX_CPUS ? event->cpu : task->cpu;
	Pf__BlockedReason *body;
	struct full_event full;
	u64 caller;

	if ((task->state != STATE_BLOCKED && task->state != STATE_IO_WAIT) || cpu >= MAX_CPUS ||
	    task->status == TASK_RUNNING)
		return;
	caller = function ? symbol_of(perfetto, function) : 0;
	body = set_body(&full, sched_blocked_reason, blocked_reason);
	body->pid = task->bound_tid;
	body->has_caller = caller;
	body->caller = caller;
	body->io_wait = task->state == STATE_IO_WAIT ||
			(event->type == EVENT_SLEEP &&
			 (task->sleep.io_wait ||
			  (task->sleep.site && task->sleep.site->reason == REASON_DISK)));
	add_to_cpu(perfetto, cpu, event->time_ns, &full);
}

void add_reasons(struct perfetto *perfetto, const struct excerpt_event *from)
{
	const struct trace_info *info = perfetto->excerpt.observer.model->info;
	const struct event *event = &from->event;

	if (event->type == EVENT_INTERRUPT && event->interrupt && event->cpu < MAX_CPUS)
		add_interrupt(perfetto, event);
	else if (event->type == EVENT_SLEEP && from->tasks.task)
		add_blocked(perfetto, event, from->tasks.task);
	/* Another tracer's switches do not tell I/O from the rest. */
	else if (event->type == EVENT_SWITCH && from->tasks.current &&
		 info_has(info, TRACE_HAS_IO_WAIT | TRACE_HAS_YIELDS))
		add_blocked(perfetto, event, from->tasks.current);
}
