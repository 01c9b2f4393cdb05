/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace_info as the JSON of a trace file's first and last chunks. */
#ifndef NATIVE_NOTES_H
#define NATIVE_NOTES_H

#include <json.h>

#include "trace/source.h"

/* How a trace was recorded. All but the last are only kept for people. */
struct trace_settings {
	const char *version;
	u32 buffer_kb;
	u32 cost_sample;
	u32 budget_ppm;
	u32 cycles_khz;
	u32 pid_namespace;	/* the inode of the recorder's, or 0 if it is not known */
};

/* Owns all that a trace_info that was read from a file points to. */
struct notes {
	struct json_object *start, *end;
	struct cpu_topology *topology;
	struct probe_cost *probe_costs;
	u32 pid_namespace;
};

/* The caller frees the text. */
char *notes_format_start(const struct trace_info *info, const struct trace_settings *settings);
char *notes_format_end(const struct trace_info *info, u64 events, u64 lost);

/* These give false for bad text, and report nothing. Call each at most once. */
bool notes_parse_start(struct notes *notes, const char *text, struct trace_info *info);
bool notes_parse_end(struct notes *notes, const char *text, struct trace_info *info);
void notes_free(struct notes *notes);

#endif
