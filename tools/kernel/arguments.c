// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/redact.h"
#include "kernel/arguments.h"
#include "native/encode.h"

#define MAX_ANCESTORS	64
/* So that a storm of execs cannot keep the recorder from its rings. */
#define MAX_EXECS	64
#define MAX_READ	4096
#define EVENT_OFFSET	NLMSG_LENGTH(sizeof(struct cn_msg))
/* PROC_EVENT_EXEC, which is a member of different enums in different headers. */
#define EXEC		2

static int send_order(int fd, u32 order)
{
	struct nlmsghdr head = { EVENT_OFFSET + sizeof(order), NLMSG_DONE };
	struct cn_msg message = { { CN_IDX_PROC, CN_VAL_PROC }, .len = sizeof(order) };
	struct iovec parts[] = {
		{ &head, sizeof(head) }, { &message, sizeof(message) }, { &order, sizeof(order) },
	};

	return writev(fd, parts, ARRAY_SIZE(parts)) < 0 ? -1 : 0;
}

int arguments_listen(void)
{
	struct sock_filter only_execs[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, EVENT_OFFSET),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htonl(EXEC), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, U32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = { ARRAY_SIZE(only_execs), only_execs };
	struct sockaddr_nl address = { AF_NETLINK, .nl_groups = CN_IDX_PROC };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_CONNECTOR);

	if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
			bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
			send_order(fd, PROC_CN_MCAST_LISTEN))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Before Linux 6.6, closing alone would leave the kernel announcing every fork. */
void arguments_stop(int fd)
{
	if (fd < 0)
		return;
	send_order(fd, PROC_CN_MCAST_IGNORE);
	close(fd);
}

/* Returns its length, with a NUL after that. It is 0 for a process that has gone. */
static size_t read_proc(pid_t pid, const char *name, char text[MAX_READ])
{
	ssize_t size = 0;
	int fd;

	snprintf(text, MAX_READ, "/proc/%d/%s", pid, name);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		size = max(read(fd, text, MAX_READ - 1), 0);
		close(fd);
	}
	text[size] = '\0';
	return size;
}

static bool descends_from(pid_t pid, pid_t command)
{
	char text[MAX_READ];

	for (int i = 0; i < MAX_ANCESTORS && pid > 1 && pid != command; i++) {
		const char *after_name = memrchr(text, ')', read_proc(pid, "stat", text));

		if (!after_name || sscanf(after_name, ") %*c %d", &pid) != 1)
			return false;
	}
	return pid == command;
}

static void add_arguments(struct capture *capture, pid_t pid, u64 time_ns)
{
	struct event event = implied_event(EVENT_ARGUMENTS, 0);
	struct event_arguments *arguments = xzalloc(sizeof(*arguments) + REDACTED_SIZE);
	char words[MAX_READ];

	redact_arguments(arguments->text, words, read_proc(pid, "cmdline", words));
	event.time_ns = capture_place_note(capture, max(time_ns, capture->now_ns + 1));
	event.tid = pid;
	event.arguments = arguments;
	encode_event(&capture->drain.batch, &event);
	free(arguments);
}

void arguments_take(int fd, pid_t command, struct capture *capture)
{
	for (int i = 0; i < MAX_EXECS; i++) {
		struct proc_event exec = {};
		char heads[EVENT_OFFSET];
		struct iovec parts[] = { { heads, sizeof(heads) }, { &exec, sizeof(exec) } };

		if (readv(fd, parts, ARRAY_SIZE(parts)) < 0)
			return;
		if (descends_from(exec.event_data.exec.process_tgid, command))
			add_arguments(capture, exec.event_data.exec.process_tgid,
				      exec.timestamp_ns);
	}
}
