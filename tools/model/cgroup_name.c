// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdio.h>

#include "base/map.h"
#include "model/cgroup_name.h"

#define HEX		"0123456789abcdef"
#define LONGEST_WHOLE	32	/* a path of this length needs no short form */
#define SHORT_UID	8
#define SHORT_ID	12	/* as docker ps and crictl ps show it */
#define STATIC_UID	32	/* a static pod's is a hash, without dashes */

/* The cgroups from which a short form must tell one apart. */
struct peers {
	const struct map *map;
	bool of_paths;			/* or else of struct cgroup */
};

/* One directory of a path. */
struct part {
	char name[NAME_MAX + 1];
	char brief[NAME_MAX + 1];	/* as the short form has it */
	struct cgroup_owner owner;
	bool starts_short_form;
};

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text);

	return length > strlen(end) && !strcmp(text + length - strlen(end), end);
}

/* "podUID" from the cgroupfs driver, or "kubepods-burstable-podUID.slice" with underscores. */
static void find_pod(struct part *part)
{
	const char *uid = strstr(part->name, "-pod");
	size_t length;

	if (!strncmp(part->name, "pod", 3))
		uid = part->name + 3;
	else if (uid && strstr(part->name, "kubepods"))
		uid += 4;
	else
		return;
	length = strspn(uid, HEX "-_");
	if ((length != POD_UID_LENGTH && length != STATIC_UID) ||
	    (uid[length] && uid[length] != '.'))
		return;
	for (size_t i = 0; i < length; i++)
		part->owner.pod_uid[i] = uid[i] == '_' ? '-' : uid[i];
	sprintf(part->brief, "pod%.*s", SHORT_UID, part->owner.pod_uid);
}

/* "ID", "RUNTIME-ID", "RUNTIME-ID.scope" or "SLICE:RUNTIME:ID". Returns whether there is an id. */
static bool find_container(struct part *part)
{
	size_t length = strlen(part->name) - (ends_with(part->name, ".scope") ? 6 : 0);
	const char *id;

	if (length < CONTAINER_ID_LENGTH)
		return false;
	id = part->name + length - CONTAINER_ID_LENGTH;
	if (strspn(id, HEX) != CONTAINER_ID_LENGTH || (id > part->name && !strchr("-:", id[-1])))
		return false;
	/* The monitor that CRI-O and Podman run beside a container is no part of it. */
	if (strstr(part->name, "conmon-")) {
		sprintf(part->brief, "conmon-%.*s", SHORT_ID, id);
		return true;
	}
	memcpy(part->owner.container_id, id, CONTAINER_ID_LENGTH);
	memcpy(part->brief, id, SHORT_ID);
	part->brief[SHORT_ID] = '\0';
	return true;
}

/* Copies the next directory's name, and moves @path past it. Returns false at the end. */
static bool next_name(const char **path, char name[NAME_MAX + 1])
{
	size_t length;

	*path += strspn(*path, "/");
	length = strcspn(*path, "/");
	*(char *)mempcpy(name, *path, min(length, (size_t)NAME_MAX)) = '\0';
	*path += length;
	return length;
}

static bool next_part(const char **path, struct part *part)
{
	bool has_id;

	if (!next_name(path, part->name))
		return false;
	part->owner = (struct cgroup_owner){};
	strcpy(part->brief, part->name);
	find_pod(part);
	has_id = find_container(part);
	if (!part->owner.container_id[0] &&
	    (ends_with(part->name, ".service") || ends_with(part->name, ".scope")))
		strcpy(part->owner.unit, part->name);
	/* The name of a slice within another has that one's in it. */
	part->starts_short_form = has_id || part->owner.pod_uid[0] || part->owner.unit[0] ||
				  (ends_with(part->name, ".slice") && strchr(part->name, '-'));
	return true;
}

struct cgroup_owner cgroup_owner(const char *path)
{
	struct cgroup_owner owner = {};
	struct part part;

	while (next_part(&path, &part)) {
		/* A pod or container is not a part of the unit, or the container, that runs it. */
		if (part.owner.pod_uid[0]) {
			owner = part.owner;
		} else if (part.owner.container_id[0]) {
			strcpy(owner.container_id, part.owner.container_id);
			owner.unit[0] = '\0';
		} else if (part.owner.unit[0]) {
			strcpy(owner.unit, part.owner.unit);
		}
	}
	return owner;
}

