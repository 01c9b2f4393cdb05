// SPDX-License-Identifier: GPL-2.0-only
/* The library trusts the file, so it runs in a child, which sends tracepoints down a pipe. */
#include "base/error.h"
#include "import/tracedat/tracedat.h"

#ifdef HAVE_TRACECMD

#include <signal.h>
#include <sys/time.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "import/import.h"
#include "import/producer.h"
#include "import/tracedat/options.h"

/* The library has hung if it spends this much CPU time with nothing to show. */
#define STALL_SECONDS		20
#define RECORDS_PER_STEP	4096
#define MAX_FIELDS		8

/* Where one kind of record keeps the values that its first form names. */
struct layout {
	const struct tracepoint_kind *kind;
	struct tep_format_field *flags;
	size_t nr_fields;
	struct {
		struct tep_format_field *field;
		char letter;
	} fields[MAX_FIELDS];
};

struct dumper {
	struct map layouts;	/* by the event's id */
	struct tep_format_field *callers;	/* of the event that is a kernel stack */
	struct frames frames;
	FILE *out;
	struct tracedat_options options;
	u8 buffer;		/* that is being read */
	u64 nr_records, nr_bad;
};

static void note_progress(void)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = STALL_SECONDS }, NULL);
}

static void add_layout(struct dumper *dumper, struct tep_event *event,
		       const struct tracepoint_kind *kind)
{
	struct layout *layout = xzalloc(sizeof(*layout));
	char *form = xstrdup(kind->forms[0]), *rest = form;

	layout->kind = kind;
	layout->flags = tep_find_common_field(event, "common_flags");
	while (rest) {
		char *value = strsep(&rest, " ");
		struct tep_format_field *field = tep_find_field(event, strsep(&value, "="));

		if (field && value[1] != '*') {
			layout->fields[layout->nr_fields].field = field;
			layout->fields[layout->nr_fields++].letter = value[1];
		}
	}
	free(form);
	free(map_put(&dumper->layouts, event->id, layout));
}

static bool is_within(const struct tep_record *record, u64 offset, u64 size)
{
	return record->size >= 0 && offset + size <= (u64)record->size;
}

static bool read_number(const struct tep_record *record, struct tep_format_field *field,
			s64 *number)
{
	u64 value;

	if (!field || !is_within(record, (u32)field->offset, (u32)field->size) ||
	    tep_read_number_field(field, record->data, &value))
		return false;
	*number = field->size == sizeof(s32) && field->flags & TEP_FIELD_IS_SIGNED ?
		  (s32)value : (s64)value;
	return true;
}

/* A name is an array in the record or, in newer kernels, a string that the field points to. */
static bool read_name(const struct tep_record *record, struct tep_format_field *field,
		      char letter, struct tracepoint *point)
{
	u64 offset = (u32)field->offset, size = (u32)field->size;
	s64 place;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		if (!read_number(record, field, &place))
			return false;
		offset = (u16)place + (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
		size = (u16)(place >> 16);
	}
	if (!is_within(record, offset, size))
		return false;
	if (letter == 'r')
		tracepoint_set_text(point, record->data + offset, size);
	else
		traced_name_set(letter == 'n' ? &point->name : &point->other_name,
				record->data + offset, size);
	return true;
}

static bool read_fields(const struct tep_record *record, const struct layout *layout,
			struct tracepoint *point)
{
	s64 number;

	tracepoint_set_kind(point, layout->kind);
	if (read_number(record, layout->flags, &number))
		point->event.context = context_of_flags(number);
	for (size_t i = 0; i < layout->nr_fields; i++) {
		struct tep_format_field *field = layout->fields[i].field;
		char letter = layout->fields[i].letter;

		if (strchr("nNr", letter)) {
			if (!read_name(record, field, letter, point))
				return false;
		} else if (!read_number(record, field, &number)) {
			return false;
		} else if (letter == 'f') {
			const char *function = tep_find_function(field->event->tep, number) ?: "";

			tracepoint_set_text(point, function, strlen(function));
		} else if (!tracepoint_set_number(point, letter, number)) {
			return false;
		}
	}
	return true;
}

static void dump_loss(struct dumper *dumper, int cpu, u64 events)
{
	struct tracepoint loss;

	tracepoint_init(&loss, EVENT_LOSS);
	loss.event.cpu = min(cpu, MAX_CPUS);
	loss.buffer = dumper->buffer;
	loss.value = events;
	fwrite(&loss, sizeof(loss), 1, dumper->out);
}

