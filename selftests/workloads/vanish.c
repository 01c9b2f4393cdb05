// SPDX-License-Identifier: GPL-2.0-only
/*
 * vanish ROUNDS
 *
 * Takes away what a sleep is explained by. In each round, a process's threads sleep on descriptors
 * that another keeps closing and replacing, in a table that grows. It then exits or execs under
 * them.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NR_SLEEPERS	4
#define FIRST_FD	20
#define CHANGES		40

static pthread_t sleepers[NR_SLEEPERS];

static void *keep_reading(void *fd)
{
	long value;

	while (true)
		if (read((long)fd, &value, sizeof(value)) <= 0)
			usleep(10);
	return NULL;
}

static void interrupt(int signo)
{
}

static void *keep_waking(void *unused)
{
	for (unsigned int i = 0; true; i++) {
		pthread_kill(sleepers[i % NR_SLEEPERS], SIGUSR1);
		usleep(50);
	}
	return NULL;
}

/* The old file loses its last reference as soon as its reader is woken. */
static void replace(int fd, int change)
{
	int ends[2] = { -1, -1 };

	if (change % 3 == 0 ? pipe(ends) :
	    change % 3 == 1 ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : 0)
		exit(1);
	if (change % 3 == 2)
		ends[0] = eventfd(0, 0);
	dup2(ends[0], fd);
	dup2(ends[1], 64 + 16 * change);
	close(ends[0]);
	close(ends[1]);
	if (change % 7 == 0)
		close(fd);
}

static void live_briefly(bool exec)
{
	pthread_t waker;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	for (long i = 0; i < NR_SLEEPERS; i++)
		pthread_create(&sleepers[i], NULL, keep_reading, (void *)(FIRST_FD + i));
	pthread_create(&waker, NULL, keep_waking, NULL);
	for (int change = 0; change < CHANGES; change++) {
		replace(FIRST_FD + change % NR_SLEEPERS, change);
		usleep(100);
	}
	if (exec)
		execl("/proc/self/exe", "vanish", "0", NULL);
	_exit(exec);
}

int main(int argc, char **argv)
{
	int status = argc != 2;

	for (int round = 0; !status && round < atoi(argv[1]); round++) {
		if (!fork())
			live_briefly(round % 2);
		wait(&status);
	}
	return !!status;
}
