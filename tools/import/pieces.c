// SPDX-License-Identifier: GPL-2.0-only
/* Each file is opened twice: to be checked and put in order, and then in its turn. */
#include <sys/stat.h>

#include "base/array.h"
#include "base/error.h"
#include "import/open.h"
#include "import/pieces.h"
#include "trace/chain.h"

struct piece_file {
	const char *path;
	u64 start_ns;
};

struct pieces {
	struct piece_supply supply;
	ARRAY(struct piece_file) files;
	size_t nr_opened;
	char *name;
};

static struct source *open_path(const char *path)
{
	struct stat status;
	struct input *input;

	if (!strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode))) {
		pr_err("%s is a pipe, and cannot be one of several pieces (join them with cat)",
		       strcmp(path, "-") ? path : "standard input");
		return NULL;
	}
	input = input_open(path);
	return input ? format_open(input) : NULL;
}

static int add_file(struct pieces *pieces, const char *path, struct source *source)
{
	const struct event *events;
	int nr = source->read(source, &events);

	if (nr >= 0)
		array_push(&pieces->files, { path, nr ? events->time_ns : U64_MAX });
	return min(nr, 0);
}

static int survey(struct pieces *pieces, const char *const *paths)
{
	struct source *first = open_path(paths[0]);
	int err = first ? 0 : -1;

	for (size_t i = 1; !err && paths[i]; i++) {
		struct source *other = open_path(paths[i]);

		err = other ? check_same_recording(&first->info, &other->info) ?:
			      add_file(pieces, paths[i], other) : -1;
		if (other)
			other->close(other);
	}
	err = err ?: add_file(pieces, paths[0], first);
	if (first)
		first->close(first);
	return err;
}

static int compare_starts(const void *left, const void *right)
{
	const struct piece_file *a = left, *b = right;

	return compare_numbers(a->start_ns, b->start_ns);
}

static int put_in_order(struct pieces *pieces)
{
	const struct piece_file *files = pieces->files.items;

	array_sort(&pieces->files, compare_starts);
	for (size_t i = 1; i < pieces->files.nr; i++) {
		if (files[i].start_ns == files[i - 1].start_ns && files[i].start_ns != U64_MAX)
			return pr_err("%s and %s are the same piece (give each once)",
				      files[i - 1].path, files[i].path);
	}
	return 0;
}

static int open_next(struct piece_supply *supply, struct source *last, struct source **next)
{
	struct pieces *pieces = container_of(supply, struct pieces, supply);

	if (pieces->nr_opened == pieces->files.nr)
		return 0;
	*next = open_path(pieces->files.items[pieces->nr_opened++].path);
	return *next ? 1 : -1;
}

static void release(struct piece_supply *supply)
{
	struct pieces *pieces = container_of(supply, struct pieces, supply);

	array_free(&pieces->files);
	free(pieces->name);
	free(pieces);
}

struct source *pieces_open(const char *const *paths)
{
	struct pieces *pieces = xmalloc(sizeof(*pieces));
	bool was_muted = mute_warnings(true);
	struct source *source;
	int err;

	*pieces = (struct pieces){ { open_next, release } };
	err = survey(pieces, paths);
	mute_warnings(was_muted);
	if (err || put_in_order(pieces) || open_next(&pieces->supply, NULL, &source) != 1) {
		release(&pieces->supply);
		return NULL;
	}
	pieces->name = xasprintf("%s to %s", source->info.name, array_last(&pieces->files)->path);
	pieces->supply.nr_files = pieces->files.nr;
	source = chain_open(source, &pieces->supply);
	source->info.name = pieces->name;
	return source;
}
