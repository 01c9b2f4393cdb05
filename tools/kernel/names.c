// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/alloc.h"
#include "kernel/names.h"

static char *name_in_sysfs(const char *class, u32 device)
{
	char *link = xasprintf("/sys/dev/%s/%u:%u", class, major(device), minor(device));
	char *path = realpath(link, NULL), *name = path ? xstrdup(basename(path)) : NULL;

	free(link);
	free(path);
	return name;
}

/* A file system such as btrfs has a number of its own, but is mounted from a device. */
static char *name_in_mounts(u32 device)
{
	FILE *mounts = fopen("/proc/self/mountinfo", "re");
	char *line = NULL, *name = NULL, type[64], source[256];
	unsigned int high, low;
	size_t size = 0;

	while (mounts && !name && getline(&line, &size, mounts) > 0) {
		const char *rest = strstr(line, " - ");

		if (sscanf(line, "%*u %*u %u:%u", &high, &low) == 2 &&
		    makedev(high, low) == device && rest &&
		    sscanf(rest, " - %63s %255s", type, source) == 2)
			name = xstrdup(strncmp(source, "/dev/", 5) ? type : basename(source));
	}
	free(line);
	if (mounts)
		fclose(mounts);
	return name;
}

char *device_name(enum schedmon_object kind, u32 device)
{
	/* The slave sides of pseudo-terminals have this major number, and no entry in sysfs. */
	const unsigned int pts_major = 136;
	bool is_char = kind == SCHEDMON_OBJECT_CHAR_DEVICE;

	if (is_char && major(device) == pts_major)
		return xasprintf("pts/%u", minor(device));
	return name_in_sysfs(is_char ? "char" : "block", device) ?:
	       (kind == SCHEDMON_OBJECT_FILE ? name_in_mounts(device) : NULL) ?:
	       xasprintf("device %u:%u", major(device), minor(device));
}
