// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/owner.h"

#define MAX_LINKS	40
#define NO_ID		U32_MAX		/* which chown() takes as "leave it" */

static u32 sudo_id(const char *variable)
{
	const char *text = geteuid() ? NULL : secure_getenv(variable);

	if (!text || !*text || text[strspn(text, "0123456789")])
		return NO_ID;
	return min(strtoull(text, NULL, 10), (u64)NO_ID);
}

void give_to_sudo_user(int fd, const char *name)
{
	u32 uid = sudo_id("SUDO_UID");

	if (uid != NO_ID && fchown(fd, uid, sudo_id("SUDO_GID")))
		pr_warn("cannot give %s to user %u: %s", name, uid, errno_text(errno));
}

bool is_own_file(const struct stat *status)
{
	return status->st_uid == geteuid() || status->st_uid == sudo_id("SUDO_UID");
}

char *folder_of(const char *path)
{
	return xasprintf("%.*s.", (int)(basename(path) - path), path);
}

static bool is_in_proc(const char *path)
{
	char *folder = folder_of(path);
	struct statfs filesystem;
	bool found = !statfs(folder, &filesystem) && filesystem.f_type == PROC_SUPER_MAGIC;

	free(folder);
	return found;
}

char *follow_safe_links(const char *path)
{
	char *end = xstrdup(path), *next, text[PATH_MAX];
	bool foreign = false, mixed = false;
	struct stat status;
	uid_t author = 0;
	ssize_t size;

	for (int i = 0; i < MAX_LINKS && !is_in_proc(end); i++) {
		size = readlink(end, text, sizeof(text) - 1);
		if (size < 0 || lstat(end, &status))
			break;
		if (status.st_uid && status.st_uid != geteuid()) {
			mixed |= foreign && status.st_uid != author;
			foreign = true;
			author = status.st_uid;
		}
		text[size] = '\0';
		next = xasprintf("%.*s%s", *text == '/' ? 0 : (int)(basename(end) - end), end,
				 text);
		free(end);
		end = next;
	}
	if (!foreign || (!stat(end, &status) &&
			 ((status.st_uid == author && !mixed) ||
			  (S_ISCHR(status.st_mode) && status.st_mode & 0002))))
		return end;
	pr_err("%s is user %u's link to %s, which is not theirs (name that itself, if you mean it)",
	       path, author, end);
	free(end);
	return NULL;
}
