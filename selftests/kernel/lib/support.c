// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "kernel/load.h"
#include "lib/support.h"

#define NOBODY	65534

void must(bool worked, const char *what)
{
	if (worked)
		return;
	fprintf(stderr, "# failed: %s (last error: %s)\n", what, errno_text(errno));
	abort();
}

/* What an earlier test has killed may hold the module for a moment longer. */
static void unload_module(void)
{
	for (int tries = 1000; syscall(SYS_delete_module, "schedmon", 0); sleep_ms(10)) {
		if (errno == ENOENT)
			return;
		must(errno == EWOULDBLOCK && --tries, "rmmod");
	}
}

void load_module(const char *parameters)
{
	const char *path = getenv("SCHEDMON_KO");
	int fd = path ? open(path, O_RDONLY) : -1;

	must(fd >= 0, "open $SCHEDMON_KO");
	unload_module();
	must(!syscall(SYS_finit_module, fd, parameters, 0), "insmod");
	close(fd);
}

void need_module(void)
{
	if (!module_is_loaded())
		load_module("");
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	must(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text), path);
	close(fd);
}

void pin_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(!sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

void set_policy(pid_t tid, int policy, int priority)
{
	must(!sched_setscheduler(tid, policy, &(struct sched_param){ priority }),
	     "sched_setscheduler");
}

void sleep_ms(int ms)
{
	usleep(ms * 1000);
}

void burn_ms(int ms)
{
	u64 end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NSEC_PER_MSEC;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		for (int i = 0; i < 10000; i++)
			asm volatile("");
}

pid_t spawn(void (*function)(void))
{
	pid_t pid = fork();

	must(pid >= 0, "fork");
	if (pid)
		return pid;
	function();
	_exit(0);
}

int join(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0) == pid, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void read_proc(pid_t pid, const char *name, char *text, size_t size)
{
	char *path = xasprintf("/proc/%d/%s", pid, name);
	int fd = open(path, O_RDONLY);

	memset(text, 0, size);
	must(fd >= 0 && read(fd, text, size - 1) > 0, path);
	close(fd);
	free(path);
}

void await_state(pid_t pid, char state)
{
	char stat[256], call[32];

	/* The second file waits for the task to be off its CPU, or else says that it runs. */
	for (;; sleep_ms(1)) {
		read_proc(pid, "stat", stat, sizeof(stat));
		read_proc(pid, "syscall", call, sizeof(call));
		if (strrchr(stat, ')')[2] == state && strncmp(call, "running", strlen("running")))
			return;
	}
}

void become_nobody(void)
{
	must(!setgid(NOBODY) && !setuid(NOBODY), "setuid");
}

/* It keeps uid 0, so file modes do not stop it. */
void become_root_of_user_namespace(void)
{
	must(!unshare(CLONE_NEWUSER | CLONE_NEWNET), "unshare");
	write_file("/proc/self/uid_map", "0 0 1");
}

struct module_stats read_totals(void)
{
	struct client *client = client_open();
	struct module_stats totals;

	must(client && !client_get_totals(client, &totals), "read the counters");
	client_close(client);
	return totals;
}

void watch_begin(struct watch *watch)
{
	need_module();
	*watch = (struct watch){ .device = device_open(false) };
	must(watch->device, "attach");
	watch->source = live_open(watch->device);
	must(watch->source, "start watching");
}

static size_t detail_size(const struct event *event)
{
	switch (event->type) {
	case EVENT_PRIORITY:
		return sizeof(*event->priority);
	case EVENT_AFFINITY:
		return sizeof(*event->affinity) + event->affinity->nr_words * sizeof(u64);
	case EVENT_CGROUP ... EVENT_UNTHROTTLE:
		return sizeof(*event->cgroup) + strlen(event->cgroup->path) + 1;
	case EVENT_LOSS:
		return sizeof(*event->loss);
	case EVENT_COST:
		return sizeof(*event->cost);
	case EVENT_BALANCE:
		return sizeof(*event->balance);
	default:
		return sizeof(*event->identity);
	}
}

void watch_end(struct watch *watch)
{
	const struct event *events;
	int count;

	must(!live_finish(watch->source), "stop watching");
	while ((count = watch->source->read(watch->source, &events)) > 0) {
		for (int i = 0; i < count; i++) {
			struct event event = events[i];

			must(event.type != EVENT_LOSS || event.loss->cause != LOSS_OVERRUN,
			     "keep up");
			if (event.detail)
				event.detail = xmemdup(event.detail, detail_size(&event));
			array_push(&watch->events, event);
		}
	}
	watch->source->close(watch->source);
	device_close(watch->device);
}
