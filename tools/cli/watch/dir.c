// SPDX-License-Identifier: GPL-2.0-only
/* watch's folder. A file is watch's own if it is a regular one of this user's, with such a name. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/owner.h"
#include "base/units.h"
#include "cli/watch/watch.h"

/* stall-20261225T161503.123Z.data: in UTC, so that names sort by age all the year round. */
#define TWO	"[0-9][0-9]"
#define PATTERN	"stall-" TWO TWO TWO TWO "T" TWO TWO TWO "." TWO "[0-9]Z.data"

struct own_file {
	char *name;
	u64 bytes;
};

/* A folder that exists, which could be /tmp, keeps its mode and its owner. */
static int create_private(const char *dir)
{
	int fd;

	if (mkdir(dir, 0700))
		return errno == EEXIST ? 0 : pr_errno("cannot create %s", dir);
	fd = open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return pr_errno("cannot open %s", dir);
	give_to_sudo_user(fd, dir);
	close(fd);
	return 0;
}

int watch_dir_prepare(const char *dir)
{
	char *name = xstrdup(dir), *target;
	struct stat status;
	int err;

	/* gmtime() would otherwise read the time zone's file between a stall and its snapshot. */
	tzset();
	/* A slash at the end would hide that it is a link. */
	for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
		name[--length] = '\0';
	target = follow_safe_links(name);
	err = target ? create_private(name) : -1;
	free(target);
	free(name);
	if (err)
		return err;
	if (!stat(dir, &status) && !S_ISDIR(status.st_mode))
		return pr_err("cannot save snapshots in %s, which is not a directory", dir);
	return access(dir, R_OK | W_OK | X_OK) ? pr_errno("cannot save snapshots in %s", dir) : 0;
}

char *watch_dir_new_path(const char *dir)
{
	const char *slash = dir[strlen(dir) - 1] == '/' ? "" : "/";

	for (u64 ms = clock_ns(CLOCK_REALTIME) / NSEC_PER_MSEC;; ms++) {
		char stamp[UNIT_TEXT_SIZE], *path;
		time_t seconds = ms / 1000;
		struct stat existing;

		strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime(&seconds));
		path = xasprintf("%s%sstall-%s.%03lluZ.data", dir, slash, stamp, ms % 1000);
		if (lstat(path, &existing))
			return path;
		free(path);
	}
}

static int compare_names(const void *left, const void *right)
{
	const struct own_file *a = left, *b = right;

	return strcmp(a->name, b->name);
}

void watch_dir_prune(const char *dir, u64 max_bytes, const char *spared)
{
	DIR *stream = opendir(dir);
	ARRAY(struct own_file) own = {};
	struct stat status;
	u64 bytes = 0;

	if (!stream) {
		pr_warn("cannot read %s: %s", dir, errno_text(errno));
		return;
	}
	for (const struct dirent *entry; (entry = readdir(stream));) {
		if (fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		bytes += status.st_size;
		if (is_own_file(&status) && !fnmatch(PATTERN, entry->d_name, 0) &&
		    strcmp(entry->d_name, basename(spared)))
			array_push(&own, { xstrdup(entry->d_name), status.st_size });
	}

	array_sort(&own, compare_names);
	array_for_each(file, &own) {
		if (bytes > max_bytes) {
			if (!unlinkat(dirfd(stream), file->name, 0) || errno == ENOENT)
				bytes -= file->bytes;
			else
				pr_warn("cannot delete %s/%s: %s", dir, file->name,
					errno_text(errno));
		}
		free(file->name);
	}
	if (bytes > max_bytes)
		pr_warn("%s holds %s, with no older snapshot left to delete (raise --max-size)",
			dir, size_text(bytes));
	array_free(&own);
	closedir(stream);
}
