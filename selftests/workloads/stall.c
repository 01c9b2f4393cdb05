// SPDX-License-Identifier: GPL-2.0-only
/*
 * stall VICTIM HOG LENGTH [COUNT [PAUSE]]
 *
 * Plants COUNT waits of LENGTH, with PAUSE before each. Two threads of those names share one CPU
 * under SCHED_FIFO. The hog, which is the more urgent, wakes the victim and spins for LENGTH.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/prctl.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"

#define VICTIM_PRIORITY	40
#define HOG_PRIORITY	41

static sem_t woken, asleep;
static u64 count = 1;

static void become(const char *name, int priority)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }))
		exit(-pr_errno("stall: cannot take FIFO priority %d", priority));
	prctl(PR_SET_NAME, name);
}

static void *suffer(void *name)
{
	become(name, VICTIM_PRIORITY);
	for (u64 i = 0; i < count; i++) {
		sem_post(&asleep);
		sem_wait(&woken);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	u64 length_ns, pause_ns = NSEC_PER_MSEC;
	struct timespec pause;
	cpu_set_t cpus = {};
	pthread_t victim;

	if (argc < 4 || argc > 6)
		return -pr_err("usage: stall VICTIM HOG LENGTH [COUNT [PAUSE]]");
	if (parse_duration("LENGTH", argv[3], &length_ns) ||
	    (argc > 4 && parse_u64("COUNT", argv[4], 1, U32_MAX, &count)) ||
	    (argc > 5 && parse_duration("PAUSE", argv[5], &pause_ns)))
		return 1;
	pause = to_timespec(pause_ns);

	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	sem_init(&woken, 0, 0);
	sem_init(&asleep, 0, 0);
	become(argv[2], HOG_PRIORITY);
	pthread_create(&victim, NULL, suffer, argv[1]);

	for (u64 i = 0, end_ns; i < count; i++) {
		sem_wait(&asleep);
		nanosleep(&pause, NULL);
		end_ns = clock_ns(CLOCK_MONOTONIC) + length_ns;
		sem_post(&woken);
		while (clock_ns(CLOCK_MONOTONIC) < end_ns)
			;
	}
	return pthread_join(victim, NULL);
}
