// SPDX-License-Identifier: GPL-2.0-only
/* Text as tracefs prints it with record-tgid, and annotations for what that cannot say. */
#include <linux/sched.h>

#include "export/excerpt.h"
#include "import/text/annotation.h"
#include "output/escape.h"

struct ftrace {
	struct excerpt excerpt;
	FILE *file;
};

static const char legend[] =
	"#\n"
	"#           TASK-PID       TGID    CPU#  FLAGS     TIMESTAMP  FUNCTION\n"
	"#              | |           |       |     |          |          |\n";

static FILE *file_of(struct excerpt *excerpt)
{
	return container_of(excerpt, struct ftrace, excerpt)->file;
}

/* An escape would make a name longer than readers expect, so the annotations have its bytes. */
static const char *format_name(char text[TASK_NAME_SIZE], const char *name)
{
	if (!name)
		return "<...>";
	if (!strcmp(name, printable(name)))
		return name;
	for (int i = 0; name[i]; i++)
		text[i] = name[i] >= ' ' && name[i] <= '~' ? name[i] : '?';
	return text;
}

#define name_text(name)	format_name((char [TASK_NAME_SIZE]) {}, name)
#define comm_of(task)	name_text((task) ? task_name(task) : NULL)

static int prio_of(const struct task *task)
{
	return task->prio >= -1 ? task->prio : PRIO_NICE_0;
}

/* The nearest that the kernel's letters come to it. */
static enum task_state plain_state(enum task_state state)
{
	if (state == STATE_YIELDED || state == STATE_THROTTLED)
		return STATE_RUNNABLE;
	if (state == STATE_IO_WAIT)
		return STATE_BLOCKED;
	return state >= STATE_UNKNOWN ? STATE_SLEEPING : state;
}

static bool has_line(const struct excerpt_event *from)
{
	const struct event *event = &from->event;

	if (event->cpu >= MAX_CPUS || !from->tasks.task || event->tid > INT32_MAX)
		return false;
	switch (event->type) {
	case EVENT_SWITCH:
		return from->tasks.current && event->current <= INT32_MAX;
	case EVENT_MIGRATE:
		return event->from_cpu < MAX_CPUS && event->target_cpu < MAX_CPUS;
	case EVENT_IDENTITY:
		return from->changed & CHANGED_NAME;
	case EVENT_WAKING ... EVENT_WAKEUP_NEW:
		return event->target_cpu < MAX_CPUS;
	case EVENT_FORK:
	case EVENT_EXEC:
	case EVENT_EXIT:
		return true;
	default:
		return false;
	}
}

/* What a reader can take from the event's line. */
static struct event as_line(const struct excerpt_event *from)
{
	const struct event *event = &from->event;
	struct event line = EVENT_INIT;

	line.type = event->type;
	line.time_ns = event->time_ns;
	line.cpu = event->cpu;
	line.current = event->current <= INT32_MAX ? event->current : TID_IDLE;
	line.tid = event->tid;
	if (event->type <= EVENT_WAKEUP_NEW)
		line.prio = event->prio >= -1 ? event->prio : prio_of(from->tasks.task);
	if (event->type == EVENT_SWITCH)
		line.state = plain_state(event->state);
	if (is_wakeup_type(event->type))
		line.context = event->context < CONTEXT_UNKNOWN ? event->context : CONTEXT_TASK;
	if (is_wakeup_type(event->type) || event->type == EVENT_MIGRATE)
		line.target_cpu = event->target_cpu;
	if (event->type == EVENT_MIGRATE)
		line.from_cpu = event->from_cpu;
	return line;
}

static void write_header(FILE *file, const struct event *line, const struct task *current)
{
	char tgid[16] = "-------";

	if (current && current->process)
		snprintf(tgid, sizeof(tgid), "%7u", current->process->pid);
	fprintf(file, "%16s-%-7u (%s) [%03u] d.%c.. %5llu.%09llu: ",
		line->current == TID_IDLE ? "<idle>" : comm_of(current), line->current, tgid,
		line->cpu, is_wakeup_type(line->type) ? ".sh"[line->context] : '.',
		line->time_ns / NSEC_PER_SEC, line->time_ns % NSEC_PER_SEC);
}

/* Only task_newtask can tell a thread from a process, and it must tell one or the other. */
static void write_fork(FILE *file, const struct event *line, const struct task *parent,
		       const struct task *child)
{
	if (child->process)
		fprintf(file, "task_newtask: pid=%u comm=%s clone_flags=%x oom_score_adj=0\n",
			line->tid, comm_of(child),
			child->process->pid == line->tid ? 0 : CLONE_THREAD);
	else
		fprintf(file, "sched_process_fork: comm=%s pid=%u child_comm=%s child_pid=%u\n",
			comm_of(parent), line->current, comm_of(child), line->tid);
}

