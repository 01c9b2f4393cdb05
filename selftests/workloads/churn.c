// SPDX-License-Identifier: GPL-2.0-only
/*
 * churn ROUNDS
 *
 * A storm of short lives. In each round, four processes each start threads that rename themselves,
 * and then one of those threads, not the leader, execs this program again with nothing to do.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/parse.h"

#define PROCESSES	4
#define THREADS		3

static void *rename_often(void *last)
{
	char name[16];

	for (int i = 0; !last || i < 3; i++) {
		snprintf(name, sizeof(name), "churn-%d", i % 1000);
		prctl(PR_SET_NAME, name);
		usleep(1000);
	}
	execl("/proc/self/exe", "churn", "0", NULL);
	_exit(1);
}

static void live_briefly(void)
{
	pthread_t thread;

	for (long i = 0; i < THREADS; i++)
		pthread_create(&thread, NULL, rename_often, (void *)(long)(i == THREADS - 1));
	rename_often(NULL);
}

int main(int argc, char **argv)
{
	int status, failed = 0;
	u64 rounds;

	if (argc != 2 || parse_u64("ROUNDS", argv[1], 0, U64_MAX, &rounds))
		return 2;
	while (rounds--) {
		for (int i = 0; i < PROCESSES; i++)
			if (!fork())
				live_briefly();
		while (wait(&status) > 0)
			failed |= status;
	}
	return !!failed;
}
