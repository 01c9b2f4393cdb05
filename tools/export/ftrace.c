// SPDX-License-Identifier: GPL-2.0-only
/* Text as tracefs prints it with record-tgid, and annotations for what that cannot say. */
#include "export/excerpt.h"
#include "import/text/annotation.h"
#include "output/escape.h"

#define CLONE_THREAD_HEX	"10000"
#define WRITE_SIZE		(256 << 10)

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

/* An escape would make a name longer than readers expect, so the annotations have its bytes. */
static const char *format_name(char text[TASK_NAME_SIZE], const char *name)
{
	const char *at = name;

	if (!name)
		return "<...>";
	while (*at >= ' ' && *at <= '~')
		at++;
	if (!*at || !strcmp(name, printable(name)))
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

static void add_header(struct strbuf *to, const struct event *line, const struct task *current)
{
	const char *comm = line->current == TID_IDLE ? "<idle>" : comm_of(current);

	strbuf_pad(to, ' ', strlen(comm), 16);
	strbuf_strings(to, comm, "-");
	strbuf_u64(to, line->current);
	strbuf_pad(to, ' ', count_digits(line->current), 7);
	strbuf_string(to, " (");
	if (current && current->process)
		strbuf_aligned_u64(to, current->process->pid, ' ', 7);
	else
		strbuf_string(to, "-------");
	strbuf_string(to, ") [");
	strbuf_aligned_u64(to, line->cpu, '0', 3);
	strbuf_string(to, "] d.");
	strbuf_char(to, is_wakeup_type(line->type) ? ".sh"[line->context] : '.');
	strbuf_string(to, ".. ");
	strbuf_aligned_u64(to, line->time_ns / NSEC_PER_SEC, ' ', 5);
	strbuf_char(to, '.');
	write_digits(strbuf_extend(to, 9), line->time_ns, 9);
	strbuf_string(to, ": ");
}

/* " comm=C pid=N prio=N", with @prefix before each key. */
static __always_inline void add_task(struct strbuf *to, const char *prefix, const struct task *task,
				     u32 tid, int prio)
{
	strbuf_strings(to, prefix, "comm=", comm_of(task), prefix, "pid=");
	strbuf_u64(to, tid);
	strbuf_strings(to, prefix, "prio=");
	strbuf_s64(to, prio);
}

/* Only task_newtask can tell a thread from a process, and it must tell one or the other. */
static void add_fork(struct strbuf *to, const struct event *line, const struct task *parent,
		     const struct task *child)
{
	if (child->process)
		strbuf_strings(to, "task_newtask: pid=", number_text(line->tid), " comm=",
			       comm_of(child), " clone_flags=",
			       child->process->pid == line->tid ? "0" : CLONE_THREAD_HEX,
			       " oom_score_adj=0");
	else
		strbuf_strings(to, "sched_process_fork: comm=", comm_of(parent), " pid=",
			       number_text(line->current), " child_comm=", comm_of(child),
			       " child_pid=", number_text(line->tid));
}

/* The file is not known. Its name begins as the task's now does. */
static void add_exec(struct strbuf *to, const struct event *line, const struct excerpt_event *from)
{
	const struct event_identity *identity = from->event.identity;
	const char *comm = comm_of(from->tasks.task);
	bool has_old_tid = identity && identity->known & IDENTITY_OLD_TID &&
			   identity->old_tid <= INT32_MAX;

	strbuf_strings(to, "sched_process_exec: filename=", strchr(comm, '=') ? "?" : comm, " pid=",
		       number_text(line->tid), " old_pid=",
		       number_text(has_old_tid ? identity->old_tid : line->tid));
}

static void add_fields(struct strbuf *to, const struct event *line,
		       const struct excerpt_event *from)
{
	const struct task *task = from->tasks.task, *current = from->tasks.current;

	switch (line->type) {
	case EVENT_SWITCH:
		strbuf_string(to, "sched_switch:");
		add_task(to, " prev_", current, line->current, prio_of(current));
		strbuf_strings(to, " prev_state=", state_info[line->state].letters, " ==>");
		add_task(to, " next_", task, line->tid, line->prio);
		break;
	case EVENT_WAKING ... EVENT_WAKEUP_NEW:
		strbuf_string(to, line->type == EVENT_WAKING ? "sched_waking:" :
				  line->type == EVENT_WAKEUP ? "sched_wakeup:" :
							       "sched_wakeup_new:");
		add_task(to, " ", task, line->tid, line->prio);
		strbuf_string(to, " target_cpu=");
		strbuf_aligned_u64(to, line->target_cpu, '0', 3);
		break;
	case EVENT_MIGRATE:
		strbuf_string(to, "sched_migrate_task:");
		add_task(to, " ", task, line->tid, prio_of(task));
		strbuf_strings(to, " orig_cpu=", number_text(line->from_cpu), " dest_cpu=",
			       number_text(line->target_cpu));
		break;
	case EVENT_FORK:
		add_fork(to, line, current, task);
		break;
	case EVENT_EXEC:
		add_exec(to, line, from);
		break;
	case EVENT_EXIT:
		strbuf_string(to, "sched_process_exit:");
		add_task(to, " ", task, line->tid, prio_of(task));
		break;
	case EVENT_IDENTITY:
		strbuf_strings(to, "task_rename: pid=", number_text(line->tid), " oldcomm=",
			       name_text(from->old_name), " newcomm=", comm_of(task),
			       " oom_score_adj=0");
		break;
	}
	strbuf_char(to, '\n');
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

	if (!has_line(from)) {
		FILE *file = file_of(excerpt);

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
	if (memcmp(&event, &line, sizeof(event)))
		annotate_event(file_of(excerpt), &event, &line);
	add_header(text, &line, from->tasks.current);
	add_fields(text, &line, from);
	if (text->bytes.nr >= WRITE_SIZE)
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
