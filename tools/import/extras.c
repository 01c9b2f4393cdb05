// SPDX-License-Identifier: GPL-2.0-only
/* Turns the tracepoints of interrupts, timers and stacks into the reasons for a task's time. */
#include "base/alloc.h"
#include "import/translator.h"
#include "trace/table.h"

#define BOTH(a, b)	(BIT(EXTRA_##a) | BIT(EXTRA_##b))
/* A wakeup that comes longer after a timer's expiry was not made by that. */
#define MAX_CALLBACK_NS	(200 * NSEC_PER_USEC)

struct open_interrupt {
	bool open;
	u64 since_ns;		/* that is not yet counted */
	char name[TRACEPOINT_TEXT_SIZE];
};

struct cpu_extras {
	struct open_interrupt hard, soft;
	u32 sleeper;		/* whom the last switch put to sleep; or TID_IDLE */
	struct tracepoint blocked;	/* of the running task, if its @extra is set */
	u32 timer;		/* the last that expired, */
	u64 timer_ns;		/* when it did, */
	u64 timer_clock_ns;	/* and the same on its own clock; or 0 */
};

void extras_preview(struct translator *translator, const struct tracepoint *point)
{
	u32 seen = translator->extras_seen |= BIT(point->extra);

	if ((seen & BOTH(HARDIRQ, HARDIRQ_END)) == BOTH(HARDIRQ, HARDIRQ_END) ||
	    (seen & BOTH(SOFTIRQ, SOFTIRQ_END)) == BOTH(SOFTIRQ, SOFTIRQ_END))
		translator->has |= TRACE_HAS_INTERRUPTS;
	if ((seen & BOTH(TIMER_START, TIMER_EXPIRY)) == BOTH(TIMER_START, TIMER_EXPIRY))
		translator->has |= TRACE_HAS_TIMERS;
	if (seen & BOTH(BLOCKED, STACK))
		translator->has |= TRACE_HAS_SLEEPS | TRACE_HAS_IO_WAIT;
}

static struct cpu_extras *extras_of(struct translator *translator, const struct tracepoint *point)
{
	struct cpu_extras **cpu = &translator->cpus[point->event.cpu];

	if (!*cpu)
		*cpu = xzalloc(sizeof(**cpu));
	return *cpu;
}

void extras_forget_cpu(struct translator *translator, u16 cpu)
{
	if (translator->cpus[cpu])
		*translator->cpus[cpu] = (struct cpu_extras){};
}

static void *add_with_text(struct translator *translator, const struct tracepoint *point,
			   enum event_type type, u32 tid, const char *text)
{
	struct event *event = add_implied(translator, point, type, tid);

	event->cpu = type == EVENT_STACK ? CPU_UNKNOWN : point->event.cpu;
	event->current = TID_UNKNOWN;
	return event_add_detail(event, text, strlen(text), &translator->details);
}

static void count_interrupt(struct translator *translator, const struct tracepoint *point,
			    const struct open_interrupt *from, enum interrupt_kind kind)
{
	struct event_interrupt *interrupt;

	if (!from->open || point->event.time_ns <= from->since_ns)
		return;
	interrupt = add_with_text(translator, point, EVENT_INTERRUPT, TID_UNKNOWN, from->name);
	interrupt->ns = point->event.time_ns - from->since_ns;
	interrupt->kind = kind;
}

static void open_interrupt(struct open_interrupt *interrupt, u64 time_ns, const char *name)
{
	interrupt->open = true;
	interrupt->since_ns = time_ns;
	*stpncpy(interrupt->name, name, sizeof(interrupt->name) - 1) = '\0';
}

/* In these threads, a softirq is the task's own work. */
static bool is_softirq_thread(const struct known_task *task)
{
	static const char *const starts[] = { "ksoftirqd/", "ktimers/", "irq/", "napi/" };

	for (size_t i = 0; task && i < ARRAY_SIZE(starts); i++) {
		if (!strncmp(task->name.text, starts[i], strlen(starts[i])))
			return true;
	}
	return false;
}

static void add_blocked(struct translator *translator, const struct tracepoint *point,
			const struct tracepoint *blocked)
{
	struct event_sleep *sleep = add_with_text(translator, point, EVENT_SLEEP,
						  blocked->event.tid, blocked->text);

	sleep->io_wait = blocked->value;
}

static u32 tell_stack(struct translator *translator, const struct tracepoint *point, u32 id)
{
	struct known_stack *stack = id ? &translator->stacks.all.items[id - 1] : NULL;
	struct event_stack *told;

	if (stack && !stack->told) {
		told = add_with_text(translator, point, EVENT_STACK, TID_UNKNOWN, stack->frames);
		told->id = id;
		stack->told = true;
	}
	return id;
}

static void add_stack(struct translator *translator, const struct tracepoint *point, u32 tid)
{
	u32 kernel = tell_stack(translator, point, point->value);
	u32 user = tell_stack(translator, point, point->value >> 32);
	struct event_sleep *sleep = add_with_text(translator, point, EVENT_SLEEP, tid, "");

	sleep->kernel_stack = kernel;
	sleep->user_stack = user;
}

