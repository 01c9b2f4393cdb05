// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/replay/gatherer.h"

/* It leaves less than this part of a ring alone, so a quiet replay is not disturbed at all. */
#define LEAST_PART	16

static bool has_backlog(const struct device *device)
{
	array_for_each(ring, &device->rings) {
		if (ring_head(ring) > ring->at.seq + ring->nr_blocks / LEAST_PART)
			return true;
	}
	return false;
}

static void *gather(void *context)
{
	struct gatherer *gatherer = context;
	ssize_t nr_gathered = 0;

	pthread_mutex_lock(&gatherer->lock);
	while (gatherer->running && nr_gathered >= 0 && nr_gathered <= MAX_GATHERED) {
		struct timespec due = to_timespec(clock_ns(CLOCK_MONOTONIC) +
						  CAPTURE_INTERVAL_MS * NSEC_PER_MSEC);

		if (pthread_cond_clockwait(&gatherer->stop, &gatherer->lock, CLOCK_MONOTONIC,
					   &due) && has_backlog(gatherer->device))
			nr_gathered = live_gather(gatherer->source);
	}
	gatherer->failed = nr_gathered < 0;
	pthread_mutex_unlock(&gatherer->lock);
	return NULL;
}

int gatherer_start(struct gatherer *gatherer, struct device *device, struct source *source)
{
	pthread_mutexattr_t attributes;
	int error;

	*gatherer = (struct gatherer){ device, source, .stop = PTHREAD_COND_INITIALIZER,
				       .running = true };
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	error = pthread_mutex_init(&gatherer->lock, &attributes) ?:
		pthread_create(&gatherer->thread, NULL, gather, gatherer);
	if (error) {
		gatherer->running = false;
		return pr_err("cannot create a thread: %s", errno_text(error));
	}
	pthread_setschedparam(gatherer->thread, SCHED_IDLE, &(struct sched_param){});
	return 0;
}

int gatherer_stop(struct gatherer *gatherer)
{
	if (!gatherer->running)
		return 0;
	pthread_mutex_lock(&gatherer->lock);
	/* On a busy machine it would otherwise be slow to end. */
	pthread_setschedparam(gatherer->thread, SCHED_OTHER, &(struct sched_param){});
	gatherer->running = false;
	pthread_cond_signal(&gatherer->stop);
	pthread_mutex_unlock(&gatherer->lock);
	pthread_join(gatherer->thread, NULL);
	return gatherer->failed ? -1 : 0;
}
