// SPDX-License-Identifier: GPL-2.0-only
/*
 * actor THREAD...
 *
 * Threads that do jobs, and measure how they were served. Each THREAD is a list such as
 * "name=web,period=10ms,work=1ms"; struct actor has the keys. It needs a guest under -icount.
 *
 * Each thread prints "INDEX TID". Then, for each struct window that it reads from stdin, it does
 * the jobs that fall due in that window and prints "INDEX JOBS LOST_NS WORST_NS". Time is lost
 * when a job is due, and the thread neither runs nor pauses by choice. WORST_NS is the longest
 * time from when a job was due to its end.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"

struct window {
	u64 start_ns, end_ns;		/* on CLOCK_MONOTONIC */
};

#define PAGE	4096
#define MEMORY	(256 << 20)

enum { NO_LOCK, PLAIN_LOCK, INHERITING_LOCK, NR_LOCKS };

struct actor {
	int index;
	const char *name;
	u64 period_ns;		/* 0: a job is due as the last ends. Missed jobs are dropped */
	u64 phase_ns;		/* when the first is due */
	u64 warmup_ns;		/* work as the window opens, before any job */
	u64 rounds;		/* a job is so many rounds of work, each followed by a pause */
	u64 work_ns;
	u64 polls;		/* each round polls so many files, in one loop of the kernel's */
	u64 listeners;		/* and broadcasts to so many sockets on loopback, in one softirq */
	u64 pages;		/* and uses so many fresh pages, which it leaves to be reclaimed */
	int inside;		/* its work is in the kernel: "irqs_off"..., as in burn.c */
	u64 pause_ns;
	bool yield;		/* "pause=yield" */
	int lock;		/* held through each job: "plain" or "inherit" */
	struct pollfd *files;
	int socket;
	char *memory;
};

static pthread_mutex_t locks[NR_LOCKS];

/* Under -icount an instruction is a nanosecond, and a row of nops costs the host little. */
static void work(u64 ns)
{
	for (u64 i = ns / 400; i; i--)
		asm volatile(".rept 398\nnop\n.endr");
}

static void sleep_until(u64 time_ns)
{
	struct timespec time = to_timespec(time_ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
		;
}

static void use_pages(const struct actor *actor)
{
	static __thread size_t offset;
	size_t size = actor->pages * PAGE;

	offset = offset + 2 * size > MEMORY ? 0 : offset + size;
	for (size_t at = 0; at < size; at += PAGE)
		actor->memory[offset + at] = 1;
	madvise(actor->memory + offset, size, MADV_FREE);
}

static void do_job(const struct actor *actor)
{
	if (actor->lock)
		pthread_mutex_lock(&locks[actor->lock]);
	for (u64 round = 0; round < actor->rounds; round++) {
		if (actor->inside)
			dprintf(actor->inside, "%llu", actor->work_ns);
		else
			work(actor->work_ns);
		if (actor->pages)
			use_pages(actor);
		if (actor->polls)
			poll(actor->files, actor->polls, 0);
		if (actor->listeners)
			send(actor->socket, "", 1, 0);
		if (actor->yield)
			sched_yield();
		else if (actor->pause_ns)
			sleep_until(clock_ns(CLOCK_MONOTONIC) + actor->pause_ns);
	}
	if (actor->lock)
		pthread_mutex_unlock(&locks[actor->lock]);
}

static void play(const struct actor *actor, const struct window *window)
{
	u64 due_ns = window->start_ns + actor->phase_ns, jobs = 0, worst_ns = 0;
	s64 lost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (actor->warmup_ns) {
		sleep_until(window->start_ns);
		work(actor->warmup_ns);
		lost_ns += clock_ns(CLOCK_MONOTONIC) - window->start_ns;
		while (actor->period_ns && due_ns < clock_ns(CLOCK_MONOTONIC))
			due_ns += actor->period_ns;
	}
	for (; due_ns < window->end_ns; jobs++) {
		u64 now_ns;

		if (actor->period_ns || !jobs)
			sleep_until(due_ns);
		do_job(actor);
		now_ns = clock_ns(CLOCK_MONOTONIC);
		lost_ns += now_ns - due_ns - actor->rounds * actor->pause_ns;
		worst_ns = max(worst_ns, now_ns - due_ns);
		if (!actor->period_ns)
			due_ns = now_ns;
		while (due_ns < now_ns)
			due_ns += actor->period_ns;
	}
	lost_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID);
	dprintf(STDOUT_FILENO, "%d %llu %lld %llu\n", actor->index, jobs, lost_ns, worst_ns);
}

