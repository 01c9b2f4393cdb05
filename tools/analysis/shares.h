/* SPDX-License-Identifier: GPL-2.0-only */
/* Time divided among tasks, and among pools of alike tasks. */
#ifndef ANALYSIS_SHARES_H
#define ANALYSIS_SHARES_H

#include "model/cgroup_name.h"
#include "model/history.h"

/* The one meaning of "alike": in one cgroup, with names that differ only by a number. */
struct likeness {
	u64 cgroup_id;
	char pattern[TASK_NAME_SIZE];	/* "GC Thread#12" gives "GC Thread#*" */
};

struct likeness likeness_of(const struct task *task);
int compare_likeness(const struct likeness *a, const struct likeness *b);
/* Puts a '*' in place of each number. */
void star_numbers(char *text);

struct share {
	const struct task *task;
	u64 ns;
	u64 count;			/* of whatever the time is made of */
	bool own;			/* in blame: one of the waiters, or of a waiter's process */
	u32 pool;			/* an index, set by shares_rank() */
};

/* Tasks that are alike. All zeroes is nobody. */
struct pool {
	const struct task *task;	/* the one with the largest share */
	u32 nr_tasks;
	u64 ns;
	u64 count;
	bool own;
	bool of_processes;		/* each is the main thread of one */
	bool is_pattern;		/* the names differ, so @name has a '*' for each number */
	char name[TASK_NAME_SIZE];
};

struct shares {
	ARRAY(struct share) tasks;
	ARRAY(struct pool) pools;
	u64 ns;				/* the sum of either */
};

/* Takes @tasks, in which a task may repeat. Sums them, and sorts both lists, the largest first. */
void shares_rank(struct shares *shares);
void shares_free(struct shares *shares);

/* Each of these leaves it to be ranked again. The last is a slice_visitor. */
void shares_add_task(struct shares *shares, const struct task *task, u64 ns, u64 count);
void shares_add(struct shares *into, const struct shares *from);
void shares_add_slice(void *shares, const struct slice *part);

struct pool pool_of(const struct task *task);

/* "redis-server (157)", "worker-* (8 threads)". Not escaped; lasts to the end of the block. */
#define POOL_TEXT_SIZE		48
#define pool_text(pool)	format_pool((char [POOL_TEXT_SIZE]) {}, pool)
#define task_text(task)		format_task((char [POOL_TEXT_SIZE]) {}, task)

char *format_pool(char text[POOL_TEXT_SIZE], const struct pool *pool);
char *format_task(char text[POOL_TEXT_SIZE], const struct task *task);

/* Its short form, or "cgroup 123". Likewise. For text only: JSON and commands have the path. */
#define cgroup_text(cgroup)	format_cgroup((char [CGROUP_SHORT_SIZE]) {}, cgroup)

const char *format_cgroup(char text[CGROUP_SHORT_SIZE], const struct cgroup *cgroup);

#endif
