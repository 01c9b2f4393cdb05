/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of formats and wrappers, for those who open a file, an archive or a folder. */
#ifndef IMPORT_FORMATS_H
#define IMPORT_FORMATS_H

#include "import/open.h"

#define FORMAT_PROBE_SIZE	4096

struct format {
	/* How its files start; or NULL, and @probe judges up to FORMAT_PROBE_SIZE bytes. */
	const char *magic;
	bool (*probe)(const u8 *start, size_t size);

	/* One of these three. After a failure, which is reported, the input is the caller's. */
	struct source *(*open)(struct input *input);
	int (*unwrap)(struct input *input);
	const char *refusal;	/* follows the file's name */

	bool vague;		/* files that are no traces match too */
};

/* Returns NULL if none matches. */
const struct format *format_find(const u8 *start, size_t size);

/* Leaves an archive yielding the one trace that it holds. */
int container_unwrap(struct input *input);
struct source *container_open_folder(struct input *input);

#endif
