// SPDX-License-Identifier: GPL-2.0-only
/*
 * trouble SCENE [THREADS [LENGTH]]
 *
 * Plants a cause of waiting whose size is known; main() has the list. Work is measured by each
 * thread's CPU clock. The scenes under SCHED_FIFO expect to be run on one CPU.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"

#define US		NSEC_PER_USEC
#define MS		NSEC_PER_MSEC
#define MAX_THREADS	64
#define YIELDS		500

struct actor {
	pthread_t thread;
	char name[16];
	int fifo;
	void (*play)(void);
	sem_t cue;
};

static struct actor actors[MAX_THREADS];
static u64 nr_actors, nr_threads = 1, length_ns = 20 * MS, end_ns;
static __thread struct actor *self;
static pthread_mutex_t mutex;

/* Reading a clock is slow to emulate, so it is done only every few microseconds. */
static void spin_until(clockid_t clock, u64 time_ns)
{
	while (clock_ns(clock) < time_ns) {
		for (int i = 0; i < 2000; i++)
			asm volatile("");
	}
}

static void work(u64 ns)
{
	spin_until(CLOCK_THREAD_CPUTIME_ID, clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns);
}

static void take_priority(int fifo)
{
	if (sched_setscheduler(0, fifo ? SCHED_FIFO : SCHED_OTHER, &(struct sched_param){ fifo }))
		exit(-pr_errno("trouble: cannot take FIFO priority %d", fifo));
}

static void *enter(void *actor)
{
	self = actor;
	prctl(PR_SET_NAME, self->name);
	take_priority(self->fifo);
	sem_wait(&self->cue);
	self->play();
	return NULL;
}

/* Returns when the thread has had time to begin waiting for its cue. */
static struct actor *cast(const char *name, int fifo, void (*play)(void))
{
	struct actor *actor = &actors[nr_actors++];

	*actor = (struct actor){ .fifo = fifo, .play = play };
	snprintf(actor->name, sizeof(actor->name), "%s", name);
	sem_init(&actor->cue, 0, 0);
	pthread_create(&actor->thread, NULL, enter, actor);
	usleep(1000);
	return actor;
}

static void cue_all(void)
{
	for (u64 i = 0; i < nr_actors; i++)
		sem_post(&actors[i].cue);
}

static void cast_pool(int fifo, void (*play)(void))
{
	for (u64 i = 0; i < nr_threads; i++) {
		char *name = xasprintf("worker-%llu", i);

		cast(name, fifo, play);
		free(name);
	}
	/* Or the first to be cued could keep the others from their cues. */
	take_priority(fifo + 1);
	end_ns = clock_ns(CLOCK_MONOTONIC) + length_ns;
	cue_all();
}

static void spin(void)
{
	spin_until(CLOCK_MONOTONIC, end_ns);
}

static void nap(void)
{
	while (clock_ns(CLOCK_MONOTONIC) < end_ns) {
		work(200 * US);
		usleep(100);
	}
}

static void poll_by_yielding(void)
{
	for (int i = 0; i < YIELDS; i++) {
		work(length_ns / YIELDS);
		sched_yield();
	}
}

static void poll_by_sleeping(void)
{
	for (int i = 0; i < YIELDS; i++) {
		work(length_ns / YIELDS);
		usleep(10 * length_ns / YIELDS / US);
	}
}

static void preempt(void)
{
	work(length_ns);
}

static void need_lock(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

static void hold_lock(void)
{
	pthread_mutex_lock(&mutex);
	work(2 * MS);
	pthread_mutex_unlock(&mutex);
}

/* While low holds the lock, high asks for it and medium works for LENGTH. */
static void play_locking(int protocol)
{
	struct actor *low, *medium, *high;
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, protocol);
	pthread_mutex_init(&mutex, &attributes);
	low = cast("low", 10, hold_lock);
	medium = cast("medium", 20, preempt);
	high = cast("high", 30, need_lock);
	take_priority(40);
	sem_post(&low->cue);
	usleep(1000);
	sem_post(&high->cue);
	sem_post(&medium->cue);
	/* Or joining low would be an inversion too. */
	take_priority(0);
}

int main(int argc, char **argv)
{
	enum { SPIN, NAP, YIELD, SLEEP, INVERT, INHERIT };
	static const char *const scenes[] = {
		"spin", "nap", "yield", "sleep", "invert", "inherit", NULL
	};
	static void (*const pool_roles[])(void) = { spin, nap, poll_by_yielding, poll_by_sleeping };
	int scene;

	if (argc < 2 || argc > 4)
		return -pr_err("usage: trouble SCENE [THREADS [LENGTH]]");
	scene = parse_choice("SCENE", argv[1], scenes);
	if (scene < 0 || (argc > 2 && parse_u64("THREADS", argv[2], 1, MAX_THREADS, &nr_threads)) ||
	    (argc > 3 && parse_duration("LENGTH", argv[3], &length_ns)))
		return 1;

	/* Under SCHED_FIFO every yield is a switch, so all of them can be counted. */
	if (scene <= SLEEP)
		cast_pool(scene >= YIELD ? 10 : 0, pool_roles[scene]);
	else
		play_locking(scene == INHERIT ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
	for (u64 i = 0; i < nr_actors; i++)
		pthread_join(actors[i].thread, NULL);
	return 0;
}
