/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets a replay beside its recording, and a what-if beside an unchanged replay; and judges both. */
#ifndef REPLAY_JUDGEMENT_H
#define REPLAY_JUDGEMENT_H

#include "replay/score.h"

/* Without a what-if there is no UNCHANGED side: REPLAYED is that. */
enum side { RECORDED, UNCHANGED, REPLAYED, NR_SIDES };

enum effect { EFFECT_UNKNOWN, EFFECT_WORSE, EFFECT_BETTER, EFFECT_NONE };

/* Of a task, a pool or all of them. */
struct sides {
	struct metrics means[NR_SIDES], spreads[NR_SIDES];
};

struct judged_pool {
	const struct pool *pool;
	struct sides sides;
	enum work_kind work;		/* of its busiest thread whose work grows */
	enum metric missed;		/* by the unchanged replay; or NR_METRICS */
	bool matters;			/* to whether the whole can be trusted */
	enum effect effect;
};

struct judged_task {
	const struct plan_thread *thread;
	const struct judged_pool *pool;
	struct sides sides;
};

/* It has only the tasks that the what-if keeps. */
struct judgement {
	const struct score *scores[NR_SIDES];
	ARRAY(struct judged_pool) pools;	/* the worse off first, then by time runnable */
	ARRAY(struct judged_task) tasks;	/* by time runnable */
	struct sides total;
	char *distrust;				/* why it cannot be trusted; or NULL */
};

/* Pools the tasks of @whole. Those that @kept lacks are marked as own, and so are pooled apart. */
void pool_threads(struct shares *pooled, const struct activities *activities,
		  const struct plan *whole, const struct plan *kept);

/* @unchanged and @changes are NULL without a what-if. */
void judge_replay(struct judgement *judgement, const struct activities *activities,
		  const struct score *replayed, const struct score *unchanged,
		  const struct changes *changes, const struct caveats *caveats);
void judgement_free(struct judgement *judgement);

/* The side that should be like the recording. */
static inline enum side faithful_side(const struct judgement *judgement)
{
	return judgement->scores[UNCHANGED] ? UNCHANGED : REPLAYED;
}

static inline bool pool_is_trusted(const struct judgement *judgement,
				   const struct judged_pool *pool)
{
	return !judgement->distrust && pool->missed == NR_METRICS;
}

/* "web (12) waited 619 ms in the replay, and 200 us in the recording". Free the result. */
char *describe_miss(const struct judgement *judgement, const struct judged_pool *pool);

#endif