/* Its point has the size of its frames, which follow. A stack ends early with an address of -1. */
static void dump_stack(struct dumper *dumper, const struct tep_record *record,
		       struct tracepoint *point)
{
	struct tep_handle *tep = dumper->callers->event->tep;
	u32 size = tep_get_long_size(tep) == sizeof(u32) ? sizeof(u32) : sizeof(u64);
	struct frames *frames = &dumper->frames;

	frames_clear(frames);
	for (u64 at = (u32)dumper->callers->offset; is_within(record, at, size); at += size) {
		u64 address = tep_read_number(tep, record->data + at, size);
		const char *function;

		if (!address || address == U64_MAX >> (64 - 8 * size))
			break;
		function = tep_find_function(tep, address) ?: "";
		frames_add_kernel(frames, function, strlen(function));
	}
	if (!frames->nr)
		return;
	point->extra = EXTRA_STACK;
	point->value = frames->text.nr;
	fwrite(point, sizeof(*point), 1, dumper->out);
	fwrite(frames->text.items, 1, frames->text.nr, dumper->out);
}

static int dump_record(struct tracecmd_input *handle, struct tep_record *record, int cpu,
		       void *data)
{
	struct tep_handle *tep = tracecmd_get_tep(handle);
	struct tracepoint point;
	struct dumper *dumper = data;
	const struct layout *layout = map_get(&dumper->layouts, tep_data_type(tep, record));

	if (++dumper->nr_records % RECORDS_PER_STEP == 0)
		note_progress();
	if (record->missed_events)
		dump_loss(dumper, cpu, max(record->missed_events, 0LL));
	tracepoint_init(&point, EVENT_OTHER);
	point.event.cpu = min(cpu, MAX_CPUS);
	point.buffer = dumper->buffer;
	point.event.time_ns = record->ts;
	point.event.current = tep_data_pid(tep, record);
	if (layout && !read_fields(record, layout, &point)) {
		point.extra = EXTRA_NONE;
		if (!layout->kind->extra) {
			dumper->nr_bad++;
			return 0;
		}
	}
	fwrite(&point, sizeof(point), 1, dumper->out);
	if (dumper->callers && dumper->callers->event->id == tep_data_type(tep, record))
		dump_stack(dumper, record, &point);
	return ferror(dumper->out);
}

static int is_switch(struct tracecmd_input *handle, struct tep_record *record, int cpu, void *data)
{
	const struct dumper *dumper = data;
	const struct layout *layout = map_get(&dumper->layouts,
					      tep_data_type(tracecmd_get_tep(handle), record));

	note_progress();
	return layout && layout->kind->type == EVENT_SWITCH;
}

/* @index is that of an instance, or -1 for the main buffer. Each call starts afresh. */
static struct tracecmd_input *open_buffer(int index)
{
	struct tracecmd_input *top = tracecmd_open("/proc/self/fd/0", TRACECMD_FL_LOAD_NO_PLUGINS);

	return top && index >= 0 ? tracecmd_buffer_instance_handle(top, index) : top;
}

static int first_with_switches(struct dumper *dumper, int nr_instances)
{
	for (int index = -1; index < nr_instances; index++) {
		struct tracecmd_input *handle = open_buffer(index);

		if (handle && tracecmd_iterate_events(handle, NULL, 0, is_switch, dumper) > 0)
			return index;
	}
	return -1;
}

static struct tracedat_buffer describe_buffer(struct dumper *dumper, struct tracecmd_input *top,
					      int index)
{
	const char *name = index < 0 ? NULL : tracecmd_buffer_instance_name(top, index);

	return *tracedat_buffer(&dumper->options, name ?: "");
}

static bool counts_ns(const struct dumper *dumper, const char *clock)
{
	static const char *const clocks[] = {
		"", "local", "global", "perf", "mono", "mono_raw", "boot", "tai",
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (!strcmp(clock, clocks[i]))
			return true;
	}
	return dumper->options.converts_tsc && strstr(clock, "tsc");
}

/* Only the buffers that have the same clock as the switches can be merged with them. */
static int dump_buffers(struct dumper *dumper, struct tracecmd_input *top, int errors)
{
	int nr_instances = tracecmd_buffer_instances(top);
	int chosen = nr_instances > 0 ? first_with_switches(dumper, nr_instances) : -1;
	struct tracedat_buffer first = describe_buffer(dumper, top, chosen);

	if (nr_instances >= IMPORT_MAX_BUFFERS) {
		dprintf(errors, "it has more buffers than the limit of %d\n", IMPORT_MAX_BUFFERS);
		return 1;
	}
	if (!counts_ns(dumper, first.clock)) {
		dprintf(errors, "its clock, %s, does not count nanoseconds "
			"(record with -C local or -C mono)\n", first.clock);
		return 1;
	}
	for (int index = -1; index < nr_instances; index++) {
		struct tracedat_buffer buffer = describe_buffer(dumper, top, index);
		struct tracecmd_input *handle;

		if (buffer.clock[0] && first.clock[0] && strcmp(buffer.clock, first.clock))
			continue;
		handle = index < 0 ? top : open_buffer(index);
		dumper->buffer = index + 1;
		if (!handle || tracecmd_iterate_events(handle, NULL, 0, dump_record, dumper))
			dumper->nr_bad++;
		array_for_each(dropped, &buffer.dropped)
			dump_loss(dumper, dropped->cpu, dropped->count);
	}
	return fflush(dumper->out) || dumper->nr_bad;
}

