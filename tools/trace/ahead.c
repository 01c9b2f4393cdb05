// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/array.h"
#include "trace/ahead.h"
#include "trace/table.h"

#define NR_LOADS	8
/* Enough to make the handing over cheap, and few enough to stay in a cache. */
#define LOAD_EVENTS	8192

/* What the thread hands over at once. */
struct load {
	ARRAY(struct event) events;
	struct arena details;
	struct trace_info info;
	int status;			/* of the last read: 0 or -1 if no load follows */
};

struct ahead {
	struct source source;
	struct source *inner;
	struct load loads[NR_LOADS];
	sem_t free, filled;
	u64 nr_taken;
	struct load *taken;
	pthread_t thread;
	bool running;
	atomic_bool stopping;
};

static void keep(struct load *load, const struct event *events, int nr)
{
	struct event *copy;

	array_reserve(&load->events, load->events.nr + nr);
	copy = memcpy(load->events.items + load->events.nr, events, nr * sizeof(*events));
	load->events.nr += nr;
	for (int i = 0; i < nr; i++) {
		if (unlikely(copy[i].detail))
			event_copy_detail(&copy[i], &load->details);
	}
}

static void fill(struct load *load, struct source *inner)
{
	const struct event *events;

	load->events.nr = 0;
	arena_free(&load->details);
	do {
		load->status = inner->read(inner, &events);
		if (load->status > 0)
			keep(load, events, load->status);
	} while (load->status > 0 && load->events.nr < LOAD_EVENTS);
	load->info = inner->info;
}

static void *read_all(void *context)
{
	struct ahead *ahead = context;

	for (u64 i = 1; !TEMP_FAILURE_RETRY(sem_wait(&ahead->free)) && !ahead->stopping; i++) {
		struct load *load = &ahead->loads[i % NR_LOADS];
		bool last;

		fill(load, ahead->inner);
		last = load->status <= 0;
		sem_post(&ahead->filled);
		if (last)
			break;
	}
	return NULL;
}

/* Signals stay with the first thread, which does the reading too if it can have no other. */
static void start(struct ahead *ahead)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ahead->running = !pthread_create(&ahead->thread, NULL, read_all, ahead);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void stop(struct ahead *ahead)
{
	if (!ahead->running)
		return;
	ahead->stopping = true;
	sem_post(&ahead->free);
	pthread_join(ahead->thread, NULL);
	ahead->running = false;
}

static int ahead_read(struct source *source, const struct event **events)
{
	struct ahead *ahead = container_of(source, struct ahead, source);
	struct load *load = ahead->taken;

	if (load && load->status <= 0) {
		stop(ahead);
		return load->status;
	}
	if (load)
		sem_post(&ahead->free);
	load = &ahead->loads[ahead->nr_taken++ % NR_LOADS];
	/* The first load is made here, so a small trace needs no thread. */
	if (ahead->running)
		TEMP_FAILURE_RETRY(sem_wait(&ahead->filled));
	else
		fill(load, ahead->inner);
	if (!ahead->taken && load->status > 0)
		start(ahead);
	ahead->taken = load;
	source->info = load->info;
	*events = load->events.items;
	return (int)load->events.nr ?: ahead_read(source, events);
}

static void ahead_close(struct source *source)
{
	struct ahead *ahead = container_of(source, struct ahead, source);

	stop(ahead);
	for (int i = 0; i < NR_LOADS; i++) {
		array_free(&ahead->loads[i].events);
		arena_free(&ahead->loads[i].details);
	}
	ahead->inner->close(ahead->inner);
	free(ahead);
}

struct source *read_ahead(struct source *inner)
{
	struct ahead *ahead;
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) == 1)
		return inner;
	ahead = xmalloc(sizeof(*ahead));
	*ahead = (struct ahead){ { ahead_read, ahead_close, inner->info }, inner };
	sem_init(&ahead->free, 0, NR_LOADS - 1);
	sem_init(&ahead->filled, 0, 0);
	return &ahead->source;
}
