/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a cgroup's path says, as the kubelet, Docker, Podman and systemd lay them out, and its short
 * form. That starts at the pod, container or unit, with no slash before it, and cuts ids short:
 *
 *	pod3f2a9c1e	pod3f2a9c1e/5be1c09a5be1	5be1c09a5be1	backup.service
 */
#ifndef MODEL_CGROUP_NAME_H
#define MODEL_CGROUP_NAME_H

#include <limits.h>

#include "model/cgroup.h"

#define POD_UID_LENGTH		36
#define CONTAINER_ID_LENGTH	64
#define CGROUP_SHORT_SIZE	128

/* Of each kind the innermost, or empty. */
struct cgroup_owner {
	char pod_uid[POD_UID_LENGTH + 1];	/* as Kubernetes writes it, with dashes */
	char container_id[CONTAINER_ID_LENGTH + 1];
	char unit[NAME_MAX + 1];		/* a service or scope, but not a container's own */
};

struct cgroup_owner cgroup_owner(const char *path);

/*
 * Whether @path is the cgroup that a user typed, or below it: a path, with or without its first
 * slash, a short form, a pod's uid, a container's id, or a glob of one. NULL matches nothing.
 */
bool cgroup_matches(const char *typed, const char *path);

/* The same, but not for those below it. */
bool cgroup_is(const char *typed, const char *path);

/*
 * Returns @text, or the path if that is short, or has no short form that only it has among the
 * model's cgroups, or NULL if it is not known. It looks at every one of them.
 */
const char *cgroup_short_form(char text[CGROUP_SHORT_SIZE], const struct cgroup *cgroup);

/* The same, among a map of paths. */
const char *path_short_form(char text[CGROUP_SHORT_SIZE], const char *path,
			    const struct map *paths);

#endif
