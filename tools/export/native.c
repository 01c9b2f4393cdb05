// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our own file, of any trace: its events just as they were, in their order.
 *
 * A second model is fed what is written, which a filter may have made unlike what was read. The
 * checkpoints are of that one, so they are what a reader of the new file would arrive at.
 */
#include "export/excerpt.h"
#include "model/stretch.h"
#include "native/encode.h"
#include "native/index.h"
#include "native/write.h"

/* A stretch has at least this many events, and one for every four bytes of its checkpoint. */
#define STRETCH_EVENTS	(1 << 16)

struct native {
	struct excerpt excerpt;
	struct native_writer writer;
	struct encoder encoder;
	struct batch batch;
	struct model *model;
	struct stretches stretches;
	ARRAY(struct index_entry) entries;
	u64 nr_events, events_due;	/* written so far, and by the next checkpoint */
};

static struct native *native_of(struct excerpt *excerpt)
{
	return container_of(excerpt, struct native, excerpt);
}

static void native_begin(struct excerpt *excerpt, u64 start_ns)
{
	struct native *native = native_of(excerpt);
	struct native_writer *writer = &native->writer;

	native->model = model_new(excerpt->observer.model->info);
	native->events_due = STRETCH_EVENTS;
	stretches_attach(&native->stretches, native->model);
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

/* A model too large for a chunk ends the index, and the rest of the file is then simply read. */
static int write_checkpoint(struct native *native)
{
	struct native_writer *writer = &native->writer;
	struct index_entry entry = { writer->bytes };
	struct bytes sleeps = {}, state = {};
	int err = 0;

	stretches_cut(&native->stretches, &sleeps, &state);
	native->events_due = native->nr_events + max((size_t)STRETCH_EVENTS, state.nr / 4);
	if (max(sleeps.nr, state.nr) > CHUNK_MAX_BYTES - CHUNK_MAX_BYTES / 64) {
		native->events_due = U64_MAX;
	} else {
		err = native_write_bytes(writer, CHUNK_CHECKPOINT, sleeps.items, sleeps.nr);
		entry.state_offset = writer->bytes;
		err = err ?: native_write_bytes(writer, CHUNK_CHECKPOINT, state.items, state.nr);
		array_push(&native->entries, entry);
	}
	array_free(&sleeps);
	array_free(&state);
	return err;
}

static int write_index(struct native *native)
{
	struct index *index;
	size_t size;
	int err;

	if (native->events_due != U64_MAX && write_checkpoint(native))
		return -1;
	size = sizeof(*index) + native->entries.nr * sizeof(*index->entries);
	index = xmalloc(size);
	*index = (struct index){ checkpoint_version(), native->entries.nr };
	for (size_t i = 0; i < native->entries.nr; i++) {
		const struct stretch *stretch = &native->stretches.list.items[i];

		index->entries[i] = native->entries.items[i];
		index->entries[i].from_ns = stretch->from_ns;
		index->entries[i].to_ns = stretch->to_ns;
		index->entries[i].sleeps_from_ns = stretch->sleeps_from_ns;
	}
	native->writer.index_offset = native->writer.bytes;
	err = native_write_bytes(&native->writer, CHUNK_INDEX, index, size);
	free(index);
	return err;
}

static void native_write(struct excerpt *excerpt, const struct excerpt_event *from)
{
	struct native *native = native_of(excerpt);

	if (excerpt->failed)
		return;
	native->batch.tally.events += event_is_counted(&from->event);
	native->batch.watermark_ns = max(native->batch.watermark_ns, from->event.time_ns);
	native->nr_events++;
	if (native->events_due != U64_MAX)
		model_feed(native->model, &from->event, 1);
	if (encoder_add(&native->encoder, &from->event))
		excerpt->failed = flush(native) || (native->nr_events >= native->events_due &&
						    write_checkpoint(native));
}

static void native_end(struct excerpt *excerpt)
{
	struct trace_info info = excerpt_final_info(excerpt);
	struct native *native = native_of(excerpt);

	excerpt->failed = excerpt->failed || flush(native) ||
			  (native->entries.nr && write_index(native)) ||
			  native_write_end(&native->writer, &info);
}

static void native_free(struct excerpt *excerpt)
{
	struct native *native = native_of(excerpt);

	model_free(native->model);
	stretches_free(&native->stretches);
	array_free(&native->entries);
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
