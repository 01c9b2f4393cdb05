// SPDX-License-Identifier: GPL-2.0-only
/* Our own file, of any trace: its events just as they were, in their order. */
#include "export/excerpt.h"
#include "native/encode.h"
#include "native/write.h"

struct native {
	struct excerpt excerpt;
	struct native_writer writer;
	struct encoder encoder;
	struct batch batch;
};

static struct native *native_of(struct excerpt *excerpt)
{
	return container_of(excerpt, struct native, excerpt);
}

static void native_begin(struct excerpt *excerpt, u64 start_ns)
{
	struct native_writer *writer = &native_of(excerpt)->writer;

	excerpt->failed = native_write_start(writer, writer->fd, writer->name,
					     excerpt->observer.model->info, NULL);
}

static int flush(struct native *native)
{
	int err = 0;

	encoder_flush(&native->encoder, &native->batch);
	if (native->batch.order.nr)
		err = native_write_batch(&native->writer, &native->batch);
	batch_clear(&native->batch);
	return err;
}

static void native_write(struct excerpt *excerpt, const struct excerpt_event *from)
{
	struct native *native = native_of(excerpt);

	if (excerpt->failed)
		return;
	native->batch.tally.events += event_is_counted(&from->event);
	native->batch.watermark_ns = max(native->batch.watermark_ns, from->event.time_ns);
	if (encoder_add(&native->encoder, &from->event))
		excerpt->failed = flush(native);
}

static void native_end(struct excerpt *excerpt)
{
	struct trace_info info = excerpt_final_info(excerpt);
	struct native *native = native_of(excerpt);

	excerpt->failed = excerpt->failed || flush(native) ||
			  native_write_end(&native->writer, &info);
}

static void native_free(struct excerpt *excerpt)
{
	struct native *native = native_of(excerpt);

	native_writer_free(&native->writer);
	encoder_free(&native->encoder);
	batch_free(&native->batch);
	free(native);
}

struct excerpt *native_writer(int fd, const char *name)
{
	struct native *native = xmalloc(sizeof(*native));

	*native = (struct native){ { native_begin, native_write, native_end, native_free },
				   { fd, name } };
	return &native->excerpt;
}