static void *enter(void *argument)
{
	const struct actor *actor = argument;
	struct window window;

	prctl(PR_SET_NAME, actor->name);
	dprintf(STDOUT_FILENO, "%d %d\n", actor->index, gettid());
	while (read(STDIN_FILENO, &window, sizeof(window)) == sizeof(window)) {
		/* A spell under a real-time policy restores the default. */
		prctl(PR_SET_TIMERSLACK, 1);
		play(actor, &window);
	}
	return NULL;
}

static int open_files(struct actor *actor)
{
	struct sockaddr_in address = { AF_INET, 0, { inet_addr("127.255.255.255") } };
	rlim_t limit = 1024 + actor->polls + actor->listeners;
	socklen_t size = sizeof(address);
	int on = 1;

	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit }))
		return -1;
	actor->files = xcalloc(actor->polls + 1, sizeof(*actor->files));
	for (u64 i = 0; i < actor->listeners; i++) {
		int listener = socket(AF_INET, SOCK_DGRAM, 0);

		if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
		    bind(listener, (void *)&address, size) ||
		    getsockname(listener, (void *)&address, &size))
			return -1;
	}
	actor->socket = socket(AF_INET, SOCK_DGRAM, 0);
	return setsockopt(actor->socket, SOL_SOCKET, SO_BROADCAST, &on, sizeof(on)) ?:
	       connect(actor->socket, (void *)&address, size);
}

static int parse_setting(struct actor *actor, const char *key, const char *value)
{
	static const char *const lock_names[] = { "none", "plain", "inherit", NULL };

	if (!strcmp(key, "name")) {
		actor->name = value;
		return 0;
	}
	if (!strcmp(key, "lock")) {
		actor->lock = parse_choice(key, value, lock_names);
		return actor->lock < 0 ? -1 : 0;
	}
	if (!strcmp(key, "pause")) {
		actor->yield = !strcmp(value, "yield");
		return actor->yield ? 0 : parse_duration(key, value, &actor->pause_ns);
	}
	if (!strcmp(key, "inside")) {
		char path[128];

		snprintf(path, sizeof(path), "/sys/module/burn/parameters/%s", value);
		actor->inside = *value ? open(path, O_WRONLY) : 0;
		return actor->inside < 0 ? pr_errno("actor: cannot open %s", path) : 0;
	}
	if (!strcmp(key, "pages"))
		return parse_u64(key, value, 0, MEMORY / PAGE / 2, &actor->pages);
	if (!strcmp(key, "rounds"))
		return parse_u64(key, value, 1, U32_MAX, &actor->rounds);
	if (!strcmp(key, "polls"))
		return parse_u64(key, value, 0, U32_MAX, &actor->polls);
	if (!strcmp(key, "listeners"))
		return parse_u64(key, value, 0, U32_MAX, &actor->listeners);
	if (!strcmp(key, "period"))
		return parse_duration(key, value, &actor->period_ns);
	if (!strcmp(key, "phase"))
		return parse_duration(key, value, &actor->phase_ns);
	if (!strcmp(key, "warmup"))
		return parse_duration(key, value, &actor->warmup_ns);
	if (!strcmp(key, "work"))
		return parse_duration(key, value, &actor->work_ns);
	return pr_err("actor: unknown key '%s'", key);
}

static int parse_actor(struct actor *actor, char *list)
{
	while (list) {
		char *value = strsep(&list, ","), *key = strsep(&value, "=");

		if (parse_setting(actor, key, value ?: ""))
			return -1;
	}
	if ((actor->polls || actor->listeners) && open_files(actor))
		return pr_errno("actor: cannot open the files of %s", actor->name);
	if (!actor->pages)
		return 0;
	actor->memory = mmap(NULL, MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			     -1, 0);
	if (actor->memory == MAP_FAILED)
		return pr_errno("actor: cannot map the memory of %s", actor->name);
	madvise(actor->memory, MEMORY, MADV_NOHUGEPAGE);
	return 0;
}

int main(int argc, char **argv)
{
	struct actor *actors = xcalloc(argc, sizeof(*actors));
	pthread_mutexattr_t inherit;
	pthread_t thread;

	if (argc < 2)
		return -pr_err("usage: actor THREAD...");
	pthread_mutexattr_init(&inherit);
	pthread_mutexattr_setprotocol(&inherit, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&locks[PLAIN_LOCK], NULL);
	pthread_mutex_init(&locks[INHERITING_LOCK], &inherit);

	for (int i = 0; i < argc - 1; i++) {
		actors[i] = (struct actor){ .index = i, .name = "actor", .rounds = 1 };
		if (parse_actor(&actors[i], argv[i + 1]))
			return 1;
		if (i && pthread_create(&thread, NULL, enter, &actors[i]))
			return -pr_err("actor: cannot start a thread");
	}
	enter(actors);
	return 0;
}
