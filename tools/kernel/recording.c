// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/date.h"
#include "base/error.h"
#include "base/owner.h"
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

	if (outfile_open_private(out, recording->options->path))
		return -1;
	if (recording->options->rotate_bytes && !out->temp_path)
		return pr_err("cannot rotate %s, which is not a regular file", out->name);
	device->info.wall_offset_ns = wall_clock_offset_ns();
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

/* Only a trace of this user's is ever counted, or deleted, as a piece. */
static bool is_own_trace(int folder_fd, const char *name)
{
	int fd = openat(folder_fd, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	char magic[sizeof(FILE_MAGIC) - 1];
	struct stat status;
	bool found;

	if (fd < 0)
		return false;
	found = !fstat(fd, &status) && S_ISREG(status.st_mode) && is_own_file(&status) &&
		read(fd, magic, sizeof(magic)) == sizeof(magic) &&
		!memcmp(magic, FILE_MAGIC, sizeof(magic));
	close(fd);
	return found;
}

/* N, if @name is "@stem.N" as a rotation writes it; or 0. */
static u64 piece_number(const char *name, const char *stem)
{
	size_t length = strlen(stem), digits;

	if (strncmp(name, stem, length) || name[length] != '.')
		return 0;
	name += length + 1;
	digits = strspn(name, "0123456789");
	return *name == '0' || name[digits] || digits > 18 ? 0 : strtoull(name, NULL, 10);
}

static int find_earlier_pieces(struct recording *recording)
{
	char *folder = folder_of(recording->out.target);
	DIR *stream = opendir(folder);

	free(folder);
	if (!stream)
		return pr_errno("cannot look for earlier pieces of %s", recording->out.name);
	for (const struct dirent *entry; (entry = readdir(stream));) {
		u64 number = piece_number(entry->d_name, basename(recording->out.target));

		recording->last_number = max(recording->last_number, number);
		if (number && is_own_trace(dirfd(stream), entry->d_name))
			array_push(&recording->pieces, number);
	}
	closedir(stream);
	array_sort(&recording->pieces, compare_u64);
	return 0;
}

int recording_start(struct recording *recording, struct device *device,
		    const struct recording_options *options)
{
	*recording = (struct recording){ .options = options };
	return open_file(recording, device) ?:
	       (options->rotate_bytes ? find_earlier_pieces(recording) : 0) ?:
	       capture_start(&recording->capture, device, write_batch, recording) ?:
	       begin_piece(recording);
}

static void delete_old_pieces(struct recording *recording)
{
	u64 keep = recording->options->keep, *numbers = recording->pieces.items;
	size_t excess = keep && recording->pieces.nr > keep ? recording->pieces.nr - keep : 0;

	for (size_t i = 0; i < excess; i++) {
		char *path = xasprintf("%s.%llu", recording->out.target, numbers[i]);

		if (!is_being_written(path) && unlink(path) && errno != ENOENT)
			pr_warn("cannot delete %s: %s", path, errno_text(errno));
		free(path);
	}
	recording->pieces.nr -= excess;
	memmove(numbers, numbers + excess, recording->pieces.nr * sizeof(*numbers));
}

/* The trace that is in the way, whichever run wrote it, becomes the next piece. */
static int publish_after_piece(struct recording *recording)
{
	const char *target = recording->out.target;
	struct stat existing;
	char *path = NULL;
	int err;

	do {
		free(path);
		path = xasprintf("%s.%llu", target, ++recording->last_number);
	} while (!lstat(path, &existing));
	err = outfile_publish(&recording->out, path + strlen(target));
	free(path);
	if (!err) {
		array_push(&recording->pieces, recording->last_number);
		delete_old_pieces(recording);
	}
	return err;
}

int recording_publish(struct recording *recording)
{
	recording->published = true;
	if (recording->options->rotate_bytes && is_own_trace(AT_FDCWD, recording->out.target))
		return publish_after_piece(recording);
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

static int rotate(struct recording *recording)
{
	return recording_finish(recording) ?: open_file(recording, recording->capture.device) ?:
	       begin_piece(recording) ?: publish_after_piece(recording);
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
