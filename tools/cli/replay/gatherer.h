/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Empties the rings when a CPU has nothing else to do. The supervisor would otherwise have to, for
 * milliseconds on end and ahead of the threads whose waits it is measuring.
 */
#ifndef CLI_REPLAY_GATHERER_H
#define CLI_REPLAY_GATHERER_H

#include <pthread.h>

#include "kernel/live.h"

/* With more events than this waiting for the model, it leaves the rings to the supervisor. */
#define MAX_GATHERED	(4 << 20)

/* All zeroes is one that has stopped. */
struct gatherer {
	struct device *device;
	struct source *source;
	pthread_t thread;
	pthread_mutex_t lock;		/* of @source and the rest. It lends priority */
	pthread_cond_t stop;
	bool running, failed;
};

/* @source is the live one of @device. Until it has stopped, use those only with the lock held. */
int gatherer_start(struct gatherer *gatherer, struct device *device, struct source *source);
/* Returns -1 if it had failed. */
int gatherer_stop(struct gatherer *gatherer);

#endif
