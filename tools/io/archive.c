// SPDX-License-Identifier: GPL-2.0-only
#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "io/archive.h"
#include "io/layer.h"

struct member {
	struct layer layer;
	struct archive *archive;
	int fd;
};

static struct archive *new_reader(void)
{
	struct archive *archive = xcheck(archive_read_new());

	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	return archive;
}

bool archive_probe(const u8 *start, size_t size)
{
	struct archive *archive = new_reader();
	/* Zeroes would pass for an empty tar. */
	bool found = size && *start && !archive_read_open_memory(archive, start, size);

	archive_read_free(archive);
	return found;
}

static int report(struct archive *archive, const struct input *input)
{
	return pr_err("cannot unpack %s: %s", input_name(input),
		      archive_error_string(archive) ?: "it is damaged or cut short");
}

static int rewind_to(struct archive *archive, const struct input *whole, int fd)
{
	lseek(fd, 0, SEEK_SET);
	return archive_read_open_fd(archive, fd, LAYER_MIN_ROOM) ? report(archive, whole) : 0;
}

/* Returns 1, 0 at the end, or -1 after reporting. */
static int next_file(struct archive *archive, const struct input *whole, const char **path)
{
	struct archive_entry *entry;

	do {
		int ret = archive_read_next_header(archive, &entry);

		if (ret == ARCHIVE_EOF)
			return 0;
		/* A warning is about a name or an attribute. */
		if (ret != ARCHIVE_OK && ret != ARCHIVE_WARN)
			return report(archive, whole);
		if (archive_file_count(archive) > ARCHIVE_MAX_ENTRIES)
			return pr_err("%s has more entries than the limit of %d (unpack it first)",
				      input_name(whole), ARCHIVE_MAX_ENTRIES);
	} while (archive_entry_filetype(entry) != AE_IFREG);
	*path = archive_entry_pathname(entry) ?: "?";
	return 1;
}

static ssize_t member_read(struct layer *layer, u8 *to, size_t room)
{
	struct archive *archive = container_of(layer, struct member, layer)->archive;
	ssize_t size = archive_read_data(archive, to, room);

	return size < 0 ? report(archive, layer->under) : size;
}

static void member_release(struct layer *layer)
{
	struct member *member = container_of(layer, struct member, layer);

	archive_read_free(member->archive);
	close(member->fd);
}

int archive_visit(const struct input *whole, int fd,
		  int (*visit)(void *context, const char *path, struct input *file), void *context)
{
	struct archive *archive = new_reader();
	int ret = rewind_to(archive, whole, fd);
	const char *path;

	while (!ret && (ret = next_file(archive, whole, &path)) > 0) {
		struct input *file = input_open_memory(input_name(whole), "", 0);
		struct member *member = xmalloc(sizeof(*member));

		*member = (struct member){ { member_read }, archive };
		input_push(file, &member->layer);
		ret = visit(context, path, file);
		input_close(file);
	}
	archive_read_free(archive);
	return ret;
}

int archive_enter(struct input *whole, int fd, size_t index)
{
	struct member *member = xmalloc(sizeof(*member));
	const char *path;

	*member = (struct member){ { member_read, member_release }, new_reader(), fd };
	input_push(whole, &member->layer);
	if (rewind_to(member->archive, whole, fd))
		return -1;
	for (size_t i = 0; i <= index; i++) {
		int ret = next_file(member->archive, whole, &path);

		if (ret <= 0)
			return ret ?: pr_err("%s changed while it was read", input_name(whole));
	}
	return 0;
}
