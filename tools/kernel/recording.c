// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "kernel/recording.h"

/* Just under two of the capture's intervals. */
#define WRITE_INTERVAL_NS	(450 * NSEC_PER_MSEC)

static int write_batch(const struct batch *batch, void *context)
{
	struct recording *recording = context;

	recording->written_ns = recording->capture.now_ns;
	return native_write_batch(&recording->writer, batch);
}

static int open_file(struct recording *recording, struct device *device)
{
	struct outfile *out = &recording->out;

	if (outfile_open(out, recording->options->path))
		return -1;
	if (recording->options->rotate_bytes && !out->temp_path)
		return pr_err("cannot rotate %s, which is not a regular file", out->name);
	return native_write_start(&recording->writer, fileno(out->file), out->name, &device->info,
				  &device->settings);
}

static int begin_piece(struct recording *recording)
{
	int err = capture_begin_piece(&recording->capture) ?:
		  drain_flush(&recording->capture.drain);

	recording->opening_bytes = recording->writer.bytes;
	return err;
}

int recording_start(struct recording *recording, struct device *device,
		    const struct recording_options *options)
{
	*recording = (struct recording){ .options = options };
	return open_file(recording, device) ?:
	       capture_start(&recording->capture, device, write_batch, recording) ?:
	       begin_piece(recording);
}

int recording_publish(struct recording *recording)
{
	recording->published = true;
	return outfile_publish(&recording->out, ".old");
}

struct recording_totals recording_totals(const struct recording *recording)
{
	const struct capture *capture = &recording->capture;
	struct recording_totals totals = recording->ended;

	if (!recording->out.file)
		return totals;
	totals.duration_ns += capture->now_ns - capture->start_ns;
	tally_add(&totals.tally, &recording->writer.tally);
	tally_add(&totals.tally, &capture->drain.batch.tally);
	totals.bytes += recording->writer.bytes;
	totals.cost.probe_ns += capture->device->info.cost.probe_ns;
	totals.cost.reader_ns += capture->device->info.cost.reader_ns;
	return totals;
}

int recording_finish(struct recording *recording)
{
	if (capture_end_piece(&recording->capture) ||
	    native_write_end(&recording->writer, &recording->capture.device->info))
		return -1;
	recording->ended = recording_totals(recording);
	native_writer_free(&recording->writer);
	return outfile_commit(&recording->out);
}

/* Takes the next number that is free, so that an earlier recording's pieces stay. */
static int set_aside(struct recording *recording, const char *target)
{
	struct stat existing;
	char *path = NULL;
	int err = 0;

	do {
		free(path);
		path = xasprintf("%s.%llu", target, ++recording->last_number);
	} while (!lstat(path, &existing));
	if (rename(target, path))
		err = pr_errno("cannot move %s to %s", target, path);
	free(path);
	if (err || !recording->options->keep)
		return err;

	array_push(&recording->pieces, recording->last_number);
	if (recording->pieces.nr > recording->options->keep) {
		path = xasprintf("%s.%llu", target, recording->pieces.items[0]);
		if (unlink(path) && errno != ENOENT)
			pr_warn("cannot delete %s: %s", path, errno_text(errno));
		free(path);
		memmove(recording->pieces.items, recording->pieces.items + 1,
			--recording->pieces.nr * sizeof(u64));
	}
	return 0;
}

static int rotate(struct recording *recording)
{
	char *target = xstrdup(recording->out.target);
	int err = recording_finish(recording) ?: set_aside(recording, target) ?:
		  open_file(recording, recording->capture.device) ?: begin_piece(recording) ?:
		  recording_publish(recording);

	free(target);
	return err;
}

int recording_drain(struct recording *recording)
{
	u64 limit = recording->options->rotate_bytes;

	if (capture_drain(&recording->capture))
		return -1;
	if (recording->capture.now_ns - recording->written_ns >= WRITE_INTERVAL_NS &&
	    drain_flush(&recording->capture.drain))
		return -1;
	/* With very many tasks, a piece could otherwise be full of their names alone. */
	if (limit && recording->published &&
	    recording->writer.bytes >= max(limit, 2 * recording->opening_bytes))
		return rotate(recording);
	return 0;
}

void recording_free(struct recording *recording)
{
	if (recording->out.file)
		outfile_abort(&recording->out);
	native_writer_free(&recording->writer);
	capture_free(&recording->capture);
	array_free(&recording->pieces);
}
