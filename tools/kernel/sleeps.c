// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/device.h"
#include "kernel/names.h"
#include "kernel/sleeps.h"
#include "native/encode.h"

/* A device's number can come to mean another. */
#define NAME_LIFE_NS	(10 * NSEC_PER_SEC)
#define WORD_SIZE	128

struct known_stack {
	/* Of its earliest definition. The rings are read in turn, so not in order of time. */
	u64 time_ns;
	u32 cpu;
	const char *socket;		/* what kind the frames show, if it is on one */
	char function[WORD_SIZE];	/* the innermost that says more than that it sleeps */
	struct event_stack *definition;	/* NULL if the module no longer has it */
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool only_sleeps(const char *function)
{
	static const char *const starts[] = {
		"__schedule", "schedule", "io_schedule", "wait_for_completion", "__wait_for_common",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (starts_with(function, starts[i]))
			return true;
	return false;
}

static const char *socket_of(const char *function)
{
	static const struct {
		const char *start, *name;
	} kinds[] = {
		{ "tcp_", "TCP socket" }, { "inet_csk_", "TCP socket" },
		{ "inet_stream_", "TCP socket" }, { "udp_", "UDP socket" },
		{ "udpv6_", "UDP socket" }, { "unix_", "Unix socket" },
		{ "__unix_", "Unix socket" }, { "netlink_", "netlink socket" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (starts_with(function, kinds[i].start))
			return kinds[i].name;
	return NULL;
}

/* The line after the one at @frame, or the end of the text. */
static const char *next_frame(const char *frame)
{
	frame = strchrnul(frame, '\n');
	return frame + !!*frame;
}

static void take_frames(struct known_stack *stack, u32 id, const char *frames)
{
	/* Every stack starts with these. */
	while (starts_with(frames, "__switch_to\n") || starts_with(frames, "__schedule\n") ||
	       starts_with(frames, "schedule\n"))
		frames = next_frame(frames);
	if (!*frames)
		return;
	stack->definition = xmalloc(sizeof(*stack->definition) + strlen(frames) + 1);
	stack->definition->id = id;
	strcpy(stack->definition->frames, frames);

	for (const char *frame = frames; *frame; frame = next_frame(frame)) {
		if (!*stack->function && !only_sleeps(frame))
			memcpy(stack->function, frame, min(strcspn(frame, ".\n"), WORD_SIZE - 1UL));
		stack->socket = stack->socket ?: socket_of(frame);
	}
}

static struct known_stack *find_stack(struct sleeps *sleeps, u32 id)
{
	struct known_stack *stack = map_get(&sleeps->stacks, id);
	char *frames = NULL;

	if (stack)
		return stack;
	stack = xzalloc(sizeof(*stack));
	stack->time_ns = U64_MAX;
	map_put(&sleeps->stacks, id, stack);
	if (id && !sleeps->failed)
		sleeps->failed = client_get_stack(sleeps->device->client, id, &frames);
	if (frames)
		take_frames(stack, id, frames);
	free(frames);
	return stack;
}

static void define_stack(struct known_stack *stack, struct batch *batch, const struct event *sleep)
{
	struct event event;

	if (!stack->definition || stack->time_ns < sleep->time_ns ||
	    (stack->time_ns == sleep->time_ns && stack->cpu == sleep->cpu))
		return;
	event = implied_event(EVENT_STACK, sleep->time_ns);
	event.cpu = sleep->cpu;
	event.current = sleep->current;
	event.stack = stack->definition;
	encode_event(batch, &event);
	stack->time_ns = sleep->time_ns;
	stack->cpu = sleep->cpu;
}

static const char *find_device(struct sleeps *sleeps, enum schedmon_object kind, u32 device,
			       u64 time_ns)
{
	u64 key = (u64)kind << 32 | device;

	if (time_ns > sleeps->named_ns + NAME_LIFE_NS) {
		map_free_values(&sleeps->device_names);
		sleeps->named_ns = time_ns;
	}
	if (!map_get(&sleeps->device_names, key))
		map_put(&sleeps->device_names, key, device_name(kind, device));
	return map_get(&sleeps->device_names, key);
}

static char *add_word(char *end, const char *word)
{
	return mempcpy(end, word, strnlen(word, WORD_SIZE - 1));
}

void sleeps_add(struct sleeps *sleeps, struct batch *batch, u32 cpu, u64 time_ns,
		const struct schedmon_sleep *record)
{
	struct known_stack *stack = find_stack(sleeps, record->stack);
	enum schedmon_object kind = SCHEDMON_SLEEP_KIND(record->head.info);
	const char *call = call_names[SCHEDMON_SLEEP_CALL(record->head.info)], *object = NULL;
	u64 room[(sizeof(struct event_sleep) + 2 * WORD_SIZE) / sizeof(u64)];
	struct event_sleep *sleep = (void *)room;
	struct event event = implied_event(EVENT_SLEEP, time_ns);
	char *end;

	*sleep = (struct event_sleep){
		.kernel_stack = stack->definition ? record->stack : 0,
		.object_id = record->object,
		.io_wait = record->head.info & SCHEDMON_SLEEP_IO_WAIT,
	};
	if (kind == SCHEDMON_OBJECT_PIPE) {
		sleep->kind = OBJECT_PIPE;
		object = "pipe";
	} else if (kind == SCHEDMON_OBJECT_SOCKET) {
		sleep->kind = OBJECT_SOCKET;
		object = stack->socket ?: "socket";
	} else if (record->device) {
		object = find_device(sleeps, kind, record->device, time_ns);
	}
	if (record->head.info & SCHEDMON_SLEEP_FROZEN)
		call = CALL_FROZEN;
	end = add_word(sleep->call, call ?: stack->function);
	if (object)
		end = add_word(stpcpy(end, " "), object);
	*end = '\0';

	event.cpu = cpu;
	event.tid = record->head.tid;
	event.sleep = sleep;
	if (cpu != CPU_UNKNOWN) {
		event.flags = 0;
		event.current = record->head.running;
	}
	define_stack(stack, batch, &event);
	encode_event(batch, &event);
}

static void take_open(const void *records, size_t size, void *context)
{
	struct sleeps *sleeps = context;

	if (size >= sizeof(struct schedmon_sleep))
		memcpy(array_add(&sleeps->open), records, sizeof(struct schedmon_sleep));
}

int sleeps_look(struct sleeps *sleeps)
{
	struct device *device = sleeps->device;
	struct schedmon_clock before = sleeps->looked;

	if (!info_has(&device->info, TRACE_HAS_SLEEPS) || sleeps->open.nr)
		return 0;
	return device_read_clock(device, &sleeps->looked) ?:
	       client_dump_sleeps(device->client,
				  before.epoch == sleeps->looked.epoch ? before.ticks : 0,
				  sleeps->looked.ticks, take_open, sleeps);
}

void sleeps_add_open(struct sleeps *sleeps, struct batch *batch, u64 until_ns)
{
	u64 time_ns = max(sleeps->looked.ns, batch->watermark_ns);

	if (sleeps->looked.ns > until_ns)
		return;
	array_for_each(record, &sleeps->open)
		sleeps_add(sleeps, batch, CPU_UNKNOWN, time_ns, record);
	sleeps->open.nr = 0;
}

void sleeps_forget_stacks(struct sleeps *sleeps)
{
	map_for_each(entry, &sleeps->stacks)
		free(((struct known_stack *)entry->value)->definition);
	map_free_values(&sleeps->stacks);
}

void sleeps_free(struct sleeps *sleeps)
{
	sleeps_forget_stacks(sleeps);
	map_free_values(&sleeps->device_names);
	array_free(&sleeps->open);
	*sleeps = (struct sleeps){ .device = sleeps->device };
}
