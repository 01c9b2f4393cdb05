/* SPDX-License-Identifier: GPL-2.0-only */
/* Time divided among tasks, and among parties: tasks of one cgroup whose names are alike. */
#ifndef ANALYSIS_WHY_SHARES_H
#define ANALYSIS_WHY_SHARES_H

#include "model/model.h"

struct share {
	const struct task *task;
	u64 ns;
	u64 count;			/* of whatever the time is made of */
	bool own;			/* in blame: one of the waiters, or of a waiter's process */
	u32 party;			/* an index, set by shares_rank() */
};

/* The names of its tasks differ only by a number. All zeroes is nobody. */
struct party {
	const struct task *task;	/* the one with the largest share */
	u32 nr_tasks;
	u64 ns;
	u64 count;
	bool own;
	bool is_pattern;		/* the names differ, so @name has a '*' for each number */
	char name[TASK_NAME_SIZE];
};

struct shares {
	ARRAY(struct share) tasks;
	ARRAY(struct party) parties;
	u64 ns;				/* the sum of either */
};

/* Takes @tasks, in which a task may repeat. Sums them, and sorts both lists, the largest first. */
void shares_rank(struct shares *shares);
void shares_free(struct shares *shares);

/* A slice_visitor that adds to the struct shares in @context. */
void shares_add_slice(void *context, const struct slice *part);

struct party party_of(const struct task *task);

/* "redis-server (157)", "worker-* (8 threads)". Not escaped; lasts to the end of the block. */
#define PARTY_TEXT_SIZE		48
#define party_text(party)	format_party((char [PARTY_TEXT_SIZE]) {}, party)
#define task_text(task)		format_task((char [PARTY_TEXT_SIZE]) {}, task)

char *format_party(char text[PARTY_TEXT_SIZE], const struct party *party);
char *format_task(char text[PARTY_TEXT_SIZE], const struct task *task);

/* The path, or "cgroup 123". Likewise. */
#define cgroup_text(cgroup)	format_cgroup((char [PARTY_TEXT_SIZE]) {}, cgroup)

const char *format_cgroup(char text[PARTY_TEXT_SIZE], const struct cgroup *cgroup);

#endif
