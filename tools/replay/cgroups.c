// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "replay/cgroups.h"
#include "replay/primitives.h"

#define OWN_NAME	"schedmon-replay."
#define V1_MOUNT	CGROUP_MOUNT "/cpu"
#define DEFAULT_SHARES	1024
#define REFILL_POLL_NS	(100 * NSEC_PER_USEC)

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

static int write_number(const char *directory, const char *name, s64 number)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", number);
	return write_file(directory, name, text);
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
static void remove_leftovers(const char *pattern)
{
	glob_t found;

	if (glob(pattern, GLOB_ONLYDIR, NULL, &found))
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

	remove_leftovers(cgroups->v1 ? V1_MOUNT "/" OWN_NAME "[0-9]*" :
				       CGROUP_MOUNT "/" OWN_NAME "[0-9]*");
	err = create_folder(cgroups, xasprintf("%s/" OWN_NAME "%d",
					       cgroups->v1 ? V1_MOUNT : CGROUP_MOUNT, getpid()));
	if (err)
		return err;
	cgroups->lock_fd = lock_directory(cgroups->paths.items[0]);
	if (cgroups->lock_fd < 0)
		return errno;
	weight = xasprintf("%s/cpu.weight", cgroups->paths.items[0]);
	if (!cgroups->v1 && access(weight, F_OK))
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
	char *path = xasprintf("%s/%zu", parent, cgroups->paths.nr);

	return cgroups->v1 ? create_folder(cgroups, path) : create_threaded(cgroups, parent, path);
}

static int set_weight(const char *path, bool v1, const struct group_limits *limits)
{
	/* Each step of nice is a factor of 1.25. */
	double share = limits->weight ? (double)limits->weight / DEFAULT_WEIGHT :
					pow(1.25, -limits->nice);

	if (v1)
		return write_number(path, "cpu.shares",
				    limits->shares ?: lround(share * DEFAULT_SHARES));
	if (limits->weight)
		return write_number(path, "cpu.weight", limits->weight);
	return write_number(path, "cpu.weight.nice", limits->nice);
}

static int set_quota(const char *path, bool v1, u64 quota_us, u32 period_us)
{
	char text[48];

	if (!quota_us)
		return v1 ? write_file(path, "cpu.cfs_quota_us", "-1") :
			    write_file(path, "cpu.max", "max");
	if (v1)
		return write_file(path, "cpu.cfs_quota_us", "-1") ?:
		       write_number(path, "cpu.cfs_period_us", period_us) ?:
		       write_number(path, "cpu.cfs_quota_us", quota_us);
	snprintf(text, sizeof(text), "%llu %u", quota_us, period_us);
	return write_file(path, "cpu.max", text);
}

/* A write refills the quota, so only what differs is written. A burst may not exceed the quota. */
int cgroups_take_step(const struct cgroups *cgroups, const struct group_step *step)
{
	const char *burst = cgroups->v1 ? "cpu.cfs_burst_us" : "cpu.max.burst";
	const struct group_limits *from = &step->from, *to = &step->to;
	const char *path = cgroups->paths.items[step->group];
	int err = from->idle != to->idle ? write_number(path, "cpu.idle", to->idle) : 0;

	if (!to->idle && (from->idle || from->weight != to->weight || from->shares != to->shares ||
			  from->nice != to->nice))
		err = err ?: set_weight(path, cgroups->v1, to);
	if (to->burst_us < from->burst_us)
		err = err ?: write_number(path, burst, to->burst_us);
	if (from->quota_us != to->quota_us || (to->quota_us && from->period_us != to->period_us))
		err = err ?: set_quota(path, cgroups->v1, to->quota_us, to->period_us);
	if (to->burst_us > from->burst_us)
		err = err ?: write_number(path, burst, to->burst_us);
	return err;
}

static bool is_mounted(const char *path, long type)
{
	struct statfs filesystem;

	return !statfs(path, &filesystem) && filesystem.f_type == type;
}

int cgroups_create(struct cgroups *cgroups, const struct plan *plan)
{
	int err = EOPNOTSUPP;

	*cgroups = (struct cgroups){ .lock_fd = -1 };
	cgroups->v1 = is_mounted(V1_MOUNT, CGROUP_SUPER_MAGIC);
	if (cgroups->v1)
		err = create_in_root(cgroups);
	else if (is_mounted(CGROUP_MOUNT, CGROUP2_SUPER_MAGIC))
		err = is_under_systemd() ? create_in_scope(cgroups) : create_in_root(cgroups);
	for (u32 i = 0; i < plan->groups.nr && !err; i++) {
		const struct plan_group *group = &plan->groups.items[i];

		err = (i ? create_child(cgroups, group) : 0) ?:
		      cgroups_take_step(cgroups, &(struct group_step){ 0, i, {}, group->limits });
	}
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
	return write_file(cgroups->paths.items[group], cgroups->v1 ? "tasks" : "cgroup.threads",
			  "0");
}

static u64 count_periods(int fd)
{
	char text[1024], *line;
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);

	text[max(size, (ssize_t)0)] = '\0';
	line = strstr(text, "nr_periods ");
	return line ? strtoull(strchr(line, ' '), NULL, 10) : 0;
}

/* The kernel picks the phase at random. Setting a quota starts its timer, which then keeps that. */
u64 cgroups_await_refill(const struct cgroups *cgroups, u32 group, u64 period_ns)
{
	char *path = xasprintf("%s/cpu.stat", cgroups->paths.items[group]);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	u64 before = count_periods(fd), now_ns = clock_ns(CLOCK_MONOTONIC), refill_ns = 0;

	for (u64 end_ns = now_ns + period_ns + period_ns / 8; !refill_ns && now_ns < end_ns;) {
		sleep_until(now_ns + REFILL_POLL_NS);
		now_ns = clock_ns(CLOCK_MONOTONIC);
		if (count_periods(fd) != before)
			refill_ns = now_ns - REFILL_POLL_NS / 2;
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return refill_ns;
}

void cgroups_lift_quotas(const struct cgroups *cgroups)
{
	array_for_each(path, &cgroups->paths)
		set_quota(*path, cgroups->v1, 0, 0);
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
