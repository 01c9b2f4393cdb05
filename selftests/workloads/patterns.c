// SPDX-License-Identifier: GPL-2.0-only
/*
 * patterns NAME [SCALE]: threads that do a fixed amount of work, in a well-known pattern. Work is a
 * count of instructions and never reads a clock, so it is in nanoseconds under --icount.
 *
 * Its threads obey three variables, which make the changes that a replay predicts:
 * WITHOUT=GLOB, NICE=GLOB:N and FIFO=GLOB:N. With BY_CLOCK set, work is CPU time after all.
 */
#include <fnmatch.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"

#define US	NSEC_PER_USEC
#define MS	NSEC_PER_MSEC

struct role {
	const char *name;
	void (*play)(const struct role *role);
	u64 rounds, work_ns, pause_ns;
	int fifo;
	int in, out;			/* indexes into pipes[], from 1 */
};

static pthread_mutex_t mutex;
static int pipes[4][2];
static u64 start_ns, scale = 1;
static bool by_clock;

static void must(bool succeeded, const char *what)
{
	if (!succeeded) {
		print_error(errno, "%s", what);
		exit(EXIT_FAILURE);
	}
}

/* Emulating a nop costs next to nothing. The loop adds two instructions. */
static void count_down(u64 ns)
{
	for (u64 i = ns / 200; i; i--)
		asm volatile(".rept 198\n\tnop\n\t.endr");
}

static void work(u64 ns)
{
	u64 end_ns;

	if (!by_clock) {
		count_down(ns);
		return;
	}
	end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		count_down(50 * US);
}

/* Between a half and one and a half times @ns, and the same in each run. */
static u64 vary(u64 ns, u64 round)
{
	return ns / 2 + (round * 0x9e3779b97f4a7c15ULL >> 40) % ns;
}

