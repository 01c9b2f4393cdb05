// SPDX-License-Identifier: GPL-2.0-only
/*
 * sleepers DISK CGROUP [KIND...]
 *
 * Sleeps in each way that there is, a few times, in a process that is named for the way. DISK is a
 * slow block device, which is overwritten, and CGROUP the folder of an empty one of version 2.
 *
 * Prints each name, the nanoseconds that its sleeps took by its own clock, and the futex's address
 * or the descriptor's inode.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"

#define ROUNDS		4
#define SLEEP_NS	(25 * NSEC_PER_MSEC)

static const char *disk, *cgroup;
static int fds[2], fault_fd;
static u64 object;
static u32 word;
static pid_t self;
static char *page;

static long must(long result, const char *what)
{
	if (result < 0)
		exit(-pr_errno("sleepers: %s", what));
	return result;
}

#define MUST(call)	must(call, #call)

static void doze(u64 ns)
{
	struct timespec length = to_timespec(ns);

	nanosleep(&length, NULL);
}

static void note_inode(void)
{
	struct stat status;

	MUST(fstat(fds[0], &status));
	object = status.st_ino;
}

static void open_pipe(void)
{
	MUST(pipe(fds));
	note_inode();
}

static void open_unix(void)
{
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	note_inode();
}

static void open_tcp(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = MUST(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	MUST(bind(listener, (void *)&address, size));
	MUST(listen(listener, 1));
	MUST(getsockname(listener, (void *)&address, &size));
	fds[1] = MUST(socket(AF_INET, SOCK_STREAM, 0));
	MUST(connect(fds[1], (void *)&address, size));
	fds[0] = MUST(accept(listener, NULL, NULL));
	note_inode();
}

static void open_eventfd(void)
{
	fds[0] = MUST(eventfd(0, 0));
	fds[1] = fds[0];
}

static void open_unwatched(void)
{
	MUST(pipe(fds));
}

static void read_word(void)
{
	u64 value;

	MUST(read(fds[0], &value, sizeof(value)));
}

static void write_word(void)
{
	MUST(write(fds[1], &(u64){ 1 }, sizeof(u64)));
}

static void in_poll(void)
{
	MUST(poll(&(struct pollfd){ fds[0], POLLIN }, 1, -1));
	read_word();
}

static void in_epoll(void)
{
	struct epoll_event event = { EPOLLIN };
	int fd = MUST(epoll_create1(0));

	MUST(epoll_ctl(fd, EPOLL_CTL_ADD, fds[0], &event));
	MUST(epoll_wait(fd, &event, 1, -1));
	close(fd);
	read_word();
}

static void in_futex(void)
{
	object = (uintptr_t)&word;
	MUST(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL));
}

static void wake_futex(void)
{
	while (!MUST(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1)))
		doze(NSEC_PER_MSEC);
}

static void open_locked(void)
{
	char *path;

	fds[1] = MUST(memfd_create("lock", 0));
	path = xasprintf("/proc/self/fd/%d", fds[1]);
	fds[0] = MUST(open(path, O_RDONLY));
	free(path);
	MUST(flock(fds[1], LOCK_EX));
	note_inode();
}

static void in_flock(void)
{
	MUST(flock(fds[0], LOCK_EX));
}

static void unlock(void)
{
	MUST(flock(fds[1], LOCK_UN));
}

static void open_disk(void)
{
	static const char block[4096];

	fds[0] = MUST(open(disk, O_WRONLY));
	MUST(write(fds[0], block, sizeof(block)));
	note_inode();
}

static void in_fdatasync(void)
{
	MUST(fdatasync(fds[0]));
}

static void map_missing_page(void)
{
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };

	page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
	range.range = (struct uffdio_range){ (uintptr_t)page, getpagesize() };
	fault_fd = MUST(syscall(SYS_userfaultfd, 0));
	MUST(ioctl(fault_fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	MUST(ioctl(fault_fd, UFFDIO_REGISTER, &range));
}

static void touch_page(void)
{
	__atomic_store_n(page, 1, __ATOMIC_SEQ_CST);
}

static void supply_page(void)
{
	MUST(ioctl(fault_fd, UFFDIO_ZEROPAGE,
		   &(struct uffdio_zeropage){ { (uintptr_t)page, getpagesize() } }));
}

static void open_pipe_and_page(void)
{
	open_pipe();
	map_missing_page();
}

static void write_page(void)
{
	MUST(write(fds[1], page, sizeof(u64)));
}

static void *hold_pipe(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	write_page();
	return NULL;
}

/* The writer faults while it holds the pipe's mutex. */
static void open_held_pipe(void)
{
	struct uffd_msg message;
	pthread_t thread;

	open_pipe_and_page();
	pthread_create(&thread, NULL, hold_pipe, NULL);
	MUST(read(fault_fd, &message, sizeof(message)));
}

