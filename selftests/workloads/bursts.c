// SPDX-License-Identifier: GPL-2.0-only
/*
 * bursts THREADS PERIOD WORK LENGTH [pipe]
 *
 * The threads all wake at the end of each PERIOD, and each works for WORK of its own CPU time.
 * With "pipe", one more stays in a single long write(), in which it often sleeps and wakes.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"

#define STACK_SIZE	(64 << 10)
#define WRITE_SIZE	(1 << 30)

static u64 period_ns, work_ns, start_ns;

static void sleep_until(u64 ns)
{
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ ns / NSEC_PER_SEC, ns % NSEC_PER_SEC }, NULL);
}

static void *work_in_bursts(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	for (u64 due_ns = start_ns + period_ns;; due_ns += period_ns) {
		u64 end_ns;

		sleep_until(due_ns);
		end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + work_ns;
		while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
			for (int i = 0; i < 2000; i++)
				asm volatile("");
		}
	}
	return NULL;
}

static void *write_at_length(void *unused)
{
	void *zeroes = mmap(NULL, WRITE_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	prctl(PR_SET_NAME, "writer");
	if (write(STDOUT_FILENO, zeroes, WRITE_SIZE) < 0)
		exit(-pr_errno("bursts: cannot write"));
	return NULL;
}

int main(int argc, char **argv)
{
	u64 nr_threads, length_ns;
	pthread_attr_t small;
	pthread_t thread;

	if (argc < 5 || argc > 6 || (argc == 6 && strcmp(argv[5], "pipe")))
		return -pr_err("usage: bursts THREADS PERIOD WORK LENGTH [pipe]");
	if (parse_u64("THREADS", argv[1], 1, 100000, &nr_threads) ||
	    parse_duration("PERIOD", argv[2], &period_ns) ||
	    parse_duration("WORK", argv[3], &work_ns) ||
	    parse_duration("LENGTH", argv[4], &length_ns))
		return 1;

	start_ns = clock_ns(CLOCK_MONOTONIC);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	pthread_attr_setguardsize(&small, 0);
	for (u64 i = 0; i < nr_threads + (argc == 6); i++) {
		if (pthread_create(&thread, &small,
				   i < nr_threads ? work_in_bursts : write_at_length, NULL))
			return -pr_err("bursts: cannot start thread %llu", i);
	}
	sleep_until(start_ns + length_ns);
	return 0;
}