static struct started_timer *find_timer(struct known_task *task, u32 id)
{
	for (int i = 0; i < MAX_TIMERS; i++) {
		if (task->timers[i].expiry_ns && task->timers[i].id == id)
			return &task->timers[i];
	}
	return NULL;
}

static void start_timer(struct known_task *task, const struct tracepoint *point)
{
	struct started_timer *timer = find_timer(task, point->other_tid) ?:
				      &task->timers[task->next_timer++ % MAX_TIMERS];

	*timer = (struct started_timer){ point->other_tid, point->value };
}

void extras_translate(struct translator *translator, const struct tracepoint *point)
{
	u32 current = current_tid(translator, point);
	struct known_task *task = map_get(&translator->tasks, current);
	struct cpu_extras *cpu = extras_of(translator, point);
	u64 time_ns = point->event.time_ns;
	u32 sleeper = cpu->sleeper;

	cpu->sleeper = point->extra == EXTRA_BLOCKED ? sleeper : TID_IDLE;
	if (point->extra <= EXTRA_SOFTIRQ_END)
		cpu->timer_clock_ns = 0;
	switch (point->extra) {
	case EXTRA_HARDIRQ:
		if (!cpu->hard.open)
			count_interrupt(translator, point, &cpu->soft, SOFTIRQ);
		cpu->soft.since_ns = time_ns;
		open_interrupt(&cpu->hard, time_ns, *point->text ? point->text : "interrupt");
		break;
	case EXTRA_HARDIRQ_END:
		count_interrupt(translator, point, &cpu->hard, HARDIRQ);
		cpu->soft.since_ns = cpu->hard.open ? time_ns : cpu->soft.since_ns;
		cpu->hard.open = false;
		break;
	case EXTRA_SOFTIRQ:
		open_interrupt(&cpu->soft, time_ns, softirq_name(point->value));
		cpu->soft.open = !is_softirq_thread(task);
		cpu->hard.open = false;
		break;
	case EXTRA_SOFTIRQ_END:
		count_interrupt(translator, point, &cpu->soft, SOFTIRQ);
		cpu->soft.open = false;
		cpu->hard.open = false;
		break;
	case EXTRA_BLOCKED:
		/* Kernels say it at the wakeup, or else just before the switch. */
		if (point->event.tid == translator->running[point->event.cpu] - 1)
			cpu->blocked = *point;
		else if (map_get(&translator->tasks, point->event.tid))
			add_blocked(translator, point, point);
		break;
	case EXTRA_STACK:
		if (sleeper && (u32)point->value)
			add_stack(translator, point, sleeper);
		break;
	case EXTRA_TIMER_START:
		if (is_task(current) && point->event.context != CONTEXT_HARDIRQ &&
		    point->event.context != CONTEXT_SOFTIRQ && !cpu->hard.open && !cpu->soft.open)
			start_timer(get_known(translator, current), point);
		break;
	case EXTRA_TIMER_EXPIRY:
		cpu->timer = point->other_tid;
		cpu->timer_clock_ns = point->value;
		cpu->timer_ns = time_ns;
		break;
	}
}

void extras_switch(struct translator *translator, const struct tracepoint *point,
		   const struct event *event)
{
	struct cpu_extras *cpu = extras_of(translator, point);
	bool sleeps = event->state >= STATE_SLEEPING && event->state < STATE_DEAD;

	if (cpu->blocked.extra && cpu->blocked.event.tid == event->current && sleeps)
		add_blocked(translator, point, &cpu->blocked);
	*cpu = (struct cpu_extras){ .sleeper = sleeps ? event->current : TID_IDLE };
}

/* A timer ends the sleep of the task that started it. Its expiry includes the slack. */
void extras_wakeup(struct translator *translator, const struct tracepoint *point,
		   struct event *event, struct known_task *task)
{
	struct cpu_extras *cpu = extras_of(translator, point);
	const struct started_timer *timer;
	struct event_late_timer *late;
	u64 callback_ns = point->event.time_ns - cpu->timer_ns;

	cpu->sleeper = TID_IDLE;
	if (event->context == CONTEXT_UNKNOWN && (cpu->hard.open || cpu->soft.open))
		event->context = cpu->hard.open ? CONTEXT_HARDIRQ : CONTEXT_SOFTIRQ;
	if (!task)
		return;
	timer = find_timer(task, cpu->timer);
	if (timer && cpu->timer_clock_ns >= timer->expiry_ns && callback_ns <= MAX_CALLBACK_NS) {
		late = add_with_text(translator, point, EVENT_LATE_TIMER, task->tid, "");
		late->late_ns = cpu->timer_clock_ns - timer->expiry_ns + callback_ns;
	}
	memset(task->timers, 0, sizeof(task->timers));
}
