/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the commands that read a trace share: the way from a path to a model.
 *
 *	if (!reading_open(&reading, argv[0], 0)) {
 *		model_observe(reading.model, &observer);
 *		if (!reading_run(&reading))
 *			print the result to reading.output;
 *	}
 *	reading_close(&reading);
 */
#ifndef CLI_COMMON_READING_H
#define CLI_COMMON_READING_H

#include "cli/common/chosen.h"
#include "io/input.h"

/* reading_rewind() will be called. What comes from a pipe is then kept in a temporary file. */
#define READ_AGAIN		BIT(0)
/* Read the trace once in reading_open(), so that reading.earlier knows how everything ends. */
#define READ_PREVIEW		BIT(1)
/*
 * The same, but only if that is needed to make filter_task() final from the first event,
 * or to check a date.
 */
#define READ_CHOOSE_FIRST	BIT(2)

struct reading {
	struct model *model;
	struct filter *filter;
	const struct trace_info *info;
	struct output output;		/* standard output, in the chosen format */
	/* The finished reading before this one, or NULL. Its tasks have the same utids. */
	struct reading *earlier;

	struct filter_spec *spec;	/* a copy, which the first reading owns */
	struct source *source;
	struct input *twin;
	unsigned int flags;
};

/* A NULL @path is the default file. Close the reading even if this fails. */
int reading_open_filtered(struct reading *reading, const char *path, unsigned int flags,
			  const struct filter_spec *spec);

static inline int reading_open(struct reading *reading, const char *path, unsigned int flags)
{
	return reading_open_filtered(reading, path, flags, &chosen_filter);
}

/* Feeds the whole trace and finishes the model. Fails if the filter matches nothing. */
int reading_run(struct reading *reading);

/*
 * Moves a finished reading to reading->earlier, where its model and filter stay valid, and starts
 * another of the same trace, with no observers yet and with no warning repeated.
 */
int reading_rewind(struct reading *reading);

/* Frees every model, so the observers must still exist. */
void reading_close(struct reading *reading);

#endif
