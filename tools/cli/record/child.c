// SPDX-License-Identifier: GPL-2.0-only
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/record/child.h"

static __noreturn void run_child(int fd, char **argv, const sigset_t *mask)
{
	char go;

	if (read(fd, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);
		send(fd, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(STATUS_CANNOT_RUN);
}

int child_fork(struct child *child, char **argv, const sigset_t *mask)
{
	int fds[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds))
		return pr_errno("cannot start %s", argv[0]);
	/* An ignored SIGCHLD is inherited, and would throw the status away. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		close(fds[0]);
		run_child(fds[1], argv, mask);
	}
	if (pid < 0) {
		pr_errno("cannot start %s", argv[0]);
		close(fds[0]);
	} else {
		*child = (struct child){ .pid = pid, .fd = fds[0], .name = argv[0] };
	}
	close(fds[1]);
	return pid < 0 ? -1 : 0;
}

void child_release(struct child *child)
{
	send(child->fd, "", 1, MSG_NOSIGNAL);
}

int child_check_exec(struct child *child)
{
	int error = 0;
	bool failed = read(child->fd, &error, sizeof(error)) == sizeof(error);

	close(child->fd);
	child->fd = -1;
	if (!failed)
		return 0;
	pr_err("cannot run %s: %s", child->name, errno_text(error));
	return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static bool wait_for(struct child *child, int flags)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, flags) == child->pid) {
		child->pid = 0;
		child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	return !child->pid;
}

bool child_reap(struct child *child)
{
	return wait_for(child, WNOHANG);
}

void child_kill(struct child *child)
{
	if (child->pid)
		kill(child->pid, SIGKILL);
	wait_for(child, 0);
}
