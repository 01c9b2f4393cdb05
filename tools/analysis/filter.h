/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The filter that all reading commands share. The model sees every event: an observer passes what
 * it is told through these functions, so a filter never changes a figure that it lets through.
 */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include "base/cpulist.h"
#include "model/cgroup_name.h"
#include "model/model.h"

/* How far before --from and after --to an observer may learn from. */
#define FILTER_CONTEXT_NS	(250 * NSEC_PER_MSEC)

struct globs {
	const char **items;
	size_t nr, capacity;
};

struct filter_time {
	bool given;
	bool absolute;			/* on the trace's clock, and not since its start */
	u64 ns;
};

/* What the user asked for. A task must match one entry of each list that is not empty. */
struct filter_spec {
	ARRAY(u32) tids, pids;		/* in the recorder's pid namespace */
	bool kernel_ids;		/* unless this is set: then as events have them */
	struct globs comms;		/* for any name that the task held */
	struct globs cgroups;		/* for any cgroup that it was in or below */
	/* These go by the latest, since a task is born with its parent's name and cgroup. */
	struct globs processes;		/* for the name of its main thread */
	struct globs not_comms, not_cgroups;	/* it must match none */
	bool by_cpu;
	struct cpulist cpus;
	struct filter_time from, to;
};

enum filter_part {
	FILTER_TID, FILTER_PID, FILTER_COMM, FILTER_CGROUP, FILTER_PROCESS, FILTER_NOT_EXCLUDED,
};

/* A bit for each filter_part that it has. */
unsigned int filter_parts(const struct filter_spec *spec);

struct filter {
	struct observer observer;
	const struct filter_spec *spec;
	bool by_task;			/* it leaves out some tasks */
	bool by_place;			/* it leaves out some CPUs or some time */
	u64 from_ns, to_ns;		/* on the trace's clock, once that has begun; inclusive */
	unsigned int wanted;		/* filter_parts() */
	bool contained;			/* the ids are of a pid namespace other than the initial */
	unsigned int found_local;	/* a bit for each filter_part with an id there */
	const struct filter *earlier;
};

/*
 * Add it before the observers that use it. @earlier is NULL, or the filter of a finished reading of
 * the same trace, whose choice of tasks this one then knows from the start.
 */
void filter_attach(struct filter *filter, const struct filter_spec *spec, struct model *model,
		   const struct filter *earlier);

/* A bit for each filter_part that the task has matched so far. */
unsigned int filter_matches(const struct filter *filter, const struct task *task);

/*
 * Without an earlier reading this is final only at the end of the trace, since a task may take its
 * name later. An idle task passes unless the filter chooses tasks.
 */
static inline bool filter_task(const struct filter *filter, const struct task *task)
{
	return !filter->by_task || filter_matches(filter, task) == filter->wanted;
}

/* Whether a list of tasks should have it: it passes, was scheduled, and is not idle. */
static inline bool filter_lists(const struct filter *filter, const struct task *task)
{
	return task->seen && !task->idle && filter_task(filter, task);
}

/* The rest look at CPUs and time alone. */
static inline bool filter_cpu(const struct filter *filter, u32 cpu)
{
	return !filter->spec->by_cpu || cpulist_has(&filter->spec->cpus, cpu);
}

static inline bool filter_time(const struct filter *filter, u64 time_ns)
{
	return time_ns >= filter->from_ns && time_ns <= filter->to_ns;
}

/* Cuts an interval down to the chosen time. Returns false if that leaves nothing of it. */
static inline bool filter_interval(const struct filter *filter, u64 *start_ns, u64 *end_ns)
{
	if (*start_ns == *end_ns)
		return filter_time(filter, *start_ns);
	*start_ns = max(*start_ns, filter->from_ns);
	*end_ns = min(*end_ns, filter->to_ns);
	return *start_ns < *end_ns;
}

/* Both cut the caller's copy in the same way. A wait belongs to the CPU on which it ends. */
static inline bool filter_slice(const struct filter *filter, struct slice *slice)
{
	return filter_cpu(filter, slice->cpu) &&
	       filter_interval(filter, &slice->start_ns, &slice->end_ns);
}

bool filter_wait(const struct filter *filter, struct wait *wait);

/* How much of a segment is on the chosen CPUs, in the chosen time, and after @since_ns. */
static inline u64 filter_segment_ns(const struct filter *filter, const struct segment *segment,
				    u64 since_ns)
{
	u64 start_ns = max(segment->start_ns, max(filter->from_ns, since_ns));
	u64 end_ns = min(segment->end_ns, filter->to_ns);

	if (start_ns >= end_ns ||
	    !filter_cpu(filter, segment->wait ? segment->wait->cpu : segment->cpu))
		return 0;
	return end_ns - start_ns;
}

/* The part of the trace so far that is within the chosen time. */
u64 filter_start_ns(const struct filter *filter);
u64 filter_end_ns(const struct filter *filter);

static inline u64 filter_length_ns(const struct filter *filter)
{
	return filter_end_ns(filter) - filter_start_ns(filter);
}

/* As --comm matches, also a name that the kernel has cut short. NULL matches nothing. */
bool name_matches(const char *glob, const char *name);

bool any_name_matches(const struct globs *globs, const char *name);
bool any_cgroup_matches(const struct globs *globs, const char *path);

#endif
