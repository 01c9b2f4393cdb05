// SPDX-License-Identifier: GPL-2.0-only
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "replay/scope.h"

/* The test that sd_booted(3) documents. */
bool is_under_systemd(void)
{
	return !access("/run/systemd/system", F_OK);
}

char *read_cgroup_folder(FILE *list)
{
	char *line = NULL, *folder = NULL;
	size_t size;

	while (!folder && getline(&line, &size, list) > 0) {
		if (!strncmp(line, "0::/", 4))
			folder = xasprintf(CGROUP_MOUNT "%.*s", (int)strcspn(line + 3, "\n"),
					   line + 3);
	}
	free(line);
	return folder;
}

/* In the root slice, so that the CPU controller is not turned on among other services. */
char *scope_open(struct scope *scope)
{
	static char *const command[] = {
		"systemd-run", "--scope", "--quiet", "--collect", "--no-ask-password",
		"--slice=-.slice", "--description=schedmon replay", "--property=Delegate=cpu",
		"--property=TasksMax=infinity", "cat", "/proc/self/cgroup", "-", NULL
	};
	posix_spawn_file_actions_t actions;
	int fds[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds))
		return NULL;
	scope->stream = xcheck(fdopen(fds[0], "r"));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fds[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fds[1], STDOUT_FILENO);
	if (posix_spawnp(&scope->helper, command[0], &actions, NULL, command, environ))
		scope->helper = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(fds[1]);
	return read_cgroup_folder(scope->stream);
}

void scope_close(struct scope *scope)
{
	if (scope->stream)
		fclose(scope->stream);
	if (scope->helper)
		waitpid(scope->helper, NULL, 0);
	*scope = (struct scope){};
}