/* Runs in the child, whose exit frees everything. */
static int dump(void)
{
	static struct dumper dumper;
	FILE *file = fopen("/proc/self/fd/0", "re");
	int errors = dup(STDERR_FILENO);
	struct tracecmd_input *handle;
	struct tep_event *stack;

	/* The library prints to standard output too. */
	dumper.out = fdopen(dup(STDOUT_FILENO), "w");
	if (!dumper.out || !freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr))
		return 1;
	signal(SIGPROF, SIG_DFL);
	note_progress();
	handle = open_buffer(-1);
	if (!handle || !file)
		return 1;
	tracedat_read_options(file, &dumper.options);
	for (const struct tracepoint_kind *kind = tracepoint_kinds; kind->name; kind++) {
		struct tep_event *event = tep_find_event_by_name(tracecmd_get_tep(handle),
								 kind->system, kind->name);

		if (event)
			add_layout(&dumper, event, kind);
	}
	stack = tep_find_event_by_name(tracecmd_get_tep(handle), "ftrace", "kernel_stack");
	dumper.callers = stack ? tep_find_field(stack, "caller") : NULL;
	return dump_buffers(&dumper, handle, errors);
}

struct tracedat {
	struct import import;
	struct input *input;
	struct producer producer;
	FILE *points;
	struct frames frames;
	bool yielded;
};

static void take_stack(struct tracedat *tracedat, const struct tracepoint *point)
{
	size_t size = min(point->value, (u64)STACK_MAX_FRAMES * (STACK_MAX_NAME + 1));
	struct frames *frames = &tracedat->frames;

	array_reserve(&frames->text, size + 1);
	frames->text.nr = fread_unlocked(frames->text.items, 1, size, tracedat->points);
	import_add_stack(&tracedat->import, point, frames, NULL);
}

static int tracedat_fetch(struct import *import)
{
	struct tracedat *tracedat = container_of(import, struct tracedat, import);
	struct tracepoint point;

	if (fread_unlocked(&point, sizeof(point), 1, tracedat->points) != 1)
		return producer_finish(&tracedat->producer, &import->source.info,
				       tracedat->yielded);
	if (point.event.cpu >= MAX_CPUS || point.event.time_ns > TRACE_MAX_TIME_NS ||
	    point.buffer >= IMPORT_MAX_BUFFERS)
		return pr_err("%s is damaged: an event's CPU or time is beyond the limits",
			      import->source.info.name);
	if (point.event.type == EVENT_LOSS)
		import_add_loss(import, point.buffer, point.event.cpu, point.value);
	else if (point.extra == EXTRA_STACK)
		take_stack(tracedat, &point);
	else
		import_add(import, &point);
	tracedat->yielded = true;
	return 1;
}

static void tracedat_release(struct import *import)
{
	struct tracedat *tracedat = container_of(import, struct tracedat, import);

	producer_free(&tracedat->producer);
	fclose(tracedat->points);
	array_free(&tracedat->frames.text);
	input_close(tracedat->input);
}

struct source *tracedat_open(struct input *input)
{
	struct producer producer;
	struct tracedat *tracedat;
	int fd = input_as_file(input);

	if (fd >= 0)
		fd = producer_start(&producer, "libtracecmd", fd, dump);
	if (fd < 0)
		return NULL;
	tracedat = xzalloc(sizeof(*tracedat));
	import_init(&tracedat->import, input_name(input), "trace.dat");
	tracedat->import.fetch = tracedat_fetch;
	tracedat->import.release = tracedat_release;
	tracedat->import.source.info.incomplete = input_cut_short(input);
	tracedat->input = input;
	tracedat->producer = producer;
	tracedat->points = xcheck(fdopen(fd, "r"));
	return &tracedat->import.source;
}

#else

struct source *tracedat_open(struct input *input)
{
	pr_missing_library("reading trace.dat", "libtracecmd");
	return NULL;
}

#endif
