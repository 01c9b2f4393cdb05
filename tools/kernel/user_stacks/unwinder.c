// SPDX-License-Identifier: GPL-2.0-only
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "kernel/user_stacks/unwinder.h"

#define NOBODY		65534
#define SOCKET_FD	3
/* A file can make libdw loop. */
#define REQUEST_SECONDS	10

struct request {
	enum { REQUEST_FORGET, REQUEST_MAP, REQUEST_UNWIND } type;
	struct mapping mapping;
	union {
		char name[NAME_MAX + 1];
		struct schedmon_stack_copy copy;
	};
};

union passed_fd {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static void serve(void)
{
	static struct request request;

	for (;;) {
		union passed_fd passed = {};
		struct iovec part = { &request, sizeof(request) };
		struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1, .msg_control = &passed,
					  .msg_controllen = sizeof(passed) };
		u64 start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		struct unwound result = {};
		int fd = -1;

		if (recvmsg(SOCKET_FD, &message, 0) <= 0)
			_exit(0);
		if (message.msg_controllen)
			memcpy(&fd, CMSG_DATA(&passed.header), sizeof(fd));
		alarm(REQUEST_SECONDS);
		request.mapping.path = request.name;
		if (request.type == REQUEST_FORGET)
			frames_forget();
		else if (request.type == REQUEST_MAP)
			frames_map(&request.mapping, fd);
		else
			frames_unwind(&request.copy, fd, &result);
		alarm(0);
		result.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns;
		send(SOCKET_FD, &result, sizeof(result), MSG_NOSIGNAL);
	}
}

/* Answers for a worker that a file has killed, and starts another. */
static __noreturn void supervise(int fd)
{
	static const struct unwound restarted = { .restarted = true };
	int status = 1;

	if (dup2(fd, SOCKET_FD) < 0 || setsid() < 0 || setgroups(0, NULL) || setgid(NOBODY) ||
	    setuid(NOBODY) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_DUMPABLE, 0) ||
	    close_range(0, SOCKET_FD - 1, 0) || close_range(SOCKET_FD + 1, ~0U, 0))
		_exit(1);
	send(SOCKET_FD, &restarted, sizeof(restarted), MSG_NOSIGNAL);
	for (;;) {
		pid_t worker = fork();

		if (!worker)
			serve();
		if (worker < 0 || waitpid(worker, &status, 0) < 0 || !status ||
		    send(SOCKET_FD, &restarted, sizeof(restarted), MSG_NOSIGNAL) < 0)
			_exit(0);
	}
}

static bool receive(struct unwinder *unwinder, struct unwound *result)
{
	if (recv(unwinder->fd, result, sizeof(*result), 0) != sizeof(*result)) {
		/* A late answer would be taken for that to the next request. */
		shutdown(unwinder->fd, SHUT_RDWR);
		return false;
	}
	unwinder->cpu_ns += result->cpu_ns;
	result->frames[USER_FRAMES_SIZE - 1] = '\0';
	result->nr_returns = min(result->nr_returns, (u32)MAX_USER_FRAMES);
	return true;
}

int unwinder_start(struct unwinder *unwinder)
{
	struct timeval patience = { 2 * REQUEST_SECONDS };
	struct unwound ready;
	int fds[2];

	*unwinder = (struct unwinder){ .fd = -1 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds))
		return pr_errno("cannot start the unwinder");
	unwinder->fd = fds[0];
	unwinder->pid = fork();
	if (!unwinder->pid)
		supervise(fds[1]);
	close(fds[1]);
	setsockopt(unwinder->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (unwinder->pid < 0 || !receive(unwinder, &ready))
		return pr_err("cannot start the unwinder as another user (run --stacks as root)");
	return 0;
}

/* Takes over @fd, which may be -1. */
static bool ask(struct unwinder *unwinder, const struct request *request, int fd,
		struct unwound *result)
{
	union passed_fd passed = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	size_t size = request->type == REQUEST_UNWIND ?
		      offsetof(struct request, copy.bytes) + request->copy.size :
		      offsetof(struct request, name) + sizeof(request->name);
	struct iovec part = { (void *)request, size };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1, .msg_control = &passed,
				  .msg_controllen = fd < 0 ? 0 : sizeof(passed) };
	bool answered;

	memcpy(CMSG_DATA(&passed.header), &fd, sizeof(fd));
	answered = sendmsg(unwinder->fd, &message, MSG_NOSIGNAL) > 0 && receive(unwinder, result) &&
		   !result->restarted;
	if (fd >= 0)
		close(fd);
	if (!answered)
		unwinder->generation = 0;
	return answered;
}

static bool give_mappings(struct unwinder *unwinder, const struct process_maps *process,
			  struct request *request, struct unwound *result)
{
	request->type = REQUEST_FORGET;
	if (!ask(unwinder, request, -1, result))
		return false;
	request->type = REQUEST_MAP;
	array_for_each(mapping, &process->mappings) {
		request->mapping = *mapping;
		strncpy(request->name, basename(mapping->path), NAME_MAX);
		request->name[NAME_MAX] = '\0';
		if (!ask(unwinder, request,
			 mapping->of_file ? maps_open(process, mapping->path) : -1, result))
			return false;
	}
	unwinder->generation = process->generation;
	return true;
}

bool unwinder_run(struct unwinder *unwinder, const struct process_maps *process,
		  const struct schedmon_stack_copy *copy, struct unwound *result)
{
	static struct request request;
	char *jit_path;
	int jit_fd;

	if (unwinder->generation != process->generation &&
	    !give_mappings(unwinder, process, &request, result))
		return false;
	jit_path = xasprintf("/tmp/perf-%u.map", copy->ns_pid);
	jit_fd = maps_open(process, jit_path);
	free(jit_path);
	request.type = REQUEST_UNWIND;
	memcpy(&request.copy, copy, offsetof(struct schedmon_stack_copy, bytes) + copy->size);
	return ask(unwinder, &request, jit_fd, result) && *result->frames;
}

void unwinder_stop(struct unwinder *unwinder)
{
	if (unwinder->fd >= 0)
		close(unwinder->fd);
	if (unwinder->pid <= 0)
		return;
	kill(-unwinder->pid, SIGKILL);
	waitpid(unwinder->pid, NULL, 0);
}
