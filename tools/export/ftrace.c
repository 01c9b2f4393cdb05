// SPDX-License-Identifier: GPL-2.0-only
/* Text as tracefs prints it with record-tgid, and annotations for what that cannot say. */
#include "export/excerpt.h"
#include "import/text/annotation.h"
#include "output/escape.h"

#define CLONE_THREAD_HEX	"10000"
#define MAX_LINE		512

struct ftrace {
	struct excerpt excerpt;
	FILE *file;
	struct strbuf text;		/* lines that are not yet written */
};

static const char legend[] =
	"#\n"
	"#           TASK-PID       TGID    CPU#  FLAGS     TIMESTAMP  FUNCTION\n"
	"#              | |           |       |     |          |          |\n";

/* For writing to directly, after the lines so far. */
static FILE *file_of(struct excerpt *excerpt)
{
	struct ftrace *ftrace = container_of(excerpt, struct ftrace, excerpt);

	strbuf_write(&ftrace->text, ftrace->file);
	return ftrace->file;
}

/* Each write_*() returns where it has ended, and may spoil some bytes after that. */
#define write_text(at, text)	((char *)mempcpy(at, text, strlen(text)))

static __out_of_line char *write_odd_name(char *at, const char *name)
{
	if (!strcmp(name, printable(name)))
		return write_text(at, name);
	for (; *name; name++)
		*at++ = *name >= ' ' && *name <= '~' ? *name : '?';
	return at;
}

/* An escape would make a name longer than readers expect, so the annotations have its bytes. */
static inline char *write_name(char *at, const char name[TASK_NAME_SIZE])
{
	u8 nr_odd = 0;

	/* With no branch, the compiler looks at all the bytes at once. */
	for (int i = 0; i < TASK_NAME_SIZE; i++)
		nr_odd += !!name[i] & ((u8)(name[i] - ' ') > '~' - ' ');
	if (unlikely(nr_odd))
		return write_odd_name(at, name);
	memcpy(at, name, TASK_NAME_SIZE);
	return at + strlen(name);
}

static inline char *write_comm(char *at, const struct task *task)
{
	return task && task->named ? write_name(at, task->name) : write_text(at, "<...>");
}

/* With @fill before it, to make up a @width of at most 8. */
static inline char *write_aligned(char *at, u64 value, char fill, size_t width)
{
	size_t length = count_digits(value);

	memset(at, fill, width);
	return write_digits(at + max(width, length) - length, value, length);
}

static inline char *write_number(char *at, u64 value)
{
	return write_digits(at, value, count_digits(value));
}

#define write_field(at, key, value)		write_number(write_text(at, key), value)
#define write_comm_field(at, key, task)		write_comm(write_text(at, key), task)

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
static void make_line(struct event *line, const struct excerpt_event *from)
{
	const struct event *event = &from->event;

	*line = (struct event)EVENT_INIT;
	line->type = event->type;
	line->time_ns = event->time_ns;
	line->cpu = event->cpu;
	line->current = event->current <= INT32_MAX ? event->current : TID_IDLE;
	line->tid = event->tid;
	if (event->type <= EVENT_WAKEUP_NEW)
		line->prio = event->prio >= -1 ? event->prio : prio_of(from->tasks.task);
	if (event->type == EVENT_SWITCH)
		line->state = plain_state(event->state);
	if (is_wakeup_type(event->type))
		line->context = event->context < CONTEXT_UNKNOWN ? event->context : CONTEXT_TASK;
	if (is_wakeup_type(event->type) || event->type == EVENT_MIGRATE)
		line->target_cpu = event->target_cpu;
	if (event->type == EVENT_MIGRATE)
		line->from_cpu = event->from_cpu;
}

static char *write_header(char *at, const struct event *line, const struct task *current)
{
	char comm[TASK_NAME_SIZE];
	size_t length = (line->current == TID_IDLE ? write_text(comm, "<idle>") :
						     write_comm(comm, current)) - comm;

	memset(at, ' ', TASK_NAME_SIZE);
	memcpy(at + TASK_NAME_SIZE - length, comm, TASK_NAME_SIZE);
	at = write_text(at + TASK_NAME_SIZE, "-");
	memset(at, ' ', 7);
	at = max(write_number(at, line->current), at + 7);
	at = write_text(at, " (");
	at = current && current->process ? write_aligned(at, current->process->pid, ' ', 7) :
					   write_text(at, "-------");
	at = write_aligned(write_text(at, ") ["), line->cpu, '0', 3);
	at = write_text(at, "] d.");
	*at++ = is_wakeup_type(line->type) ? ".sh"[line->context] : '.';
	at = write_aligned(write_text(at, ".. "), line->time_ns / NSEC_PER_SEC, ' ', 5);
	at = write_digits(write_text(at, "."), line->time_ns % NSEC_PER_SEC, 9);
	return write_text(at, ": ");
}

/* " comm=C pid=N prio=N", with @prefix before each key. */
static __always_inline char *write_task(char *at, const char *prefix, const struct task *task,
					u32 tid, int prio)
{
	at = write_comm_field(write_text(at, prefix), "comm=", task);
	at = write_field(write_text(at, prefix), "pid=", tid);
	at = write_text(at, prefix);
	return prio < 0 ? write_field(at, "prio=-", -prio) : write_field(at, "prio=", prio);
}

