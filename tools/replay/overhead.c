// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/prctl.h>

#include "base/array.h"
#include "base/error.h"
#include "replay/overhead.h"
#include "replay/primitives.h"

#define SAMPLES		33
#define SLEEP_NS	(200 * NSEC_PER_USEC)

/* A thread that is woken once, and exits. */
struct partner {
	u32 word;
	u64 woken_ns;			/* its CPU clock, as it leaves */
};

static u64 cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Disturbances only ever add, so the lower quartile. */
static u64 typical(u64 samples[SAMPLES])
{
	qsort(samples, SAMPLES, sizeof(*samples), compare_u64);
	return samples[SAMPLES / 4];
}

static void measure_burning(struct overhead *overhead)
{
	u64 spins[SAMPLES], runs[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		u64 start_ns = spin(), middle_ns = spin();

		cpu_ns();
		runs[i] = spin() - middle_ns;
		spins[i] = middle_ns - start_ns;
	}
	overhead->spin_ns = typical(spins);
	overhead->run_ns = typical(runs);
}

static void measure_sleeping(struct overhead *overhead)
{
	u64 sleeps[SAMPLES], delays[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		u64 before_ns = cpu_ns(), due_ns = spin() + SLEEP_NS;

		sleep_until(due_ns);
		delays[i] = sub_floor(spin(), due_ns);
		sleeps[i] = sub_floor(cpu_ns() - before_ns, overhead->run_ns);
	}
	overhead->sleep_ns = typical(sleeps);
	/* The way back from the wakeup is on the CPU clock. */
	overhead->late_ns = sub_floor(typical(delays), overhead->sleep_ns);
}

static void *be_partner(void *argument)
{
	struct partner *partner = argument;

	while (!__atomic_load_n(&partner->word, __ATOMIC_ACQUIRE))
		futex(&partner->word, FUTEX_WAIT_PRIVATE, 0);
	partner->woken_ns = cpu_ns();
	return NULL;
}

/* The process's clock less this thread's is that of the partners, dead or alive. */
static u64 others_cpu_ns(void)
{
	u64 own_ns = cpu_ns();

	return sub_floor(clock_ns(CLOCK_PROCESS_CPUTIME_ID), own_ns);
}

static int measure_threads(struct overhead *overhead, const pthread_attr_t *attributes)
{
	u64 spawns[SAMPLES], wakes[SAMPLES], exits[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		u64 others_ns = others_cpu_ns(), before_ns = cpu_ns();
		struct partner partner = {};
		pthread_t thread;

		errno = pthread_create(&thread, attributes, be_partner, &partner);
		if (errno)
			return pr_errno("cannot create a thread (see 'ulimit -u' and pids.max)");
		spawns[i] = sub_floor(cpu_ns() - before_ns, overhead->run_ns);
		sleep_until(spin() + SLEEP_NS);

		__atomic_store_n(&partner.word, 1, __ATOMIC_RELEASE);
		before_ns = cpu_ns();
		futex(&partner.word, FUTEX_WAKE_PRIVATE, 1);
		wakes[i] = sub_floor(cpu_ns() - before_ns, overhead->run_ns);
		pthread_join(thread, NULL);
		exits[i] = sub_floor(others_cpu_ns(), others_ns + partner.woken_ns);
	}
	overhead->spawn_ns = typical(spawns);
	overhead->wake_ns = typical(wakes);
	overhead->exit_ns = typical(exits);
	return 0;
}

int overhead_measure(struct overhead *overhead)
{
	pthread_attr_t attributes;
	int ret;

	prctl(PR_SET_TIMERSLACK, 1);
	measure_burning(overhead);
	measure_sleeping(overhead);
	thread_attributes(&attributes);
	ret = measure_threads(overhead, &attributes);
	pthread_attr_destroy(&attributes);
	prctl(PR_SET_TIMERSLACK, 0);
	return ret;
}