static void in_timer(void)
{
	doze(SLEEP_NS);
}

static void in_wait(void)
{
	if (!MUST(fork())) {
		prctl(PR_SET_NAME, "other");
		doze(SLEEP_NS);
		_exit(0);
	}
	MUST(wait(NULL));
}

static int doze_as_child(void *unused)
{
	prctl(PR_SET_NAME, "other");
	doze(SLEEP_NS);
	return 0;
}

static void in_vfork(void)
{
	static char stack[64 << 10] __attribute__((__aligned__(16)));

	MUST(clone(doze_as_child, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
}

static void stop(void)
{
	raise(SIGSTOP);
}

static void resume(void)
{
	MUST(kill(self, SIGCONT));
}

static void set_cgroup(const char *file, const char *value)
{
	char *path = xasprintf("%s/%s", cgroup, file);
	int fd = must(open(path, O_WRONLY), path);

	must(write(fd, value, strlen(value)), path);
	close(fd);
	free(path);
}

static void join_cgroup(void)
{
	set_cgroup("cgroup.procs", "0");
}

static void freeze(void)
{
	set_cgroup("cgroup.freeze", "1");
}

static void thaw(void)
{
	set_cgroup("cgroup.freeze", "0");
}

static const struct kind {
	const char *name;
	void (*prepare)(void);
	void (*sleep)(void);
	void (*wake)(void);
	bool from_outside;	/* no thread of the process could wake it */
} kinds[] = {
	{ "futex", NULL, in_futex, wake_futex },
	{ "flock", open_locked, in_flock, unlock },
	{ "mutex", open_held_pipe, read_word, supply_page },
	{ "disk", open_disk, in_fdatasync },
	{ "fault", map_missing_page, touch_page, supply_page },
	{ "call-fault", open_pipe_and_page, write_page, supply_page },
	{ "unix", open_unix, read_word, write_word },
	{ "tcp", open_tcp, read_word, write_word },
	{ "pipe", open_pipe, read_word, write_word },
	{ "eventfd", open_eventfd, read_word, write_word },
	{ "poll", open_unwatched, in_poll, write_word },
	{ "epoll", open_unwatched, in_epoll, write_word },
	{ "timer", NULL, in_timer },
	{ "child", NULL, in_wait },
	{ "vfork", NULL, in_vfork },
	{ "stopped", NULL, stop, resume, true },
	{ "frozen", join_cgroup, freeze, thaw, true },
};

static void *wake_later(void *data)
{
	const struct kind *kind = data;

	prctl(PR_SET_NAME, "waker");
	doze(SLEEP_NS);
	kind->wake();
	return NULL;
}

/* Tells the parent over @ready when it is about to sleep. */
static void be_sleeper(const struct kind *kind, int ready)
{
	u64 total_ns = 0, ns;

	prctl(PR_SET_NAME, kind->name);
	for (int round = 0; round < ROUNDS; round++) {
		pthread_t thread;

		if (kind->prepare)
			kind->prepare();
		if (kind->from_outside)
			MUST(write(ready, "", 1));
		else if (kind->wake)
			pthread_create(&thread, NULL, wake_later, (void *)kind);
		ns = clock_ns(CLOCK_MONOTONIC);
		kind->sleep();
		total_ns += clock_ns(CLOCK_MONOTONIC) - ns;
	}
	printf("%s %llu %llu\n", kind->name, total_ns, object);
	exit(0);
}

static bool run(const struct kind *kind)
{
	int ready[2], status;
	char byte;

	MUST(pipe(ready));
	self = MUST(fork());
	if (!self)
		be_sleeper(kind, ready[1]);
	close(ready[1]);
	while (read(ready[0], &byte, 1) == 1) {
		doze(SLEEP_NS);
		kind->wake();
	}
	close(ready[0]);
	return waitpid(self, &status, 0) == self && !status;
}

int main(int argc, char **argv)
{
	bool failed = false;

	if (argc < 3)
		return -2 * pr_err("usage: sleepers DISK CGROUP [KIND...]");
	disk = argv[1];
	cgroup = argv[2];
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		bool chosen = argc == 3;

		for (int i = 3; i < argc; i++)
			chosen |= !strcmp(argv[i], kind->name);
		failed |= chosen && !run(kind);
	}
	return failed;
}
