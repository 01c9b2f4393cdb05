// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/live.h"
#include "native/decode.h"

struct live {
	struct source source;
	struct capture capture;
	struct merge *merge;
	struct event tick;
	bool in_round;
	bool finished;
};

static int take_batch(const struct batch *batch, void *context)
{
	struct live *live = context;

	decode_batch_in(batch, live->capture.device->settings.pid_namespace, live->merge);
	return 0;
}

ssize_t live_gather(struct source *source)
{
	struct live *live = container_of(source, struct live, source);

	if (capture_drain(&live->capture) || drain_flush(&live->capture.drain))
		return -1;
	source->info.cost = live->capture.device->info.cost;
	return merge_pending(live->merge);
}

static int live_read(struct source *source, const struct event **events)
{
	struct live *live = container_of(source, struct live, source);
	struct capture *capture = &live->capture;
	u64 watermark_ns;
	int count;

	if (!live->in_round && !live->finished) {
		if (live_gather(source) < 0)
			return -1;
		live->in_round = true;
	}
	watermark_ns = capture->drain.batch.watermark_ns;
	count = merge_read(live->merge, live->finished ? U64_MAX : watermark_ns, events);
	if (count)
		return count;
	if (!live->finished && live->tick.time_ns < watermark_ns) {
		live->tick.time_ns = watermark_ns;
		*events = &live->tick;
		return 1;
	}
	live->in_round = false;
	return 0;
}

int live_catch_up(struct source *source)
{
	struct live *live = container_of(source, struct live, source);

	live->in_round = true;
	return capture_catch_up(&live->capture) ?: drain_flush(&live->capture.drain);
}

int live_finish(struct source *source)
{
	struct live *live = container_of(source, struct live, source);

	live->finished = true;
	if (capture_end_piece(&live->capture))
		return -1;
	source->info = live->capture.device->info;
	return 0;
}

static void live_close(struct source *source)
{
	struct live *live = container_of(source, struct live, source);

	capture_free(&live->capture);
	merge_free(live->merge);
	free(live);
}

struct source *live_open(struct device *device)
{
	struct live *live = xzalloc(sizeof(*live));

	live->source = (struct source){ live_read, live_close, device->info };
	live->merge = merge_new();
	live->tick = (struct event){
		.type = EVENT_TICK, .flags = EVENT_F_IMPLIED, .cpu = CPU_UNKNOWN,
		.current = TID_UNKNOWN, .tid = TID_UNKNOWN,
	};
	if (!capture_start(&live->capture, device, take_batch, live) &&
	    !capture_begin_piece(&live->capture))
		return &live->source;
	live_close(&live->source);
	return NULL;
}
