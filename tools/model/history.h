/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Why a wait lasted. For an observer with needs_history, the model keeps the slices that the open
 * waits overlap. Ask in the wait callback, or about a model_open_wait(); either may be clipped.
 *
 * So that a starving task cannot fill the memory, slices that are more than HISTORY_EXACT_SLICES
 * old (over all CPUs) are summed by task and priority. They lose their order then, but causes and
 * blame stay exact for whole waits, and for waits that are clipped at a marked time.
 */
#ifndef MODEL_HISTORY_H
#define MODEL_HISTORY_H

#include "model/model.h"

#define HISTORY_EXACT_SLICES	(1 << 17)

/* They sum to the wait's length. It takes two binary searches for each leg. */
struct causes wait_causes(const struct model *model, const struct wait *wait);

/*
 * Visits the segments of a known wait. Where a leg lies behind very many slices, each of its
 * reasons gets one segment, of the right length but in no true order.
 */
void wait_segments(const struct model *model, const struct wait *wait, segment_visitor *visit,
		   void *context);

/* Gets a part of a slice that is never empty, with no end state. Its task may be an interrupt. */
typedef void slice_visitor(void *context, const struct slice *part);

/* Visits what ran ahead of the waiter, oldest first. The parts sum to CAUSE_CONTENDED. */
void wait_blame(const struct model *model, const struct wait *wait, slice_visitor *visit,
		void *context);

/*
 * An estimate of the same, in a time that does not grow with the queue. It looks at a few evenly
 * spaced moments of each leg that is @throttled, or else of each that is not, and gives the slice
 * that it finds there the length that those moments stand for.
 */
void wait_sample(const struct model *model, const struct wait *wait, bool throttled,
		 slice_visitor *visit, void *context);

/* As wait_blame(), but a leg behind thousands of slices is sampled, at over a hundred moments. */
void wait_estimate(const struct model *model, const struct wait *wait, slice_visitor *visit,
		   void *context);

/* Visits all of any @cpu's time within a wait, with its idle slices and gaps. */
void history_visit(const struct model *model, u16 cpu, u64 from_ns, u64 to_ns,
		   slice_visitor *visit, void *context);

/* For each slice of a CPU's history: how many more waits cover it than the one before. */
struct tally_steps {
	ARRAY(s32) waiters;
};

/*
 * The blame for many waits together, in a time that does not grow with the length of the queues.
 * It charges what wait_blame() would visit, but in other parts, and some only when it is settled.
 * Its observer must settle it in the trim and end callbacks.
 */
struct blame_tally {
	void (*charge)(struct blame_tally *tally, struct task *task, u64 ns);
	ARRAY(struct tally_steps) cpus;
};

void tally_wait(struct blame_tally *tally, const struct model *model, const struct wait *wait);
void tally_settle(struct blame_tally *tally, const struct model *model);
void tally_free(struct blame_tally *tally);

void history_mark(struct model *model, u64 time_ns);

/* For a live view that will clip every wait at the present: forgets all before it, marks too. */
void history_forget(struct model *model);

#endif