static bool starts_id(const char *typed, const char *id)
{
	return strlen(typed) >= SHORT_UID && !strncmp(typed, id, strlen(typed));
}

/* As it stands first: systemd's names have backslashes in them. */
static bool part_matches(const char *typed, const struct part *part)
{
	return !strcmp(typed, part->name) || !fnmatch(typed, part->name, 0) ||
	       !fnmatch(typed, part->brief, 0) || starts_id(typed, part->owner.container_id) ||
	       starts_id(typed + (strncmp(typed, "pod", 3) ? 0 : 3), part->owner.pod_uid);
}

static bool parts_match(const char *typed, const char *path, bool or_below)
{
	char name[NAME_MAX + 1];
	struct part part;

	while (next_name(&typed, name)) {
		if (!next_part(&path, &part) || !part_matches(name, &part))
			return false;
	}
	return or_below || !*path;
}

static bool short_form_matches(const char *typed, const char *path, bool or_below)
{
	struct part part;

	for (const char *start = path; next_part(&path, &part); start = path) {
		if (part.starts_short_form && parts_match(typed, start, or_below))
			return true;
	}
	return false;
}

static bool matches(const char *typed, const char *path, bool or_below)
{
	size_t length = strlen(typed);
	const char *compared;

	if (!path)
		return false;
	compared = path + (*path == '/' && *typed && *typed != '/' && *typed != '*');
	while (length && typed[length - 1] == '/')
		length--;
	if (!strncmp(typed, compared, length) &&
	    (!compared[length] || (compared[length] == '/' && (or_below || !compared[length + 1]))))
		return true;
	return !fnmatch(typed, compared, or_below ? FNM_LEADING_DIR : 0) ||
	       (length && *typed != '/' && short_form_matches(typed, path, or_below));
}

bool cgroup_matches(const char *typed, const char *path)
{
	return matches(typed, path, true);
}

bool cgroup_is(const char *typed, const char *path)
{
	return matches(typed, path, false);
}

/* Returns false if it does not fit. */
static bool abbreviate(char text[CGROUP_SHORT_SIZE], const char *path)
{
	struct part part;
	int length = 0;

	while (length < CGROUP_SHORT_SIZE && next_part(&path, &part))
		length += snprintf(text + length, CGROUP_SHORT_SIZE - length, "%s%s",
				   length ? "/" : "", part.brief);
	return length < CGROUP_SHORT_SIZE;
}

/* Whether @text, typed as an option, would choose a cgroup that is not this one or below it. */
static bool is_ambiguous(const char *text, const char *own, struct peers peers)
{
	const char *last = strrchr(text, '/') ? strrchr(text, '/') + 1 : text;
	const char *needle = strpbrk(last, "*?[\\") ? "" : last;
	size_t length = strlen(own);

	map_for_each(entry, peers.map) {
		const char *path = peers.of_paths ? entry->value :
				   ((const struct cgroup *)entry->value)->path;

		if (!path || !strstr(path, needle))
			continue;
		if (!strncmp(path, own, length) && (!path[length] || path[length] == '/'))
			continue;
		if (cgroup_matches(text, path))
			return true;
	}
	return false;
}

static const char *shorten(char text[CGROUP_SHORT_SIZE], const char *path, struct peers peers)
{
	const char *rest = path, *form = path;
	ARRAY(const char *) starts = {};
	struct part part;
	bool after_pod = false;

	if (!rest || strlen(rest) <= LONGEST_WHOLE)
		return form;
	for (const char *start = rest; next_part(&rest, &part); start = rest) {
		if (part.starts_short_form && !after_pod)
			array_push(&starts, start);
		after_pod = part.owner.pod_uid[0];
	}
	while (starts.nr-- && abbreviate(text, starts.items[starts.nr])) {
		if (!is_ambiguous(text, path, peers)) {
			form = text;
			break;
		}
	}
	array_free(&starts);
	return form;
}

const char *cgroup_short_form(char text[CGROUP_SHORT_SIZE], const struct cgroup *cgroup)
{
	return shorten(text, cgroup->path, (struct peers){ cgroup->peers });
}

const char *path_short_form(char text[CGROUP_SHORT_SIZE], const char *path, const struct map *paths)
{
	return shorten(text, path, (struct peers){ paths, true });
}
