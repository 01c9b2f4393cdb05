// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "import/producer.h"
#include "io/outfile.h"

#define REASON_SIZE	256

static __noreturn void become_producer(int file, const int ends[2], int errors, int (*run)(void))
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	close(ends[0]);
	if (dup2(file, STDIN_FILENO) < 0 || dup2(ends[1], STDOUT_FILENO) < 0 ||
	    dup2(errors, STDERR_FILENO) < 0)
		_exit(1);
	_exit(run());
}

static int spawn(struct producer *producer, int file, int (*run)(void))
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return pr_errno("cannot start %s", producer->what);
	/* If our parent ignored it, so do we, and the child's status would be discarded. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid)
		become_producer(file, ends, producer->errors_fd, run);
	if (pid < 0) {
		pr_errno("cannot start %s", producer->what);
		close(ends[0]);
	}
	close(ends[1]);
	producer->pid = max(pid, 0);
	return pid < 0 ? -1 : ends[0];
}

int producer_start(struct producer *producer, const char *what, int file, int (*run)(void))
{
	int output = -1;

	*producer = (struct producer){ what, .errors_fd = open_scratch_file() };
	if (producer->errors_fd >= 0)
		output = spawn(producer, file, run);
	close(file);
	if (output < 0)
		producer_free(producer);
	return output;
}

static int reap(struct producer *producer)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(producer->pid, &status, 0));
	producer->pid = 0;
	return status;
}

static const char *find_reason(const struct producer *producer, int status, char text[REASON_SIZE])
{
	ssize_t size = pread(producer->errors_fd, text, REASON_SIZE - 1, 0);
	char *line;

	if (WIFSIGNALED(status))
		return WTERMSIG(status) == SIGPROF ? "it hung, so the file must be damaged" :
						     "it crashed, so the file must be damaged";
	text[max(size, (ssize_t)0)] = '\0';
	line = text + strspn(text, " \t\n");
	/* It may quote the file, whose bytes are not for a terminal. */
	for (char *p = line; *p; p++)
		if (*p < ' ' || *p > '~')
			*p = *p == '\n' ? '\0' : '?';
	return *line ? line : "the file is damaged or cut short";
}

int producer_finish(struct producer *producer, struct trace_info *info, bool yielded)
{
	int status = reap(producer);
	char text[REASON_SIZE];
	const char *reason;

	if (!status)
		return 0;
	reason = find_reason(producer, status, text);
	if (!yielded)
		return pr_err("cannot read %s with %s: %s", info->name, producer->what, reason);
	pr_warn("%s could read only a part of %s: %s", producer->what, info->name, reason);
	info->incomplete = true;
	return 0;
}

void producer_free(struct producer *producer)
{
	if (producer->pid) {
		kill(producer->pid, SIGKILL);
		reap(producer);
	}
	if (producer->what && producer->errors_fd >= 0)
		close(producer->errors_fd);
	*producer = (struct producer){};
}
