/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a tracepoint's printed fields, by the forms in import/tracepoint.c. */
#ifndef IMPORT_TEXT_FIELDS_H
#define IMPORT_TEXT_FIELDS_H

#include "import/text/span.h"
#include "import/tracepoint.h"

/* Returns NULL for an event that says nothing of scheduling. */
const struct tracepoint_kind *text_find_kind(struct span event);

/* Leaves @point as it was unless @fields are in one of the forms of @kind. */
bool text_parse_fields(const struct tracepoint_kind *kind, struct span fields,
		       struct tracepoint *point);

#endif
