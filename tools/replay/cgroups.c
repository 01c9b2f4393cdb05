// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "replay/cgroups.h"

#define OWN_NAME	"schedmon-replay."

static int write_file(const char *directory, const char *name, const char *text)
{
	char path[PATH_MAX];
	int fd, err;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	err = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return err;
}

/* Returns a descriptor that holds the lock, or -1. */
static int lock_directory(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int remove_directory(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	return type == FTW_DP ? rmdir(path) : 0;
}

static int remove_tree(const char *path)
{
	return nftw(path, remove_directory, 16, FTW_DEPTH | FTW_PHYS);
}

/* Only SIGKILL stops a replay from removing its own. */
static void remove_leftovers(void)
{
	glob_t found;

	if (glob(CGROUP_MOUNT "/" OWN_NAME "[0-9]*", GLOB_ONLYDIR, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = lock_directory(found.gl_pathv[i]);

		if (fd >= 0) {
			remove_tree(found.gl_pathv[i]);
			close(fd);
		}
	}
	globfree(&found);
}

static int create_folder(struct cgroups *cgroups, char *path)
{
	int err = mkdir(path, 0755) ? errno : 0;

	if (err)
		free(path);
	else
		array_push(&cgroups->paths, path);
	return err;
}

static int create_threaded(struct cgroups *cgroups, const char *parent, char *path)
{
	return create_folder(cgroups, path) ?: write_file(path, "cgroup.type", "threaded") ?:
	       write_file(parent, "cgroup.subtree_control", "+cpu");
}

/* The controller stays enabled: disabling it would delete limits that others have set since. */
static int create_in_root(struct cgroups *cgroups)
{
	char *weight;
	int err;

	remove_leftovers();
	err = create_folder(cgroups, xasprintf(CGROUP_MOUNT "/" OWN_NAME "%d", getpid()));
	if (err)
		return err;
	cgroups->lock_fd = lock_directory(cgroups->paths.items[0]);
	if (cgroups->lock_fd < 0)
		return errno;
	weight = xasprintf("%s/cpu.weight", cgroups->paths.items[0]);
	if (access(weight, F_OK))
		err = write_file(CGROUP_MOUNT, "cgroup.subtree_control", "+cpu");
	free(weight);
	return err;
}

static int create_in_scope(struct cgroups *cgroups)
{
	bool is_root = !geteuid();
	char *scope = is_root ? scope_open(&cgroups->scope) : NULL;
	int err = is_root ? ESRCH : EACCES;

	if (scope)
		err = create_threaded(cgroups, scope,
				      xasprintf("%s/" OWN_NAME "%d", scope, getpid()));
	free(scope);
	return err;
}

static int create_child(struct cgroups *cgroups, const struct plan_group *group)
{
	const char *parent = cgroups->paths.items[group->parent];

	return create_threaded(cgroups, parent, xasprintf("%s/%zu", parent, cgroups->paths.nr));
}

static int configure(const char *path, const struct plan_group *group)
{
	char weight[16], quota[48];

	snprintf(weight, sizeof(weight), "%u", group->weight);
	snprintf(quota, sizeof(quota), "%llu %llu", group->quota_us, group->period_us);
	return (group->weight ? write_file(path, "cpu.weight", weight) : 0) ?:
	       (group->quota_us ? write_file(path, "cpu.max", quota) : 0);
}

int cgroups_create(struct cgroups *cgroups, const struct plan *plan)
{
	struct statfs filesystem;
	int err = EOPNOTSUPP;

	*cgroups = (struct cgroups){ .lock_fd = -1 };
	if (!statfs(CGROUP_MOUNT, &filesystem) && filesystem.f_type == CGROUP2_SUPER_MAGIC)
		err = is_under_systemd() ? create_in_scope(cgroups) : create_in_root(cgroups);
	for (size_t i = 0; i < plan->groups.nr && !err; i++)
		err = (i ? create_child(cgroups, &plan->groups.items[i]) : 0) ?:
		      configure(cgroups->paths.items[i], &plan->groups.items[i]);
	if (err)
		cgroups_remove(cgroups);
	return err;
}

int cgroups_enter(const struct cgroups *cgroups)
{
	return write_file(cgroups->paths.items[0], "cgroup.procs", "0");
}

int cgroups_move(const struct cgroups *cgroups, u32 group)
{
	return write_file(cgroups->paths.items[group], "cgroup.threads", "0");
}

void cgroups_lift_quotas(const struct cgroups *cgroups)
{
	array_for_each(path, &cgroups->paths)
		write_file(*path, "cpu.max", "max");
}

void cgroups_remove(struct cgroups *cgroups)
{
	if (cgroups->paths.nr && remove_tree(cgroups->paths.items[0]))
		pr_warn("cannot remove %s: %s", cgroups->paths.items[0], errno_text(errno));
	if (cgroups->paths.nr && cgroups->lock_fd >= 0)
		close(cgroups->lock_fd);
	scope_close(&cgroups->scope);
	array_for_each(path, &cgroups->paths)
		free(*path);
	array_free(&cgroups->paths);
}