static void write_fields(FILE *file, const struct event *line, const struct excerpt_event *from)
{
	const struct task *task = from->tasks.task, *current = from->tasks.current;
	const struct event_identity *identity = from->event.identity;
	const char *comm = comm_of(task);

	switch (line->type) {
	case EVENT_SWITCH:
		fprintf(file, "sched_switch: prev_comm=%s prev_pid=%u prev_prio=%d prev_state=%s",
			comm_of(current), line->current, prio_of(current),
			state_info[line->state].letters);
		fprintf(file, " ==> next_comm=%s next_pid=%u next_prio=%d\n", comm, line->tid,
			line->prio);
		break;
	case EVENT_WAKING ... EVENT_WAKEUP_NEW:
		fprintf(file, "sched_%s: comm=%s pid=%u prio=%d target_cpu=%03u\n",
			line->type == EVENT_WAKING ? "waking" :
			line->type == EVENT_WAKEUP ? "wakeup" : "wakeup_new",
			comm, line->tid, line->prio, line->target_cpu);
		break;
	case EVENT_MIGRATE:
		fprintf(file,
			"sched_migrate_task: comm=%s pid=%u prio=%d orig_cpu=%u dest_cpu=%u\n",
			comm, line->tid, prio_of(task), line->from_cpu, line->target_cpu);
		break;
	case EVENT_FORK:
		write_fork(file, line, current, task);
		break;
	case EVENT_EXEC:
		/* The file is not known. Its name begins as the task's now does. */
		fprintf(file, "sched_process_exec: filename=%s pid=%u old_pid=%u\n",
			strchr(comm, '=') ? "?" : comm, line->tid,
			identity && identity->known & IDENTITY_OLD_TID &&
			identity->old_tid <= INT32_MAX ? identity->old_tid : line->tid);
		break;
	case EVENT_EXIT:
		fprintf(file, "sched_process_exit: comm=%s pid=%u prio=%d\n", comm, line->tid,
			prio_of(task));
		break;
	case EVENT_IDENTITY:
		fprintf(file, "task_rename: pid=%u oldcomm=%s newcomm=%s oom_score_adj=0\n",
			line->tid, name_text(from->old_name), comm);
		break;
	}
}

static void write_loss(FILE *file, const struct event *event)
{
	if (event->loss && event->loss->events)
		fprintf(file, "CPU:%u [LOST %llu EVENTS]\n", event->cpu, event->loss->events);
	else
		fprintf(file, "CPU:%u [LOST EVENTS]\n", event->cpu);
}

static void ftrace_write(struct excerpt *excerpt, const struct excerpt_event *from)
{
	struct event event = from->event, line;
	FILE *file = file_of(excerpt);

	if (!has_line(from)) {
		annotate_event(file, &event, NULL);
		if (event.type == EVENT_LOSS && event.cpu < MAX_CPUS)
			write_loss(file, &event);
		return;
	}
	line = as_line(from);
	/* To restate what is known of a task changes nothing, and neither does leaving it out. */
	if (!(from->changed & CHANGED_PRIORITY) && from->tasks.task->prio == line.prio)
		event.prio = line.prio;
	if (!(from->changed & CHANGED_PRIORITY))
		event.policy = POLICY_UNKNOWN;
	annotate_event(file, &event, &line);
	write_header(file, &line, from->tasks.current);
	write_fields(file, &line, from);
}

static void ftrace_begin(struct excerpt *excerpt, u64 start_ns)
{
	fputs("# tracer: nop\n#\n", file_of(excerpt));
	annotate_start(file_of(excerpt), excerpt->observer.model->info);
	fputs(legend, file_of(excerpt));
}

static void ftrace_end(struct excerpt *excerpt)
{
	struct trace_info info = excerpt_final_info(excerpt);

	annotate_end(file_of(excerpt), &info);
}

static void ftrace_free(struct excerpt *excerpt)
{
	free(container_of(excerpt, struct ftrace, excerpt));
}

struct excerpt *ftrace_writer(FILE *file)
{
	struct ftrace *ftrace = xmalloc(sizeof(*ftrace));

	*ftrace = (struct ftrace){ { ftrace_begin, ftrace_write, ftrace_end, ftrace_free }, file };
	return &ftrace->excerpt;
}
