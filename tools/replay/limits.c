// SPDX-License-Identifier: GPL-2.0-only
/* What this machine allows a replay. */
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "replay/primitives.h"
#include "replay/run.h"
#include "replay/scope.h"

/* A thread's kernel stack and structures, and the pages of its own stack that it touches. */
#define THREAD_MEMORY	(40 * 1024)

void run_usable_cpus(struct cpulist *cpus)
{
	*cpus = (struct cpulist){};
	sched_getaffinity(0, sizeof(*cpus), (cpu_set_t *)cpus);
}

u64 read_limit(const char *path)
{
	FILE *file = fopen(path, "re");
	u64 limit;

	if (!file)
		return U64_MAX;
	if (fscanf(file, "%llu", &limit) != 1)
		limit = U64_MAX;
	fclose(file);
	return limit;
}

static u64 resource_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? U64_MAX : limit.rlim_cur;
}

/* The lowest pids.max of this process's cgroup and those above it. */
static u64 cgroup_pids_limit(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char *folder = file ? read_cgroup_folder(file) : NULL;
	u64 limit = U64_MAX;

	for (; folder && strlen(folder) >= strlen(CGROUP_MOUNT); *strrchr(folder, '/') = '\0') {
		char *path = xasprintf("%s/pids.max", folder);

		limit = min(limit, read_limit(path));
		free(path);
	}
	if (file)
		fclose(file);
	free(folder);
	return limit;
}

static u64 memory_size(void)
{
	return (u64)get_phys_pages() * getpagesize();
}

int run_check_limits(const struct plan *plan)
{
	const struct {
		const char *name;
		u64 threads;
	} limits[] = {
		{ "'ulimit -u'", geteuid() ? resource_limit(RLIMIT_NPROC) : U64_MAX },
		{ "'ulimit -v'", resource_limit(RLIMIT_AS) / THREAD_STACK_SIZE },
		{ "the cgroup's pids.max", cgroup_pids_limit() },
		{ "kernel.threads-max", read_limit("/proc/sys/kernel/threads-max") },
		{ "kernel.pid_max", read_limit("/proc/sys/kernel/pid_max") },
		{ "the memory", memory_size() / THREAD_MEMORY },
	};
	/* The supervisor, and the workload's first thread. */
	u64 needed = plan->peak_threads + 2;

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		if (needed > limits[i].threads)
			return pr_err("the replay needs %s threads at once, and %s allows %s (%s)",
				      count_text(needed), limits[i].name,
				      count_text(limits[i].threads),
				      "raise that, or choose fewer tasks with --comm or --pid");
	}
	return 0;
}
