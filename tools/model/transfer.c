// SPDX-License-Identifier: GPL-2.0-only
#include "model/internal.h"
#include "model/transfer.h"

#define MAX_NUMBER_BYTES	10

struct keys sorted_keys(const struct map *map)
{
	struct keys keys = {};

	map_for_each(entry, map)
		array_push(&keys, entry->key);
	array_sort(&keys, compare_u64);
	return keys;
}

static void free_shared(struct shared *shared)
{
	map_free(&shared->numbers);
	array_free(&shared->items);
}

void transfer_free(struct transfer *t)
{
	free_shared(&t->texts);
	free_shared(&t->stacks);
	free_shared(&t->affinities);
	array_free(&t->sites);
}

/* Seven bits in each byte, the lowest first. The top bit says that more follow. */
u64 transfer_number(struct transfer *t, u64 value, u64 highest)
{
	u64 rest = value;

	if (t->out) {
		array_reserve(t->out, t->out->nr + MAX_NUMBER_BYTES);
		for (; rest > 127; rest >>= 7)
			t->out->items[t->out->nr++] = rest | 128;
		t->out->items[t->out->nr++] = rest;
		return value;
	}
	value = 0;
	for (int shift = 0; t->in < t->end && shift < 64; shift += 7) {
		value |= (u64)(*t->in & 127) << shift;
		if (*t->in++ <= 127)
			return require(t, value <= highest) ? value : 0;
	}
	t->failed = true;
	return 0;
}

size_t transfer_count(struct transfer *t, size_t count)
{
	return transfer_number(t, count, t->failed ? 0 : t->end - t->in);
}

u64 transfer_time(struct transfer *t, u64 time_ns)
{
	u64 now_ns = t->model->now_ns;
	u64 age = transfer_number(t, time_ns ? now_ns - time_ns + 1 : 0, now_ns);

	return t->out ? time_ns : age ? now_ns - (age - 1) : 0;
}

u16 transfer_cpu(struct transfer *t, u16 cpu)
{
	return transfer_number(t, (u16)(cpu + 1), MAX_CPUS) - 1;
}

/* A model that reads a file forgets no task and no process. */
struct task *transfer_task(struct transfer *t, struct task *task)
{
	u32 utid = transfer_number(t, task ? task->utid : 0, t->model->tasks.nr);

	return utid ? t->model->tasks.items[utid - 1] : NULL;
}

struct process *transfer_process(struct transfer *t, struct process *process)
{
	u32 upid = transfer_number(t, process ? process->upid : 0, t->model->processes.nr);

	return upid ? t->model->processes.items[upid - 1] : NULL;
}

struct cgroup *transfer_cgroup(struct transfer *t, struct cgroup *cgroup)
{
	if (!transfer_number(t, !!cgroup, true))
		return NULL;
	return get_cgroup(t->model, transfer_number(t, cgroup ? cgroup->id : 0, U64_MAX));
}

static const void *transfer_shared(struct transfer *t, struct shared *shared, const void *object,
				   const void *(*transfer_new)(struct transfer *, const void *))
{
	uintptr_t number = 0;

	if (t->out && object)
		number = (uintptr_t)map_get(&shared->numbers, (uintptr_t)object) ?:
			 shared->items.nr + 1;
	number = transfer_number(t, number, shared->items.nr + 1);
	if (number > shared->items.nr) {
		array_push(&shared->items, transfer_new(t, object));
		if (t->out)
			map_put(&shared->numbers, (uintptr_t)object, (void *)number);
	}
	return number ? shared->items.items[number - 1] : NULL;
}

static const void *transfer_new_text(struct transfer *t, const void *text)
{
	size_t length = transfer_count(t, t->out ? strlen(text) : 0);

	if (t->out) {
		array_reserve(t->out, t->out->nr + length);
		memcpy(t->out->items + t->out->nr, text, length);
		t->out->nr += length;
		return text;
	}
	length = min(length, (size_t)(t->end - t->in));
	t->in += length;
	return intern(t->model, t->in - length, length);
}

const char *transfer_text(struct transfer *t, const char *text)
{
	return transfer_shared(t, &t->texts, text, transfer_new_text);
}

static const void *transfer_new_stack(struct transfer *t, const void *object)
{
	const struct stack *saved = t->out ? object : NULL;
	size_t nr = transfer_count(t, saved ? saved->nr_frames : 0);
	size_t size = sizeof(*saved) + nr * sizeof(*saved->frames);
	struct stack *stack = saved ? xmemdup(saved, size) : xzalloc(size);

	stack->nr_frames = nr;
	require(t, nr);
	for (size_t i = 0; i < nr; i++)
		require(t, MOVE(text, t, stack->frames[i]));
	object = saved ?: intern(t->model, stack, size);
	free(stack);
	return object;
}

const struct stack *transfer_stack(struct transfer *t, const struct stack *stack)
{
	return transfer_shared(t, &t->stacks, stack, transfer_new_stack);
}

static const void *transfer_new_affinity(struct transfer *t, const void *object)
{
	const struct event_affinity *saved = t->out ? object : NULL;
	u64 room[1 + MAX_CPUS / 64] = {};
	struct event_affinity *mask = (struct event_affinity *)room;

	mask->nr_words = transfer_number(t, saved ? saved->nr_words : 0, MAX_CPUS / 64);
	for (u32 i = 0; i < mask->nr_words; i++)
		mask->words[i] = transfer_number(t, saved ? saved->words[i] : 0, U64_MAX);
	return saved ?: intern(t->model, mask, sizeof(*mask) + mask->nr_words * sizeof(u64));
}

const struct event_affinity *transfer_affinity(struct transfer *t,
					       const struct event_affinity *mask)
{
	return transfer_shared(t, &t->affinities, mask, transfer_new_affinity);
}

void transfer_list_sites(struct transfer *t)
{
	array_reserve(&t->sites, t->model->sites.nr);
	t->sites.nr = t->model->sites.nr;
	map_for_each(entry, &t->model->sites)
		t->sites.items[((struct site *)entry->value)->id - 1] = entry->value;
}

const struct site *transfer_site(struct transfer *t, const struct site *site)
{
	u32 id = transfer_number(t, site ? site->id : 0, t->sites.nr);

	return t->out ? site : id ? t->sites.items[id - 1] : NULL;
}

void transfer_name(struct transfer *t, char name[TASK_NAME_SIZE])
{
	size_t length = transfer_number(t, strlen(name), TASK_NAME_SIZE - 1);

	for (size_t i = 0; i < length; i++)
		MOVE_NUMBER(t, name[i]);
	memset(name + length, 0, TASK_NAME_SIZE - length);
}

void transfer_wakeup(struct transfer *t, struct wakeup *wakeup)
{
	MOVE(time, t, wakeup->time_ns);
	MOVE(task, t, wakeup->current);
	MOVE(cpu, t, wakeup->cpu);
	MOVE_UP_TO(t, wakeup->context, CONTEXT_UNKNOWN);
	MOVE_NUMBER(t, wakeup->by_current);
}