static void sleep_until(u64 time_ns)
{
	struct timespec time = to_timespec(time_ns);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void periodic(const struct role *role)
{
	for (u64 i = 0; i < role->rounds * scale; i++) {
		sleep_until(start_ns + i * role->pause_ns);
		work(role->work_ns);
	}
}

static void napping(const struct role *role)
{
	for (u64 i = 0; i < role->rounds * scale; i++) {
		usleep(role->pause_ns / US);
		work(vary(role->work_ns, i));
	}
}

static void hog(const struct role *role)
{
	sleep_until(start_ns);
	work(role->work_ns * scale);
}

static void yielding(const struct role *role)
{
	sleep_until(start_ns);
	for (u64 i = 0; i < role->rounds * scale; i++) {
		work(role->work_ns);
		sched_yield();
	}
}

static void piping(const struct role *role)
{
	char item = 0;

	for (u64 i = 0; i < role->rounds * scale; i++) {
		if (role->in)
			must(read(pipes[role->in][0], &item, 1) == 1, "read");
		else
			sleep_until(start_ns + i * role->pause_ns);
		work(vary(role->work_ns, i + role->in));
		if (role->out)
			must(write(pipes[role->out][1], &item, 1) == 1, "write");
	}
}

static void locking(const struct role *role)
{
	for (u64 i = 0; i < role->rounds * scale; i++) {
		sleep_until(start_ns + i * role->pause_ns);
		work(vary(role->work_ns / 3, i));
		pthread_mutex_lock(&mutex);
		work(vary(role->work_ns, i));
		pthread_mutex_unlock(&mutex);
	}
}

static void contending(const struct role *role)
{
	sleep_until(start_ns);
	for (u64 i = 0; i < role->rounds * scale; i++) {
		work(vary(role->pause_ns, i));
		pthread_mutex_lock(&mutex);
		work(vary(role->work_ns, i));
		pthread_mutex_unlock(&mutex);
	}
}

static const struct {
	const char *name;
	struct role roles[5];
	bool inherits;
} patterns[] = {
	{ "periodic", {
		{ "periodic", periodic, 100, 500 * US, 5 * MS, .fifo = 10 },
		{ "hog-a", periodic, 29, 6 * MS, 17 * MS, .fifo = 30 },
		{ "hog-b", periodic, 21, 7 * MS, 23 * MS, .fifo = 20 },
	} },
	{ "pipeline", {
		{ "source", piping, 200, 400 * US, 2500 * US, .out = 1 },
		{ "filter", piping, 200, 900 * US, .in = 1, .out = 2 },
		{ "sink", piping, 200, 600 * US, .in = 2 },
	} },
	{ "lock", {
		{ "locker-1", locking, 100, 1200 * US, 5 * MS },
		{ "locker-2", locking, 72, 1500 * US, 7 * MS },
		{ "locker-3", locking, 46, 2000 * US, 11 * MS },
	} },
	{ "convoy", {
		{ "locker-1", contending, 200, 600 * US, 200 * US },
		{ "locker-2", contending, 200, 500 * US, 300 * US },
		{ "locker-3", contending, 200, 400 * US, 400 * US },
		{ "locker-4", contending, 200, 300 * US, 500 * US },
	} },
	{ "neighbours", {
		{ "server", napping, 60, 2 * MS, 3 * MS },
		{ "batch-1", hog, .work_ns = 200 * MS },
		{ "batch-2", hog, .work_ns = 200 * MS },
	} },
	{ "crowd", {
		{ "worker-1", hog, .work_ns = 150 * MS },
		{ "worker-2", hog, .work_ns = 150 * MS },
		{ "worker-3", hog, .work_ns = 150 * MS },
		{ "worker-4", hog, .work_ns = 150 * MS },
	} },
	{ "yield", {
		{ "yielder-1", yielding, 200, 100 * US, .fifo = 10 },
		{ "yielder-2", yielding, 200, 200 * US, .fifo = 10 },
	} },
	{ "inheritance", {
		{ "low", locking, 12, 6 * MS, 20 * MS, .fifo = 10 },
		{ "middle", periodic, 20, 4 * MS, 13 * MS, .fifo = 20 },
		{ "high", locking, 40, 300 * US, 6 * MS, .fifo = 30 },
	}, .inherits = true },
};

/* Whether the variable is GLOB or GLOB:N, and the glob matches. */
static bool is_told(const char *variable, const struct role *role, int *value)
{
	const char *text = getenv(variable);
	char glob[64];
	int number = 0;

	if (!text || sscanf(text, "%63[^:]:%d", glob, &number) < 1 || fnmatch(glob, role->name, 0))
		return false;
	*value = number;
	return true;
}

static void *play(void *argument)
{
	const struct role *role = argument;
	struct sched_param param = { role->fifo };
	int nice;

	prctl(PR_SET_NAME, role->name);
	if (is_told("FIFO", role, &param.sched_priority) || role->fifo)
		must(!sched_setscheduler(0, SCHED_FIFO, &param), "sched_setscheduler");
	if (is_told("NICE", role, &nice))
		must(!setpriority(PRIO_PROCESS, 0, nice), "setpriority");
	role->play(role);
	return NULL;
}

static void perform(const struct role *roles, bool inherits)
{
	ARRAY(pthread_t) threads = {};
	pthread_mutexattr_t attributes;
	int unused;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, inherits ? PTHREAD_PRIO_INHERIT :
							      PTHREAD_PRIO_NONE);
	pthread_mutex_init(&mutex, &attributes);
	for (size_t i = 1; i < ARRAY_SIZE(pipes); i++)
		must(!pipe(pipes[i]), "pipe");
	start_ns = clock_ns(CLOCK_MONOTONIC) + 10 * MS;
	for (const struct role *role = roles; role->name; role++) {
		if (is_told("WITHOUT", role, &unused))
			continue;
		errno = pthread_create(array_add(&threads), NULL, play, (void *)role);
		must(!errno, "pthread_create");
	}
	array_for_each(thread, &threads)
		pthread_join(*thread, NULL);
	array_free(&threads);
}

int main(int argc, char **argv)
{
	by_clock = getenv("BY_CLOCK");
	if (argc == 3 && parse_u64("SCALE", argv[2], 1, 1000, &scale))
		return EXIT_FAILURE;
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(patterns); i++) {
		if (!strcmp(argv[1], patterns[i].name)) {
			perform(patterns[i].roles, patterns[i].inherits);
			return EXIT_SUCCESS;
		}
	}
	fputs("usage: patterns NAME [SCALE], where NAME is one of:", stderr);
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		fprintf(stderr, " %s", patterns[i].name);
	fputc('\n', stderr);
	return EXIT_FAILURE;
}