/* Only task_newtask can tell a thread from a process, and it must tell one or the other. */
static char *write_fork(char *at, const struct event *line, const struct task *parent,
			const struct task *child)
{
	if (!child->process) {
		at = write_comm_field(at, "sched_process_fork: comm=", parent);
		at = write_field(at, " pid=", line->current);
		at = write_comm_field(at, " child_comm=", child);
		return write_field(at, " child_pid=", line->tid);
	}
	at = write_field(at, "task_newtask: pid=", line->tid);
	at = write_comm_field(at, " comm=", child);
	at = write_text(at, " clone_flags=");
	at = stpcpy(at, child->process->pid == line->tid ? "0" : CLONE_THREAD_HEX);
	return write_text(at, " oom_score_adj=0");
}

/* The file is not known. Its name begins as the task's now does. */
static char *write_exec(char *at, const struct event *line, const struct excerpt_event *from)
{
	const struct event_identity *identity = from->event.identity;
	bool has_old_tid = identity && identity->known & IDENTITY_OLD_TID &&
			   identity->old_tid <= INT32_MAX;

	at = write_text(at, "sched_process_exec: filename=");
	at = strchr(from->tasks.task->name, '=') ? write_text(at, "?") :
						   write_comm(at, from->tasks.task);
	at = write_field(at, " pid=", line->tid);
	return write_field(at, " old_pid=", has_old_tid ? identity->old_tid : line->tid);
}

static char *write_fields(char *at, const struct event *line, const struct excerpt_event *from)
{
	const struct task *task = from->tasks.task, *current = from->tasks.current;

	switch (line->type) {
	case EVENT_SWITCH:
		at = write_text(at, "sched_switch:");
		at = write_task(at, " prev_", current, line->current, prio_of(current));
		at = stpcpy(write_text(at, " prev_state="), state_info[line->state].letters);
		return write_task(write_text(at, " ==>"), " next_", task, line->tid, line->prio);
	case EVENT_WAKING ... EVENT_WAKEUP_NEW:
		at = line->type == EVENT_WAKING ? write_text(at, "sched_waking:") :
		     line->type == EVENT_WAKEUP ? write_text(at, "sched_wakeup:") :
						  write_text(at, "sched_wakeup_new:");
		at = write_task(at, " ", task, line->tid, line->prio);
		return write_aligned(write_text(at, " target_cpu="), line->target_cpu, '0', 3);
	case EVENT_MIGRATE:
		at = write_text(at, "sched_migrate_task:");
		at = write_task(at, " ", task, line->tid, prio_of(task));
		at = write_field(at, " orig_cpu=", line->from_cpu);
		return write_field(at, " dest_cpu=", line->target_cpu);
	case EVENT_FORK:
		return write_fork(at, line, current, task);
	case EVENT_EXEC:
		return write_exec(at, line, from);
	case EVENT_EXIT:
		at = write_text(at, "sched_process_exit:");
		return write_task(at, " ", task, line->tid, prio_of(task));
	default:
		at = write_field(at, "task_rename: pid=", line->tid);
		at = write_name(write_text(at, " oldcomm="), from->old_name);
		at = write_comm_field(at, " newcomm=", task);
		return write_text(at, " oom_score_adj=0");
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
	struct strbuf *text = &container_of(excerpt, struct ftrace, excerpt)->text;
	struct event event = from->event, line;
	char *at;

	if (!has_line(from)) {
		FILE *file = file_of(excerpt);

		annotate_event(file, &event, NULL);
		if (event.type == EVENT_LOSS && event.cpu < MAX_CPUS)
			write_loss(file, &event);
		return;
	}
	make_line(&line, from);
	/* To restate what is known of a task changes nothing, and neither does leaving it out. */
	if (!(from->changed & CHANGED_PRIORITY) && from->tasks.task->prio == line.prio)
		event.prio = line.prio;
	if (!(from->changed & CHANGED_PRIORITY))
		event.policy = POLICY_UNKNOWN;
	if (!same_event(&event, &line))
		annotate_event(file_of(excerpt), &event, &line);
	at = write_header(strbuf_room(text, MAX_LINE), &line, from->tasks.current);
	at = write_fields(at, &line, from);
	strbuf_end_at(text, write_text(at, "\n"));
	if (text->bytes.nr >= EXPORT_WRITE_SIZE)
		strbuf_write(text, container_of(excerpt, struct ftrace, excerpt)->file);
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
	struct ftrace *ftrace = container_of(excerpt, struct ftrace, excerpt);

	strbuf_free(&ftrace->text);
	free(ftrace);
}

struct excerpt *ftrace_writer(FILE *file)
{
	struct ftrace *ftrace = xmalloc(sizeof(*ftrace));

	*ftrace = (struct ftrace){ { ftrace_begin, ftrace_write, ftrace_end, ftrace_free }, file };
	return &ftrace->excerpt;
}
