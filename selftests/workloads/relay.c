// SPDX-License-Identifier: GPL-2.0-only
/*
 * relay TASKS POLICY SWITCHES RUNS
 *
 * Passes a byte round a ring of tasks, over pipes, on CPU 0. Each pass is a wakeup and a switch.
 * Two tasks are processes; more are threads. POLICY is fifo (at priority 10), batch, or preempt,
 * in which the second of two is at a higher FIFO priority, so that every other switch preempts.
 * With futex in its place the policy is fifo, and the byte passes through futexes.
 *
 * Prints the nanoseconds for each switch: in the quickest run, in all runs together, and that the
 * module, if it is loaded, says its probes took.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"
#include "kernel/client.h"
#include "kernel/load.h"

#define FIFO_PRIORITY	10

enum policy { POLICY_FIFO, POLICY_BATCH, POLICY_PREEMPT, POLICY_FUTEX };

struct link {
	int in, out;
	u32 *word_in, *word_out;	/* futexes, or NULL: 0, or else the byte plus one */
};

static void must(bool worked, const char *what)
{
	if (!worked)
		exit(-pr_errno("relay: %s", what));
}

static bool give(const struct link *link, char byte)
{
	if (!link->word_out)
		return write(link->out, &byte, 1) == 1;
	__atomic_store_n(link->word_out, byte + 1, __ATOMIC_SEQ_CST);
	return syscall(SYS_futex, link->word_out, FUTEX_WAKE, 1) >= 0;
}

static bool take(const struct link *link, char *byte)
{
	u32 word;

	if (!link->word_in)
		return read(link->in, byte, 1) == 1;
	while (!(word = __atomic_exchange_n(link->word_in, 0, __ATOMIC_SEQ_CST)))
		syscall(SYS_futex, link->word_in, FUTEX_WAIT, 0, NULL);
	*byte = word - 1;
	return true;
}

static void *pass_on(void *data)
{
	const struct link *link = data;
	char byte;

	while (take(link, &byte) && give(link, byte) && byte)
		;
	return NULL;
}

static void go_round(const struct link *link, char byte)
{
	must(give(link, byte) && take(link, &byte), "a pass");
}

static void set_policy(int policy, int priority)
{
	must(!sched_setscheduler(0, policy, &(struct sched_param){ priority }), "policy");
}

static void start_task(struct link *link, bool process, enum policy policy)
{
	pthread_attr_t attr;
	pthread_t thread;

	if (process) {
		pid_t pid = fork();

		must(pid >= 0, "fork");
		if (pid)
			return;
		if (policy == POLICY_PREEMPT)
			set_policy(SCHED_FIFO, FIFO_PRIORITY + 1);
		pass_on(link);
		_exit(0);
	}
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 << 10);
	errno = pthread_create(&thread, &attr, pass_on, link);
	must(!errno, "thread");
}

static struct link *make_ring(u64 tasks, enum policy policy)
{
	struct link *links = xcalloc(tasks, sizeof(*links));
	u32 *words = mmap(NULL, tasks * sizeof(*words), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(words != MAP_FAILED, "mmap");
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * tasks + 64, 2 * tasks + 64 });
	for (u64 i = 0; i < tasks; i++) {
		int fds[2];

		must(!pipe(fds), "pipe");
		links[i].out = fds[1];
		links[(i + 1) % tasks].in = fds[0];
		if (policy == POLICY_FUTEX) {
			links[i].word_out = &words[i];
			links[(i + 1) % tasks].word_in = &words[i];
		}
	}
	for (u64 i = 1; i < tasks; i++)
		start_task(&links[i], tasks == 2, policy);
	return links;
}

static u64 reported_ns(void)
{
	struct module_stats totals = {};
	struct client *client;

	if (!module_is_loaded())
		return 0;
	client = client_open();
	must(client && !client_get_totals(client, &totals), "the module's cost");
	client_close(client);
	return stats_total_cost(&totals).ns;
}

int main(int argc, char **argv)
{
	static const char *const policies[] = { "fifo", "batch", "preempt", "futex", NULL };
	u64 tasks, switches, runs, rounds, best_ns = U64_MAX, total_ns = 0, cost_ns;
	struct link *links;
	cpu_set_t first;
	int policy;

	if (argc != 5)
		return -2 * pr_err("usage: relay TASKS fifo|batch|preempt|futex SWITCHES RUNS");
	policy = parse_choice("POLICY", argv[2], policies);
	if (policy < 0 || parse_u64("TASKS", argv[1], 2, 100000, &tasks) ||
	    parse_u64("SWITCHES", argv[3], tasks, U32_MAX, &switches) ||
	    parse_u64("RUNS", argv[4], 1, 1000, &runs))
		return 2;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	must(!sched_setaffinity(0, sizeof(first), &first), "affinity");
	if (policy == POLICY_BATCH)
		set_policy(SCHED_BATCH, 0);
	else
		set_policy(SCHED_FIFO, FIFO_PRIORITY);
	links = make_ring(tasks, policy);
	go_round(links, 1);

	rounds = switches / tasks;
	cost_ns = reported_ns();
	for (u64 run = 0; run < runs; run++) {
		u64 ns = clock_ns(CLOCK_MONOTONIC);

		for (u64 round = 0; round < rounds; round++)
			go_round(links, 1);
		ns = clock_ns(CLOCK_MONOTONIC) - ns;
		best_ns = min(best_ns, ns);
		total_ns += ns;
	}
	cost_ns = reported_ns() - cost_ns;
	go_round(links, 0);
	wait(NULL);
	printf("%.1f %.1f %.1f\n", (double)best_ns / (rounds * tasks),
	       (double)total_ns / (runs * rounds * tasks),
	       (double)cost_ns / (runs * rounds * tasks));
	return 0;
}
